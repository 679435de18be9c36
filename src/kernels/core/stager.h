/* Copies between the device and any host memory, for one thread. The driver moves pageable memory
 * at a fraction of the bus's rate, and for one thread at a time, so it goes through pinned buffers.
 */
#pragma once

#include "kernels/core/gpu.h"

typedef struct Stager Stager;

/* Pinning is slow, so a stager that has been given back serves a later call. */
HeddleStatus stager_acquire(Gpu *gpu, Stager **stager);
/* Its copies must have ended. Null does nothing. */
void stager_release(Gpu *gpu, Stager *stager);

/* With no stager, the driver does the whole copy. */
HeddleStatus stager_upload(Stager *stager, void *device, const void *host, size_t bytes,
                           CUstream stream);
/* Returns when the bytes have arrived. */
HeddleStatus stager_download(Stager *stager, void *host, const void *device, size_t bytes,
                             CUstream stream);
