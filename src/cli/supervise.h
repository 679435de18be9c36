/* Running a program on the virtual GPU, or watching it on a real one. */
#pragma once

#include "base/file.h"
#include "cli/options.h"
#include "device/card.h"

/* Builds it if need be. */
bool find_program(const RunRequest *request, const Card *card, Path *program, Error *error);
/* Finds the program, runs it and its descendants to their end, and prints their
 * findings meanwhile. Gives the report, and the exit status as a shell would; or null. */
json_t *supervise(RunRequest *request, const Card *card, int *status, Error *error);
