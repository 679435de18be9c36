/* Spreads a launch's blocks over threads. Blocks start in index order. A worker runs one at a time,
 * and takes on more only while all that it has are waiting, as grid.sync() makes them. */
#include "base/clock.h"
#include "vm/schedule/pool.h"
#include "vm/tier/tier.h"

#include "vm/float_control.h"
#include <stdlib.h>

enum {
    RECRUIT_AFTER_NS = 30 * NS_PER_US,
    PATIENCE_NS = 20 * NS_PER_MS,
    NAP_NS = 200 * NS_PER_US,
    RECRUIT_AT_ONCE = 8192, /* warp instructions, if there were no loops */
    LARGEST_CLAIM = 64,
    BUSY_TURNS_BEFORE_ADMITTING = 256,
    TURNS_BETWEEN_ACCOUNTS = 16,
    FORECAST_AFTER_NS = 2 * NS_PER_MS,
};

typedef struct {
    _Alignas(64) Block *resident, *vacant;
    uint64_t resident_count;
    uint64_t next, end; /* the blocks that it has claimed */
    unsigned fruitless_turns;
} Worker;

struct Crew {
    Job job;
    Launch *launch;
    Variant *variant;
    uint64_t block_count, most_resident;
    unsigned width;
    bool recruited;
    _Atomic unsigned hired;
    _Atomic bool spun;
    _Alignas(64) _Atomic uint64_t next_block;
    Worker workers[];
};

static _Atomic bool interrupted;

void launches_interrupt(void)
{
    interrupted = true;
}

bool launch_is_ending(const Launch *launch)
{
    return interrupted || launch->failure != FAULT_NONE;
}

static bool claim(Crew *crew, Worker *worker)
{
    uint64_t taken = atomic_load_explicit(&crew->next_block, memory_order_relaxed);

    if (taken >= crew->block_count)
        return false;
    /* A block may wait for any before it, so none of those may sit unstarted in a claim. */
    uint64_t share = (crew->block_count - taken) / 8 / crew->width;
    uint64_t count = crew->launch->info.kernel->communicates ? 1 : MIN(share + 1, LARGEST_CLAIM);
    worker->next = atomic_fetch_add_explicit(&crew->next_block, count, memory_order_relaxed);
    worker->end = MIN(worker->next + count, crew->block_count);
    return worker->next < worker->end;
}

/* Returns the last link, or null if there is no block to start. Compiled code may end it at once.
 */
static Block **admit(Crew *crew, Worker *worker, Block **last)
{
    if (worker->next >= worker->end && !claim(crew, worker))
        return NULL;
    Block *block = worker->vacant ? worker->vacant : block_create(crew->launch);
    if (!block) {
        launch_fail(crew->launch, FAULT_NO_MEMORY);
        crew->next_block = worker->next = crew->block_count;
        return NULL;
    }
    worker->vacant = block;
    if (tier_start_block(launch_is_ending(crew->launch) ? NULL : crew->variant, block,
                         worker->next++))
        return last;
    worker->vacant = block->next;
    block->next = NULL;
    *last = block;
    worker->resident_count++;
    return &block->next;
}

static BlockState take_turn(Crew *crew, Block *block)
{
    BlockState state = block_run(block);

    if (LIKELY(!launch_is_ending(crew->launch)))
        return state;
    /* After a failure, a block that does not end may be waiting for a thread that has stopped. */
    if (state != BLOCK_ENDED)
        block_abandon(block, interrupted ? FAULT_INTERRUPTED : FAULT_NONE);
    if (interrupted)
        launch_fail(crew->launch, FAULT_INTERRUPTED);
    if (interrupted || state != BLOCK_ENDED)
        crew->next_block = crew->block_count;
    return BLOCK_ENDED;
}

/* Gives each resident block a turn. Returns whether all of them wait. */
static bool take_turns(Crew *crew, Worker *worker)
{
    Block **link = &worker->resident;
    bool all_wait = true;

    worker->fruitless_turns++;
    for (Block *block; (block = *link);) {
        BlockState state = take_turn(crew, block);
        all_wait &= state == BLOCK_SPINS;
        if (state != BLOCK_ENDED) {
            link = &block->next;
            continue;
        }
        *link = block->next;
        block->next = worker->vacant;
        worker->vacant = block;
        worker->resident_count--;
        worker->fruitless_turns = 0;
    }
    bool may_wait = crew->launch->info.kernel->communicates &&
                    worker->fruitless_turns > BUSY_TURNS_BEFORE_ADMITTING;
    if (may_wait || (all_wait && worker->fruitless_turns > 2)) {
        uint64_t wanted = MIN(2 * worker->resident_count, crew->most_resident);
        while (link && worker->resident_count < wanted)
            if ((link = admit(crew, worker, link)))
                worker->fruitless_turns = 0;
    }
    return all_wait;
}

static bool may_spread(const Launch *launch)
{
    for (unsigned i = 0; i < launch->observers.count; i++) {
        const Observer *observer = launch->observers.items[i];
        if (observer->may_spread && !observer->may_spread(launch->observer_states[i]))
            return false;
    }
    return true;
}

static void recruit(Crew *crew)
{
    uint64_t left = crew->block_count - MIN(crew->next_block, crew->block_count);

    if (!may_spread(crew->launch))
        return;
    crew->recruited = true;
    crew->job.wanted = MIN(crew->width - 1, left);
    if (crew->job.wanted)
        pool_offer(&crew->job);
}

typedef struct {
    uint64_t started, accounted;
    unsigned turns;
} Stopwatch;

static void account(Crew *crew, Stopwatch *watch)
{
    uint64_t now = clock_ns(), spent = now - watch->started;
    uint64_t begun = MIN(crew->next_block, crew->block_count);
    double left = (double)(crew->block_count - begun) / (double)MAX(begun, 1);

    tier_account(crew->variant, now - watch->accounted,
                 spent > FORECAST_AFTER_NS ? (uint64_t)((double)spent * left) : 0);
    watch->accounted = now;
}

/* The launch's own thread decides when to call on more threads, and on the compiler. */
static void oversee(Crew *crew, Stopwatch *watch)
{
    if (!crew->recruited && clock_ns() > watch->started + RECRUIT_AFTER_NS)
        recruit(crew);
    if (tier_is_interpreting(crew->variant) && watch->turns++ % TURNS_BETWEEN_ACCOUNTS == 0)
        account(crew, watch);
}

/* Returns false if it gave up at the deadline. */
static bool work(Crew *crew, Worker *worker, Stopwatch *watch, uint64_t deadline)
{
    uint64_t waiting_since = 0;

    while (worker->resident || admit(crew, worker, &worker->resident)) {
        bool all_wait = worker->resident && take_turns(crew, worker);
        if (watch)
            oversee(crew, watch);
        if (!all_wait) {
            waiting_since = 0;
            continue;
        }
        uint64_t now = clock_ns();
        waiting_since = waiting_since ? waiting_since : now;
        crew->spun = true;
        if (now > deadline)
            return false;
        if (now > waiting_since + PATIENCE_NS && worker->fruitless_turns % 64 == 63)
            nanosleep(&(struct timespec){0, NAP_NS}, NULL);
    }
    return true;
}

static void help(Job *job)
{
    Crew *crew = (Crew *)job;

    float_control_reset();
    work(crew, &crew->workers[++crew->hired], NULL, UINT64_MAX);
}

Crew *crew_create(Launch *launch)
{
    const Card *card = launch->info.card;
    uint64_t blocks = volume(launch->info.grid);
    unsigned width = MIN(pool_width(), blocks);
    size_t size = sizeof(Crew) + width * sizeof(Worker);
    Crew *crew = aligned_alloc(_Alignof(Crew), size);

    if (!crew)
        return NULL;
    memset(crew, 0, size);
    crew->job.help = help;
    crew->launch = launch;
    crew->block_count = blocks;
    crew->most_resident = card_most_resident_blocks(card, launch->info.warp_count);
    crew->width = width;
    crew->recruited = width == 1;
    return crew;
}

bool launch_run(Launch *launch, bool impatient)
{
    Crew *crew = launch->crew;

    crew->variant = crew->variant ? crew->variant : tier_variant(launch);
    uint64_t now = clock_ns(), deadline = impatient ? now + PATIENCE_NS : UINT64_MAX;
    Stopwatch watch = {now, now};
    FloatControl program_control = float_control_reset();

    /* A few large blocks should not wait for the first to end before they spread. */
    if (!crew->recruited &&
        crew->block_count * launch->info.warp_count * launch->info.kernel->site_count >
            RECRUIT_AT_ONCE)
        recruit(crew);
    bool ended = work(crew, crew->workers, &watch, deadline);
    float_control_restore(program_control);
    if (watch.turns > 1 && tier_is_interpreting(crew->variant))
        account(crew, &watch);
    if (!ended || crew->width == 1)
        return ended;
    pool_withdraw(&crew->job);
    while (crew->job.helping) {
        if (crew->spun && clock_ns() > deadline)
            return false;
        pool_await(&crew->job);
    }
    return true;
}

void crew_destroy(Crew *crew)
{
    for (Worker *worker = crew->workers; worker < crew->workers + crew->width; worker++) {
        while (worker->vacant) {
            Block *block = worker->vacant;
            worker->vacant = block->next;
            block_destroy(block);
        }
    }
    free(crew);
}
