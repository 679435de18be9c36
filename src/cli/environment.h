/* The variables that put a program on the virtual GPU, or have it watched on a real one. */
#pragma once

#include "base/file.h"
#include "cli/options.h"

bool environment_prepare(const RunRequest *request, const char *channel, Error *error);
/* To a list such as the PATH. False if memory runs out. */
bool environment_append(const char *list, Path item);
/* For a build, or a program that compiles as it runs: puts it on the PATH if it is not there. */
void environment_offer_nvcc(void);
