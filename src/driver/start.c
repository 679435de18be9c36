/* Start-up, which joins the driver's parts together. */
#include "driver/code/library.h"
#include "driver/core/visible.h"
#include "driver/limits.h"
#include "driver/memory/allocation.h"
#include "driver/memory/array.h"
#include "driver/memory/mempool.h"
#include "driver/nested/family.h"
#include "driver/observers.h"
#include "driver/streams/queue.h"
#include "findings/failure.h"
#include "findings/progress.h"

#include <stdlib.h>

enum { MOST_REGISTERS = 255 };

static bool open_context(Context *context)
{
    context_reset_limits(context);
    return (context->legacy_stream = stream_create(context, CU_STREAM_DEFAULT));
}

static void close_context(Context *context)
{
    streams_close(context);
    printed_flush();
    libraries_leave(context);
    textures_destroy(context);
    arrays_destroy(context);
    mempools_close(context);
    allocations_destroy(context);
}

static const char *setting(const char *name, const char *otherwise)
{
    const char *value = getenv(name);
    return value && *value ? value : otherwise;
}

static CUresult start_result = CUDA_ERROR_NO_DEVICE;

static void start(void)
{
    if (!progress_start())
        return;
    const char *mode = setting(SETTING_MODE, "run"),
               *device = setting(SETTING_DEVICE, DEFAULT_DEVICE),
               *seed = setting(SETTING_SEED, NULL);
    long count = strtol(setting(SETTING_GPUS, "1"), NULL, 10);
    Error error;

    machine.card = card_find(device, &error);
    machine.launches_block = strcmp(setting("CUDA_LAUNCH_BLOCKING", ""), "1") == 0;
    machine.mode = strcmp(mode, "check") == 0     ? MODE_CHECK
                   : strcmp(mode, "profile") == 0 ? MODE_PROFILE
                   : strcmp(mode, "debug") == 0   ? MODE_DEBUG
                                                  : MODE_RUN;
    machine.open_context = open_context;
    machine.close_context = close_context;
    machine.run_family = family_run;
    observers_start(machine.mode);
    if (seed) {
        launches_seed(strtoull(seed, NULL, 10));
        queues_seed(strtoull(seed, NULL, 10));
    }
    if (!machine.card)
        report_failure("%s", error.message);
    else
        machine.block_for_any_kernel =
            largest_block(machine.card, &(KernelNeeds){.registers = MOST_REGISTERS});
    machine.gpu.card = machine.card;
    if (machine.launches_block && machine.mode == MODE_CHECK)
        count_unchecked("processes under CUDA_LAUNCH_BLOCKING, whose waits hide stream races");
    if (machine.card && !(start_result = choose_visible_devices((int)MIN(MAX(count, 1), MAX_GPUS))))
        machine_open();
}

CUresult cuInit(unsigned flags)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    REQUIRE(!flags);
    pthread_once(&once, start);
    TRY(start_result);
    return check_ready();
}
