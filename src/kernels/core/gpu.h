/* What the library knows about one CUDA context. Every public call starts with gpu_current(). */
#pragma once

#include "base/map.h"
#include "kernels/core/driver.h"

#include <pthread.h>

typedef struct Gpu {
    CUcontext context;
    unsigned long long context_id; /* unlike the handle, never used again after a reset */
    CUdevice device;
    int architecture; /* 90 for sm_90 */
    int multiprocessors;
    int shared_per_block; /* bytes, with opting in */
    int shared_per_multiprocessor, threads_per_multiprocessor, blocks_per_multiprocessor;
    int l2_bytes;
    bool is_virtual;
    /* An sm_90 card, real or virtual, with clusters, bulk copies and f64 tensor cores.
     * HEDDLE_PORTABLE=1 turns this off, so that the portable twins can be tested on such a card. */
    bool is_hopper;

    pthread_mutex_t lock; /* guards the fields below */
    Arena arena;
    Map modules, functions;
    CUmemoryPool scratch_pool;
    struct Stager *idle_couriers;
    struct Gpu *next;
} Gpu;

HeddleStatus gpu_current(Gpu **gpu);
/* For a plan, which belongs to the context that it was made in. */
HeddleStatus gpu_require_current(const Gpu *owner);
