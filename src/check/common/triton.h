/* Advice for a kernel in Triton's language must be in that language. */
#pragma once

#include "events/kernel.h"

bool is_tritons_site(const Kernel *kernel, const Site *site);
