#include "notes.h"

static uint32_t count_of(const sv_notes *notes, uint32_t id) {
    uint32_t first = notes->notes.failed ? 0 : sv_idmap_get(&notes->first, id);
    return first ? ((const sv_note *)(void *)notes->notes.data)[first - 1].rest : 0;
}

static bool check_groups(const sv_notes *notes, const sv_module *module, sv_error *error) {
    uint64_t total = 0;
    for (size_t at = 0; at < notes->notes.size / sizeof(sv_note); at++) {
        const sv_note *note = (const sv_note *)(void *)notes->notes.data + at;
        if (note->at != 0) continue;
        sv_instruction applier = sv_instruction_at(module, note->number);
        total += count_of(notes, sv_word(applier, 1));
        if (total > SV_MAX_GROUP_NOTES + module->size)
            return sv_fail_at(module, applier.start, SV_BAD_MEANING, error,
                              "groups are limited to %u decorations in all, and one for each byte",
                              SV_MAX_GROUP_NOTES);
    }
    return true;
}

static void prepend(sv_notes *notes, uint32_t target, uint32_t number, uint32_t member,
                    uint32_t at) {
    sv_note note = {number, member, at, sv_idmap_get(&notes->first, target),
                    count_of(notes, target) + 1};
    sv_append(&notes->notes, &note, sizeof note);
    sv_idmap_set(&notes->first, target, (uint32_t)(notes->notes.size / sizeof note));
}

bool sv_notes_build(sv_notes *notes, const sv_module *module, sv_error *error) {
    *notes = (sv_notes){0};
    sv_idmap_init(&notes->first, module->definitions.dense_count);
    for (uint32_t number = module->count; number-- > 0;) {
        sv_instruction note = sv_instruction_at(module, number);
        switch (note.opcode) {
        case SV_OpName:
        case SV_OpDecorate:
        case SV_OpDecorateId:
        case SV_OpDecorateString: prepend(notes, sv_word(note, 1), number, SV_NONE, 2); break;
        case SV_OpMemberName:
        case SV_OpMemberDecorate:
        case SV_OpMemberDecorateIdEXT:
        case SV_OpMemberDecorateString:
            prepend(notes, sv_word(note, 1), number, sv_word(note, 2), 3);
            break;
        case SV_OpGroupDecorate:
            for (uint32_t at = 2; at < note.count; at++)
                prepend(notes, sv_word(note, at), number, SV_NONE, 0);
            break;
        case SV_OpGroupMemberDecorate:
            for (uint32_t at = 2; at + 1 < note.count; at += 2)
                prepend(notes, sv_word(note, at), number, sv_word(note, at + 1), 0);
            break;
        default: break;
        }
    }
    if (notes->first.failed || notes->notes.failed) return sv_no_memory(error);
    return check_groups(notes, module, error);
}

void sv_notes_free(sv_notes *notes) {
    sv_idmap_free(&notes->first);
    sv_buffer_free(&notes->notes);
}

sv_note_cursor sv_notes_of(const sv_notes *notes, const sv_module *module, uint32_t id) {
    return (sv_note_cursor){notes, module, sv_idmap_get(&notes->first, id), 0, SV_NONE};
}

bool sv_next_note(sv_note_cursor *cursor, sv_note *note) {
    const sv_note *notes = (const sv_note *)(void *)cursor->notes->notes.data;
    for (;;) {
        if (cursor->next_in_group != 0) {
            *note = notes[cursor->next_in_group - 1];
            cursor->next_in_group = note->next;
            note->member = cursor->group_member;
            /* A group passes on its decorations, but not its name or other groups. */
            if (note->at == 2 &&
                !sv_is_naming(sv_instruction_at(cursor->module, note->number).opcode))
                return true;
            continue;
        }
        if (cursor->next == 0) return false;
        *note = notes[cursor->next - 1];
        cursor->next = note->next;
        if (note->at != 0) return true;
        cursor->next_in_group = sv_idmap_get(
            &cursor->notes->first, sv_word(sv_instruction_at(cursor->module, note->number), 1));
        cursor->group_member = note->member;
    }
}
