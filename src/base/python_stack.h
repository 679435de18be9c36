/* Where a Python program is, when one of its threads has called us. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct PythonFrame {
    const char *file, *function;
    intptr_t line;
    const struct PythonFrame *caller;
} PythonFrame;

/* The innermost. Equal stacks share their records, which are never freed. Null if this thread runs
 * no Python, or a release whose frames we cannot read. */
const PythonFrame *python_stack_here(void);
/* Whether the code is the interpreter's own. Ask only of a thread that has a Python stack. */
bool python_interpreter_holds(const void *code);
