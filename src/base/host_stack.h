/* Where the host program was when it called us. Addresses become source lines in the report. */
#pragma once

#include "base/source_line.h"

#include <stdint.h>

enum { HOST_STACK_DEPTH = 64 };

typedef struct {
    int depth;
    /* A kernel's call of the runtime has these two, and no frames. */
    const SourceLine *line;
    intptr_t ptx_line;
    const void *chevron; /* in a launch by `<<<>>>`, a return address on that very line */
    void *frames[HOST_STACK_DEPTH]; /* return addresses, innermost first */
} HostStack;

/* Equal stacks share one record, which is never freed. Null if memory runs out. */
const HostStack *host_stack_here(void);
const HostStack *host_stack_keep(const HostStack *stack);
/* Sets the `chevron` of this thread's stacks from now on. */
void host_stack_set_chevron(const void *return_address);
/* Until the PTX line is zero again, this thread is running a kernel's call. */
void host_stack_set_kernel_line(const SourceLine *line, int ptx_line);
