/* What to tell the user about a program or library that cannot run on the virtual GPU as built. */
#pragma once

#include "base/error.h"

/* Both leave the cause in `error`, with the command that rebuilds this file, and return false. */
bool fail_static_runtime(Error *error, const char *image);
bool fail_without_ptx(Error *error, const char *image);

/* For one of NVIDIA's libraries that only a real card can run. */
bool fail_vendor_library(Error *error, const char *path);
