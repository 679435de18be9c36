/* The plug-in that compiles kernels, and the thread that runs it in the background. */
#pragma once

#include "vm/tier/native.h"

typedef struct CompileJob {
    NativeRequest request;
    /* Called on whichever thread did the work. */
    void (*deliver)(struct CompileJob *job, Native *native, const Error *error);
    uint64_t took_ns;
    _Atomic bool is_unwanted;
    struct CompileJob *next;
} CompileJob;

/* Both return false in a process that is ending, or was forked from one that was compiling. */
bool compiler_do(CompileJob *job);
bool compiler_queue(CompileJob *job);
/* Takes it off the queue, or stops it as soon as it can. */
void compiler_cancel(CompileJob *job);
void compiler_release(Native *native);
bool compiler_is_loaded(void);
