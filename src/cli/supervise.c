#include "cli/supervise.h"

#include "base/cache_size.h"
#include "base/process.h"
#include "base/settings.h"
#include "cli/checking.h"
#include "cli/environment.h"
#include "cli/preflight.h"
#include "cli/watch.h"
#include "findings/json_values.h"
#include "report/gather.h"
#include "toolkit/compile.h"
#include "toolkit/listing.h"
#include "toolkit/rewrite.h"

bool find_program(const RunRequest *request, const Card *card, Path *program, Error *error)
{
    const char *name = request->command.items[0];

    if (request->compiler.count) {
        if (compile_program(&request->compiler, compiler_arch(card_capability(card)), program,
                            error))
            return true;
        hint_at_late_nvcc_options(request);
        return false;
    }
    return (process_find(name, program) || process_find(path_format("./%s", name).text, program) ||
            fail(error, "cannot find a program called %s", name));
}

static Blob take_record(void *gathering, Slice record)
{
    return gathering_add(gathering, record);
}

static size_t count_findings(const void *gathering)
{
    return gathering_count(gathering);
}

static void add_failure(json_t *report, const char *text)
{
    fprintf(stderr, "heddle: %s\n", text);
    json_array_append_new(array_at(report, "failures"), json_string(text));
}

static json_t *watch_and_gather(const RunRequest *request, const char *program, Listener *listener,
                                int *status, Error *error)
{
    GatherSettings settings = checking_settings();
    Outcome outcome;

    settings.board = listener->board;
    settings.out = stderr;
    settings.built_program = request->compiler.count ? program : NULL;
    settings.source = request->compiler.count ? request_target(request) : NULL;
    listener->take = take_record;
    if (!(listener->taker = gathering_start(settings))) {
        fail_out_of_memory(error);
        return NULL;
    }
    StatusLine line = {listener->board,
                       strcmp(request->mode, "run") != 0 && !checking_is_partial()};
    listener->board->wants_activity =
        status_line_is_possible() && !wants_real_card() && !getenv(SETTING_DEBUGGER);
    listener->count_findings = count_findings;
    bool ran = watch_program(program, request->command.items, checking_timeout(), listener, &line,
                             &outcome, error);
    json_t *report = gathering_finish(listener->taker);
    if (!ran) {
        json_decref(report);
        return NULL;
    }
    if (listener->board->has_lost_messages)
        add_failure(report, "some findings or counts were lost, as a process ran out of memory or "
                            "descriptors, or the run made too many");
    coverage_add_unchecked(report, "processes that were left running", outcome.left_running);
    checking_conclude(report, outcome.timed_out);
    *status = outcome.status;
    return report;
}

json_t *supervise(RunRequest *request, const Card *card, int *status, Error *error)
{
    static Path program;
    static Listener listener;

    if (!cache_size_limit(&(uint64_t){0}, error) || !find_program(request, card, &program, error) ||
        (!wants_real_card() && !program_reaches_heddle(program.text, error)))
        return NULL;
    if (request->compiler.count)
        request->command.items[0] = program.text;
    json_t *report = listener_open(&listener, error) &&
                             environment_prepare(request, listener.address.text, error)
                         ? watch_and_gather(request, program.text, &listener, status, error)
                         : NULL;
    listener_close(&listener);
    return report;
}
