/* Spreads a launch's blocks over threads. Blocks start in index order. A worker runs one at a time,
 * and takes on more only while all that it has are waiting, as grid.sync() makes them. In a
 * launch with clusters, each "block" here is a whole cluster. */
#include "base/clock.h"
#include "vm/float_control.h"
#include "vm/schedule/pool.h"
#include "vm/schedule/watch.h"
#include "vm/tier/tier.h"

#include <stdlib.h>

enum {
    HELPERS_AFTER_NS = 30 * NS_PER_US,
    PATIENCE_NS = 20 * NS_PER_MS,
    NAP_NS = 200 * NS_PER_US,
    HELPERS_AT_ONCE = 8192, /* warp instructions, if there were no loops */
    LARGEST_CLAIM = 64,
    BUSY_TURNS_BEFORE_ADMITTING = 256,
    SEEDED_RESIDENTS = 4,
    TURNS_BETWEEN_ACCOUNTS = 16,
    FORECAST_AFTER_NS = 2 * NS_PER_MS,
};

typedef struct {
    _Alignas(64) Block *resident, *vacant;
    uint64_t resident_count;
    uint64_t next, end; /* the blocks that it has claimed */
    unsigned fruitless_turns;
    Watch watch;
} Worker;

struct Scheduler {
    Job job;
    Launch *launch;
    Variant *variant;
    uint64_t block_count;
    _Atomic uint64_t most_resident; /* zero until it matters */
    unsigned width;
    bool has_requested_helpers;
    _Atomic unsigned helper_count;
    _Atomic bool spun;
    _Alignas(64) _Atomic uint64_t next_block, resident_count;
    Worker workers[];
};

static _Atomic uint32_t *shown_percent;

void launches_show_percent(_Atomic uint32_t *percent)
{
    shown_percent = percent;
}

static void show_progress(const Scheduler *scheduler, uint64_t started)
{
    uint32_t percent = (uint32_t)(100.0 * (double)started / (double)scheduler->block_count);

    if (atomic_load_explicit(shown_percent, memory_order_relaxed) != percent)
        atomic_store_explicit(shown_percent, percent, memory_order_relaxed);
}

static bool claim(Scheduler *scheduler, Worker *worker)
{
    uint64_t taken = atomic_load_explicit(&scheduler->next_block, memory_order_relaxed);

    if (taken >= scheduler->block_count)
        return false;
    if (shown_percent)
        show_progress(scheduler, taken);
    /* A block may wait for any before it, so none of those may sit unstarted in a claim. */
    uint64_t share = (scheduler->block_count - taken) / 8 / scheduler->width;
    uint64_t count =
        scheduler->launch->info.kernel->communicates ? 1 : MIN(share + 1, LARGEST_CLAIM);
    worker->next = atomic_fetch_add_explicit(&scheduler->next_block, count, memory_order_relaxed);
    worker->end = MIN(worker->next + count, scheduler->block_count);
    return worker->next < worker->end;
}

static uint64_t most_resident(Scheduler *scheduler)
{
    const Launch *launch = scheduler->launch;

    if (!scheduler->most_resident)
        scheduler->most_resident =
            DIVIDE_UP(launch->count_resident
                          ? launch->count_resident(launch->function, &launch->info)
                          : card_most_resident_blocks(launch->info.card, launch->info.warp_count),
                      launch->info.cluster_size);
    return scheduler->most_resident;
}

/* Whether the card may be full, as it cannot be while a multiprocessor has no block. Clusters may
 * leave some unused. */
static bool is_crowded(const Scheduler *scheduler)
{
    const LaunchInfo *info = &scheduler->launch->info;

    return info->cluster_size > 1 ||
           atomic_load_explicit(&scheduler->resident_count, memory_order_relaxed) +
                   scheduler->width >
               info->card->multiprocessors;
}

static bool take_place(Scheduler *scheduler)
{
    uint64_t most = most_resident(scheduler), count = scheduler->resident_count;

    while (count < most)
        if (atomic_compare_exchange_weak(&scheduler->resident_count, &count, count + 1))
            return true;
    return false;
}

static uint64_t cluster_at(const Launch *launch, uint64_t turn)
{
    return launches_are_seeded() ? seeded_cluster(launch, turn) : turn;
}

static bool is_passed_over(const Launch *launch, uint64_t turn)
{
    return UNLIKELY(launch->steering) &&
           launch->steering->passes_over(launch->observer_states[launch->steerer],
                                         cluster_at(launch, turn));
}

static Block *next_block(Scheduler *scheduler, Worker *worker)
{
    for (;; worker->next++) {
        if (worker->next >= worker->end && !claim(scheduler, worker))
            return NULL;
        if (!is_passed_over(scheduler->launch, worker->next))
            break;
    }
    if (!worker->vacant && !(worker->vacant = cluster_create(scheduler->launch))) {
        launch_fail(scheduler->launch, FAULT_NO_MEMORY);
        scheduler->next_block = worker->next = scheduler->block_count;
    }
    return worker->vacant;
}

/* Returns whether it has ended already. */
static bool start_cluster(const Scheduler *scheduler, Block *first, uint64_t cluster)
{
    if (UNLIKELY(scheduler->launch->steering))
        choose_steering(first, cluster);
    bool is_interpreted = first->is_steered || launch_is_ending(scheduler->launch);
    return tier_start_block(is_interpreted ? NULL : scheduler->variant, first, cluster);
}

/* Returns the last link, or null if there is no block to start. Compiled code may end it at once.
 */
static Block **admit(Scheduler *scheduler, Worker *worker, Block **last)
{
    const Launch *launch = scheduler->launch;
    bool has_place =
        (worker->next < worker->end || scheduler->next_block < scheduler->block_count) &&
        is_crowded(scheduler);

    if (has_place && !take_place(scheduler)) {
        if (worker->resident || worker->next >= worker->end)
            return NULL;
        has_place = false; /* no other worker can start what this one has claimed */
    }
    Block *block = next_block(scheduler, worker);
    bool stays = block && !start_cluster(scheduler, block, cluster_at(launch, worker->next++));
    if (stays != has_place)
        scheduler->resident_count += stays ? 1 : -1;
    if (!stays)
        return block ? last : NULL;
    worker->vacant = block->next;
    block->next = NULL;
    *last = block;
    worker->resident_count++;
    return &block->next;
}

/* Returns whether any block has started. */
static bool admit_up_to(Scheduler *scheduler, Worker *worker, uint64_t wanted)
{
    Block **link = &worker->resident;
    bool any = false;

    while (*link)
        link = &(*link)->next;
    while (worker->resident_count < wanted && (link = admit(scheduler, worker, link)))
        any = true;
    if (any) {
        worker->fruitless_turns = 0;
        watch_reset(&worker->watch, worker->resident);
    }
    return any;
}

bool scheduler_start_early(Scheduler *scheduler, uint64_t cluster)
{
    Worker *worker = scheduler->workers;
    Block *block = cluster_create(scheduler->launch), **link = &worker->resident;

    if (!block)
        return false;
    while (*link)
        link = &(*link)->next;
    choose_steering(block, cluster);
    cluster_start(*link = block, cluster);
    worker->resident_count++;
    scheduler->resident_count++;
    return true;
}

static BlockState take_turn(Scheduler *scheduler, Block *block)
{
    BlockState state = cluster_run(block);

    if (LIKELY(!launch_is_ending(scheduler->launch)))
        return state;
    bool interrupted = launch_is_interrupted(scheduler->launch);
    /* After a failure, a block that does not end may be waiting for a thread that has stopped. */
    if (state != BLOCK_ENDED)
        cluster_abandon(block, interrupted ? FAULT_INTERRUPTED : FAULT_NONE);
    if (interrupted)
        launch_fail(scheduler->launch, FAULT_INTERRUPTED);
    if (interrupted || state != BLOCK_ENDED)
        scheduler->next_block = scheduler->block_count;
    return BLOCK_ENDED;
}

/* Gives each resident block a turn. Returns whether all of them wait. */
static bool take_turns(Scheduler *scheduler, Worker *worker)
{
    Block **link = &worker->resident;
    bool all_wait = true;

    worker->fruitless_turns++;
    for (Block *block; (block = *link);) {
        BlockState state = take_turn(scheduler, block);
        all_wait &= state == BLOCK_SPINS;
        if (state != BLOCK_ENDED) {
            link = &block->next;
            continue;
        }
        *link = block->next;
        block->next = worker->vacant;
        worker->vacant = block;
        worker->resident_count--;
        scheduler->resident_count--;
        worker->fruitless_turns = 0;
    }
    bool may_wait = scheduler->launch->info.kernel->communicates &&
                    worker->fruitless_turns > BUSY_TURNS_BEFORE_ADMITTING;
    if (may_wait || (all_wait && worker->fruitless_turns > 2))
        admit_up_to(scheduler, worker, 2 * worker->resident_count);
    if (launches_are_seeded())
        admit_up_to(scheduler, worker, SEEDED_RESIDENTS);
    return all_wait;
}

static void stop_endless(Scheduler *scheduler)
{
    Launch *launch = scheduler->launch;

    pthread_mutex_lock(&launch->lock);
    uint64_t started = atomic_exchange(&scheduler->next_block, scheduler->block_count);
    if (launch->failure == FAULT_NONE) {
        launch->info.unstarted_blocks =
            (scheduler->block_count - MIN(started, scheduler->block_count)) *
            launch->info.cluster_size;
        launch->info.most_resident_blocks = scheduler->most_resident * launch->info.cluster_size;
        launch->info.outlives_host = launches_outlive_host();
    }
    launch_fail(launch, FAULT_ENDLESS);
    pthread_mutex_unlock(&launch->lock);
}

/* Returns whether the worker's blocks are sure to be waiting. */
static bool look_for_deadlock(Scheduler *scheduler, Worker *worker, bool may_block)
{
    if (LIKELY(!worker->fruitless_turns)) {
        if (worker->watch.due_ns)
            watch_reset(&worker->watch, worker->resident);
        return false;
    }
    WatchVerdict verdict = watch_blocks(&worker->watch, worker->resident);
    if (verdict == WATCH_STUCK &&
        admit_up_to(scheduler, worker,
                    MAX(2 * worker->resident_count, scheduler->launch->info.card->multiprocessors)))
        return false;
    if (verdict == WATCH_ENDLESS ||
        (verdict == WATCH_STUCK && may_block && watch_is_final(&worker->watch, worker->resident)))
        stop_endless(scheduler);
    return verdict == WATCH_STUCK;
}

static bool may_spread(const Launch *launch)
{
    if (launch->steering)
        return false;
    for (unsigned i = 0; i < launch->observers.count; i++) {
        const Observer *observer = launch->observers.items[i];
        if (observer->may_spread && !observer->may_spread(launch->observer_states[i]))
            return false;
    }
    return true;
}

static bool is_last_core(const Scheduler *scheduler, unsigned worker)
{
    return UNLIKELY(tier_needs_a_core(scheduler->variant)) && worker == pool_width() - 1;
}

static void request_helpers(Scheduler *scheduler)
{
    uint64_t left = scheduler->block_count - MIN(scheduler->next_block, scheduler->block_count);

    if (is_last_core(scheduler, 1) || !may_spread(scheduler->launch))
        return;
    scheduler->has_requested_helpers = true;
    scheduler->job.wanted = MIN(scheduler->width - 1, left);
    if (scheduler->job.wanted)
        pool_offer(&scheduler->job);
}

typedef struct {
    uint64_t started, accounted;
    unsigned turns;
} Stopwatch;

static void account(Scheduler *scheduler, Stopwatch *watch)
{
    uint64_t now = clock_ns(), spent = now - watch->started;
    uint64_t claimed = MIN(scheduler->next_block, scheduler->block_count);
    const Worker *own = scheduler->workers;
    /* The other workers are taken to be as far through their claims. */
    uint64_t unbegun = (own->end - MIN(own->next, own->end)) * (1 + scheduler->helper_count);
    uint64_t begun = MAX(claimed - MIN(unbegun, claimed), MIN(watch->turns, claimed));
    double left = (double)(scheduler->block_count - begun) / (double)MAX(begun, 1);

    tier_account(scheduler->variant, now - watch->accounted,
                 spent > FORECAST_AFTER_NS ? (uint64_t)((double)spent * left) : 0);
    watch->accounted = now;
}

/* The launch's own thread decides when to call on more threads, and on the compiler. */
static void oversee(Scheduler *scheduler, Stopwatch *watch)
{
    if (!scheduler->has_requested_helpers && clock_ns() > watch->started + HELPERS_AFTER_NS)
        request_helpers(scheduler);
    if (tier_can_improve(scheduler->variant) && watch->turns++ % TURNS_BETWEEN_ACCOUNTS == 0)
        account(scheduler, watch);
}

static void make_way_for_compiler(const Scheduler *scheduler, const Worker *worker)
{
    while (is_last_core(scheduler, worker - scheduler->workers) && !worker->resident &&
           worker->next >= worker->end && scheduler->next_block < scheduler->block_count &&
           !scheduler->spun)
        nanosleep(&(struct timespec){0, NAP_NS}, NULL);
}

static bool may_await_children(const Scheduler *scheduler)
{
    return scheduler->launch->runtime && scheduler->launch->runtime->has_commands;
}

/* Returns false if it gave up, at the deadline or to let children run. */
static bool work(Scheduler *scheduler, Worker *worker, Stopwatch *watch, uint64_t deadline)
{
    uint64_t waiting_since = 0;
    bool gave_up = false;

    stall_count_workers(1);
    while (worker->resident || admit(scheduler, worker, &worker->resident)) {
        bool all_wait = worker->resident && take_turns(scheduler, worker);
        all_wait |= look_for_deadlock(scheduler, worker, deadline == UINT64_MAX);
        if (watch)
            oversee(scheduler, watch);
        else
            make_way_for_compiler(scheduler, worker);
        if (!all_wait) {
            waiting_since = 0;
            continue;
        }
        uint64_t now = clock_ns();
        waiting_since = waiting_since ? waiting_since : now;
        scheduler->spun = true;
        if ((gave_up = now > deadline || (watch && may_await_children(scheduler)))) {
            stall_leave(&worker->watch.member);
            break;
        }
        if (now > waiting_since + PATIENCE_NS && worker->fruitless_turns % 64 == 63)
            nanosleep(&(struct timespec){0, NAP_NS}, NULL);
    }
    stall_count_workers(-1);
    return !gave_up;
}

static void help(Job *job)
{
    Scheduler *scheduler = (Scheduler *)job;

    float_control_reset();
    work(scheduler, &scheduler->workers[++scheduler->helper_count], NULL, UINT64_MAX);
}

Scheduler *scheduler_create(Launch *launch)
{
    uint64_t blocks = volume(launch->info.grid) / launch->info.cluster_size;
    unsigned width = launches_are_seeded() ? 1 : MIN(pool_width(), blocks);
    size_t size = sizeof(Scheduler) + width * sizeof(Worker);
    Scheduler *scheduler = aligned_alloc(_Alignof(Scheduler), size);

    if (!scheduler)
        return NULL;
    memset(scheduler, 0, size);
    scheduler->job.help = help;
    scheduler->launch = launch;
    scheduler->block_count = blocks;
    scheduler->width = width;
    scheduler->has_requested_helpers = width == 1;
    return scheduler;
}

/* This thread can release nobody meanwhile. Returns false if it gave up at the deadline. */
static bool await_helpers(Scheduler *scheduler, uint64_t deadline)
{
    StallMember idle = {0};

    while (scheduler->job.helping) {
        if (scheduler->spun && (clock_ns() > deadline || may_await_children(scheduler))) {
            stall_leave(&idle);
            return false;
        }
        if (scheduler->spun && deadline == UINT64_MAX)
            stall_is_final(&idle, 0);
        pool_await(&scheduler->job);
    }
    stall_leave(&idle);
    return true;
}

bool launch_run(Launch *launch, bool nonblocking)
{
    Scheduler *scheduler = launch->scheduler;

    scheduler->variant = scheduler->variant ? scheduler->variant : tier_variant(launch);
    uint64_t now = clock_ns(), deadline = nonblocking ? now + PATIENCE_NS : UINT64_MAX;
    Stopwatch watch = {now, now};
    FloatControl program_control = float_control_reset();

    /* A few large blocks should not wait for the first to end before they spread. */
    if (!scheduler->has_requested_helpers &&
        scheduler->block_count * launch->info.warp_count * launch->info.kernel->site_count >
            HELPERS_AT_ONCE)
        request_helpers(scheduler);
    bool ended = work(scheduler, scheduler->workers, &watch, deadline);
    float_control_restore(program_control);
    if (watch.turns > 1 && tier_can_improve(scheduler->variant))
        account(scheduler, &watch);
    if (!ended || scheduler->width == 1)
        return ended;
    pool_withdraw(&scheduler->job);
    return await_helpers(scheduler, deadline);
}

void scheduler_destroy(Scheduler *scheduler)
{
    for (Worker *worker = scheduler->workers; worker < scheduler->workers + scheduler->width;
         worker++) {
        while (worker->vacant) {
            Block *block = worker->vacant;
            worker->vacant = block->next;
            cluster_destroy(block);
        }
    }
    free(scheduler);
}
