/* Instructions that lanes run together. They match by operation and member mask, not by place:
 * a shuffle in one branch may meet one in the other. */
#include "vm/warp.h"

enum { OPERAND_BYTES = WARP_SIZE * 8 };

static const uint32_t *member_masks(const Warp *w, const Insn *in)
{
    return reg(w, in->site->src[in->site->origin->src_count - 1]);
}

static Mask members_of(const Warp *w, const Insn *in, unsigned lane)
{
    return in->run == converge_warp ? ALL_LANES : member_masks(w, in)[lane];
}

static Step run_together(Warp *w, const Insn *in, Mask party, Mask members)
{
    bool is_merged = in != w->launch->program->code + in->site->index;

    warp_tell(w, (Sync){SYNC_COLLECTIVE, in->site, w->index, party, members,
                        is_merged ? NULL : w->banks, &(bool){false}});
    return in->inner(w, in, party);
}

static void copy_lanes(void *to, const void *from, PtxType type, Mask lanes)
{
    size_t size = type_class(type) == CLASS_64 ? 8 : 4;

    if (type == TYPE_PRED)
        *(Mask *)to = (*(Mask *)to & ~lanes) | (*(const Mask *)from & lanes);
    else
        FOR_ACTIVE (l, lanes)
            memcpy((uint8_t *)to + l * size, (const uint8_t *)from + l * size, size);
}

/* Brings the operands of several instructions into one, and takes the results back. */
static void run_merged(Warp *w, const Group *parts, unsigned count, Mask party, Mask members)
{
    _Alignas(64) uint8_t scratch[INSN_SOURCES + INSN_RESULTS][OPERAND_BYTES] = {0};
    uint8_t *registers = w->banks[0];
    Insn merged = *parts[0].pc;

    for (unsigned i = 0; i < INSN_SOURCES; i++)
        merged.src[i] = i * OPERAND_BYTES;
    for (unsigned i = 0; i < INSN_RESULTS; i++)
        merged.dst[i] = (INSN_SOURCES + i) * OPERAND_BYTES;
    for (const Group *part = parts; part < parts + count; part++) {
        const PtxInsn *origin = part->pc->site->origin;
        for (unsigned i = 0; i < MIN(origin->src_count, INSN_SOURCES); i++)
            copy_lanes(scratch[i], reg(w, part->pc->src[i]), origin->src[i].type, part->lanes);
    }
    w->banks[0] = scratch[0];
    run_together(w, &merged, party, members);
    w->banks[0] = registers;
    for (const Group *part = parts; part < parts + count; part++) {
        const PtxInsn *origin = part->pc->site->origin;
        for (unsigned i = 0; i < MIN(origin->dst_count, INSN_RESULTS); i++)
            copy_lanes(reg(w, part->pc->dst[i]), scratch[INSN_SOURCES + i], origin->dst[i].type,
                       part->lanes);
    }
}

/* The waiting lanes that belong with this one. */
static unsigned find_parts(const Warp *w, const Insn *in, Mask members, Group *parts)
{
    unsigned count = 0;

    for (const Group *group = w->groups; group < w->groups + w->group_count; group++) {
        const Insn *other = group->pc;
        bool alike =
            other == in || (group->state == GROUP_AT_COLLECTIVE && other->run == converge_members &&
                            other->inner == in->inner && other->mode == in->mode);
        if (group->state != GROUP_AT_COLLECTIVE || !alike)
            continue;
        parts[count] = (Group){.pc = other};
        FOR_ACTIVE (l, group->lanes)
            parts[count].lanes |= members_of(w, other, l) == members ? lane_bit(l) : 0;
        count += parts[count].lanes != 0;
    }
    return count;
}

static void release(Warp *w, const Group *parts, unsigned count, Mask party, Mask members)
{
    Mask running = w->running;

    for (unsigned i = w->group_count; i-- > 0;)
        if (!(w->groups[i].lanes &= ~party))
            w->groups[i] = w->groups[--w->group_count];
    /* They count as running, so that a fault can stop them. */
    w->running |= party;
    if (count == 1)
        run_together(w, parts[0].pc, party, members);
    else
        run_merged(w, parts, count, party, members);
    for (const Group *part = parts; part < parts + count; part++)
        if (part->lanes & w->running)
            warp_park(w, part->lanes & w->running, part->pc + 1, GROUP_READY);
    w->running = running;
    w->block->runnable |= lane_bit(w->index);
}

static bool release_one(Warp *w, bool forced)
{
    Group parts[WARP_SIZE];
    Mask tried = 0;

    for (const Group *group = w->groups; group < w->groups + w->group_count; group++) {
        while (group->state == GROUP_AT_COLLECTIVE && group->lanes & ~tried) {
            Mask members = members_of(w, group->pc, first_lane(group->lanes & ~tried)), party = 0;
            unsigned count = find_parts(w, group->pc, members, parts);
            for (unsigned i = 0; i < count; i++)
                party |= parts[i].lanes;
            tried |= party;
            Mask absent = members & w->alive & ~party;
            if (absent && !forced)
                continue;
            if (absent)
                warp_fault(w, group->pc, party, (Fault){FAULT_ABSENT_MEMBER, .address = absent});
            release(w, parts, count, party, members);
            return true;
        }
    }
    return false;
}

bool collectives_recheck(Warp *w, bool forced)
{
    bool any = release_one(w, forced);

    while (any && release_one(w, false)) {
    }
    return any;
}

static Step wait_for_others(Warp *w, const Insn *in, Mask active)
{
    warp_park(w, active, in, GROUP_AT_COLLECTIVE);
    collectives_recheck(w, false);
    return warp_continue(w, in);
}

Step converge_members(Warp *w, const Insn *in, Mask active)
{
    const uint32_t *masks = member_masks(w, in);
    Mask members = masks[first_lane(active)], omitted = active & ~members;
    bool uniform = true;

    if (!(in->site->src[in->site->origin->src_count - 1] & 1)) {
        omitted = 0;
        FOR_ACTIVE (l, active) {
            uniform &= masks[l] == members;
            omitted |= lane_bit(l) & ~masks[l];
        }
    }
    if (UNLIKELY(omitted))
        warp_fault(w, in, omitted,
                   (Fault){FAULT_MASK_OMITS_CALLER, .address = masks[first_lane(omitted)]});
    if (uniform && !(members & w->alive & ~active))
        return run_together(w, in, active, members);
    return wait_for_others(w, in, active);
}

Step converge_warp(Warp *w, const Insn *in, Mask active)
{
    return active == w->alive ? run_together(w, in, active, ALL_LANES)
                              : wait_for_others(w, in, active);
}
