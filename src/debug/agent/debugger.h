/* The part of `heddle debug` that lives inside the program. */
#pragma once

#include "events/steering.h"

/* For start-up, after the checkers have subscribed. */
void debugger_subscribe(const Controls *launch_controls);
