/* What a warp's lanes do together. vm/schedule/converge.c has gathered them before these run. */
#include "ptx/shuffle.h"
#include "vm/isa/simd/lanes.h"

ALWAYS_INLINE Step broadcast(Warp *w, Ref to, uint32_t value, Mask active)
{
    uint32_t out[WARP_SIZE];

    FOR_LANES (l)
        out[l] = value;
    return commit(w, to, out, sizeof value, active);
}

static Step activemask(Warp *w, const Insn *in, Mask active)
{
    return broadcast(w, in->dst[0], active, active);
}

static Step bar_warp(Warp *w, const Insn *in, Mask party)
{
    return STEP_NEXT;
}

ALWAYS_INLINE Step shuffle(Warp *w, const Insn *in, Mask party, PtxModifier way)
{
    const uint32_t *value = words(w, in->src[0]), *b = words(w, in->src[1]),
                   *c = words(w, in->src[2]);
    int32_t from[WARP_SIZE], in_range[WARP_SIZE];
    uint32_t out[WARP_SIZE];

    FOR_LANES (l) {
        int32_t source = shuffle_source(way, l, b[l], c[l]);
        in_range[l] = -(source >= 0);
        from[l] = source >= 0 ? source : (int32_t)l;
    }
#ifdef __AVX512F__
    for (int l = 0; l < WARP_SIZE; l += 16)
        _mm512_storeu_si512(out + l, _mm512_permutex2var_epi32(_mm512_loadu_si512(value),
                                                               _mm512_loadu_si512(from + l),
                                                               _mm512_loadu_si512(value + 16)));
#else
    FOR_LANES (l)
        out[l] = value[from[l]];
#endif
    commit_predicate(w, in->dst[1], mask_of(in_range), party);
    return commit(w, in->dst[0], out, sizeof out[0], party);
}

static Step shfl_up(Warp *w, const Insn *in, Mask party)
{
    return shuffle(w, in, party, MOD_UP);
}

static Step shfl_down(Warp *w, const Insn *in, Mask party)
{
    return shuffle(w, in, party, MOD_DOWN);
}

static Step shfl_bfly(Warp *w, const Insn *in, Mask party)
{
    return shuffle(w, in, party, MOD_BFLY);
}

static Step shfl_idx(Warp *w, const Insn *in, Mask party)
{
    return shuffle(w, in, party, MOD_IDX);
}

static Step vote_ballot(Warp *w, const Insn *in, Mask party)
{
    return broadcast(w, in->dst[0], predicate(w, in->src[0]) & party, party);
}

static Step vote_all(Warp *w, const Insn *in, Mask party)
{
    return commit_predicate(w, in->dst[0], party & ~predicate(w, in->src[0]) ? 0 : party, party);
}

static Step vote_any(Warp *w, const Insn *in, Mask party)
{
    return commit_predicate(w, in->dst[0], party & predicate(w, in->src[0]) ? party : 0, party);
}

static Step vote_uni(Warp *w, const Insn *in, Mask party)
{
    Mask ayes = predicate(w, in->src[0]) & party;
    return commit_predicate(w, in->dst[0], ayes == 0 || ayes == party ? party : 0, party);
}

static Mask equal_to_first(const Warp *w, const Insn *in, Mask lanes)
{
    const uint32_t *narrow = words(w, in->src[0]);
    const uint64_t *wide = doublewords(w, in->src[0]);
    unsigned first = first_lane(lanes);

    return lanes & (in->mode == TYPE_B64 ? LANES_WHERE(wide[l] == wide[first])
                                         : LANES_WHERE(narrow[l] == narrow[first]));
}

static Step match_any(Warp *w, const Insn *in, Mask party)
{
    for (Mask left = party, same; left; left &= ~same) {
        same = equal_to_first(w, in, left);
        broadcast(w, in->dst[0], same, same);
    }
    return STEP_NEXT;
}

static Step match_all(Warp *w, const Insn *in, Mask party)
{
    Mask all = equal_to_first(w, in, party) == party ? party : 0;

    commit_predicate(w, in->dst[1], all, party);
    return broadcast(w, in->dst[0], all, party);
}

static Step redux(Warp *w, const Insn *in, Mask party)
{
    const uint32_t *value = words(w, in->src[0]);
    const PtxInsn *origin = in->site->origin;
    uint32_t bias = origin->types[0] == TYPE_S32 ? UINT32_C(1) << 31 : 0;
    uint32_t sum = 0, all = UINT32_MAX, any = 0, odd = 0, least = UINT32_MAX, greatest = 0;

    FOR_ACTIVE (l, party) {
        sum += value[l];
        all &= value[l];
        any |= value[l];
        odd ^= value[l];
        least = MIN(least, value[l] ^ bias);
        greatest = MAX(greatest, value[l] ^ bias);
    }
    uint32_t out = insn_has(origin, MOD_ADD)   ? sum
                   : insn_has(origin, MOD_AND) ? all
                   : insn_has(origin, MOD_OR)  ? any
                   : insn_has(origin, MOD_XOR) ? odd
                   : insn_has(origin, MOD_MIN) ? least ^ bias
                                               : greatest ^ bias;
    return broadcast(w, in->dst[0], out, party);
}

static Step elect(Warp *w, const Insn *in, Mask party)
{
    commit_predicate(w, in->dst[1], lane_bit(first_lane(party)), party);
    return broadcast(w, in->dst[0], first_lane(party), party);
}

static const Rule rules[] = {
    {OP_bar_warp, UNTYPED, bar_warp},
    {OP_shfl, B32, shfl_up, {MOD_UP}},
    {OP_shfl, B32, shfl_down, {MOD_DOWN}},
    {OP_shfl, B32, shfl_bfly, {MOD_BFLY}},
    {OP_shfl, B32, shfl_idx, {MOD_IDX}},
    {OP_vote, B32, vote_ballot, {MOD_BALLOT}},
    {OP_vote, PRED, vote_all, {MOD_ALL}},
    {OP_vote, PRED, vote_any, {MOD_ANY}},
    {OP_vote, PRED, vote_uni, {MOD_UNI}},
    {OP_match, B32 | B64, match_any, {MOD_ANY}},
    {OP_match, B32 | B64, match_all, {MOD_ALL}},
    {OP_redux, U32 | S32, redux, {MOD_ADD}},
    {OP_redux, U32 | S32, redux, {MOD_MIN}},
    {OP_redux, U32 | S32, redux, {MOD_MAX}},
    {OP_redux, B32, redux, {MOD_AND}},
    {OP_redux, B32, redux, {MOD_OR}},
    {OP_redux, B32, redux, {MOD_XOR}},
    {OP_elect, UNTYPED, elect},
};

SELECTOR(collective)
{
    if (d->ptx->op == OP_activemask)
        return activemask;
    d->insn->mode = d->type;
    d->insn->inner = apply_rules(d, rules, COUNT_OF(rules));
    return d->insn->inner && take(d, MOD_SYNC) ? converge_members : NULL;
}
