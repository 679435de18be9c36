/* The observer that counts each instruction, and adds up a launch. */
#include "profile/counting.h"
#include "profile/observers.h"

#include <stdlib.h>

/* The shared accesses of a few blocks are kept, to try other layouts on. */
enum { REPLAYED_LAUNCHES = 16, REPLAYS_IN_A_BLOCK = 1 << 15 };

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
    .extent = count_extent,
    .add_steps = add_steps,
    .warp_times = warp_times,
    .attention = attention,
    .review = review,
    .repeat = repeat,
    .close_slot = close_slot,
    .end_launch = end_launch,
};

const HostObserver counter_host_observer = {
    .launch_accepted = plan_launch, .copied = tally_add_copy, .routine_ran = tally_add_routine};
