/* Explains what the virtual GPU refused to do. It is on in every mode. */
#include "check/checkers.h"
#include "check/common/describe.h"
#include "check/common/mapped.h"
#include "check/host/operands.h"
#include "check/misuses.h"
#include "check/overruns.h"
#include "check/texture_faults.h"
#include "check/traps.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

enum { NULL_PAGE_BYTES = 1 << 16 };

static bool is_host_memory(uint64_t address)
{
    uint64_t page = (uint64_t)getpagesize();
    unsigned char resident;

    return mincore((void *)(address / page * page), 1, &resident) == 0;
}

static void explain_wild(const Fault *fault, Finding *finding)
{
    const char *verb = describe_access(fault->access);

    if (fault->space != SPACE_GLOBAL) {
        finding->message = phrase("%s far outside every %s array", verb,
                                  fault->space == SPACE_SHARED ? "shared" : "local");
        finding->hint = phrase("check the index: it may be negative, or never have been set");
    } else if (fault->address < NULL_PAGE_BYTES) {
        finding->message =
            phrase("%s through a null pointer (address 0x%" PRIx64 ")", verb, fault->address);
        finding->hint = phrase(
            "allocate the buffer before the launch, and check that the allocation succeeded");
    } else if (fault->near_device || !is_host_memory(fault->address)) {
        finding->message = phrase("%s address 0x%" PRIx64 ", which is far from every allocation",
                                  verb, fault->address);
        finding->hint = phrase("check the pointer, and whether the index overflows 32 bits");
    } else {
        finding->kind = KIND_HOST_POINTER_ON_DEVICE;
        finding->message =
            phrase("%s through a pointer to the host's memory, which a kernel cannot reach", verb);
        finding->hint =
            phrase("copy the data to a cudaMalloc buffer and pass that, or allocate it with "
                   "cudaMallocManaged; pointers inside a copied struct need the same");
    }
}

static void explain_bad_free(const Fault *fault, Finding *finding)
{
    finding->kind = KIND_BAD_FREE;
    finding->message = !fault->object.serial
                           ? phrase("frees a pointer that malloc did not return")
                           : phrase("frees %s%s%s", fault->offset ? "a pointer into " : "",
                                    describe_allocation(&fault->object, 1).text,
                                    fault->object.usable ? "" : " a second time");
    finding->hint =
        phrase("in a kernel, free only what malloc or new returned in a kernel, and only once");
}

/* Returns false if the fault is no finding. */
static bool explain(const LaunchInfo *launch, const Fault *fault, Finding *finding)
{
    if (fault->misuse) {
        explain_misuse(fault, finding);
        return true;
    }
    if (explain_texture_fault(fault, finding))
        return true;
    switch (fault->kind) {
    case FAULT_OUT_OF_BOUNDS:
        explain_overrun(launch, fault, finding);
        return true;
    case FAULT_USE_AFTER_FREE:
        finding->kind = KIND_USE_AFTER_FREE;
        finding->message = phrase("%s, which has been freed", describe_touch(fault).text);
        finding->hint = keeping_hint(&fault->object,
                                     phrase("free it after its last use, or allocate it again"));
        return true;
    case FAULT_MISALIGNED:
        finding->kind = KIND_MISALIGNED;
        finding->message = phrase("%s, and that is not a multiple of %u",
                                  describe_touch(fault).text, fault->bytes);
        finding->hint =
            insn_is_async(fault->site->origin) || fault->site->origin->op == OP_wgmma
                ? phrase("both ends of an asynchronous copy must be so aligned, and its mbarrier "
                         "to 8 bytes: declare shared tiles with __align__(16)")
                : phrase("cast to a wider type only at an address that is a multiple of its size; "
                         "handle the elements before that one at a time");
        return true;
    case FAULT_WILD_ADDRESS:
        explain_wild(fault, finding);
        return true;
    case FAULT_OTHER_DEVICE:
        finding->message = phrase("%s, which belongs to device %d", describe_touch(fault).text,
                                  fault->object.device);
        finding->hint =
            phrase("call cudaDeviceEnablePeerAccess(%d, 0) first, or launch on that device",
                   fault->object.device);
        return true;
    case FAULT_READ_ONLY:
        finding->message = phrase("%s, which a kernel may only read", describe_touch(fault).text);
        finding->hint =
            phrase(fault->object.is_registered_read_only
                       ? "register it without cudaHostRegisterReadOnly, or write to another buffer"
                       : "write to a __device__ variable or a local copy");
        return true;
    case FAULT_DENIED:
        explain_denied(describe_access(fault->access), &fault->object, fault->offset,
                       launch->device, finding);
        return true;
    case FAULT_BAD_FREE:
        explain_bad_free(fault, finding);
        return true;
    case FAULT_STACK_OVERFLOW:
        finding->message = phrase("this call overflows the thread's stack");
        finding->hint =
            phrase("end the recursion sooner, or raise cudaLimitStackSize with cudaDeviceSetLimit");
        return true;
    case FAULT_BAD_JUMP:
        finding->message = phrase("jumps to an address that holds no device function");
        finding->hint = phrase("take the function's address, and construct objects with virtual "
                               "functions, in device code");
        return true;
    case FAULT_MASK_OMITS_CALLER:
        finding->kind = KIND_WARP_SYNC;
        finding->message = phrase("lane %u takes part, but the mask 0x%08x leaves it out",
                                  fault->thread % WARP_SIZE, (Mask)fault->address);
        finding->hint = phrase(
            "name every lane that makes the call; __ballot_sync before the branch gives that mask");
        return true;
    case FAULT_ABSENT_MEMBER:
        finding->kind = KIND_WARP_SYNC;
        finding->message =
            phrase("the mask names lanes 0x%08x, which wait somewhere else and never arrive",
                   (Mask)fault->address);
        finding->hint = phrase(
            "make the call outside the branch, or pass a mask of only the lanes that take it");
        return true;
    case FAULT_DEADLOCK:
        finding->kind = KIND_BARRIER_DIVERGENCE;
        finding->message = phrase("deadlock: threads wait here for others that never come");
        finding->hint = phrase(
            fault->site->origin->op == OP_wgmma_wait
                ? "all four warps of a warpgroup must run the same wgmma instructions"
            : fault->site->origin->op == OP_cluster_wait
                ? "put barrier.cluster.arrive before this wait, in every thread of the cluster"
                : "make every thread that a barrier counts reach that barrier");
        return true;
    case FAULT_INTERRUPTED:
        finding->kind = KIND_INTERRUPTED;
        finding->message = phrase("the kernel was still running here when it was stopped");
        finding->hint =
            phrase("if it should have ended, check what the loop around this line waits for");
        return true;
    case FAULT_TRAP:
        return explain_trap(launch, fault, finding);
    default:
        return false;
    }
}

static void report_unsupported(const LaunchInfo *launch, const PtxInsn *in)
{
    report_failure("%s: the instruction `%.*s` is not supported, so the kernel %s fails",
                   in->location ? phrase("%s:%d", in->location->file, in->location->line).text
                                : phrase("PTX line %d", in->line).text,
                   SLICE_ARGS(in->spelling),
                   demangled(launch->kernel->function->symbol->name).text);
}

static bool describe_fault(const LaunchInfo *launch, Fault fault, Finding *finding)
{
    *finding = kernel_finding(KIND_OUT_OF_BOUNDS, launch, fault.block, fault.thread);
    trace_to_parameter(launch, &fault);
    finding->count = fault.count;
    finding->locations[0] = fault_location("access", &fault);
    finding->locations[1] = allocation_location(&fault.object);
    finding->locations[2] = free_location(&fault.object);
    return explain(launch, &fault, finding);
}

bool finding_of_fault(const LaunchInfo *launch, const Fault *fault, Finding *finding)
{
    return fault->kind < FAULT_DEADLOCK && describe_fault(launch, *fault, finding);
}

static void end_launch(void *state)
{
    const LaunchInfo *launch = state;
    Finding finding;

    for (size_t i = 0; i < launch->fault_count; i++)
        if (describe_fault(launch, launch->faults[i], &finding))
            report_finding(&finding);
        else if (launch->faults[i].kind == FAULT_UNSUPPORTED)
            report_unsupported(launch, launch->faults[i].site->origin);
}

static const Observer kernel_events = {.name = "bounds", .end_launch = end_launch};

static void page_refused(const Origin *origin, Extent extent, bool is_written)
{
    Finding finding = {.locations = {origin_location("call", origin)}};

    explain_denied(phrase("%s %s", origin->call, is_written ? "writes" : "reads").text,
                   extent.allocation, extent.offset, -1, &finding);
    report_finding(&finding);
}

static const HostObserver host_events = {.operand_refused = explain_operand,
                                         .index_refused = explain_index,
                                         .page_refused = page_refused};

const Checker fault_checker = {&kernel_events, &host_events};
