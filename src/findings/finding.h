/* What Heddle has to say from inside a program. Safe to call from any thread.
 *
 * Each record goes to the command at once, so that it outlives a crash. With no command, as when a
 * program loads the driver itself, a finding goes to stderr.
 */
#pragma once

#include "base/geometry.h"
#include "base/host_stack.h"
#include "base/source_line.h"
#include "base/text.h"
#include "findings/failure.h"
#include "findings/kinds.h"

#include <jansson.h>

/* In a kernel or on the host. One that has neither a line, a PTX line nor a stack is left out. */
typedef struct {
    const char *role;
    const SourceLine *line;
    int ptx_line;
    const HostStack *stack;
} Location;

enum { MAX_LOCATIONS = 6 };

/* The role of a finding's related places. */
#define ROLE_SAME_CAUSE "same cause"

/* What a built-in suppression needs to know about a finding. */
#define TRAIT_WRITE_AFTER_READ "write after read"
#define TRAIT_MEMCPY_ASYNC "a bulk copy that cuda::memcpy_async chose"
#define TRAIT_CUTLASS_EPILOGUE "a store of CUTLASS's epilogue, after its own wait"
#define TRAIT_BEFORE_WAIT "before the wait for the kernel before"
#define TRAIT_SCRATCH "unwritten scratch"
#define TRAIT_TILE_SCRATCH "the scratch of cooperative groups"
#define TRAIT_TRITONS_COPIES "one store of Triton's, to shared memory"
#define TRAIT_TRITONS_PIPELINE "a cp.async that Triton chose"
#define TRAIT_OFFLOADING_RUNTIME "inside libgomp"
#define TRAIT_CAST_TO_VOID "cast to void"

typedef struct {
    FindingKind kind;
    bool is_warning;
    /* The finding holds only if the code at its first location ignores this call's result. */
    const char *if_ignores;
    const char *trait; /* may be null */
    /* It is only a warning if the program has atomics, which may order its threads unseen. */
    bool unless_host_atomics;
    /* It may yet be retracted, so it is shown only when its process ends. */
    bool is_provisional;
    /* Unless zero, it holds only if all of this number do, and they are then one finding. */
    uint64_t sticky_error;
    uint64_t count;
    Phrase message, hint; /* "{allocation}" stands for the file and line of that role */
    /* It replaces the hint unless the line of the allocation has a `sizeof`. May be empty. */
    Phrase hint_without_sizeof;
    uint64_t reach;     /* a recurrence that has more brings its hint with it */
    const char *kernel; /* mangled; null on the host */
    bool names_thread;
    Dim3 block, thread;
    Location locations[MAX_LOCATIONS]; /* the first is the one to blame */
    const Location *related;           /* other places that the same change would cure */
    size_t related_count;
} Finding;

enum { MAX_FINDINGS = 1000 }; /* in one process */

/* A finding of the same kind at the same places as an earlier one only adds to its count. */
void report_finding(const Finding *finding);
/* Takes back some of a finding's count. At zero it is left out of the report. */
void report_retract(const Finding *finding);
/* Has the command print the findings so far, so that they precede the program's next output. */
void report_show(void);
/* Adds a value, which it takes over, to the report's array of this name. */
void report_record(const char *array, json_t *value);

/* The rest is for a debugger. */

/* For start-up. It is given an array of those that the command has just printed for the first time.
 */
void report_when_shown(void (*tell)(const json_t *fresh));
/* Set while this thread repeats work whose findings have been counted. */
extern _Thread_local bool findings_are_muted;
/* As the command's blame_location() takes it. */
json_t *location_value(const Location *location);
