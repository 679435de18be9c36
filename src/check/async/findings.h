/* The mistakes that this checker finds, and their words. */
#pragma once

#include "check/common/occurrences.h"
#include "check/order/channels.h"

/* Each is an Occurrence's `site`, and perhaps an `other` that came before it. The gravest come
 * first. */
typedef enum {
    MISTAKE_NONE,
    MISTAKE_TOO_MANY_ARRIVALS,
    MISTAKE_TOO_FEW_EXPECTED,
    MISTAKE_TOO_MANY_EXPECTED,
    MISTAKE_IN_FLIGHT,
    MISTAKE_UNORDERED,
    MISTAKE_NO_PROXY_FENCE,
    MISTAKE_MAP_NOT_RELEASED,
    MISTAKE_MAP_NOT_ACQUIRED,
    MISTAKE_MAP_STALE,
    MISTAKE_EARLY_ACCUMULATOR,
    MISTAKE_OPERAND_OVERWRITTEN,
    MISTAKE_NO_PRODUCT_FENCE,
    MISTAKE_PEER_NOT_STARTED, /* for these two, `other_thread` is that block's rank */
    MISTAKE_PEER_HAS_LEFT,
    MISTAKE_LEFT_IN_FLIGHT,
    MISTAKE_UNFENCED_COPY,
    MISTAKE_MAP_UNFENCED,
} Mistake;

typedef struct {
    Mistake mistake : 8;
    AccessKind kind : 2, other_kind : 2;
    ClockChannel ending : 8; /* of the other access */
    bool spans_blocks : 1;
    bool is_awaited : 1;        /* by the thread that issued it, unknown to this one */
    bool is_after_own_wait : 1; /* for the same group of its warpgroup's products */
    bool is_hopeless : 1;       /* the kernel has no way to order those blocks */
} Hazard;

typedef union {
    Hazard hazard;
    unsigned cause;
} HazardBits;

_Static_assert(sizeof(Hazard) == sizeof(unsigned), "it is an Occurrence's cause");

static inline unsigned cause_of(Hazard hazard)
{
    return (HazardBits){hazard}.cause;
}

/* What a built-in suppression knows this mistake by, if it is a library's own; or null. */
const char *library_trait(const Kernel *kernel, const Site *site, Hazard hazard);

/* Empties the list. */
void report_mistakes(const LaunchInfo *launch, Occurrences *found);
