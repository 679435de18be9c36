/* Values that cannot be trusted: undefined ones, and those born of bad arithmetic. Each is followed
 * by the bit until it decides a branch or an address, is printed, or reaches the host. A warp is
 * traced only while it holds one. */
#include "check/values/values.h"

#include "check/checkers.h"
#include "check/common/flow.h"
#include "check/common/shadow.h"
#include "check/values/lanewise.h"
#include "check/values/transfers.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { EXPONENTIAL_REACH = 6 }; /* instructions from an ex2 to its conversion */

/* The first instruction that does more than move an unset register is blamed for it. */
static void name_unset(ValueSlot *slot, const Trace *trace, Ref ref, Mask lanes)
{
    Taints *taints = &slot->warps[trace->warp].taints;

    FOR_ACTIVE (l, lanes) {
        Taint taint = taint_of(taints, ref, l);
        if (taint.mark >> MARK_SOURCE_SHIFT)
            continue;
        taint.mark |= slot_mark(
            slot, (Source){SOURCE_REGISTER, trace->site, .thread = trace->warp * WARP_SIZE + l},
            NULL);
        taint_set(taints, ref, l, taint);
    }
}

/* The taint is taken off, so that one mistake is not found again at each step that follows. */
static void use_register(ValueSlot *slot, const Trace *trace, Ref ref, PtxType type, Mask lanes,
                         UseKind kind)
{
    Taints *taints = &slot->warps[trace->warp].taints;

    FOR_ACTIVE (l, lanes) {
        Taint taint = taint_of(taints, ref, l);
        if (taint.bits & low_bits(ptx_type_bits[type]))
            add_use(slot, (LaunchUse){kind, taint.mark, trace->site});
    }
    taint_remove(taints, ref, lanes);
}

/* Whether the source says what the instruction does, and is not data for it to pass on. */
static bool steers(const PtxInsn *in, Flow flow, unsigned index)
{
    if (in->op == OP_wgmma)
        return type_class(in->src[index].type) != CLASS_32; /* a descriptor, or whether it adds */
    if (flow == FLOW_LANEWISE || flow == FLOW_COLLECTIVE)
        return false;
    if (flow == FLOW_STORED || flow == FLOW_MATRIX_STORED)
        return in->src[index].position != 1;
    return flow != FLOW_UPDATED || in->src[index].is_address;
}

static void follow_guard(ValueSlot *slot, const Trace *trace, Mask unsure)
{
    Taints *taints = &slot->warps[trace->warp].taints;
    const Site *site = trace->site;

    name_unset(slot, trace, site->guard, unsure);
    if (insn_effects(site->origin)) {
        use_register(slot, trace, site->guard, TYPE_PRED, unsure, USE_BRANCH);
        return;
    }
    FOR_ACTIVE (l, unsure)
        for (unsigned i = 0; i < site->origin->dst_count; i++)
            taint_set(taints, site->dst[i], l,
                      taint_computed(taint_of(taints, site->guard, l), UINT64_MAX));
}

static bool on_step(void *state, const Trace *trace)
{
    ValueSlot *slot = state;
    Taints *taints = &slot->warps[trace->warp].taints;
    const Site *site = trace->site;
    const PtxInsn *in = site->origin;
    Flow flow = flow_of(in);
    Mask tainted = 0, unsure = tainted_lanes(taints, site->guard) & trace->running;

    for (unsigned i = 0; i < in->src_count; i++) {
        Mask lanes = tainted_lanes(taints, site->src[i]) & trace->active;
        if (lanes && in->op != OP_mov)
            name_unset(slot, trace, site->src[i], lanes);
        if (lanes && steers(in, flow, i))
            use_register(slot, trace, site->src[i], in->src[i].type, lanes,
                         flow == FLOW_STOPS && !in->src[i].is_address ? USE_BRANCH : USE_ADDRESS);
        tainted |= lanes;
    }
    if (tainted && flow == FLOW_LANEWISE)
        propagate_lanewise(taints, trace, tainted);
    else if (flow != FLOW_COLLECTIVE && flow != FLOW_UPDATED)
        for (unsigned i = 0; i < in->dst_count; i++)
            taint_remove(taints, site->dst[i], trace->active);
    if (UNLIKELY(unsure))
        follow_guard(slot, trace, unsure);
    return taints->count;
}

static void on_sync(void *state, const Sync *sync)
{
    ValueSlot *slot = state;

    if (sync->kind == SYNC_RELEASE && !is_shared_defined(slot))
        slot->shared_defined = next_tainted(&slot->shared, slot->shared_defined, slot->shared.size);
    if (sync->kind == SYNC_COLLECTIVE && flow_of(sync->site->origin) == FLOW_COLLECTIVE &&
        (sync->lanes != ALL_LANES || slot->warps[sync->warp].taints.count))
        follow_collective(slot, sync);
}

static Wishes on_access(void *state, const Access *access)
{
    ValueSlot *slot = state;

    follow_access(slot, access);
    return (slot->warps[access->warp].taints.count ? WISH_TRACE : 0) |
           (slot->half_sum ? WISH_END : 0);
}

static TaintView view(void *state, PtxSpace space, Allocation *allocation)
{
    ValueSlot *slot = state;
    const ValueShadow *shadow = space == SPACE_GLOBAL     ? global_shadow(allocation, ACCESS_LOAD)
                                : space == SPACE_LOCAL    ? &slot->warps[0].stacks
                                : is_shared_defined(slot) ? NULL
                                                          : &slot->shared;

    slot->shows_stacks |= space == SPACE_LOCAL;
    return shadow ? (TaintView){shadow->bits, shadow->clean} : (TaintView){0};
}

static bool is_clean(void *slot, const Access *access)
{
    return !loads_taint(slot, access);
}

static void end_access(void *slot)
{
    end_half_sum(slot);
}

/* Masks and sentinels are written as large round numbers, and are meant to become infinite. */
static bool stands_for_infinity(const OddValue *odd, unsigned lane)
{
    const PtxInsn *in = odd->site->origin;
    uint64_t bits = source_value(odd->site, odd->banks, in->src_count == 2 && odd->bits & 1, lane);
    union {
        uint64_t bits;
        float single;
        double wide;
    } source = {bits};

    if (in->op != OP_cvt || (in->types[1] != TYPE_F32 && in->types[1] != TYPE_F64))
        return false;
    double value = in->types[1] == TYPE_F32 ? source.single : source.wide, round = 1;
    while (round < fabs(value) / 2)
        round *= 10;
    return value <= -1e9 || value >= FLT_MAX || (float)round == (float)fabs(value);
}

static bool follows_exponential(const Site *site)
{
    for (unsigned back = 0; back <= MIN(site->index, EXPONENTIAL_REACH); back++)
        if ((site - back)->origin->op == OP_ex2)
            return true;
    return false;
}

static Mark mark_of_odd(ValueSlot *slot, const OddValue *odd, unsigned lane)
{
    Source source = {SOURCE_DIVISION, odd->site, .thread = odd->warp * WARP_SIZE + lane};
    Mark flags = MARK_COMPUTED;

    if (odd->kind == ODD_NAN) {
        source.kind = SOURCE_NAN;
        flags |= MARK_NAN;
    } else if (odd->kind == ODD_OVERFLOW) {
        source.kind = SOURCE_OVERFLOW;
        flags |= MARK_INFINITE | (follows_exponential(odd->site) ? MARK_EXPONENTIAL : 0);
    }
    return slot_mark(slot, source, NULL) | flags;
}

/* One that came from a tainted operand is that operand's doing. */
static bool on_odd_value(void *state, const OddValue *odd)
{
    ValueSlot *slot = state;
    Taints *taints = &slot->warps[odd->warp].taints;
    bool is_unset = odd->kind == ODD_UNSET;

    FOR_ACTIVE (l, is_checked(is_unset ? KIND_UNINITIALIZED : KIND_ARITHMETIC) ? odd->lanes : 0) {
        if (is_unset)
            taint_set(taints, odd->result, l, (Taint){odd->bits});
        else if (!(taint_of(taints, odd->result, l).bits & odd->bits) &&
                 !(odd->kind == ODD_OVERFLOW && stands_for_infinity(odd, l)))
            taint_add(taints, odd->result, l, (Taint){odd->bits, mark_of_odd(slot, odd, l)});
    }
    return taints->count;
}

static void unwrite(ValueShadow *shadow)
{
    memset(shadow->bits, 0, shadow->size);
    if (shadow->marks)
        memset(shadow->marks, 0, shadow->size * sizeof(Mark));
}

static void begin_block(void *state, uint64_t block)
{
    ValueSlot *slot = state;
    const LaunchInfo *info = slot->launch->info;
    const Kernel *kernel = info->kernel;

    slot->block = block;
    slot->copying = 0;
    slot->shared_defined = 0;
    unwrite(&slot->shared);
    /* What cooperative groups keep there starts as zero on a card. */
    for (const SharedObject *object = kernel->shared;
         object < kernel->shared + kernel->shared_count; object++)
        if (object->name && object->name[0] == RESERVED_SHARED_NAME[0])
            memset(slot->shared.bits + object->offset, slot->shared.clean, object->size);
    for (WarpValues *warp = slot->warps; warp < slot->warps + info->warp_count; warp++) {
        taints_clear(&warp->taints);
        if (warp->has_stored || slot->shows_stacks)
            unwrite(&warp->stacks);
        warp->has_stored = false;
    }
}

static void narrow_interests(void *launch, Interests *interests)
{
    interests->syncs = 1 << SYNC_RELEASE | 1 << SYNC_COLLECTIVE;
}

static void *open_slot(void *state)
{
    const LaunchInfo *info = ((ValueLaunch *)state)->info;
    size_t head = sizeof(ValueSlot) + info->warp_count * sizeof(WarpValues) + VIEW_SLACK,
           stacks = (size_t)WARP_SIZE * info->stack_bytes;
    ValueSlot *slot = calloc(1, head + info->shared_bytes + info->warp_count * stacks + VIEW_SLACK);
    uint8_t clean = is_checked(KIND_UNINITIALIZED) ? UINT8_MAX : 0;

    if (!slot)
        return NULL;
    slot->launch = state;
    slot->peers[0] = slot;
    slot->shared = (ValueShadow){(uint8_t *)slot + head, clean, info->shared_bytes};
    for (uint32_t i = 0; i < info->warp_count; i++) {
        slot->warps[i].taints.kernel = info->kernel;
        slot->warps[i].stacks =
            (ValueShadow){slot->shared.bits + info->shared_bytes + i * stacks, clean, stacks};
    }
    return slot;
}

static void join_cluster(void *state, void *const *peers, unsigned own_rank)
{
    ValueSlot *slot = state;

    for (unsigned rank = 0; rank < slot->launch->info->cluster_size; rank++)
        slot->peers[rank] = peers[rank];
}

static void close_slot(void *launch, void *state)
{
    ValueSlot *slot = state;

    merge_uses(&slot->launch->uses, &slot->uses);
    for (uint32_t i = 0; i < slot->launch->info->warp_count; i++) {
        free(slot->warps[i].taints.registers);
        shadow_free(slot->warps[i].stacks.marks);
    }
    shadow_free(slot->shared.marks);
    shadow_free(slot->known);
    free(slot);
}

static void *begin_launch(const LaunchInfo *info)
{
    ValueLaunch *launch = calloc(1, sizeof *launch);

    if (launch)
        launch->info = info;
    return launch;
}

static void end_launch(void *state)
{
    ValueLaunch *launch = state;

    sources_end_launch(launch->info);
    report_uses(&launch->uses);
    free(launch);
}

static const Observer kernel_events = {
    .name = "values",
    .spaces = 1 << SPACE_GLOBAL | 1 << SPACE_SHARED | 1 << SPACE_LOCAL,
    .begin_launch = begin_launch,
    .open_slot = open_slot,
    .narrow_interests = narrow_interests,
    .join_cluster = join_cluster,
    .begin_block = begin_block,
    .access = on_access,
    .end_access = end_access,
    .step = on_step,
    .odd_value = on_odd_value,
    .sync = on_sync,
    .view = view,
    .is_clean = is_clean,
    .close_slot = close_slot,
    .end_launch = end_launch,
};

const Checker value_checker = {&kernel_events, &value_transfer_observer, &left_out_value_observer};
