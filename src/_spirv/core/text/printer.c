#include "printer.h"

#include "line.h"
#include "printing_order.h"

#define COMMENT_COLUMN 50u
#define MAX_KEPT_COMMENT_COLUMN 256u

typedef struct {
    sv_line_printer line;
    uint32_t options;
    size_t comment_column; /* of the line before, so that a run of comments lines up */
    bool seen_debug, seen_annotation, seen_type;
    /* Each id's OpDecorate instructions, as a chain of (number, link to the one before). */
    sv_idmap last_decoration;
    sv_buffer decorations, chain;
} printer;

static void put_generator(sv_buffer *out, const sv_vendor_row *vendor, const sv_grammar *grammar) {
    sv_put(out, sv_string(grammar, vendor->vendor));
    if (*sv_string(grammar, vendor->tool)) sv_put_char(out, ' ');
    sv_put(out, sv_string(grammar, vendor->tool));
}

static bool shares_name(const sv_grammar *grammar, const sv_vendor_row *vendor) {
    for (const sv_vendor_row *earlier = grammar->vendors; earlier < vendor; earlier++)
        if (earlier->vendor == vendor->vendor && earlier->tool == vendor->tool) return true;
    return false;
}

static void put_header(const sv_module *module, uint32_t options, sv_buffer *out) {
    uint32_t version = sv_load(module->bytes, SV_HEADER_VERSION),
             generator = sv_load(module->bytes, SV_HEADER_GENERATOR);
    sv_put(out, "; SPIR-V\n; Version: ");
    sv_put_unsigned(out, version >> 16 & 0xFF);
    sv_put_char(out, '.');
    sv_put_unsigned(out, version >> 8 & 0xFF);
    /* Where spirv-dis's text would lose a number, it follows in parentheses. */
    if (version & 0xFF0000FFu) {
        sv_put(out, " (");
        sv_put_hex_word(out, version);
        sv_put_char(out, ')');
    }
    sv_put(out, "\n; Generator: ");
    const sv_vendor_row *vendor = sv_find_vendor(module->grammar, generator >> 16);
    if (vendor) put_generator(out, vendor, module->grammar);
    else sv_put(out, "Unknown");
    if (vendor == NULL || ((options & SV_PRINT_RAW_IDS) && shares_name(module->grammar, vendor))) {
        sv_put_char(out, '(');
        sv_put_unsigned(out, generator >> 16);
        sv_put_char(out, ')');
    }
    sv_put(out, "; ");
    sv_put_unsigned(out, generator & 0xFFFF);
    sv_put(out, "\n; Bound: ");
    sv_put_unsigned(out, sv_load(module->bytes, SV_HEADER_BOUND));
    sv_put(out, "\n; Schema: ");
    sv_put_unsigned(out, sv_load(module->bytes, SV_HEADER_SCHEMA));
    sv_put_char(out, '\n');
}

static void put_title(printer *self, bool *seen, const char *title) {
    if (*seen) return;
    *seen = true;
    sv_put_char(self->line.out, '\n');
    sv_put_spaces(self->line.out, self->line.indent);
    sv_put(self->line.out, title);
}

static void put_section_comment(printer *self, sv_instruction instruction) {
    const sv_grammar *grammar = self->line.module->grammar;
    const sv_entry_row *entry = sv_opcode_entry(grammar, instruction.opcode);
    if (entry == NULL) return;
    const char *class_name =
        sv_string(grammar, grammar->details[entry - grammar->entries].class_name);
    /* spirv-dis counts no vendor-private type but this one. */
    bool is_type =
        (entry->flags & SV_ENTRY_TYPE) && instruction.opcode != SV_OpTypeBufferSurfaceINTEL &&
        (strcmp(class_name, "@exclude") != 0 || instruction.opcode == SV_OpTypeTaskSequenceALTERA);
    if (instruction.opcode == SV_OpFunction) {
        if (self->options & SV_PRINT_NESTED_INDENT) sv_put_char(self->line.out, '\n');
        put_title(self, &(bool){false}, "; Function ");
        sv_put_id(self->line.out, self->line.names, sv_word(instruction, SV_OpFunction_Result));
        sv_put_char(self->line.out, '\n');
    } else if (entry->section == SV_SECTION_ANNOTATIONS &&
               instruction.opcode != SV_OpDecorationGroup) {
        put_title(self, &self->seen_annotation, "; Annotations\n");
    } else if (strcmp(class_name, "Debug") == 0) {
        put_title(self, &self->seen_debug, "; Debug Information\n");
    } else if (is_type) {
        put_title(self, &self->seen_type, "; Types, variables and constants\n");
    }
}

/* The length without colour sequences. */
static size_t visible_length(const char *text, size_t size) {
    size_t length = 0;
    for (size_t at = 0; at < size; at++) {
        if (text[at] != '\x1b') length++;
        else
            while (at + 1 < size && text[at] != 'm') at++;
    }
    return length;
}

/* Starts a line's comment, or its next part. `column` is zero until the comment has started. */
static void open_comment(printer *self, size_t line_start, size_t *column) {
    sv_buffer *out = self->line.out;
    if (*column != 0) {
        sv_put(out, ", ");
        return;
    }
    size_t length = visible_length(out->data + line_start, out->size - line_start);
    size_t least = self->comment_column > COMMENT_COLUMN ? self->comment_column : COMMENT_COLUMN;
    *column = ((length + 2 > least ? length + 2 : least) + 3) & ~(size_t)3;
    sv_put_spaces(out, *column - length);
    sv_put(out, "; ");
}

static void put_decorations(printer *self, uint32_t id, size_t line_start, size_t *column) {
    const uint32_t *links = sv_items(&self->decorations);
    for (uint32_t link = sv_idmap_get(&self->last_decoration, id); link != 0;
         link = links[link - 1])
        sv_push(&self->chain, links[link - 2]);
    while (self->chain.size > 0) {
        open_comment(self, line_start, column);
        if (self->line.out->failed) return;
        self->line.out->size--; /* each operand brings its own space */
        sv_print_operands(&self->line, sv_pop(&self->chain), 2);
    }
}

static void put_comment(printer *self, uint32_t number, size_t line_start) {
    const sv_module *module = self->line.module;
    sv_buffer *out = self->line.out;
    sv_instruction instruction = sv_instruction_at(module, number);
    size_t column = 0;
    if (self->options & SV_PRINT_OFFSETS) {
        open_comment(self, line_start, &column);
        if (self->line.color) sv_put(out, "\x1b[1;30m");
        sv_put_hex_word(out, instruction.start * 4);
        if (self->line.color) sv_put(out, SV_ANSI_RESET);
    }
    if (self->options & SV_PRINT_COMMENTS) {
        uint32_t target = sv_word(instruction, SV_OpDecorate_Target),
                 at = sv_result_word(module->grammar, instruction);
        if (instruction.opcode == SV_OpName) {
            open_comment(self, line_start, &column);
            sv_put(out, "id %");
            sv_put_unsigned(out, target);
        } else if (instruction.opcode == SV_OpDecorate) {
            uint32_t link[2] = {number, sv_idmap_get(&self->last_decoration, target)};
            sv_append(&self->decorations, link, sizeof link);
            if (!self->decorations.failed)
                sv_idmap_set(&self->last_decoration, target, sv_length(&self->decorations));
        } else if (at != 0 && sv_definition_number(module, sv_word(instruction, at)) == number) {
            put_decorations(self, sv_word(instruction, at), line_start, &column);
        }
    }
    self->comment_column = column < MAX_KEPT_COMMENT_COLUMN ? column : MAX_KEPT_COMMENT_COLUMN;
}

static bool put_instruction(printer *self, uint32_t number, uint32_t nesting) {
    size_t line_start = self->line.out->size;
    if (!sv_print_line(&self->line, number, nesting)) return false;
    if (!self->line.unknown && (self->options & (SV_PRINT_OFFSETS | SV_PRINT_COMMENTS)))
        put_comment(self, number, line_start);
    sv_end_line(&self->line);
    return true;
}

/* Prints the blocks from instruction `*number`, a label, up to their function's end. */
static bool put_blocks(printer *self, uint32_t *number) {
    const sv_module *module = self->line.module;
    bool nested = self->options & SV_PRINT_NESTED_INDENT;
    sv_buffer blocks = {0};
    bool ok = sv_order_for_printing(module, number, self->options & SV_PRINT_REORDER_BLOCKS,
                                    &blocks, self->line.error);
    const sv_placed_block *block = (const sv_placed_block *)(void *)blocks.data;
    for (size_t left = ok ? blocks.size / sizeof *block : 0; left > 0 && ok; left--, block++) {
        if (nested && block->level > 2 * SV_MAX_NESTING)
            ok = sv_fail_at(module, module->starts[block->first], SV_BAD_MEANING, self->line.error,
                            "nested indentation is limited to %u levels", SV_MAX_NESTING);
        if (nested) sv_put_char(self->line.out, '\n');
        for (uint32_t at = block->first; ok && at < block->end; at++)
            ok = put_instruction(self, at,
                                 nested ? 2 * block->level + (at == block->first ? 0 : 2) : 0);
    }
    sv_buffer_free(&blocks);
    return ok;
}

static bool put_instructions(printer *self) {
    const sv_module *module = self->line.module;
    if (!(self->options & (SV_PRINT_OFFSETS | SV_PRINT_COMMENTS | SV_PRINT_NESTED_INDENT |
                           SV_PRINT_REORDER_BLOCKS | SV_PRINT_COLOR)))
        return sv_print_lines(&self->line);
    for (uint32_t number = 0; number < module->count;) {
        sv_instruction instruction = sv_instruction_at(module, number);
        uint32_t first = number;
        bool by_block = instruction.opcode == SV_OpLabel &&
                        (self->options & (SV_PRINT_NESTED_INDENT | SV_PRINT_REORDER_BLOCKS));
        if (by_block && (self->options & SV_PRINT_COMMENTS)) {
            /* spirv-dis prints the titles of a function's body before its blocks. */
            for (; first < module->count &&
                   sv_instruction_at(module, first).opcode != SV_OpFunctionEnd;
                 first++)
                put_section_comment(self, sv_instruction_at(module, first));
        } else if (self->options & SV_PRINT_COMMENTS) {
            put_section_comment(self, instruction);
        }
        if (by_block ? !put_blocks(self, &number) : !put_instruction(self, number++, 0))
            return false;
    }
    return true;
}

bool sv_print_module(const sv_module *module, uint32_t options, sv_buffer *out, sv_error *error) {
    sv_names names = {0};
    printer self = {
        .line = {module, &names, out, NULL, options & SV_PRINT_INDENT ? SV_OPCODE_COLUMN : 0,
                 (options & SV_PRINT_COLOR) != 0, false, error},
        .options = options,
    };
    /* Typical text is under three times the binary's size. */
    sv_reserve(out, module->size * 3 + 1024);
    if (options & SV_PRINT_HEADER) put_header(module, options, out);
    bool ok = ((options & SV_PRINT_RAW_IDS) || sv_names_build(&names, module, error)) &&
              put_instructions(&self);
    if (ok && (out->failed || self.decorations.failed || self.chain.failed ||
               self.last_decoration.failed))
        ok = sv_no_memory(error);
    sv_names_free(&names);
    sv_idmap_free(&self.last_decoration);
    sv_buffer_free(&self.decorations);
    sv_buffer_free(&self.chain);
    return ok;
}
