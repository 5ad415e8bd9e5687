#include "lexer.h"

enum { WORD_PART, SPACE, COMMENT, MARK, QUOTE, ZERO };

static const uint8_t classes[256] = {
    [0] = ZERO,     [' '] = SPACE,   ['\t'] = SPACE, ['\n'] = SPACE, ['\r'] = SPACE,
    ['\f'] = SPACE, [';'] = COMMENT, ['('] = MARK,   [')'] = MARK,   [','] = MARK,
    ['|'] = MARK,   ['='] = MARK,    ['"'] = QUOTE,
};

SV_INLINE uint8_t class_of(const char *at) { return classes[(uint8_t)*at]; }

SV_INLINE const char *skip_blanks(const char *at, const char *end) {
    for (;;) {
        /* Indentation, most of a typical text, goes eight bytes at a time. */
        if (*at == '\n') {
            at++;
            while (end - at >= 8 && memcmp(at, "        ", 8) == 0) at += 8;
        }
        while (*at == ' ') at++;
        if (class_of(at) == SPACE) {
            at += *at != '\n';
        } else if (*at == ';') {
            at = memchr(at, '\n', (size_t)(end - at));
            if (at == NULL) return end;
        } else {
            return at;
        }
    }
}

/* The closing quote of the string that opens at `at`, or `end`. */
static const char *closing_quote(const char *at, const char *end) {
    for (at++; at < end && *at != '"'; at++) at += *at == '\\' && at + 1 < end;
    return at;
}

void sv_lexer_begin(sv_lexer *lexer, const char *text, size_t size) {
    *lexer = (sv_lexer){.text = text, .end = text + size, .start = text};
    lexer->next = skip_blanks(text, lexer->end);
    sv_lex(lexer);
}

void sv_lex(sv_lexer *lexer) {
    const char *start = lexer->next, *at = start + 1, *end = lexer->end;
    lexer->previous_end = lexer->start + lexer->length;
    sv_lexeme type = SV_LEX_MARK;
    if (*start == '%') {
        uint32_t numeral = 0;
        for (; (unsigned)(*at - '0') < 10; at++) numeral = numeral * 10 + (uint32_t)(*at - '0');
        bool plain = class_of(at) != WORD_PART && (size_t)(at - start - 2) < 9 && start[1] != '0';
        lexer->numeral = plain ? numeral : SV_NONE;
        while (class_of(at) == WORD_PART) at++;
        type = SV_LEX_ID;
    } else if (class_of(start) == WORD_PART) {
        while (class_of(at) == WORD_PART) at++;
        bool is_opcode = start[0] == 'O' && start[1] == 'p' && (unsigned)(start[2] - 'A') < 26;
        type = is_opcode ? SV_LEX_OPCODE : *start == '!' ? SV_LEX_RAW : SV_LEX_WORD;
    } else if (*start == '"') {
        at = closing_quote(start, end);
        type = at < end ? SV_LEX_STRING : SV_LEX_OPEN_STRING;
        at += at < end;
    } else if (start == end) {
        type = SV_LEX_END;
        at = end;
    }
    lexer->start = start;
    lexer->length = (size_t)(at - start);
    at = skip_blanks(at, end);
    if (type == SV_LEX_ID && *at == '=') {
        type = SV_LEX_RESULT;
        at = skip_blanks(at + 1, end);
    }
    lexer->type = type;
    lexer->next = at;
}

bool sv_text_uses_crlf(const char *text, size_t size) {
    const char *end = text + size;
    bool in_comment = false;
    for (const char *at = text; at < end; at++) {
        if (*at == '\n') return at > text && at[-1] == '\r';
        in_comment |= *at == ';';
        if (*at == '"' && !in_comment) at = closing_quote(at, end);
    }
    return false;
}
