/* Turns an interpreted warp at the head of a loop into saved state: hand_over.c in reverse. A warp
 * that is in no state that compiled code could have reached is left as it is. */
#include "jit/compiled.h"

typedef struct {
    const Compiled *compiled;
    uint8_t *saved;
    Warp *w;
} Taking;

static uint32_t *own_word(const Taking *t, uint32_t offset)
{
    return (uint32_t *)(t->saved + offset) + t->w->index;
}

/* Null unless a stretch starts there. */
static const Stretch *stretch_at(const Plan *plan, const Insn *pc)
{
    if (pc < plan->program->entry)
        return NULL;
    uint32_t at = (uint32_t)(pc - plan->program->entry);
    const Stretch *stretch = &plan->stretches.items[plan->operations[at].stretch];
    return stretch->first == at ? stretch : NULL;
}

/* Sets each lane's base. Returns whether all were so already. */
static bool save_lanes(const Taking *t, const Register *to, Mask lanes)
{
    void *bases = t->saved + to->saved_at + t->w->index * saved_size(to);
    const void *from = reg(t->w, to->ref);
    uint64_t changes = 0;

    if (to->class == CLASS_PRED) {
        Mask set = *(const Mask *)from & lanes, before = *(Mask *)bases;
        *(Mask *)bases = to->shape.width == 1 ? -(Mask)(set != 0) : (before & ~lanes) | set;
        return (before & lanes) == set;
    }
    FOR_ACTIVE (l, lanes) {
        unsigned run = l * to->shape.width / WARP_SIZE;
        if (to->class == CLASS_64) {
            uint64_t base = ((const uint64_t *)from)[l] - to->shape.offsets[l];
            changes |= ((uint64_t *)bases)[run] ^ base;
            ((uint64_t *)bases)[run] = base;
        } else {
            uint32_t base = ((const uint32_t *)from)[l] - (uint32_t)to->shape.offsets[l];
            changes |= ((uint32_t *)bases)[run] ^ base;
            ((uint32_t *)bases)[run] = base;
        }
    }
    return !changes;
}

static bool save_live(const Taking *t, const Stretch *stretch, Mask lanes)
{
    const Plan *plan = &t->compiled->plan;
    bool were_saved = true;

    FOR_MEMBERS(index, plan, stretch->live, stretch->live)
    if (!is_recomputed(&plan->registers[index]))
        were_saved &= save_lanes(t, &plan->registers[index], lanes);
    return were_saved;
}

static bool save_groups(const Taking *t, const Stretch *head)
{
    const Warp *w = t->w;
    bool were_saved = save_live(t, head, w->running);

    for (const Group *group = w->groups; group < w->groups + w->group_count; group++)
        were_saved &= save_live(t, stretch_at(&t->compiled->plan, group->pc), group->lanes);
    return were_saved;
}

/* Returns whether all the other lanes wait where compiled code would have them wait. */
static bool save_waiting(const Taking *t, const Stretch *head)
{
    const Plan *plan = &t->compiled->plan;
    const Warp *w = t->w;
    Mask placed = w->running;

    FOR_EACH (wait, plan->waits) {
        Mask *lanes = own_word(t, t->compiled->layout.waiting +
                                      (wait - plan->waits.items) * plan->warps * sizeof(Mask));
        *lanes = 0;
        for (const Group *group = w->groups; group < w->groups + w->group_count; group++)
            if (group->state == GROUP_READY &&
                stretch_at(plan, group->pc) == &plan->stretches.items[*wait] &&
                may_wait_during(plan, *wait, head - plan->stretches.items))
                placed |= *lanes |= group->lanes;
    }
    return placed == w->alive;
}

bool take_over(const Native *native, NativeFrame *frame, Warp *w)
{
    Taking t = {(const Compiled *)native, frame->saved, w};
    const Plan *plan = &t.compiled->plan;
    const Stretch *head = stretch_at(plan, w->pc);

    if (!head || !head->entry || !save_waiting(&t, head))
        return false;
    /* Lanes that share a base agree on it if a second saving changes nothing. */
    save_groups(&t, head);
    if (!save_groups(&t, head))
        return false;
    for (const Register *reg = plan->registers; reg < plan->registers + plan->register_count; reg++)
        if (reg->unset_at)
            *own_word(&t, reg->unset_at) = 0;
    *own_word(&t, t.compiled->layout.progress) = head->entry;
    *own_word(&t, t.compiled->layout.alive) = w->alive;
    *own_word(&t, t.compiled->layout.running) = w->running;
    return true;
}
