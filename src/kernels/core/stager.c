#include "kernels/core/stager.h"

#include "kernels/core/memory.h"

#include <stdlib.h>

enum { BUFFERS = 2, BUFFER_BYTES = 1 << 20 };

/* The CPU fills or empties one buffer while the card works on the other. */
struct Stager {
    char *pinned;
    CUevent copied[BUFFERS];
    unsigned turn;
    Stager *next;
};

static void destroy(Stager *stager)
{
    for (int i = 0; i < BUFFERS && stager->copied[i]; i++)
        CU(cuEventDestroy, stager->copied[i]);
    if (stager->pinned)
        CU(cuMemFreeHost, stager->pinned);
    free(stager);
}

static HeddleStatus equip(Stager *stager)
{
    for (int i = 0; i < BUFFERS; i++)
        TRY(CU(cuEventCreate, &stager->copied[i], CU_EVENT_DISABLE_TIMING));
    return CU(cuMemHostAlloc, (void **)&stager->pinned, (size_t)BUFFERS * BUFFER_BYTES, 0);
}

HeddleStatus stager_acquire(Gpu *gpu, Stager **stager)
{
    pthread_mutex_lock(&gpu->lock);
    *stager = gpu->idle_couriers;
    if (*stager)
        gpu->idle_couriers = (*stager)->next;
    pthread_mutex_unlock(&gpu->lock);
    if (*stager)
        return HEDDLE_OK;

    Stager *created = calloc(1, sizeof *created);
    if (!created)
        return OUT_OF_HOST_MEMORY();
    HeddleStatus status = equip(created);
    if (status == HEDDLE_OK)
        *stager = created;
    else
        destroy(created);
    return status;
}

/* The virtual GPU pins quickly, and would report a buffer that is kept as the program's leak. */
void stager_release(Gpu *gpu, Stager *stager)
{
    if (!stager)
        return;
    if (gpu->is_virtual) {
        destroy(stager);
        return;
    }
    pthread_mutex_lock(&gpu->lock);
    stager->next = gpu->idle_couriers;
    gpu->idle_couriers = stager;
    pthread_mutex_unlock(&gpu->lock);
}

static char *buffer_of(const Stager *stager, size_t turn)
{
    return stager->pinned + turn % BUFFERS * BUFFER_BYTES;
}

HeddleStatus stager_upload(Stager *stager, void *device, const void *host, size_t bytes,
                           CUstream stream)
{
    if (!stager || !is_pageable(host))
        return CU(cuMemcpyHtoDAsync, device_address(device), host, bytes, stream);
    for (size_t done = 0; done < bytes; done += BUFFER_BYTES, stager->turn++) {
        size_t part = MIN(bytes - done, BUFFER_BYTES);
        char *buffer = buffer_of(stager, stager->turn);
        TRY(CU(cuEventSynchronize, stager->copied[stager->turn % BUFFERS]));
        memcpy(buffer, (const char *)host + done, part);
        TRY(CU(cuMemcpyHtoDAsync, device_address(device) + done, buffer, part, stream));
        TRY(CU(cuEventRecord, stager->copied[stager->turn % BUFFERS], stream));
    }
    return HEDDLE_OK;
}

HeddleStatus stager_download(Stager *stager, void *host, const void *device, size_t bytes,
                             CUstream stream)
{
    size_t parts = DIVIDE_UP(bytes, BUFFER_BYTES);

    if (!stager || !is_pageable(host))
        return heddle_download(host, device, bytes, stream);
    for (size_t asked = 0, taken = 0; taken < parts; taken++) {
        for (; asked < MIN(taken + BUFFERS, parts); asked++) {
            size_t at = asked * BUFFER_BYTES;
            TRY(CU(cuMemcpyDtoHAsync, buffer_of(stager, asked), device_address(device) + at,
                   MIN(bytes - at, BUFFER_BYTES), stream));
            TRY(CU(cuEventRecord, stager->copied[asked % BUFFERS], stream));
        }
        size_t at = taken * BUFFER_BYTES;
        TRY(CU(cuEventSynchronize, stager->copied[taken % BUFFERS]));
        memcpy((char *)host + at, buffer_of(stager, taken), MIN(bytes - at, BUFFER_BYTES));
    }
    return HEDDLE_OK;
}
