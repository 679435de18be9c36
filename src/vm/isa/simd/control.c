/* Branches, calls and ends. */
#include "vm/isa/access.h"
#include "vm/isa/simd/lanes.h"
#include "vm/memory/addresses.h"

/* warp_jump() counts the jump if it does. */
static bool ends_stint(Warp *w)
{
    if (UNLIKELY(w->fuel <= 0 || w->laps >= LAPS_BETWEEN_OFFERS))
        return true;
    w->fuel--;
    w->laps++;
    return false;
}

static Step bra(Warp *w, const Insn *in, Mask active)
{
    if (active != w->running || (in->target <= in && ends_stint(w)))
        return warp_jump(w, in, active, in->target);
    w->pc = in->target;
    return STEP_MOVED;
}

/* For lanes that may each go somewhere else. They all wait, and the lowest go first. */
static void send(Warp *w, const Insn *in, Mask lanes, const Insn *target)
{
    if (!target)
        warp_fail(w, in, lanes, FAULT_BAD_JUMP);
    else
        warp_park(w, lanes, target, target <= in && --w->fuel < 0 ? GROUP_YIELDED : GROUP_READY);
    /* The other lanes stop too, for warp_run() to decide whether they may go ahead. */
    w->limit = w->fuel < 0 ? w->launch->program->code : w->limit;
}

static Step brx(Warp *w, const Insn *in, Mask active)
{
    const uint32_t *choice = words(w, in->src[0]);
    const Insn *const *targets = in->extra;

    for (Mask left = active, same; left; left &= ~same) {
        uint32_t index = choice[first_lane(left)];
        same = left & LANES_WHERE(choice[l] == index);
        send(w, in, same, index < in->mode ? targets[index] : NULL);
    }
    return warp_continue(w, in);
}

static uint32_t *link_of(const Warp *w, unsigned lane)
{
    uint64_t frame = doublewords(w, REF_FRAME)[lane];
    return (uint32_t *)(w->stacks + (size_t)lane * w->launch->info.stack_bytes +
                        frame_offset(frame));
}

static uint32_t card_stack_used(const Warp *w, const Insn *in, unsigned lane)
{
    return in->site->function->is_kernel ? in->site->function->card_frame_bytes
                                         : link_of(w, lane)[1];
}

/* A call's mode is the size of the caller's frame. */
static void enter(Warp *w, const Insn *in, Mask lanes, const Routine *callee)
{
    uint64_t *frame = result(w, REF_FRAME);
    uint32_t needed = in->mode + callee->function->frame_reach;
    uint32_t on_card = callee->function->card_frame_bytes;
    Mask overflowing =
        lanes & LANES_WHERE(frame_offset(frame[l]) + needed > w->launch->info.stack_bytes);

    FOR_ACTIVE (l, lanes & ~overflowing) {
        uint32_t used = card_stack_used(w, in, l) + on_card;
        if (used > w->launch->card_stack_bytes) {
            overflowing |= lane_bit(l);
            continue;
        }
        frame[l] += frame_step(in->mode);
        link_of(w, l)[0] = in->site->index;
        link_of(w, l)[1] = used;
    }
    if (overflowing)
        warp_fail(w, in, overflowing, FAULT_STACK_OVERFLOW);
    if (lanes & ~overflowing)
        send(w, in, lanes & ~overflowing, callee->entry);
}

static Step call(Warp *w, const Insn *in, Mask active)
{
    enter(w, in, active, in->extra);
    return warp_continue(w, in);
}

static const Routine *routine_at(const Program *program, uint64_t address)
{
    FOR_EACH (routine, program->routines)
        if (code_address((*routine)->function->symbol) == address &&
            !(*routine)->function->is_kernel)
            return *routine;
    return NULL;
}

static Step call_indirect(Warp *w, const Insn *in, Mask active)
{
    const uint64_t *pointer = doublewords(w, in->src[0]);

    for (Mask left = active, same; left; left &= ~same) {
        uint64_t address = pointer[first_lane(left)];
        const Routine *callee = routine_at(w->launch->program, address);
        same = left & LANES_WHERE(pointer[l] == address);
        if (callee)
            enter(w, in, same, callee);
        else
            warp_fail(w, in, same, FAULT_BAD_JUMP);
    }
    return warp_continue(w, in);
}

/* The link lies where a wild store could reach it, so it is not trusted. */
static const Insn *caller_at(const Program *program, uint32_t link)
{
    const Insn *in = link < program->kernel.site_count ? program->code + link : NULL;
    return in && (in->run == call || in->run == call_indirect) ? in : NULL;
}

static Step ret(Warp *w, const Insn *in, Mask active)
{
    uint64_t *frame = result(w, REF_FRAME);

    for (Mask left = active, same; left; left &= ~same) {
        unsigned first = first_lane(left);
        uint32_t link = *link_of(w, first);
        const Insn *caller = caller_at(w->launch->program, link);
        same = lane_bit(first);
        if (!caller || frame_offset(frame[first]) < caller->mode) {
            warp_fail(w, in, same, FAULT_BAD_JUMP);
            continue;
        }
        FOR_ACTIVE (l, left) {
            if (*link_of(w, l) == link && frame_offset(frame[l]) >= caller->mode) {
                same |= lane_bit(l);
                frame[l] -= frame_step(caller->mode);
            }
        }
        send(w, in, same, caller + 1);
    }
    return warp_continue(w, in);
}

static Step trap(Warp *w, const Insn *in, Mask active)
{
    return warp_fail(w, in, active, FAULT_TRAP);
}

/* A debugger has stopped before it. With none, it is a trap, as on a card. */
static Step brkpt(Warp *w, const Insn *in, Mask active)
{
    return w->launch->steering ? STEP_NEXT : trap(w, in, active);
}

static Step nanosleep_(Warp *w, const Insn *in, Mask active)
{
    return warp_yield(w, in);
}

static Step no_effect(Warp *w, const Insn *in, Mask active)
{
    return STEP_NEXT;
}

/* No launch starts before the one that it depends on has ended, so there is nothing to wait for. */
static Step grid_dependency(Warp *w, const Insn *in, Mask active)
{
    warp_tell(w, (Sync){SYNC_GRID_DEPENDENCY, in->site, .lanes = active});
    return STEP_NEXT;
}

static Handler *select_call(Decoding *d)
{
    const PtxOperand *callee = insn_callee(d->ptx);

    d->insn->mode = d->routine->function->frame_bytes;
    if (callee->symbol)
        return (d->insn->extra = routine_of(d->program, callee->symbol->function)) ? call : NULL;
    d->insn->src[0] = d->insn->site->src[callee - d->ptx->src];
    return call_indirect;
}

static Handler *select_brx(Decoding *d)
{
    unsigned count = d->insn->mode = d->ptx->src_count - 1;
    const Insn **targets = NEW_ARRAY(&d->program->arena, const Insn *, count);

    for (unsigned i = 0; i < count; i++)
        if (d->ptx->src[i + 1].kind == OPERAND_LABEL)
            targets[i] = d->routine->blocks[d->ptx->src[i + 1].index];
    d->insn->extra = (const void *)targets;
    return brx;
}

SELECTOR(control)
{
    take(d, MOD_UNI);
    switch (d->ptx->op) {
    case OP_bra:
        d->insn->target = d->routine->blocks[d->ptx->src[0].index];
        return bra;
    case OP_brx:
        return select_brx(d);
    case OP_call:
        return select_call(d);
    case OP_ret:
        return d->routine->function->is_kernel ? warp_exit : ret;
    case OP_exit:
        return warp_exit;
    case OP_trap:
        return trap;
    case OP_brkpt:
        return brkpt;
    case OP_nanosleep:
        return nanosleep_;
    case OP_griddepcontrol:
        return take(d, MOD_WAIT) || take(d, MOD_LAUNCH_DEPENDENTS) ? grid_dependency : NULL;
    case OP_setmaxnreg:
        /* A warp here has all the registers that its code names. */
        return take(d, MOD_SYNC) && take(d, MOD_ALIGNED) && (take(d, MOD_INC) || take(d, MOD_DEC))
                   ? no_effect
                   : NULL;
    default:
        /* Hints. */
        take_space(d);
        return no_effect;
    }
}
