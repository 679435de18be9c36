/* What each access costs the card. */
#include "profile/counting.h"
#include "ptx/warpgroup.h"

enum { GLOBAL_ALIGN = 256 };

/* Only these wait for each other at one address: a warp's lanes look at an mbarrier together. */
static bool is_atomic(const Access *access)
{
    return access->kind == ACCESS_ATOMIC && insn_category(access->site->origin) == CATEGORY_ATOMIC;
}

static Channel channel_of(const Access *access)
{
    return access->space == SPACE_SHARED                 ? CHANNEL_SHARED
           : access->space == SPACE_LOCAL                ? CHANNEL_LOCAL
           : access->allocation->kind == MEMORY_CONSTANT ? CHANNEL_CONSTANT
                                                         : CHANNEL_GLOBAL;
}

/* The compilers for 1.x merged nothing. */
static Merge merge_of(const CounterSlot *slot, const Access *access)
{
    return slot->launch->info->card->major > 1 ? slot->plan[access->site->index].merge : (Merge){0};
}

/* The access as the card would make it. */
static void pattern_of(const CounterSlot *slot, const Access *restrict access,
                       Pattern *restrict pattern)
{
    Merge merge = merge_of(slot, access);
    uint32_t stack = access->space == SPACE_LOCAL ? slot->launch->info->stack_bytes : 0;
    uint32_t shift =
        access->allocation ? access->allocation->address % GLOBAL_ALIGN : 0U - merge.shift;

    pattern->active = access->active;
    pattern->bytes = merge.bytes ? merge.bytes : access->bytes;
    pattern->is_load = access->kind == ACCESS_LOAD;
    FOR_LANES (lane)
        pattern->offsets[lane] = access->offsets[lane] + shift;
    for (unsigned lane = 0; stack && lane < WARP_SIZE; lane++)
        pattern->offsets[lane] -= lane * stack;
}

static void list_sectors(LastAccess *shape, const Pattern *pattern)
{
    uint32_t first = pattern->offsets[first_lane(pattern->active)] / SECTOR_BYTES;

    shape->sector_count =
        distinct_units(pattern, pattern->active, SECTOR_BYTES, (uint32_t *)shape->sectors);
    FOR_LANES (i)
        shape->sectors[i] = (int32_t)(shape->sectors[i] - first);
}

static Cost cost_of(const Card *card, Channel channel, const Pattern *pattern, unsigned sectors)
{
    uint32_t addresses[WARP_SIZE];

    return channel == CHANNEL_SHARED   ? shared_wavefronts(card, pattern)
           : channel == CHANNEL_GLOBAL ? sector_cost(card, pattern, sectors)
           : channel == CHANNEL_LOCAL
               ? local_sectors(pattern)
               : (Cost){distinct_units(pattern, pattern->active, 1, addresses), 1};
}

__attribute__((noinline)) static void learn_access(CounterSlot *slot, Probe *restrict probe,
                                                   const Access *restrict access, Channel channel)
{
    LastAccess *shape = &probe->last;
    uint32_t origin = access->offsets[first_lane(access->active)], addresses[WARP_SIZE];
    Pattern pattern;

    pattern_of(slot, access, &pattern);
    FOR_LANES (lane)
        shape->steps[lane] = access->offsets[lane] - origin;
    if ((Mask)shape->key != access->active)
        FOR_LANES (lane)
            shape->active[lane] = -(access->active >> lane & 1);
    shape->contiguous = access->contiguous;
    shape->wavefronts = 0;
    slot->collided = NULL;
    if (channel == CHANNEL_GLOBAL)
        list_sectors(shape, &pattern);
    shape->cost = cost_of(slot->launch->info->card, channel, &pattern, shape->sector_count);
    /* The copy engine and the tensor cores have no lanes to conflict, and no advice would help. */
    if (access->async)
        shape->cost.ideal = shape->cost.actual =
            channel == CHANNEL_SHARED ? shape->cost.ideal : shape->cost.actual;
    if (is_atomic(access))
        shape->collisions =
            count_lanes(pattern.active) - distinct_units(&pattern, pattern.active, 1, addresses);
    bool is_copy = channel == CHANNEL_SHARED &&
                   (access->async || insn_category(access->site->origin) == CATEGORY_ASYNC_COPY);
    probe->kinds[channel] = is_copy ? ACCESS_ASYNC_COPY : (int)access->kind;
    if ((int)channel < SAMPLED_CHANNELS &&
        sample_beats(shape->cost, slot->block, &probe->worst[channel]))
        probe->worst[channel] = (Sample){pattern, shape->cost, slot->block};
}

static bool has_steps(const LastAccess *shape, const Access *access, uint32_t origin)
{
    uint32_t differences = 0;

    if (shape->contiguous && access->contiguous)
        return true;
    FOR_LANES (lane)
        differences |=
            ((access->offsets[lane] - origin) ^ shape->steps[lane]) & shape->active[lane];
    return !differences;
}

__attribute__((noinline)) static void keep_for_replay(CounterSlot *slot, const Access *access)
{
    Pattern pattern;

    slot->replays_left--;
    pattern_of(slot, access, &pattern);
    tally_add_replay(slot->launch->plan->tally, &pattern, access->bytes);
}

/* A copy's map and mbarrier are not its data, and a warpgroup reads B once for its four warps. */
static bool is_free(const Access *access)
{
    const PtxInsn *in = access->site->origin;

    if (LIKELY(!access->async))
        return insn_is_async(in) && in->op != OP_cp_async;
    return in->op == OP_wgmma && access->part >= MOST_OPERAND_PIECES &&
           access->warp % WARPGROUP_WARPS;
}

/* A card stores a box once, if several lanes ask for the same, as all of a warp do in CUTLASS. */
static bool repeats_tensor_store(Probe *probe, const Access *access)
{
    const PtxInsn *in = access->site->origin;
    LastCopy *last =
        &probe->copies[access->space == SPACE_SHARED ? CHANNEL_SHARED : CHANNEL_GLOBAL];
    uint32_t offset = access->offsets[first_lane(access->active)];
    Mask issuer = access->async->issuers;

    if (in->op != OP_cp_tensor || insn_space(in) == SPACE_SHARED)
        return false;
    if (issuer != last->issuer)
        *last = (LastCopy){issuer, offset,
                           last->issuer && issuer > last->issuer && offset == last->offset};
    return last->is_repeat;
}

__attribute__((noinline)) static void follow_reuse(CounterSlot *slot, Probe *probe,
                                                   const Access *access, uint64_t address)
{
    LastAccess *shape = &probe->last;
    Pattern pattern;

    if (!shape->wavefronts) {
        pattern_of(slot, access, &pattern);
        shape->wavefronts = cache_wavefronts(slot->launch->info->card, &pattern);
    }
    reuse_add(
        &slot->recorder.reuse, &probe->seen.reuse,
        &(Request){access->warp,
                   access->continues || access->part ? 0 : slot->plan[access->site->index].ticks,
                   shape->wavefronts, access->is_range, address / SECTOR_BYTES, shape->sectors,
                   shape->sector_count});
}

/* How often such an access is repeated depends on the schedule. */
static bool spins(const CounterSlot *slot, const Access *access)
{
    return is_spinning(slot->launch->plan->code.sites[access->site->index].loop);
}

/* Returns how many of its sectors no such access had touched. */
static unsigned count_global(CounterSlot *slot, Probe *probe, const Access *access,
                             uint64_t address)
{
    const Allocation *allocation = access->allocation;
    SiteAccesses *seen = &probe->seen;

    if (UNLIKELY(seen->buffer.address != allocation->address))
        note_buffer(seen, (Buffer){allocation->address, allocation->size, allocation->kind});
    if (access->kind == ACCESS_STORE)
        slot->tries[access->warp].lanes = 0;
    seen->global_kind = access->kind;
    seen->global_bytes += slot->weight * count_lanes(access->active) * access->bytes;
    if (UNLIKELY(slot->recorder.follows) && !spins(slot, access))
        follow_reuse(slot, probe, access, address);
    return footprint_add(&slot->view, access->kind, address / SECTOR_BYTES, probe->last.sectors,
                         probe->last.sector_count);
}

/* A warp that tries a lock again, and has done nothing since, has only waited. */
static void count_contest(CounterSlot *slot, const Access *access, uint64_t address)
{
    LastTry *last = &slot->tries[access->warp];

    if (!is_contested(&slot->launch->plan->code, access->site->index)) {
        last->lanes = 0;
    } else if (!spins(slot, access) || last->address != address || last->lanes != access->active) {
        *last = (LastTry){address, access->active};
        add_contested_spots(slot->recorder.hot_spots, &slot->collisions, address);
    }
}

static void count_contention(CounterSlot *slot, Probe *probe, const Access *access,
                             uint64_t address)
{
    Operation operation = slot->launch->plan->code.sites[access->site->index].operation;
    bool is_shared = access->space == SPACE_SHARED;
    Pattern pattern;

    if (slot->collided != probe) {
        pattern_of(slot, access, &pattern);
        pattern.active &= operation == OPERATION_COMBINED_ATOMIC ? -pattern.active : ALL_LANES;
        if (is_shared)
            find_shared_collisions(&pattern, operation == OPERATION_RETRIED_ATOMIC,
                                   &slot->collisions);
        else
            find_global_collisions(&pattern, &slot->collisions);
        slot->collided = probe;
    }
    probe->seen.atomic_passes[is_shared ? CHANNEL_SHARED : CHANNEL_GLOBAL] +=
        slot->weight * slot->collisions.passes;
    if (is_shared) {
        add_shared_spots(slot->recorder.hot_spots, &slot->collisions, address, slot->weight);
        return;
    }
    if (!spins(slot, access))
        add_global_spots(slot->recorder.hot_spots, &slot->collisions, address,
                         !type_is_integer(access->site->origin->types[0]));
    count_contest(slot, access, address);
}

Wishes count_access(void *state, const Access *access)
{
    CounterSlot *slot = state;
    uint32_t number = slot->plan[access->site->index].probe;

    if (!number || merge_of(slot, access).absorbed || is_free(access))
        return WISH_NOTHING;
    Probe *probe = &slot->probes[number];
    if (UNLIKELY(access->async) && repeats_tensor_store(probe, access))
        return WISH_NOTHING;
    LastAccess *shape = &probe->last;
    Channel channel = channel_of(access);
    uint32_t origin = access->offsets[first_lane(access->active)], fresh = 0;
    uint64_t address =
        origin + (access->allocation ? access->allocation->address + access->base : 0);
    uint64_t phase = address & (slot->launch->periods[channel] - 1);
    uint64_t key = access->active | (phase << 16 | access->bytes << 2 | channel) << WARP_SIZE;

    if (UNLIKELY(key != shape->key || !has_steps(shape, access, origin))) {
        learn_access(slot, probe, access, channel);
        shape->key = key;
    }
    probe->seen.traffic[channel].requests += access->continues ? 0 : slot->weight;
    probe->seen.traffic[channel].cost += slot->weight * shape->cost.actual;
    probe->seen.traffic[channel].ideal += slot->weight * shape->cost.ideal;
    if (channel == CHANNEL_GLOBAL)
        slot->sectors += fresh = count_global(slot, probe, access, address);
    else if (UNLIKELY(slot->replays_left) && channel == CHANNEL_SHARED && !access->async)
        keep_for_replay(slot, access);
    if (is_atomic(access)) {
        probe->atomics.lanes += slot->weight * count_lanes(access->active);
        probe->atomics.collisions += slot->weight * shape->collisions;
        probe->atomics.sectors += fresh;
        count_contention(slot, probe, access, address);
    }
    return WISH_NOTHING;
}

void count_extent(void *state, const Site *site, Allocation *allocation, uint64_t from, uint64_t to)
{
    CounterSlot *slot = state;

    if (from < to && allocation->kind != MEMORY_CONSTANT && slot->plan[site->index].probe)
        slot->sectors +=
            footprint_add_run(&slot->view, ACCESS_LOAD, (allocation->address + from) / SECTOR_BYTES,
                              DIVIDE_UP(allocation->address + to, SECTOR_BYTES));
}
