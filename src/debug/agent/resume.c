/* The request that lets the program go on. */
#include "debug/agent/agent.h"

static void pass_present_site(Slot *slot, uint32_t thread)
{
    LaneGroup group;

    if (slot && group_of(slot, thread, &group) && !group.wait)
        slot->warps[thread / WARP_SIZE].stopped_before = group.site;
}

void resume_on(Request *request, Course chosen)
{
    const Viewpoint *view = &request->view;
    const Stop *stop = request->stop;

    if (stop->is_before_step)
        pass_present_site(stop->slot, stop->thread);
    if (chosen.pace != GO_ON && view->frame) {
        pass_present_site(view->slot, view->thread);
        chosen.run = view->slot->run;
        chosen.slot = view->slot;
        chosen.thread = view->thread;
        chosen.from = *view->frame;
        chosen.shows_libraries = !view->frame->level->is_users &&
                                 (chosen.pace != GO_STEP || !view->code->has_users_lines);
    }
    course_set(chosen);
    json_object_set_new(request->reply, "resumed", json_true());
}

/* The thread is at the first instruction of an inlined call already. */
static bool steps_in_place(Request *request)
{
    Stop *stop = request->stop;
    const Viewpoint *view = &request->view;

    if (!stop->hidden || view->slot != stop->slot || view->thread != stop->thread ||
        view->frame != request->frames.items || !view->frame->level[1].is_users)
        return false;
    *stop = (Stop){REASON_STEP,  .work = stop->work, stop->slot,
                   stop->thread, stop->hidden - 1,   stop->is_before_step};
    request->stops_again = true;
    json_object_set_new(request->reply, "resumed", json_true());
    return true;
}

static const Level *goal_of(const Request *request)
{
    const Viewpoint *view = &request->view;
    const char *file = text_at(request->message, "file");
    int line = (int)number_at(request->message, "line");
    const Level *goal = find_line(view->code, file, line);

    if (!goal)
        arena_fail(view->arena, "this kernel has no code at %s:%d", file, line);
    if (is_same_line(goal, view->frame->level))
        arena_fail(view->arena, "the thread is on that line already");
    return goal;
}

void answer_resume(Request *request)
{
    const Viewpoint *view = &request->view;
    const char *how = text_at(request->message, "how");
    bool finishes = strcmp(how, "finish") == 0, steps = strcmp(how, "step") == 0;
    bool has_goal = strcmp(how, "until") == 0;

    if (strcmp(how, "continue") == 0) {
        resume_on(request, (Course){GO_ON});
        return;
    }
    if (has_goal || (finishes && !view->slot))
        need_thread(request);
    if (has_goal)
        resume_on(request, (Course){GO_UNTIL, .goal = goal_of(request)});
    else if (finishes &&
             (!view->frame || view->frame == &request->frames.items[request->frames.count - 1]))
        resume_on(request, (Course){GO_TO_END, view->slot->run, view->slot, view->thread});
    else if (!view->frame)
        resume_on(request, (Course){GO_TO_ANY, view->slot ? view->slot->run : NULL});
    else if (!steps || !steps_in_place(request))
        resume_on(request, (Course){finishes ? GO_OUT : steps ? GO_STEP : GO_NEXT});
}
