#include "driver/core/machine.h"

#include <stdlib.h>

Machine machine;

static _Atomic bool ready, forked;

/* A child has none of the threads, and may have locks that they held. */
static void disown(void)
{
    ready = false;
    forked = true;
    printed_forget();
}

static CUresult refuse_forked(void)
{
    static atomic_flag said = ATOMIC_FLAG_INIT;

    if (!atomic_flag_test_and_set(&said))
        fputs("heddle: CUDA cannot be used after a fork from a process that has used it: fork "
              "first, or start the child afresh (in Python, with the `spawn` method)\n",
              stderr);
    return CUDA_ERROR_NOT_INITIALIZED;
}

void machine_open(void)
{
    pthread_atfork(NULL, NULL, disown);
    ready = true;
}

CUresult check_ready(void)
{
    return ready ? host_function_forbids() : forked ? refuse_forked() : CUDA_ERROR_NOT_INITIALIZED;
}

CUresult check_device(CUdevice device, const void *answer)
{
    TRY(check_ready());
    if (device < 0 || device >= machine.device_count)
        return CUDA_ERROR_INVALID_DEVICE;
    return answer ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

int machine_arch(void)
{
    return card_capability(machine.card);
}

int machine_attribute(CUdevice_attribute attribute)
{
    int value;
    return card_attribute(machine.card, attribute, &value) ? value : 0;
}

CUresult context_check_limit(CUlimit limit)
{
    REQUIRE((unsigned)limit < CU_LIMIT_MAX);
    bool exists = (unsigned)limit < LIMIT_COUNT &&
                  (limit != CU_LIMIT_DEV_RUNTIME_SYNC_DEPTH || machine.card->major < 9);
    return exists ? CUDA_SUCCESS : CUDA_ERROR_UNSUPPORTED_LIMIT;
}

CUresult cuDriverGetVersion(int *version)
{
    REQUIRE(version);
    *version = CUDA_VERSION;
    return CUDA_SUCCESS;
}
