/* C's expressions, without assignments or calls; and gdb's `element@count`. */
#pragma once

#include "debug/common/info.h"

typedef enum {
    EXPRESSION_NUMBER,
    EXPRESSION_NAME,
    EXPRESSION_MEMBER, /* by `.` or `->`, which are alike */
    EXPRESSION_INDEX,
    EXPRESSION_UNARY,
    EXPRESSION_BINARY,
    EXPRESSION_CHOICE,
    EXPRESSION_CAST,
    EXPRESSION_SIZEOF, /* of its operand, or if it has none, of a type */
} ExpressionKind;

/* An operator is its characters, with the first in the low byte. */
#define OPERATOR(first, second) ((first) | (second) << 8)

enum { MOST_EXTENTS = 4 };

/* As in `float **` or `float [16][16]`. */
typedef struct {
    const char *base;
    unsigned pointers, extent_count;
    uint64_t extents[MOST_EXTENTS];
} TypeName;

typedef struct Expression {
    ExpressionKind kind;
    Slice text;
    int operation;
    const struct Expression *operands[3];
    const char *name;
    const SourceType *type; /* these two are a number's */
    uint64_t bits;
    TypeName type_name;
} Expression;

/* It works inside arena_try(), and points into the text. */
const Expression *parse_expression(Arena *arena, const char *text);
