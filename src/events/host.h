/* What the driver tells the checkers about the host's side. All are cheap when those are off. */
#pragma once

#include "events/kernel.h"

/* Bytes inside one allocation; or, with none, pageable memory. */
typedef struct {
    Allocation *allocation;
    uint64_t offset;
} Extent;

/* Comes before a copy or a fill, which reaches registered memory by the host's own addresses. */
void host_will_transfer(Extent extent, uint64_t size, AccessKind kind);
void host_copied(const Origin *origin, Extent to, Extent from, uint64_t size);
void host_filled(const Origin *origin, Extent to, uint64_t size);
/* Like a fill, but meant to be seen by work that is already running. */
void host_signalled(Extent word, uint64_t size);
/* A stream allocates it, which must come before every use; or frees it, which must come after. */
void host_allocates_in_order(const Origin *origin, Allocation *allocation);
void host_frees_in_order(const Origin *origin, Allocation *allocation);
void host_releases(Allocation *allocation);

/* From now on, work may run on more than one timeline. */
void host_has_streams(void);
/* The host, or a host function on a stream, is now ordered after this. */
void host_reached(const Moment *moment);
/* An access faulted. If its page is guarded because unfinished work uses it, this lifts the guard
 * and returns true. The race is reported, unless the access is Heddle's own and so has no stack. */
bool host_faulted(Allocation *allocation, uint64_t address, const HostStack *at);

/* An API call returned an error. A launch with `<<<>>>` cannot return one. */
void host_call_failed(const char *call, const char *error_name, bool is_launch);
/* This thread has asked for its last error. */
void host_read_error(void);

/* The program is ending, and this is still allocated. */
void host_leaked(const Allocation *allocation);
