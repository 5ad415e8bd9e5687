#include "decorations.h"

#include "core/binary/walker.h"

const sv_decorations SV_NO_DECORATIONS = {0};

static sv_decoration tracked_as(uint32_t decoration) {
#define CASE(name)                                                                                 \
    case SV_Decoration_##name: return SV_HAS_##name;
    switch (decoration) {
        SV_NUMBER_DECORATIONS(CASE)
        SV_FLAG_DECORATIONS(CASE)
    default: return SV_TRACKED_DECORATIONS;
    }
}

static bool add_text(sv_text_span *span, const sv_module *module, sv_instruction instruction,
                     uint32_t at, sv_error *error) {
    size_t length = 0;
    if (sv_string_at(instruction, at, &length) == NULL)
        return sv_check_operands(module, instruction, error);
    if (span->word == 0) *span = (sv_text_span){instruction.start + at, (uint32_t)length};
    return true;
}

bool sv_add_decoration(sv_decorations *decorations, const sv_module *module,
                       sv_annotation annotation, sv_error *error) {
    sv_instruction instruction = sv_instruction_at(module, annotation.number);
    if (sv_is_naming(instruction.opcode))
        return add_text(&decorations->name, module, instruction, annotation.at, error);
    uint32_t decoration = sv_word(instruction, annotation.at);
    if (decoration == SV_Decoration_UserSemantic)
        return add_text(&decorations->semantic, module, instruction, annotation.at + 1, error);
    if (decoration == SV_Decoration_UserTypeGOOGLE)
        return add_text(&decorations->user_type, module, instruction, annotation.at + 1, error);
    sv_decoration tracked = tracked_as(decoration);
    bool is_number = tracked < SV_COUNT(decorations->numbers);
    if (annotation.at + is_number >= instruction.count)
        return sv_check_operands(module, instruction, error);
    if (tracked == SV_TRACKED_DECORATIONS || sv_has(decorations, tracked)) return true;
    decorations->present |= 1u << tracked;
    if (is_number) decorations->numbers[tracked] = sv_word(instruction, annotation.at + 1);
    return true;
}

bool sv_read_decorations(sv_decorations *decorations, const sv_module *module,
                         const sv_annotations *annotations, uint32_t id, sv_error *error) {
    *decorations = (sv_decorations){0};
    sv_annotation annotation;
    for (sv_annotation_cursor cursor = sv_annotations_of(annotations, module, id);
         sv_next_annotation(&cursor, &annotation);)
        if (annotation.member == SV_NONE &&
            !sv_add_decoration(decorations, module, annotation, error))
            return false;
    return true;
}
