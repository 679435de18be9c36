/* Logic, shifts and bit fields. */
#include "base/bits.h"
#include "vm/isa/simd/lanes.h"

static Step and_pred(Warp *w, const Insn *in, Mask active)
{
    return commit_predicate(w, in->dst[0], predicate(w, in->src[0]) & predicate(w, in->src[1]),
                            active);
}

static Step or_pred(Warp *w, const Insn *in, Mask active)
{
    return commit_predicate(w, in->dst[0], predicate(w, in->src[0]) | predicate(w, in->src[1]),
                            active);
}

static Step xor_pred(Warp *w, const Insn *in, Mask active)
{
    return commit_predicate(w, in->dst[0], predicate(w, in->src[0]) ^ predicate(w, in->src[1]),
                            active);
}

static Step not_pred(Warp *w, const Insn *in, Mask active)
{
    return commit_predicate(w, in->dst[0], ~predicate(w, in->src[0]), active);
}

ALWAYS_INLINE uint32_t look_up(uint32_t a, uint32_t b, uint32_t c, uint32_t table)
{
    uint32_t out = 0;

    for (unsigned row = 0; row < 8; row++)
        out |= -(table >> row & 1) & (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
    return out;
}

LANEWISE(and_32, uint32_t, uint32_t, a &b)
LANEWISE(and_64, uint64_t, uint64_t, a &b)
LANEWISE(or_32, uint32_t, uint32_t, a | b)
LANEWISE(or_64, uint64_t, uint64_t, a | b)
LANEWISE(xor_32, uint32_t, uint32_t, a ^ b)
LANEWISE(xor_64, uint64_t, uint64_t, a ^ b)
LANEWISE(not_32, uint32_t, uint32_t, ~a)
LANEWISE(not_64, uint64_t, uint64_t, ~a)
LANEWISE(cnot_32, uint32_t, uint32_t, !a)
LANEWISE(cnot_64, uint64_t, uint64_t, !a)
LANEWISE(lop3, uint32_t, uint32_t, look_up(a, b, c, WORD(3)))

static Step lop3_and_test(Warp *w, const Insn *in, Mask active)
{
    const uint32_t *out = words(w, in->dst[0]);
    Mask other = predicate(w, in->site->src[4]);

    lop3(w, in, active);
    Mask nonzero = LANES_WHERE(out[l] != 0);
    return commit_predicate(w, in->dst[1],
                            insn_has(in->site->origin, MOD_AND) ? nonzero & other : nonzero | other,
                            active);
}

/* PTX clamps the count, so a wide shift gives zero; in C it is undefined. */
LANEWISE(shl_32, uint32_t, uint32_t, a << b % 32 & -(uint32_t)(b < 32))
LANEWISE(shl_64, uint64_t, uint64_t, a << (uint64_t)WORD(1) % 64 & -(uint64_t)(WORD(1) < 64))
LANEWISE(shr_u32, uint32_t, uint32_t, a >> b % 32 & -(uint32_t)(b < 32))
LANEWISE(shr_u64, uint64_t, uint64_t, a >> (uint64_t)WORD(1) % 64 & -(uint64_t)(WORD(1) < 64))
LANEWISE(shr_s32, int32_t, int32_t, a >> MIN(WORD(1), 31))
LANEWISE(shr_s64, int64_t, int64_t, a >> MIN((uint64_t)WORD(1), 63))

ALWAYS_INLINE uint64_t pair(uint32_t low, uint32_t high)
{
    return (uint64_t)high << 32 | low;
}

LANEWISE(shf_l_wrap, uint32_t, uint32_t, b << c % 32 | a >> 1 >> (31 - c % 32))
LANEWISE(shf_r_wrap, uint32_t, uint32_t, a >> c % 32 | b << 1 << (31 - c % 32))
LANEWISE(shf_l_clamp, uint32_t, uint32_t, pair(a, b) << MIN(c, 32) >> 32)
LANEWISE(shf_r_clamp, uint32_t, uint32_t, pair(a, b) >> MIN(c, 32))

ALWAYS_INLINE uint32_t leading_zeros(uint64_t a)
{
    return a ? (uint32_t)__builtin_clzll(a) : 64;
}

ALWAYS_INLINE uint32_t shift_to_top(uint64_t a, unsigned bits)
{
    return a ? leading_zeros(a) - (64 - bits) : UINT32_MAX;
}

ALWAYS_INLINE uint32_t ones(uint32_t a)
{
    a -= a >> 1 & 0x55555555;
    a = (a & 0x33333333) + (a >> 2 & 0x33333333);
    return ((a + (a >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
}

static uint32_t nth_set_bit(uint32_t mask, uint32_t base, int32_t offset)
{
    uint32_t step = offset < 0 ? UINT32_MAX : 1,
             left = offset < 0 ? -(uint32_t)offset : (uint32_t)offset;

    if (offset == INT32_MIN) /* as on the card, where negating it overflows */
        return 0;
    if (offset == 0)
        return base < 32 && mask >> base & 1 ? base : UINT32_MAX;
    for (uint32_t at = base; at < 32; at += step)
        if (mask >> at & 1 && --left == 0)
            return at;
    return UINT32_MAX;
}

LANEWISE(popc_32, uint32_t, uint32_t, ones(a))
LANEWISE(popc_64, uint32_t, uint64_t, ones(a) + ones(a >> 32))
LANEWISE(clz_32, uint32_t, uint32_t, leading_zeros(a) - 32)
LANEWISE(clz_64, uint32_t, uint64_t, leading_zeros(a))
LANEWISE(bfind_u32, uint32_t, uint32_t, 63 - leading_zeros(a))
LANEWISE(bfind_s32, uint32_t, int32_t, 63 - leading_zeros(a < 0 ? ~a : a))
LANEWISE(bfind_u64, uint32_t, uint64_t, 63 - leading_zeros(a))
LANEWISE(bfind_s64, uint32_t, int64_t, 63 - leading_zeros(a < 0 ? ~a : a))
LANEWISE(bfind_shift_u32, uint32_t, uint32_t, shift_to_top(a, 32))
LANEWISE(bfind_shift_s32, uint32_t, int32_t, shift_to_top(a < 0 ? ~a : a, 32))
LANEWISE(bfind_shift_u64, uint32_t, uint64_t, shift_to_top(a, 64))
LANEWISE(bfind_shift_s64, uint32_t, int64_t, shift_to_top(a < 0 ? ~a : a, 64))
LANEWISE(brev_32, uint32_t, uint32_t, reversed_bits(a) >> 32)
LANEWISE(brev_64, uint64_t, uint64_t, reversed_bits(a))
LANEWISE(fns, uint32_t, uint32_t, nth_set_bit(a, b, (int32_t)c))

ALWAYS_INLINE uint64_t extract(uint64_t a, uint32_t at, uint32_t length)
{
    return at < 64 ? a >> at & low_bits(length) : 0;
}

ALWAYS_INLINE int64_t extract_signed(int64_t a, uint32_t at, uint32_t length)
{
    unsigned spare = 64 - MIN(length, 64);
    return length ? (int64_t)((uint64_t)(a >> MIN(at, 63)) << spare) >> spare : 0;
}

ALWAYS_INLINE uint64_t insert(uint64_t part, uint64_t whole, uint32_t at, uint32_t length)
{
    return at < 64 ? (whole & ~(low_bits(length) << at)) | (part & low_bits(length)) << at : whole;
}

/* The 32-bit forms see only the low byte of a position or length. */
LANEWISE(bfe_u32, uint32_t, uint32_t, extract(a, b & 0xff, c & 0xff))
LANEWISE(bfe_s32, uint32_t, int32_t, extract_signed(a, b & 0xff, c & 0xff))
LANEWISE(bfe_u64, uint64_t, uint64_t, extract(a, WORD(1), WORD(2)))
LANEWISE(bfe_s64, int64_t, int64_t, extract_signed(a, WORD(1), WORD(2)))
LANEWISE(bfi_32, uint32_t, uint32_t, insert(a, b, c & 0xff, WORD(3) & 0xff))
LANEWISE(bfi_64, uint64_t, uint64_t, insert(a, b, WORD(2), WORD(3)))
LANEWISE(bmsk_wrap, uint32_t, uint32_t, low_bits(b % 32) << a % 32)
LANEWISE(bmsk_clamp, uint32_t, uint32_t, low_bits(b) << MIN(a, 32))
LANEWISE(szext_wrap_u32, uint32_t, uint32_t, extract(a, 0, b % 32))
LANEWISE(szext_wrap_s32, uint32_t, int32_t, extract_signed(a, 0, WORD(1) % 32))
LANEWISE(szext_clamp_u32, uint32_t, uint32_t, extract(a, 0, MIN(b, 32)))
LANEWISE(szext_clamp_s32, uint32_t, int32_t, extract_signed(a, 0, MIN(WORD(1), 32)))

ALWAYS_INLINE uint32_t permuted(uint32_t a, uint32_t b, uint32_t selector)
{
    uint32_t out = 0;

    for (unsigned i = 0; i < 4; i++, selector >>= 4) {
        uint32_t byte = (selector & 4 ? b : a) >> selector % 4 * 8 & 0xff;
        out |= (selector & 8 ? (byte >> 7) * 0xff : byte) << i * 8;
    }
    return out;
}

/* A mode is four selectors, of which the last source chooses one. */
ALWAYS_INLINE uint32_t permuted_in_mode(uint32_t a, uint32_t b, uint32_t c, uint64_t selectors)
{
    return permuted(a, b, selectors >> c % 4 * 16);
}

LANEWISE(prmt, uint32_t, uint32_t, permuted(a, b, c))
LANEWISE(prmt_f4e, uint32_t, uint32_t, permuted_in_mode(a, b, c, 0x6543543243213210))
LANEWISE(prmt_b4e, uint32_t, uint32_t, permuted_in_mode(a, b, c, 0x0123701267015670))
LANEWISE(prmt_rc8, uint32_t, uint32_t, permuted_in_mode(a, b, c, 0x3333222211110000))
LANEWISE(prmt_ecl, uint32_t, uint32_t, permuted_in_mode(a, b, c, 0x3333322232113210))
LANEWISE(prmt_ecr, uint32_t, uint32_t, permuted_in_mode(a, b, c, 0x3210221011100000))
LANEWISE(prmt_rc16, uint32_t, uint32_t, permuted_in_mode(a, b, c, 0x3232101032321010))

static const Rule rules[] = {
    {OP_and, PRED, and_pred},
    {OP_and, INT32, and_32},
    {OP_and, INT64, and_64},
    {OP_or, PRED, or_pred},
    {OP_or, INT32, or_32},
    {OP_or, INT64, or_64},
    {OP_xor, PRED, xor_pred},
    {OP_xor, INT32, xor_32},
    {OP_xor, INT64, xor_64},
    {OP_not, PRED, not_pred},
    {OP_not, INT32, not_32},
    {OP_not, INT64, not_64},
    {OP_cnot, B32, cnot_32},
    {OP_cnot, B64, cnot_64},
    {OP_lop3, B32, lop3},
    {OP_shl, INT32, shl_32},
    {OP_shl, INT64, shl_64},
    {OP_shr, B32 | U32, shr_u32},
    {OP_shr, B64 | U64, shr_u64},
    {OP_shr, S32, shr_s32},
    {OP_shr, S64, shr_s64},
    {OP_shf, B32, shf_l_wrap, {MOD_L, MOD_WRAP}},
    {OP_shf, B32, shf_r_wrap, {MOD_R, MOD_WRAP}},
    {OP_shf, B32, shf_l_clamp, {MOD_L, MOD_CLAMP}},
    {OP_shf, B32, shf_r_clamp, {MOD_R, MOD_CLAMP}},
    {OP_popc, B32, popc_32},
    {OP_popc, B64, popc_64},
    {OP_clz, B32, clz_32},
    {OP_clz, B64, clz_64},
    {OP_bfind, U32, bfind_shift_u32, {MOD_SHIFTAMT}},
    {OP_bfind, S32, bfind_shift_s32, {MOD_SHIFTAMT}},
    {OP_bfind, U64, bfind_shift_u64, {MOD_SHIFTAMT}},
    {OP_bfind, S64, bfind_shift_s64, {MOD_SHIFTAMT}},
    {OP_bfind, U32, bfind_u32},
    {OP_bfind, S32, bfind_s32},
    {OP_bfind, U64, bfind_u64},
    {OP_bfind, S64, bfind_s64},
    {OP_brev, B32, brev_32},
    {OP_brev, B64, brev_64},
    {OP_fns, B32, fns},
    {OP_bfe, U32, bfe_u32},
    {OP_bfe, S32, bfe_s32},
    {OP_bfe, U64, bfe_u64},
    {OP_bfe, S64, bfe_s64},
    {OP_bfi, B32, bfi_32},
    {OP_bfi, B64, bfi_64},
    {OP_bmsk, B32, bmsk_wrap, {MOD_WRAP}},
    {OP_bmsk, B32, bmsk_clamp, {MOD_CLAMP}},
    {OP_szext, U32, szext_wrap_u32, {MOD_WRAP}},
    {OP_szext, S32, szext_wrap_s32, {MOD_WRAP}},
    {OP_szext, U32, szext_clamp_u32, {MOD_CLAMP}},
    {OP_szext, S32, szext_clamp_s32, {MOD_CLAMP}},
    {OP_prmt, B32, prmt_f4e, {MOD_F4E}},
    {OP_prmt, B32, prmt_b4e, {MOD_B4E}},
    {OP_prmt, B32, prmt_rc8, {MOD_RC8}},
    {OP_prmt, B32, prmt_ecl, {MOD_ECL}},
    {OP_prmt, B32, prmt_ecr, {MOD_ECR}},
    {OP_prmt, B32, prmt_rc16, {MOD_RC16}},
    {OP_prmt, B32, prmt},
};

SELECTOR(bits)
{
    if (d->ptx->op == OP_lop3 && d->ptx->src_count == 5)
        return take(d, MOD_AND) || take(d, MOD_OR) ? lop3_and_test : NULL;
    return apply_rules(d, rules, COUNT_OF(rules));
}
