/* A kernel's instructions in terms of its source. One thread at a time may call these. */
#pragma once

#include "base/text.h"
#include "debug/common/info.h"
#include "events/kernel.h"

/* An instruction lies in its function, and in each one that was inlined on the way to it. */
typedef struct {
    const char *function;
    const char *file; /* null without line information, and the line is then the PTX's */
    int line;
    const SourceScope *scope; /* may be null */
    const void *instance;     /* tells apart the places where a function was inlined */
    bool is_users;
} Level;

typedef struct {
    const Variable *variable;
    uint32_t result; /* among the instruction's */
} Assignment;

typedef struct {
    const Level *levels; /* outermost first */
    unsigned level_count;
    bool
        is_statement; /* it is on a line of its own, past the prologue, so a thread may stop here */
    bool is_users;    /* some level is */
    VECTOR(Assignment) assignments;
} SiteSource;

typedef struct {
    const char *name;
    const SourceType *type;
    const PtxSymbol *symbol;
} Parameter;

typedef struct {
    const Kernel *kernel;
    const char *name;
    const DebugInfo *info; /* of the kernel's own unit */
    SiteSource *sites;
    VECTOR(Parameter) parameters;
    bool has_users_lines;
} KernelCode;

/* It lasts for ever. Null if memory runs out; DWARF that cannot be read is reported, and left out.
 */
const KernelCode *code_of(const Kernel *kernel);
/* These two work inside arena_try(). */
const DebugInfo *debug_info_of(Arena *arena, const PtxUnit *unit);
const Variable *host_constant(Arena *arena, const PtxUnit *unit, const char *name);

/* The innermost of the user's, or else the innermost. */
const Level *shown_level(const SiteSource *source);

/* "app.cu:12" */
Phrase level_place(const Level *level);

static inline bool is_same_line(const Level *a, const Level *b)
{
    return a->line == b->line && a->file == b->file;
}

/* parameters.c */

void list_parameters(Arena *arena, KernelCode *code);
/* As far as PTX tells it. */
const SourceType *plain_type(Arena *arena, const PtxSymbol *symbol);
