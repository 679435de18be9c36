/* The launches and copies that a process has made, and the bytes that each replaced, so that memory
 * can be wound back to run a launch again. Call these with the debugger's lock, unless it is said.
 */
#pragma once

#include "check/common/targets.h"
#include "events/host.h"
#include "events/steering.h"

#include <pthread.h>

extern const Controls *controls;

typedef struct {
    Allocation *allocation;
    uint64_t serial; /* which it must still have */
    uint64_t offset, size;
    uint8_t *bytes;
} SavedBytes;

typedef struct Work {
    struct Work *previous, *next;
    uint64_t serial;
    const char *call;
    const HostStack *asked_at;
    uint64_t newest_allocation; /* the serial, when it began */

    LaunchInfo launch; /* it has no kernel if this is a copy, a fill or a free */
    struct Run *run;   /* while it is steered */
    bool is_running;

    Extent to;
    bool frees, is_revived;
    uint64_t to_serial, size, from; /* the last is zero unless it reads device memory */

    bool is_saved;        /* all that it has replaced is here */
    bool saves_pages;     /* as it stores to them, so that those are all that it has written */
    pthread_mutex_t lock; /* of the rest */
    VECTOR(SavedBytes) saved;
    Arena arena;
    Map pages;

    struct Work *original, *interrupted; /* for a rerun: its own, and what was latest before */
    uint8_t parameters[];
} Work;

enum { MOST_SAVED_MEGABYTES = 1024, MOST_WORKS = 100000 };

/* Null if there has been none. */
Work *latest_work(void);
/* Whether any have been forgotten, from before the oldest that is left. */
bool history_is_cut(void);

void history_note_allocation(const Allocation *allocation);
/* Null if memory runs out. One that does not save pages has its targets copied, if time allows. */
Work *history_add_launch(const LaunchInfo *launch, bool saves_pages);
/* Gives it its `asked_at`, which is dear, if it has none; its caller is then still on the stack. */
void note_caller(Work *work);
void history_end_launch(Work *work);
void history_add_transfer(const Transfer *transfer);
/* Any thread may call these two, with no lock: before the free, and before the store. */
void history_add_free(Allocation *allocation);
void save_pages(Work *work, const Access *access);

bool may_have_written(const Work *work, const Allocation *allocation, uint64_t offset,
                      uint64_t size);
/* Whether winding back to this work would leave the allocation as it then was. */
bool can_restore(const Work *work, const Allocation *allocation);
/* Winds memory back to before the launch, and gives a work for its rerun; or null. */
Work *history_wind_back(Work *launch);
/* Undoes the rerun, and puts memory as it was. False if the rerun could not save what it stored. */
bool history_wind_on(Work *rerun);
