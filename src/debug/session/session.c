#include "debug/session/session.h"

#include "report/blame.h"
#include "report/host_frames.h"

#include <signal.h>

static void replace(json_t **place, json_t *value)
{
    json_t *old = *place;

    *place = value;
    json_decref(old);
}

static void tell_new(Session *session, json_t *event)
{
    session->tell(session, event);
    json_decref(event);
}

static void tell_note(Session *session, const char *text)
{
    tell_new(session, json_pack("{ss so}", "event", "note", "text", json_text(text)));
}

void session_open(Session *session)
{
    session->breakpoints = json_array();
    session->waiting = json_array();
}

void session_close(Session *session)
{
    session_kill(session);
    json_decref(session->breakpoints);
    json_decref(session->waiting);
    program_code_release(&session->code);
    images_close(session->images);
}

const ProgramCode *session_code(Session *session)
{
    const char *program = session->has_read_code ? NULL : session->debuggee->build(&(Error){0});

    if (program) {
        program_code_read(&session->code, program);
        session->has_read_code = true;
    }
    return session->code.functions.count ? &session->code : NULL;
}

bool session_start(Session *session, const Strings *arguments, bool pauses, Error *error)
{
    json_t *entry;
    size_t index;

    session_kill(session);
    /* The sources may have been edited. */
    program_code_release(&session->code);
    session->has_read_code = session->has_asked_to_pause = false;
    session->debuggee->board->wants_pause = pauses;
    json_array_foreach (session->breakpoints, index, entry)
        json_object_del(entry, "is_placed");
    if (!session->debuggee->start(arguments, json_array_size(session->breakpoints), error))
        return false;
    session->state = SESSION_RUNNING;
    return true;
}

void session_kill(Session *session)
{
    session->is_killing = true;
    if (session->state != SESSION_IDLE)
        session->debuggee->signal(SIGKILL);
    while (session->state != SESSION_IDLE)
        session_serve(session, -1);
    session->is_killing = false;
}

void session_pause(Session *session)
{
    Board *board = session->debuggee->board;

    if (board->wants_pause && session->has_asked_to_pause)
        session->debuggee->signal(SIGTERM);
    session->has_asked_to_pause = board->wants_pause = true;
}

static void leave_stop(Session *session)
{
    if (session->held)
        session->debuggee->answer(session->held, NULL);
    replace(&session->held, NULL);
    replace(&session->stop, NULL);
    replace(&session->focus, NULL);
}

static void take_stop(Session *session, json_t *event)
{
    json_t *entry = breakpoint_numbered(session, number_at(event, "breakpoint"));

    session->state = SESSION_STOPPED;
    session->has_asked_to_pause = false;
    session->listed_file = (Path){0};
    replace(&session->held, json_incref(event));
    replace(&session->stop, json_incref(event));
    replace(&session->focus, json_incref(json_object_get(event, "focus")));
    if (entry)
        add_number(entry, "hits", 1);
    session->tell(session, event);
    if (session->focus && strcmp(text_at(event, "reason"), REASON_STEP) == 0 &&
        session->steps_left-- > 0)
        session_resume(session, json_pack("{ss}", "how", session->step_word), &(Error){0});
    else
        session->steps_left = 0;
}

static void take_placing(Session *session, const json_t *event)
{
    json_t *entry = breakpoint_numbered(session, number_at(event, "number"));
    json_int_t asked = number_at(entry, "line"), line = number_at(event, "line");

    if (!entry || json_object_get(entry, "is_placed"))
        return;
    json_object_set_new(entry, "is_placed", json_true());
    json_object_del(entry, "note");
    if (asked && asked != line) {
        json_object_set_new(entry, "line", json_integer(line));
        tell_note(session, phrase("Line %lld has no code, so breakpoint %lld is on line %lld.",
                                  asked, number_at(entry, "number"), line)
                               .text);
    }
    tell_new(session, json_pack("{ss sO}", "event", "changed", "breakpoint", entry));
}

static void remove_watch(Session *session, json_t *entry)
{
    if (!entry)
        return;
    if (!session->is_killing)
        tell_note(session, phrase("Watchpoint %lld is deleted, as `%.300s` has gone out of scope.",
                                  number_at(entry, "number"), text_at(entry, "watch"))
                               .text);
    tell_new(session, json_pack("{ss sO}", "event", "removed", "breakpoint", entry));
    delete_breakpoint(session, entry);
}

static void take_exit(Session *session, json_t *event)
{
    json_t *entry, *stop;
    size_t index;

    leave_stop(session);
    json_array_foreach (session->waiting, index, stop)
        session->debuggee->answer(stop, NULL);
    json_array_clear(session->waiting);
    session->state = SESSION_IDLE;
    for (index = json_array_size(session->breakpoints); index-- > 0;)
        if (json_object_get(entry = json_array_get(session->breakpoints, index), "has_scope"))
            remove_watch(session, entry);
    json_array_foreach (session->is_killing ? NULL : session->breakpoints, index, entry)
        if (!json_object_get(entry, "is_placed"))
            tell_note(
                session,
                phrase(json_object_get(entry, "watch")
                           ? "Watchpoint %lld was never set: it names no global memory in any "
                             "kernel that ran."
                           : "Breakpoint %lld was never set: no kernel that ran has code there.",
                       number_at(entry, "number"))
                    .text);
    json_object_set_new(event, "was_killed", json_boolean(session->is_killing));
    session->tell(session, event);
}

static void take_interrupt(Session *session)
{
    if (session->state == SESSION_RUNNING && !session->has_asked_to_pause)
        tell_note(session, "\nPausing where a kernel can. Another Ctrl-C ends the program, and "
                           "shows where its kernel was.");
    session_pause(session);
}

static void take_message(Session *session, json_t *event, const char *kind)
{
    json_t *answer = NULL;

    if (strcmp(kind, "replied") == 0) {
        replace(&session->held, json_incref(event));
        replace(&session->reply, json_incref(event));
        return;
    }
    if (strcmp(kind, "stopped") == 0) {
        json_array_append(session->waiting, event);
        return;
    }
    if (strcmp(kind, "breakpoints") == 0)
        answer = json_pack("{sO}", "breakpoints", session->breakpoints);
    else if (strcmp(kind, "placed") == 0)
        take_placing(session, event);
    else if (strcmp(kind, "expired") == 0)
        remove_watch(session, breakpoint_numbered(session, number_at(event, "number")));
    session->debuggee->answer(event, answer);
}

bool session_serve(Session *session, int descriptor)
{
    json_t *event = session->state == SESSION_RUNNING && !session->is_killing
                        ? json_incref(json_array_get(session->waiting, 0))
                        : NULL;

    if (event) {
        json_array_remove(session->waiting, 0);
        take_stop(session, event);
    } else if (!(event = session->debuggee->await(descriptor))) {
        return false;
    } else if (json_object_get(event, "connection")) {
        take_message(session, event, text_at(event, "event"));
    } else if (strcmp(text_at(event, "event"), "exited") == 0) {
        take_exit(session, event);
    } else if (strcmp(text_at(event, "event"), "interrupt") == 0) {
        take_interrupt(session);
    } else {
        session->tell(session, event);
    }
    json_decref(event);
    return true;
}

static void aim_at_focus(const Session *session, json_t *request)
{
    static const char *const keys[] = {"block", "thread", "frame"};

    for (size_t i = json_object_get(request, "thread") ? COUNT_OF(keys) : 0; i < COUNT_OF(keys);
         i++)
        if (json_object_get(session->focus, keys[i]) && !json_object_get(request, keys[i]))
            json_object_set(request, keys[i], json_object_get(session->focus, keys[i]));
}

json_t *session_ask(Session *session, json_t *request, Error *error)
{
    if (session->state != SESSION_STOPPED) {
        json_decref(request);
        fail(error, session->state == SESSION_IDLE ? "the program is not running; `run` starts it"
                                                   : "the program is running; pause it first");
        return NULL;
    }
    aim_at_focus(session, request);
    session->debuggee->answer(session->held, request);
    replace(&session->held, NULL);
    while (!session->reply && session->state == SESSION_STOPPED)
        session_serve(session, -1);
    json_t *reply = session->reply;
    session->reply = NULL;
    session->has_asked_to_pause = session->debuggee->board->wants_pause = false;
    if (!reply || json_object_get(reply, "error")) {
        fail(error, "%s", reply ? text_at(reply, "error") : "the program has ended");
        json_decref(reply);
        return NULL;
    }
    if (json_object_get(reply, "resumed")) {
        leave_stop(session);
        session->state = SESSION_RUNNING;
    }
    return reply;
}

bool session_resume(Session *session, json_t *request, Error *error)
{
    json_object_set_new(request, "do", json_string("resume"));
    json_t *reply = session_ask(session, request, error);
    json_decref(reply);
    return reply;
}

json_t *session_host_lines(Session *session, const json_t *reply)
{
    const json_t *host = json_object_get(reply, "host");
    json_t *all = host ? host_stack_of(&session->images, host) : NULL, *own = json_array(), *line;
    size_t index;

    json_array_foreach (all, index, line)
        if (is_users_line(line))
            json_array_append(own, line);
    json_decref(all);
    return own;
}
