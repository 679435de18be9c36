#include "driver/routine.h"

#include "driver/memory/allocation.h"
#include "driver/memory/transfer.h"
#include "driver/streams/capture.h"
#include "driver/streams/stream.h"
#include "vm/memory/allocator.h"

#include <stdlib.h>

struct Routine {
    Work work;
    RoutineFunction function;
    _Alignas(16) uint8_t arguments[];
};

static bool run_routine(Work *work, bool nonblocking)
{
    const Routine *routine = (Routine *)work;

    if (work->context->sticky == CUDA_SUCCESS) {
        CUresult result = routine->function(routine, routine->arguments);
        if (result != CUDA_SUCCESS)
            work->context->sticky = result;
        ANNOUNCE(routine_ran, &work->origin);
    }
    return true;
}

const Origin *routine_origin(const Routine *routine)
{
    return &routine->work.origin;
}

CUresult routine_submit(Stream *stream, const char *call, RoutineFunction function,
                        const void *arguments, size_t size)
{
    Routine *routine = malloc(sizeof *routine + size);

    if (!routine)
        return CUDA_ERROR_OUT_OF_MEMORY;
    routine->work = (Work){run_routine, sizeof *routine + size, .origin.call = call};
    routine->function = function;
    memcpy(routine->arguments, arguments, size);
    CUresult result = stream_submit(stream, &routine->work);
    free(routine);
    return result;
}

CUresult heddle_routine_launch(CUstream handle, RoutineFunction function, const void *arguments,
                               size_t size)
{
    Stream *stream;

    TRY(stream_find(handle, &stream));
    return routine_submit(stream, call_name(__func__), function, arguments, size);
}

CUresult heddle_routine_check(const Routine *routine, const OperandRange *operand)
{
    Allocation *allocation = memory_find(operand->address);
    bool fits = allocation && allocation_holds(allocation, operand->address, operand->size);

    if (fits && operand->address % operand->element_size == 0)
        return check_pages(&routine->work.origin, extent_at(allocation, operand->address),
                           operand->size, operand->is_written) == CUDA_SUCCESS
                   ? CUDA_SUCCESS
                   : CUDA_ERROR_ILLEGAL_ADDRESS;
    ANNOUNCE(operand_refused, &routine->work.origin, operand, allocation);
    return fits ? CUDA_ERROR_MISALIGNED_ADDRESS : CUDA_ERROR_ILLEGAL_ADDRESS;
}

void heddle_routine_copy(const Routine *routine, uint64_t to, uint64_t from, size_t size,
                         OperandFlow *flow)
{
    transfer_operand(&routine->work.origin, to, from, size, flow);
}

void *heddle_routine_bytes(uint64_t address)
{
    const Allocation *allocation = allocation_at(address);

    return allocation && allocation->kind != MEMORY_REGISTERED
               ? allocation_bytes(allocation, address)
               : NULL;
}

void heddle_routine_bad_index(const Routine *routine, uint64_t address, bool is_undefined,
                              const char *element, const char *value, const char *fix)
{
    ANNOUNCE(index_refused, &routine->work.origin, memory_find(address), element,
             is_undefined ? NULL : value, fix);
}

bool heddle_routine_wants_overlaps(void)
{
    return IS_WANTED(operands_overlap);
}

void heddle_routine_overlap(const Routine *routine, const char *written, const char *other,
                            uint64_t address)
{
    Allocation *allocation = memory_find(address);

    if (allocation)
        ANNOUNCE(operands_overlap, &routine->work.origin, written, other,
                 extent_at(allocation, address));
}

void heddle_routine_use(const Routine *routine, uint64_t id, const char *what, const char *fix)
{
    ANNOUNCE(resource_used, &routine->work.origin, id, what, fix);
}

void heddle_routine_refuse(const char *cause, const char *hint)
{
    /* A library may refuse a call before anything has started the driver, and its observers. */
    cuInit(0);
    ANNOUNCE(library_call_refused, call_name(__func__), cause, hint);
}

void heddle_routine_spoil(const Routine *routine, uint64_t address, size_t size)
{
    transfer_spoil(&routine->work.origin, address, size);
}

CUresult heddle_routine_would_allocate(void)
{
    return capture_forbids_unsafe_call();
}
