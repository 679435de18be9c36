/* Copies, choices and the conversion of addresses. */
#include "vm/isa/access.h"
#include "vm/isa/services.h"
#include "vm/isa/simd/floats.h"
#include "vm/memory/addresses.h"
#include "vm/memory/allocator.h"

SELECTOR(special);

static Step mov_32(Warp *w, const Insn *in, Mask active)
{
    return commit(w, in->dst[0], reg(w, in->src[0]), 4, active);
}

static Step mov_64(Warp *w, const Insn *in, Mask active)
{
    return commit(w, in->dst[0], reg(w, in->src[0]), 8, active);
}

LANEWISE(zero_64, uint64_t, uint32_t, 0)
LANEWISE(pack_16x2, uint32_t, uint32_t, (a & 0xffff) | b << 16)
LANEWISE(pack_8x2, uint32_t, uint32_t, (a & 0xff) | b << 8)
LANEWISE(pack_8x4, uint32_t, uint32_t,
         (a & 0xff) | (b & 0xff) << 8 | (c & 0xff) << 16 | WORD(3) << 24)
LANEWISE(pack_32x2, uint64_t, uint32_t, a | (uint64_t)b << 32)
LANEWISE(pack_16x4, uint64_t, uint32_t,
         ((a & 0xffff) | b << 16) | (uint64_t)((c & 0xffff) | WORD(3) << 16) << 32)

static Step mov_pred(Warp *w, const Insn *in, Mask active)
{
    return commit_predicate(w, in->dst[0], predicate(w, in->src[0]), active);
}

static Step mov_vector(Warp *w, const Insn *in, Mask active)
{
    const Site *site = in->site;

    for (unsigned i = 0; i < site->origin->dst_count; i++) {
        if (in->bytes == 8)
            commit(w, site->dst[i], reg(w, site->src[i]), 8, active);
        else
            commit(w, site->dst[i], reg(w, site->src[i]), 4, active);
    }
    return STEP_NEXT;
}

/* The mode is the number of parts. */
static Step unpack(Warp *w, const Insn *in, Mask active)
{
    uint64_t whole[WARP_SIZE];
    uint32_t part[WARP_SIZE], bits = in->bytes * 8 / in->mode;

    if (in->bytes == 8)
        copy_all(whole, reg(w, in->src[0]), 8);
    else
        FOR_LANES (l)
            whole[l] = WORD(0);
    for (unsigned i = 0; i < in->mode; i++) {
        FOR_LANES (l)
            part[l] = whole[l] >> i * bits;
        commit(w, in->site->dst[i], part, 4, active);
    }
    return STEP_NEXT;
}

ALWAYS_INLINE Step choose(Warp *w, const Insn *in, Mask first, size_t size, Mask active)
{
    uint64_t out[WARP_SIZE];

    copy_all(out, reg(w, in->src[1]), size);
    blend(out, reg(w, in->src[0]), size, first);
    return commit(w, in->dst[0], out, size, active);
}

static Step selp_32(Warp *w, const Insn *in, Mask active)
{
    return choose(w, in, predicate(w, in->src[2]), 4, active);
}

static Step selp_64(Warp *w, const Insn *in, Mask active)
{
    return choose(w, in, predicate(w, in->src[2]), 8, active);
}

static Step slct(Warp *w, const Insn *in, Mask active)
{
    float value[WARP_SIZE];

    read_floats(w, in, 2, value);
    Mask first = in->site->origin->types[1] == TYPE_F32 ? LANES_WHERE(value[l] >= 0)
                                                        : LANES_WHERE((int32_t)WORD(2) >= 0);
    return in->bytes == 8 ? choose(w, in, first, 8, active) : choose(w, in, first, 4, active);
}

/* Only a shared address differs from its generic form. */
LANEWISE(shared_to_generic, uint64_t, uint64_t, generic_of_shared((uint32_t)a))
LANEWISE(generic_to_shared, uint64_t, uint64_t, a - SHARED_WINDOW)

static bool is_in_space(const Warp *w, const Insn *in, uint64_t address)
{
    const Allocation *allocation = space_of(address) == SPACE_GLOBAL ? memory_find(address) : NULL;

    if (space_of(address) == SPACE_SHARED && !in->site->origin->qualifiers.spans_cluster &&
        rank_of_address(w->launch, (uint32_t)address) != w->block->rank)
        return false;
    return (allocation && allocation->kind == MEMORY_CONSTANT ? SPACE_CONST : space_of(address)) ==
           in->mode;
}

static Step isspacep(Warp *w, const Insn *in, Mask active)
{
    const uint64_t *address = reg(w, in->src[0]);

    return commit_predicate(w, in->dst[0], LANES_WHERE(is_in_space(w, in, address[l])), active);
}

static Handler *select_mov(Decoding *d)
{
    const PtxInsn *in = d->ptx;
    unsigned bytes = d->insn->bytes, parts = in->src_count;

    take(d, MOD_V2);
    take(d, MOD_V4);
    if (in->src[0].kind == OPERAND_SPECIAL)
        return VARIANT(select_special)(d);
    if (in->dst_count == parts && parts > 1) {
        d->insn->bytes = type_bytes(in->src[0].type);
        return d->type == TYPE_PRED ? NULL : mov_vector;
    }
    if (in->dst_count > 1)
        return parts == 1 && bytes <= 8 && (d->insn->mode = in->dst_count) <= bytes ? unpack : NULL;
    if (parts == 2)
        return bytes == 8 ? pack_32x2 : bytes == 4 ? pack_16x2 : bytes == 2 ? pack_8x2 : NULL;
    if (parts == 4)
        return bytes == 8 ? pack_16x4 : bytes == 4 ? pack_8x4 : NULL;
    return parts != 1 ? NULL : d->type == TYPE_PRED ? mov_pred : bytes >= 8 ? mov_64 : mov_32;
}

SELECTOR(move)
{
    bool wide = (d->insn->bytes = type_bytes(d->type)) == 8;

    if (d->ptx->op == OP_mov)
        return select_mov(d);
    if (has_vector_operand(d->ptx))
        return NULL;
    if (d->ptx->op == OP_selp)
        return wide ? selp_64 : selp_32;
    if (d->ptx->op == OP_slct) {
        d->insn->mode = take(d, MOD_FTZ) * MODE_FTZ;
        return slct;
    }
    d->insn->mode = take_space(d);
    if (d->ptx->op == OP_isspacep)
        return isspacep;
    if (d->ptx->op == OP_createpolicy)
        return zero_64;
    bool to_space = take(d, MOD_TO);
    if (d->insn->mode == SPACE_LOCAL && wide && take(d, MOD_WIDE))
        return service_widen_local;
    if (d->insn->mode != SPACE_SHARED)
        return wide ? mov_64 : NULL;
    return !wide ? NULL : to_space ? generic_to_shared : shared_to_generic;
}
