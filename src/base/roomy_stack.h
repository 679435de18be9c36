/* A signal's handler may be on an alternate stack of a few kilobytes, which is the program's. */
#pragma once

#include <stdbool.h>

bool is_on_signal_stack(void);
/* On a stack of its own, with signals blocked. A backtrace from there ends there. False if memory
 * runs out. */
bool call_with_room(void (*function)(void *argument), void *argument);
