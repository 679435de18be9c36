/* What each of the host's threads knows to have ended on the card: what it has waited for itself,
 * and what it has learnt from other threads by synchronising with them. Safe in any thread. */
#pragma once

#include "base/host_hooks.h"
#include "events/host.h"

/* For start-up, once the observers have subscribed. Without the library, which may be null, all
 * threads count as one. */
void host_threads_start(const HostLibrary *library, HostHooks *hooks);
/* False unless an observer wants it. Then every clock stays empty. */
bool host_order_is_kept(void);

/* This thread's. It holds references. */
HostView host_view(void);
void host_view_release(HostView *view);
void host_lend_clock(VectorClock **into);

void host_follow(VectorClock *ended);
/* How often that has been called. */
uint64_t host_wait_count(void);

/* Counts the threads that are running queued work, which may be older than what the host knows. */
void host_count_servers(int change);

/* While a host function runs, its thread knows what its work follows. */
void host_enter_function(const Origin *origin);
void host_leave_function(const Origin *origin);
