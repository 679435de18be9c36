/* The options that choose how kernels are run. */
#include "base/settings.h"
#include "cli/options.h"

#include <string.h>

static bool check_engine(const char *value, Error *error)
{
    return strcmp(value, "interpreter") == 0 || strcmp(value, "jit") == 0 ||
           strcmp(value, "auto") == 0 ||
           fail(error, "--engine takes interpreter, jit or auto, not `%s`", value);
}

RUN_OPTION(engine,
           {"--engine", "NAME", "interpreter, jit, or auto to compile hot kernels (the default)",
            .check = check_engine},
           SETTING_ENGINE)
RUN_OPTION(engine_log,
           {"--verbose", NULL, "say which kernels are compiled, and why others are not"},
           SETTING_ENGINE_LOG)
