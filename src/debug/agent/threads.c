/* The requests that ask where threads are, or move the focus. */
#include "debug/agent/agent.h"
#include "debug/common/names.h"
#include "debug/common/prose.h"

json_t *frame_value(const Frame *frame)
{
    const Level *level = frame->level;
    const PtxInsn *in = frame->site->origin;

    return json_pack("{so so* si sb sb so*}", "function", json_text(level->function), "file",
                     level->file ? json_text(level->file) : NULL, "line", level->line, "is_users",
                     level->is_users, "is_inlined", frame->depth > 0, "instruction",
                     level->file ? NULL : json_text(phrase("%.*s", SLICE_ARGS(in->spelling)).text));
}

typedef struct {
    Viewpoint view;
    Prose text;
} Arguments;

static void list_arguments(void *argument)
{
    Arguments *arguments = argument;
    const Viewpoint *view = &arguments->view;
    Variables variables = variables_in_scope(view);

    FOR_EACH (variable, variables) {
        if (!(*variable)->is_parameter)
            continue;
        bool is_brief =
            !is_aggregate((*variable)->type) && (*variable)->type->form != FORM_REFERENCE;
        prose_add(view->arena, &arguments->text, "%s%s=%s", arguments->text.count ? ", " : "",
                  (*variable)->name,
                  is_brief && (*variable)->held
                      ? value_in_line(view, value_of_variable(view, *variable),
                                      (*variable)->type->form == FORM_POINTER ? 'x' : 0)
                      : "...");
    }
}

void answer_frames(Request *request)
{
    const Work *work = request->view.work;

    array_at(request->reply, "frames");
    FOR_EACH (frame, request->frames) {
        Arguments arguments = {request->view};
        json_t *row = frame_value(frame);
        arguments.view.frame = frame;
        json_array_append_new(array_at(request->reply, "frames"), row);
        if (arena_try(request->view.arena, &(Error){0}, list_arguments, &arguments) &&
            arguments.text.count)
            json_object_set_new(row, "arguments", json_text(prose_text(&arguments.text)));
    }
    const HostStack *stack = request->stop->host ? request->stop->host
                             : work              ? work->asked_at
                                                 : NULL;
    if (stack)
        json_object_set_new(request->reply, "host",
                            location_value(&(Location){"launch", .stack = stack}));
}

/* "0..3, 8, 12..15" */
static const char *runs_text(Arena *arena, Mask set)
{
    Prose text = {0};

    while (set) {
        unsigned first = first_lane(set),
                 count = ~set >> first ? first_lane(~set >> first) : WARP_SIZE - first;
        prose_add(arena, &text, count > 1 ? "%s%u..%u" : "%s%u", text.count ? ", " : "", first,
                  first + count - 1);
        set &= ~(lowest_lanes(count) << first);
    }
    return prose_text(&text);
}

/* Lanes that stand apart are often every second or fourth. */
static const char *lanes_text(Arena *arena, Mask lanes)
{
    unsigned first = first_lane(lanes), count = count_lanes(lanes);
    unsigned stride = count > 3 ? (last_lane(lanes) - first) / (count - 1) : 1;
    Mask even = 0;

    for (unsigned i = 0; i < count; i++)
        even |= lane_bit(first + i * stride);
    if (stride > 1 && even == lanes)
        return arena_format(arena, "lanes %u..%u stride %u", first, last_lane(lanes), stride);
    return arena_format(arena, "lane%s %s", count > 1 ? "s" : "", runs_text(arena, lanes));
}

static const char *state_text(Arena *arena, const WarpPosition *position, const LaneGroup *group,
                              bool has_begun)
{
    const PtxInsn *in = group->site->origin;

    switch (group->wait) {
    case WAIT_AT_BARRIER:
        if (group->lanes != position->alive && position->group_count > 1)
            return arena_format(arena, "waits at barrier %u for its warp's other lanes",
                                group->barrier);
        return arena_format(arena, "waits at barrier %u, which warp%s %s ha%s not reached",
                            group->barrier, count_lanes(group->absent_warps) > 1 ? "s" : "",
                            runs_text(arena, group->absent_warps),
                            count_lanes(group->absent_warps) > 1 ? "ve" : "s");
    case WAIT_FOR_LANES:
        return arena_format(arena, "waits in %s for the other lanes of its mask",
                            ptx_ops[in->op].spelling);
    case WAIT_FOR_EVENT:
        return insn_category(in) == CATEGORY_MBARRIER_WAIT  ? "waits for an mbarrier's phase to end"
               : insn_category(in) == CATEGORY_CLUSTER_WAIT ? "waits for the rest of its cluster"
                                                            : "waits for the rest of its warpgroup";
    case WAIT_NONE:
        break;
    }
    if (!has_begun)
        return "has not begun";
    for (unsigned i = 0; i < position->group_count; i++)
        if (!position->groups[i].wait && position->groups[i].site < group->site)
            return "ready, once the lanes behind it catch up";
    return "ready";
}

static int compare_groups(const void *a, const void *b)
{
    return (int)first_lane(((const LaneGroup *)a)->lanes) -
           (int)first_lane(((const LaneGroup *)b)->lanes);
}

/* Each row stands for its group by the focus, or else by the first thread. */
static void list_warp(const Request *request, Slot *slot, uint32_t warp)
{
    Arena *arena = request->view.arena;
    WarpPosition position;

    controls->position_of(slot->block, warp, &position);
    qsort(position.groups, position.group_count, sizeof(LaneGroup), compare_groups);
    for (const LaneGroup *group = position.groups; group < position.groups + position.group_count;
         group++) {
        bool has_focus = slot == request->view.slot && warp == request->view.thread / WARP_SIZE &&
                         group->lanes >> request->view.thread % WARP_SIZE & 1;
        Request own = *request;
        focus_on(&own, slot,
                 has_focus ? request->view.thread : warp * WARP_SIZE + first_lane(group->lanes),
                 -1);
        const char *lanes = lanes_text(arena, group->lanes);
        const char *state =
            state_text(arena, &position, group, slot->warps[warp].has_begun || has_focus);
        json_t *row = focus_value(&own);
        json_object_update_new(row, json_pack("{si ss ss sb}", "warp", (int)warp, "lanes", lanes,
                                              "state", state, "has_focus", has_focus));
        json_array_append_new(array_at(request->reply, "groups"), row);
    }
}

static int compare_slots(const void *a, const void *b)
{
    return ((*(Slot *const *)a)->index > (*(Slot *const *)b)->index) -
           ((*(Slot *const *)a)->index < (*(Slot *const *)b)->index);
}

void answer_threads(Request *request)
{
    const Run *run = request->view.slot ? request->view.slot->run : NULL;
    VECTOR(Slot *) slots = {0};

    array_at(request->reply, "groups");
    if (!run)
        return;
    const LaunchInfo *launch = &run->work->launch;
    for (Slot *slot = run->slots; slot; slot = slot->next)
        if (slot->is_resident && slot->is_steered)
            PUSH(request->view.arena, slots, slot);
    qsort((void *)slots.items, slots.count, sizeof(Slot *), compare_slots);
    FOR_EACH (slot, slots)
        for (uint32_t warp = 0; warp < launch->warp_count; warp++)
            list_warp(request, *slot, warp);
    json_object_set_new(
        request->reply, "text",
        json_text(
            phrase("Launch %s of %.300s has %s: %s ended, %s running, and %s yet to start.",
                   grouped(launch->number).text, brief_name(run->code->name).text,
                   counted(volume(launch->grid), "block").text,
                   grouped(run->ended.count * launch->cluster_size).text,
                   grouped((run->started.count - run->ended.count) * launch->cluster_size).text,
                   grouped(volume(launch->grid) - run->started.count * launch->cluster_size).text)
                .text));
}

/* One number counts through all the dimensions. */
static uint64_t index_named(const Request *request, const char *what, Dim3 size, uint64_t otherwise)
{
    const json_t *numbers = json_object_get(request->message, phrase("to_%s", what).text);
    uint64_t at[3];

    for (size_t axis = 0; axis < COUNT_OF(at); axis++)
        at[axis] = json_integer_value(json_array_get(numbers, axis));
    if (json_array_size(numbers) <= 1 && at[0] < volume(size))
        return numbers ? at[0] : otherwise;
    if (at[0] >= size.x || at[1] >= size.y || at[2] >= size.z)
        arena_fail(request->view.arena, "there is no such %s: the last is %s", what,
                   position_text(position_in(size, volume(size) - 1), size).text);
    return index_in(size, (Dim3){at[0], at[1], at[2]});
}

/* A warp that has not begun has nothing to show, so it is brought to where the program stopped. */
void answer_thread(Request *request)
{
    Viewpoint *view = &request->view;

    if (!view->slot)
        need_thread(request);
    Run *run = view->slot->run;
    const LaunchInfo *launch = &run->work->launch;
    uint64_t block = index_named(request, "block", launch->grid, view->slot->index);
    uint32_t thread = index_named(request, "thread", launch->block, view->thread);
    bool was_resident = slot_of(run, block);
    const Level *goal = view->frame ? view->frame->level : NULL;
    Slot *slot = summon_block(run, block);
    if (!slot && !numbers_have(&run->ended, cluster_of(launch, block)))
        arena_fail(view->arena, "that block began when it had no breakpoint, and runs unwatched");
    if (!slot || !group_of(slot, thread, &(LaneGroup){0}))
        arena_fail(
            view->arena,
            "that %s has ended; to see it, `run` again with a breakpoint whose condition names it",
            slot ? "thread" : "block");
    bool is_stopped_warp =
        slot == request->stop->slot && thread / WARP_SIZE == request->stop->thread / WARP_SIZE;
    focus_on(request, slot, thread, -1);
    if (!goal || is_stopped_warp || slot->warps[thread / WARP_SIZE].has_begun ||
        is_same_line(goal, view->frame->level))
        json_object_set_new(request->reply, "focus", focus_value(request));
    else
        resume_on(
            request,
            (Course){GO_UNTIL, .goal = goal, .catches_up = true, .stops_at_waits = was_resident,
                     .note =
                         phrase("That warp had not begun, so it has run to this line.\nStopped")});
}
