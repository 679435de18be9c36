#include "check/checkers.h"

#include "base/settings.h"
#include "findings/finding.h"
#include "profile/observers.h"

#include <stdlib.h>

Mode observed_mode;
Checks enabled_checks;

static void add_if(bool wanted, Observers *observers, const Observer *observer)
{
    if (wanted)
        observers->items[observers->count++] = observer;
}

static Checks skipped_checks(void)
{
    const char *list = getenv(SETTING_SKIP);
    Checks skipped = 0;
    Error error;

    if (list && !checks_named(list, &skipped, &error))
        report_failure("%s: %s", SETTING_SKIP, error.message);
    return skipped;
}

Observers observers_for(Mode mode)
{
    Observers observers = {{&fault_observer}, 1};
    Checks checks = enabled_checks = mode == MODE_CHECK ? ALL_CHECKS & ~skipped_checks() : 0;

    observed_mode = mode;
    add_if(checks & CHECK_BARRIERS, &observers, &barrier_observer);
    add_if(checks & (CHECK_SHARED_RACES | CHECK_GLOBAL_RACES), &observers, &race_observer);
    add_if(checks & CHECK_STREAM_RACES, &observers, &stream_observer);
    add_if(checks & (CHECK_UNINITIALIZED | CHECK_WARP_SYNC), &observers, &value_observer);
    add_if(mode == MODE_CHECK, &observers, &launch_list_observer);
    add_if(mode == MODE_PROFILE, &observers, &counter_observer);
    return observers;
}
