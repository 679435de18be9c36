/* What a debugger may see of a launch. */
#include "vm/isa/access.h"
#include "vm/memory/addresses.h"
#include "vm/memory/allocator.h"

static WaitKind wait_of(GroupState state)
{
    return state == GROUP_AT_BARRIER      ? WAIT_AT_BARRIER
           : state == GROUP_AT_COLLECTIVE ? WAIT_FOR_LANES
           : state == GROUP_BLOCKED       ? WAIT_FOR_EVENT
                                          : WAIT_NONE;
}

static void add_group(WarpPosition *position, LaneGroup group)
{
    LaneGroup *same = position->groups, *end = same + position->group_count;

    while (same < end && (same->site != group.site || same->wait != group.wait))
        same++;
    if (same < end)
        same->lanes |= group.lanes;
    else if (group.lanes)
        position->groups[position->group_count++] = group;
}

static void position_of(const Block *block, uint32_t warp, WarpPosition *position)
{
    const Warp *w = &block->warps[warp];

    *position = (WarpPosition){w->alive};
    if (w->running)
        add_group(position, (LaneGroup){w->pc->site, w->running});
    for (const Group *group = w->groups; group < w->groups + w->group_count; group++)
        add_group(position,
                  (LaneGroup){group->pc->site, group->lanes, wait_of(group->state), group->barrier,
                              block->alive & ~block->barriers[group->barrier].arrived});
}

static uint8_t *const *banks_of(const Block *block, uint32_t warp)
{
    return block->warps[warp].banks;
}

static const uint64_t *frame_bases_of(const Block *block, uint32_t warp)
{
    return reg(&block->warps[warp], REF_FRAME);
}

static bool unwind(const Block *block, uint32_t thread, StackFrame *frame)
{
    return warp_unwind(&block->warps[thread / WARP_SIZE], thread % WARP_SIZE, frame);
}

static bool start_early(Block *any, uint64_t cluster)
{
    return scheduler_start_early(any->launch->scheduler, cluster);
}

static uint64_t shared_variable(const Kernel *kernel, const PtxSymbol *symbol, uint32_t rank)
{
    for (uint32_t number = 0; number < kernel->shared_count; number++) {
        const SharedObject *object = &kernel->shared[number];
        if (object->name == (symbol->defined ? symbol->name : NULL))
            return generic_of_shared(shared_address(number, object->offset) +
                                     (rank << SHARED_RANK_SHIFT));
    }
    return 0;
}

static uint64_t address_of(const Kernel *kernel, const PtxSymbol *symbol, uint32_t rank,
                           uint64_t frame_base)
{
    if (symbol->space == SPACE_LOCAL)
        return local_address(symbol->offset, symbol->size) + frame_base;
    if (symbol->space == SPACE_PARAM)
        return PARAM_WINDOW + symbol->offset;
    if (symbol->space == SPACE_SHARED)
        return shared_variable(kernel, symbol, rank);
    return module_address(((const Program *)kernel)->module, symbol);
}

static bool place_in(MemoryPlace *place, const uint8_t *bytes, uint64_t offset, uint64_t size)
{
    place->offset = offset;
    place->bytes = offset < size ? bytes + offset : NULL;
    place->room = offset < size ? size - offset : 0;
    return place->room;
}

static bool locate_shared(const Block *block, uint64_t address, MemoryPlace *place)
{
    const Launch *launch = block->launch;
    uint32_t number = shared_number((uint32_t)address);
    SharedPlace found;

    if (!find_shared_place(block->warps, address, &found) ||
        found.owner >= launch->info.cluster_size)
        return false;
    place->owner = found.owner;
    place->object = &launch->shared[number - found.owner * MAX_CLUSTER_OBJECTS];
    return place_in(place, block->peers[found.owner]->shared, found.offset,
                    place->object->offset + place->object->size) &&
           found.offset >= place->object->offset;
}

static bool locate_local(const Block *block, uint32_t thread, uint64_t address, MemoryPlace *place)
{
    uint64_t size = block->launch->info.stack_bytes, start = thread % WARP_SIZE * size;

    return place_in(place, block->warps[thread / WARP_SIZE].stacks, start + local_offset(address),
                    start + size);
}

static bool locate(const LaunchInfo *launch, const Block *block, uint32_t thread, uint64_t address,
                   MemoryPlace *place)
{
    *place = (MemoryPlace){space_of(address)};
    if (place->space == SPACE_SHARED)
        return block && locate_shared(block, address, place);
    if (place->space == SPACE_LOCAL)
        return block && locate_local(block, thread, address, place);
    if (place->space == SPACE_PARAM)
        return place_in(place, launch->parameters, (uint32_t)address,
                        launch->kernel->function->parameter_bytes);
    Allocation *allocation = place->allocation = memory_find(address);
    return allocation &&
           place_in(place, allocation->data, address - allocation->address, allocation->usable);
}

const Controls launch_controls = {position_of,   banks_of,     frame_bases_of, unwind,
                                  start_early,   address_of,   locate,         launch_rerun,
                                  memory_revive, memory_retire};
