#include "report/blame.h"

#include "findings/json_values.h"
#include "report/host_frames.h"
#include "toolkit/library_files.h"

bool is_users_line(const json_t *line)
{
    return json_object_get(line, "file") && !is_library_file(text_at(line, "file"));
}

/* The size of the array, if there is none. */
static size_t first_users_line(const json_t *lines)
{
    size_t index = 0;

    while (index < json_array_size(lines) && !is_users_line(json_array_get(lines, index)))
        index++;
    return index;
}

static void add_host_lines(json_t *lines, Images **images, const json_t *frame)
{
    const json_t *line;
    size_t index;

    json_array_foreach (frame_lines(images, frame), index, line)
        if (json_object_get(line, "file"))
            json_array_append_new(lines, json_pack("{sO sO}", "file", json_object_get(line, "file"),
                                                   "line", json_object_get(line, "line")));
}

/* Python keeps the line of every call, and the one that matters is seldom the innermost. */
static void add_python_callers(Images **images, json_t *location, const json_t *frames)
{
    const json_t *frame;
    size_t index;
    bool is_past_own = false;

    json_array_foreach (frames, index, frame) {
        const json_t *lines = frame_lines(images, frame);
        if (first_users_line(lines) == json_array_size(lines))
            continue;
        if (is_past_own && is_python_frame(frame))
            json_array_append(array_at(location, "called_from"), json_array_get(lines, 0));
        is_past_own = true;
    }
}

void blame_location(Images **images, json_t *location)
{
    json_t *frames = frames_past_stubs(images, location), *lines = json_array(), *frame;
    size_t index;
    bool on_host = false;

    json_array_foreach (frames, index, frame) {
        on_host = is_host_frame(frame);
        if (!on_host)
            json_array_append(lines, frame);
        else if (first_users_line(lines) == json_array_size(lines))
            add_host_lines(lines, images, frame);
    }
    index = first_users_line(lines);
    json_t *own = json_array_get(lines, index), *innermost = json_array_get(lines, 0);
    if (innermost)
        json_object_update(location, own ? own : innermost);
    if (own && own != innermost && !on_host)
        json_object_set(location, "within", innermost);
    while (!on_host && ++index < json_array_size(lines))
        if (is_users_line(json_array_get(lines, index)))
            json_array_append(array_at(location, "called_from"), json_array_get(lines, index));
    if (is_python_frame(json_array_get(frames, json_array_size(frames) - 1)))
        add_python_callers(images, location, frames);
    if (!own && innermost)
        json_object_set_new(location, "library", json_true());
    if (!number_at(location, "ptx_line"))
        json_object_del(location, "ptx_line");
    json_object_del(location, "frames");
    json_object_del(location, "chevron");
    json_decref(frames);
    json_decref(lines);
}
