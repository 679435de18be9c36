/* A kernel's `trap`, of which a card says only "unspecified launch failure". */
#pragma once

#include "check/common/describe.h"

/* A trap that the program asked for is no finding: this says where it was, and returns false. */
bool explain_trap(const LaunchInfo *launch, const Fault *fault, Finding *finding);
