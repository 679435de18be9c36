#include "ptx/lexer.h"

#include "base/text.h"

#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void lexer_fail(const Lexer *lexer, const char *format, ...)
{
    char cause[512];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    arena_fail(lexer->arena, "PTX line %d: %s", lexer->token.line, cause);
}

static _Noreturn void fail_expected(const Lexer *lexer, const char *wanted)
{
    if (lexer->token.kind == TOKEN_END)
        lexer_fail(lexer, "expected %s, but the text ends", wanted);
    lexer_fail(lexer, "expected %s, found `%.*s`", wanted, SLICE_ARGS(lexer->token.text));
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_word_character(char c)
{
    return ((c | 32) >= 'a' && (c | 32) <= 'z') || is_digit(c) || c == '_' || c == '$' || c == '.';
}

/* Returns whether there was a comment at the cursor. */
static bool skip_comment(Lexer *lexer)
{
    if (lexer->at[0] != '/')
        return false;
    if (lexer->at[1] == '/') {
        if (starts_with(lexer->at, "// begin inline asm") ||
            starts_with(lexer->at, "// end inline asm"))
            lexer->is_in_inline_asm = lexer->at[3] == 'b';
        lexer->at = strchrnul(lexer->at, '\n');
        return true;
    }
    if (lexer->at[1] != '*')
        return false;
    const char *end = strstr(lexer->at + 2, "*/");
    if (!end)
        lexer_fail(lexer, "a comment is never closed");
    for (; lexer->at < end + 2; lexer->at++)
        lexer->line += *lexer->at == '\n';
    return true;
}

static void skip_string(Lexer *lexer)
{
    for (lexer->at++; *lexer->at != '"'; lexer->at++) {
        lexer->at += lexer->at[0] == '\\' && lexer->at[1];
        if (!*lexer->at || *lexer->at == '\n')
            lexer_fail(lexer, "a string is never closed");
    }
    lexer->at++;
}

static void skip_space(Lexer *lexer)
{
    do {
        for (; *lexer->at == ' ' || (*lexer->at >= '\t' && *lexer->at <= '\r'); lexer->at++)
            lexer->line += *lexer->at == '\n';
    } while (skip_comment(lexer));
}

/* The host program may have chosen a locale with a decimal comma. */
static uint64_t read_decimal_fraction(const char *text, char **end)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    double value = strtod_l(text, end, plain);
    uint64_t bits;

    freelocale(plain);
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static void read_number(Lexer *lexer, Token *token)
{
    const char *at = lexer->at;
    int prefix = at[0] == '0' ? at[1] | 32 : 0;
    char after_digits = at[strspn(at, "0123456789")];
    char *end;

    if (prefix == 'f' || prefix == 'd' || prefix == 'b') {
        token->kind = prefix == 'f' ? TOKEN_F32 : prefix == 'd' ? TOKEN_F64 : TOKEN_INTEGER;
        token->value = strtoull(at + 2, &end, prefix == 'b' ? 2 : 16);
    } else if (after_digits == '.' || (after_digits | 32) == 'e') {
        token->kind = TOKEN_F64;
        token->value = read_decimal_fraction(at, &end);
    } else {
        token->kind = TOKEN_INTEGER;
        token->value = strtoull(at, &end, 0);
    }
    lexer->at = end + (*end == 'U');
}

static void read_word(Lexer *lexer)
{
    for (lexer->at++;; lexer->at++) {
        if (lexer->at[0] == ':' && lexer->at[1] == ':')
            lexer->at++;
        else if (!is_word_character(*lexer->at))
            return;
    }
}

Token lex_next(Lexer *lexer)
{
    Token passed = lexer->token, *token = &lexer->token;

    skip_space(lexer);
    *token = (Token){.text.start = lexer->at, .line = lexer->line};
    if (is_digit(*lexer->at)) {
        read_number(lexer, token);
    } else if (is_word_character(*lexer->at) || *lexer->at == '%') {
        token->kind = TOKEN_WORD;
        read_word(lexer);
    } else if (*lexer->at == '"') {
        token->kind = TOKEN_STRING;
        skip_string(lexer);
    } else if (*lexer->at) {
        token->kind = TOKEN_PUNCTUATION;
        lexer->at++;
    }
    token->text.length = lexer->at - token->text.start;
    return passed;
}

Lexer lexer_at(PtxModule *module, PtxBookmark bookmark)
{
    Lexer lexer = {module, &module->arena, bookmark.unit, bookmark.at, bookmark.line, {0}};

    lex_next(&lexer);
    return lexer;
}

PtxBookmark lexer_bookmark(const Lexer *lexer)
{
    return (PtxBookmark){lexer->unit, lexer->token.text.start, lexer->token.line};
}

bool lex_is(const Lexer *lexer, const char *text)
{
    return lexer->token.text.start[0] == text[0] && slice_is(lexer->token.text, text);
}

bool lex_accept(Lexer *lexer, const char *text)
{
    if (!lex_is(lexer, text))
        return false;
    lex_next(lexer);
    return true;
}

void lex_expect(Lexer *lexer, const char *text)
{
    if (!lex_accept(lexer, text))
        fail_expected(lexer, arena_format(lexer->arena, "`%s`", text));
}

bool lex_is_directive(const Lexer *lexer)
{
    return lexer->token.kind == TOKEN_WORD && lexer->token.text.start[0] == '.';
}

Slice lex_name(Lexer *lexer)
{
    if (lexer->token.kind != TOKEN_WORD || lex_is_directive(lexer))
        fail_expected(lexer, "a name");
    return lex_next(lexer).text;
}

uint64_t lex_integer(Lexer *lexer)
{
    if (lexer->token.kind != TOKEN_INTEGER)
        fail_expected(lexer, "an integer");
    return lex_next(lexer).value;
}

Slice lex_directive(Lexer *lexer)
{
    if (!lex_is_directive(lexer))
        fail_expected(lexer, "a directive");
    Slice word = {lexer->token.text.start + 1, lexer->token.text.length - 1};
    const char *dot = memchr(word.start, '.', word.length);
    if (dot) {
        word.length = dot - word.start;
        lexer->at = dot;
    }
    lex_next(lexer);
    return word;
}

/* Moves past the next of the wanted characters outside comments and strings, and returns it.
 * `stops` lists them after the three that this function must see itself. */
static char scan(Lexer *lexer, const char *stops)
{
    for (;;) {
        lexer->at += strcspn(lexer->at, stops);
        char found = *lexer->at;
        if (!found)
            lexer_fail(lexer, "the text ends inside what begins here");
        if (found == '"') {
            skip_string(lexer);
        } else if (!skip_comment(lexer)) {
            lexer->at++;
            lexer->line += found == '\n';
            if (found != '\n' && found != '/')
                return found;
        }
    }
}

void lex_skip_braces(Lexer *lexer)
{
    if (!lex_is(lexer, "{"))
        fail_expected(lexer, "`{`");
    for (size_t depth = 1; depth > 0;)
        scan(lexer, "\n/\"{}") == '{' ? depth++ : depth--;
    lex_next(lexer);
}

void lex_skip_statement(Lexer *lexer)
{
    if (!lex_is(lexer, ";"))
        scan(lexer, "\n/\";");
    lex_next(lexer);
}
