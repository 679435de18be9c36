/* Counts each instruction, and what each access costs the card. */
#include "profile/footprint.h"
#include "profile/observers.h"
#include "profile/tally.h"
#include "ptx/warpgroup.h"

#include <stdlib.h>

/* The shared accesses of a few blocks are kept, to try other layouts on. */
enum { REPLAYED_LAUNCHES = 16, REPLAYS_IN_A_BLOCK = 1 << 15 };
enum { GLOBAL_ALIGN = 256 };

typedef struct {
    const LaunchInfo *info;
    const Plan *plan;
    uint32_t periods[CHANNEL_COUNT];
    bool replays;
    Recording recording;
    uint64_t sectors; /* in its footprint */
    Counts counts;
} Counting;

/* A site mostly repeats its last access, moved along; then the cost is known already. */
typedef struct {
    uint64_t key;
    bool contiguous;
    uint32_t steps[WARP_SIZE], active[WARP_SIZE]; /* from the first lane; all ones or zero */
    Cost cost;
    uint32_t collisions;
    uint32_t wavefronts; /* of the cache; zero until they are needed */
    unsigned sector_count;
    int32_t sectors[WARP_SIZE]; /* from the first lane's */
} LastAccess;

/* One site's accesses. */
typedef struct {
    LastAccess last;
    SiteAccesses seen;
    int kinds[CHANNEL_COUNT];
    Atomics atomics;
    Sample worst[SAMPLED_CHANNELS];
} Probe;

typedef struct {
    Counting *launch;
    const SitePlan *plan;
    uint64_t block, sectors;
    uint64_t weight; /* the accesses that each stands for */
    unsigned replays_left;
    Mask running; /* at the last instruction */
    unsigned idle_lanes;
    FootprintView view;
    Recorder recorder;
    const WarpTime *site_times;
    Collisions collisions; /* of the last atomic that was learnt */
    const Probe *collided; /* and whose that was */
    Probe *probes;
    Steps steps[];
} CounterSlot;

/* Only these wait for each other at one address: a warp's lanes look at an mbarrier together. */
static bool is_atomic(const Access *access)
{
    return access->kind == ACCESS_ATOMIC && insn_category(access->site->origin) == CATEGORY_ATOMIC;
}

static void *begin_launch(const LaunchInfo *info)
{
    const Plan *plan = plan_of(info->kernel);
    Counting *launch = plan ? malloc(sizeof *launch) : NULL;

    if (!launch)
        return NULL;
    *launch = (Counting){info,
                         plan,
                         {shared_period(info->card), global_period(info->card), BANK_BYTES, 1},
                         plan->tally->launches < REPLAYED_LAUNCHES};
    tallies_lock();
    KernelNeeds needs = plan->tally->needs;
    tallies_unlock();
    if (recording_open(&launch->recording, info, plan, needs))
        return launch;
    recording_close(&launch->recording);
    free(launch);
    return NULL;
}

static void narrow_interests(void *launch, Interests *interests)
{
    interests->period = ((const Counting *)launch)->periods[CHANNEL_GLOBAL];
    interests->site_times = ((const Counting *)launch)->plan->site_times;
    interests->judges_episodes = true;
}

static void *open_slot(void *state)
{
    Counting *launch = state;
    uint32_t sites = launch->info->kernel->site_count;
    CounterSlot *slot =
        calloc(1, sizeof *slot + sites * sizeof(Steps) + launch->plan->probe_count * sizeof(Probe));

    if (!slot || !recorder_open(&slot->recorder, &launch->recording)) {
        free(slot);
        return NULL;
    }
    slot->launch = launch;
    slot->weight = 1;
    slot->plan = launch->plan->sites;
    slot->site_times = launch->plan->site_times;
    slot->view.footprint = &launch->recording.footprint;
    slot->probes = (Probe *)(slot->steps + sites);
    return slot;
}

static uint64_t era_of(const CounterSlot *slot, uint64_t block)
{
    return UINT64_C(1) << block / slot->launch->recording.era_blocks;
}

static Attention attention(void *state, uint64_t block)
{
    CounterSlot *slot = state;

    return (slot->view.era != era_of(slot, block) ? ATTEND_TO_ARREARS : ATTEND_AS_USUAL) |
           (recording_follows(&slot->launch->recording, block) ? ATTEND_TO_EVERY_LOAD
                                                               : ATTEND_AS_USUAL);
}

static WarpTime *warp_times(void *slot)
{
    return ((CounterSlot *)slot)->recorder.warp_times;
}

static void begin_block(void *state, uint64_t block)
{
    CounterSlot *slot = state;
    uint64_t last = volume(slot->launch->info->grid) - 1;
    bool chosen = slot->launch->replays && (block == 0 || block == last / 2 || block == last);

    slot->block = block;
    slot->view.era = era_of(slot, block);
    slot->recorder.follows = recording_follows(&slot->launch->recording, block);
    slot->replays_left = chosen ? REPLAYS_IN_A_BLOCK : 0;
}

__attribute__((noinline)) static bool count_departure(CounterSlot *slot, Steps *steps,
                                                      const Trace *trace)
{
    if (slot->running != trace->running)
        slot->idle_lanes = count_lanes(~trace->running);
    slot->running = trace->running;
    steps->idle_lanes += slot->idle_lanes;
    if (trace->active && trace->active != trace->running) {
        steps->guarded_lanes += count_lanes(trace->running & ~trace->active);
        steps->splits++;
    } else if (!trace->active) {
        steps->guarded_lanes += WARP_SIZE - slot->idle_lanes;
    }
    return true;
}

/* The same lanes mostly run one instruction after another, and need not be counted again. */
static bool count_step(void *state, const Trace *trace)
{
    CounterSlot *slot = state;
    Steps *steps = &slot->steps[trace->site->index];

    steps->runs++;
    slot->recorder.warp_times[trace->warp].cycles += slot->site_times[trace->site->index].cycles;
    slot->recorder.warp_times[trace->warp].waits += slot->site_times[trace->site->index].waits;
    if (UNLIKELY(trace->running != slot->running || trace->active != slot->running))
        return count_departure(slot, steps, trace);
    steps->idle_lanes += slot->idle_lanes;
    return true;
}

static void add_site_steps(Steps *steps, const Steps *more)
{
    steps->runs += more->runs;
    steps->idle_lanes += more->idle_lanes;
    steps->guarded_lanes += more->guarded_lanes;
    steps->splits += more->splits;
}

static void add_steps(void *slot, const Site *site, const Steps *more)
{
    add_site_steps(&((CounterSlot *)slot)->steps[site->index], more);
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

/* Returns how many of its sectors no such access had touched. */
static unsigned count_global(CounterSlot *slot, Probe *probe, const Access *access,
                             uint64_t address)
{
    const Allocation *allocation = access->allocation;
    SiteAccesses *seen = &probe->seen;

    if (UNLIKELY(seen->buffer.address != allocation->address))
        note_buffer(seen, (Buffer){allocation->address, allocation->size, allocation->kind});
    seen->global_kind = access->kind;
    seen->global_bytes += slot->weight * count_lanes(access->active) * access->bytes;
    if (UNLIKELY(slot->recorder.follows))
        follow_reuse(slot, probe, access, address);
    return footprint_add(&slot->view, access->kind, address / SECTOR_BYTES, probe->last.sectors,
                         probe->last.sector_count);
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
    if (is_shared)
        add_shared_spots(slot->recorder.hot_spots, &slot->collisions, address, slot->weight);
    else
        add_global_spots(slot->recorder.hot_spots, &slot->collisions, address,
                         !type_is_integer(access->site->origin->types[0]),
                         is_contested(&slot->launch->plan->code, access->site->index));
}

static Wishes count_access(void *state, const Access *access)
{
    CounterSlot *slot = state;
    uint32_t number = slot->plan[access->site->index].probe;

    if (!number || merge_of(slot, access).absorbed || is_free(access))
        return WISH_NOTHING;
    Probe *probe = &slot->probes[number];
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

/* A block whose accesses are kept must be heard in full. */
static Review review(void *slot)
{
    return ((CounterSlot *)slot)->replays_left ? REVIEW_EVENTFUL | REVIEW_UNFINISHED
                                               : REVIEW_ROUTINE;
}

static void repeat(void *slot, uint64_t times)
{
    ((CounterSlot *)slot)->weight = times;
}

static void add_extent(void *state, const Site *site, Allocation *allocation, uint64_t from,
                       uint64_t to)
{
    CounterSlot *slot = state;

    if (from < to && allocation->kind != MEMORY_CONSTANT && slot->plan[site->index].probe)
        slot->sectors +=
            footprint_add_run(&slot->view, ACCESS_LOAD, (allocation->address + from) / SECTOR_BYTES,
                              DIVIDE_UP(allocation->address + to, SECTOR_BYTES));
}

static void end_block(void *state)
{
    CounterSlot *slot = state;

    recorder_end_block(&slot->recorder, slot->block);
    /* What is told between blocks was told in an earlier one too. */
    slot->block = UINT64_MAX;
    slot->replays_left = 0;
}

static void add_to_counts(Counts *counts, const SitePlan *site, const Steps *steps)
{
    uint64_t running = steps->runs * WARP_SIZE - steps->idle_lanes;

    counts->instructions[site->mix] += steps->runs;
    counts->running_lanes += running;
    if (site->flops)
        counts->flops[site->mix] += (running - steps->guarded_lanes) * site->flops;
    if (site->branches) {
        counts->branches += steps->runs;
        counts->divergent_branches += steps->splits;
    }
}

static void add_probe(Counts *sum, const Probe *probe)
{
    Counts counts = {.atomics = probe->atomics};

    for (Channel channel = 0; channel < CHANNEL_COUNT; channel++)
        counts.traffic[channel][probe->kinds[channel]] = probe->seen.traffic[channel];
    counts_add(sum, &counts);
}

static void add_site(Counting *launch, const SitePlan *site, const Steps *steps, const Probe *probe)
{
    LineTally *line = site->line;

    add_to_counts(&launch->counts, site, steps);
    add_to_counts(&line->counts, site, steps);
    if (!site->probe)
        return;
    add_probe(&launch->counts, probe);
    add_probe(&line->counts, probe);
    for (int channel = 0; channel < SAMPLED_CHANNELS; channel++)
        if (sample_beats(probe->worst[channel].cost, probe->worst[channel].block,
                         &line->worst[channel]))
            line->worst[channel] = probe->worst[channel];
}

static void close_slot(void *launch_state, void *state)
{
    Counting *launch = launch_state;
    CounterSlot *slot = state;

    tallies_lock();
    for (uint32_t i = 0; i < launch->info->kernel->site_count; i++)
        if (slot->steps[i].runs && slot->plan[i].counted)
            add_site(launch, &slot->plan[i], &slot->steps[i], &slot->probes[slot->plan[i].probe]);
    tallies_unlock();
    for (uint32_t i = 0; i < launch->info->kernel->site_count; i++)
        add_site_steps(&launch->recording.steps[i], &slot->steps[i]);
    for (uint32_t i = 1; i < launch->plan->probe_count; i++)
        add_site_accesses(&launch->recording.accesses[i], &slot->probes[i].seen);
    recorder_close(&slot->recorder);
    launch->sectors += slot->sectors;
    free(slot);
}

static void end_launch(void *state)
{
    Counting *launch = state;

    tally_add_launch(&launch->recording, &launch->counts, launch->sectors * SECTOR_BYTES);
    recording_close(&launch->recording);
    free(launch);
}

const Observer counter_observer = {
    .name = "counters",
    .spaces = 1 << SPACE_GLOBAL | 1 << SPACE_SHARED | 1 << SPACE_LOCAL,
    .traces_every_warp = true,
    .begin_launch = begin_launch,
    .open_slot = open_slot,
    .narrow_interests = narrow_interests,
    .begin_block = begin_block,
    .access = count_access,
    .step = count_step,
    .end_block = end_block,
    .extent = add_extent,
    .add_steps = add_steps,
    .warp_times = warp_times,
    .attention = attention,
    .review = review,
    .repeat = repeat,
    .close_slot = close_slot,
    .end_launch = end_launch,
};

const HostObserver counter_host_observer = {.launch_accepted = plan_launch,
                                            .transferring = tally_add_copy};
