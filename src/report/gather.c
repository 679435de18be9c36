#include "base/file.h"
#include "base/text.h"
#include "findings/finding.h"
#include "findings/json_values.h"
#include "report/blame.h"
#include "report/machine_code.h"
#include "report/report.h"
#include "report/source.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/stat.h>

static Phrase place_of(const json_t *location)
{
    if (json_object_get(location, "file"))
        return phrase("%s:%d", path_name(text_at(location, "file")),
                      (int)number_at(location, "line"));
    if (json_object_get(location, "ptx_line"))
        return phrase("PTX line %d", (int)number_at(location, "ptx_line"));
    return phrase("an unknown line");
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

static bool is_users(const json_t *location)
{
    return json_object_get(location, "file") && !json_object_get(location, "library");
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
        if (is_users(location) && strcmp(text_at(location, "role"), "launch") == 0) {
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

static json_t *identity_of(const json_t *finding)
{
    json_t *identity = json_sprintf("%s %s %s", text_at(finding, "kind"),
                                    text_at(finding, "severity"), text_at(finding, "trait")),
           *location;
    size_t index;

    json_array_foreach (json_object_get(finding, "locations"), index, location) {
        if (is_related(location) || (index > 0 && strcmp(text_at(location, "role"), "launch") == 0))
            continue;
        json_t *longer =
            json_sprintf("%s|%s %s", json_string_value(identity), text_at(location, "file"),
                         json_object_get(location, "file") ? place_of(location).text
                                                           : text_at(finding, "message"));
        json_decref(identity);
        identity = longer;
    }
    return identity;
}

typedef struct {
    json_t *report, *by_identity;
    Images *images;
} Gathering;

static void add_unchecked(json_t *report, const char *what, json_int_t count)
{
    json_t *unchecked = array_at(report, "unchecked"), *entry;
    size_t index;

    json_array_foreach (unchecked, index, entry) {
        if (strcmp(text_at(entry, "what"), what) == 0) {
            json_object_set_new(entry, "count", json_integer(number_at(entry, "count") + count));
            return;
        }
    }
    json_array_append_new(unchecked, json_pack("{ss sI}", "what", what, "count", count));
}

static bool is_ignored(Gathering *gathering, const json_t *call, const char *function,
                       json_int_t count)
{
    ResultFate fate = result_fate(&gathering->images, json_object_get(call, "frames"), function);

    if (fate == RESULT_UNKNOWN)
        add_unchecked(gathering->report,
                      "failed calls whose results could not be followed in the program's code",
                      count);
    return fate == RESULT_IGNORED;
}

static void weigh_host_atomics(Gathering *gathering, json_t *finding)
{
    const json_t *location;
    size_t index;

    json_array_foreach (json_object_get(finding, "locations"), index, location) {
        if (!may_synchronise_unseen(&gathering->images, json_object_get(location, "frames")))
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

/* Moves the places that have the same cause to a finding, which may be this one, but for repeats.
 */
static void merge_related(json_t *into, json_t *finding)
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

static void add_finding(Gathering *gathering, json_t *finding, json_int_t count)
{
    json_t *locations = json_object_get(finding, "locations"), *location;
    const char *call = json_string_value(json_object_get(finding, "if_ignores"));
    size_t index;

    if (count == 0 || (call && !is_ignored(gathering, json_array_get(locations, 0), call, count)))
        return;
    if (json_object_get(finding, "unless_host_atomics"))
        weigh_host_atomics(gathering, finding);
    json_array_foreach (locations, index, location) {
        blame_location(&gathering->images, location);
        name_place(finding, "message", location);
        name_place(finding, "hint", location);
    }
    if (call && casts_to_void(json_array_get(locations, 0), call))
        json_object_set_new(finding, "trait", json_string(TRAIT_CAST_TO_VOID));
    json_object_del(finding, "if_ignores");
    json_object_del(finding, "unless_host_atomics");
    put_users_line_first(locations);
    json_t *identity = identity_of(finding);
    json_t *known = json_object_get(gathering->by_identity, json_string_value(identity));
    if (!known) {
        json_object_set(gathering->by_identity, json_string_value(identity), known = finding);
        json_array_append(json_object_get(gathering->report, "findings"), finding);
    }
    merge_related(known, finding);
    json_object_set_new(known, "count", json_integer(number_at(known, "count") + count));
    json_decref(identity);
}

static void add_record(Gathering *gathering, const json_t *record)
{
    const char *array = text_at(record, "in");
    json_t *value = json_object_get(record, "value");

    if (strcmp(array, "findings") == 0) {
        add_finding(gathering, value, number_at(record, "count"));
        return;
    }
    if (strcmp(array, "unchecked") == 0) {
        add_unchecked(gathering->report, json_string_value(value), number_at(record, "count"));
        return;
    }
    json_array_append(array_at(gathering->report, array), value);
}

/* A process that was killed may have left half a line, which is skipped. */
static void read_records(Gathering *gathering, const char *path)
{
    FILE *file = fopen(path, "re");
    char *line = NULL;
    size_t capacity = 0;

    while (file && getline(&line, &capacity, file) > 0) {
        json_t *record = json_loads(line, 0, NULL);
        if (record)
            add_record(gathering, record);
        json_decref(record);
    }
    free(line);
    if (file)
        fclose(file);
}

json_t *report_gather(const char *spool, const char *device)
{
    Gathering gathering = {json_pack("{si so s[] s[]}", "schema", 1, "device", json_text(device),
                                     "findings", "launches"),
                           json_object()};
    struct dirent **files = NULL;
    struct stat status;
    int count = scandir(spool, &files, NULL, alphasort);

    for (int i = 0; i < count; i++) {
        if (files[i]->d_name[0] != '.')
            read_records(&gathering, path_format("%s/%s", spool, files[i]->d_name).text);
        free(files[i]);
    }
    free((void *)files);
    if (stat(spool, &status) != 0 || status.st_mode & S_ISVTX)
        json_object_set_new(gathering.report, "failures",
                            json_pack("[s]", "some records could not be written to the disk"));
    images_close(gathering.images);
    json_decref(gathering.by_identity);
    return gathering.report;
}

size_t report_count(const json_t *report, const char *severity)
{
    const json_t *finding;
    size_t index, count = 0;

    json_array_foreach (json_object_get(report, "findings"), index, finding)
        count += strcmp(text_at(finding, "severity"), severity) == 0;
    return count;
}

bool report_write_json(const json_t *report, const char *path, Error *error)
{
    char *text = json_dumps(report, JSON_INDENT(1));
    size_t length = text ? strlen(text) : 0;

    if (!text)
        return fail_out_of_memory(error);
    text[length] = '\n';
    bool written = file_write(path, (Slice){text, length + 1}, error);
    free(text);
    return written;
}
