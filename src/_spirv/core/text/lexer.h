/* The tokens of Khronos's assembly syntax. */
#ifndef SV_LEXER_H
#define SV_LEXER_H

#include "core/support/base.h"

typedef enum {
    /* These three end an instruction. */
    SV_LEX_END,
    SV_LEX_RESULT, /* an id and the "=" after it */
    SV_LEX_OPCODE,
    SV_LEX_ID,
    SV_LEX_STRING,
    SV_LEX_OPEN_STRING, /* the text ends inside it */
    SV_LEX_RAW,         /* !word */
    SV_LEX_WORD,
    SV_LEX_MARK, /* one of ( ) , | = */
} sv_lexeme;

/* A zero byte follows the text, which saves the loops a bounds check. */
typedef struct {
    const char *text, *end, *next;
    /* The current token. */
    sv_lexeme type;
    const char *start;
    size_t length;
    uint32_t numeral; /* of an id or a word that is a short decimal number; otherwise SV_NONE */
} sv_lexer;

void sv_lexer_begin(sv_lexer *lexer, const char *text, size_t size);
void sv_lex(sv_lexer *lexer);
/* The end of the token before. This reads the text again, so it is for messages. */
const char *sv_previous_end(const sv_lexer *lexer);
/* Whether the first line end outside a string is CRLF. */
bool sv_text_uses_crlf(const char *text, size_t size);

#endif
