#pragma once

#include "events/kernel.h"

/* Such a kernel has idioms of its own, and needs advice in its own language. */
bool is_tritons_kernel(const Kernel *kernel);
