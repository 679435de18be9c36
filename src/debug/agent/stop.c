/* The talk with the command while the program stands still. */
#include "debug/agent/agent.h"
#include "debug/common/names.h"

#include <locale.h>

static void answer_focus(Request *request)
{
    json_object_update_new(request->reply, json_pack("{so*}", "focus", focus_value(request)));
}

static const struct {
    const char *name;
    void (*answer)(Request *request);
} kinds[] = {
    {"print", answer_print},     {"variables", answer_variables}, {"lanes", answer_lanes},
    {"why", answer_why},         {"watch", answer_watch},         {"frames", answer_frames},
    {"threads", answer_threads}, {"thread", answer_thread},       {"resume", answer_resume},
    {"focus", answer_focus},
};

void focus_on(Request *request, Slot *slot, uint32_t thread, json_int_t frame)
{
    Viewpoint *view = &request->view;
    const Stop *stop = request->stop;
    Frames frames = frames_of(view->arena, slot, thread);
    size_t hidden = slot == stop->slot && thread == stop->thread && frames.count ? stop->hidden : 0;

    request->frames = frames =
        (Frames){hidden ? frames.items + hidden : frames.items, frames.count - hidden};
    for (size_t i = 0; frame < 0 && i < frames.count; i++)
        frame = frames.items[i].level->is_users ? (json_int_t)i : -1;
    if (frame >= (json_int_t)MAX(frames.count, 1))
        arena_fail(view->arena, "there is no frame %lld; `backtrace` lists them", frame);
    view->frame = frames.count ? &frames.items[MAX(frame, 0)] : NULL;
    view->slot = slot;
    view->thread = thread;
}

void need_thread(const Request *request)
{
    if (!request->view.slot)
        arena_fail(request->view.arena, "no thread is running; `step` stops in the next launch");
    if (!request->view.frame)
        arena_fail(request->view.arena, "this thread has ended; `info threads` lists the others");
}

json_t *focus_value(const Request *request)
{
    const Viewpoint *view = &request->view;

    if (!view->slot)
        return NULL;
    const LaunchInfo *launch = &view->work->launch;
    json_t *focus = json_pack(
        "{sI si ss ss}", "block", (json_int_t)view->slot->index, "thread", (int)view->thread,
        "block_name",
        position_text(position_in(launch->grid, view->slot->index), launch->grid).text,
        "thread_name", position_text(position_in(launch->block, view->thread), launch->block).text);
    if (view->frame) {
        json_object_update_new(focus, frame_value(view->frame));
        json_object_set_new(focus, "frame_count", json_integer((json_int_t)request->frames.count));
        json_object_set_new(focus, "frame", json_integer(view->frame - request->frames.items));
    }
    return focus;
}

static void take_focus(Request *request)
{
    const Stop *stop = request->stop;
    const json_t *message = request->message;
    Viewpoint *view = &request->view;

    view->work = stop->work;
    view->code = stop->work ? code_of(stop->work->launch.kernel) : NULL;
    if (!stop->slot)
        return;
    bool is_named = json_object_get(message, "thread");
    Slot *slot = is_named ? slot_of(stop->slot->run, number_at(message, "block")) : stop->slot;
    uint64_t thread = is_named ? (uint64_t)number_at(message, "thread") : stop->thread;
    if (!slot || thread >= volume(stop->work->launch.block))
        arena_fail(view->arena, "that thread is not running");
    focus_on(request, slot, thread,
             json_object_get(message, "frame") ? number_at(message, "frame") : -1);
}

static void describe_stop(void *argument)
{
    Request *request = argument;
    const Stop *stop = request->stop;

    json_object_update_new(request->reply,
                           json_pack("{ss so si sO* sO*}", "reason", stop->reason, "text",
                                     json_text(stop->text.text), "breakpoint", stop->breakpoint,
                                     "finding", json_object_get(stop->finding, "message"), "kind",
                                     json_object_get(stop->finding, "kind")));
    take_focus(request);
    answer_focus(request);
}

static void answer(void *argument)
{
    Request *request = argument;
    size_t i = 0;

    while (i < COUNT_OF(kinds) && strcmp(kinds[i].name, text_at(request->message, "do")) != 0)
        i++;
    if (i == COUNT_OF(kinds))
        arena_fail(request->view.arena, "the program's debugger is of another version");
    breakpoints_update();
    take_focus(request);
    if (!request->view.code && kinds[i].answer != answer_resume &&
        kinds[i].answer != answer_threads && kinds[i].answer != answer_frames)
        arena_fail(request->view.arena, "no kernel has been launched yet");
    kinds[i].answer(request);
}

static Request serve(Stop *stop, void (*action)(void *), const json_t *message)
{
    Arena scratch = {0};
    Request request = {stop, message, {&scratch}, .reply = json_object()};
    Error error;

    if (!arena_try(&scratch, &error, action, &request))
        json_object_set_new(request.reply, "error", json_text(error.message));
    arena_release(&scratch);
    return (Request){.reply = request.reply, .stops_again = request.stops_again};
}

/* Returns whether it stops again where it is. With no command to answer, the program goes on. */
static bool talk(Stop *stop)
{
    json_t *message = tell_command("stopped", serve(stop, describe_stop, NULL).reply);

    while (message) {
        Request served = serve(stop, answer, message);
        bool has_resumed = json_object_get(served.reply, "resumed");
        json_decref(message);
        message = tell_command("replied", served.reply);
        if (has_resumed) {
            json_decref(message);
            return served.stops_again;
        }
    }
    return false;
}

void stop_and_talk(Stop *stop)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL), programs = uselocale(plain);
    Run *run = stop->slot ? stop->slot->run : NULL;

    course = (Course){GO_ON};
    if (run)
        run->steering.favoured = NULL;
    debugger_board->wants_pause = false;
    while (talk(stop)) {
    }
    /* A rerun is only for looking at, and the real launch has ended already. */
    if (run && run->work->original && (course.pace == GO_ON || course.pace == GO_TO_END))
        run->is_abandoned = true;
    uselocale(programs);
    freelocale(plain);
}
