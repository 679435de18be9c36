/* Handlers that run an instruction, and then announce the odd values that were born in it. */
#include "ptx/fragments.h"
#include "vm/isa/simd/lanes.h"

#include <math.h>

/* For each half of a register that holds a pair; otherwise the two are alike. */
typedef struct {
    Mask nan[2], nonfinite[2];
} Oddities;

typedef struct {
    Insn plain;
    ProductFragments product;
} WatchedProduct;

static bool is_pair(PtxType type)
{
    return type == TYPE_F16X2 || type == TYPE_BF16X2;
}

ALWAYS_INLINE Mask halves_from(const uint32_t *lanes, unsigned half, uint32_t least)
{
    return LANES_WHERE((lanes[l] >> 16 * half & 0x7fff) >= least);
}

/* The lanes that hold a NaN; or if `with_infinity`, an infinity too. */
ALWAYS_INLINE Mask lanes_beyond(const void *lanes, PtxType type, unsigned half, bool with_infinity)
{
    const int32_t *word = lanes;
    const int64_t *doubleword = lanes;

    switch (type) {
    case TYPE_F32:
    case TYPE_TF32:
        return LANES_WHERE((word[l] & INT32_MAX) > 0x7f800000 - with_infinity);
    case TYPE_F64:
        return LANES_WHERE((doubleword[l] & INT64_MAX) > (INT64_C(0x7ff) << 52) - with_infinity);
    case TYPE_F16:
    case TYPE_F16X2:
        return halves_from(lanes, is_pair(type) ? half : 0, 0x7c01 - with_infinity);
    case TYPE_BF16:
    case TYPE_BF16X2:
        return halves_from(lanes, is_pair(type) ? half : 0, 0x7f81 - with_infinity);
    default:
        return 0;
    }
}

static Oddities oddities_of(const void *lanes, PtxType type)
{
    Oddities found;

    for (unsigned half = 0; half < 2; half++) {
        found.nan[half] = lanes_beyond(lanes, type, half, false);
        found.nonfinite[half] = lanes_beyond(lanes, type, half, true);
    }
    return found;
}

ALWAYS_INLINE Mask odd_lanes(const void *lanes, PtxType type)
{
    bool overflows = type == TYPE_F16 || type == TYPE_F16X2;

    return lanes_beyond(lanes, type, 0, overflows) |
           (is_pair(type) ? lanes_beyond(lanes, type, 1, overflows) : 0);
}

static void tell_new(Warp *w, const Site *site, Ref result, PtxType type, Oddities inherited,
                     Mask active)
{
    Oddities made = oddities_of(reg(w, result), type);
    uint64_t bits = type == TYPE_F64 ? UINT64_MAX : type == TYPE_F32 ? UINT32_MAX : UINT16_MAX;

    for (unsigned half = 0; half <= is_pair(type); half++, bits <<= 16) {
        tell_odd_value(w, (OddValue){ODD_NAN, site, 0,
                                     active & made.nan[half] & ~inherited.nan[half], result, bits});
        if (type == TYPE_F16 || type == TYPE_F16X2)
            tell_odd_value(w, (OddValue){ODD_OVERFLOW, site, 0,
                                         active & made.nonfinite[half] & ~made.nan[half] &
                                             ~inherited.nonfinite[half],
                                         result, bits});
    }
}

/* A conversion to a pair puts its first source in the upper half. */
static Oddities source_oddities(const Warp *w, const Site *site, Ref overwritten)
{
    const PtxInsn *in = site->origin;
    bool packs = in->op == OP_cvt && in->src_count == 2;
    Oddities all = {0};

    for (unsigned i = 0; i < in->src_count; i++) {
        Oddities found = oddities_of(reg(w, site->src[i]), in->src[i].type);
        for (unsigned half = 0; half < 2 && site->src[i] != overwritten; half++) {
            all.nan[half] |= packs && half == i ? 0 : found.nan[half];
            all.nonfinite[half] |= packs && half == i ? 0 : found.nonfinite[half];
        }
    }
    return all;
}

static __attribute__((noinline)) Step watch_odd_source(Warp *w, const Insn *plain, Mask active,
                                                       PtxType type)
{
    Oddities inherited = source_oddities(w, plain->site, REF_SINK);
    Step step = plain->run(w, plain, active);

    tell_new(w, plain->site, plain->dst[0], type, inherited, active);
    return step;
}

static __attribute__((noinline)) void explain_result(Warp *w, const Insn *plain, Mask active,
                                                     PtxType type)
{
    tell_new(w, plain->site, plain->dst[0], type, source_oddities(w, plain->site, plain->dst[0]),
             active);
}

/* The mode says that the result overwrites a source. */
ALWAYS_INLINE Step watch_real(Warp *w, const Insn *in, Mask active, PtxType type)
{
    const Insn *plain = in->extra;

    if (in->mode && UNLIKELY(odd_lanes(result(w, in->dst[0]), type) & active))
        return watch_odd_source(w, plain, active, type);
    Step step = plain->run(w, plain, active);
    if (UNLIKELY(odd_lanes(result(w, in->dst[0]), type) & active))
        explain_result(w, plain, active, type);
    return step;
}

static Step watch_f32(Warp *w, const Insn *in, Mask active)
{
    return watch_real(w, in, active, TYPE_F32);
}

static Step watch_f64(Warp *w, const Insn *in, Mask active)
{
    return watch_real(w, in, active, TYPE_F64);
}

/* The commonest instructions, with no modifier, are worked out here and run only if one is NaN. */
#define WATCHED(name, ...)                                                                         \
    static Step name(Warp *w, const Insn *in, Mask active)                                         \
    {                                                                                              \
        const float *a = reg(w, in->src[0]), *b = reg(w, in->src[1]);                              \
        __attribute__((unused)) const float *c = reg(w, in->src[2]);                               \
        float out[WARP_SIZE];                                                                      \
                                                                                                   \
        FOR_LANES (l)                                                                              \
            out[l] = __VA_ARGS__;                                                                  \
        if (UNLIKELY(active & LANES_WHERE(isnan(out[l]) != 0)))                                    \
            return watch_odd_source(w, in->extra, active, TYPE_F32);                               \
        return commit(w, in->dst[0], out, sizeof out[0], active);                                  \
    }

WATCHED(watch_add_f32, a[l] + b[l])
WATCHED(watch_sub_f32, a[l] - b[l])
WATCHED(watch_mul_f32, a[l] * b[l])
WATCHED(watch_fma_f32, fmaf(a[l], b[l], c[l]))

static Handler *quick_watcher(const PtxInsn *in)
{
    static Handler *const by_op[OP_COUNT] = {[OP_add] = watch_add_f32,
                                             [OP_sub] = watch_sub_f32,
                                             [OP_mul] = watch_mul_f32,
                                             [OP_fma] = watch_fma_f32};

    return in->types[0] == TYPE_F32 && insn_has_only(in, &(PtxModifier){MOD_RN}, 1) ? by_op[in->op]
                                                                                    : NULL;
}

static Step watch_halves(Warp *w, const Insn *in, Mask active)
{
    return watch_real(w, in, active, in->site->origin->types[0]);
}

static Step watch_divisor(Warp *w, const Insn *in, Mask active)
{
    const Insn *plain = in->extra;
    bool is_wide = type_class(in->site->origin->types[0]) == CLASS_64;
    Mask zeros = active & (is_wide ? LANES_WHERE(!doublewords(w, in->src[1])[l])
                                   : LANES_WHERE(!words(w, in->src[1])[l]));
    Step step = plain->run(w, plain, active);

    if (UNLIKELY(zeros))
        tell_odd_value(w, (OddValue){ODD_DIVISION, in->site, 0, zeros, in->dst[0],
                                     is_wide ? UINT64_MAX : UINT32_MAX});
    return step;
}

static Step watch_unset(Warp *w, const Insn *in, Mask active)
{
    const Insn *plain = in->extra;

    tell_odd_value(w, (OddValue){ODD_UNSET, in->site, 0, active, in->dst[0], UINT64_MAX});
    return plain->run(w, plain, active);
}

static PtxType register_type(const Fragment *fragment)
{
    return fragment->type == TYPE_F16    ? TYPE_F16X2
           : fragment->type == TYPE_BF16 ? TYPE_BF16X2
                                         : fragment->type;
}

static bool is_all_finite(const void *lanes, PtxType type)
{
    return !lanes_beyond(lanes, type, 0, true) &&
           !(is_pair(type) && lanes_beyond(lanes, type, 1, true));
}

/* An odd value anywhere in an operand accounts for all of its sort in the result. */
static void inherit_fragment(const Warp *w, const Site *site, const Fragment *fragment,
                             Oddities *all)
{
    for (unsigned i = 0; i < fragment->registers; i++) {
        const void *lanes = reg(w, site->src[fragment->first + i]);
        if (LIKELY(is_all_finite(lanes, register_type(fragment))))
            continue;
        Oddities found = oddities_of(lanes, register_type(fragment));
        if (found.nan[0] | found.nan[1])
            all->nan[0] = all->nan[1] = ALL_LANES;
        if (found.nonfinite[0] | found.nonfinite[1])
            all->nonfinite[0] = all->nonfinite[1] = ALL_LANES;
    }
}

static Step watch_product(Warp *w, const Insn *in, Mask party)
{
    const WatchedProduct *watched = in->extra;
    const ProductFragments *product = &watched->product;
    Oddities inherited = {0};

    inherit_fragment(w, in->site, &product->a, &inherited);
    inherit_fragment(w, in->site, &product->b, &inherited);
    inherit_fragment(w, in->site, &product->c, &inherited);
    Step step = watched->plain.inner(w, &watched->plain, party);
    for (unsigned i = 0; i < product->d.registers; i++)
        if (UNLIKELY(!is_all_finite(reg(w, in->site->dst[i]), register_type(&product->d))))
            tell_new(w, in->site, in->site->dst[i], register_type(&product->d), inherited, party);
    return step;
}

static Handler *watcher_for(const PtxInsn *in)
{
    PtxType type = in->types[0];
    Handler *of_reals = type == TYPE_F32              ? watch_f32
                        : type == TYPE_F64            ? watch_f64
                        : type_is_among(type, HALVES) ? watch_halves
                                                      : NULL;

    switch (in->op) {
    case OP_mov:
        return in->unset ? watch_unset : NULL;
    case OP_div:
    case OP_rem:
        if (of_reals)
            return of_reals;
        return in->src[1].kind == OPERAND_IMMEDIATE && in->src[1].value ? NULL : watch_divisor;
    case OP_cvt:
        return type_is_among(type, F16 | F16X2) && type_bytes(in->types[1]) >= 2 &&
                       in->types[1] != TYPE_E4M3X2 && in->types[1] != TYPE_E5M2X2
                   ? of_reals
                   : NULL;
    case OP_ex2:
        return type == TYPE_F32 ? NULL : of_reals;
    case OP_add:
    case OP_sub:
    case OP_mul:
    case OP_mad:
    case OP_fma:
    case OP_sqrt:
    case OP_rsqrt:
    case OP_sin:
    case OP_cos:
    case OP_lg2:
        return of_reals;
    default:
        return NULL;
    }
}

Handler *VARIANT(watch_values)(Decoding *d, Handler *handler)
{
    Handler *quick = quick_watcher(d->ptx), *watcher = quick ? quick : watcher_for(d->ptx);
    Insn *insn = d->insn;

    insn->run = handler;
    if (insn_category(d->ptx) == CATEGORY_MATRIX_MULTIPLY && d->type != TYPE_S32) {
        WatchedProduct *watched = NEW(&d->program->arena, WatchedProduct);
        watched->plain = *insn;
        describe_product(d->ptx, &watched->product);
        insn->extra = watched;
        insn->inner = watch_product;
    }
    if (!watcher || insn->dst[0] == REF_SINK)
        return handler;
    insn->extra = arena_copy(&d->program->arena, insn, sizeof *insn);
    insn->mode = false;
    for (unsigned i = 0; i < d->ptx->src_count; i++)
        insn->mode |= insn->site->src[i] == insn->dst[0];
    return watcher;
}
