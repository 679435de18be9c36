/* What listens for `heddle profile`. */
#pragma once

#include "events/host.h"

/* They count everything, and list the launches. */
extern const Observer counter_observer;
extern const HostObserver counter_host_observer;

/* For `heddle check`: only lists the launches. */
extern const Observer launch_list_observer;
