/* Arithmetic on f16 and bf16, single and in pairs. It is done in doubles, and rounded once. */
#include "vm/isa/simd/floats.h"

enum { RELU = MODE_XORSIGN << 1 };

typedef float Sources[3][WARP_SIZE];

static void compute(const Insn *in, Format format, Sources sources, double out[WARP_SIZE])
{
    double beyond_range = power_of_two(bias_of(format) + 1);
    const float *a = sources[0], *b = sources[1], *c = sources[2];

    switch (in->site->origin->op) {
    case OP_add:
        FOR_LANES (l)
            out[l] = (double)a[l] + b[l];
        break;
    case OP_sub:
        FOR_LANES (l)
            out[l] = (double)a[l] - b[l];
        break;
    case OP_mul:
        FOR_LANES (l)
            out[l] = (double)a[l] * b[l];
        break;
    case OP_fma:
        FOR_LANES (l)
            out[l] = sticky_sum((double)a[l] * b[l], c[l]);
        break;
    case OP_neg:
        FOR_LANES (l)
            out[l] = -a[l];
        break;
    case OP_abs:
        FOR_LANES (l)
            out[l] = fabsf(a[l]);
        break;
    case OP_ex2:
        VARIANT(exponential_unit)(sources[0]);
        FOR_LANES (l)
            out[l] = a[l] < beyond_range ? a[l] : a[l] * INFINITY;
        break;
    case OP_tanh:
        FOR_LANES (l)
            out[l] = tanhf(a[l]);
        break;
    default:
        FOR_LANES (l)
            out[l] = extreme(a[l], b[l], in->mode);
    }
}

static void limit(uint32_t mode, Format format, double values[WARP_SIZE])
{
    /* Anything less rounds to a subnormal even with an exponent of unlimited range. */
    double least_kept =
        power_of_two(1 - bias_of(format)) * (1 - power_of_two(-2 - (int64_t)format.fraction_bits));

    if (mode & MODE_FTZ)
        FOR_LANES (l)
            values[l] = fabs(values[l]) < least_kept ? copysign(0, values[l]) : values[l];
    if (mode & MODE_SAT)
        FOR_LANES (l)
            values[l] = values[l] > 1 ? 1 : values[l] > 0 ? values[l] : 0;
    if (mode & RELU)
        FOR_LANES (l)
            values[l] = values[l] <= 0 ? 0 : values[l];
}

static Step half_arithmetic(Warp *w, const Insn *in, Mask active)
{
    const PtxInsn *origin = in->site->origin;
    Format format = format_of(origin->types[0]);
    uint32_t out[WARP_SIZE] = {0};
    Sources sources = {0};
    double values[WARP_SIZE];

    for (unsigned half = 0; half < type_bytes(origin->types[0]) / 2; half++) {
        for (unsigned i = 0; i < origin->src_count; i++)
            read_halves(w, in, i, half, format, sources[i]);
        compute(in, format, sources, values);
        limit(in->mode, format, values);
        FOR_LANES (l)
            out[l] |= narrowed(values[l], format) << 16 * half;
    }
    return commit(w, in->dst[0], out, sizeof out[0], active);
}

SELECTOR(half)
{
    take_extreme_mode(d);
    if (take(d, MOD_APPROX) && d->ptx->op == OP_ex2)
        d->insn->mode |= MODE_TOWARD_ZERO;
    d->insn->mode |= take(d, MOD_RELU) * RELU;
    return has_vector_operand(d->ptx) ? NULL : VARIANT(with_float_mode)(d, half_arithmetic);
}
