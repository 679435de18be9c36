/* Compiled code whose warps wait for each other. The interpreter's scheduler gives them their
 * turns, and its handlers do the waiting. A warp is suspended at each such instruction, with its
 * operands in its own registers, and goes on if its lanes come out of it together. */
#include "vm/tier/observed.h"

/* Other lanes of the warp may be what its running ones wait for, and only the interpreter can let
 * them go first. */
enum { MOST_TURNS_AHEAD_OF_SIBLINGS = 64 };

static void hand_over_warp(NativeFrame *frame, Warp *w, bool is_suspended)
{
    frame->block->native_warps &= ~lane_bit(w->index);
    frame->registers = w->banks[0];
    frame->native->hand_over_warp(frame->native, frame, w, is_suspended);
}

static void hand_over_all(Block *block)
{
    FOR_ACTIVE (index, block->native_warps & block->alive)
        if (block->frame->suspensions[index].at)
            hand_over_warp(block->frame, &block->warps[index], true);
    block->native_warps = 0;
}

void end_lanes(NativeFrame *frame, uint32_t warp, uint32_t operation, Mask lanes)
{
    Warp *w = &frame->block->warps[warp];

    if (!(lanes &= w->alive))
        return;
    if (frame->observed)
        observed_before_step(frame);
    warp_exit(w, frame->program->entry + operation, lanes);
}

static void run_wait(Warp *w, Suspension *suspension)
{
    Block *block = w->block;
    bool spun = block->spins;

    block->spins = false;
    if (suspension->at->run(w, suspension->at, suspension->lanes) == STEP_NEXT)
        w->pc = suspension->at + 1;
    suspension->yields = block->spins ? suspension->yields + 1 : 0;
    block->has_gone_on |= !block->spins;
    block->spins |= spun;
}

/* Returns whether the warp is now suspended. */
static bool run_compiled(NativeFrame *frame, Warp *w)
{
    Suspension *suspension = &frame->suspensions[w->index];

    frame->warp = w->index;
    frame->registers = w->banks[0];
    w->running = 0;
    if (frame->observed)
        observed_begin_turn(frame);
    int32_t outcome =
        frame->native->run(frame, frame->saved, w->launch->info.parameters, w->block->shared);
    if (frame->observed)
        observed_end_turn(frame);
    w->running = w->group_count = 0;
    if (outcome == NATIVE_ENDED)
        return false;
    if (outcome != NATIVE_SUSPENDED || frame->stopped[w->index]) {
        hand_over_warp(frame, w, false);
        frame->note_bailout(frame, outcome == NATIVE_SUSPENDED ? BAILOUT_TO_TRACE : frame->why,
                            frame->left_at);
        return false;
    }
    w->pc = suspension->at = frame->program->entry + frame->suspended_at;
    w->running = suspension->lanes = frame->suspended_lanes;
    return true;
}

static bool can_go_on(const Warp *w, const Suspension *suspension)
{
    return w->running == suspension->lanes && !w->group_count &&
           (w->pc == suspension->at || w->pc == suspension->at + 1) &&
           w->traced == w->launch->traced &&
           (w->running == w->alive || suspension->yields < MOST_TURNS_AHEAD_OF_SIBLINGS);
}

/* As warp_run() does. */
static bool take_turn(Warp *w)
{
    NativeFrame *frame = w->block->frame;
    Suspension *suspension = &frame->suspensions[w->index];

    while (w->running || !(w->block->runnable & (lane_bit(w->index) - 1))) {
        if (suspension->at && !warp_choose_lanes(w))
            return true;
        if (suspension->at && !can_go_on(w, suspension)) {
            hand_over_warp(frame, w, true);
            return warp_run(w);
        }
        if ((!suspension->at || w->pc != suspension->at) && !run_compiled(frame, w))
            return warp_run(w);
        run_wait(w, suspension);
    }
    return false;
}

void begin_turns(NativeFrame *frame, Mask native_warps)
{
    Block *block = frame->block;
    uint32_t warps = block->launch->info.warp_count;

    memset(frame->suspensions, 0, warps * sizeof(Suspension));
    memset(frame->saved + frame->native->progress_at, 0, warps * sizeof(uint32_t));
    frame->fuel = NATIVE_FUEL;
    frame->position = block->position;
    block->native_warps = native_warps;
    block->run_native = take_turn;
    block->leave_native = hand_over_all;
    if (frame->observed)
        begin_first_episode(frame);
}
