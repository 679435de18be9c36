/* The program's allocations, and where each was made and freed. */
#include "trace/trace.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

enum { REMEMBERED_FREES = 1024 };

typedef struct {
    uint64_t address, size, pitch;
    Held held;
    const HostStack *made_at, *freed_at;
} LedgerRecord;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *live;
static LedgerRecord freed[REMEMBERED_FREES];
static size_t free_count;

/* Ranges that overlap are equal. */
static int compare(const void *a, const void *b)
{
    const LedgerRecord *first = a, *second = b;

    return (first->address >= second->address + second->size) -
           (second->address >= first->address + first->size);
}

/* False if no live entry overlaps this one. */
static bool take_out(const LedgerRecord *range, LedgerRecord *taken)
{
    LedgerRecord **found = (LedgerRecord **)tfind(range, &live, compare),
                 *entry = found ? *found : NULL;

    if (!entry)
        return false;
    tdelete(entry, &live, compare);
    *taken = *entry;
    free(entry);
    return true;
}

static void enter(LedgerRecord made)
{
    LedgerRecord *entry = made.size ? malloc(sizeof *entry) : NULL, stale;

    if (!entry)
        return;
    *entry = made;
    entry->made_at = host_stack_here();
    pthread_mutex_lock(&lock);
    while (take_out(entry, &stale)) /* a reset of the device frees without a call for each */
        continue;
    if (!tsearch(entry, &live, compare))
        free(entry);
    pthread_mutex_unlock(&lock);
}

void after_allocation(const Call *call)
{
    const cudaMalloc_v3020_params *given = call->parameters;

    if (!call->result)
        enter((LedgerRecord){(uintptr_t)*given->devPtr, given->size, 0, call->variant});
}

void after_pitched_allocation(const Call *call)
{
    const cudaMallocPitch_v3020_params *given = call->parameters;

    if (!call->result)
        enter((LedgerRecord){(uintptr_t)*given->devPtr, *given->pitch * given->height,
                             *given->pitch});
}

static bool recall(uint64_t address, LedgerRecord *entry)
{
    LedgerRecord range = {address, 1};

    pthread_mutex_lock(&lock);
    LedgerRecord **node = (LedgerRecord **)tfind(&range, &live, compare),
                 *found = node ? *node : NULL;
    for (size_t age = 1; !found && age <= MIN(free_count, REMEMBERED_FREES); age++)
        if (compare(&range, &freed[(free_count - age) % REMEMBERED_FREES]) == 0)
            found = &freed[(free_count - age) % REMEMBERED_FREES];
    if (found)
        *entry = *found;
    pthread_mutex_unlock(&lock);
    return found;
}

/* The driver knows of variables, and of memory from calls that the ledger does not follow. */
static bool ask_driver(uint64_t address, LedgerRecord *entry)
{
    CUdeviceptr start;
    size_t size;

    if (vendor.cuMemGetAddressRange_v2(&start, &size, address) != CUDA_SUCCESS)
        return false;
    *entry = (LedgerRecord){start, size};
    return true;
}

bool ledger_find(uint64_t address, Buffer *buffer, Held *held)
{
    static const char *const nouns[] = {"buffer", "managed buffer", "pinned buffer"};
    LedgerRecord entry;

    if (!recall(address, &entry) && !ask_driver(address, &entry))
        return false;
    Phrase size = grouped(entry.size);
    *held = entry.held;
    *buffer = (Buffer){entry.address,
                       entry.size,
                       entry.pitch,
                       entry.freed_at,
                       phrase("%s %s-byte %s%s", size.text[0] == '8' ? "an" : "a", size.text,
                              nouns[entry.held], entry.made_at ? " allocated at {allocation}" : ""),
                       {"allocation", .stack = entry.made_at},
                       {"free", .stack = entry.freed_at}};
    return true;
}

static void explain_refusal(const Call *call, uint64_t address)
{
    bool in_runtime = starts_with(call->name, "cuda");
    Held held = call->variant;
    Buffer buffer;
    bool known = ledger_find(address, &buffer, &held), is_pinned = held == HELD_PINNED;
    Phrase advice =
        phrase("free it with %s%s", in_runtime ? "cudaFree" : "cuMemFree", is_pinned ? "Host" : "");

    report_bad_free(call->name, address, known ? &buffer : NULL,
                    is_pinned != (call->variant == HELD_PINNED) ? advice.text : NULL);
}

void after_free(const Call *call)
{
    uint64_t address = (uintptr_t)((const cudaFree_v3020_params *)call->parameters)->devPtr;
    LedgerRecord entry;

    if (call->result == CUDA_ERROR_INVALID_VALUE)
        explain_refusal(call, address);
    if (call->result || !address)
        return;
    const HostStack *at = host_stack_here();
    pthread_mutex_lock(&lock);
    if (take_out(&(LedgerRecord){address, 1}, &entry)) {
        entry.freed_at = at;
        freed[free_count++ % REMEMBERED_FREES] = entry;
    }
    pthread_mutex_unlock(&lock);
}
