#include "walker.h"

static bool stop(sv_walker *walker) {
    walker->failed = true;
    return false;
}

void sv_walk_missing(sv_walker *walker, const sv_operand_row *row) {
    uint32_t count = walker->instruction.count;
    if (walker->error)
        sv_fail_at(walker->module, walker->instruction.start, SV_BAD_BINARY, walker->error,
                   "the operand '%s' is missing: the instruction ends after %u word%s",
                   sv_operand_label(walker->module->grammar, row), count, count == 1 ? "" : "s");
    stop(walker);
}

static bool walk_string(sv_walker *walker, sv_operand *operand) {
    if (sv_string_at(walker->instruction, operand->at, &operand->length) == NULL) {
        if (walker->error)
            sv_fail_at(walker->module, walker->instruction.start, SV_BAD_BINARY, walker->error,
                       "the string at word %u is unterminated", operand->at);
        return stop(walker);
    }
    operand->words = (uint32_t)(operand->length / 4 + 1);
    walker->at = operand->at + operand->words;
    return true;
}

static bool walk_number(sv_walker *walker, const sv_operand_row *row, sv_operand *operand) {
    walker->used_definitions = true;
    operand->format = sv_operand_format(walker->module, row->form, sv_word(walker->instruction, 1),
                                        walker->visible_end);
    uint32_t left = walker->instruction.count - operand->at;
    if (operand->format.width == 0 && row->form == SV_FORM_CASE) {
        /* Without the literals' width, there is no telling them from the labels. */
        operand->form = SV_FORM_UNKNOWN;
        operand->known = false;
        sv_pattern_begin(&walker->pattern, walker->module->grammar, NULL);
    } else if (operand->format.width == 0) {
        operand->form = SV_FORM_OPAQUE;
        operand->words = left;
    } else {
        operand->words = sv_number_words(operand->format);
        if (operand->words > left) {
            sv_walk_missing(walker, row);
            return false;
        }
    }
    walker->at = operand->at + operand->words;
    return true;
}

static void walk_extended(sv_walker *walker, sv_operand *operand) {
    walker->used_definitions = true;
    uint32_t import = sv_import_bits(walker->module, sv_word(walker->instruction, operand->at - 1),
                                     walker->visible_end);
    operand->kind = import & SV_IMPORT_KIND;
    operand->entry = operand->kind
                         ? sv_find_value(walker->module->grammar, operand->kind, operand->value)
                         : NULL;
    operand->known = sv_pattern_extended(&walker->pattern, import, operand->entry);
}

bool sv_walk_complex(sv_walker *walker, const sv_operand_row *row, sv_operand *operand) {
    const sv_grammar *grammar = walker->module->grammar;
    switch (row->form) {
    case SV_FORM_STRING: return walk_string(walker, operand);
    case SV_FORM_NUMBER:
    case SV_FORM_CASE: return walk_number(walker, row, operand);
    case SV_FORM_FLOAT: operand->format = (sv_number_format){sv_float32, 32, false}; break;
    case SV_FORM_EXT_OPCODE: walk_extended(walker, operand); break;
    default:
        operand->kind = SV_KIND_OP;
        operand->entry = sv_opcode_entry(grammar, operand->value);
        operand->known = sv_pattern_inner_opcode(&walker->pattern, operand->entry);
        break;
    }
    return true;
}

bool sv_is_understood(const sv_module *module, sv_instruction instruction, uint32_t visible_end) {
    sv_walker walker;
    sv_walk_begin(&walker, module, instruction, NULL);
    walker.visible_end = visible_end;
    for (sv_operand operand; sv_walk(&walker, &operand);)
        if (!operand.known) return false;
    return !walker.failed && sv_opcode_entry(module->grammar, instruction.opcode) != NULL;
}

bool sv_check_operands(const sv_module *module, sv_instruction instruction, sv_error *error) {
    if (sv_is_simple(sv_opcode_entry(module->grammar, instruction.opcode), instruction.count))
        return true;
    sv_walker walker;
    sv_walk_begin(&walker, module, instruction, error);
    for (sv_operand operand; sv_walk(&walker, &operand);) continue;
    return !walker.failed;
}

uint32_t sv_import_bits(const sv_module *module, uint32_t id, uint32_t visible_end) {
    return sv_definition_number(module, id) < visible_end ? sv_idmap_get(&module->imports, id) : 0;
}

sv_number_format sv_operand_format(const sv_module *module, uint32_t form, uint32_t first,
                                   uint32_t visible_end) {
    if (form == SV_FORM_NUMBER) return sv_type_format(module, first, visible_end);
    sv_number_format format = sv_type_format(
        module, sv_type_of(module, sv_definition_before(module, first, visible_end)), visible_end);
    return format.real ? (sv_number_format){0} : format;
}
