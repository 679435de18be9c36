/* heddle run, heddle check and heddle profile. */
#include "cli/run.h"

#include "base/file.h"
#include "base/settings.h"
#include "cli/checking.h"
#include "cli/command.h"
#include "cli/real_gpu.h"
#include "cli/supervise.h"
#include "cli/watch.h"
#include "device/card_file.h"
#include "device/registers.h"
#include "findings/json_values.h"
#include "report/profile.h"
#include "report/profile_tables.h"
#include "report/report.h"

#include <errno.h>
#include <stdlib.h>

static int write_reports(const json_t *report, int status)
{
    Error error;

    for (const RunOption *option = run_options; option; option = option->next)
        if (option->write && option->option.value &&
            !option->write(report, option->option.value, &error))
            status = give_up("%s", error.message);
    return status;
}

static int conclude(const RunRequest *request, const json_t *report, int status)
{
    profile_print(report, stderr);
    if (json_object_get(report, "program") && json_array_size(json_object_get(report, "findings")))
        fputc('\n', stderr);
    if (wants_real_card() && strcmp(request->mode, "run") != 0)
        fprintf(stderr, "heddle: %s\n", real_card_note);
    bool is_cut_short = is_ended_by_debugger(status);
    if (checking_fails(report))
        status = EXIT_FINDINGS;
    if (!is_cut_short)
        report_print_summary(report, stderr);
    return write_reports(report, json_object_get(report, "failures") ? EXIT_CANNOT_GO_ON : status);
}

int run_and_report(RunRequest *request)
{
    Error error;
    int status;
    const Card *card = card_or_real(run_option_value("--device"), &error);

    if (checking_is_partial() && (strcmp(request->mode, "run") == 0 || wants_real_card()))
        return give_up("--kernel and --launches are for `check` and `profile` on the virtual GPU");
    json_t *report = card ? supervise(request, card, &status, &error) : NULL;
    if (!report)
        return give_up("%s", error.message);
    json_object_update_new(report, json_pack("{so ss so so}", "device", json_text(card->key),
                                             "mode", request->mode, "target",
                                             json_text(path_name(request_target(request))), "card",
                                             card_value(card)));
    profile_conclude(report);
    status = conclude(request, report, status);
    json_decref(report);
    return status;
}

static int run_program(int count, char **arguments)
{
    RunRequest request;
    Error error;
    int status = parse_run_request(&request, arguments, &error) ? run_and_report(&request)
                                                                : give_up("%s", error.message);

    arena_release(&request.arena);
    return status;
}

static bool check_gpus(const char *value, Error *error)
{
    char *end;
    long count = strtol(value, &end, 10);

    return (!*end && count >= 1 && count <= MAX_GPUS) ||
           fail(error, "--gpus takes a number from 1 to %d, not `%s`", MAX_GPUS, value);
}

static bool check_seed(const char *value, Error *error)
{
    errno = 0;
    strtoull(value, NULL, 10);
    return (*value && !value[strspn(value, "0123456789")] && !errno) ||
           fail(error, "--seed takes a whole number from 0 to 2^64 - 1, not `%s`", value);
}

RUN_OPTION(device,
           {"--device", "NAME",
            "a card, sm_XY or saved file (default h100); `gpu` is the real card",
            .value = DEFAULT_DEVICE},
           SETTING_DEVICE)
RUN_OPTION(gpus, {"--gpus", "N", "how many cards there are (default 1)", .check = check_gpus},
           SETTING_GPUS)
RUN_OPTION(seed,
           {"--seed", "N", "run by another legal schedule, the same for the same N",
            .check = check_seed},
           SETTING_SEED)
RUN_OPTION(json, {"--json", "FILE", "write the report as JSON"}, .write = report_write_json)
RUN_OPTION(html, {"--html", "FILE", "write the report as one page"}, .write = report_write_html)
RUN_OPTION(registers,
           {"--registers", "N", "a thread's registers on an old card: N, or KERNEL=N,...",
            .check = register_counts_check},
           SETTING_REGISTERS)

COMMAND(run, 10, RUN_ARGUMENTS, "Run a program at full speed; bounds are still checked",
        print_run_options, run_program)
COMMAND(check, 20, RUN_ARGUMENTS, "Run a program with every checker on", print_run_options,
        run_program)
COMMAND(profile, 30, RUN_ARGUMENTS,
        "Count what each launch and source line costs, and say what to fix", print_run_options,
        run_program)
