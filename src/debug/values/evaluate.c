/* C's operators. What is computed from an undefined value is undefined. */
#include "debug/values/value.h"
#include "ptx/formats.h"

#include <inttypes.h>

static bool is_real(Value value)
{
    return value.type->form == FORM_REAL;
}

static bool is_pointer(Value value)
{
    return value.type->form == FORM_POINTER;
}

static Value truth_value(bool truth)
{
    return integer_value(builtin_type("bool"), truth);
}

static bool is_true(Value scalar)
{
    return is_real(scalar) ? as_real(scalar) != 0 : scalar.bits != 0;
}

static Value real_value(const SourceType *type, double real)
{
    return (Value){type, .bits = type->format == TYPE_F64 ? double_bits(real)
                                 : type->format == TYPE_F32
                                     ? float_bits((float)real)
                                     : narrowed(real, format_of(type->format))};
}

/* In C, a real that does not fit gives no defined result. */
static Value converted(const SourceType *type, Value scalar)
{
    double real = is_real(scalar) ? as_real(scalar) : 0;
    uint64_t whole = real >= 0x1p64   ? UINT64_MAX
                     : real >= 0      ? (uint64_t)real
                     : real > -0x1p63 ? (uint64_t)(int64_t)real
                                      : (uint64_t)INT64_MIN;
    Value result = type->form == FORM_REAL ? real_value(type, as_real(scalar))
                   : type->form == FORM_BOOL
                       ? truth_value(is_true(scalar))
                       : integer_value(type, is_real(scalar) ? whole : scalar.bits);

    result.is_undefined = scalar.is_undefined;
    return result;
}

static const SourceType *promoted(const SourceType *type)
{
    if (type->form == FORM_REAL)
        return builtin_type(type->format == TYPE_F64 ? "double" : "float");
    if (type->size < sizeof(int))
        return builtin_type("int");
    return builtin_type(type->size > sizeof(int)
                            ? type->form == FORM_SIGNED ? "long" : "unsigned long"
                        : type->form == FORM_SIGNED ? "int"
                                                    : "unsigned");
}

static const SourceType *common_type(const SourceType *a, const SourceType *b)
{
    a = promoted(a);
    b = promoted(b);
    if ((a->form == FORM_REAL) != (b->form == FORM_REAL))
        return a->form == FORM_REAL ? a : b;
    return a->size != b->size ? a->size > b->size ? a : b : a->form == FORM_SIGNED ? b : a;
}

static Value scalar_of(const Viewpoint *view, const Expression *expression)
{
    return loaded(view, evaluate(view, expression));
}

static Value defined_scalar(const Viewpoint *view, const Expression *expression)
{
    Value value = scalar_of(view, expression);

    if (value.is_undefined)
        arena_fail(view->arena, "`%.*s` is undefined here: the thread has not set it yet",
                   SLICE_ARGS(expression->text));
    return value;
}

static int64_t defined_integer(const Viewpoint *view, const Expression *expression)
{
    Value value = defined_scalar(view, expression);

    if (!is_integer_type(value.type))
        arena_fail(view->arena, "`%.*s` is not an integer", SLICE_ARGS(expression->text));
    return (int64_t)value.bits;
}

static Value target_of(const Viewpoint *view, const Expression *expression, Value value,
                       int64_t index)
{
    if (value.type->form == FORM_ARRAY && value.type->count && (uint64_t)index >= value.type->count)
        arena_fail(view->arena, "`%.*s` has %" PRIu64 " elements, and so no element %" PRId64,
                   SLICE_ARGS(expression->text), value.type->count, index);
    if (!value.type->target || !value.type->target->size)
        arena_fail(view->arena,
                   "`%1$.*2$s` is of the type `%3$s`, which has no elements; a cast gives it some, "
                   "as in ((float *)%1$.*2$s)[0]",
                   expression->text.start, (int)expression->text.length,
                   type_spelling(view->arena, value.type));
    Value pointer = loaded(view, value);
    if (pointer.is_undefined)
        arena_fail(view->arena, "`%.*s` is undefined here: the thread has not set it yet",
                   SLICE_ARGS(expression->text));
    return value_at(value.type->target, pointer.bits + index * value.type->target->size);
}

static Value evaluate_member(const Viewpoint *view, const Expression *expression)
{
    const Expression *operand = expression->operands[0];
    Value whole = evaluate(view, operand), found;
    const char *names = "";

    if (is_pointer(whole))
        whole = target_of(view, operand, whole, 0);
    if (find_member(view, whole, expression->name, &found))
        return found;
    FOR_EACH (member, whole.type->members)
        if (member->name)
            names = arena_format(view->arena, "%s%s %s", names, *names ? "," : "; it has",
                                 member->name);
    arena_fail(view->arena, "`%.*s` has no member `%s`%s", SLICE_ARGS(operand->text),
               expression->name, names);
}

static Value in_memory(const Viewpoint *view, const Expression *expression)
{
    Value value = evaluate(view, expression);

    if (!value.is_in_memory || value.bit_count)
        arena_fail(view->arena, "`%.*s` has no address", SLICE_ARGS(expression->text));
    return value;
}

static Value evaluate_unary(const Viewpoint *view, const Expression *expression)
{
    const Expression *operand = expression->operands[0];
    int operation = expression->operation;

    if (operation == '*')
        return target_of(view, operand, evaluate(view, operand), 0);
    if (operation == '&') {
        Value value = in_memory(view, operand);
        return integer_value(pointer_to(view->arena, value.type), value.address);
    }
    Value value = scalar_of(view, operand);
    const SourceType *type = promoted(value.type);
    if (operation == '~' && is_real(value))
        arena_fail(view->arena, "`~` needs an integer");
    Value result = operation == '!'   ? truth_value(!is_true(value))
                   : operation == '+' ? converted(type, value)
                   : is_real(value)
                       ? real_value(type, -as_real(value))
                       : integer_value(type, operation == '-' ? -value.bits : ~value.bits);
    result.is_undefined = value.is_undefined;
    return result;
}

/* False if the operator is no comparison. */
static bool compare(int operation, Value a, Value b, Value *result)
{
    bool is_equal = is_real(a) ? as_real(a) == as_real(b) : a.bits == b.bits;
    bool is_less = is_real(a)                    ? as_real(a) < as_real(b)
                   : a.type->form == FORM_SIGNED ? (int64_t)a.bits < (int64_t)b.bits
                                                 : a.bits < b.bits;
    bool is_greater = is_real(a) ? as_real(a) > as_real(b) : !is_equal && !is_less;

    switch (operation) {
    case OPERATOR('=', '='):
    case OPERATOR('!', '='):
        *result = truth_value(is_equal == (operation == OPERATOR('=', '=')));
        return true;
    case '<':
    case OPERATOR('<', '='):
        *result = truth_value(is_less || (is_equal && operation != '<'));
        return true;
    case '>':
    case OPERATOR('>', '='):
        *result = truth_value(is_greater || (is_equal && operation != '>'));
        return true;
    default:
        return false;
    }
}

static Value compute_real(const Viewpoint *view, int operation, Value a, Value b)
{
    double x = as_real(a), y = as_real(b);

    if (operation > UINT8_MAX || !strchr("+-*/", operation))
        arena_fail(view->arena, "that operator needs integers");
    return real_value(a.type, operation == '+'   ? x + y
                              : operation == '-' ? x - y
                              : operation == '*' ? x * y
                                                 : x / y);
}

static uint64_t divide(const Viewpoint *view, int operation, Value a, Value b)
{
    if (!b.bits && !b.is_undefined)
        arena_fail(view->arena, "the expression divides by zero");
    if (!b.bits)
        return 0;
    if (a.type->form != FORM_SIGNED)
        return operation == '/' ? a.bits / b.bits : a.bits % b.bits;
    if (b.bits == UINT64_MAX)
        return operation == '/' ? -a.bits : 0;
    return operation == '/' ? (int64_t)a.bits / (int64_t)b.bits : (int64_t)a.bits % (int64_t)b.bits;
}

/* As on the card, a count beyond the width shifts everything out. */
static uint64_t compute_integer(const Viewpoint *view, int operation, Value a, Value b)
{
    switch (operation) {
    case '+':
        return a.bits + b.bits;
    case '-':
        return a.bits - b.bits;
    case '*':
        return a.bits * b.bits;
    case '&':
        return a.bits & b.bits;
    case '|':
        return a.bits | b.bits;
    case '^':
        return a.bits ^ b.bits;
    case OPERATOR('<', '<'):
        return b.bits < 64 ? a.bits << b.bits : 0;
    case OPERATOR('>', '>'):
        return a.type->form == FORM_SIGNED ? (uint64_t)((int64_t)a.bits >> MIN(b.bits, 63))
               : b.bits < 64               ? a.bits >> b.bits
                                           : 0;
    default:
        return divide(view, operation, a, b);
    }
}

static Value move_pointer(const Viewpoint *view, int operation, Value pointer, Value other)
{
    int64_t size = (int64_t)MAX(pointer.type->target->size, 1);

    if (operation == '-' && is_pointer(other))
        return integer_value(builtin_type("long"), (int64_t)(pointer.bits - other.bits) / size);
    if (!is_integer_type(other.type))
        arena_fail(view->arena, "only an integer can be added to a pointer");
    return integer_value(pointer.type,
                         pointer.bits + (operation == '-' ? -other.bits : other.bits) * size);
}

static Value combine(const Viewpoint *view, int operation, Value a, Value b)
{
    bool shifts = operation == OPERATOR('<', '<') || operation == OPERATOR('>', '>');
    Value result;

    if (is_pointer(a) && (operation == '+' || operation == '-'))
        return move_pointer(view, operation, a, b);
    if (is_pointer(b) && operation == '+')
        return move_pointer(view, operation, b, a);
    const SourceType *type = shifts && !is_real(b) ? promoted(a.type) : common_type(a.type, b.type);
    a = converted(type, a);
    b = shifts ? b : converted(type, b);
    if (compare(operation, a, b, &result))
        return result;
    return is_real(a) ? compute_real(view, operation, a, b)
                      : integer_value(type, compute_integer(view, operation, a, b));
}

static Value evaluate_binary(const Viewpoint *view, const Expression *expression)
{
    const Expression *left = expression->operands[0], *right = expression->operands[1];
    int operation = expression->operation;

    if (operation == '@') {
        Value first = in_memory(view, left);
        int64_t count = defined_integer(view, right);
        if (count < 1)
            arena_fail(view->arena, "the count after `@` must be at least 1");
        return value_at(array_of(view->arena, first.type, count), first.address);
    }
    Value a = scalar_of(view, left);
    bool is_logical = operation == OPERATOR('&', '&') || operation == OPERATOR('|', '|');
    if (is_logical && (a.is_undefined || is_true(a) == (operation == OPERATOR('|', '|'))))
        return converted(builtin_type("bool"), a);
    Value b = scalar_of(view, right);
    Value result = is_logical ? converted(builtin_type("bool"), b) : combine(view, operation, a, b);
    result.is_undefined = a.is_undefined || b.is_undefined;
    return result;
}

/* A cast to an array or a struct sees the same bytes anew. */
static Value evaluate_cast(const Viewpoint *view, const Expression *expression)
{
    const SourceType *type = look_up_type(view, &expression->type_name);

    if (type->form == FORM_VOID)
        arena_fail(view->arena, "`void` has no value");
    if (!is_aggregate(type))
        return converted(type, scalar_of(view, expression->operands[0]));
    Value value = evaluate(view, expression->operands[0]);
    return value_at(type, is_pointer(value) ? defined_scalar(view, expression->operands[0]).bits
                                            : in_memory(view, expression->operands[0]).address);
}

/* The parser cannot tell `sizeof(Body)` from `sizeof(body)`. */
static const SourceType *sized_type(const Viewpoint *view, const Expression *expression)
{
    const Expression *operand = expression->operands[0];

    if (!operand)
        return look_up_type(view, &expression->type_name);
    const SourceType *named =
        operand->kind == EXPRESSION_NAME ? find_type(view, operand->name) : NULL;
    return named ? named : evaluate(view, operand).type;
}

Value evaluate(const Viewpoint *view, const Expression *expression)
{
    const Expression *const *operands = expression->operands;

    switch (expression->kind) {
    case EXPRESSION_NUMBER:
        return integer_value(expression->type, expression->bits);
    case EXPRESSION_NAME:
        return look_up(view, expression->name);
    case EXPRESSION_MEMBER:
        return evaluate_member(view, expression);
    case EXPRESSION_INDEX:
        return target_of(view, operands[0], evaluate(view, operands[0]),
                         defined_integer(view, operands[1]));
    case EXPRESSION_UNARY:
        return evaluate_unary(view, expression);
    case EXPRESSION_BINARY:
        return evaluate_binary(view, expression);
    case EXPRESSION_CHOICE:
        return evaluate(view, operands[holds(view, operands[0]) ? 1 : 2]);
    case EXPRESSION_CAST:
        return evaluate_cast(view, expression);
    case EXPRESSION_SIZEOF:
        break;
    }
    return integer_value(builtin_type("size_t"), sized_type(view, expression)->size);
}

bool holds(const Viewpoint *view, const Expression *condition)
{
    return is_true(defined_scalar(view, condition));
}
