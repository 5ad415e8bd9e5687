#include "annotations.h"

static uint32_t count_of(const sv_annotations *annotations, uint32_t id) {
    uint32_t first = annotations->annotations.failed ? 0 : sv_idmap_get(&annotations->first, id);
    return first ? ((const sv_annotation *)(void *)annotations->annotations.data)[first - 1].rest
                 : 0;
}

static bool check_groups(const sv_annotations *annotations, const sv_module *module,
                         sv_error *error) {
    uint64_t total = 0;
    for (size_t at = 0; at < annotations->annotations.size / sizeof(sv_annotation); at++) {
        const sv_annotation *annotation =
            (const sv_annotation *)(void *)annotations->annotations.data + at;
        if (annotation->at != 0) continue;
        sv_instruction applier = sv_instruction_at(module, annotation->number);
        total += count_of(annotations, sv_word(applier, SV_OpGroupDecorate_DecorationGroup));
        if (total > SV_MAX_GROUP_ANNOTATIONS + module->size)
            return sv_fail_at(module, applier.start, SV_BAD_MEANING, error,
                              "groups are limited to %u decorations in all, and one for each byte",
                              SV_MAX_GROUP_ANNOTATIONS);
    }
    return true;
}

static void prepend(sv_annotations *annotations, uint32_t target, uint32_t number, uint32_t member,
                    uint32_t at) {
    sv_annotation annotation = {number, member, at, sv_idmap_get(&annotations->first, target),
                                count_of(annotations, target) + 1};
    sv_append(&annotations->annotations, &annotation, sizeof annotation);
    sv_idmap_set(&annotations->first, target,
                 (uint32_t)(annotations->annotations.size / sizeof annotation));
}

bool sv_annotations_build(sv_annotations *annotations, const sv_module *module, sv_error *error) {
    *annotations = (sv_annotations){0};
    sv_idmap_init(&annotations->first, module->definitions.dense_count);
    /* About one instruction in four of a small shader is an annotation. */
    sv_reserve(&annotations->annotations, sv_min(module->count / 4, 256) * sizeof(sv_annotation));
    for (uint32_t number = module->count; number-- > 0;) {
        sv_instruction annotation = sv_instruction_at(module, number);
        switch (annotation.opcode) {
        case SV_OpName:
        case SV_OpDecorate:
        case SV_OpDecorateId:
        case SV_OpDecorateString:
            prepend(annotations, sv_word(annotation, SV_OpDecorate_Target), number, SV_NONE, 2);
            break;
        case SV_OpMemberName:
        case SV_OpMemberDecorate:
        case SV_OpMemberDecorateIdEXT:
        case SV_OpMemberDecorateString:
            prepend(annotations, sv_word(annotation, SV_OpMemberDecorate_StructureType), number,
                    sv_word(annotation, SV_OpMemberDecorate_Member), 3);
            break;
        case SV_OpGroupDecorate:
            for (uint32_t at = 2; at < annotation.count; at++)
                prepend(annotations, sv_word(annotation, at), number, SV_NONE, 0);
            break;
        case SV_OpGroupMemberDecorate:
            for (uint32_t at = 2; at + 1 < annotation.count; at += 2)
                prepend(annotations, sv_word(annotation, at), number, sv_word(annotation, at + 1),
                        0);
            break;
        default: break;
        }
    }
    if (annotations->first.failed || annotations->annotations.failed) return sv_no_memory(error);
    return check_groups(annotations, module, error);
}

void sv_annotations_free(sv_annotations *annotations) {
    sv_idmap_free(&annotations->first);
    sv_buffer_free(&annotations->annotations);
}

sv_annotation_cursor sv_annotations_of(const sv_annotations *annotations, const sv_module *module,
                                       uint32_t id) {
    return (sv_annotation_cursor){annotations, module, sv_idmap_get(&annotations->first, id), 0,
                                  SV_NONE};
}

bool sv_next_annotation(sv_annotation_cursor *cursor, sv_annotation *annotation) {
    const sv_annotation *annotations =
        (const sv_annotation *)(void *)cursor->annotations->annotations.data;
    for (;;) {
        if (cursor->next_in_group != 0) {
            *annotation = annotations[cursor->next_in_group - 1];
            cursor->next_in_group = annotation->next;
            annotation->member = cursor->group_member;
            /* A group passes on its decorations, but not its name or other groups. */
            if (annotation->at == 2 &&
                !sv_is_naming(sv_instruction_at(cursor->module, annotation->number).opcode))
                return true;
            continue;
        }
        if (cursor->next == 0) return false;
        *annotation = annotations[cursor->next - 1];
        cursor->next = annotation->next;
        if (annotation->at != 0) return true;
        cursor->next_in_group =
            sv_idmap_get(&cursor->annotations->first,
                         sv_word(sv_instruction_at(cursor->module, annotation->number),
                                 SV_OpGroupDecorate_DecorationGroup));
        cursor->group_member = annotation->member;
    }
}
