/* Other legal schedules. Blocks start out of order and interleave, any warp may run for any while,
 * and diverged lanes need not come together again until they must. */
#include "base/random.h"
#include "vm/warp.h"

enum { LONGEST_STINT = 48, STINTS_IN_A_TURN = 64, SHUFFLED_CLUSTERS = 4 };

static uint64_t chosen_seed;
static bool has_seed;

void launches_seed(uint64_t seed)
{
    chosen_seed = seed;
    has_seed = true;
}

bool launches_are_seeded(void)
{
    return has_seed;
}

static uint64_t seed_for(const Launch *launch, uint64_t purpose)
{
    uint64_t state = chosen_seed;

    state = random_next(&state) + launch->schedule;
    state = random_next(&state) + purpose;
    return random_next(&state);
}

/* A block may wait for any before it, so only as many change places as every card can hold. */
uint64_t seeded_cluster(const Launch *launch, uint64_t turn)
{
    uint64_t size = launch->info.cluster_size;
    uint64_t window = size > 1 ? SHUFFLED_CLUSTERS : launch->info.card->multiprocessors,
             first = turn / window * window;
    uint64_t count = MIN(window, volume(launch->info.grid) / size - first),
             bits = seed_for(launch, ~first);
    uint64_t place = (turn - first + bits / 2 % count) % count;

    return first + (bits % 2 ? count - 1 - place : place);
}

void seed_block(Block *block)
{
    block->random = seed_for(block->launch, block->index);
}

static unsigned draw(Block *block, unsigned count)
{
    return random_next(&block->random) % count;
}

static unsigned draw_lane(Block *block, Mask lanes)
{
    for (unsigned skipped = draw(block, count_lanes(lanes)); skipped; skipped--)
        lanes &= lanes - 1;
    return first_lane(lanes);
}

static bool choose_any_group(Warp *w)
{
    Mask ready = 0;

    for (unsigned i = 0; i < w->group_count; i++)
        ready |= w->groups[i].state == GROUP_READY ? lane_bit(i) : 0;
    if (!ready)
        return false;
    Group *group = &w->groups[draw_lane(w->block, ready)];
    w->pc = group->pc;
    w->running = group->lanes;
    *group = w->groups[--w->group_count];
    return true;
}

/* Returns false if no lanes were ready. */
static bool run_stint(Warp *w)
{
    bool keeps_apart = draw(w->block, 2) && !w->launch->info.kernel->needs_lockstep;

    if (w->running)
        warp_park(w, w->running, w->pc, GROUP_READY);
    if (!(keeps_apart ? choose_any_group(w) : warp_choose_lanes(w)))
        return false;
    for (unsigned left = 1 + draw(w->block, LONGEST_STINT); left && w->running; left--) {
        (w->block->is_steered ? steer : warp_step)(w);
        if (!keeps_apart)
            warp_choose_lanes(w);
    }
    return true;
}

void run_seeded_warps(Block *block)
{
    for (unsigned stint = 0; block->runnable && stint < STINTS_IN_A_TURN; stint++) {
        unsigned index = draw_lane(block, block->runnable);
        block->warps[index].fuel = LONGEST_STINT;
        if (!run_stint(&block->warps[index]))
            block->runnable &= ~lane_bit(index);
    }
}
