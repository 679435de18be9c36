#pragma once

#include "events/kernel.h"
#include "findings/finding.h"

/* For a use, such as "reads", of a reservation's byte that its page does not allow. It fills in the
 * kind, the message, the hint, and the locations after the first. A device of -1 is any. */
void explain_denied(const char *use, const Allocation *reservation, uint64_t offset, int device,
                    Finding *finding);
