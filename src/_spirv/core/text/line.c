#include "line.h"

#include "core/binary/walker.h"

#define ID_ROOM (SV_MAX_ID_NAME + SV_STRING_PADDING + 2u)

typedef enum { PRINTED, NOT_UNDERSTOOD, FAILED } outcome;

SV_INLINE size_t open_token(sv_line_printer *printer, sv_token_type type) {
    static const char *const colors[] = {"\x1b[34m", "", "\x1b[33m", "\x1b[31m",
                                         "",         "", "\x1b[31m"};
    if (printer->color) sv_put(printer->out, colors[type]);
    return printer->out->size;
}

/* spirv-dis resets the colour after every operand, and once more after a number. */
SV_INLINE void close_token(sv_line_printer *printer, sv_token_type type, size_t start,
                           uint32_t id) {
    sv_token token = {start, printer->out->size, type, id};
    if (printer->tokens) sv_append(printer->tokens, &token, sizeof token);
    if (printer->color && type != SV_TOKEN_OPCODE)
        sv_put(printer->out, type == SV_TOKEN_NUMBER ? SV_ANSI_RESET SV_ANSI_RESET : SV_ANSI_RESET);
}

static void put_string(sv_line_printer *printer, const char *text, size_t length) {
    sv_buffer *out = printer->out;
    sv_put_char(out, '"');
    if (printer->color) sv_put(out, "\x1b[32m");
    if (!sv_reserve(out, length * 2)) return;
    char *to = out->data + out->size;
    size_t at = 0;
    if (!memchr(text, '"', length) && !memchr(text, '\\', length))
        to = (char *)memcpy(to, text, at = length) + length;
    for (; at < length; at++) {
        char c = text[at];
        if (c == '"' || c == '\\') *to++ = '\\';
        *to++ = c;
    }
    out->size = (size_t)(to - out->data);
    if (printer->color) sv_put(out, SV_ANSI_RESET);
    sv_put_char(out, '"');
}

static void put_mask(sv_line_printer *printer, uint32_t kind, uint32_t mask) {
    const sv_grammar *grammar = printer->module->grammar;
    do {
        const sv_entry_row *bit = sv_find_value(grammar, kind, mask & (0 - mask));
        if (bit) sv_put_name(printer->out, grammar, bit);
        mask &= mask - 1;
        if (mask != 0) sv_put_char(printer->out, '|');
    } while (mask != 0);
}

/* Whether only zeros follow a string of this length in its last word. */
SV_INLINE bool has_clean_padding(sv_instruction instruction, uint32_t last, size_t length) {
    return sv_word(instruction, last) >> length % 4 * 8 == 0;
}

/* Whether the operand's usual text would assemble to the same words. */
SV_INLINE bool has_text(const sv_line_printer *printer, sv_instruction instruction,
                        const sv_operand *operand, uint32_t number) {
    const sv_module *module = printer->module;
    switch (operand->form) {
    case SV_FORM_OPAQUE: return false;
    case SV_FORM_STRING:
        return has_clean_padding(instruction, operand->at + operand->words - 1, operand->length);
    case SV_FORM_BIT_ENUM:
        return operand->value != 0 || sv_find_value(module->grammar, operand->kind, 0) != NULL;
    case SV_FORM_NUMBER:
        return operand->format.width <= 64 &&
               (operand->format.real == NULL || operand->format.width >= 32 ||
                operand->value >> operand->format.width == 0);
    case SV_FORM_CASE: {
        /* The assembler can't learn the selector's type from an OpUnknown. */
        uint32_t selector =
            sv_definition_number(module, sv_word(instruction, SV_OpSwitch_Selector));
        return operand->format.width <= 64 && selector < number &&
               (operand->at > 3 ||
                sv_is_understood(module, sv_instruction_at(module, selector), selector));
    }
    default: return true;
    }
}

static sv_token_type token_type(uint32_t form) {
    if (form <= SV_FORM_ID) return SV_TOKEN_ID;
    if (form == SV_FORM_STRING) return SV_TOKEN_STRING;
    if (form == SV_FORM_EXT_OPCODE || form == SV_FORM_SPEC_OPCODE) return SV_TOKEN_INNER_OPCODE;
    return form == SV_FORM_VALUE_ENUM || form == SV_FORM_BIT_ENUM ? SV_TOKEN_ENUMERANT
                                                                  : SV_TOKEN_NUMBER;
}

static void put_operand(sv_line_printer *printer, sv_instruction instruction,
                        const sv_operand *operand) {
    const sv_grammar *grammar = printer->module->grammar;
    sv_buffer *out = printer->out;
    sv_token_type type = token_type(operand->form);
    sv_put_char(out, ' ');
    size_t start = open_token(printer, type);
    switch (operand->form) {
    case SV_FORM_INTEGER: sv_put_unsigned(out, operand->value); break;
    case SV_FORM_STRING:
        put_string(printer, (const char *)instruction.bytes + (size_t)operand->at * 4,
                   operand->length);
        break;
    case SV_FORM_FLOAT:
    case SV_FORM_NUMBER:
    case SV_FORM_CASE:
        sv_put_number(out, operand->format,
                      sv_number_bits(instruction, operand->at, operand->words));
        break;
    case SV_FORM_EXT_OPCODE:
        if (operand->entry && !(grammar->kinds[operand->kind].flags & SV_KIND_NUMBERED))
            sv_put_name(out, grammar, operand->entry);
        else sv_put_unsigned(out, operand->value);
        break;
    case SV_FORM_SPEC_OPCODE: sv_put(out, sv_string(grammar, operand->entry->name) + 2); break;
    case SV_FORM_VALUE_ENUM: sv_put_name(out, grammar, operand->entry); break;
    case SV_FORM_BIT_ENUM: put_mask(printer, operand->kind, operand->value); break;
    default: sv_put_char(out, '%'); sv_put_id(out, printer->names, operand->value);
    }
    close_token(printer, type, start, operand->value);
}

static void put_raw_words(sv_line_printer *printer, sv_instruction instruction,
                          const sv_operand *operand) {
    for (uint32_t at = operand->at; at < operand->at + operand->words; at++) {
        sv_put_char(printer->out, ' ');
        size_t start = open_token(printer, SV_TOKEN_NUMBER);
        sv_put_char(printer->out, '!');
        sv_put_hex_word(printer->out, sv_word(instruction, at));
        close_token(printer, SV_TOKEN_NUMBER, start, 0);
    }
}

SV_INLINE bool is_plain(const sv_line_printer *printer) {
    return !printer->color && printer->tokens == NULL;
}

SV_INLINE char *format_id_operand(char *to, const sv_names *names, uint32_t id) {
    to[0] = ' ';
    to[1] = '%';
    return sv_format_id(to + 2, names, id);
}

/* The commonest operands, without tokens or colour. NULL for any other. */
SV_INLINE char *format_plain(const sv_line_printer *printer, const sv_operand *operand, char *to) {
    const sv_grammar *grammar = printer->module->grammar;
    if (operand->form == SV_FORM_ID) return format_id_operand(to, printer->names, operand->value);
    *to++ = ' ';
    if (operand->form == SV_FORM_INTEGER) return sv_format_unsigned(to, operand->value);
    const sv_entry_row *entry = operand->form == SV_FORM_VALUE_ENUM ? operand->entry : NULL;
    if (operand->form == SV_FORM_BIT_ENUM && !(operand->value & (operand->value - 1)))
        entry = sv_find_value(grammar, operand->kind, operand->value);
    return entry ? sv_copy_padded(to, sv_string(grammar, entry->name), entry->name_length) : NULL;
}

/* Prints the operands from word `first` on. The first `skipped` of them all are ids. */
static outcome put_operands(sv_line_printer *printer, uint32_t number, uint32_t skipped,
                            uint32_t first) {
    sv_buffer *out = printer->out;
    const sv_instruction instruction = sv_instruction_at(printer->module, number);
    bool plain = is_plain(printer);
    bool raw = false; /* after one raw word, the assembler takes no more names but ids */
    sv_walker walker;
    sv_walk_begin(&walker, printer->module, instruction, printer->error);
    sv_walk_skip(&walker, skipped);
    walker.visible_end = number; /* the assembler will have seen no more */
    for (sv_operand operand; sv_walk(&walker, &operand);) {
        if (operand.form == SV_FORM_RESULT_ID || operand.at < first) continue;
        if (!operand.known && !sv_is_of_unknown_set(printer->module, instruction, number))
            return NOT_UNDERSTOOD;
        if (!operand.known && operand.form == SV_FORM_UNKNOWN)
            operand.form = sv_definition_number(printer->module, operand.value) != SV_NONE
                               ? SV_FORM_ID
                               : SV_FORM_INTEGER;
        const char *end = plain && !raw && sv_reserve(out, ID_ROOM)
                              ? format_plain(printer, &operand, out->data + out->size)
                              : NULL;
        if (end != NULL) {
            out->size = (size_t)(end - out->data);
            continue;
        }
        raw = raw || !has_text(printer, instruction, &operand, number);
        if (raw && operand.form > SV_FORM_ID) put_raw_words(printer, instruction, &operand);
        else put_operand(printer, instruction, &operand);
    }
    return walker.failed ? FAILED : PRINTED;
}

void sv_print_operands(sv_line_printer *printer, uint32_t number, uint32_t first) {
    size_t start = printer->out->size;
    if (put_operands(printer, number, 0, first) != PRINTED) printer->out->size = start;
}

static void put_result(sv_line_printer *printer, uint32_t id) {
    char name[ID_ROOM];
    name[0] = '%';
    size_t length = (size_t)(sv_format_id(name + 1, printer->names, id) - name);
    size_t padding = printer->indent > length + 3 ? printer->indent - length - 3 : 0;
    size_t start = open_token(printer, SV_TOKEN_RESULT) + padding;
    sv_put_spaces(printer->out, padding);
    sv_append(printer->out, name, length);
    close_token(printer, SV_TOKEN_RESULT, start, id);
    sv_put(printer->out, " = ");
}

static void put_unknown(sv_line_printer *printer, sv_instruction instruction) {
    sv_buffer *out = printer->out;
    bool color = printer->color;
    printer->color = false;
    size_t start = out->size;
    sv_put(out, "OpUnknown(");
    sv_put_unsigned(out, instruction.opcode);
    sv_put(out, ", ");
    sv_put_unsigned(out, instruction.count);
    sv_put_char(out, ')');
    close_token(printer, SV_TOKEN_OPCODE, start, 0);
    for (uint32_t at = 1; at < instruction.count; at++) {
        sv_operand word = {.form = SV_FORM_INTEGER, .value = sv_word(instruction, at)};
        put_operand(printer, instruction, &word);
    }
    printer->color = color;
}

static outcome put_line(sv_line_printer *printer, uint32_t number, const sv_entry_row *entry,
                        uint32_t nesting) {
    const sv_grammar *grammar = printer->module->grammar;
    sv_instruction instruction = sv_instruction_at(printer->module, number);
    uint32_t at = sv_result_word(grammar, instruction);
    if (at != 0) put_result(printer, sv_word(instruction, at));
    sv_put_spaces(printer->out, (at != 0 ? 0 : printer->indent) + nesting);
    size_t start = printer->out->size;
    sv_put_name(printer->out, grammar, entry);
    close_token(printer, SV_TOKEN_OPCODE, start, 0);
    return put_operands(printer, number, 0, 1);
}

/* Where each word has one meaning, as in a pointer's type. This prints the operands after the
 * first `done` for as long as they are plain, and gives how many are done then. */
SV_NOINLINE uint32_t put_fixed_operands(sv_line_printer *printer, const sv_entry_row *entry,
                                        sv_instruction instruction, uint32_t done) {
    const sv_grammar *grammar = printer->module->grammar;
    sv_buffer *out = printer->out;
    for (; done + 1 < instruction.count && sv_reserve(out, ID_ROOM); done++) {
        const sv_operand_row *row = &grammar->operands[entry->operands + done];
        sv_operand operand = {
            .form = row->form, .kind = row->kind, .value = sv_word(instruction, done + 1)};
        if (row->form == SV_FORM_VALUE_ENUM)
            operand.entry = sv_find_value(grammar, row->kind, operand.value);
        const char *end = format_plain(printer, &operand, out->data + out->size);
        if (end == NULL) break;
        out->size = (size_t)(end - out->data);
    }
    return done;
}

/* An instruction's last operand, if it starts at word `at` and is a string or
 * a number of one word. Otherwise this prints nothing. */
static bool put_closing_literal(sv_line_printer *printer, uint32_t number, uint32_t form,
                                sv_instruction instruction, uint32_t at) {
    sv_buffer *out = printer->out;
    if (form == SV_FORM_NUMBER) {
        sv_number_format format =
            sv_operand_format(printer->module, form, sv_word(instruction, 1), number);
        if (format.width != 32 || at + 1 != instruction.count) return false;
        sv_put_char(out, ' ');
        sv_put_number(out, format, sv_load(instruction.bytes, at));
        return true;
    }
    size_t length = 0;
    const char *text = form == SV_FORM_STRING ? sv_string_at(instruction, at, &length) : NULL;
    if (text == NULL || at + length / 4 + 1 != instruction.count ||
        !has_clean_padding(instruction, instruction.count - 1, length))
        return false;
    sv_put_char(out, ' ');
    put_string(printer, text, length);
    return true;
}

/* The same text without tokens, colour or nesting. The usual operands need no walk. */
SV_INLINE outcome put_plain_line(sv_line_printer *printer, const sv_names *names, uint32_t number,
                                 const sv_entry_row *entry, sv_instruction instruction) {
    const sv_grammar *grammar = printer->module->grammar;
    sv_buffer *out = printer->out;
    const uint32_t result = entry->result_word;
    const bool only_ids = sv_has_only_ids(entry, instruction.count) && instruction.count < 64;
    const uint32_t leading = only_ids ? instruction.count - 1 : entry->leading_ids;
    if (!sv_reserve(out, (size_t)(leading + 4 + SV_MAX_SKIPPED_INTEGERS) * ID_ROOM)) return FAILED;
    char *to = out->data + out->size;
    memset(to, ' ', SV_OPCODE_COLUMN + 1);
    if (result == 0) {
        to += printer->indent;
    } else {
        uint32_t id = sv_load(instruction.bytes, result), length = sv_id_length(names, id) + 4;
        to += printer->indent > length ? printer->indent - length : 0;
        *to++ = '%';
        to = sv_format_id(to, names, id);
        memcpy(to, " = ", 4);
        to += 3;
    }
    to = sv_copy_padded(to, sv_string(grammar, entry->name), entry->name_length);
    if (result == SV_OpUndef_Result)
        to = format_id_operand(to, names, sv_load(instruction.bytes, SV_OpUndef_ResultType));
    for (uint32_t at = result + 1; at <= leading; at++)
        to = format_id_operand(to, names, sv_load(instruction.bytes, at));
    if (only_ids) {
        out->size = (size_t)(to - out->data);
        return PRINTED;
    }
    uint32_t kind, done = sv_skip_integers(grammar, entry, instruction, leading);
    for (uint32_t at = leading + 1; at <= done; at++) {
        *to = ' ';
        to = sv_format_unsigned(to + 1, sv_load(instruction.bytes, at));
    }
    const sv_entry_row *closing = sv_closing_enumerant(grammar, entry, instruction, done, &kind);
    if (closing != NULL) {
        *to = ' ';
        to = sv_copy_padded(to + 1, sv_string(grammar, closing->name), closing->name_length);
        *to = ' ';
        if (closing->operand_count) to = sv_format_unsigned(to + 1, sv_word(instruction, done + 2));
    }
    out->size = (size_t)(to - out->data);
    if (closing == NULL && instruction.count == entry->fixed_words)
        done = put_fixed_operands(printer, entry, instruction, done);
    bool is_whole =
        closing || (done == entry->operand_count && done + 1 == instruction.count) ||
        (done + 1 == entry->operand_count &&
         put_closing_literal(printer, number, grammar->operands[entry->operands + done].form,
                             instruction, done + 1));
    return is_whole ? PRINTED : put_operands(printer, number, done, 1);
}

/* With `names`, the line has no tokens, colour or nesting. */
SV_INLINE bool print_line(sv_line_printer *printer, const sv_names *names, uint32_t number,
                          uint32_t nesting) {
    sv_buffer *out = printer->out;
    sv_instruction instruction = sv_instruction_at(printer->module, number);
    const sv_entry_row *entry = sv_opcode_entry(printer->module->grammar, instruction.opcode);
    sv_buffer *tokens = names ? NULL : printer->tokens;
    size_t line_start = out->size, token_start = tokens ? tokens->size : 0;
    outcome result = entry == NULL ? NOT_UNDERSTOOD
                     : names && entry->leading_ids < instruction.count
                         ? put_plain_line(printer, names, number, entry, instruction)
                         : put_line(printer, number, entry, nesting);
    printer->unknown = result == NOT_UNDERSTOOD;
    if (printer->unknown) {
        out->size = line_start;
        if (tokens) tokens->size = token_start;
        sv_put_spaces(out, printer->indent + nesting);
        put_unknown(printer, instruction);
    }
    if (out->failed || (tokens && tokens->failed)) return sv_no_memory(printer->error);
    return result != FAILED;
}

bool sv_print_line(sv_line_printer *printer, uint32_t number, uint32_t nesting) {
    return print_line(printer, is_plain(printer) && nesting == 0 ? printer->names : NULL, number,
                      nesting);
}

bool sv_print_lines(sv_line_printer *printer) {
    assert(is_plain(printer));
    const sv_names names = *printer->names; /* a local, which the stores of text can't alias */
    for (uint32_t number = 0, count = printer->module->count; number < count; number++) {
        if (!print_line(printer, &names, number, 0)) return false;
        sv_end_line(printer);
    }
    return true;
}
