/* The checkers and counters that watch launches. */
#pragma once

#include "base/checks.h"
#include "events/kernel.h"

typedef enum { MODE_RUN, MODE_CHECK, MODE_PROFILE } Mode;

/* Called once, at start-up. Sets the two below. */
Observers observers_for(Mode mode);

extern Mode observed_mode;
extern Checks enabled_checks;

extern const Observer fault_observer, race_observer, value_observer, barrier_observer,
    stream_observer;
