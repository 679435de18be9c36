/* The counters behind `heddle profile`, as the driver uses them. */
#pragma once

#include "device/occupancy.h"
#include "events/host.h"

/* Counts everything, and lists the launches. */
extern const Observer counter_observer;
/* Only lists the launches. */
extern const Observer launch_list_observer;

/* Tells the counters, before a kernel's launch, what events do not. The objects must last as long
 * as the kernel, and the first is its dynamic shared memory. */
void profile_prepare(const Kernel *kernel, const KernelNeeds *needs, const SharedObject *objects,
                     size_t count);
/* Only for the profile mode. */
void profile_copied(Extent to, Extent from, uint64_t size);
