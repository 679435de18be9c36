#include "report/resolve.h"

#include "base/text.h"
#include "findings/finding.h"
#include "findings/json_values.h"
#include "profile/figures.h"
#include "report/blame.h"
#include "report/host_frames.h"
#include "report/source.h"

#include <stdlib.h>

static Phrase place_of(const json_t *location)
{
    bool is_known = json_object_get(location, "file") || json_object_get(location, "ptx_line");

    return is_known ? say_line(location) : phrase("an unknown line");
}

static void name_place(json_t *finding, const char *field, const json_t *location)
{
    const char *text = text_at(finding, field);
    Phrase mark = phrase("{%s}", text_at(location, "role"));
    const char *at = strstr(text, mark.text);

    if (at)
        json_object_set_new(finding, field,
                            json_sprintf("%.*s%s%s", (int)(at - text), text,
                                         place_of(location).text, at + strlen(mark.text)));
}

static bool is_launch(const json_t *location)
{
    return strcmp(text_at(location, "role"), "launch") == 0;
}

/* When the fault lies in a library's kernel, the user's nearest line is the call that launched it.
 */
static void put_users_line_first(json_t *locations)
{
    json_t *location;
    size_t index;

    if (!json_object_get(json_array_get(locations, 0), "library"))
        return;
    json_array_foreach (locations, index, location) {
        if (is_users_line(location) && is_launch(location)) {
            json_array_insert(locations, 0, location);
            json_array_remove(locations, index + 1);
            return;
        }
    }
}

static bool is_related(const json_t *location)
{
    return strcmp(text_at(location, "role"), ROLE_SAME_CAUSE) == 0;
}

static void write_place(FILE *out, const json_t *location, const char *otherwise)
{
    const json_t *caller;
    size_t index;

    fprintf(out, "|%s %s", text_at(location, "file"),
            json_object_get(location, "file") ? place_of(location).text : otherwise);
    json_array_foreach (json_object_get(location, "called_from"), index, caller)
        write_place(out, caller, "");
}

/* The depth of a recursion makes no difference. */
static void write_functions(FILE *out, const json_t *stack)
{
    const char *previous = "";
    const json_t *frame;
    size_t index;

    json_array_foreach (stack, index, frame) {
        const char *function = text_at(frame, "function");
        if (!function[0])
            fprintf(out, "|%lld", number_at(frame, "address") + number_at(frame, "line"));
        else if (strcmp(function, previous) != 0)
            fprintf(out, "|%s", function);
        previous = function;
    }
}

json_t *finding_identity(const json_t *finding)
{
    char *text = NULL;
    size_t size, index;
    FILE *out = open_memstream(&text, &size);
    const json_t *location;

    if (!out)
        return json_string("");
    fprintf(out, "%s %s %s %s", text_at(finding, "kind"), text_at(finding, "severity"),
            text_at(finding, "trait"), text_at(finding, "command"));
    json_array_foreach (json_object_get(finding, "locations"), index, location)
        if (!is_related(location) && (index == 0 || !is_launch(location)))
            write_place(out, location, text_at(finding, "message"));
    write_functions(out, json_object_get(finding, "host_stack"));
    fclose(out);
    json_t *identity = json_text(text);
    free(text);
    return identity;
}

ResultFate finding_premise(Images **images, const json_t *finding)
{
    const json_t *first = json_array_get(json_object_get(finding, "locations"), 0);
    const char *call = json_string_value(json_object_get(finding, "if_ignores"));

    return call ? result_fate(images, json_object_get(first, "frames"), call) : RESULT_IGNORED;
}

static void weigh_host_atomics(Images **images, json_t *finding)
{
    const json_t *location;
    size_t index;

    json_array_foreach (json_object_get(finding, "locations"), index, location) {
        if (!may_synchronise_unseen(images, json_object_get(location, "frames")))
            continue;
        json_object_set_new(finding, "severity", json_string("warning"));
        json_object_set_new(
            finding, "message",
            json_sprintf("%s, unless the program's atomics order its threads, which "
                         "Heddle cannot see",
                         text_at(finding, "message")));
        return;
    }
}

static bool has_place(const json_t *locations, const json_t *wanted)
{
    const json_t *location;
    size_t index;

    json_array_foreach (locations, index, location)
        if (strcmp(text_at(location, "file"), text_at(wanted, "file")) == 0 &&
            strcmp(place_of(location).text, place_of(wanted).text) == 0)
            return true;
    return false;
}

void finding_merge_related(json_t *into, json_t *finding)
{
    json_t *locations = json_object_get(finding, "locations"), *related = json_array(), *location;
    size_t index;

    for (size_t i = json_array_size(locations);
         i-- > 0 && is_related(json_array_get(locations, i));) {
        json_array_insert(related, 0, json_array_get(locations, i));
        json_array_remove(locations, i);
    }
    json_array_foreach (related, index, location)
        if (!has_place(json_object_get(into, "locations"), location))
            json_array_append(json_object_get(into, "locations"), location);
    json_decref(related);
}

/* Where the host was: at the kernel's launch, or else at the first place that is its own. */
static const json_t *host_location(const json_t *finding)
{
    const json_t *location, *chosen = NULL;
    size_t index;

    json_array_foreach (json_object_get(finding, "locations"), index, location)
        if (is_host_frame(json_array_get(json_object_get(location, "frames"), 0)) &&
            (!chosen || (is_launch(location) && json_object_get(finding, "kernel"))))
            chosen = location;
    return chosen;
}

void finding_resolve(Images **images, json_t *finding)
{
    static const char *const served[] = {"if_ignores", "unless_host_atomics", "is_provisional",
                                         "sticky_error", "hint_without_sizeof"};
    json_t *locations = json_object_get(finding, "locations"), *location;
    const char *call = json_string_value(json_object_get(finding, "if_ignores"));
    size_t index;

    if (json_is_true(json_object_get(finding, "unless_host_atomics")))
        weigh_host_atomics(images, finding);
    json_object_set_new(finding, "host_stack", host_stack_of(images, host_location(finding)));
    json_array_foreach (locations, index, location) {
        blame_location(images, location);
        if (text_at(finding, "hint_without_sizeof")[0] &&
            strcmp(text_at(location, "role"), "allocation") == 0 && !line_has(location, "sizeof"))
            json_object_set(finding, "hint", json_object_get(finding, "hint_without_sizeof"));
        name_place(finding, "message", location);
        name_place(finding, "hint", location);
    }
    if (call && casts_to_void(json_array_get(locations, 0), call))
        json_object_set_new(finding, "trait", json_string(TRAIT_CAST_TO_VOID));
    for (size_t i = 0; i < COUNT_OF(served); i++)
        json_object_del(finding, served[i]);
    put_users_line_first(locations);
}
