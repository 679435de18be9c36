/* How far this process has come, for the command's coverage and its means of stopping a run. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The process has begun to use CUDA. Fails, and says why, if it was started by a command that it
 * cannot reach, since its findings would be lost. */
bool progress_start(void);
/* What the command sets in order to interrupt every kernel. Null if there is no command. */
const _Atomic bool *progress_stop_flag(void);

/* Where to keep the share of a launch's blocks that have started. Null if nobody looks. */
_Atomic uint32_t *progress_percent(void);
/* The number counts its kernel's launches. */
void progress_launch_begins(const char *symbol, uint64_t number);
/* Returns how many launches are still running here. */
unsigned progress_launch_ends(void);
unsigned progress_running_launches(void);
void progress_count_launch(const char *symbol, bool was_checked, bool was_left_out);
void progress_count_operator(void);
