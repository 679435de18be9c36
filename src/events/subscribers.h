/* Who hears the events of this process. */
#pragma once

#include "events/host.h"

extern Observers kernel_observers;

/* For start-up. Either may be null, and one that has subscribed already keeps its place. */
void subscribe(const Observer *to_kernels, const HostObserver *to_host);
