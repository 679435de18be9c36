/* Chains of additions. The carry is a predicate: the last source and the last result. */
#include "vm/isa/simd/lanes.h"

enum { SUBTRACTS = 1, LOW_PRODUCT = 2, HIGH_PRODUCT = 4, IS_SIGNED = 8 };

/* The flag is the carry of a + ~b + flag when subtracting, so a chain starts with it set. */
static Mask carry_in(const Warp *w, const Insn *in)
{
    Ref flag = in->src[in->mode & (LOW_PRODUCT | HIGH_PRODUCT) ? 3 : 2];
    bool starts_chain = flag & 1;

    return starts_chain && in->mode & SUBTRACTS ? ALL_LANES : predicate(w, flag);
}

static Step carry_32(Warp *w, const Insn *in, Mask active)
{
    const uint32_t *a = words(w, in->src[0]), *b = words(w, in->src[1]), *c = words(w, in->src[2]);
    Mask carry = carry_in(w, in);
    uint64_t sum[WARP_SIZE];
    uint32_t out[WARP_SIZE], mode = in->mode;

    FOR_LANES (l) {
        uint64_t product = mode & IS_SIGNED ? (uint64_t)((int64_t)(int32_t)a[l] * (int32_t)b[l])
                                            : (uint64_t)a[l] * b[l];
        sum[l] = mode & LOW_PRODUCT    ? (product & UINT32_MAX) + c[l]
                 : mode & HIGH_PRODUCT ? (product >> 32) + c[l]
                                       : (uint64_t)a[l] + (mode & SUBTRACTS ? ~b[l] : b[l]);
        out[l] = sum[l] += carry >> l & 1;
    }
    commit_predicate(w, in->dst[1], LANES_WHERE(sum[l] >> 32), active);
    return commit(w, in->dst[0], out, sizeof out[0], active);
}

static Step carry_64(Warp *w, const Insn *in, Mask active)
{
    typedef unsigned __int128 Wide;
    const uint64_t *a = doublewords(w, in->src[0]), *b = doublewords(w, in->src[1]);
    const uint64_t *c = doublewords(w, in->src[2]);
    Mask carry = carry_in(w, in), carry_out = 0;
    uint64_t *out = result(w, in->dst[0]);

    FOR_ACTIVE (l, active) {
        Wide product = in->mode & IS_SIGNED ? (Wide)((__int128)(int64_t)a[l] * (int64_t)b[l])
                                            : (Wide)a[l] * b[l];
        Wide sum = in->mode & LOW_PRODUCT    ? (product & UINT64_MAX) + c[l]
                   : in->mode & HIGH_PRODUCT ? (product >> 64) + c[l]
                                             : (Wide)a[l] + (in->mode & SUBTRACTS ? ~b[l] : b[l]);
        out[l] = sum += carry >> l & 1;
        carry_out |= (Mask)(sum >> 64) << l;
    }
    return commit_predicate(w, in->dst[1], carry_out, active);
}

SELECTOR(carry)
{
    uint32_t part = d->ptx->op != OP_madc ? 0
                    : take(d, MOD_HI)     ? HIGH_PRODUCT
                                          : (take(d, MOD_LO), LOW_PRODUCT);

    d->insn->mode =
        part | (d->ptx->op == OP_subc) * SUBTRACTS | type_is_signed(d->type) * IS_SIGNED;
    if (!type_is_among(d->type, WORDS) || d->ptx->dst_count != 2 ||
        d->ptx->src_count != (part ? 4 : 3))
        return NULL;
    return type_class(d->type) == CLASS_64 ? carry_64 : carry_32;
}
