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
    for (uint32_t index = 0; index < plan->register_count; index++)
        if (set_has(h->live, index))
            restore_register(h, &plan->registers[index], lanes);
}

static void restore_leaver(const Handing *h, Mask all)
{
    const Plan *plan = &h->compiled->plan;
    const SavedLayout *layout = &h->compiled->layout;
    uint32_t at = *saved_words(h, layout->left_at);
    Mask running = *saved_words(h, layout->running);

    add_group(h, at, running);
    if (plan->lane_by_lane)
        add_group(h, 0, all & -(2 * running));
    FOR_EACH (wait, plan->waits)
        if (may_wait_during(plan, *wait, *saved_words(h, layout->left_in)))
            add_group(h, plan->stretches.items[*wait].first,
                      saved_words(h, layout->waiting)[wait - plan->waits.items]);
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
    *saved_words(h, compiled->layout.completed) = w->index;
    compiled->complete(h->frame, h->frame->saved, w->launch->info.parameters, w->block->shared);
    if (w->index == leaver)
        restore_leaver(h, all);
    else if (progress != WARP_ENDED)
        restore_at_barrier(h, compiled->plan.barriers.items[progress - 1], w->index > leaver);
    if (!w->alive)
        w->block->runnable = w->block->alive &= ~lane_bit(w->index);
}

Bailout hand_over(const Native *native, NativeFrame *frame, uint32_t warp, const Insn **at)
{
    const Compiled *compiled = (const Compiled *)native;
    Handing h = {compiled, frame, (RegisterSet)(frame->saved + compiled->layout.live)};

    for (uint32_t index = 0; index < compiled->plan.warps; index++) {
        h.w = &frame->block->warps[index];
        restore_warp(&h, warp);
    }
    *at = compiled->plan.operations[*saved_words(&h, compiled->layout.left_at)].insn;
    return *saved_words(&h, compiled->layout.why);
}

uint64_t fingerprint(const Native *native, NativeFrame *frame, uint32_t warp)
{
    const Compiled *compiled = (const Compiled *)native;
    const Plan *plan = &compiled->plan;
    Handing h = {compiled, frame, (RegisterSet)(frame->saved + compiled->layout.live)};
    uint32_t stretch = *saved_words(&h, compiled->layout.left_in);
    const uint64_t *live = plan->stretches.items[stretch].live;
    uint64_t digest =
        (uint64_t)*saved_words(&h, compiled->layout.running) << 32 | stretch << 5 | warp;

    FOR_MEMBERS(index, plan, live, live)
    {
        const Register *reg = &plan->registers[index];
        const uint32_t *words = saved_words(&h, reg->saved_at + warp * saved_size(reg));
        for (size_t i = 0; reg->steers && !is_recomputed(reg) && i < saved_size(reg) / 4; i++)
            digest = (digest ^ words[i]) * RANDOM_STEP;
    }
    return digest;
}
