/* Chooses who hears the events, and joins them to the life of the process: its signals and its end.
 */
#pragma once

#include "base/settings.h"

/* Call it once, before the first allocation. */
void observers_start(Mode mode);
