/* Who asked for a piece of work, and what is sure to have ended before it starts. */
#pragma once

#include "base/host_stack.h"
#include "base/vector_clock.h"

/* A timeline is a chain of works, each ordered after the one before. In a clock it is a block. */
typedef struct {
    uint64_t timeline;
    Tick tick; /* from one */
} Moment;

static inline bool vclock_follows(const VectorClock *clock, Moment moment)
{
    return vclock_covers(clock, thread_key(moment.timeline, 0), moment.tick);
}

static inline void vclock_add_moment(VectorClock **clock, Moment moment)
{
    vclock_add_block(clock, thread_key(moment.timeline, 0), moment.tick + 1);
}

/* Only a checker of streams has the clocks kept. They belong to the work. */
typedef struct Origin {
    const char *call;     /* the API function */
    const HostStack *at;  /* null while the caller is still on the stack, unless checkers are on */
    uint64_t thread;      /* of the host; see HostView */
    bool is_librarys;     /* a stand-in asked for it, with a kernel of its own */
    uint64_t annotations; /* how many the program had made of its allocators' blocks */
    Moment moment;
    /* A kernel that may still be running until this one waits for it, though its clock says that it
     * has ended. Zero for none. */
    Moment overlapped;
    VectorClock *clock;      /* it includes the moment */
    VectorClock *awaited;    /* all that any of the host's threads had waited for */
    struct Nesting *nesting; /* null unless it is of a family. It lasts only while the work runs */
} Origin;
