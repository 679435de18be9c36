/* heddle doctor. */
#include "cli/doctor.h"

#include "cli/command.h"
#include "cli/query.h"
#include "findings/json_values.h"

#include <string.h>

static Option options[] = {{0}};

void diagnose(Doctor *doctor, const char *check, Health health, Phrase detail, const char *fix)
{
    static const char *const names[] = {"ok", "skipped", "warning", "failed"};

    doctor->failed |= health == HEALTH_FAILED;
    json_array_append_new(doctor->checks, json_pack("{ss ss so so*}", "check", check, "status",
                                                    names[health], "detail", json_text(detail.text),
                                                    "fix", fix ? json_text(fix) : NULL));
}

Phrase say_version(int version)
{
    return phrase("%d.%d", version / 1000, version % 1000 / 10);
}

static int answer(Query *query)
{
    Doctor doctor = {json_array()};

    check_driver(&doctor);
    check_toolkit(&doctor);
    json_object_update_new(query->document,
                           json_pack("{sb so}", "ok", !doctor.failed, "checks", doctor.checks));
    return doctor.failed;
}

static void print(const json_t *answer, FILE *out)
{
    const json_t *check;
    bool has_virtual = false;
    size_t index;

    json_array_foreach (json_object_get(answer, "checks"), index, check) {
        fprintf(out, "%-8s %-14s %s\n", text_at(check, "status"), text_at(check, "check"),
                text_at(check, "detail"));
        if (json_object_get(check, "fix"))
            fprintf(out, "%23s fix: %s\n", "", text_at(check, "fix"));
        has_virtual |= !strcmp(text_at(check, "check"), "virtual GPU") &&
                       !strcmp(text_at(check, "status"), "ok");
    }
    if (json_is_true(json_object_get(answer, "ok")))
        fputs("\nCUDA is installed properly.\n", out);
    else
        fprintf(out, "\nCUDA is not ready here: start with the first failure.%s\n",
                has_virtual ? " Meanwhile `heddle run` and `heddle check` work, on the virtual GPU."
                            : "");
}

static void print_options(void)
{
    query_print_options(options);
    puts("\nThe exit status is 1 if a check fails.");
}

static int run(int count, char **arguments)
{
    return query_run((Query){options, .answer = answer, .print = print}, arguments);
}

COMMAND(doctor, 56, "[options]", "Say whether CUDA is installed properly, and how to fix it",
        print_options, run)
