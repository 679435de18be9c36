/* Stepping: whether a thread has come to where `next`, `step`, `finish` or `until` should stop. */
#include "debug/agent/agent.h"
#include "debug/common/names.h"

/* A loop that takes longer may be waiting for another warp. */
enum { PATIENCE_STEPS = 1 << 22 };

Course course;

static bool follows_thread(void)
{
    return course.slot && course.pace != GO_TO_END && course.pace != GO_TO_ANY;
}

void course_set(Course chosen)
{
    course = chosen;
    if (!follows_thread())
        return;
    Steering *steering = &course.slot->run->steering;
    steering->favoured = course.slot->block;
    steering->favoured_warp = course.thread / WARP_SIZE;
    steering->patience = PATIENCE_STEPS;
}

static bool is_focus(const Slot *slot, uint32_t warp)
{
    return slot == course.slot && warp == course.thread / WARP_SIZE;
}

bool course_heeds(const Slot *slot, uint32_t warp)
{
    return !course.slot || slot->run != course.run || (is_focus(slot, warp) && !course.catches_up);
}

/* Each of these gives the depth of the level to stop in, or -1 to go on. */

static int first_shown(const SiteSource *now, unsigned depth)
{
    for (; depth < now->level_count; depth++)
        if (course.shows_libraries || now->levels[depth].is_users)
            return (int)depth;
    return -1;
}

/* If a library has called the user's function, the next line of the user's will do. */
static int after_return(const SiteSource *now)
{
    if (course.pace == GO_OUT || course.shows_libraries)
        return (int)now->level_count - 1;
    if (now->is_users)
        return (int)(shown_level(now) - now->levels);
    course.pace = GO_STEP;
    course.from = (Frame){0};
    return -1;
}

static int in_same_call(const SiteSource *now)
{
    const Level *start = course.from.level - course.from.depth;
    unsigned own = course.from.depth, depth = 0;

    while (depth <= own && depth < now->level_count &&
           now->levels[depth].instance == start[depth].instance &&
           is_same_line(&now->levels[depth], &start[depth]))
        depth++;
    bool is_inside = now->level_count > own && now->levels[own].instance == start[own].instance;
    if (course.pace == GO_OUT)
        return is_inside ? -1 : (int)MIN(own, now->level_count) - 1;
    if (depth > own)
        return course.pace == GO_STEP ? first_shown(now, depth) : -1;
    bool is_in_caller =
        depth == now->level_count ||
        (course.pace == GO_NEXT && now->levels[depth].instance != start[depth].instance);
    return first_shown(now, depth - is_in_caller);
}

static int at_goal(const SiteSource *now, const Trace *step)
{
    const PtxInsn *in = step->site->origin;
    PtxCategory category = insn_category(in);
    bool ends = category == CATEGORY_END && (in->op != OP_ret || step->site->function->is_kernel);
    bool waits = category == CATEGORY_BARRIER || category == CATEGORY_CLUSTER_WAIT ||
                 category == CATEGORY_MBARRIER_WAIT;

    for (unsigned depth = 0; now->is_statement && depth < now->level_count; depth++)
        if (is_same_line(&now->levels[depth], course.goal))
            return (int)depth;
    if (!(step->active >> course.thread % WARP_SIZE & 1) ||
        !(ends || (waits && course.stops_at_waits)))
        return -1;
    course.note = phrase("The thread %s before it comes to %s.\nStopped",
                         ends ? "ends" : "must wait", level_place(course.goal).text);
    return (int)now->level_count - 1;
}

static int level_reached(const Slot *slot, const Trace *step)
{
    const SiteSource *now = &slot->run->code->sites[step->site->index];
    uint64_t base = slot->warps[step->warp].frame_bases[course.thread % WARP_SIZE];
    const Frame *from = &course.from;
    bool is_same_function = from->site && from->site->function == step->site->function;

    if (course.pace == GO_UNTIL)
        return at_goal(now, step);
    /* A kernel with no frame has the same base as what it calls. */
    if (from->site && (base < from->base || (base == from->base && !is_same_function &&
                                             step->site->function->is_kernel)))
        return after_return(now);
    if (!now->is_statement)
        return -1;
    if (is_same_function && base == from->base)
        return in_same_call(now);
    return course.pace == GO_STEP ? first_shown(now, 0) : -1;
}

typedef struct {
    Viewpoint view;
    Phrase text;
} Return;

/* The callee's frame is as it left it. */
static void read_result(void *argument)
{
    Return *result = argument;
    const Frame *from = &course.from;
    const PtxSymbols *results = &from->site->function->results;
    const SourceScope *scope = from->level->scope;

    while (scope && scope->outer)
        scope = scope->outer;
    if (from->depth || results->count != 1 || !scope || !scope->result->size)
        return;
    uint64_t address =
        controls->address_of(result->view.code->kernel, results->items[0], 0, from->base);
    result->text = phrase("Value returned: %.400s\nStopped",
                          value_in_line(&result->view, value_at(scope->result, address), 0));
}

static Phrase returned_value(Slot *slot)
{
    Arena scratch = {0};
    Return result = {{&scratch, slot->run->work, slot->run->code, slot, course.thread}};

    arena_try(&scratch, &(Error){0}, read_result, &result);
    arena_release(&scratch);
    return result.text;
}

bool course_arrives(Slot *slot, const Trace *step, Stop *stop)
{
    const SiteSource *now = &slot->run->code->sites[step->site->index];
    bool is_paused = debugger_board->wants_pause;

    if (now->is_statement &&
        (is_paused || (course.pace == GO_TO_ANY && (!course.run || course.run == slot->run)))) {
        *stop = (Stop){is_paused ? REASON_PAUSE : REASON_STEP,
                       is_paused ? phrase("Paused") : course.note, .work = slot->run->work, slot,
                       step->warp * WARP_SIZE + first_lane(step->running)};
        return true;
    }
    if (!follows_thread() || !is_focus(slot, step->warp) ||
        !(step->running >> course.thread % WARP_SIZE & 1) ||
        slot->warps[step->warp].stopped_before == step->site)
        return false;
    int depth = level_reached(slot, step);
    if (depth >= 0)
        *stop = (Stop){REASON_STEP,
                       course.pace == GO_OUT ? returned_value(slot) : course.note,
                       .work = slot->run->work,
                       slot,
                       course.thread,
                       now->level_count - 1 - depth};
    return depth >= 0;
}

void course_after_step(Slot *slot, const Trace *step)
{
    const LaunchInfo *launch = &slot->run->work->launch;

    if (!follows_thread() || !is_focus(slot, step->warp) ||
        group_of(slot, course.thread, &(LaneGroup){0}))
        return;
    course =
        (Course){GO_TO_ANY, slot->run,
                 .note = phrase(
                     "Thread %s has ended.\nStopped",
                     position_text(position_in(launch->block, course.thread), launch->block).text)};
}
