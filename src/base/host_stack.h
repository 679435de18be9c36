/* Where the host program was when it called us. Addresses become source lines in the report. */
#pragma once

#include "base/python_stack.h"
#include "base/source_line.h"

#include <stdint.h>

enum { HOST_STACK_DEPTH = 64 };

typedef struct {
    int depth;
    /* A kernel's call of the runtime has these two, and no frames. */
    const SourceLine *line;
    intptr_t ptx_line;
    const void *chevron;       /* in a launch by `<<<>>>`, a return address on that very line */
    const PythonFrame *python; /* if it has any, the frames end at the interpreter */
    void *frames[HOST_STACK_DEPTH]; /* return addresses, innermost first */
} HostStack;

/* Equal stacks share one record, which is never freed. Null if memory runs out. */
const HostStack *host_stack_here(void);
/* For frames of this thread's, to which it adds Python's. */
const HostStack *host_stack_keep(HostStack *stack);
/* Whether a frame is in an image whose file's name fits this extended shell pattern. */
bool host_stack_passes_through(const HostStack *stack, const char *pattern);
/* Sets the `chevron` of this thread's stacks from now on. */
void host_stack_set_chevron(const void *return_address);
/* Until the PTX line is zero again, this thread is running a kernel's call. */
void host_stack_set_kernel_line(const SourceLine *line, int ptx_line);
