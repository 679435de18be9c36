/* Frees that the driver refuses. */
#include "check/checkers.h"
#include "check/host/buffer.h"

static const char *how_to_free(const char *call, const Allocation *allocation)
{
    bool in_runtime = !starts_with(call, "cu") || starts_with(call, "cuda");

    if (allocation->name)
        return "do not free it: a variable lasts as long as its module";
    switch (allocation->kind) {
    case MEMORY_HEAP:
        return "free it with free() in a kernel";
    case MEMORY_PINNED:
        return in_runtime ? "free it with cudaFreeHost" : "free it with cuMemFreeHost";
    case MEMORY_REGISTERED:
        return in_runtime ? "pass it to cudaHostUnregister, then free it as it was allocated"
                          : "pass it to cuMemHostUnregister, then free it as it was allocated";
    case MEMORY_IMPORTED:
        return in_runtime ? "close it with cudaIpcCloseMemHandle"
                          : "close it with cuIpcCloseMemHandle";
    case MEMORY_RESERVED:
        return "pass it to cuMemUnmap, then to cuMemAddressFree";
    default:
        return in_runtime ? "free it with cudaFree" : "free it with cuMemFree";
    }
}

static void free_refused(const char *call, MemoryKind kind, uint64_t address,
                         const Allocation *allocation)
{
    if (kind == MEMORY_REGISTERED && !allocation)
        report_at_call(
            &(Finding){
                .kind = KIND_BAD_FREE,
                .message = phrase("%s is given memory that is not registered", call),
                .hint = phrase("unregister each range once, by the pointer that was registered")},
            NULL);
    else
        report_bad_free(call, address, as_buffer(allocation, &(Buffer){0}),
                        allocation && !is_freed_as(allocation, kind) ? how_to_free(call, allocation)
                                                                     : NULL);
}

static void array_free_refused(const char *call)
{
    report_at_call(
        &(Finding){.kind = KIND_BAD_FREE,
                   .message = phrase(
                       "%s is given an array that has been freed, or was never allocated", call),
                   .hint = phrase("free each array once, and set its handle to null")},
        NULL);
}

static void pool_free_refused(const Allocation *allocation, const HostStack *freed_at)
{
    report_finding(&(Finding){
        .kind = KIND_BAD_FREE,
        .message =
            freed_at
                ? phrase(
                      "frees the buffer allocated at {allocation}, which {free} has freed already")
                : phrase("frees the buffer of the graph node made at {allocation}, which no launch "
                         "has allocated yet"),
        .hint = phrase("free it once after each allocation"),
        .locations = {{"call", .stack = host_stack_here()},
                      {"allocation", .stack = allocation->made_at},
                      {"free", .stack = freed_at}}});
}

static void frame_has_gone(const Origin *copy, bool is_written)
{
    report_finding(&(Finding){
        .kind = KIND_USE_AFTER_FREE,
        .message = phrase("the graph launched at {launch} %s a variable of a function that has "
                          "returned: %s kept its address, and not its bytes",
                          is_written ? "writes" : "reads", copy->call),
        .hint = phrase("copy with memory that outlasts every launch, such as from cudaMallocHost"),
        .locations = {{"call", .stack = copy->at}, {"launch", .stack = host_stack_here()}}});
}

/* The other process may be about to close it, and have done with it. */
static void freed_under_guest(const Allocation *allocation, const HostStack *at)
{
    if (checked_mode == MODE_CHECK)
        report_finding(&(Finding){
            .kind = KIND_BAD_FREE,
            .is_warning = true,
            .message = phrase("frees %s, which another process still has open",
                              describe_allocation(allocation, 1).text),
            .hint = phrase("have each process that imported it close or free it first, and wait "
                           "until they have"),
            .locations = {{"call", .stack = at}, allocation_location(allocation)}});
}

const Checker free_checker = {.host =
                                  &(const HostObserver){.free_refused = free_refused,
                                                        .array_free_refused = array_free_refused,
                                                        .pool_free_refused = pool_free_refused,
                                                        .freed_under_guest = freed_under_guest,
                                                        .frame_has_gone = frame_has_gone}};
