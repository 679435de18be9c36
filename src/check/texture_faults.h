#pragma once

#include "events/kernel.h"
#include "findings/finding.h"

/* Words a bad handle, or a place outside a surface. False for any other fault. */
bool explain_texture_fault(const Fault *fault, Finding *finding);
