#include "lexer.h"

#include "core/support/hash.h"

/* From EQUALS on, a token needs a closer look at what comes before it. */
enum { WORD_PART, QUOTE, MARK, ZERO, EQUALS, SPACE, COMMENT };

static const uint8_t classes[256] = {
    [0] = ZERO,     [' '] = SPACE,   ['\t'] = SPACE, ['\n'] = SPACE, ['\r'] = SPACE,
    ['\f'] = SPACE, [';'] = COMMENT, ['('] = MARK,   [')'] = MARK,   [','] = MARK,
    ['|'] = MARK,   ['='] = EQUALS,  ['"'] = QUOTE,
};

SV_INLINE uint8_t class_of(const char *at) { return classes[(uint8_t)*at]; }
SV_INLINE bool is_digit(const char *at) { return (unsigned)(*at - '0') < 10; }

static const char *skip_blanks(const char *at, const char *end) {
    for (;; at++) {
        if (*at == ';') at = memchr(at, '\n', (size_t)(end - at));
        if (at == NULL) return end;
        if (class_of(at) != SPACE) return at;
    }
}

/* The closing quote of the string that opens at `at`, or `end`. */
static const char *closing_quote(const char *at, const char *end) {
    while ((at = memchr(at + 1, '"', (size_t)(end - at - 1))) != NULL) {
        const char *escapes = at;
        while (escapes[-1] == '\\') escapes--;
        if ((at - escapes) % 2 == 0) return at;
    }
    return end;
}

void sv_lexer_begin(sv_lexer *lexer, const char *text, size_t size) {
    *lexer = (sv_lexer){.text = text, .end = text + size, .start = text};
    lexer->next = skip_blanks(text, lexer->end);
    sv_lex(lexer);
}

SV_INLINE sv_lexeme word_type(const char *start) {
    if (*start == '%') return SV_LEX_ID;
    if (start[0] == 'O' && start[1] == 'p' && (unsigned)(start[2] - 'A') < 26) return SV_LEX_OPCODE;
    return *start == '!' ? SV_LEX_RAW : SV_LEX_WORD;
}

SV_INLINE void accept(sv_lexer *lexer, sv_lexeme type, const char *end, const char *next) {
    lexer->type = type;
    lexer->start = lexer->next;
    lexer->length = (size_t)(end - lexer->start);
    lexer->next = next;
}

SV_NOINLINE void lex_any(sv_lexer *lexer) {
    const char *start = lexer->next, *at = start + 1, *end = lexer->end;
    sv_lexeme type = SV_LEX_MARK;
    if (class_of(start) == WORD_PART) {
        const char *digits = start + (*start == '%');
        uint32_t numeral = 0;
        for (at = digits; is_digit(at); at++) numeral = numeral * 10 + (uint32_t)(*at - '0');
        size_t count = (size_t)(at - digits);
        bool plain = class_of(at) != WORD_PART && count - 1 < 9 && (*digits != '0' || count == 1);
        lexer->numeral = plain ? numeral : SV_NONE;
        while (class_of(at) == WORD_PART) at++;
        type = word_type(start);
    } else if (*start == '"') {
        at = closing_quote(start, end);
        type = at < end ? SV_LEX_STRING : SV_LEX_OPEN_STRING;
        at += at < end;
    } else if (start == end) {
        type = SV_LEX_END;
        at = end;
    }
    const char *next = skip_blanks(at, end);
    if (type == SV_LEX_ID && *next == '=')
        accept(lexer, SV_LEX_RESULT, at, skip_blanks(next + 1, end));
    else accept(lexer, type, at, next);
}

/* Words are short and of every length, so a loop over bytes would mispredict its end each time.
 * What follows takes eight bytes as one number, and leaves all but the usual to lex_any. */
#define EACH(byte) (UINT64_C(0x0101010101010101) * (byte))
#define LAST_BYTE (UINT64_C(1) << 56)
#define LONGEST_WORD 48
#define LOOK_AHEAD (LONGEST_WORD + 32)

#if (defined(__SSE2__) || defined(_M_X64)) && !defined(SV_PORTABLE)
#define SV_SSE2
#include <emmintrin.h>

SV_INLINE uint32_t sixteen_stops(const char *at) {
    __m128i bytes = _mm_loadu_si128((const __m128i *)(const void *)at);
    /* Each sum wraps a range around to the lowest signed bytes: from '|' on to ',', and ';' to '='.
     */
    __m128i outer = _mm_cmplt_epi8(_mm_add_epi8(bytes, _mm_set1_epi8(128 - '|')),
                                   _mm_set1_epi8(128 - '|' + ',' + 1));
    __m128i inner =
        _mm_cmplt_epi8(_mm_add_epi8(bytes, _mm_set1_epi8(128 - ';')), _mm_set1_epi8(-128 + 3));
    return (uint32_t)_mm_movemask_epi8(_mm_or_si128(outer, inner));
}
#endif

/* The first byte that may end a word; or the byte LONGEST_WORD on. */
SV_INLINE const char *first_stop(const char *at) {
#ifdef SV_SSE2
    for (const char *limit = at + LONGEST_WORD; at < limit; at += 16) {
        uint32_t stops = sixteen_stops(at);
        if (stops != 0) return at + sv_lowest_bit(stops);
    }
    return at;
#else
    for (const char *limit = at + LONGEST_WORD; at < limit; at += 8) {
        uint64_t bytes = sv_load_eight(at);
        /* A subtraction borrows at a byte up to a comma, or at one of the other three marks. */
        uint64_t stops = ((bytes - EACH(',' + 1)) | ((bytes ^ EACH(';')) - EACH(1)) |
                          ((bytes ^ EACH('=')) - EACH(1)) | ((bytes ^ EACH('|')) - EACH(1))) &
                         ~bytes & EACH(0x80);
        if (stops != 0) return at + sv_lowest_byte(stops);
    }
    return at;
#endif
}

/* Reads from one to seven digits. */
SV_INLINE const char *read_digits(const char *at, uint32_t *numeral) {
    uint64_t digits = sv_load_eight(at) ^ EACH('0');
    uint32_t count =
        sv_lowest_byte(((digits | (digits + EACH(0x80 - 10))) & EACH(0x80)) | LAST_BYTE);
    digits <<= 64 - 8 * count;
    digits = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FFu;
    digits = (digits * 100 + (digits >> 16)) & 0x0000FFFF0000FFFFu;
    if (*at != '0' || count == 1) *numeral = (uint32_t)(digits * 10000 + (digits >> 32));
    return at + count;
}

/* Skips up to fifteen spaces. */
SV_INLINE const char *skip_indentation(const char *at) {
    uint64_t first = sv_load_eight(at) ^ EACH(' '), second = sv_load_eight(at + 8) ^ EACH(' ');
    return at + (first ? 0 : 8) + sv_lowest_byte(first ? first : second | LAST_BYTE);
}

SV_INLINE bool lex_usual_word(sv_lexer *lexer) {
    const char *start = lexer->next;
    if (lexer->end - start < LOOK_AHEAD) return false;
    sv_lexeme type = word_type(start);
    uint32_t numeral = SV_NONE;
    const char *at;
    if (*start == '"') { /* a short string of one word */
        at = first_stop(start + 1);
        if (*at != '"' || at[-1] == '\\') return false;
        type = SV_LEX_STRING;
        at++;
    } else {
        at = start + (type == SV_LEX_ID);
        at = is_digit(at) ? read_digits(at, &numeral) : first_stop(at);
    }
    const char *next = at + 1;
    if (*at == '\n') {
        next = skip_indentation(next);
    } else if (*at != ' ') {
        return false;
    } else if (type == SV_LEX_ID && memcmp(next, "= ", 2) == 0) {
        type = SV_LEX_RESULT;
        next += 2;
    }
    if (class_of(next) >= EQUALS) return false;
    lexer->numeral = numeral;
    accept(lexer, type, at, next);
    return true;
}

void sv_lex(sv_lexer *lexer) {
    if (SV_UNLIKELY(!lex_usual_word(lexer))) lex_any(lexer);
}

const char *sv_previous_end(const sv_lexer *lexer) {
    const char *end = lexer->text;
    sv_lexer earlier;
    sv_lexer_begin(&earlier, lexer->text, (size_t)(lexer->end - lexer->text));
    for (; earlier.start < lexer->start; sv_lex(&earlier)) end = earlier.start + earlier.length;
    return end;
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
