/* Turns what compiled code has saved into the interpreter's warps. */
#include "base/random.h"
#include "jit/compiled.h"

typedef struct {
    const Compiled *compiled;
    NativeFrame *frame;
    RegisterSet live;
    Warp *w;
} Handing;

static uint32_t *saved_words(const Handing *h, uint32_t offset)
{
    return (uint32_t *)(h->frame->saved + offset);
}

static uint32_t own_word(const Handing *h, uint32_t offset)
{
    return saved_words(h, offset)[h->w->index];
}

static uint32_t as_the_card_has_it(const Register *from, uint32_t bits)
{
    return from->any_nan && (bits & INT32_MAX) > 0x7f800000 ? INT32_MAX : bits;
}

static void restore_register(const Handing *h, const Register *from, Mask lanes)
{
    const void *bases = h->frame->saved + from->saved_at + h->w->index * saved_size(from);
    void *to = reg(h->w, from->ref);

    if (from->unset_at)
        h->frame->tell_odd_value(
            h->w,
            (OddValue){ODD_UNSET, .lanes = lanes & saved_words(h, from->unset_at)[h->w->index],
                       .result = from->ref, .bits = UINT64_MAX});
    if (from->class == CLASS_PRED) {
        *(Mask *)to = (*(Mask *)to & ~lanes) | (*(const Mask *)bases & lanes);
        return;
    }
    FOR_ACTIVE (l, lanes) {
        unsigned run = l * from->shape.width / WARP_SIZE;
        if (from->class == CLASS_64)
            ((uint64_t *)to)[l] = ((const uint64_t *)bases)[run] + from->shape.offsets[l];
        else
            ((uint32_t *)to)[l] =
                as_the_card_has_it(from, ((const uint32_t *)bases)[run] + from->shape.offsets[l]);
    }
}

static void restore_live(const Handing *h, Mask lanes)
{
    const Plan *plan = &h->compiled->plan;

    FOR_MEMBERS(index, plan, h->live, h->live)
    restore_register(h, &plan->registers[index], lanes);
}

static void add_group(const Handing *h, uint32_t operation, Mask lanes)
{
    const Plan *plan = &h->compiled->plan;
    Warp *w = h->w;

    lanes &= ~h->frame->stopped[w->index];
    if (!lanes)
        return;
    w->alive |= lanes;
    w->groups[w->group_count++] = (Group){plan->operations[operation].insn, lanes, GROUP_READY};
    live_before(plan, operation, h->live);
    restore_live(h, lanes);
}

static void restore_waiting(const Handing *h)
{
    const Plan *plan = &h->compiled->plan;
    const SavedLayout *layout = &h->compiled->layout;

    FOR_EACH (wait, plan->waits)
        if (may_wait_during(plan, *wait, own_word(h, layout->left_in)))
            add_group(h, plan->stretches.items[*wait].first,
                      own_word(h, layout->waiting +
                                      (wait - plan->waits.items) * plan->warps * sizeof(Mask)));
}

static void restore_leaver(const Handing *h, Mask all)
{
    const Plan *plan = &h->compiled->plan;
    const SavedLayout *layout = &h->compiled->layout;
    Mask running = own_word(h, layout->running);

    add_group(h, own_word(h, layout->left_at), running);
    if (plan->lane_by_lane)
        add_group(h, 0, all & -(2 * running));
    restore_waiting(h);
    h->frame->left_at = plan->operations[own_word(h, layout->left_at)].insn;
    h->frame->why = own_word(h, layout->why);
}

static void complete(const Handing *h)
{
    *saved_words(h, h->compiled->layout.completed) = h->w->index;
    h->compiled->complete(h->frame, h->frame->saved, h->w->launch->info.parameters,
                          h->w->block->shared);
}

static void give_count(const Handing *h, const Insn *barrier)
{
    uint32_t ayes = *saved_words(h, h->compiled->layout.ayes);
    uint32_t *result = reg(h->w, barrier->dst[0]);

    if (barrier->mode & BARRIER_POPC)
        FOR_LANES (l)
            result[l] = ayes;
    else if (barrier->mode & BARRIER_AND)
        *result = *saved_words(h, h->compiled->layout.noes) ? 0 : ALL_LANES;
    else if (barrier->mode & BARRIER_OR)
        *result = ayes ? ALL_LANES : 0;
}

static void restore_at_barrier(const Handing *h, uint32_t barrier, bool has_passed)
{
    Mask alive = saved_words(h, h->compiled->layout.alive)[h->w->index];
    Steps *steps = h->frame->steps;

    if (steps && !has_passed) {
        steps[barrier].runs--;
        steps[barrier].idle_lanes -= count_lanes(~alive);
        h->frame->warp_times[h->w->index].cycles -= h->frame->region_times[barrier].cycles;
        h->frame->warp_times[h->w->index].waits -= h->frame->region_times[barrier].waits;
    }
    add_group(h, barrier + has_passed, alive);
    if (has_passed)
        give_count(h, h->compiled->plan.operations[barrier].insn);
}

/* Warps before the one that left have had their turn in this round, so they come to their barrier
 * again. Those after it have passed theirs. */
static void restore_warp(const Handing *h, uint32_t leaver)
{
    const Compiled *compiled = h->compiled;
    Warp *w = h->w;
    Mask all = w->alive;
    uint32_t progress = compiled->plan.barriers.count
                            ? saved_words(h, compiled->layout.progress)[w->index]
                        : w->index < leaver ? WARP_ENDED
                                            : 0;

    if (w->index > leaver && progress == 0)
        return;
    w->running = w->alive = 0;
    complete(h);
    if (w->index == leaver)
        restore_leaver(h, all);
    else if (progress != WARP_ENDED)
        restore_at_barrier(h, compiled->plan.barriers.items[progress - 1], w->index > leaver);
    if (!w->alive)
        w->block->runnable = w->block->alive &= ~lane_bit(w->index);
}

static Handing handing_of(const Native *native, NativeFrame *frame, uint32_t warp)
{
    const Compiled *compiled = (const Compiled *)native;

    return (Handing){compiled, frame, (RegisterSet)(frame->saved + compiled->layout.live),
                     &frame->block->warps[warp]};
}

void hand_over(const Native *native, NativeFrame *frame, uint32_t warp)
{
    for (uint32_t index = 0; index < frame->block->launch->info.warp_count; index++) {
        Handing h = handing_of(native, frame, index);
        restore_warp(&h, warp);
    }
}

/* Their operands are in place, and their results may be. */
static void restore_suspended(const Handing *h)
{
    const Plan *plan = &h->compiled->plan;
    const Suspension *suspension = &h->frame->suspensions[h->w->index];
    uint32_t at = own_word(h, h->compiled->layout.left_at);
    const PtxInsn *in = plan->operations[at].ptx;

    live_before(plan, at + 1, h->live);
    FOR_REGISTERS (guard, &in->guard, 1)
        h->live[guard->index / 64] |= UINT64_C(1) << guard->index % 64;
    FOR_REGISTERS (result, in->dst, in->dst_count)
        h->live[result->index / 64] &= ~(UINT64_C(1) << result->index % 64);
    restore_live(h, suspension->lanes);
    add_group(h, at + 1, own_word(h, h->compiled->layout.running) & ~suspension->lanes);
    restore_waiting(h);
}

void hand_over_warp(const Native *native, NativeFrame *frame, Warp *w, bool is_suspended)
{
    Handing h = handing_of(native, frame, w->index);

    complete(&h);
    if (is_suspended)
        restore_suspended(&h);
    else
        restore_leaver(&h, w->alive);
}

uint64_t fingerprint(const Native *native, NativeFrame *frame, uint32_t warp)
{
    const Compiled *compiled = (const Compiled *)native;
    const Plan *plan = &compiled->plan;
    Handing h = handing_of(native, frame, warp);
    uint32_t stretch = own_word(&h, compiled->layout.left_in);
    const uint64_t *live = plan->stretches.items[stretch].live;
    uint64_t digest = (uint64_t)own_word(&h, compiled->layout.running) << 32 | stretch << 5 | warp;

    FOR_MEMBERS(index, plan, live, live)
    {
        const Register *reg = &plan->registers[index];
        const uint32_t *words = saved_words(&h, reg->saved_at + warp * saved_size(reg));
        for (size_t i = 0; reg->steers && !is_recomputed(reg) && i < saved_size(reg) / 4; i++)
            digest = (digest ^ words[i]) * RANDOM_STEP;
    }
    return digest;
}
