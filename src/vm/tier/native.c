/* Running a block of compiled code, and the services that such code asks for. */
#include "vm/isa/access.h"
#include "vm/memory/addresses.h"
#include "vm/memory/allocator.h"
#include "vm/tier/observed.h"

#include <stdlib.h>

enum {
    CACHE_LINE = 64,
    /* A block that does this much of either may be waiting for a warp or block that is not running.
     */
    MOST_YIELDS = NATIVE_FUEL / 4,
    MOST_POLLS = 1 << 20,
    REFUELS_BEFORE_SUSPICION = 1 << 12,
};

/* These two give a window whose limit is the object's size in bytes. */
static Window shared_object(const Warp *w, uint64_t address)
{
    uint32_t own_rank = w->block->rank << SHARED_RANK_SHIFT;
    uint32_t number = shared_number((uint32_t)address - own_rank);

    if (number >= w->launch->shared_count)
        return (Window){0};
    const SharedObject *object = &w->launch->shared[number];
    return (Window){(space_of(address) == SPACE_SHARED ? SHARED_WINDOW : 0) +
                        shared_address(number, object->offset) + own_rank,
                    object->size, w->block->shared + object->offset};
}

/* Gives the part that may be used around the address too. */
static Allocation *lasting_allocation(const Launch *launch, uint64_t address, bool only_read,
                                      Part *part)
{
    Allocation *allocation = memory_find(address);

    /* The kernel itself may free what is on the heap. */
    if (!allocation || !allocation_holds(allocation, address, 1) || allocation->kind == MEMORY_HEAP)
        return NULL;
    *part = usable_part(launch, allocation, address, !only_read);
    return part->high ? allocation : NULL;
}

static uint8_t *find_buffer(NativeFrame *frame, uint64_t pointer, uint64_t *room)
{
    Part part;
    const Allocation *allocation = lasting_allocation(frame->block->launch, pointer, false, &part);

    *room = allocation ? allocation->address + part.high - pointer : 0;
    return allocation ? allocation->data + (pointer - allocation->address) : NULL;
}

static Window global_object(const Warp *w, const Insn *in, uint64_t address)
{
    const NativeFrame *frame = w->block->frame;
    bool loads = in->site->origin->op != OP_st;
    Part part;
    Allocation *allocation = lasting_allocation(w->launch, address, loads, &part);

    if (!allocation)
        return (Window){0};
    uint64_t skipped = (address - allocation->address) / WINDOW_BYTES * WINDOW_BYTES;
    uint64_t low = MAX(part.low, skipped), high = MIN(part.high, skipped + WINDOW_BYTES);
    TaintView view = {0};
    if (frame->observed && loads) {
        announce_allocation(frame, in->site, allocation);
        view = observed_view(frame, SPACE_GLOBAL, allocation);
    }
    return (Window){allocation->address + low, high - low, allocation->data + low,
                    .shadow = shadow_in(view, allocation->data)};
}

/* Its data is that of the block's first thread. */
static Window local_object(const Warp *w, uint64_t address)
{
    const NativeFrame *frame = w->block->frame;
    uint32_t start = local_start(address), size = local_size(address);
    uint8_t *stacks = w->block->warps[0].stacks;

    if (space_of(address) != SPACE_LOCAL || start + size > w->launch->info.stack_bytes)
        return (Window){0};
    return (Window){local_address(start, size), size, stacks + start,
                    .shadow = shadow_in(frame->observed ? observed_view(frame, SPACE_LOCAL, NULL)
                                                        : (TaintView){0},
                                        stacks)};
}

/* Only a copy has a second address. */
static Window object_at(const Warp *w, const Insn *in, unsigned source, unsigned lane)
{
    const void *bases = reg(w, in->src[source]);
    PtxSpace space = source ? SPACE_GLOBAL : insn_space(in->site->origin);
    uint64_t displacement = source ? ((const uint64_t *)in->extra)[source] : in->displacement;

    if (space == SPACE_SHARED)
        return shared_object(w, (uint32_t)(((const uint32_t *)bases)[lane] + displacement));
    uint64_t address = ((const uint64_t *)bases)[lane] + displacement;
    if (space == SPACE_LOCAL)
        return local_object(w, address);
    if (space_of(address) == SPACE_GLOBAL)
        return global_object(w, in, address);
    /* Observed code takes a generic address for a global one. */
    return space_of(address) == SPACE_SHARED && !w->block->frame->observed
               ? shared_object(w, address)
               : (Window){0};
}

static Window window_for(const Warp *w, const Insn *in, unsigned source, uint32_t span)
{
    Window object = object_at(w, in, source, first_lane(w->running));

    if (object.limit < span || object.start % in->bytes)
        return (Window){0};
    return (Window){object.start, (object.limit - span) / in->bytes + 1, object.data,
                    (uintptr_t)object.data - object.start, object.shadow};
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

/* Compiled code goes on with lanes that a fault has stopped. With the windows shut, each of their
 * accesses comes here, where they are left out. */
static void stop_lanes(NativeFrame *frame, uint32_t warp, Mask lanes)
{
    frame->stopped[warp] |= lanes;
    frame->any_stopped = true;
    shut_windows(frame);
}

static bool run_handler(NativeFrame *frame, Warp *w, const Insn *in, uint64_t spans)
{
    const PtxInsn *origin = in->site->origin;
    Mask active = w->running;

    if ((in->run == converge_members || in->run == converge_warp) &&
        !members_are_here(w, in, active))
        return false;
    Window *windows = &frame->windows[frame->native->windows[in - frame->program->entry]];
    for (unsigned source = 0; source < 2 && !frame->any_stopped; source++)
        if ((uint32_t)(spans >> 32 * source))
            windows[source] = window_for(w, in, source, spans >> 32 * source);
    if (origin->op == OP_call)
        warp_run_call(w, in);
    else if (in->run(w, in, active) == STEP_MOVED || insn_effects(origin) & EFFECT_ORDERS)
        frame->polls += !spans;
    return true;
}

static Handled step(NativeFrame *frame, uint32_t warp, uint32_t operation, Mask active, Mask alive,
                    uint64_t spans)
{
    Block *block = frame->block;
    Warp *w = &block->warps[warp];
    uint8_t *own_registers = w->banks[0];

    alive &= ~frame->stopped[warp];
    if (!(active & alive))
        return HANDLED;
    w->banks[0] = frame->registers;
    w->running = active & alive;
    w->alive = alive;
    w->group_count = 0;
    bool spun = block->spins;
    block->spins = false;
    bool done = run_handler(frame, w, frame->program->entry + operation, spans);
    w->banks[0] = own_registers;
    frame->yields += block->spins;
    block->spins = spun;
    if (UNLIKELY(w->alive != alive))
        stop_lanes(frame, warp, alive & ~w->alive);
    return done ? HANDLED : HANDLED_NOT;
}

static Handled observed_step(NativeFrame *frame, uint32_t warp, uint32_t operation, Mask active,
                             Mask alive, uint64_t spans)
{
    Warp *w = &frame->block->warps[warp];

    w->traced = w->launch->traced;
    observed_before_step(frame);
    step(frame, warp, operation, active, alive, spans);
    observed_after_step(frame);
    frame->traced = w->traced;
    return w->traced != w->launch->traced || frame->any_stopped ? HANDLED_FOR_TRACE : HANDLED;
}

static Handled try_step(NativeFrame *frame, uint32_t warp, uint32_t operation, Mask active,
                        Mask alive, uint64_t spans)
{
    frame->block->trial = TRIAL_UNDER_WAY;
    Handled handled = step(frame, warp, operation, active, alive, spans);
    bool has_failed = frame->block->trial == TRIAL_FAILED;
    frame->block->trial = TRIAL_NONE;
    return has_failed ? HANDLED_NOT : handled;
}

static Handled compute(NativeFrame *frame, uint32_t warp, uint32_t operation, Mask active)
{
    const Insn *in = frame->program->entry + operation;
    Block *block = frame->block;
    Warp *w = &block->warps[warp];
    uint8_t *own_registers = w->banks[0];

    w->banks[0] = frame->registers;
    block->trial = TRIAL_UNDER_WAY;
    in->run(w, in, active);
    Handled handled = block->trial == TRIAL_FAILED ? HANDLED_NOT : HANDLED;
    block->trial = TRIAL_NONE;
    w->banks[0] = own_registers;
    return handled;
}

/* Brent's search for a cycle. Only the interpreter can prove that one never ends. */
static bool seems_endless(NativeFrame *frame, uint32_t warp)
{
    if (++frame->refuels < REFUELS_BEFORE_SUSPICION)
        return false;
    uint64_t fingerprint = frame->native->fingerprint(frame->native, frame, warp);
    if (frame->refuels & (frame->refuels - 1))
        return fingerprint == frame->fingerprint;
    frame->fingerprint = fingerprint;
    return false;
}

static bool must_leave(NativeFrame *frame, const uint8_t *saved, uint32_t warp)
{
    uint32_t yields = frame->yields;

    frame->yields = 0;
    /* Under -G even a plain load is repeated, so any loop may be waiting. */
    frame->polls += frame->program->kernel.function->body.unit->debug * NATIVE_FUEL;
    return yields > MOST_YIELDS || frame->polls > MOST_POLLS ||
           launch_is_ending(frame->block->launch) || seems_endless(frame, warp);
}

static void close_frame(Block *block)
{
    if (block->frame->native->observation)
        observed_close(block->frame);
    free(block->frame);
    block->frame = NULL;
}

static bool open_frame(const Native *native, Block *block)
{
    const Launch *launch = block->launch;
    size_t head = ROUND_UP(sizeof(NativeFrame) + window_bytes(native, launch->program), CACHE_LINE);
    size_t size = head + ROUND_UP(native->saved_bytes, CACHE_LINE);

    if (block->frame)
        close_frame(block);
    NativeFrame *frame = block->frame = aligned_alloc(CACHE_LINE, size);
    if (!frame)
        return false;
    memset(frame, 0, size);
    frame->step = native->observation ? observed_step : step;
    frame->compute = compute;
    frame->try_step = try_step;
    frame->must_leave = must_leave;
    frame->find_buffer = find_buffer;
    frame->tell_odd_value = tell_odd_value;
    frame->registers = block->warps[0].banks[0];
    frame->program = launch->program;
    frame->stack_bytes = launch->info.stack_bytes;
    frame->rank_shift = block->rank << SHARED_RANK_SHIFT;
    frame->end_lanes = end_lanes;
    frame->grid = launch->info.grid;
    frame->native = native;
    frame->block = block;
    frame->saved = (uint8_t *)frame + head;
    block->close_frame = close_frame;
    block->tell_arrears = tell_arrears;
    if (native->observation && !observed_open(frame))
        close_frame(block);
    return block->frame;
}

static NativeFrame *prepare_frame(const Native *native, Block *block, struct Variant *variant,
                                  BailoutNote *note)
{
    if (UNLIKELY(!block->frame || block->frame->native != native) && !open_frame(native, block)) {
        launch_fail(block->launch, FAULT_NO_MEMORY);
        return NULL;
    }
    NativeFrame *frame = block->frame;
    if (UNLIKELY(frame->any_stopped))
        memset(frame->stopped, 0, sizeof frame->stopped);
    frame->any_stopped = false;
    frame->polls = frame->yields = frame->refuels = frame->traced = 0;
    frame->variant = variant;
    frame->note_bailout = note;
    return frame;
}

static bool run_whole_block(NativeFrame *frame, uint64_t index)
{
    const Native *native = frame->native;
    Block *block = frame->block;
    const Launch *launch = block->launch;

    if (launch->program->routines.count > 1)
        memset(frame->registers + REF_FRAME, 0, WARP_SIZE * sizeof(uint64_t));
    frame->position = block->position = position_in(launch->info.grid, index);
    block->index = index;
    block->alive = block->runnable = 0;
    if (native->observation)
        observed_begin_block(frame);
    int32_t warp = native->run(frame, frame->saved, launch->info.parameters, block->shared);
    if (LIKELY(warp == NATIVE_ENDED)) {
        if (native->observation)
            observed_end_block(frame);
        return true;
    }
    if (native->observation)
        observed_end_turn(frame);
    block_reset(block, index);
    block->warps[warp].traced |= frame->traced;
    native->hand_over(native, frame, warp);
    frame->note_bailout(frame, frame->why, frame->left_at);
    return false;
}

bool native_run(const Native *native, Block *first, uint64_t index, struct Variant *variant,
                BailoutNote *note)
{
    if (LIKELY(!native->takes_turns))
        return !prepare_frame(native, first, variant, note) || run_whole_block(first->frame, index);
    cluster_start(first, index);
    FOR_PEERS(peer, first)
    if (prepare_frame(native, peer, variant, note))
        begin_turns(peer->frame, peer->alive);
    return false;
}

/* It would get to the end first, and findings would name threads that depend on the timing. */
static bool would_overtake(const Warp *w)
{
    const Block *block = w->block;

    FOR_ACTIVE (index, block->alive & ~block->taken_over & (lane_bit(w->index) - 1))
        for (unsigned i = 0; i < block->warps[index].group_count; i++)
            if (block->warps[index].groups[i].state == GROUP_YIELDED)
                return true;
    return false;
}

bool native_take_over(const Native *native, Warp *w, struct Variant *variant, BailoutNote *note)
{
    Block *block = w->block;

    if (w->traced != w->launch->traced || block->probe || launch_is_ending(w->launch) ||
        would_overtake(w))
        return false;
    if (!block->taken_over) {
        if (!prepare_frame(native, block, variant, note))
            return false;
        begin_turns(block->frame, 0);
    }
    /* Other warps may still be in code that has since been replaced. */
    native = block->frame->native;
    if (!native->take_over(native, block->frame, w))
        return false;
    block->taken_over |= lane_bit(w->index);
    block->native_warps |= lane_bit(w->index);
    return true;
}
