/* Start-up. */
#include "driver/core/machine.h"

#include "base/settings.h"
#include "device/occupancy.h"
#include "driver/watch.h"
#include "findings/finding.h"

#include <stdlib.h>

enum { MOST_REGISTERS = 255 };

Machine machine;

static _Atomic bool ready, forked;

static const char *setting(const char *name, const char *otherwise)
{
    const char *value = getenv(name);
    return value && *value ? value : otherwise;
}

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

static void start(void)
{
    const char *mode = setting(SETTING_MODE, "run"),
               *device = setting(SETTING_DEVICE, DEFAULT_DEVICE);
    long count = strtol(setting(SETTING_GPUS, "1"), NULL, 10);
    Error error;

    machine.card = card_find(device, &error);
    machine.device_count = (int)MIN(MAX(count, 1), MAX_GPUS);
    machine.mode = strcmp(mode, "check") == 0     ? MODE_CHECK
                   : strcmp(mode, "profile") == 0 ? MODE_PROFILE
                                                  : MODE_RUN;
    machine.observers = watch_start(machine.mode);
    if (!machine.card)
        report_failure("%s", error.message);
    else
        machine.block_for_any_kernel =
            largest_block(machine.card, &(KernelNeeds){.registers = MOST_REGISTERS});
    machine.gpu.card = machine.card;
    pthread_atfork(NULL, NULL, disown);
    ready = machine.card;
}

CUresult cuInit(unsigned flags)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    if (flags)
        return CUDA_ERROR_INVALID_VALUE;
    pthread_once(&once, start);
    return ready ? CUDA_SUCCESS : forked ? refuse_forked() : CUDA_ERROR_NO_DEVICE;
}

CUresult check_ready(void)
{
    return ready ? CUDA_SUCCESS : forked ? refuse_forked() : CUDA_ERROR_NOT_INITIALIZED;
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

CUresult cuDriverGetVersion(int *version)
{
    REQUIRE(version);
    *version = CUDA_VERSION;
    return CUDA_SUCCESS;
}
