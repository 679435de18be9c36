#include "cli/checking.h"

#include "base/file.h"
#include "base/settings.h"
#include "base/text.h"
#include "cli/options.h"
#include "findings/json_values.h"
#include "findings/kinds.h"
#include "report/report.h"

#include <stdlib.h>

enum { LONGEST_TIMEOUT = 1000000 };

static Suppressions suppressions;
static KindSet skipped;
static double timeout;

static bool check_skip(const char *value, Error *error)
{
    return kinds_to_skip(value, &skipped, error);
}

static bool read_suppressions(const char *path, Error *error)
{
    Blob text;
    Error cause;

    if (!file_read(path, &text, error))
        return false;
    bool parsed = suppressions_parse(&suppressions, blob_slice(text), &cause);
    free(text.bytes);
    return parsed || fail(error, "%s: %s", path, cause.message);
}

static bool read_timeout(const char *value, Error *error)
{
    char *end;

    timeout = strtod(value, &end);
    return ((!*end || strcmp(end, "s") == 0) && timeout >= 0.001 && timeout <= LONGEST_TIMEOUT) ||
           fail(error, "--timeout takes a number of seconds from 0.001 to %d, not `%s`",
                LONGEST_TIMEOUT, value);
}

static bool check_kernel(const char *value, Error *error)
{
    return *value || fail(error, "--kernel takes some text of a kernel's name");
}

static bool check_launches(const char *value, Error *error)
{
    return (strtoull(value, NULL, 10) && !value[strspn(value, "0123456789")]) ||
           fail(error, "--launches takes a whole number from 1, not `%s`", value);
}

bool checking_is_partial(void)
{
    return run_option_value("--kernel") || run_option_value("--launches");
}

double checking_timeout(void)
{
    return timeout;
}

static bool is_strict(void)
{
    return run_option_value("--strict");
}

GatherSettings checking_settings(void)
{
    return (GatherSettings){.suppressions = &suppressions, .is_strict = is_strict()};
}

bool checking_fails(const json_t *report)
{
    const json_t *coverage = json_object_get(report, "coverage");
    bool checked_nothing =
        strcmp(text_at(report, "mode"), "check") == 0 &&
        number_at(coverage, "launches") == number_at(coverage, "launches_left_out");

    if (report_count(report, "error") || (is_strict() && report_count(report, "warning")))
        return true;
    if (is_strict() && checked_nothing)
        fprintf(stderr, "heddle: %s, which --strict counts as a failure\n",
                number_at(coverage, "launches") ? "every launch was left out"
                                                : "the program launched no kernel");
    return is_strict() && checked_nothing;
}

void checking_conclude(json_t *report, bool timed_out)
{
    for (FindingKind kind = 0; kind < KIND_COUNT; kind++)
        if (skipped & kind_bit(kind))
            json_array_append_new(array_at(json_object_get(report, "coverage"), "skipped"),
                                  json_string(finding_kinds[kind].spelling));
    if (!timed_out)
        return;
    Phrase failure = phrase("the program was stopped after %g seconds", timeout);
    fprintf(stderr, "heddle: %s\n", failure.text);
    if (report_count(report, "error") == 0 && !json_object_get(report, "failures"))
        json_object_set_new(report, "failures", json_pack("[s]", failure.text));
}

RUN_OPTION(skip,
           {"--skip", "KIND,...", "turn these checkers off, as in --skip leak,global-race",
            .check = check_skip},
           SETTING_SKIP)
RUN_OPTION(kernel,
           {"--kernel", "TEXT", "check or profile only the kernels whose names hold it",
            .check = check_kernel},
           SETTING_KERNEL)
RUN_OPTION(launches,
           {"--launches", "N", "check or profile only each kernel's first N launches",
            .check = check_launches},
           SETTING_LAUNCHES)
RUN_OPTION(suppressions, {"--suppressions", "FILE", "leave out the findings that it lists",
                          .check = read_suppressions})
RUN_OPTION(strict,
           {"--strict", NULL, "fail on warnings, or if no kernel ran; no built-in suppressions"})
RUN_OPTION(sarif, {"--sarif", "FILE", "write the findings as SARIF"}, .write = report_write_sarif)
RUN_OPTION(timeout,
           {"--timeout", "SECONDS", "stop the program then, and show where its kernels are",
            .check = read_timeout})
