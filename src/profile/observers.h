/* What listens for `heddle profile`. */
#pragma once

#include "events/host.h"

/* They count everything, and list the launches. */
extern const Observer counter_observer;
extern const HostObserver counter_host_observer;
/* For start-up. */
void profile_choose_card(const Card *card);
/* The estimated time of the launches and copies since the last call, and of a wait for them. Pinned
 * memory is taken to be libheddle's, through which it stages pageable. */
double profile_take_lap(void);

/* For `heddle check`: only lists the launches. */
extern const Observer launch_list_observer;
