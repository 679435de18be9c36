#pragma once

#include "events/kernel.h"
#include "findings/finding.h"

/* For a fault that has a Misuse. */
void explain_misuse(const Fault *fault, Finding *finding);
