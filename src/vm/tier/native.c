/* Running a block of compiled code, and the services that such code asks for. */
#include "vm/tier/native.h"

#include "vm/isa/access.h"
#include "vm/memory/addresses.h"
#include "vm/memory/allocator.h"

#include <stdlib.h>

enum {
    CACHE_LINE = 64,
    WINDOW_SHIFT = 31,
    /* A block that does this much of either may be waiting for a warp or block that is not running.
     */
    MOST_YIELDS = NATIVE_FUEL / 4,
    MOST_POLLS = 1 << 20,
};

/* These two give a window whose limit is the object's size in bytes. */
static Window shared_object(const Warp *w, uint64_t address)
{
    uint32_t number = shared_number((uint32_t)address);

    if (number >= w->launch->shared_count)
        return (Window){0};
    const SharedObject *object = &w->launch->shared[number];
    return (Window){(space_of(address) == SPACE_SHARED ? SHARED_WINDOW : 0) +
                        shared_address(number, object->offset),
                    object->size, w->block->shared + object->offset};
}

static const Allocation *lasting_allocation(const Launch *launch, uint64_t address, bool only_read)
{
    const Allocation *allocation = memory_find(address);

    /* The kernel itself may free what is on the heap. */
    if (!allocation || !allocation_holds(allocation, address, 1) ||
        !can_reach(launch, allocation) || allocation->kind == MEMORY_HEAP ||
        (is_read_only(allocation) && !only_read))
        return NULL;
    return allocation;
}

static uint8_t *find_buffer(NativeFrame *frame, uint64_t pointer, uint64_t *room)
{
    const Allocation *allocation = lasting_allocation(frame->block->launch, pointer, false);

    *room = allocation ? allocation->address + allocation->size - pointer : 0;
    return allocation ? allocation->data + (pointer - allocation->address) : NULL;
}

static Window global_object(const Warp *w, const Insn *in, uint64_t address)
{
    const Allocation *allocation =
        lasting_allocation(w->launch, address, in->site->origin->op == OP_ld);

    if (!allocation)
        return (Window){0};
    uint64_t skipped = (address - allocation->address) >> WINDOW_SHIFT << WINDOW_SHIFT;
    return (Window){allocation->address + skipped,
                    MIN(allocation->size - skipped, UINT64_C(1) << WINDOW_SHIFT),
                    allocation->data + skipped};
}

static Window object_at(const Warp *w, const Insn *in, unsigned lane)
{
    const void *bases = reg(w, in->src[0]);

    if (insn_space(in->site->origin) == SPACE_SHARED)
        return shared_object(w, (uint32_t)(((const uint32_t *)bases)[lane] + in->displacement));
    uint64_t address = ((const uint64_t *)bases)[lane] + in->displacement;
    return space_of(address) == SPACE_SHARED   ? shared_object(w, address)
           : space_of(address) == SPACE_GLOBAL ? global_object(w, in, address)
                                               : (Window){0};
}

static Window window_for(const Warp *w, const Insn *in, unsigned lane, uint32_t span)
{
    Window object = object_at(w, in, lane);

    if (object.limit < span || object.start % in->bytes)
        return (Window){0};
    return (Window){object.start, (object.limit - span) / in->bytes + 1, object.data,
                    (uintptr_t)object.data - object.start};
}

static bool members_are_here(const Warp *w, const Insn *in, Mask active)
{
    if (in->run == converge_warp)
        return active == w->alive;
    const uint32_t *masks = reg(w, in->site->src[in->site->origin->src_count - 1]);
    for (Mask left = active, party; left; left &= ~party) {
        Mask members = masks[first_lane(left)];
        party = members & w->alive;
        if (party & ~left || !(party & lane_bit(first_lane(left))))
            return false;
        FOR_ACTIVE (l, party)
            if (masks[l] != members)
                return false;
    }
    return true;
}

static size_t window_bytes(const Program *program)
{
    return (program->code + program->kernel.site_count - program->entry) * sizeof(Window);
}

/* Compiled code goes on with lanes that a fault has stopped. With the windows shut, each of their
 * accesses comes here, where they are left out. */
static void stop_lanes(NativeFrame *frame, uint32_t warp, Mask lanes)
{
    frame->stopped[warp] |= lanes;
    frame->any_stopped = true;
    memset(frame->windows, 0, window_bytes(frame->program));
}

static bool run_handler(NativeFrame *frame, Warp *w, const Insn *in, uint32_t span)
{
    const PtxInsn *origin = in->site->origin;
    Mask active = w->running;

    if ((in->run == converge_members || in->run == converge_warp) &&
        !members_are_here(w, in, active))
        return false;
    if (span && !frame->any_stopped)
        frame->windows[in - frame->program->entry] = window_for(w, in, first_lane(active), span);
    if (origin->op == OP_call)
        warp_run_call(w, in);
    else if (in->run(w, in, active) == STEP_MOVED || insn_effects(origin) & EFFECT_ORDERS)
        frame->polls += !span;
    return true;
}

static bool step(NativeFrame *frame, uint32_t warp, uint32_t operation, Mask active, Mask alive,
                 uint32_t span)
{
    Block *block = frame->block;
    Warp *w = &block->warps[warp];
    uint8_t *own_registers = w->banks[0];

    alive &= ~frame->stopped[warp];
    if (!(active & alive))
        return true;
    w->banks[0] = frame->registers;
    w->running = active & alive;
    w->alive = alive;
    w->group_count = 0;
    block->spins = false;
    bool done = run_handler(frame, w, frame->program->entry + operation, span);
    w->banks[0] = own_registers;
    frame->yields += block->spins;
    if (UNLIKELY(w->alive != alive))
        stop_lanes(frame, warp, alive & ~w->alive);
    return done;
}

static bool must_leave(NativeFrame *frame)
{
    uint32_t yields = frame->yields;

    frame->yields = 0;
    /* Under -G even a plain load is repeated, so any loop may be waiting. */
    frame->polls += frame->program->kernel.function->body.unit->debug * NATIVE_FUEL;
    return yields > MOST_YIELDS || frame->polls > MOST_POLLS ||
           launch_is_ending(frame->block->launch);
}

static NativeFrame *create_frame(const Native *native, Block *block)
{
    const Launch *launch = block->launch;
    size_t head = sizeof(NativeFrame) + window_bytes(launch->program);
    NativeFrame *frame = calloc(1, head + CACHE_LINE + native->saved_bytes);

    if (frame)
        *frame = (NativeFrame){.step = step,
                               .must_leave = must_leave,
                               .find_buffer = find_buffer,
                               .registers = block->warps[0].banks[0],
                               .program = launch->program,
                               .grid = launch->info.grid,
                               .native = native,
                               .block = block,
                               .saved = (uint8_t *)ROUND_UP((uintptr_t)frame + head, CACHE_LINE)};
    return frame;
}

bool native_run(const Native *native, Block *block, uint64_t index, Bailout *why, const Insn **at)
{
    const Launch *launch = block->launch;

    if (UNLIKELY(!block->frame || block->frame->native != native)) {
        free(block->frame);
        if (!(block->frame = create_frame(native, block))) {
            launch_fail(block->launch, FAULT_NO_MEMORY);
            return true;
        }
    }
    NativeFrame *frame = block->frame;
    if (UNLIKELY(frame->any_stopped))
        memset(frame->stopped, 0, sizeof frame->stopped);
    if (launch->program->routines.count > 1)
        memset(frame->registers + REF_FRAME, 0, WARP_SIZE * sizeof(uint64_t));
    frame->any_stopped = false;
    frame->polls = frame->yields = 0;
    frame->position = block->position = position_in(launch->info.grid, index);
    block->index = index;
    block->alive = block->runnable = 0;
    int32_t warp = native->run(frame, frame->saved, launch->info.parameters, block->shared);
    if (LIKELY(warp == NATIVE_ENDED))
        return true;
    block_start(block, index);
    *why = native->hand_over(native, frame, warp, at);
    return false;
}
