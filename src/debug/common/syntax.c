#include "debug/common/syntax.h"

#include "base/text.h"
#include "ptx/formats.h"

#include <ctype.h>
#include <errno.h>
#include <locale.h>
#include <stdlib.h>

/* Evaluation recurses as deep as the tree is, on the program's own stack. */
enum { MOST_NODES = 256 };

typedef struct {
    Arena *arena;
    const char *at;
    unsigned nodes;
} Parser;

/* Longer spellings come first. */
static const struct {
    const char *spelling;
    int precedence;
} binaries[] = {
    {"||", 1}, {"&&", 2}, {"==", 6}, {"!=", 6}, {"<=", 7}, {">=", 7}, {"<<", 8},
    {">>", 8}, {"|", 3},  {"^", 4},  {"&", 5},  {"<", 7},  {">", 7},  {"@", 9},
    {"+", 10}, {"-", 10}, {"*", 11}, {"/", 11}, {"%", 11},
};

static const Expression *parse_choice(Parser *parser);
static const Expression *parse_unary(Parser *parser);

static const char *peek(Parser *parser)
{
    while (isspace((unsigned char)*parser->at))
        parser->at++;
    return parser->at;
}

static bool accept(Parser *parser, const char *text)
{
    bool is_there = starts_with(peek(parser), text);

    parser->at += is_there ? strlen(text) : 0;
    return is_there;
}

static _Noreturn void expected(Parser *parser, const char *what)
{
    if (!*peek(parser))
        arena_fail(parser->arena, "the expression ends where %s should come", what);
    arena_fail(parser->arena, "%s should come before `%s`", what, parser->at);
}

static void expect(Parser *parser, const char *text)
{
    if (!accept(parser, text))
        expected(parser, phrase("`%s`", text).text);
}

static void count_node(Parser *parser)
{
    if (++parser->nodes > MOST_NODES)
        arena_fail(parser->arena, "an expression may have %d parts", MOST_NODES);
}

static const Expression *finish(Parser *parser, const char *start, Expression node)
{
    const char *end = parser->at;

    while (end > start && isspace((unsigned char)end[-1]))
        end--;
    node.text = (Slice){start, end - start};
    count_node(parser);
    return arena_copy(parser->arena, &node, sizeof node);
}

static bool starts_name(const char *text)
{
    return isalpha((unsigned char)*text) || *text == '_' || *text == '$' || *text & 0x80;
}

/* name: word (`::` word)* */
static const char *parse_name(Parser *parser)
{
    const char *start = peek(parser);

    if (!starts_name(start))
        expected(parser, "a name");
    while (starts_name(parser->at) || isdigit((unsigned char)*parser->at) ||
           (starts_with(parser->at, "::") && starts_name(parser->at + 2) && parser->at++))
        parser->at++;
    return arena_string(parser->arena, start, parser->at - start);
}

static const SourceType *integer_type(uint64_t value, bool is_decimal, Slice suffix)
{
    bool is_unsigned =
        memchr(suffix.start, 'u', suffix.length) || memchr(suffix.start, 'U', suffix.length);
    bool is_long = suffix.length > is_unsigned ||
                   value > (is_unsigned || !is_decimal ? UINT32_MAX : INT32_MAX);

    is_unsigned |= value > (is_long ? INT64_MAX : INT32_MAX);
    return builtin_type(is_long       ? is_unsigned ? "unsigned long" : "long"
                        : is_unsigned ? "unsigned"
                                      : "int");
}

/* The program may have chosen a locale with another decimal point. */
static double read_real(const char *text, char **end)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    double value = strtod_l(text, end, plain);

    freelocale(plain);
    return value;
}

static Expression parse_number(Parser *parser)
{
    const char *start = parser->at;
    char *end, *real_end;
    double real = read_real(start, &real_end);
    bool is_binary = starts_with(start, "0b");

    errno = 0;
    Expression number = {EXPRESSION_NUMBER,
                         .bits = strtoull(start + 2 * is_binary, &end, is_binary ? 2 : 0)};
    if (real_end > end && !starts_with(end, "..") &&
        strpbrk(arena_string(parser->arena, start, real_end - start), ".eEpP")) {
        bool is_single = tolower((unsigned char)*real_end) == 'f';
        number.type = builtin_type(is_single ? "float" : "double");
        number.bits = is_single ? float_bits((float)real) : double_bits(real);
        parser->at = real_end + is_single;
    } else if (errno) {
        arena_fail(parser->arena, "%.*s does not fit in 64 bits", (int)(end - start), start);
    } else {
        Slice suffix = {end, strspn(end, "uUlL")};
        number.type = integer_type(number.bits, *start != '0', suffix);
        parser->at = end + suffix.length;
    }
    return number;
}

/* primary: number | character | name | `(` choice `)` */
static const Expression *parse_primary(Parser *parser)
{
    const char *start = peek(parser);

    if (isdigit((unsigned char)start[*start == '.']))
        return finish(parser, start, parse_number(parser));
    if (*start == '\'' && start[1] && start[2] == '\'') {
        parser->at += 3;
        return finish(parser, start,
                      (Expression){EXPRESSION_NUMBER, .type = builtin_type("char"),
                                   .bits = (unsigned char)start[1]});
    }
    if (starts_name(start))
        return finish(parser, start, (Expression){EXPRESSION_NAME, .name = parse_name(parser)});
    if (!accept(parser, "("))
        expected(parser, "a value");
    const Expression *inner = parse_choice(parser);
    expect(parser, ")");
    return inner;
}

/* postfix: primary (`[` choice `]` | `.` name | `->` name)* */
static const Expression *parse_postfix(Parser *parser)
{
    const char *start = peek(parser);
    const Expression *value = parse_primary(parser);

    for (;;) {
        Expression outer = {.operands = {value}};
        if (accept(parser, "[")) {
            outer.kind = EXPRESSION_INDEX;
            outer.operands[1] = parse_choice(parser);
            expect(parser, "]");
        } else if (starts_with(parser->at, "..")) {
            arena_fail(parser->arena, "write a run of elements as FIRST@COUNT, as in a[16]@8");
        } else if (accept(parser, ".") || accept(parser, "->")) {
            outer.kind = EXPRESSION_MEMBER;
            outer.name = parse_name(parser);
        } else if (*parser->at == '(') {
            arena_fail(parser->arena, "calls, as of `%.*s`, are not supported",
                       SLICE_ARGS(value->text));
        } else {
            return value;
        }
        value = finish(parser, start, outer);
    }
}

static bool is_noise_word(const char *word)
{
    return strcmp(word, "const") == 0 || strcmp(word, "volatile") == 0 ||
           strcmp(word, "struct") == 0;
}

/* type: `(` name+ `*`* (`[` n `]`)* `)`. False if it is not one. */
static bool parse_type(Parser *parser, TypeName *type)
{
    *type = (TypeName){""};
    if (!accept(parser, "("))
        return false;
    while (starts_name(peek(parser))) {
        const char *word = parse_name(parser);
        if (!is_noise_word(word))
            type->base =
                arena_format(parser->arena, "%s%s%s", type->base, *type->base ? " " : "", word);
    }
    while (type->pointers < MOST_NODES && accept(parser, "*"))
        type->pointers++;
    while (type->extent_count < MOST_EXTENTS && accept(parser, "[")) {
        type->extents[type->extent_count++] = strtoull(parser->at, (char **)&parser->at, 0);
        if (!accept(parser, "]"))
            return false;
    }
    return *type->base && accept(parser, ")");
}

/* Without the program's names, `(n) - 1` is told from a cast by what stands inside and after it. */
static bool take_type(Parser *parser, TypeName *type)
{
    const char *start = parser->at;

    if (parse_type(parser, type) &&
        (type->pointers || builtin_type(type->base) || starts_name(peek(parser)) ||
         isdigit((unsigned char)*parser->at) || *parser->at == '('))
        return true;
    parser->at = start;
    return false;
}

/* unary: (`-` | `+` | `!` | `~` | `*` | `&` | type | sizeof) unary | sizeof type | postfix */
static const Expression *parse_unary(Parser *parser)
{
    const char *start = peek(parser);
    Expression node = {EXPRESSION_UNARY};

    if (starts_with(start, "++") || starts_with(start, "--"))
        arena_fail(parser->arena, "an expression may not change the program's values");
    if (*start && strchr("-+!~*&", *start)) {
        node.operation = (unsigned char)*parser->at++;
    } else if (starts_with(start, "sizeof") && strchr(" (*", start[strlen("sizeof")])) {
        node.kind = EXPRESSION_SIZEOF;
        parser->at += strlen("sizeof");
        if (take_type(parser, &node.type_name))
            return finish(parser, start, node);
    } else if (take_type(parser, &node.type_name)) {
        node.kind = EXPRESSION_CAST;
    } else {
        return parse_postfix(parser);
    }
    count_node(parser);
    node.operands[0] = parse_unary(parser);
    return finish(parser, start, node);
}

/* binary: unary (operator unary)*, by precedence */
static const Expression *parse_binary(Parser *parser, int least)
{
    const char *start = peek(parser);
    const Expression *left = parse_unary(parser);

    for (;;) {
        size_t i = 0;
        while (i < COUNT_OF(binaries) && !starts_with(peek(parser), binaries[i].spelling))
            i++;
        if (i == COUNT_OF(binaries) || binaries[i].precedence < least)
            return left;
        const char *spelling = binaries[i].spelling;
        parser->at += strlen(spelling);
        const Expression *right = parse_binary(parser, binaries[i].precedence + 1);
        left =
            finish(parser, start,
                   (Expression){EXPRESSION_BINARY, .operation = OPERATOR(spelling[0], spelling[1]),
                                .operands = {left, right}});
    }
}

/* choice: binary [`?` choice `:` choice] */
static const Expression *parse_choice(Parser *parser)
{
    const char *start = peek(parser);

    count_node(parser);
    Expression node = {EXPRESSION_CHOICE, .operands = {parse_binary(parser, 0)}};
    if (!accept(parser, "?"))
        return node.operands[0];
    node.operands[1] = parse_choice(parser);
    expect(parser, ":");
    node.operands[2] = parse_choice(parser);
    return finish(parser, start, node);
}

const Expression *parse_expression(Arena *arena, const char *text)
{
    Parser parser = {arena, text};
    const Expression *expression = parse_choice(&parser);

    if (*peek(&parser) == '=')
        arena_fail(arena, "an expression may not change the program's values; `==` compares them");
    if (*parser.at)
        expected(&parser, "an operator");
    return expression;
}
