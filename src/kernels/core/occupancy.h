/* How many blocks a multiprocessor holds, for choosing a kernel before it is compiled. */
#pragma once

#include "kernels/core/gpu.h"

size_t resident_blocks(const Gpu *gpu, size_t threads, size_t shared_bytes, size_t registers);
/* Loads wait in the L1 cache, which has what shared memory leaves. With the least that it can have,
 * too few are on their way at once. This many blocks leave it more. */
size_t blocks_beside_l1(const Gpu *gpu, size_t shared_bytes);
/* For LaunchShape: room for this many blocks, and no more. */
int shared_percent(const Gpu *gpu, size_t blocks, size_t shared_bytes);
