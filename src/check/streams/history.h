/* Races between pieces of work, and between them and the host. Each allocation keeps the records
 * of the work that the host has not yet waited for. */
#pragma once

#include "events/host.h"
#include "findings/finding.h"

typedef struct AccessRecord {
    AccessKind kind;
    uint64_t low, high;
    uint8_t *bits;    /* one for each byte of the allocation; null if it covers all between those */
    bool signals;     /* the kernel may order itself with other work, or the host, through memory */
    const char *deed; /* "allocates" or "frees"; null if `kind` says it */
    const char *call, *kernel;
    Location site; /* in the kernel */
    const HostStack *at;
    uint32_t timeline, tick;
    bool guarded; /* the host's pages are protected for it */
    struct AccessRecord *next;
} AccessRecord;

/* Whether a kernel's use of it is worth recording. */
bool history_matters(const Allocation *allocation);
void history_expect_streams(void);

/* Takes over the bits, and fills in what the origin says. */
void history_add(Allocation *allocation, const Origin *origin, AccessRecord record);
void history_forget(const VectorClock *clock);
void history_release(Allocation *allocation);
void history_make_way(Allocation *allocation, uint64_t low, uint64_t high, AccessKind kind);
bool history_blame_host(Allocation *allocation, uint64_t offset, const HostStack *at);

/* transfers.c */

extern const HostObserver transfer_observer;

/* guards.c */

bool guard_may_hinder(const AccessRecord *record, uint64_t low, uint64_t high);
bool can_guard(const Allocation *allocation);
bool can_guard_at(const Allocation *allocation, uint64_t address);
/* Sets the protection of the host's pages between two offsets, by the guarded records. */
bool guard_pages(const Allocation *allocation, const AccessRecord *records, uint64_t low,
                 uint64_t high);
bool record_has(const AccessRecord *record, uint64_t offset);
