/* A call of the runtime from a kernel becomes OP_runtime. Its first source is the function, and
 * its second says whether the default stream is the thread's own. The arguments follow, a dim3 as
 * three. */
#pragma once

typedef enum {
#define RUNTIME(name, spelling, arguments) RUNTIME_##name,
#include "ptx/device_runtime.def"
#undef RUNTIME
    RUNTIME_FUNCTION_COUNT
} RuntimeFunction;

enum { RUNTIME_FIRST_ARGUMENT = 2, MOST_RUNTIME_ARGUMENTS = 10 };

static inline const char *runtime_function_name(RuntimeFunction function)
{
    static const char *const names[] = {
#define RUNTIME(name, spelling, arguments) "cuda" spelling,
#include "ptx/device_runtime.def"
#undef RUNTIME
    };

    return names[function];
}
