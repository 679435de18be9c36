/* NVIDIA's programs: nvcc, ptxas and cuobjdump. */
#pragma once

#include "base/file.h"

/* Looks on the PATH, under CUDA_HOME, and where the build found or installed the toolkit. */
bool tool_find(const char *name, Path *found, Error *error);

/* The folder above nvcc's. */
bool toolkit_root(Path *root);

/* Runs the tool named by `command[0]`. If it fails, the error holds what it printed. */
bool tool_run(const char *command[], Blob *output, Error *error);

/* The folder above bin/heddle, and the one with the virtual GPU's libraries. For the command only.
 */
Path own_prefix(void);
Path own_libraries(void);
/* The toolkit that Heddle was built with, or that its wheel has installed. */
Path usual_toolkit(void);
