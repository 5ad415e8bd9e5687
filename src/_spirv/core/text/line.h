/* One instruction in Khronos's assembly syntax, as plain text, ANSI text or typed tokens. */
#ifndef SV_LINE_H
#define SV_LINE_H

#include "friendly_names.h"

typedef enum {
    SV_TOKEN_RESULT,
    SV_TOKEN_OPCODE,
    SV_TOKEN_ID,
    SV_TOKEN_NUMBER,
    SV_TOKEN_STRING,
    SV_TOKEN_ENUMERANT,
    SV_TOKEN_INNER_OPCODE
} sv_token_type;

typedef struct {
    size_t start, end; /* in the text */
    sv_token_type type;
    uint32_t id;
} sv_token;

#define SV_OPCODE_COLUMN 15u
#define SV_ANSI_RESET "\x1b[0m"

typedef struct {
    const sv_module *module; /* mapped */
    const sv_names *names;
    sv_buffer *out;
    sv_buffer *tokens; /* gets an sv_token for each token, unless NULL */
    uint32_t indent;   /* SV_OPCODE_COLUMN, or zero */
    bool color;
    bool unknown; /* the last line was an OpUnknown */
    sv_error *error;
} sv_line_printer;

/* Prints no line end. `nesting` is the number of extra spaces before the opcode. */
bool sv_print_line(sv_line_printer *printer, uint32_t number, uint32_t nesting);
/* Prints each of the module's instructions as a whole line, without colour or tokens. */
bool sv_print_lines(sv_line_printer *printer);

SV_INLINE void sv_end_line(sv_line_printer *printer) {
    if (SV_UNLIKELY(printer->unknown))
        sv_put(printer->out, "  ; note: ID bound may be incorrect after reassembly");
    sv_put_char(printer->out, '\n');
}

/* Prints the operands from word `first` on, each after a space, if the grammar knows them all. */
void sv_print_operands(sv_line_printer *printer, uint32_t number, uint32_t first);

#endif
