/* The commonest `.approx` instructions, for ordinary operands. vm/isa/simd/approximate.c explains
 * the arithmetic, and has the rest. */
#include "device/curves.h"
#include "jit/emit.h"

enum { FRACTION_BITS = 23, FRACTION = (1 << FRACTION_BITS) - 1, SQUARE_BITS = 12 };

static Value plus(const Emitter *e, Value a, Value b)
{
    return apply(e, LLVMAdd, a, b);
}

/* Each instruction picks from 32 entries for 16 lanes. */
static Value permute_entries(const Emitter *e, const int64_t *table, unsigned count, Value indices)
{
    Value halves[2];

    for (size_t half = 0; half < 2; half++) {
        Value at = subvector(e, indices, half * HALF_WARP, HALF_WARP);
        for (unsigned first = 0; first < count; first += WARP_SIZE) {
            Value found =
                call_intrinsic(e, "llvm.x86.avx512.vpermi2var.d.512", NULL, 0,
                               (Value[]){constants(e, 32, table + first, HALF_WARP), at,
                                         constants(e, 32, table + first + HALF_WARP, HALF_WARP)},
                               3);
            halves[half] =
                first ? choose(e, compare_number(e, LLVMIntUGE, at, first), found, halves[half])
                      : found;
        }
    }
    return concatenate(e, halves, COUNT_OF(halves));
}

static Value gather_entries(const Emitter *e, const int64_t *table, unsigned count, Value indices)
{
    enum { GATHERED = 8 };
    Value entries[MOST_SEGMENTS], quarters[WARP_SIZE / GATHERED];

    for (unsigned i = 0; i < count; i++)
        entries[i] = word(e, (uint32_t)table[i]);
    Value all = LLVMConstArray(integers(e, 32, 1), entries, count);
    Value global = LLVMAddGlobal(e->module, LLVMTypeOf(all), "");
    LLVMSetInitializer(global, all);
    LLVMSetGlobalConstant(global, true);
    LLVMSetLinkage(global, LLVMPrivateLinkage);
    LLVMSetUnnamedAddress(global, LLVMGlobalUnnamedAddr);
    /* An idle lane's index may be anything. */
    indices = apply_number(e, LLVMAnd, LLVMBuildFreeze(e->builder, indices, ""), count - 1);
    for (size_t i = 0; i < COUNT_OF(quarters); i++) {
        Value at = subvector(e, indices, i * GATHERED, GATHERED);
        quarters[i] = call_intrinsic(e, "llvm.x86.avx2.gather.d.d.256", NULL, 0,
                                     (Value[]){like(at, 0), global, at, like(at, -1),
                                               LLVMConstInt(integers(e, 8, 1), 4, false)},
                                     5);
    }
    return concatenate(e, quarters, COUNT_OF(quarters));
}

static Value look_up(const Emitter *e, const int64_t *table, unsigned count, Value indices)
{
    return (e->plan->abilities.permutes_widely ? permute_entries : gather_entries)(e, table, count,
                                                                                   indices);
}

static Value rough_square(const Emitter *e, Value x)
{
    Value upper = resize(e, apply_number(e, LLVMLShr, x, 2), 16, false);
    Value terms[8] = {[7] = like(upper, 0)};

    for (unsigned i = 0; i < 7; i++) {
        Value kept = apply_number(e, LLVMAnd, apply_number(e, LLVMLShr, upper, i), 0x3fff >> 2 * i);
        Value counts =
            compare_number(e, LLVMIntNE, apply_number(e, LLVMAnd, upper, 0x4000 >> i), 0);
        terms[i] =
            choose(e, counts, apply_number(e, LLVMAdd, kept, 0x2000 >> 2 * i), like(upper, 0));
    }
    for (size_t count = COUNT_OF(terms) / 2; count; count /= 2)
        for (size_t i = 0; i < count; i++)
            terms[i] = plus(e, terms[i], terms[i + count]);
    return resize(e, terms[0], 32, false);
}

/* In units of 2^-26. */
static Value interpolate(const Emitter *e, const Curve *curve, unsigned count, Value positions)
{
    int64_t constant[MOST_SEGMENTS], slopes[MOST_SEGMENTS];
    Value segments = apply_number(e, LLVMLShr, positions, SEGMENT_BITS);
    Value x = apply_number(e, LLVMAnd, positions, (1 << SEGMENT_BITS) - 1);

    for (unsigned i = 0; i < count; i++) {
        constant[i] = curve->constant[i];
        slopes[i] = (int64_t)curve->linear[i] * (1 << SQUARE_BITS) +
                    (curve->square[i] & ((1 << SQUARE_BITS) - 1));
    }
    Value both = look_up(e, slopes, count, segments),
          linear = apply_number(e, LLVMAShr, both, SQUARE_BITS);
    Value four_squares = apply_number(e, LLVMAShr, apply_number(e, LLVMShl, both, 32 - SQUARE_BITS),
                                      30 - SQUARE_BITS);
    Value lower =
        plus(e, apply(e, LLVMMul, four_squares, rough_square(e, x)),
             apply_number(e, LLVMAdd, apply(e, LLVMMul, linear, apply_number(e, LLVMAnd, x, 0x1ff)),
                          curve->bias));
    Value upper = plus(e, apply(e, LLVMMul, linear, apply_number(e, LLVMLShr, x, 9)),
                       apply_number(e, LLVMAShr, lower, 9));
    return plus(e, look_up(e, constant, count, segments), apply_number(e, LLVMAShr, upper, 6));
}

static Value scaled(const Emitter *e, Value high, Value exponent)
{
    Value cut =
        apply(e, LLVMAnd, high, invert(e, apply_number(e, LLVMLShr, high, FRACTION_BITS + 1)));
    Value bits = as_integers(e, LLVMBuildSIToFP(e->builder, cut, reals(e, 32, WARP_SIZE), ""));

    return plus(e, bits,
                apply_number(e, LLVMShl, apply_number(e, LLVMSub, exponent, 26), FRACTION_BITS));
}

static Value exponent_of(const Emitter *e, Value size)
{
    return apply_number(e, LLVMSub, apply_number(e, LLVMLShr, size, FRACTION_BITS), 127);
}

/* Whether the bits are not those of a float from the least normal to this one. */
static Value is_beyond(const Emitter *e, Value bits, uint32_t greatest)
{
    return compare_number(e, LLVMIntUGT, apply_number(e, LLVMSub, bits, FRACTION + 1),
                          greatest - FRACTION - 1);
}

static Outcome exponential(const Emitter *e, const PtxInsn *in, Value bits)
{
    Value x = as_reals(e, bits);
    Value is_zero =
        test_reals(e, LLVMRealOLT, x, real_like(x, insn_has(in, MOD_FTZ) ? -126 : -151));
    Value is_plain = test_reals(e, LLVMRealOLE, INTRINSIC(e, "llvm.fabs", x), real_like(x, 126));
    Value fixed =
        LLVMBuildFreeze(e->builder,
                        LLVMBuildFPToSI(e->builder, apply(e, LLVMFMul, x, real_like(x, 0x1p23)),
                                        LLVMTypeOf(bits), ""),
                        "");
    Value is_complemented =
        apply(e, LLVMAnd, compare_number(e, LLVMIntSLT, fixed, 0),
              compare_number(e, LLVMIntNE, apply_number(e, LLVMAnd, fixed, FRACTION), 0));

    fixed = plus(e, fixed, resize(e, is_complemented, 32, true));
    Value y = interpolate(e, &exponential_curve, FEWEST_SEGMENTS,
                          apply_number(e, LLVMAnd, fixed, FRACTION));
    Value value =
        scaled(e, y, apply_number(e, LLVMAdd, apply_number(e, LLVMAShr, fixed, FRACTION_BITS), 1));
    return (Outcome){{choose(e, is_zero, like(bits, 0), value)},
                     .needs_handler = invert(e, apply(e, LLVMOr, is_zero, is_plain))};
}

static Outcome reciprocal(const Emitter *e, Value bits)
{
    Value size = apply_number(e, LLVMAnd, bits, INT32_MAX);
    Value y = interpolate(e, &reciprocal_curve, MOST_SEGMENTS,
                          apply_number(e, LLVMShl, apply_number(e, LLVMAnd, bits, FRACTION), 1));
    Value value = scaled(e, y, apply(e, LLVMSub, like(bits, 0), exponent_of(e, size)));

    return (Outcome){{apply(e, LLVMOr, value, apply(e, LLVMXor, bits, size))},
                     .needs_handler = is_beyond(e, size, 0x7e000000)};
}

/* What is tiny or not finite, above or in the result, is the handler's. */
static Outcome quotient(const Emitter *e, Value dividend, Value divisor)
{
    Outcome out = reciprocal(e, divisor);
    Value result =
        as_integers(e, apply(e, LLVMFMul, as_reals(e, dividend), as_reals(e, out.results[0])));
    Value size = apply_number(e, LLVMAnd, dividend, INT32_MAX);
    Value smaller = INTRINSIC(e, "llvm.umin", size, apply_number(e, LLVMAnd, result, INT32_MAX));
    Value is_odd = apply(e, LLVMOr, compare_number(e, LLVMIntULE, smaller, FRACTION + 1),
                         compare_number(e, LLVMIntUGT, size, 0x7f7fffff));

    return (Outcome){{result},
                     .needs_handler =
                         apply(e, LLVMOr, out.needs_handler,
                               apply(e, LLVMAnd, is_odd, compare_number(e, LLVMIntNE, size, 0)))};
}

static Outcome root(const Emitter *e, Value bits, bool is_reciprocal)
{
    Value position =
        apply_number(e, LLVMAnd, apply_number(e, LLVMXor, bits, FRACTION + 1), 2 * FRACTION + 1);
    Value y = interpolate(e, is_reciprocal ? &reciprocal_root_curve : &root_curve, MOST_SEGMENTS,
                          position);
    Value exponent = apply_number(e, LLVMAShr, exponent_of(e, bits), 1);

    if (is_reciprocal) {
        y = choose(e, compare_number(e, LLVMIntEQ, position, 0), like(y, 1 << 26), y);
        exponent = apply(e, LLVMSub, like(bits, 0), exponent);
    }
    return (Outcome){{scaled(e, y, exponent)}, .needs_handler = is_beyond(e, bits, 0x7f7fffff)};
}

Outcome evaluate_approximation(const Emitter *e, const PtxInsn *in, const Value *sources)
{
    unsigned width = width_of(sources[0]);
    Value a = spread(e, sources[0], WARP_SIZE);
    int64_t firsts[WARP_SIZE];
    Outcome out = in->op == OP_ex2   ? exponential(e, in, a)
                  : in->op == OP_rcp ? reciprocal(e, a)
                  : in->op == OP_div ? quotient(e, a, spread(e, sources[1], WARP_SIZE))
                                     : root(e, a, in->op == OP_rsqrt);

    FOR_LANES (l)
        firsts[l] = l * WARP_SIZE / width;
    return (Outcome){{rearrange(e, out.results[0], NULL, firsts, width)},
                     .needs_handler = rearrange(e, out.needs_handler, NULL, firsts, width)};
}
