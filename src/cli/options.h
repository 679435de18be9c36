/* The command line that run, check, profile and debug share. */
#pragma once

#include "base/options.h"

#include <jansson.h>

#define RUN_ARGUMENTS "[options] PROGRAM|FILE.cu... [ARGS]"

/* Each feature declares its own options with RUN_OPTION. */
typedef struct RunOption {
    Option option;
    const char *setting; /* the environment variable that takes the value to the program, if any */

    /* Makes it the name of a file to write the report to. */
    bool (*write)(const json_t *report, const char *path, Error *error);
    struct RunOption *next;
} RunOption;

extern RunOption *run_options;
void run_option_add(RunOption *option);
const char *run_option_value(const char *name);
void print_run_options(void);
/* Whether --device asks for it. */
bool wants_real_card(void);

#define RUN_OPTION(identifier, ...)                                                                \
    __attribute__((constructor)) static void add_##identifier##_option(void)                       \
    {                                                                                              \
        static RunOption option = {__VA_ARGS__};                                                   \
        run_option_add(&option);                                                                   \
    }

typedef struct {
    Arena arena;
    const char *mode;
    Strings compiler; /* nvcc's options and the sources; empty for a built program */
    Strings command;  /* the program, or null if nvcc is to build it; its arguments; and a null */
} RunRequest;

/* The caller releases the arena either way. */
bool parse_run_request(RunRequest *request, char **arguments, Error *error);
/* The same, with more options. The command is left empty if no program is named. */
bool parse_debug_request(RunRequest *request, char **arguments, Option *own, Error *error);
bool is_refused_by_debugger(const char *option);
/* For sources that did not compile. */
void hint_at_late_nvcc_options(const RunRequest *request);
/* The program, or the source that stands for it. */
const char *request_target(const RunRequest *request);
