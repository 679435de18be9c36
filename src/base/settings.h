/* How the command tells the libraries inside a program what to do: environment variables, which
 * child processes inherit. */
#pragma once

#define SETTING_MODE "HEDDLE_MODE" /* run, check, profile or debug */
#define SETTING_DEVICE "HEDDLE_DEVICE"
#define SETTING_GPUS "HEDDLE_GPUS"
#define SETTING_TOOLKIT "HEDDLE_TOOLKIT"   /* where its libraries are, if on no path */
#define SETTING_CHANNEL "HEDDLE_CHANNEL"   /* the address in base/channel.h */
#define SETTING_DEBUGGER "HEDDLE_DEBUGGER" /* likewise, of `heddle debug` */
#define SETTING_SKIP "HEDDLE_SKIP"         /* checkers to leave off, between commas */
#define SETTING_KERNEL "HEDDLE_KERNEL"     /* text in the names of those to check or profile */
#define SETTING_LAUNCHES "HEDDLE_LAUNCHES" /* how many of each kernel's */
#define SETTING_SEED "HEDDLE_SEED"         /* of another legal schedule */
#define SETTING_ENGINE "HEDDLE_ENGINE"     /* interpreter, jit or auto */
#define SETTING_ENGINE_LOG "HEDDLE_ENGINE_LOG"
/* Set by src/hooks in a process that runs tests, to its pid, for its children. */
#define SETTING_TEST_RUNNER "HEDDLE_TEST_RUNNER"
/* Before the name of a list such as LD_PRELOAD: the part of it that every descendant must have. */
#define SETTING_SHARE_OF "HEDDLE_SHARE_OF_"

/* libheddle-exec.so, which the command preloads, keeps the settings that the process began with. */
#define EXEC_LIBRARY_FILE "libheddle-exec.so"
__attribute__((weak, visibility("default"))) void heddle_restore_settings(void);

/* Puts back any that the program has taken out of its own environment. */
static inline void settings_restore(void)
{
    if (heddle_restore_settings)
        heddle_restore_settings();
}

/* After the name of a library that is to be loaded: NVIDIA's, and not Heddle's of that name. */
#define VENDORS_OWN ".vendor"

/* The last is for a debugger that has breakpoints. It checks the insides of chosen launches, and
 * nothing that would slow the host. */
typedef enum { MODE_RUN, MODE_CHECK, MODE_PROFILE, MODE_DEBUG } Mode;

#define DEFAULT_DEVICE "h100"

enum { MAX_GPUS = 64 };
enum { EXIT_FINDINGS = 66, EXIT_CANNOT_GO_ON = 125 };
