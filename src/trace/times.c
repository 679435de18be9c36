/* How long the card took for each kernel and copy. CUPTI hands them over a buffer at a time. */
#include "base/map.h"
#include "device/explain.h"
#include "findings/json_values.h"
#include "findings/totals.h"
#include "trace/trace.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { BUFFER_BYTES = 1 << 20 };

typedef CUpti_ActivityKernel10 KernelRecord;

typedef struct {
    const char *symbol;
    uint64_t launches, ns;
    KernelRecord longest;
    bool unreported;
} Timed;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Arena arena;
static VECTOR(Timed *) kernels;
static Map kernels_by_symbol;
static struct {
    json_int_t count, to_device, to_host, on_device, ns;
} copies;
static pid_t owner;

static double seconds(uint64_t ns)
{
    return (double)ns * 1e-9;
}

static Dim3 grid_of(const KernelRecord *record)
{
    return (Dim3){record->gridX, record->gridY, record->gridZ};
}

static Dim3 block_of(const KernelRecord *record)
{
    return (Dim3){record->blockX, record->blockY, record->blockZ};
}

static json_t *occupancy_of_record(const KernelRecord *record, bool in_full)
{
    const Card *card = card_at(record->deviceId);

    if (!card)
        return json_object();
    Residency residency = {
        card, opted_in(card, (KernelNeeds){record->registersPerThread, record->staticSharedMemory}),
        (uint32_t)volume(block_of(record)), record->dynamicSharedMemory};
    if (!in_full)
        return occupancy_summary(&residency);
    json_t *value = occupancy_explained(&residency);
    json_object_set_new(value, "curves", occupancy_curves(&residency));
    return value;
}

static void add_kernel(const KernelRecord *record)
{
    const char *symbol = record->name ? record->name : "(unnamed kernel)";
    bool is_new;
    Timed *timed =
        map_require(&arena, &kernels_by_symbol, slice_of(symbol), sizeof *timed, &is_new);
    uint64_t ns = record->end - record->start;
    json_t *entry =
        launch_entry(symbol, grid_of(record), block_of(record), record->dynamicSharedMemory);

    if (entry) {
        json_object_update_new(entry, json_pack("{s{sf} so}", "measured", "seconds", seconds(ns),
                                                "occupancy", occupancy_of_record(record, false)));
        report_record("launches", entry);
    }
    if (is_new) {
        timed->symbol = arena_string(&arena, symbol, strlen(symbol));
        PUSH(&arena, kernels, timed);
    }
    if (ns >= timed->longest.end - timed->longest.start)
        timed->longest = *record;
    timed->launches++;
    timed->ns += ns;
    timed->unreported = true;
}

static void add_copy(const CUpti_ActivityMemcpy6 *record)
{
    uint8_t kind = record->copyKind;
    bool in = kind == CUPTI_ACTIVITY_MEMCPY_KIND_HTOD || kind == CUPTI_ACTIVITY_MEMCPY_KIND_HTOA;
    bool out = kind == CUPTI_ACTIVITY_MEMCPY_KIND_DTOH || kind == CUPTI_ACTIVITY_MEMCPY_KIND_ATOH;

    copies.count++;
    copies.ns += (json_int_t)(record->end - record->start);
    *(in    ? &copies.to_device
      : out ? &copies.to_host
            : &copies.on_device) += (json_int_t)record->bytes;
}

static void report_totals(void)
{
    FOR_EACH (each, kernels) {
        const Timed *timed = *each;
        if (timed->unreported)
            report_total(
                "kernels", (unsigned)(each - kernels.items),
                json_pack(
                    "{so so sI so so s{sf} so}", "kernel", json_text(demangled(timed->symbol).text),
                    "symbol", json_text(timed->symbol), "launches", (json_int_t)timed->launches,
                    "grid", json_dim3(grid_of(&timed->longest)), "block",
                    json_dim3(block_of(&timed->longest)), "measured", "seconds", seconds(timed->ns),
                    "occupancy", occupancy_of_record(&timed->longest, true)));
        (*each)->unreported = false;
    }
    report_total("copies", 0,
                 json_pack("{sI sI sI sI sf}", "count", copies.count, "bytes_to_device",
                           copies.to_device, "bytes_to_host", copies.to_host, "bytes_on_device",
                           copies.on_device, "seconds_measured", seconds(copies.ns)));
}

/* Work that had not ended when the program did has no times. */
static void read_records(void *argument)
{
    const Slice *buffer = argument;
    CUpti_Activity *record = NULL;

    while (vendor.cuptiActivityGetNextRecord((uint8_t *)buffer->start, buffer->length, &record) ==
           CUPTI_SUCCESS) {
        const KernelRecord *kernel = (const void *)record;
        const CUpti_ActivityMemcpy6 *copy = (const void *)record;
        if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && kernel->start &&
            kernel->end >= kernel->start)
            add_kernel(kernel);
        else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY && copy->start &&
                 copy->end >= copy->start)
            add_copy(copy);
    }
    report_totals();
}

static void CUPTIAPI give_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *buffer = malloc(BUFFER_BYTES);
    *size = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                                 size_t filled)
{
    size_t dropped = 0;
    Error error;

    pthread_mutex_lock(&lock);
    if (!arena_try(&arena, &error, read_records, &(Slice){(char *)buffer, filled}))
        report_failure("the profile is incomplete: %s", error.message);
    pthread_mutex_unlock(&lock);
    vendor.cuptiActivityGetNumDroppedRecords(context, stream, &dropped);
    if (dropped)
        report_failure("the profile is incomplete: CUPTI dropped some records");
    free(buffer);
}

static void flush(void)
{
    if (owner == getpid())
        vendor.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
}

CUptiResult start_timing(void)
{
    CUptiResult result = vendor.cuptiActivityRegisterCallbacks(give_buffer, take_buffer);

    owner = getpid();
    atexit(flush);
    if (!result)
        result = vendor.cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    return result ? result : vendor.cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMCPY);
}
