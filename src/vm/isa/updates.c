#include "vm/isa/updates.h"

#include "ptx/formats.h"

static uint64_t add_f32(uint64_t old, uint64_t b, uint64_t c)
{
    return float_bits(canonical(bits_float(old) + bits_float(b)));
}

static uint64_t add_f64(uint64_t old, uint64_t b, uint64_t c)
{
    double held = bits_double(old), added = bits_double(b);

    return double_bits(with_invalid(held + unless_nan(added, held), held, added));
}

/* In global memory a signalling NaN stays one. */
static uint64_t add_global_f64(uint64_t old, uint64_t b, uint64_t c)
{
    return isnan(bits_double(b)) ? b : isnan(bits_double(old)) ? old : add_f64(old, b, c);
}

static uint64_t bit_and(uint64_t old, uint64_t b, uint64_t c)
{
    return old & b;
}

static uint64_t bit_or(uint64_t old, uint64_t b, uint64_t c)
{
    return old | b;
}

static uint64_t bit_xor(uint64_t old, uint64_t b, uint64_t c)
{
    return old ^ b;
}

static uint64_t exchange(uint64_t old, uint64_t b, uint64_t c)
{
    return b;
}

static uint64_t compare_and_swap(uint64_t old, uint64_t b, uint64_t c)
{
    return old == b ? c : old;
}

static uint64_t increment(uint64_t old, uint64_t b, uint64_t c)
{
    return old >= b ? 0 : old + 1;
}

static uint64_t decrement(uint64_t old, uint64_t b, uint64_t c)
{
    return old == 0 || old > b ? b : old - 1;
}

static uint64_t min_unsigned(uint64_t old, uint64_t b, uint64_t c)
{
    return MIN(old, b);
}

static uint64_t max_unsigned(uint64_t old, uint64_t b, uint64_t c)
{
    return MAX(old, b);
}

static uint64_t min_s32(uint64_t old, uint64_t b, uint64_t c)
{
    return (int32_t)old < (int32_t)b ? old : b;
}

static uint64_t max_s32(uint64_t old, uint64_t b, uint64_t c)
{
    return (int32_t)old > (int32_t)b ? old : b;
}

static uint64_t min_s64(uint64_t old, uint64_t b, uint64_t c)
{
    return (int64_t)old < (int64_t)b ? old : b;
}

static uint64_t max_s64(uint64_t old, uint64_t b, uint64_t c)
{
    return (int64_t)old > (int64_t)b ? old : b;
}

/* For a type of one element, the upper half of the result is ignored. */
static uint64_t on_halves(PtxModifier name, PtxType type, uint64_t old, uint64_t b)
{
    Format format = format_of(type);
    uint64_t out = 0;

    for (unsigned shift = 0; shift < 32; shift += 16) {
        float x = widened(old >> shift & 0xffff, format), y = widened(b >> shift & 0xffff, format);
        double value = name == MOD_ADD   ? sticky_sum(x, y)
                       : name == MOD_MIN ? least(x, y)
                                         : greatest(x, y);
        out |= narrowed(value, format) << shift;
    }
    return out;
}

static uint64_t add_f16(uint64_t old, uint64_t b, uint64_t c)
{
    return on_halves(MOD_ADD, TYPE_F16, old, b);
}

static uint64_t add_bf16(uint64_t old, uint64_t b, uint64_t c)
{
    return on_halves(MOD_ADD, TYPE_BF16, old, b);
}

static uint64_t min_f16(uint64_t old, uint64_t b, uint64_t c)
{
    return on_halves(MOD_MIN, TYPE_F16, old, b);
}

static uint64_t min_bf16(uint64_t old, uint64_t b, uint64_t c)
{
    return on_halves(MOD_MIN, TYPE_BF16, old, b);
}

static uint64_t max_f16(uint64_t old, uint64_t b, uint64_t c)
{
    return on_halves(MOD_MAX, TYPE_F16, old, b);
}

static uint64_t max_bf16(uint64_t old, uint64_t b, uint64_t c)
{
    return on_halves(MOD_MAX, TYPE_BF16, old, b);
}

static const Operation operations[] = {
    {MOD_ADD, WORDS, add_integers},
    {MOD_ADD, F32, add_f32, add_flushed_f32},
    {MOD_ADD, F64, add_f64, add_global_f64},
    {MOD_AND, B32 | B64, bit_and},
    {MOD_OR, B32 | B64, bit_or},
    {MOD_XOR, B32 | B64, bit_xor},
    {MOD_EXCH, B32 | B64, exchange},
    {MOD_CAS, BITS, compare_and_swap},
    {MOD_INC, U32, increment},
    {MOD_DEC, U32, decrement},
    {MOD_MIN, U32 | U64, min_unsigned},
    {MOD_MAX, U32 | U64, max_unsigned},
    {MOD_MIN, S32, min_s32},
    {MOD_MAX, S32, max_s32},
    {MOD_MIN, S64, min_s64},
    {MOD_MAX, S64, max_s64},
    {MOD_ADD, F16 | F16X2, add_f16},
    {MOD_ADD, BF16 | BF16X2, add_bf16},
    {MOD_MIN, F16 | F16X2, min_f16},
    {MOD_MIN, BF16 | BF16X2, min_bf16},
    {MOD_MAX, F16 | F16X2, max_f16},
    {MOD_MAX, BF16 | BF16X2, max_bf16},
};

const Operation *find_operation(const PtxModifiers *named, PtxType type)
{
    for (const Operation *each = operations; each < operations + COUNT_OF(operations); each++)
        if (type_is_among(type, each->types) && modifiers_have(named, each->name))
            return each;
    return NULL;
}

const Operation *take_operation(Decoding *d)
{
    const Operation *operation = find_operation(&d->left, d->type);

    if (type_is_among(d->type, HALVES))
        take(d, MOD_NOFTZ);
    return operation && take(d, operation->name) ? operation : NULL;
}
