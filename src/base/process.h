/* Child processes. Arguments go to the program as they are; no shell reads them. */
#pragma once

#include "base/file.h"

/* Runs the null-terminated command to its end. `output` gets stdout and stderr together, and
 * `status` the exit status as a shell would give it. Fails only if the command cannot be run. */
bool process_capture(const char *const command[], Blob *output, int *status, Error *error);

/* Runs a helper of Heddle's own. It reads `input`, and calls process_answer() or prints why not. If
 * `is_unwanted` comes true first, it is killed, and this fails with an empty message. */
bool process_ask(const char *const command[], Slice input, const _Atomic bool *is_unwanted,
                 Blob *answer, Error *error);
bool process_answer(Slice answer);

int process_exit_status(int wait_status);

/* Looks a command up as a shell would. */
bool process_find(const char *name, Path *found);
/* Whether it would run set-user-ID or set-group-ID, and so load nothing that Heddle asks for. */
bool program_changes_identity(const char *program);
