/* Undefined values: those read from memory that nothing wrote, or shuffled from an absent lane.
 * Copying one is harmless. Deciding a branch or an address with it is not, nor is storing to global
 * memory something computed from it. A warp is traced only while it holds one. */
#include "check/checkers.h"
#include "check/common/describe.h"
#include "check/common/shadow.h"
#include "check/values/definedness.h"
#include "check/values/findings.h"
#include "check/values/flow.h"
#include "ptx/shuffle.h"

#include <stdlib.h>

enum {
    MOST_SOURCES = (UINT8_MAX + 1 - FIRST_SOURCE) / 2,
    MOST_LANE_BYTES = 16,
    TEXEL_CHANNELS = 4
};

typedef struct {
    const LaunchInfo *info;
    Occurrences occurrences;
} ValueLaunch;

/* The first thread of the current block to get an undefined value from this instruction. */
typedef struct {
    const Site *site;
    uint64_t block;
    uint32_t thread, absent_lane;
    AccessPlace place;
} Source;

typedef struct {
    Taints taints;
    uint8_t *stacks; /* the state of each byte */
    bool has_stored;
} WarpValues;

typedef struct {
    ValueLaunch *launch;
    uint64_t block;
    uint8_t *shared;
    bool shared_all_defined, shared_changed;
    Source *sources;
    unsigned source_count;
    /* The lanes whose asynchronous copy has read undefined bytes and is about to store them. */
    Mask copying;
    Taint copied[WARP_SIZE][MOST_LANE_BYTES];
    Occurrences occurrences;
    WarpValues warps[];
} ValueSlot;

/* Returns the state of values from this site. Past the limit, they count as defined. */
static uint8_t add_source(ValueSlot *slot, const Site *site, uint32_t thread, Source **fresh)
{
    unsigned index = 0;

    *fresh = NULL;
    while (index < slot->source_count && slot->sources[index].site != site)
        index++;
    if (index == MOST_SOURCES ||
        (!slot->sources && !(slot->sources = calloc(MOST_SOURCES, sizeof(Source)))))
        return DEFINED;
    if (index == slot->source_count || slot->sources[index].block != slot->block)
        *(*fresh = &slot->sources[index]) = (Source){site, slot->block, thread};
    slot->source_count += index == slot->source_count;
    return FIRST_SOURCE + 2 * index;
}

static void add_use(ValueSlot *slot, uint8_t state, const Site *use, Use how)
{
    const Source *source = &slot->sources[(state - FIRST_SOURCE) / 2];
    Occurrence *known = occurrences_find(&slot->occurrences, source->site, NULL);

    if (known)
        known->count++;
    else
        occurrences_add(&slot->occurrences,
                        &(Occurrence){source->site, NULL, how, use, 1, source->block, 0,
                                      source->thread, source->absent_lane, source->place});
}

/* The taint is taken off, so that one mistake is not found again at each step that follows. */
static void use_register(ValueSlot *slot, const Trace *trace, Ref ref, Mask lanes, Use how)
{
    Taints *taints = &slot->warps[trace->warp].taints;

    FOR_ACTIVE (l, lanes & tainted_lanes(taints, ref))
        add_use(slot, taint_of(taints, ref, l).state, trace->site, how);
    taint_remove(taints, ref, lanes);
}

static bool on_step(void *state, const Trace *trace)
{
    ValueSlot *slot = state;
    Taints *taints = &slot->warps[trace->warp].taints;
    const Site *site = trace->site;
    const PtxInsn *in = site->origin;
    PtxEffects effects = insn_effects(in);
    Flow flow = flow_of(in);
    Mask tainted = 0;

    if (effects && tainted_lanes(taints, site->guard) & trace->running)
        use_register(slot, trace, site->guard, trace->running, USE_BRANCH);
    for (unsigned i = 0; i < in->src_count; i++) {
        Mask lanes = tainted_lanes(taints, site->src[i]) & trace->active;
        if (lanes && effects && (in->src[i].is_address || in->op == OP_brx || in->op == OP_call))
            use_register(slot, trace, site->src[i], lanes,
                         in->src[i].is_address ? USE_ADDRESS : USE_BRANCH);
        tainted |= lanes;
    }
    if (tainted && flow == FLOW_LANEWISE)
        taint_propagate(taints, trace, tainted);
    else if (flow != FLOW_SHUFFLED && flow != FLOW_UPDATED)
        for (unsigned i = 0; i < in->dst_count; i++)
            taint_remove(taints, site->dst[i], trace->active);
    return taints->count;
}

static void shuffle(ValueSlot *slot, const Sync *sync)
{
    const Site *site = sync->site;
    Taints *taints = &slot->warps[sync->warp].taints;
    const uint32_t *b = (uint32_t *)(sync->banks[site->src[1] & 1] + site->src[1]);
    const uint32_t *c = (uint32_t *)(sync->banks[site->src[2] & 1] + site->src[2]);
    PtxModifier way = shuffle_way(site->origin);
    Taint results[WARP_SIZE];
    Source *fresh;

    FOR_ACTIVE (l, sync->lanes) {
        int32_t from = shuffle_source(way, l, b[l], c[l]);
        results[l] = taint_of(taints, site->src[0], from < 0 ? l : (unsigned)from);
        if (from < 0 || sync->lanes >> from & 1 || !is_checked(KIND_WARP_SYNC))
            continue;
        uint8_t source = add_source(slot, site, sync->warp * WARP_SIZE + l, &fresh);
        results[l] = (Taint){source == DEFINED ? 0 : 0xf, source | COMPUTED};
        if (fresh)
            fresh->absent_lane = from;
    }
    FOR_ACTIVE (l, sync->lanes)
        taint_set(taints, site->dst[0], l, results[l]);
    *sync->wants_trace = taints->count;
}

static bool is_all_defined(const uint8_t *states, size_t size)
{
    return !size || (states[0] == DEFINED && memcmp(states, states + 1, size - 1) == 0);
}

static void on_sync(void *state, const Sync *sync)
{
    ValueSlot *slot = state;
    Taints *taints = &slot->warps[sync->warp].taints;

    if (sync->kind == SYNC_RELEASE && slot->shared_changed) {
        slot->shared_all_defined = is_all_defined(slot->shared, slot->launch->info->shared_bytes);
        slot->shared_changed = false;
    }
    if (sync->kind != SYNC_COLLECTIVE || flow_of(sync->site->origin) != FLOW_SHUFFLED ||
        (sync->lanes == ALL_LANES && !taints->count))
        return;
    if (sync->banks)
        shuffle(slot, sync);
    else
        taints_clear(taints);
}

ALWAYS_INLINE Mask find_undefined(const Access *access, const uint8_t *states, uint32_t bytes)
{
    static const uint8_t defined[MOST_LANE_BYTES] = {[0 ... MOST_LANE_BYTES - 1] = DEFINED};
    Mask lanes = 0;

    FOR_ACTIVE (l, access->active)
        if (UNLIKELY(memcmp(states + access->offsets[l], defined, bytes) != 0))
            lanes |= lane_bit(l);
    return lanes;
}

/* The bytes that a contiguous access covers, if its lanes have no gaps; else zero. */
static size_t unbroken_bytes(const Access *access)
{
    return access->contiguous && !(access->active & (access->active + 1))
               ? count_lanes(access->active) * access->bytes
               : 0;
}

static Mask undefined_lanes(const Access *access, const uint8_t *states)
{
    size_t unbroken = unbroken_bytes(access);

    if (unbroken && is_all_defined(states + access->offsets[0], unbroken))
        return 0;
    return access->bytes == 4 ? find_undefined(access, states, 4)
           : access->bytes == 8
               ? find_undefined(access, states, 8)
               : find_undefined(access, states, MIN(access->bytes, MOST_LANE_BYTES));
}

static void define(const Access *access, uint8_t *states)
{
    size_t unbroken = unbroken_bytes(access);

    if (unbroken)
        memset(states + access->offsets[0], DEFINED, unbroken);
    else if (access->bytes == 4)
        FOR_ACTIVE (l, access->active)
            memset(states + access->offsets[l], DEFINED, 4);
    else
        FOR_ACTIVE (l, access->active)
            memset(states + access->offsets[l], DEFINED, access->bytes);
}

static Taint read_taint(ValueSlot *slot, const Access *access, unsigned lane, const uint8_t *states,
                        unsigned size)
{
    Taint taint = {0};
    Source *fresh;

    for (unsigned byte = 0; byte < size; byte++) {
        taint.bytes |= (states[byte] != DEFINED) << byte;
        taint.state = states[byte] != DEFINED ? MAX(taint.state, states[byte]) : taint.state;
    }
    if (!taint.bytes || taint.state != NEVER_WRITTEN)
        return taint;
    /* Their merges read past the end of their own scratch, and compare what they find to no effect.
     */
    if (access->space != SPACE_GLOBAL && is_in_algorithm_library(access->site))
        return (Taint){0};
    taint.state = add_source(slot, access->site, access->warp * WARP_SIZE + lane, &fresh);
    if (fresh)
        fresh->place = place_of(access, lane);
    return taint.state == DEFINED ? (Taint){0} : taint;
}

/* Which bytes reach which result depends on the format, so only a wholly unwritten texel counts. */
static void load_texels(ValueSlot *slot, const Access *access, const uint8_t *states)
{
    FOR_ACTIVE (l, undefined_lanes(access, states)) {
        const uint8_t *texel = states + access->offsets[l];
        if (memchr(texel, DEFINED, access->bytes))
            continue;
        Taint taint = read_taint(slot, access, l, texel, 1);
        for (unsigned i = 0;
             taint.bytes && i < MIN(access->site->origin->dst_count, TEXEL_CHANNELS); i++)
            taint_set(&slot->warps[access->warp].taints, access->site->dst[i], l,
                      (Taint){0xf, taint.state});
    }
}

static void load(ValueSlot *slot, const Access *access, const uint8_t *states)
{
    const PtxInsn *in = access->site->origin;
    bool to_registers = flow_of(in) == FLOW_LOADED;

    FOR_ACTIVE (l,
                to_registers || flow_of(in) == FLOW_PRINTED ? undefined_lanes(access, states) : 0) {
        unsigned count = to_registers ? in->dst_count : 1, size = access->bytes / count;
        for (unsigned i = 0; i < count; i++) {
            Taint taint =
                read_taint(slot, access, l, states + access->offsets[l] + (size_t)i * size, size);
            if (to_registers)
                taint_set(&slot->warps[access->warp].taints, access->site->dst[i], l, taint);
            else if (taint.bytes)
                add_use(slot, taint.state, access->site, USE_OUTPUT);
        }
    }
}

static void store_taint(ValueSlot *slot, const Access *access, Taint taint, uint8_t *states,
                        unsigned size)
{
    bool global = access->space == SPACE_GLOBAL;

    taint.bytes &= (1U << size) - 1;
    if (global && taint.bytes && taint.state & COMPUTED)
        add_use(slot, taint.state, access->site, USE_RESULT);
    else if (states)
        FOR_ACTIVE (byte, taint.bytes)
            states[byte] = global ? NEVER_WRITTEN : taint.state;
    if (access->space == SPACE_SHARED && taint.bytes)
        slot->shared_all_defined = false;
}

static void store(ValueSlot *slot, const Access *access, uint8_t *states)
{
    const Taints *taints = &slot->warps[access->warp].taints;
    const Site *site = access->site;
    unsigned count = taints->count && flow_of(site->origin) == FLOW_STORED
                         ? insn_sources_at(site->origin, 1)
                         : 0;

    if (states && !(access->space == SPACE_SHARED && slot->shared_all_defined))
        define(access, states);
    for (unsigned i = 0; i < count; i++) {
        unsigned size = access->bytes / count;
        FOR_ACTIVE (l, tainted_lanes(taints, site->src[1 + i]) & access->active)
            store_taint(slot, access, taint_of(taints, site->src[1 + i], l),
                        states ? states + access->offsets[l] + (size_t)i * size : NULL, size);
    }
}

/* A copy that is partly filled with zeros reads byte by byte, and is not followed. */
static void begin_copy(ValueSlot *slot, const Access *access, const uint8_t *states)
{
    Mask undefined = states && access->bytes > 1 ? undefined_lanes(access, states) : 0;

    slot->copying = (slot->copying & ~access->active) | undefined;
    FOR_ACTIVE (l, undefined)
        for (unsigned byte = 0; byte < access->bytes; byte++)
            slot->copied[l][byte] =
                read_taint(slot, access, l, states + access->offsets[l] + byte, 1);
}

static void end_copy(ValueSlot *slot, const Access *access, uint8_t *states)
{
    store(slot, access, states);
    FOR_ACTIVE (l, slot->copying & access->active)
        for (unsigned byte = 0; byte < access->bytes; byte++)
            store_taint(slot, access, slot->copied[l][byte],
                        states ? states + access->offsets[l] + byte : NULL, 1);
    slot->copying &= ~access->active;
}

static void update(ValueSlot *slot, const Access *access, uint8_t *states)
{
    Taints *taints = &slot->warps[access->warp].taints;
    const Site *site = access->site;
    bool replaces = insn_has(site->origin, MOD_EXCH);
    unsigned size = MIN(access->bytes, 8);

    if (flow_of(site->origin) != FLOW_UPDATED) {
        store(slot, access, states);
        return;
    }
    Mask operands = tainted_lanes(taints, site->src[1]) & access->active,
         stale = states ? undefined_lanes(access, states) : 0;
    FOR_ACTIVE (l, operands | stale) {
        uint8_t *at = states ? states + access->offsets[l] : NULL;
        Taint old = at && !replaces ? read_taint(slot, access, l, at, size) : (Taint){0};
        Taint result = old.bytes ? old : taint_of(taints, site->src[1], l);
        if (at)
            memset(at, DEFINED, access->bytes);
        store_taint(slot, access, (Taint){result.bytes ? UINT8_MAX : 0, result.state | !replaces},
                    at, size);
        taint_set(taints, site->origin->dst_count ? site->dst[0] : 0, l, old);
    }
    if (site->origin->dst_count)
        taint_remove(taints, site->dst[0], access->active & ~(operands | stale));
}

static uint8_t *states_of(ValueSlot *slot, const Access *access)
{
    WarpValues *warp = &slot->warps[access->warp];
    bool stores = access->kind != ACCESS_LOAD;

    if (access->space == SPACE_SHARED) {
        slot->shared_changed |= stores;
        /* What cooperative groups keep there starts as zero on a card. */
        if (!slot->shared_all_defined && access->object->name &&
            strcmp(access->object->name, RESERVED_SHARED_NAME) == 0)
            return NULL;
        return slot->shared_all_defined && !stores ? NULL : slot->shared;
    }
    if (access->space == SPACE_LOCAL) {
        warp->has_stored |= stores;
        return warp->stacks;
    }
    uint8_t *states = definedness_for_launch(access->allocation, slot->launch->info->serial);
    return states ? states + access->base : NULL;
}

static Wishes on_access(void *state, const Access *access)
{
    ValueSlot *slot = state;
    uint8_t *states = states_of(slot, access);
    Flow flow = flow_of(access->site->origin);
    bool copies = flow == FLOW_COPIED;

    if (copies && access->kind == ACCESS_LOAD)
        begin_copy(slot, access, states);
    else if (copies && access->kind == ACCESS_STORE)
        end_copy(slot, access, states);
    else if (access->kind == ACCESS_STORE)
        store(slot, access, states);
    else if (access->kind == ACCESS_ATOMIC)
        update(slot, access, states);
    else if (states && flow == FLOW_FETCHED)
        load_texels(slot, access, states);
    else if (states)
        load(slot, access, states);
    return slot->warps[access->warp].taints.count ? WISH_TRACE : WISH_NOTHING;
}

static void begin_block(void *state, uint64_t block)
{
    ValueSlot *slot = state;
    const LaunchInfo *info = slot->launch->info;

    slot->block = block;
    slot->source_count = slot->copying = 0;
    slot->shared_all_defined = slot->shared_changed = false;
    memset(slot->shared, NEVER_WRITTEN, info->shared_bytes);
    for (WarpValues *warp = slot->warps; warp < slot->warps + info->warp_count; warp++) {
        taints_clear(&warp->taints);
        if (warp->has_stored)
            memset(warp->stacks, NEVER_WRITTEN, (size_t)WARP_SIZE * info->stack_bytes);
        warp->has_stored = false;
    }
}

static void *open_slot(void *state)
{
    const LaunchInfo *info = ((ValueLaunch *)state)->info;
    size_t head = sizeof(ValueSlot) + info->warp_count * sizeof(WarpValues),
           stacks = (size_t)WARP_SIZE * info->stack_bytes;
    ValueSlot *slot = calloc(1, head + info->shared_bytes + info->warp_count * stacks);

    if (!slot)
        return NULL;
    slot->launch = state;
    slot->shared = (uint8_t *)slot + head;
    for (uint32_t i = 0; i < info->warp_count; i++) {
        slot->warps[i].taints.kernel = info->kernel;
        slot->warps[i].stacks = slot->shared + info->shared_bytes + i * stacks;
    }
    return slot;
}

static void close_slot(void *launch, void *state)
{
    ValueSlot *slot = state;

    occurrences_merge(&slot->launch->occurrences, &slot->occurrences);
    for (uint32_t i = 0; i < slot->launch->info->warp_count; i++)
        free(slot->warps[i].taints.registers);
    free(slot->sources);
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

    occurrences_report(&launch->occurrences, report_undefined_use, (void *)launch->info);
    free(launch);
}

static const Observer kernel_events = {
    .name = "uninitialized",
    .spaces = 1 << SPACE_GLOBAL | 1 << SPACE_SHARED | 1 << SPACE_LOCAL,
    .begin_launch = begin_launch,
    .open_slot = open_slot,
    .begin_block = begin_block,
    .access = on_access,
    .step = on_step,
    .sync = on_sync,
    .close_slot = close_slot,
    .end_launch = end_launch,
};

const Checker value_checker = {&kernel_events, &definedness_observer};
