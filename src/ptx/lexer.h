#pragma once

#include "ptx/ir.h"

typedef enum {
    TOKEN_END,
    TOKEN_WORD, /* a name, a directive, or an opcode with its modifiers */
    TOKEN_INTEGER,
    TOKEN_F32, /* `value` holds the bits, as for TOKEN_F64 */
    TOKEN_F64,
    TOKEN_STRING,
    TOKEN_PUNCTUATION,
} TokenKind;

typedef struct {
    TokenKind kind;
    Slice text;
    uint64_t value;
    int line;
} Token;

typedef struct {
    PtxModule *module;
    Arena *arena;
    PtxUnit *unit;
    const char *at; /* just past `token` */
    int line;
    Token token;
    bool is_in_inline_asm; /* by the comments that compilers put around it */
} Lexer;

Lexer lexer_at(PtxModule *module, PtxBookmark bookmark);
PtxBookmark lexer_bookmark(const Lexer *lexer);
_Noreturn void lexer_fail(const Lexer *lexer, const char *format, ...) PRINTF_LIKE(2);

/* Returns the current token and moves on. */
Token lex_next(Lexer *lexer);
bool lex_is(const Lexer *lexer, const char *text);
bool lex_accept(Lexer *lexer, const char *text);
void lex_expect(Lexer *lexer, const char *text);
Slice lex_name(Lexer *lexer);
uint64_t lex_integer(Lexer *lexer);
bool lex_is_directive(const Lexer *lexer);
/* Takes one directive from a run such as `.reg.b32`, and returns it without its dot. */
Slice lex_directive(Lexer *lexer);

/* These skip text without making tokens of it, which is what keeps large modules quick. */
void lex_skip_braces(Lexer *lexer);
void lex_skip_statement(Lexer *lexer);
