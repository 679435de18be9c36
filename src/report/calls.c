#include "report/calls.h"

#include "findings/json_values.h"
#include "profile/figures.h"
#include "report/blame.h"

#include <string.h>

void add_totals(json_t *sum, const json_t *counted)
{
    static const char *const groups[] = {"instructions", "shared_wavefronts", "shared_ideal",
                                         "global_sectors", "global_ideal"};

    for (size_t i = 0; i < COUNT_OF(groups); i++)
        if (total(counted, groups[i]) > 0)
            add_number(sum, groups[i], (json_int_t)total(counted, groups[i]));
}

static bool is_same_place(const json_t *a, const json_t *b)
{
    return number_at(a, "line") == number_at(b, "line") &&
           strcmp(text_at(a, "file"), text_at(b, "file")) == 0;
}

/* Frames are innermost first, and depths count from the outermost. Null past the innermost. */
static json_t *frame_at_depth(const json_t *line, size_t depth)
{
    const json_t *frames = json_object_get(line, "frames");

    return json_array_get(frames, json_array_size(frames) - 1 - depth);
}

/* How many of the wrappers the line lies in. */
static size_t depth_in(const json_t *line, const json_t *wrappers)
{
    size_t depth = 0;

    while (depth < json_array_size(wrappers) && frame_at_depth(line, depth + 1) &&
           is_same_place(frame_at_depth(line, depth), json_array_get(wrappers, depth)))
        depth++;
    return depth;
}

/* Whether the last of them has next to all the kernel's accesses, and calls more than a helper. */
static bool wraps_body(const json_t *lines, const json_t *wrappers)
{
    enum { FEWEST_LINES_OF_A_BODY = 8 };
    json_t *body = json_object(), *line;
    double accesses = 0, inside = 0;
    size_t index, depth = json_array_size(wrappers);

    json_array_foreach (lines, index, line) {
        accesses += figure(line, "instructions", "memory");
        if (depth_in(line, wrappers) < depth || !is_users_line(frame_at_depth(line, depth)))
            continue;
        inside += figure(line, "instructions", "memory");
        json_object_set(body, say_line(frame_at_depth(line, depth)).text, json_true());
    }
    bool is_body = json_object_size(body) >= FEWEST_LINES_OF_A_BODY && inside >= 0.99 * accesses;
    json_decref(body);
    return is_body;
}

/* The lines, from the outermost, that do nothing but call the kernel's real body. */
static json_t *find_wrappers(const json_t *lines)
{
    const json_t *busiest = NULL, *line;
    json_t *wrappers = json_array();
    size_t index;

    json_array_foreach (lines, index, line)
        if (figure(line, "instructions", "memory") > figure(busiest, "instructions", "memory"))
            busiest = line;
    for (size_t depth = 0; json_array_append(wrappers, frame_at_depth(busiest, depth)) == 0;
         depth++) {
        if (!wraps_body(lines, wrappers)) {
            json_array_remove(wrappers, depth);
            break;
        }
    }
    return wrappers;
}

static size_t charged_frame(const json_t *frames, size_t wrappers)
{
    size_t body = json_array_size(frames) - 1 - wrappers, home = body, charged = 0;

    for (size_t i = 0; i <= body; i++)
        home = is_users_line(json_array_get(frames, i)) ? i : home;
    while (strcmp(text_at(json_array_get(frames, charged), "file"),
                  text_at(json_array_get(frames, home), "file")) != 0)
        charged++;
    return charged;
}

static json_t *call_at(const json_t *frame, const json_t *line)
{
    json_t *call = json_deep_copy(frame);

    add_totals(call, line);
    json_object_set_new(call, "time_estimate",
                        json_deep_copy(json_object_get(line, "time_estimate")));
    return call;
}

static void charge_line(json_t *line, const json_t *wrappers)
{
    json_t *frames = json_object_get(line, "frames"), *caller = line;

    if (!json_array_size(frames)) {
        json_object_del(line, "frames");
        return;
    }
    size_t wrapped = depth_in(line, wrappers), charged = charged_frame(frames, wrapped);
    json_object_update(line, json_array_get(frames, charged));
    if (!is_users_line(line))
        json_object_set_new(line, "library", json_true());
    for (size_t i = charged + 1; i < json_array_size(frames) - wrapped; i++)
        if (is_users_line(json_array_get(frames, i)))
            json_array_append(array_at(line, "called_from"), json_array_get(frames, i));
    for (size_t i = charged; i-- > 0;) {
        json_t *call = call_at(json_array_get(frames, i), line);
        json_array_append_new(array_at(caller, "inlined"), call);
        if (is_users_line(call))
            json_object_set(line, "within", json_array_get(frames, i));
        caller = call;
    }
    json_object_del(line, "frames");
    json_object_del(line, "ptx_line");
}

void charge_to_callers(const json_t *lines)
{
    json_t *wrappers = find_wrappers(lines), *line;
    size_t index;

    json_array_foreach (lines, index, line)
        charge_line(line, wrappers);
    json_decref(wrappers);
}

static json_t *call_like(const json_t *calls, const json_t *wanted)
{
    json_t *call;
    size_t index;

    json_array_foreach (calls, index, call)
        if (is_same_place(call, wanted))
            return call;
    return NULL;
}

void add_calls(json_t *caller, const json_t *calls)
{
    const json_t *call;
    size_t index;

    json_array_foreach (calls, index, call) {
        json_t *known = call_like(array_at(caller, "inlined"), call);
        if (!known) {
            json_array_append_new(array_at(caller, "inlined"), json_deep_copy(call));
            continue;
        }
        add_totals(known, call);
        add_figures(json_object_get(known, "time_estimate"),
                    json_object_get(call, "time_estimate"));
        add_calls(known, json_object_get(call, "inlined"));
    }
}
