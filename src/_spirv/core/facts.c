#include "facts.h"

#include "operands.h"

static sv_fact fact_of(uint32_t decoration) {
#define CASE(name)                                                                                 \
    case SV_Decoration_##name: return SV_FACT_##name;
    switch (decoration) {
        SV_NUMBER_FACTS(CASE)
        SV_FLAG_FACTS(CASE)
    default: return SV_FACTS;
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

bool sv_add_fact(sv_facts *facts, const sv_module *module, sv_note note, sv_error *error) {
    sv_instruction instruction = sv_instruction_at(module, note.number);
    if (sv_is_naming(instruction.opcode))
        return add_text(&facts->name, module, instruction, note.at, error);
    uint32_t decoration = sv_word(instruction, note.at);
    if (decoration == SV_Decoration_UserSemantic)
        return add_text(&facts->semantic, module, instruction, note.at + 1, error);
    sv_fact fact = fact_of(decoration);
    bool is_number = fact < SV_COUNT(facts->numbers);
    if (note.at + is_number >= instruction.count)
        return sv_check_operands(module, instruction, error);
    if (fact == SV_FACTS || sv_has(facts, fact)) return true;
    facts->present |= 1u << fact;
    if (is_number) facts->numbers[fact] = sv_word(instruction, note.at + 1);
    return true;
}

bool sv_read_facts(sv_facts *facts, const sv_module *module, const sv_notes *notes, uint32_t id,
                   sv_error *error) {
    *facts = (sv_facts){0};
    sv_note note;
    for (sv_note_cursor cursor = sv_notes_of(notes, module, id); sv_next_note(&cursor, &note);)
        if (note.member == SV_NONE && !sv_add_fact(facts, module, note, error)) return false;
    return true;
}
