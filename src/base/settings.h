/* How the command tells the libraries inside a program what to do: environment variables, which
 * child processes inherit. */
#pragma once

#define SETTING_MODE "HEDDLE_MODE" /* run, check or profile */
#define SETTING_DEVICE "HEDDLE_DEVICE"
#define SETTING_GPUS "HEDDLE_GPUS"
#define SETTING_TOOLKIT "HEDDLE_TOOLKIT" /* where NVRTC and CUPTI are, if not on the path */
#define SETTING_SPOOL "HEDDLE_SPOOL"     /* the folder where each process leaves its records */
#define SETTING_SKIP "HEDDLE_SKIP"       /* checkers to leave off, between commas */
#define SETTING_SEED "HEDDLE_SEED"       /* of another legal schedule */
#define SETTING_ENGINE "HEDDLE_ENGINE"   /* interpreter, jit or auto */
#define SETTING_ENGINE_LOG "HEDDLE_ENGINE_LOG"

typedef enum { MODE_RUN, MODE_CHECK, MODE_PROFILE } Mode;

#define DEFAULT_DEVICE "h100"

enum { MAX_GPUS = 64 };
enum { EXIT_FINDINGS = 66, EXIT_CANNOT_GO_ON = 125 };
