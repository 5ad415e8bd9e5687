/* A draft as it was when a pass began. */
#include "passes.h"

bool sv_draft_snapshot(sv_draft *draft, sv_snapshot *snapshot, sv_error *error) {
    *snapshot = (sv_snapshot){0};
    SV_TRY(sv_draft_flatten(draft, error));
    sv_buffer *words = &snapshot->words;
    sv_append(words, draft->writer.words.data, draft->writer.words.size);
    if (words->failed) return sv_no_memory(error);
    snapshot->context.plain = (sv_module){.grammar = draft->writer.module.grammar,
                                          .bytes = (const uint8_t *)words->data,
                                          .size = words->size};
    snapshot->module = sv_context_module(&snapshot->context, error);
    return snapshot->module != NULL;
}

void sv_snapshot_free(sv_snapshot *snapshot) {
    sv_context_free(&snapshot->context);
    sv_buffer_free(&snapshot->words);
}
