#include "draft.h"

static void chain(sv_draft *draft, uint32_t *last, uint32_t node, uint32_t number,
                  uint32_t section) {
    *sv_node_at(draft, node) = (sv_node){*last, SV_NONE, number, (uint8_t)section, false};
    if (*last != SV_NONE) sv_node_at(draft, *last)->next = node;
    *last = node;
}

bool sv_draft_init(sv_draft *draft, const sv_module *module, sv_error *error) {
    *draft = (sv_draft){.head = module->count,
                        .first_graph = SV_NONE,
                        .is_flat = true,
                        .bound = sv_load(module->bytes, SV_HEADER_BOUND)};
    sv_writer *writer = &draft->writer;
    if (!sv_writer_init(writer, module->grammar, module->size + 4096, sv_dense_ids(module) + 256,
                        error))
        return false;
    writer->words.size = writer->starts.size = 0;
    sv_append(&writer->words, module->bytes, (size_t)module->starts[module->count] * 4);
    sv_append(&writer->starts, module->starts, ((size_t)module->count + 1) * 4);
    size_t node_bytes = ((size_t)module->count + SV_SECTION_FUNCTIONS + 2) * sizeof(sv_node);
    if (writer->words.failed || writer->starts.failed || !sv_reserve(&draft->nodes, node_bytes) ||
        !sv_reserve(&draft->owners, (size_t)module->count * 4))
        return sv_no_memory(error);
    draft->nodes.size = node_bytes;
    sv_module *copy = sv_writer_view(writer);
    copy->count = module->count;
    uint32_t last = SV_NONE, section = 0;
    chain(draft, &last, draft->head, SV_NONE, 0);
    for (uint32_t number = 0; number < copy->count; number++) {
        sv_instruction instruction = sv_instruction_at(copy, number);
        if (sv_load(instruction.bytes, 0) >> 16 != instruction.count)
            return sv_fail(error, SV_BAD_BINARY, (size_t)instruction.start * 4,
                           "byte 0x%zx: the buffer has changed since it was read",
                           (size_t)instruction.start * 4);
        for (uint32_t reached = sv_next_section(copy->grammar, section, instruction.opcode);
             section < reached; section++)
            chain(draft, &last, sv_section_end(draft, section), SV_NONE, section);
        chain(draft, &last, number, number, section);
        sv_push(&draft->owners, number);
        if (sv_is_graph_part(instruction.opcode))
            draft->first_graph = sv_min(draft->first_graph, number);
        sv_record_definition(copy, instruction, number);
        uint32_t at = sv_result_word(copy->grammar, instruction);
        if (at != 0 && sv_word(instruction, at) > draft->highest_id)
            draft->highest_id = sv_word(instruction, at);
    }
    for (; section <= SV_SECTION_FUNCTIONS; section++)
        chain(draft, &last, sv_section_end(draft, section), SV_NONE, section);
    return !(copy->definitions.failed || copy->imports.failed) || sv_no_memory(error);
}

static sv_buffer copy_of(const sv_buffer *buffer) {
    sv_buffer copy = {0};
    if (buffer->size > 0) sv_append(&copy, buffer->data, buffer->size);
    return copy;
}

bool sv_draft_copy(sv_draft *copy, const sv_draft *draft, sv_error *error) {
    *copy = *draft;
    copy->index = (sv_uses){0};
    copy->notes = (sv_note_index){0};
    copy->nodes = copy_of(&draft->nodes);
    copy->owners = copy_of(&draft->owners);
    copy->writer.words = copy_of(&draft->writer.words);
    copy->writer.starts = copy_of(&draft->writer.starts);
    copy->writer.module.definitions = sv_idmap_copy(&draft->writer.module.definitions);
    copy->writer.module.imports = sv_idmap_copy(&draft->writer.module.imports);
    sv_writer_view(&copy->writer);
    return copy->nodes.failed || copy->owners.failed ? sv_no_memory(error)
                                                     : sv_writer_check(&copy->writer, error);
}

static void free_instructions(sv_draft *draft) {
    sv_writer_free(&draft->writer);
    sv_buffer_free(&draft->owners);
    sv_uses_free(&draft->index);
    sv_idmap_free(&draft->notes.first);
    sv_buffer_free(&draft->notes.links);
    draft->notes = (sv_note_index){0};
}

void sv_draft_free(sv_draft *draft) {
    free_instructions(draft);
    sv_buffer_free(&draft->nodes);
}

void sv_draft_adopt(sv_draft *draft, sv_writer *writer, sv_buffer *owners) {
    free_instructions(draft);
    draft->writer = *writer;
    draft->owners = *owners;
    sv_writer_view(&draft->writer);
    for (uint32_t number = 0; number < sv_length(owners); number++)
        sv_node_at(draft, sv_items(owners)[number])->number = number;
}

static void cover_id(sv_draft *draft, uint32_t id) {
    if (id > draft->highest_id) draft->highest_id = id;
    if (draft->highest_id >= draft->bound && draft->highest_id < UINT32_MAX)
        draft->bound = draft->highest_id + 1;
}

uint32_t sv_draft_new_id(sv_draft *draft) {
    /* Unknown instructions may define ids too, so go past the bound if there is room. */
    bool past_bound = draft->bound > draft->highest_id && draft->bound < UINT32_MAX / 2;
    if (!past_bound && draft->highest_id >= UINT32_MAX - 1) return 0;
    cover_id(draft, past_bound ? draft->bound : draft->highest_id + 1);
    return draft->highest_id;
}

uint32_t sv_draft_add_node(sv_draft *draft, uint32_t before) {
    const sv_node *next = sv_node_at(draft, before);
    sv_node node = {next->previous, before, SV_NONE, next->section, true};
    uint32_t added = sv_node_count(draft);
    sv_append(&draft->nodes, &node, sizeof node);
    if (draft->nodes.failed) return SV_NONE;
    sv_node_at(draft, node.previous)->next = sv_node_at(draft, before)->previous = added;
    return added;
}

bool sv_draft_set(sv_draft *draft, uint32_t node, const uint8_t *words, uint32_t count,
                  sv_error *error) {
    sv_module *module = &draft->writer.module;
    sv_append(&draft->writer.words, words, (size_t)count * 4);
    sv_push(&draft->owners, node);
    draft->broken =
        !sv_writer_commit(&draft->writer, error) || (draft->owners.failed && !sv_no_memory(error));
    if (draft->broken) return false;
    uint32_t number = module->count - 1;
    draft->is_flat = false;
    sv_node_at(draft, node)->number = number;
    sv_node_at(draft, node)->edited = true;
    /* Here the latest definition wins. A removed one stays, so that its users still decode. */
    sv_instruction instruction = sv_instruction_at(module, number);
    uint32_t at = sv_result_word(module->grammar, instruction), id = sv_word(instruction, at);
    if (at != 0) sv_idmap_set(&module->definitions, id, number + 1);
    if (at != 0) cover_id(draft, id);
    if (sv_is_graph_part(instruction.opcode) && draft->first_graph == SV_NONE)
        draft->first_graph = node;
    if (instruction.opcode == SV_OpExtInstImport) sv_record_import(module, instruction, id);
    draft->broken = module->definitions.failed || module->imports.failed;
    return !draft->broken || sv_no_memory(error);
}

void sv_draft_move(sv_draft *draft, uint32_t node, uint32_t before) {
    sv_node *moved = sv_node_at(draft, node), *next = sv_node_at(draft, before);
    sv_node_at(draft, moved->previous)->next = moved->next;
    sv_node_at(draft, moved->next)->previous = moved->previous;
    *moved = (sv_node){next->previous, before, moved->number, next->section, moved->edited};
    sv_node_at(draft, moved->previous)->next = next->previous = node;
    draft->is_flat = false;
}

uint32_t sv_draft_end_for(const sv_draft *draft, uint32_t section, uint32_t opcode,
                          uint32_t first_operand) {
    uint32_t end = sv_section_end(draft, section),
             target = sv_draft_definition(draft, first_operand);
    if (sv_is_id_decoration(opcode) && target != SV_NONE &&
        sv_draft_instruction(draft, target).opcode == SV_OpDecorationGroup)
        return target; /* a group collects the decorations that come before it */
    if (section != SV_SECTION_FUNCTIONS || draft->first_graph == SV_NONE ||
        sv_is_graph_part(opcode))
        return end;
    uint32_t last = sv_draft_previous(draft, end),
             last_opcode = last == SV_NONE ? SV_NONE : sv_draft_instruction(draft, last).opcode;
    bool is_graph_open = last_opcode != SV_OpGraphEndARM && last_opcode != SV_OpGraphEntryPointARM;
    return is_graph_open ? end : draft->first_graph;
}

static bool set_counted(sv_draft *draft, uint32_t node, uint32_t *words, uint32_t count,
                        sv_error *error) {
    if (count > SV_MAX_INSTRUCTION_WORDS)
        return sv_fail(error, SV_BAD_MEANING, 0, "an instruction is limited to 65535 words");
    words[0] = count << 16 | (words[0] & 0xFFFF);
    return sv_draft_set(draft, node, (const uint8_t *)words, count, error);
}

bool sv_draft_insert(sv_draft *draft, uint32_t before, uint32_t *words, uint32_t count,
                     sv_error *error) {
    uint32_t node = sv_draft_add_node(draft, before);
    return node == SV_NONE ? sv_no_memory(error) : set_counted(draft, node, words, count, error);
}

bool sv_draft_rewrite(sv_draft *draft, uint32_t node, sv_buffer *words, sv_error *error) {
    bool ok = words->failed || node == SV_NONE
                  ? sv_no_memory(error)
                  : set_counted(draft, node, sv_items(words), sv_length(words), error);
    sv_buffer_free(words);
    return ok;
}

bool sv_draft_set_word(sv_draft *draft, uint32_t node, uint32_t at, uint32_t value,
                       sv_error *error) {
    sv_instruction old = sv_draft_instruction(draft, node);
    sv_buffer words = {0};
    sv_append(&words, old.bytes, (size_t)old.count * 4);
    if (at < sv_length(&words)) sv_items(&words)[at] = value;
    return sv_draft_rewrite(draft, node, &words, error);
}

bool sv_draft_declare(sv_draft *draft, uint32_t *words, uint32_t count, uint32_t result_at,
                      sv_error *error) {
    words[result_at] = sv_draft_new_id(draft);
    if (words[result_at] == 0)
        return sv_fail(error, SV_BAD_MEANING, 0, "no id is left: renumber the module first");
    return sv_draft_insert(draft, sv_section_end(draft, SV_SECTION_GLOBALS), words, count, error);
}

bool sv_draft_uses(sv_draft *draft, uint32_t id, uint32_t last_section, sv_buffer *pairs,
                   sv_error *error) {
    const sv_module *module = &draft->writer.module;
    if (!sv_uses_update(&draft->index, module, error)) {
        sv_uses_free(&draft->index);
        return false;
    }
    uint32_t *earlier = sv_items(&draft->index.earlier_use), kept = 0;
    for (uint32_t at = sv_idmap_get(&draft->index.last_use, id); at != 0; at = earlier[at]) {
        uint32_t number = sv_number_of_word(module, at);
        const uint32_t pair[] = {sv_draft_owner(draft, number), at - module->starts[number]};
        if (pair[0] != SV_NONE && sv_node_at(draft, pair[0])->section <= last_section)
            sv_append(pairs, pair, sizeof pair);
        /* Replaced instructions leave the chain, so that repeated edits stay linear. */
        if (pair[0] == SV_NONE && kept != 0) earlier[kept] = earlier[at];
        else kept = at;
    }
    return !pairs->failed || sv_no_memory(error);
}

uint32_t sv_draft_unknown_use(const sv_draft *draft, uint32_t id) {
    const sv_module *module = &draft->writer.module;
    for (uint32_t at = 0; at < sv_length(&draft->index.unknown); at++) {
        uint32_t position = sv_items(&draft->index.unknown)[at];
        uint32_t node = sv_load(module->bytes, position) == id
                            ? sv_draft_owner(draft, sv_number_of_word(module, position))
                            : SV_NONE;
        if (node != SV_NONE) return node;
    }
    return SV_NONE;
}
