/* The kernels and the lines that an executable has PTX for, so that a breakpoint can be judged
 * before the program runs. */
#pragma once

#include "base/arena.h"

typedef struct {
    const char *file;
    int line;
    int function_line; /* where its function begins; zero if that is in another file, or later */
} CodeLine;

typedef struct {
    const char *name; /* a symbol, or an inlined function's name */
    bool is_kernel;
    const char *file; /* null if it is not known */
    int line;
} CodeFunction;

/* The zero value is empty. */
typedef struct {
    Arena arena;
    VECTOR(CodeLine) lines;
    VECTOR(CodeFunction) functions;
    Strings files;
} ProgramCode;

/* It stays empty if the program has no PTX that can be read. */
void program_code_read(ProgramCode *code, const char *program);
void program_code_release(ProgramCode *code);
