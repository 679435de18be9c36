#include "base/host_stack.h"

#include "base/file.h"
#include "base/image.h"
#include "base/map.h"

#include <execinfo.h>
#include <fnmatch.h>
#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Arena arena;
static Map stacks;
static _Thread_local const void *chevron;
static _Thread_local const SourceLine *kernel_line;
static _Thread_local int kernel_ptx_line;

void host_stack_set_chevron(const void *return_address)
{
    chevron = return_address;
}

void host_stack_set_kernel_line(const SourceLine *line, int ptx_line)
{
    kernel_line = line;
    kernel_ptx_line = ptx_line;
}

static const HostStack *keep(const HostStack *stack)
{
    const char *first = (const char *)&stack->line;
    Slice frames = {first, (const char *)(stack->frames + stack->depth) - first};
    bool is_new;

    pthread_mutex_lock(&lock);
    HostStack *kept = map_obtain(&arena, &stacks, frames, sizeof *kept, &is_new);
    if (is_new)
        *kept = *stack;
    pthread_mutex_unlock(&lock);
    return kept;
}

const HostStack *host_stack_keep(HostStack *stack)
{
    stack->python = python_stack_here();
    for (int i = 0; stack->python && i < stack->depth; i++)
        if (python_interpreter_holds(stack->frames[i]))
            stack->depth = i;
    return keep(stack);
}

bool host_stack_passes_through(const HostStack *stack, const char *pattern)
{
    for (int i = 0; stack && i < stack->depth; i++)
        if (fnmatch(pattern, path_name(image_part_at(stack->frames[i]).path), FNM_EXTMATCH) == 0)
            return true;
    return false;
}

const HostStack *host_stack_here(void)
{
    if (kernel_ptx_line)
        return keep(&(HostStack){0, source_line_keep(kernel_line), kernel_ptx_line});

    void *frames[HOST_STACK_DEPTH + 2]; /* with this one's, and a sanitizer's */
    int count = backtrace(frames, COUNT_OF(frames)), first = 0;
    HostStack stack;

    /* In a program built with a sanitizer, its wrapper of backtrace() comes before our own frames.
     */
    while (first < count && frames[first] != __builtin_return_address(0))
        first++;
    stack.line = NULL;
    stack.ptx_line = 0;
    stack.chevron = chevron;
    stack.depth = MIN(count - first, HOST_STACK_DEPTH);
    memcpy((void *)stack.frames, (void *)(frames + first), stack.depth * sizeof *frames);
    return host_stack_keep(&stack);
}
