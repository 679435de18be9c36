/* The findings as SARIF 2.1.0, which code-review services show beside the source. */
#include "findings/json_values.h"
#include "findings/kinds.h"
#include "report/report.h"
#include "report/source.h"

#include <ctype.h>
#include <stdlib.h>

static json_t *uri_of(const char *file)
{
    const char *path = path_from_here(file);
    char uri[sizeof "file://" + 3 * (size_t)PATH_MAX],
        *end = stpcpy(uri, path[0] == '/' ? "file://" : "");

    for (const unsigned char *at = (const unsigned char *)path; *at && end + 4 < uri + sizeof uri;
         at++)
        end += snprintf(end, 4, isalnum(*at) || strchr("/-._~", *at) ? "%c" : "%%%02X", *at);
    return json_string(uri);
}

static json_t *location_of(const json_t *location)
{
    return json_pack("{s{s{so} s{sI}} s{sO}}", "physicalLocation", "artifactLocation", "uri",
                     uri_of(text_at(location, "file")), "region", "startLine",
                     number_at(location, "line"), "message", "text",
                     json_object_get(location, "role"));
}

static json_t *result_of(const json_t *finding)
{
    json_t *first = json_array(), *related = json_array(), *location;
    const char *kernel = text_at(finding, "kernel");
    size_t index;

    json_array_foreach (json_object_get(finding, "locations"), index, location)
        if (json_object_get(location, "file"))
            json_array_append_new(json_array_size(first) ? related : first, location_of(location));
    json_t *text =
        json_sprintf("%s%s%s%s. Fix: %s.", kernel[0] ? "In " : "", kernel, kernel[0] ? ": " : "",
                     text_at(finding, "message"), text_at(finding, "hint"));
    return json_pack("{ss ss s{so} so so sI}", "ruleId", text_at(finding, "kind"), "level",
                     text_at(finding, "severity"), "message", "text", text, "locations", first,
                     "relatedLocations", related, "occurrenceCount", number_at(finding, "count"));
}

static json_t *rules_for(KindSet kinds)
{
    json_t *rules = json_array();

    for (FindingKind kind = 0; kind < KIND_COUNT; kind++)
        if (kinds & kind_bit(kind))
            json_array_append_new(rules, json_pack("{ss s{ss}}", "id", finding_kinds[kind].spelling,
                                                   "shortDescription", "text",
                                                   finding_kinds[kind].summary));
    return rules;
}

bool report_write_sarif(const json_t *report, const char *path, Error *error)
{
    json_t *results = json_array(), *finding;
    KindSet kinds = 0;
    size_t index;

    json_array_foreach (json_object_get(report, "findings"), index, finding) {
        kinds |= kinds_matching(text_at(finding, "kind"));
        json_array_append_new(results, result_of(finding));
    }
    json_t *log = json_pack("{ss ss s[{s{s{ss ss so}} s[{sb}] so}]}", "$schema",
                            "https://json.schemastore.org/sarif-2.1.0.json", "version", "2.1.0",
                            "runs", "tool", "driver", "name", "Heddle", "version", HEDDLE_VERSION,
                            "rules", rules_for(kinds), "invocations", "executionSuccessful",
                            !json_object_get(report, "failures"), "results", results);
    bool written = report_write_json(log, path, error);
    json_decref(log);
    return written;
}
