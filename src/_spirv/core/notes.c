#include "notes.h"

static void prepend(sv_notes *notes, uint32_t target, uint32_t number, uint32_t member,
                    uint32_t at) {
    sv_note note = {number, member, at, sv_idmap_get(&notes->first, target)};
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
    return !(notes->first.failed || notes->notes.failed) || sv_no_memory(error);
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
