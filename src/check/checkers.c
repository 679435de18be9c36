#include "check/checkers.h"

#include "check/common/shadow.h"
#include "events/subscribers.h"
#include "findings/failure.h"

#include <stdlib.h>

/* Two have a second observer. The rest are the slabs', the strays', wgmma's registers', the shadow
 * memory's, the list of launches, and the driver's own. Kinds share checkers, which leaves room for
 * the debugger. */
_Static_assert(KIND_COUNT + 8 <= MAX_OBSERVERS, "there is room for every checker");

Mode checked_mode;
KindSet checked_kinds;

static KindSet skipped_kinds(void)
{
    const char *list = getenv(SETTING_SKIP);
    KindSet skipped = 0;
    Error error;

    if (list && !kinds_to_skip(list, &skipped, &error))
        report_failure("%s: %s", SETTING_SKIP, error.message);
    return skipped;
}

void checkers_subscribe(Mode mode)
{
    static const Checker *const checkers[KIND_COUNT] = {
#define KIND(name, spelling, when, checker, summary) &checker,
#include "findings/kinds.def"
#undef KIND
    };
    KindSet on_host = kind_bit(KIND_STREAM_RACE) | kind_bit(KIND_UNCHECKED_ERROR) |
                      kind_bit(KIND_LOST_OUTPUT) | kind_bit(KIND_LEAK);
    KindSet skipped = mode == MODE_CHECK   ? skipped_kinds()
                      : mode == MODE_DEBUG ? skipped_kinds() | on_host
                                           : ~(KindSet)0;

    checked_mode = mode;
    for (FindingKind kind = 0; kind < KIND_COUNT; kind++) {
        if (finding_kinds[kind].can_skip && skipped & kind_bit(kind))
            continue;
        checked_kinds |= kind_bit(kind);
        subscribe(checkers[kind]->kernels, checkers[kind]->host);
        subscribe(checkers[kind]->kernels_too, NULL);
    }
    if (mode != MODE_CHECK && mode != MODE_DEBUG)
        return;
    if (mode == MODE_CHECK)
        subscribe(slab_checker.kernels, slab_checker.host);
    subscribe(&stray_observer, NULL);
    if (is_checked(KIND_ASYNC_RACE))
        subscribe(&product_register_observer, NULL);
    subscribe(&shadow_observer, NULL);
}

Observers repeatable_checkers(void)
{
    const Observer *const able[] = {barrier_checker.kernels,  race_checker.kernels,
                                    race_checker.kernels_too, value_checker.kernels,
                                    &stray_observer,          &product_register_observer,
                                    &shadow_observer};
    Observers chosen = {0};

    for (unsigned i = 0; i < kernel_observers.count; i++)
        for (size_t j = 0; j < COUNT_OF(able); j++)
            if (kernel_observers.items[i] == able[j])
                chosen.items[chosen.count++] = able[j];
    return chosen;
}
