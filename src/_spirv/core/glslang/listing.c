/* glslang's listing, as `glslang -H` prints it. docs/listings.md describes the format. */
#include "listing.h"
#include "dialect.h"
#include "hints.h"
#include "core/binary/walker.h"
#include "core/text/append.h"

#define RESULT_WIDTH 16u
#define TYPE_WIDTH 12u
/* Hints and indentation repeat, so that a small module could ask for a vast listing. */
#define FREE_BYTES ((uint64_t)64 << 20)
#define BYTES_PER_MODULE_BYTE 32u
#define GLSL_INSTRUCTIONS 82u

/* glslang tells sets apart by the hint of their import, and takes any other for GLSL.std.450. */
static const struct {
    const char *import_name;
    bool is_prefix;
    const char *every_name; /* the same for all instructions, or NULL to look each one up */
} sets[] = {
    {"GLSL.std.450", false, NULL},
    {"NonSemantic.Shader.DebugInfo.", true, NULL},
    {"NonSemantic.DebugPrintf", false, "DebugPrintf"},
    {"NonSemantic.DebugBreak", false, "DebugBreak"},
    {"OpenCL.std", false, ""},
    {"OpenCL.DebugInfo.100", false, ""},
    {"SPV_AMD_gcn_shader", false, NULL},
    {"SPV_AMD_shader_ballot", false, NULL},
    {"SPV_AMD_shader_explicit_vertex_parameter", false, NULL},
    {"SPV_AMD_shader_trinary_minmax", false, NULL},
};

typedef struct {
    const sv_module *module;
    const sv_grammar *grammar;
    sv_buffer *out;
    sv_error *error;
    uint64_t size_limit;
    sv_hints hints;
    /* Indices among the grammar's kinds, or SV_NONE. */
    uint32_t dialect_kinds[SV_LISTING_KINDS], set_kinds[SV_COUNT(sets)];
    uint32_t built_in, dim, image_format, access_qualifier;
    uint32_t image_operands, memory_access, tensor_addressing;
    /* The merge blocks of the open constructs, and of one that the next branch will open. */
    uint32_t merges[SV_MAX_NESTING], depth, next_merge;
} listing;

static const sv_listing_kind *dialect_of(const listing *self, uint32_t kind) {
    for (size_t at = 0; at < SV_LISTING_KINDS; at++)
        if (self->dialect_kinds[at] == kind) return &sv_listing_kinds[at];
    return NULL;
}

/* glslang's name for a value, or else the grammar's, or else NULL. */
static const char *name_of(const listing *self, uint32_t kind, uint32_t value) {
    if (kind == SV_NONE) return NULL;
    const sv_listing_kind *dialect = dialect_of(self, kind);
    for (size_t at = 0; dialect != NULL && at < dialect->count; at++)
        if (dialect->names[at].value == value) return dialect->names[at].text;
    const sv_entry_row *entry = kind == SV_KIND_OP ? sv_opcode_entry(self->grammar, value)
                                                   : sv_find_value(self->grammar, kind, value);
    return entry ? sv_string(self->grammar, entry->name) : NULL;
}

static bool is_too_large(const listing *self) { return self->out->size > self->size_limit; }

static void put_id(listing *self, uint32_t id) {
    sv_put_unsigned(self->out, id);
    const sv_hint *hint = sv_hint_of(&self->hints, id);
    if (hint == NULL || is_too_large(self)) return;
    sv_put_char(self->out, '(');
    sv_append(self->out, sv_hint_text(hint), hint->length);
    sv_put_char(self->out, ')');
}

static void put_aligned_id(listing *self, uint32_t id, size_t width) {
    const sv_hint *hint = sv_hint_of(&self->hints, id);
    size_t length = hint ? hint->length + 3 : 1;
    for (uint32_t rest = id; rest >= 10; rest /= 10) length++;
    if (length < width) sv_put_spaces(self->out, width - length);
    put_id(self, id);
}

/* What comes before the opcode, for an instruction whose result is in word `result_at`, or none. */
static void put_margin(listing *self, sv_instruction instruction, uint32_t result_at) {
    if (result_at != 0) put_aligned_id(self, sv_word(instruction, result_at), RESULT_WIDTH);
    else sv_put_spaces(self->out, RESULT_WIDTH);
    sv_put_char(self->out, result_at != 0 ? ':' : ' ');
    if (result_at == 2)
        put_aligned_id(self, sv_word(instruction, SV_OpUndef_ResultType), TYPE_WIDTH);
    else sv_put_spaces(self->out, TYPE_WIDTH);
    sv_put_spaces(self->out, 1 + (size_t)self->depth * 2);
}

static void put_literals(listing *self, sv_instruction instruction, uint32_t at, uint32_t end) {
    for (; at < end; at++) {
        sv_put_char(self->out, ' ');
        sv_put_unsigned(self->out, sv_word(instruction, at));
    }
}

static void put_ids(listing *self, sv_instruction instruction, uint32_t at) {
    for (; at < instruction.count; at++) {
        sv_put_char(self->out, ' ');
        put_id(self, sv_word(instruction, at));
    }
}

/* Nothing in a string is escaped. */
static void put_string(listing *self, sv_instruction instruction, uint32_t at, size_t length) {
    sv_put(self->out, " \"");
    sv_append(self->out, instruction.bytes + (size_t)at * 4, length);
    sv_put_char(self->out, '"');
}

/* False if the value has no name, and so printed as a number. */
static bool put_enumerant(listing *self, uint32_t kind, uint32_t value) {
    const char *name = name_of(self, kind, value);
    if (name) sv_put(self->out, name);
    else sv_put_unsigned(self->out, value);
    return name != NULL;
}

/* False if a bit has no name, and so the mask printed in hexadecimal. */
static bool put_mask(listing *self, uint32_t kind, uint32_t mask) {
    size_t start = self->out->size;
    if (mask == 0) sv_put(self->out, "None");
    for (uint32_t rest = mask; rest != 0; rest &= rest - 1) {
        const char *name = name_of(self, kind, 1u << sv_lowest_bit(rest));
        if (name == NULL) {
            self->out->size = start;
            sv_put_hex_word(self->out, mask);
            return false;
        }
        sv_put(self->out, name);
        if (*name) sv_put_char(self->out, ' ');
    }
    return true;
}

static size_t set_of(const listing *self, uint32_t import) {
    const sv_hint *hint = sv_hint_of(&self->hints, import);
    for (size_t at = 0; hint != NULL && at < SV_COUNT(sets); at++) {
        size_t compared = strlen(sets[at].import_name) + !sets[at].is_prefix;
        if (strncmp(sv_hint_text(hint), sets[at].import_name, compared) == 0) return at;
    }
    return 0;
}

static void put_extended_name(listing *self, uint32_t import, uint32_t number) {
    size_t set = set_of(self, import);
    const char *name = sets[set].every_name;
    if (name ? *name == 0 : set == 0 && number >= GLSL_INSTRUCTIONS) return;
    if (name == NULL) name = name_of(self, self->set_kinds[set], number);
    sv_put_char(self->out, '(');
    sv_put(self->out, name ? name : "Bad");
    sv_put_char(self->out, ')');
}

/* The strings from word `at` on. Words that a string would not give back print as literals. */
static void put_strings(listing *self, sv_instruction instruction, uint32_t at, bool only_one) {
    for (uint32_t first = at; at < instruction.count;) {
        size_t length = 0;
        if (sv_string_at(instruction, at, &length) == NULL) break;
        uint32_t end = at + (uint32_t)(length / 4) + 1;
        if (sv_word(instruction, end - 1) >> length % 4 * 8 != 0) break;
        if (only_one && end != instruction.count) break;
        if (at == first) sv_put_char(self->out, ' ');
        put_string(self, instruction, at, length);
        at = end;
    }
    put_literals(self, instruction, at, instruction.count);
}

/* glslang pairs words even where a literal takes two, so the last may be left alone. */
static void put_pairs(listing *self, sv_instruction instruction, uint32_t at, bool cases) {
    sv_put_char(self->out, ' ');
    for (; at < instruction.count && !is_too_large(self); at += 2) {
        sv_put_char(self->out, '\n');
        put_margin(self, instruction, 0);
        sv_put(self->out, cases ? "     case " : "     Type ");
        if (cases) sv_put_unsigned(self->out, sv_word(instruction, at));
        else put_id(self, sv_word(instruction, at));
        if (at + 1 == instruction.count) break;
        sv_put(self->out, cases ? ": " : ", member ");
        if (cases) put_id(self, sv_word(instruction, at + 1));
        else sv_put_unsigned(self->out, sv_word(instruction, at + 1));
    }
}

static void put_tail(listing *self, sv_instruction instruction, sv_listing_layout layout) {
    uint32_t at = layout.tail_at;
    if (at >= instruction.count) return;
    if ((layout.opcode == SV_OpDecorate || layout.opcode == SV_OpMemberDecorate) &&
        sv_word(instruction, at - 1) == SV_Decoration_BuiltIn) {
        sv_put_char(self->out, ' ');
        put_enumerant(self, self->built_in, sv_word(instruction, at++));
    }
    switch (layout.tail) {
    case SV_LISTING_IDS: put_ids(self, instruction, at); break;
    case SV_LISTING_STRINGS: put_strings(self, instruction, at, false); break;
    case SV_LISTING_DATA: put_strings(self, instruction, at, true); break;
    case SV_LISTING_CASES: put_pairs(self, instruction, at, true); break;
    case SV_LISTING_MEMBERS: put_pairs(self, instruction, at, false); break;
    default: put_literals(self, instruction, at, instruction.count);
    }
}

/* False if the words don't fit glslang's phrases. */
static bool put_image_type(listing *self, sv_instruction type) {
    static const char *const sampling[] = {" runtime", " sampled", " nonsampled"};
    uint32_t depth = sv_word(type, SV_OpTypeImage_Depth),
             arrayed = sv_word(type, SV_OpTypeImage_Arrayed);
    uint32_t multisampled = sv_word(type, SV_OpTypeImage_MS),
             sampled = sv_word(type, SV_OpTypeImage_Sampled);
    if (type.count < 9 || type.count > 10 || depth > 2 || arrayed > 1 || multisampled > 1 ||
        sampled > 2)
        return false;
    sv_put_char(self->out, ' ');
    put_id(self, sv_word(type, SV_OpTypeImage_SampledType));
    sv_put_char(self->out, ' ');
    put_enumerant(self, self->dim, sv_word(type, SV_OpTypeImage_Dim));
    if (depth) sv_put(self->out, " depth");
    if (arrayed) sv_put(self->out, " array");
    if (multisampled) sv_put(self->out, " multi-sampled");
    sv_put(self->out, sampling[sampled]);
    sv_put(self->out, " format:");
    put_enumerant(self, self->image_format, sv_word(type, SV_OpTypeImage_ImageFormat));
    if (type.count == 10) {
        sv_put_char(self->out, ' ');
        put_enumerant(self, self->access_qualifier, sv_word(type, SV_OpTypeImage_AccessQualifier));
    }
    return true;
}

/* False if the value printed as a number for want of a name. */
static bool put_operand(listing *self, sv_instruction instruction, const sv_operand *operand) {
    switch (operand->form) {
    case SV_FORM_ID: put_id(self, operand->value); return true;
    case SV_FORM_STRING: put_string(self, instruction, operand->at, operand->length); return true;
    case SV_FORM_VALUE_ENUM:
    case SV_FORM_BIT_ENUM: {
        const sv_listing_kind *dialect = dialect_of(self, operand->kind);
        if (dialect != NULL && dialect->numeric) break;
        return operand->form == SV_FORM_BIT_ENUM
                   ? put_mask(self, operand->kind, operand->value)
                   : put_enumerant(self, operand->kind, operand->value);
    }
    default: break;
    }
    sv_put_unsigned(self->out, operand->value);
    put_literals(self, instruction, operand->at + 1, operand->at + operand->words);
    if (operand->form == SV_FORM_EXT_OPCODE && instruction.opcode == SV_OpExtInst)
        put_extended_name(self, sv_word(instruction, SV_OpExtInst_Set), operand->value);
    return true;
}

/* Of the three masks that glslang prints along with their parameters, two are "padded": a space
 * follows their None, and their literal, if the instruction goes on. */
static bool is_padded(const listing *self, uint32_t mask_kind) {
    return mask_kind == self->memory_access || mask_kind == self->tensor_addressing;
}

/* False if the instruction has words that can't be operands. Missing ones are passed over. */
static bool put_operands(listing *self, sv_instruction instruction, sv_listing_layout layout) {
    sv_walker walker;
    sv_walk_begin(&walker, self->module, instruction, NULL);
    uint32_t mask_kind = SV_KIND_OP; /* of the last mask, if there was one */
    bool spaced = false;             /* a parameter would need no space before it */
    bool open_ended = false;         /* a mask has parameters that the grammar can't account for */
    const sv_operand_row *own_operands = walker.pattern.end;
    uint32_t end = 1;
    for (sv_operand operand; walker.at < layout.tail_at && sv_walk(&walker, &operand);) {
        end = walker.at;
        if (operand.form <= SV_FORM_RESULT_ID) continue;
        if (operand.form == SV_FORM_UNKNOWN) {
            if (!open_ended) return false;
            operand.form = SV_FORM_ID; /* as are the parameters that only glslang knows */
        }
        bool is_mask = operand.form == SV_FORM_BIT_ENUM;
        bool is_parameter = !is_mask && (walker.pattern.end != own_operands || !operand.known);
        bool has_parameters = self->grammar->kinds[operand.kind].flags & SV_KIND_PARAMETERS;
        if (is_mask && has_parameters && !operand.known) open_ended = true;
        if (!spaced || !is_parameter) sv_put_char(self->out, ' ');
        /* By name, a second mask of one kind would run into the first. */
        bool repeats = is_mask && operand.kind == mask_kind;
        if (repeats) sv_put_hex_word(self->out, operand.value);
        if ((repeats || !put_operand(self, instruction, &operand)) && has_parameters) {
            /* There is no telling what follows. */
            if (walker.at == layout.tail_at) break;
            put_literals(self, instruction, walker.at, instruction.count);
            return true;
        }
        if (is_mask) mask_kind = operand.kind;
        bool pads = is_padded(self, mask_kind) && walker.at < instruction.count &&
                    (is_mask ? operand.value == 0 : operand.form == SV_FORM_INTEGER);
        if (pads) sv_put_char(self->out, ' ');
        spaced = pads || (is_mask && operand.value != 0 &&
                          (is_padded(self, mask_kind) || mask_kind == self->image_operands));
    }
    if (end < instruction.count && end != layout.tail_at) return false;
    put_tail(self, instruction, layout);
    return true;
}

/* The form for what glslang has no way to print. */
static void put_unknown(listing *self, sv_instruction instruction) {
    put_margin(self, instruction, 0);
    sv_put(self->out, "Unknown(");
    sv_put_unsigned(self->out, instruction.opcode);
    sv_put_char(self->out, ')');
    put_literals(self, instruction, 1, instruction.count);
}

/* Indentation starts at the first conditional branch or switch after a merge instruction. */
static bool open_construct(listing *self, sv_instruction instruction) {
    uint32_t opcode = instruction.opcode;
    if (opcode == SV_OpLoopMerge || opcode == SV_OpSelectionMerge)
        self->next_merge = sv_word(instruction, SV_OpSelectionMerge_MergeBlock);
    if ((opcode != SV_OpBranchConditional && opcode != SV_OpSwitch) || self->next_merge == 0)
        return true;
    if (self->depth == SV_MAX_NESTING)
        return sv_fail_at(self->module, instruction.start, SV_BAD_MEANING, self->error,
                          "control flow nests deeper than the limit of %u", SV_MAX_NESTING);
    self->merges[self->depth++] = self->next_merge;
    self->next_merge = 0;
    return true;
}

static bool put_instruction(listing *self, sv_instruction instruction) {
    size_t start = self->out->size;
    sv_listing_layout layout = sv_listing_layout_of(instruction.opcode);
    sv_instruction shaped = instruction;
    shaped.opcode = layout.shape;
    const sv_entry_row *entry = sv_opcode_entry(self->grammar, layout.shape);
    const char *name = name_of(self, SV_KIND_OP, instruction.opcode);
    uint32_t result_at = sv_result_word(self->grammar, shaped);
    bool printed = entry && name && (result_at != 0 || !(entry->flags & SV_ENTRY_RESULT));
    if (result_at != 0 && self->depth > 0 &&
        self->merges[self->depth - 1] == sv_word(instruction, result_at))
        self->depth--;
    if (printed) {
        put_margin(self, instruction, result_at);
        sv_put(self->out, strncmp(name, "Op", 2) == 0 ? name + 2 : name);
        if (!open_construct(self, instruction)) return false;
        printed = instruction.opcode == SV_OpTypeImage ? put_image_type(self, instruction)
                                                       : put_operands(self, shaped, layout);
    }
    if (!printed) {
        self->out->size = start;
        put_unknown(self, instruction);
    }
    sv_put_char(self->out, '\n');
    sv_hints_learn(&self->hints, instruction);
    if (self->out->failed || sv_hints_failed(&self->hints)) return sv_no_memory(self->error);
    return !is_too_large(self) ||
           sv_fail_at(self->module, instruction.start, SV_BAD_MEANING, self->error,
                      "the listing grows past the limit of %u MiB plus %u times the module's size",
                      (unsigned)(FREE_BYTES >> 20), BYTES_PER_MODULE_BYTE);
}

static void put_short_hex(sv_buffer *out, uint32_t value) {
    char text[SV_NUMBER_TEXT_SIZE];
    uint32_t digits = 1;
    while (digits < 8 && value >> digits * 4 != 0) digits++;
    sv_format_hex(text, value, digits);
    sv_append(out, text, digits);
}

static void put_header(const sv_module *module, sv_buffer *out) {
    sv_put(out, "// Module Version ");
    put_short_hex(out, sv_load(module->bytes, SV_HEADER_VERSION));
    sv_put(out, "\n// Generated by (magic number): ");
    put_short_hex(out, sv_load(module->bytes, SV_HEADER_GENERATOR));
    sv_put(out, "\n// Id's are bound by ");
    sv_put_unsigned(out, sv_load(module->bytes, SV_HEADER_BOUND));
    sv_put(out, "\n\n");
}

static void find_kinds(listing *self) {
    const sv_grammar *grammar = self->grammar;
    for (size_t at = 0; at < SV_LISTING_KINDS; at++)
        self->dialect_kinds[at] = sv_find_kind(grammar, sv_listing_kinds[at].kind);
    for (size_t at = 0; at < SV_COUNT(sets); at++)
        self->set_kinds[at] =
            sv_find_set(grammar, sets[at].import_name, strlen(sets[at].import_name));
    self->built_in = sv_find_kind(grammar, "BuiltIn");
    self->dim = sv_find_kind(grammar, "Dim");
    self->image_format = sv_find_kind(grammar, "ImageFormat");
    self->access_qualifier = sv_find_kind(grammar, "AccessQualifier");
    self->image_operands = sv_find_kind(grammar, "ImageOperands");
    self->memory_access = sv_find_kind(grammar, "MemoryAccess");
    self->tensor_addressing = sv_find_kind(grammar, "TensorAddressingOperands");
}

bool sv_print_listing(const sv_module *module, bool header, sv_buffer *out, sv_error *error) {
    listing self = {.module = module, .grammar = module->grammar, .out = out, .error = error};
    self.size_limit = out->size + FREE_BYTES + (uint64_t)module->size * BYTES_PER_MODULE_BYTE;
    find_kinds(&self);
    sv_hints_init(&self.hints, module);
    if (header) put_header(module, out);
    bool ok = !(out->failed || sv_hints_failed(&self.hints)) || sv_no_memory(error);
    for (uint32_t number = 0; ok && number < module->count; number++)
        ok = put_instruction(&self, sv_instruction_at(module, number));
    sv_hints_free(&self.hints);
    return ok;
}
