#include "cli/supervise.h"

#include "base/host_hooks.h"
#include "base/process.h"
#include "base/settings.h"
#include "cli/checking.h"
#include "cli/preflight.h"
#include "cli/real_gpu.h"
#include "device/catalogue.h"
#include "toolkit/compile.h"
#include "toolkit/listing.h"
#include "toolkit/rewrite.h"
#include "toolkit/tools.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile pid_t child;

/* One from the terminal has reached the program already. */
static void pass_on(int number, siginfo_t *signal, void *context)
{
    if (child > 0 && signal->si_code != SI_KERNEL)
        kill(child, number);
}

static void outlive_signals(void)
{
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    struct sigaction action = {.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO | SA_RESTART},
                     before;

    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
}

static void prepend(const char *variable, const char *value)
{
    const char *before = getenv(variable);
    char *joined;

    if (asprintf(&joined, "%s%s%s", value, before && *before ? ":" : "", before ? before : "") >=
        0) {
        setenv(variable, joined, true);
        free(joined);
    }
}

bool wants_real_card(void)
{
    return names_real_card(run_option_value("--device"));
}

const Card *chosen_card(Error *error)
{
    return card_or_real(run_option_value("--device"), error);
}

static bool find_own_library(const char *name, Path *found, Error *error)
{
    *found = path_format("%s/%s", own_libraries().text, name);
    return access(found->text, R_OK) == 0 ||
           fail(error, "cannot read %s: %s", found->text, strerror(errno));
}

/* By its name alone, which the loader resolves, since LD_PRELOAD cannot hold a path with spaces. */
static bool watch_host(Error *error)
{
    Path library;

    if (!find_own_library(HOST_LIBRARY_FILE, &library, error))
        return false;
    prepend("LD_PRELOAD", HOST_LIBRARY_FILE);
    setenv("NVTX_INJECTION64_PATH", path_format("%s/libcuda.so.1", own_libraries().text).text,
           false);
    prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
    return true;
}

static bool use_virtual_card(const RunRequest *request, const char *program, Error *error)
{
    const char *name = run_option_value("--device");
    Path loader, file;

    if (!program_reaches_heddle(program, error) ||
        !find_own_library("libheddle-loader.so", &loader, error))
        return false;
    prepend("LD_AUDIT", loader.text);
    /* The program may change its folder before it reads a saved card. */
    if ((strchr(name, '/') || !catalogue_find(name)) && realpath(name, file.text))
        setenv(SETTING_DEVICE, file.text, true);
    return strcmp(request->mode, "check") != 0 || watch_host(error);
}

/* NVIDIA's driver loads the library that this variable names, in every process that uses it. */
static bool use_real_card(const RunRequest *request, Error *error)
{
    Path tracer, toolkit;

    if (run_option_value("--gpus"))
        return fail(error,
                    "--gpus is for virtual cards; choose real ones with CUDA_VISIBLE_DEVICES");
    if (!find_own_library("libheddle-trace.so", &tracer, error))
        return false;
    setenv("CUDA_INJECTION64_PATH", tracer.text, true);
    /* A program compiled here was linked with the toolkit's shared libraries. */
    if (request->compiler.count && toolkit_root(&toolkit))
        prepend("LD_LIBRARY_PATH", path_format("%s/lib64:%s/lib", toolkit.text, toolkit.text).text);
    return true;
}

static void pass_settings(const RunRequest *request, const char *spool)
{
    Path toolkit;

    if (toolkit_root(&toolkit))
        setenv(SETTING_TOOLKIT, toolkit.text, true);
    setenv(SETTING_MODE, request->mode, true);
    for (const RunOption *option = run_options; option; option = option->next)
        if (option->setting && option->option.value)
            setenv(option->setting, option->option.value, true);
    setenv(SETTING_SPOOL, spool, true);
}

static bool find_program(RunRequest *request, const Card *card, Path *program, Error *error)
{
    const char *name = request->command.items[0];
    int arch = compiler_arch(card_capability(card));

    if (!name) {
        request->command.items[0] = program->text;
        return compile_program(&request->compiler,
                               wants_real_card() ? arch : MIN(arch, NEWEST_ARCH), program, error);
    }
    return process_find(name, program) || process_find(path_format("./%s", name).text, program) ||
           fail(error, "cannot find a program called %s", name);
}

/* The virtual GPU runs newer PTX under an older card's rules, which the real card would not. */
static void warn_of_newer_code(const char *program, const Card *card)
{
    int arch = card_capability(card), oldest = 0;
    const char *command[] = {"cuobjdump", "-all", "-lptx", "-lelf", program, NULL};
    Blob names;

    if (arch < OLDEST_ARCH || arch >= NEWEST_ARCH || !tool_run(command, &names, &(Error){0}))
        return;
    for (char *at = names.bytes; (at = strstr(at, ".sm_"));) {
        int built_for = (int)strtol(at + strlen(".sm_"), &at, 10);
        oldest = oldest ? MIN(oldest, built_for) : built_for;
    }
    free(names.bytes);
    if (oldest > arch)
        fprintf(stderr,
                "heddle: note: a real %s could not run this program, which is built for "
                "sm_%d; rebuild it with -arch=sm_%d\n",
                card->key, oldest, arch);
}

bool supervise(RunRequest *request, const Card *card, const char *spool, int *status, Error *error)
{
    static Path program;
    pid_t started;
    int outcome = 0;

    if (!find_program(request, card, &program, error))
        return false;
    pass_settings(request, spool);
    if (!(wants_real_card() ? use_real_card(request, error)
                            : use_virtual_card(request, program.text, error)))
        return false;
    if (!wants_real_card() && !request->compiler.count)
        warn_of_newer_code(program.text, card);
    outlive_signals();
    int problem = posix_spawn(&started, program.text, NULL, NULL,
                              (char *const *)request->command.items, environ);
    if (problem)
        return fail(error, "cannot run %s: %s", program.text, strerror(problem));
    child = started;
    checking_watch(started);
    TEMP_FAILURE_RETRY(waitpid(started, &outcome, 0));
    child = 0;
    if (WIFSIGNALED(outcome) && WTERMSIG(outcome) != SIGPIPE)
        fprintf(stderr, "heddle: the program was ended by a signal: %s\n",
                strsignal(WTERMSIG(outcome)));
    *status = process_exit_status(outcome);
    return true;
}
