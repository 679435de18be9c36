/* A block's warps take turns. Each runs until it waits, yields or ends. */
#include "vm/memory/addresses.h"
#include "vm/schedule/probe.h"

#include <stdlib.h>

/* Vector code may read this far beyond registers and shared memory. */
enum { CACHE_LINE = 64, SLACK = 512 };

static bool open_slots(Block *block)
{
    const Launch *launch = block->launch;

    for (unsigned i = 0; i < launch->observers.count; i++) {
        const Observer *observer = launch->observers.items[i];
        void *state = launch->observer_states[i];
        if (!(block->slots[i] = observer->open_slot ? observer->open_slot(state) : state))
            return false;
    }
    if (launch->steering)
        launch->steering->meet_block(block->slots[launch->steerer], block);
    return true;
}

/* Returns where the block's constants are. Each rank but the first has a copy of its own. */
static uint8_t *place_constants(const Program *program, uint32_t rank, uint8_t *room)
{
    if (!rank)
        return program->constants;
    memcpy(room, program->constants, program->constant_bytes);
    FOR_EACH (constant, program->shared_constants) {
        void *lanes = room + constant->ref - 1;
        FOR_LANES (l) {
            if (constant->class == CLASS_64)
                ((uint64_t *)lanes)[l] += rank << SHARED_RANK_SHIFT;
            else
                ((uint32_t *)lanes)[l] += rank << SHARED_RANK_SHIFT;
        }
    }
    return room;
}

Block *block_create(Launch *launch, uint32_t rank)
{
    const LaunchInfo *info = &launch->info;
    size_t head = sizeof(Block) + info->warp_count * sizeof(Warp);
    size_t shared = ROUND_UP(info->shared_bytes, CACHE_LINE);
    size_t registers = info->kernel->register_bytes, stacks = (size_t)WARP_SIZE * info->stack_bytes;
    size_t body = shared + info->warp_count * (registers + stacks) + SLACK;
    Block *block =
        calloc(1, head + CACHE_LINE + body + (rank ? launch->program->constant_bytes : 0));

    if (!block)
        return NULL;
    block->launch = launch;
    block->rank = rank;
    block->shared = (uint8_t *)ROUND_UP((uintptr_t)block + head, CACHE_LINE);
    uint8_t *constants = place_constants(launch->program, rank, block->shared + body);
    uint8_t *first_stack = block->shared + shared + info->warp_count * registers;
    for (uint32_t i = 0; i < info->warp_count; i++) {
        Warp *w = &block->warps[i];
        w->banks[0] = block->shared + shared + i * registers;
        w->banks[1] = constants - 1;
        w->observed = launch->observed;
        w->index = i;
        w->block = block;
        w->launch = launch;
        w->stacks = first_stack + i * stacks;
    }
    if (open_slots(block))
        return block;
    block_destroy(block);
    return NULL;
}

void block_destroy(Block *block)
{
    const Launch *launch = block->launch;

    if (block->frame)
        block->close_frame(block);
    for (unsigned i = 0; i < launch->observers.count; i++)
        if (block->slots[i] && launch->observers.items[i]->close_slot)
            launch->observers.items[i]->close_slot(launch->observer_states[i], block->slots[i]);
    free(block);
}

void block_reset(Block *block, uint64_t index)
{
    const Launch *launch = block->launch;
    uint32_t threads = (uint32_t)volume(launch->info.block);

    block->index = index;
    block->position = position_in(launch->info.grid, index);
    if (launches_are_seeded())
        seed_block(block);
    block->alive = block->runnable = lowest_lanes(launch->info.warp_count);
    block->native_warps = block->taken_over = 0;
    block->offer = NULL;
    block->cluster_absent = threads * launch->info.cluster_size;
    memset(block->barriers, 0, sizeof block->barriers);
    for (Warp *w = block->warps; w < block->warps + launch->info.warp_count; w++) {
        w->pc = launch->program->entry;
        w->running = w->alive = lowest_lanes(threads - w->index * WARP_SIZE);
        w->laps = w->holds = w->group_count = w->cluster_arrived = w->cluster_passes =
            w->product_groups = 0;
        w->traced = launch->traced;
        if (launch->program->kernel.communicates)
            memset(w->polls, 0, sizeof w->polls);
        if (launch->program->routines.count > 1)
            memset(reg(w, REF_FRAME), 0, WARP_SIZE * sizeof(uint64_t));
    }
}

void block_start(Block *block, uint64_t index)
{
    block_reset(block, index);
    tell_block_begins(block);
}

void block_abandon(Block *block, FaultKind why)
{
    const Launch *launch = block->launch;

    if (UNLIKELY(block->probe) && launch->failure == FAULT_ENDLESS)
        probe_blame(block);
    probe_detach(block);
    FOR_ACTIVE (index, why == FAULT_NONE ? 0 : block->alive) {
        Warp *w = &block->warps[index];
        for (const Group *group = w->groups; group < w->groups + w->group_count; group++)
            warp_fault(w, group->pc, group->lanes, (Fault){why});
    }
    tell_block_ends(block);
}

void block_wake(Block *block)
{
    FOR_ACTIVE (index, block->alive) {
        Warp *w = &block->warps[index];
        for (Group *group = w->groups; group < w->groups + w->group_count; group++) {
            if (group->state != GROUP_BLOCKED)
                continue;
            group->state = GROUP_READY;
            w->limit = MIN(w->limit, group->pc);
            block->runnable |= lane_bit(index);
        }
    }
}

static void run_warps(Block *block)
{
    while (block->runnable) {
        unsigned index = first_lane(block->runnable);
        if ((block->native_warps >> index & 1 ? block->run_native : warp_run)(&block->warps[index]))
            block->runnable &= ~lane_bit(index);
    }
}

BlockState block_run(Block *block)
{
    block->spins = block->has_advanced = block->holds_lanes = false;
    /* A probe needs turns that are alike. */
    if (launches_are_seeded() && !block->probe)
        run_seeded_warps(block);
    else if (UNLIKELY(block->is_steered))
        run_steered_warps(block);
    else
        run_warps(block);
    FOR_ACTIVE (index, block->alive)
        warp_wake_yielded(&block->warps[index]);
    if (block->runnable)
        return block->spins && !block->has_advanced ? BLOCK_SPINS : BLOCK_BUSY;
    return block->alive ? BLOCK_STUCK : BLOCK_ENDED;
}
