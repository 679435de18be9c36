/* The host's use of a device address, or of freed pinned or managed memory. */
#include "check/checkers.h"
#include "check/common/describe.h"

/* free() and delete read this far before the pointer that they are given. */
enum { CHUNK_HEADER_BYTES = 16 };

static void report(const Allocation *allocation, uint64_t address, const char *verb,
                   const HostStack *stack)
{
    Phrase what = describe_allocation(allocation, 1);
    int64_t offset = (int64_t)(address - allocation->address);
    Phrase act = phrase("the host %s byte %s%s of %s", verb, offset < 0 ? "-" : "",
                        grouped(offset < 0 ? -offset : offset).text, what.text);
    Finding finding = {
        .kind = KIND_DEVICE_POINTER_ON_HOST,
        .message = phrase("%s, which is in device memory", act.text),
        .hint = phrase(allocation->name
                           ? "copy it with cudaMemcpyToSymbol or cudaMemcpyFromSymbol, or declare "
                             "it __managed__"
                           : "copy it with cudaMemcpy, or allocate it with cudaMallocManaged so "
                             "that both sides can use it"),
        .locations = {{"access", .stack = stack}, allocation_location(allocation)}};

    if (host_can_use(allocation)) {
        finding.kind = KIND_USE_AFTER_FREE;
        finding.message = phrase("%s, which has been freed", act.text);
        finding.hint = phrase("free it after its last use, or allocate it again");
        finding.locations[2] = free_location(allocation);
    } else if (offset < 0 && offset >= -CHUNK_HEADER_BYTES) {
        finding.message = phrase("the host %s just before %s, which is in device memory, as free "
                                 "and delete do",
                                 verb, what.text);
        finding.hint = phrase("free it with cudaFree, and reach it with cudaMemcpy");
    }
    report_finding(&finding);
}

const Checker host_pointer_checker = {.host = &(const HostObserver){.host_faulted = report}};
