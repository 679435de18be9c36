/* Device memory for the library's own use. */
#pragma once

#include "kernels/core/gpu.h"
#include "kernels/core/pointers.h"

/* Memory for the work queued on the stream between the two calls, aligned to 256 bytes. It is safe
 * with any number of streams, and in a captured graph. Releasing null does nothing. */
HeddleStatus scratch_acquire(Gpu *gpu, size_t bytes, CUstream stream, void **scratch);
void scratch_release(void *scratch, CUstream stream);

/* Memory for a plan's tables, filled from the host before this returns, even while a stream is
 * being captured. */
HeddleStatus table_create(const void *host, size_t bytes, void **table);
/* Frees memory of the owner, unless a reset has done so: its address may have a new use by now. */
HeddleStatus table_destroy(const Gpu *owner, void *table);
