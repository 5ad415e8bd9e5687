#include "assembler.h"

#include "append.h"
#include "lexer.h"
#include "core/binary/walker.h"
#include "core/binary/writer.h"
#include "core/support/textmap.h"

#define MAX_QUOTED 80

typedef struct {
    const sv_grammar *grammar;
    sv_assembly_options options;
    sv_lexer token;
    sv_writer writer;
    sv_pattern pattern;
    uint32_t start; /* the first word of the instruction in hand */
    const char *opname;
    sv_textmap named;
    sv_idmap numbered; /* a numeral's id; with preserved ids, whether an id is taken */
    uint32_t last_fresh_id, highest_id;
    bool crlf;
    sv_error *error;
} assembler;

static const sv_number_format word_format = {NULL, 32, false};

static size_t offset_of(const assembler *self, const char *at) {
    return (size_t)(at - self->token.text);
}
static int quoted_length(const sv_lexer *token) {
    return token->length < MAX_QUOTED ? (int)token->length : MAX_QUOTED;
}
static bool at_instruction_end(const assembler *self) { return self->token.type <= SV_LEX_OPCODE; }

/* Fails with "'token' complaint". */
static bool reject_token(assembler *self, const sv_lexer *token, const char *complaint) {
    return sv_fail(self->error, SV_BAD_TEXT, offset_of(self, token->start), "'%.*s' %s",
                   quoted_length(token), token->start, complaint);
}

static bool reject(assembler *self, const char *complaint) {
    return reject_token(self, &self->token, complaint);
}

static bool expected(assembler *self, const char *what) {
    const sv_lexer *token = &self->token;
    if (token->type == SV_LEX_END)
        return sv_fail(self->error, SV_BAD_TEXT, offset_of(self, sv_previous_end(token)),
                       "expected %s, but the text ends", what);
    if (token->type == SV_LEX_OPEN_STRING)
        return sv_fail(self->error, SV_BAD_TEXT, offset_of(self, token->start),
                       "this string has no closing quote");
    if (*token->start == 0)
        return sv_fail(self->error, SV_BAD_TEXT, offset_of(self, token->start),
                       "expected %s, not a zero byte", what);
    return sv_fail(self->error, SV_BAD_TEXT, offset_of(self, token->start),
                   "expected %s, not '%.*s'", what, quoted_length(&self->token), token->start);
}

static bool unknown_name(assembler *self, uint32_t kind) {
    const char *what =
        kind == SV_KIND_OP ? "opcode" : sv_string(self->grammar, self->grammar->kinds[kind].name);
    sv_fail(self->error, SV_BAD_TEXT, offset_of(self, self->token.start), "unknown %s '%.*s'", what,
            quoted_length(&self->token), self->token.start);
    self->error->kind = kind;
    self->error->name_length = (size_t)quoted_length(&self->token);
    return false;
}

static bool take_mark(assembler *self, char mark) {
    bool found = self->token.type == SV_LEX_MARK && *self->token.start == mark;
    if (found) sv_lex(&self->token);
    return found;
}

static bool numeric_id(const sv_lexer *token, uint32_t *id) {
    uint64_t bits = token->numeral;
    bool numeric = bits != SV_NONE ||
                   (token->start[1] != '+' && sv_parse_number(token->start + 1, token->length - 1,
                                                              word_format, &bits) == SV_NUMBER_OK);
    *id = (uint32_t)bits;
    return numeric;
}

static void reserve_numeric_ids(assembler *self) {
    uint32_t id;
    for (sv_lexer token = self->token; token.type != SV_LEX_END; sv_lex(&token))
        if ((token.type == SV_LEX_ID || token.type == SV_LEX_RESULT) && numeric_id(&token, &id))
            sv_idmap_set(&self->numbered, id, 1);
}

static uint32_t fresh_id(assembler *self) {
    do self->last_fresh_id++;
    while (self->options.preserve_ids && sv_idmap_get(&self->numbered, self->last_fresh_id));
    return self->last_fresh_id;
}

SV_INLINE bool named_id(assembler *self, const sv_lexer *token, uint32_t *id) {
    sv_textmap_slot *slot =
        sv_textmap_add(&self->named, token->text, offset_of(self, token->end),
                       (uint32_t)offset_of(self, token->start), (uint32_t)token->length);
    if (slot == NULL) return sv_no_memory(self->error);
    if (slot->value == 0) {
        if (!sv_is_name(token->start + 1, token->length - 1))
            return reject_token(self, token,
                                "isn't an id: after % come letters, digits and underscores");
        slot->value = fresh_id(self);
        if (self->options.names)
            sv_append(self->options.names, (uint32_t[]){slot->offset, slot->length, slot->value},
                      3 * sizeof(uint32_t));
    }
    *id = slot->value;
    return true;
}

/* Ids are numbered by first mention, unless they are numbers and preserved. */
SV_INLINE bool resolve_id(assembler *self, const sv_lexer *token, uint32_t *id) {
    uint32_t numeral = token->numeral;
    if (self->options.preserve_ids && numeric_id(token, id)) {
        if (*id == UINT32_MAX && !self->options.verbatim)
            return reject_token(self, token, "leaves no room for the bound");
        if (*id > self->highest_id) self->highest_id = *id;
    } else if (numeral != SV_NONE) {
        *id = sv_idmap_get(&self->numbered, numeral);
        if (*id == 0) sv_idmap_set(&self->numbered, numeral, *id = fresh_id(self));
    } else {
        return named_id(self, token, id);
    }
    return true;
}

SV_INLINE bool put_id(assembler *self) {
    uint32_t id = 0;
    if (self->token.type != SV_LEX_ID) return expected(self, "an id");
    if (!resolve_id(self, &self->token, &id)) return false;
    sv_push(&self->writer.words, id);
    sv_lex(&self->token);
    return true;
}

static bool take_number(assembler *self, sv_number_format format, uint64_t *bits) {
    size_t skip = self->token.type == SV_LEX_RAW;
    const char *text = self->token.start + skip;
    sv_number_status status = sv_parse_number(text, self->token.length - skip, format, bits);
    if (status == SV_NUMBER_RANGE && self->options.verbatim && format.real == NULL) {
        sv_number_format whole = {NULL, sv_number_words(format) * 32, format.is_signed};
        status = sv_parse_number(text, self->token.length - skip, whole, bits);
    }
    if (status == SV_NUMBER_INVALID)
        return expected(self, format.real ? "a floating-point number" : "an integer");
    if (status == SV_NUMBER_NEGATIVE)
        return reject(self, "is negative, but the operand is unsigned");
    if (status == SV_NUMBER_RANGE)
        return sv_fail(self->error, SV_BAD_TEXT, offset_of(self, self->token.start),
                       "'%.*s' doesn't fit the %u-bit %s type", quoted_length(&self->token),
                       self->token.start, format.width,
                       format.real        ? "floating-point"
                       : format.is_signed ? "signed integer"
                                          : "unsigned integer");
    sv_lex(&self->token);
    return true;
}

static bool put_number(assembler *self, sv_number_format format) {
    uint64_t bits = 0;
    if (!take_number(self, format, &bits)) return false;
    sv_push_number(&self->writer.words, bits, format.width);
    return true;
}

SV_INLINE bool put_word(assembler *self) {
    if (self->token.type != SV_LEX_WORD || self->token.numeral == SV_NONE)
        return put_number(self, word_format);
    sv_push(&self->writer.words, self->token.numeral);
    sv_lex(&self->token);
    return true;
}

static bool put_string(assembler *self) {
    if (self->token.type != SV_LEX_STRING) return expected(self, "a quoted string");
    sv_buffer *words = &self->writer.words;
    if (!sv_reserve(words, self->token.length)) return sv_no_memory(self->error);
    const char *at = self->token.start + 1, *end = at + self->token.length - 2;
    size_t plain = strcspn(at, "\"\\\r");
    char *to = (char *)memcpy(words->data + words->size, at, plain) + plain;
    for (at += plain; at < end; at++) {
        at += *at == '\\';
        if (*at == 0)
            return sv_fail(self->error, SV_BAD_TEXT, offset_of(self, at),
                           "a string can't hold a zero byte");
        /* In a file saved with CRLF, the CR belongs to the file and not to the string. */
        if (!(self->crlf && at[0] == '\r' && at[1] == '\n')) *to++ = *at;
    }
    words->size = (size_t)(to - words->data);
    sv_end_string(words);
    sv_lex(&self->token);
    return true;
}

/* A value that stands without a grammar: a raw word, an id, a string or a 32-bit number. */
static bool put_free_value(assembler *self) {
    const sv_lexer *token = &self->token;
    if (token->type == SV_LEX_ID) return put_id(self);
    if (token->type == SV_LEX_STRING) return put_string(self);
    bool word = token->type == SV_LEX_WORD;
    if (word && memchr(token->start, '.', token->length))
        return put_number(self, (sv_number_format){sv_float32, 32, false});
    return put_number(self, (sv_number_format){NULL, 32, word && *token->start == '-'});
}

static bool put_free_values(assembler *self) {
    sv_pattern_begin(&self->pattern, self->grammar, NULL);
    while (!at_instruction_end(self))
        if (!put_free_value(self)) return false;
    return true;
}

static uint32_t written_word(const assembler *self, uint32_t at) {
    return at < sv_length(&self->writer.words) ? sv_items(&self->writer.words)[at] : 0;
}

static bool put_typed_number(assembler *self, uint32_t form) {
    sv_number_format format = sv_operand_format(sv_writer_view(&self->writer), form,
                                                written_word(self, self->start + 1), SV_NONE);
    if (format.width == 0)
        return reject(
            self, form == SV_FORM_CASE
                      ? "needs a selector that is an integer, defined above"
                      : "needs a result type that is an integer or a known float, defined above");
    if (format.width > 64)
        return reject(self, "is of a type wider than 64 bits: write raw words, as in !0x1 !0x0");
    return put_number(self, format);
}

SV_INLINE const sv_name_row *look_up(const assembler *self, uint32_t kind) {
    const sv_lexer *token = &self->token;
    sv_key key = sv_make_key(token->start, token->length, (size_t)(token->end - token->start));
    return sv_find_key(self->grammar, kind, &key);
}

SV_INLINE const sv_name_row *take_name(assembler *self, uint32_t kind) {
    const sv_name_row *name = look_up(self, kind);
    if (name) sv_lex(&self->token);
    else if (self->token.type == SV_LEX_WORD || self->token.type == SV_LEX_OPCODE)
        unknown_name(self, kind);
    else expected(self, sv_string(self->grammar, self->grammar->kinds[kind].name));
    return name;
}

static bool put_enumerant(assembler *self, uint32_t kind) {
    const sv_name_row *name = take_name(self, kind);
    if (name == NULL) return false;
    sv_push(&self->writer.words, name->value);
    sv_pattern_enumerant(&self->pattern, kind, sv_entry_named(self->grammar, name));
    return true;
}

static bool put_mask(assembler *self, uint32_t kind) {
    uint32_t mask = 0;
    do {
        const sv_name_row *name = take_name(self, kind);
        if (name == NULL) return false;
        mask |= name->value;
    } while (take_mark(self, '|'));
    sv_push(&self->writer.words, mask);
    sv_pattern_mask(&self->pattern, kind, mask);
    return true;
}

static bool put_extended_opcode(assembler *self) {
    uint32_t import =
        sv_import_bits(sv_writer_view(&self->writer),
                       written_word(self, sv_length(&self->writer.words) - 1), SV_NONE);
    uint32_t set = import & SV_IMPORT_KIND;
    uint64_t number = 0;
    if (import == 0) return reject(self, "must follow the id of an OpExtInstImport, defined above");
    if (set != 0 && (unsigned)(*self->token.start - '0') >= 10) {
        const sv_name_row *name = take_name(self, set);
        if (name == NULL) return false;
        number = name->value;
    } else if (set == 0 && (unsigned)(*self->token.start - '0') >= 10) {
        return reject(self, "can't be looked up: the grammar doesn't know the imported set");
    } else if (!take_number(self, word_format, &number)) {
        return false;
    }
    sv_push(&self->writer.words, (uint32_t)number);
    return sv_pattern_extended(&self->pattern, import,
                               set ? sv_find_value(self->grammar, set, (uint32_t)number) : NULL) ||
           put_free_values(self);
}

static bool put_inner_opcode(assembler *self) {
    char opname[SV_MAX_GRAMMAR_NAME + 2] = "Op";
    size_t length =
        self->token.length < SV_MAX_GRAMMAR_NAME ? self->token.length : SV_MAX_GRAMMAR_NAME;
    memcpy(opname + 2, self->token.start, length);
    const sv_name_row *name = sv_find_name(self->grammar, SV_KIND_OP, opname, length + 2);
    if (name == NULL) return unknown_name(self, SV_KIND_OP);
    if (!sv_pattern_inner_opcode(&self->pattern, sv_opcode_entry(self->grammar, name->value)))
        return reject(self, "computes no value");
    sv_push(&self->writer.words, name->value);
    sv_lex(&self->token);
    return true;
}

SV_INLINE bool put_operand(assembler *self, const sv_operand_row *row) {
    if (row->form <= SV_FORM_ID) return put_id(self);
    switch (row->form) {
    case SV_FORM_INTEGER: return put_word(self);
    case SV_FORM_FLOAT: return put_number(self, (sv_number_format){sv_float32, 32, false});
    case SV_FORM_STRING: return put_string(self);
    case SV_FORM_NUMBER:
    case SV_FORM_CASE: return put_typed_number(self, row->form);
    case SV_FORM_EXT_OPCODE: return put_extended_opcode(self);
    case SV_FORM_SPEC_OPCODE: return put_inner_opcode(self);
    case SV_FORM_VALUE_ENUM: return put_enumerant(self, row->kind);
    default: return put_mask(self, row->kind);
    }
}

static bool put_operands(assembler *self, uint32_t result_id) {
    sv_pattern *pattern = &self->pattern;
    while (!at_instruction_end(self)) {
        const sv_operand_row *row = sv_pattern_take(pattern);
        if (row == NULL && self->token.type == SV_LEX_RAW)
            return true; /* it starts the next instruction */
        if (row == NULL && self->token.type == SV_LEX_OPEN_STRING)
            return expected(self, "an instruction");
        if (row == NULL)
            return sv_fail(self->error, SV_BAD_TEXT, offset_of(self, self->token.start),
                           "expected a new instruction, not '%.*s': %s takes no more operands",
                           quoted_length(&self->token), self->token.start, self->opname);
        if (SV_UNLIKELY(self->token.type == SV_LEX_RAW)) {
            if (!put_free_value(self)) return false;
            if (row->form == SV_FORM_TYPE_ID) sv_push(&self->writer.words, result_id);
            return put_free_values(self);
        }
        if (!put_operand(self, row)) return false;
    }
    const sv_operand_row *missing = sv_pattern_finish(pattern);
    return missing == NULL ||
           sv_fail(self->error, SV_BAD_TEXT, offset_of(self, sv_previous_end(&self->token)),
                   "%s lacks its operand '%s'", self->opname,
                   sv_operand_label(self->grammar, missing));
}

/* OpUnknown(opcode, word count), and that many words less one. */
static bool put_unknown(assembler *self) {
    const sv_number_format half_word = {NULL, 16, false};
    const char *start = self->token.start;
    uint64_t opcode = 0, count = 0;
    sv_lex(&self->token);
    if (!(take_mark(self, '(') || expected(self, "'('")) ||
        !take_number(self, half_word, &opcode) ||
        !(take_mark(self, ',') || expected(self, "','")) || !take_number(self, half_word, &count) ||
        !(take_mark(self, ')') || expected(self, "')'")))
        return false;
    sv_push(&self->writer.words, (uint32_t)(count << 16 | opcode));
    while (!at_instruction_end(self) && sv_length(&self->writer.words) - self->start < count)
        if (!put_free_value(self)) return false;
    if (self->writer.words.failed) return sv_no_memory(self->error);
    uint32_t written = sv_length(&self->writer.words) - self->start;
    return written == count ||
           sv_fail(self->error, SV_BAD_TEXT, offset_of(self, start),
                   "OpUnknown has %u words, but its word count is %u", written, (uint32_t)count);
}

static bool is_available(const assembler *self, const sv_entry_row *entry) {
    uint32_t version = self->options.version;
    return (version >= entry->version && version <= entry->last_version) ||
           (entry->flags & SV_ENTRY_ENABLED) || entry->version == SV_NONE || self->options.verbatim;
}

/* Takes the opcode, if it suits the version and the presence or absence of a result id. */
static const sv_entry_row *take_opcode(assembler *self, bool has_result) {
    const sv_name_row *name = look_up(self, SV_KIND_OP);
    const sv_entry_row *entry = name ? sv_entry_named(self->grammar, name) : NULL;
    if (entry == NULL && self->token.type != SV_LEX_OPCODE && self->token.type != SV_LEX_WORD) {
        expected(self, has_result ? "an opcode" : "an opcode or '%result ='");
    } else if (entry == NULL) {
        unknown_name(self, SV_KIND_OP);
    } else if (!is_available(self, entry)) {
        sv_fail(self->error, SV_BAD_TEXT, offset_of(self, self->token.start),
                "%s isn't in SPIR-V %u.%u", sv_string(self->grammar, entry->name),
                self->options.version >> 16, self->options.version >> 8 & 0xFF);
    } else if (has_result != ((entry->flags & SV_ENTRY_RESULT) != 0)) {
        reject(self, has_result ? "has no result, so it takes no '%result ='"
                                : "needs a '%result =' before it");
    } else {
        sv_lex(&self->token);
        return entry;
    }
    return NULL;
}

static bool put_instruction(assembler *self) {
    const sv_lexer *token = &self->token;
    const char *text_start = token->start;
    self->start = sv_length(&self->writer.words);
    if (token->type == SV_LEX_RAW)
        return put_free_values(self) && sv_writer_commit(&self->writer, self->error);
    if (token->length == 9 && memcmp(token->start, "OpUnknown", 9) == 0)
        return put_unknown(self) && sv_writer_commit(&self->writer, self->error);

    /* The result id is numbered after its type, so it waits until that has been read. */
    sv_lexer result = *token;
    bool has_result = token->type == SV_LEX_RESULT;
    if (has_result) sv_lex(&self->token);
    const sv_entry_row *entry = take_opcode(self, has_result);
    if (entry == NULL) return false;
    self->opname = sv_string(self->grammar, entry->name);
    sv_push(&self->writer.words, entry->value);
    uint32_t result_id = 0, result_at = sv_entry_result_word(entry), at = 1;
    for (; at <= entry->leading_ids && (at == result_at || token->type == SV_LEX_ID); at++) {
        if (at == result_at ? !resolve_id(self, &result, &result_id) : !put_id(self)) return false;
        if (at == result_at) sv_push(&self->writer.words, result_id);
    }
    if (at <= entry->operand_count || !at_instruction_end(self)) {
        sv_pattern_begin(&self->pattern, self->grammar, entry);
        self->pattern.next += at - 1;
        if (at <= result_at && has_result && !resolve_id(self, &result, &result_id)) return false;
        if (!put_operands(self, result_id)) return false;
    }
    if (!sv_writer_commit(&self->writer, self->error)) return false;

    uint32_t count = sv_length(&self->writer.words) - self->start;
    if (count > SV_MAX_INSTRUCTION_WORDS)
        return sv_fail(self->error, SV_BAD_TEXT, offset_of(self, text_start),
                       "%s has %u words, but an instruction is limited to 65535", self->opname,
                       count);
    sv_items(&self->writer.words)[self->start] |= count << 16;
    sv_module *module = &self->writer.module;
    bool declares = (entry->flags & SV_ENTRY_TYPE) || entry->value == SV_OpExtInstImport;
    if (declares && !self->options.verbatim && sv_definition_number(module, result_id) != SV_NONE)
        return reject_token(self, &result, "is already defined");
    sv_instruction written = {module->bytes + (size_t)self->start * 4, self->start, count,
                              entry->value};
    if (has_result) sv_record_definition(module, written, module->count - 1);
    return true;
}

static uint32_t final_bound(const assembler *self) {
    uint32_t fresh = self->last_fresh_id;
    if (self->options.has_bound &&
        (fresh == 0 || (self->options.bound > fresh && self->options.bound > self->highest_id)))
        return self->options.bound;
    return (self->highest_id > fresh ? self->highest_id : fresh) + 1;
}

bool sv_assemble(const sv_grammar *grammar, const char *text, size_t size,
                 sv_assembly_options options, sv_buffer *out, sv_error *error) {
    if (size >= UINT32_MAX)
        return sv_fail(error, SV_BAD_MEANING, 0, "assembly text is limited to 4 GiB");
    assembler self = {.grammar = grammar,
                      .options = options,
                      .crlf = sv_text_uses_crlf(text, size),
                      .error = error};
    uint32_t dense_ids = (uint32_t)(size / 24) + 128;
    sv_idmap_init(&self.numbered, dense_ids);
    sv_lexer_begin(&self.token, text, size);
    if (options.preserve_ids) reserve_numeric_ids(&self);
    bool ok = sv_writer_init(&self.writer, grammar, size / 2, dense_ids, error);
    size_t likely_names = size < 1 << 18 ? size / 128 : 2048;
    ok = ok && (sv_textmap_grow(&self.named, likely_names) || sv_no_memory(error));
    while (ok && self.token.type != SV_LEX_END) ok = put_instruction(&self);
    const sv_module *module = &self.writer.module;
    if (self.numbered.failed || module->definitions.failed || module->imports.failed ||
        self.writer.words.failed)
        ok = sv_no_memory(error);
    if (ok) {
        uint32_t *header = sv_items(&self.writer.words);
        header[SV_HEADER_VERSION] = options.version;
        header[SV_HEADER_GENERATOR] = options.generator;
        header[SV_HEADER_BOUND] = final_bound(&self);
        header[SV_HEADER_SCHEMA] = options.schema;
        *out = self.writer.words;
        self.writer.words = (sv_buffer){0};
    }
    sv_writer_free(&self.writer);
    sv_textmap_free(&self.named);
    sv_idmap_free(&self.numbered);
    return ok;
}
