#include "base/file.h"
#include "base/text.h"
#include "findings/json_values.h"
#include "report/blame.h"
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

static json_t *identity_of(const json_t *finding)
{
    json_t *identity =
               json_sprintf("%s %s", text_at(finding, "kind"), text_at(finding, "severity")),
           *location;
    size_t index;

    json_array_foreach (json_object_get(finding, "locations"), index, location) {
        if (index > 0 && strcmp(text_at(location, "role"), "launch") == 0)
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

static bool source_bears_out(const json_t *finding)
{
    const json_t *locations = json_object_get(finding, "locations");

    if (json_object_get(finding, "if_ignores"))
        return ignores_result(json_array_get(locations, 0), text_at(finding, "if_ignores"));
    return !json_object_get(finding, "unless_returns") ||
           (!returns_between(json_array_get(locations, 2), json_array_get(locations, 1)) &&
            !returns_between(json_array_get(locations, 2), json_array_get(locations, 0)));
}

static void add_finding(Gathering *gathering, json_t *finding, json_int_t count)
{
    json_t *locations = json_object_get(finding, "locations"), *location;
    size_t index;

    json_array_foreach (locations, index, location) {
        blame_location(&gathering->images, location);
        name_place(finding, "message", location);
        name_place(finding, "hint", location);
    }
    if (count == 0 || !source_bears_out(finding))
        return;
    json_object_del(finding, "if_ignores");
    json_object_del(finding, "unless_returns");
    put_users_line_first(locations);
    json_t *identity = identity_of(finding);
    json_t *known = json_object_get(gathering->by_identity, json_string_value(identity));
    if (!known) {
        json_object_set(gathering->by_identity, json_string_value(identity), known = finding);
        json_array_append(json_object_get(gathering->report, "findings"), finding);
    }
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
    if (!json_object_get(gathering->report, array))
        json_object_set_new(gathering->report, array, json_array());
    json_array_append(json_object_get(gathering->report, array), value);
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
