/* The last lines of a run. */
#include "findings/json_values.h"
#include "report/report.h"

#include <string.h>

size_t report_count(const json_t *report, const char *severity)
{
    const json_t *finding;
    size_t index, count = 0;

    json_array_foreach (json_object_get(report, "findings"), index, finding)
        count += strcmp(text_at(finding, "severity"), severity) == 0;
    return count;
}

static Phrase say_exceptions(const json_t *coverage)
{
    json_int_t suppressed = number_at(coverage, "suppressed");
    Phrase list =
        suppressed ? phrase("; %s suppressed", counted(suppressed, "finding").text) : (Phrase){""};
    const json_t *entry;
    size_t index;

    if (number_at(coverage, "launches_left_out"))
        list = phrase("; %s left out by --kernel or --launches%s",
                      grouped(number_at(coverage, "launches_left_out")).text, list.text);
    if (number_at(coverage, "operators"))
        list = phrase("; PyTorch ran %s on the CPU%s",
                      counted(number_at(coverage, "operators"), "operator").text, list.text);
    json_array_foreach (json_object_get(coverage, "built_in_suppressions"), index, entry)
        list = phrase("%s%s%s", list.text,
                      index ? ", " : "; built-in suppressions used: ", text_at(entry, "name"));
    json_array_foreach (json_object_get(coverage, "skipped"), index, entry)
        list = phrase("%s%s%s", list.text, index ? ", " : "; skipped: ", json_string_value(entry));
    return list;
}

Phrase say_coverage(const json_t *report)
{
    const json_t *coverage = json_object_get(report, "coverage");
    json_int_t launches = number_at(coverage, "launches");
    json_int_t checked = number_at(coverage, "launches_checked");
    Phrase processes = counted(number_at(coverage, "processes"), "process");

    if (!number_at(coverage, "processes"))
        return phrase("nothing was checked: no process used CUDA");
    if (!launches)
        return phrase("no kernel was checked: %s used CUDA, and launched none%s", processes.text,
                      say_exceptions(coverage).text);
    Phrase all = phrase("%s of %s in %s%s", counted(launches, "launch").text,
                        counted(number_at(coverage, "kernels"), "kernel").text, processes.text,
                        say_exceptions(coverage).text);
    if (!checked)
        return phrase("no kernel was checked, in %s", all.text);
    return checked < launches ? phrase("checked %s of the %s", grouped(checked).text, all.text)
                              : phrase("checked %s", all.text);
}

void report_print_summary(const json_t *report, FILE *out)
{
    const json_t *coverage = json_object_get(report, "coverage"), *entry;
    size_t index;

    json_array_foreach (json_object_get(coverage, "unchecked"), index, entry)
        print_plain(out, "heddle: not checked in full: %s (%s)\n", text_at(entry, "what"),
                    grouped(number_at(entry, "count")).text);
    if (json_array_size(json_object_get(report, "findings")))
        fprintf(out, "heddle: %s, %s\n", counted(report_count(report, "error"), "error").text,
                counted(report_count(report, "warning"), "warning").text);
    if (strcmp(text_at(report, "mode"), "check") == 0)
        fprintf(out, "heddle: %s\n", say_coverage(report).text);
    else if (strcmp(text_at(report, "mode"), "debug") == 0)
        fprintf(out,
                "heddle: checked the insides of %s of %s; with no breakpoints, `run` checks "
                "everything\n",
                grouped(number_at(coverage, "launches_checked")).text,
                counted(number_at(coverage, "launches"), "launch").text);
    else if (number_at(coverage, "launches_left_out"))
        fprintf(out, "heddle: profiled %s of the %s%s\n",
                grouped(number_at(coverage, "launches") - number_at(coverage, "launches_left_out"))
                    .text,
                counted(number_at(coverage, "launches"), "launch").text,
                say_exceptions(coverage).text);
}
