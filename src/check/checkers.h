/* The checkers. Each is a file that defines a Checker, and a row in findings/kinds.def. */
#pragma once

#include "base/settings.h"
#include "events/host.h"
#include "findings/finding.h"

/* Any may be null. */
typedef struct {
    const Observer *kernels;
    const HostObserver *host;
    const Observer *kernels_too;
} Checker;

#define KIND(name, spelling, when, checker, summary) extern const Checker checker;
#include "findings/kinds.def"
#undef KIND

/* These find more of the kinds that are always on, and only under `check`. */
extern const Checker slab_checker;
extern const Observer stray_observer;
/* This finds more of `async-race`. */
extern const Observer product_register_observer;

/* For a debugger, while the launch runs. False if it must wait for the launch's end. */
bool finding_of_fault(const LaunchInfo *launch, const Fault *fault, Finding *finding);
/* Those that have subscribed, and can hear a launch a second time. */
Observers repeatable_checkers(void);

/* Called once, at start-up. Sets the two below. */
void checkers_subscribe(Mode mode);
extern Mode checked_mode;
extern KindSet checked_kinds;

static inline bool is_checked(FindingKind kind)
{
    return checked_kinds & kind_bit(kind);
}
