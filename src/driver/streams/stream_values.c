#include "driver/streams/stream_values.h"

#include "base/clock.h"
#include "driver/streams/queue.h"
#include "vm/memory/allocator.h"

#include <stdlib.h>

enum { MOST_OPERATIONS = 255, POLL_NS = 50 * NS_PER_US };

/* A wait and a write have the same layout. */
typedef struct CUstreamMemOpWaitValueParams_st Operation;

static unsigned width_of(const Operation *operation)
{
    switch (operation->operation) {
    case CU_STREAM_MEM_OP_WAIT_VALUE_32:
    case CU_STREAM_MEM_OP_WRITE_VALUE_32:
        return sizeof(uint32_t);
    case CU_STREAM_MEM_OP_WAIT_VALUE_64:
    case CU_STREAM_MEM_OP_WRITE_VALUE_64:
        return sizeof(uint64_t);
    default:
        return 0;
    }
}

static bool is_wait(const Operation *operation)
{
    return operation->operation == CU_STREAM_MEM_OP_WAIT_VALUE_32 ||
           operation->operation == CU_STREAM_MEM_OP_WAIT_VALUE_64;
}

/* Null unless it lies in a live allocation. */
static void *word_of(const Operation *operation)
{
    const Allocation *allocation = memory_find(operation->address);

    return allocation && allocation_holds(allocation, operation->address, width_of(operation))
               ? allocation_bytes(allocation, operation->address)
               : NULL;
}

static bool is_met(const Operation *wait, void *word)
{
    /* Narrow words go in the high half, so that both widths wrap alike. */
    unsigned shift = width_of(wait) == sizeof(uint32_t) ? 32 : 0;
    uint64_t wanted = shift ? (uint64_t)wait->value << shift : wait->value64;
    uint64_t found = shift ? (uint64_t)atomic_load((_Atomic uint32_t *)word) << shift
                           : atomic_load((_Atomic uint64_t *)word);

    switch (wait->flags) {
    case CU_STREAM_WAIT_VALUE_EQ:
        return found == wanted;
    case CU_STREAM_WAIT_VALUE_AND:
        return found & wanted;
    case CU_STREAM_WAIT_VALUE_NOR:
        return ~(found | wanted) >> shift;
    default:
        return (int64_t)(found - wanted) >= 0;
    }
}

static Extent extent_of(const Operation *operation)
{
    return extent_at(memory_find(operation->address), operation->address);
}

static void write_word(const Work *work, const Operation *write, void *word)
{
    ANNOUNCE(transferring, &(Transfer){&work->origin, extent_of(write), .size = width_of(write),
                                       .kind = TRANSFER_SIGNAL});
    if (width_of(write) == sizeof(uint32_t))
        atomic_store((_Atomic uint32_t *)word, write->value);
    else
        atomic_store((_Atomic uint64_t *)word, write->value64);
}

static bool try_operation(const Work *work, const Operation *operation)
{
    void *word = width_of(operation) ? word_of(operation) : NULL;

    if (!word || work->context->sticky)
        return true;
    ANNOUNCE(will_reach, extent_of(operation), width_of(operation));
    bool is_done = !is_wait(operation) || is_met(operation, word);
    if (!is_wait(operation))
        write_word(work, operation, word);
    else if (is_done)
        ANNOUNCE(transferring, &(Transfer){&work->origin, .from = extent_of(operation),
                                           .size = width_of(operation), .kind = TRANSFER_WAIT});
    ANNOUNCE(host_left);
    return is_done;
}

static bool run_values(Work *work, bool nonblocking)
{
    ValuesWork *values = (ValuesWork *)work;

    while (values->done < values->count) {
        if (try_operation(work, &values->operations[values->done].waitValue))
            values->done++;
        else if (nonblocking)
            return false;
        else if (queues_give_up_at_exit())
            break;
        else
            nanosleep(&(struct timespec){.tv_nsec = POLL_NS}, NULL);
    }
    return true;
}

bool work_is_values(const Work *work)
{
    return work->run == run_values;
}

static CUresult check_operation(const Operation *operation)
{
    unsigned width = width_of(operation);

    if (operation->operation == CU_STREAM_MEM_OP_BARRIER)
        return CUDA_SUCCESS;
    /* The cards say that they cannot flush remote writes. */
    if (operation->operation == CU_STREAM_MEM_OP_FLUSH_REMOTE_WRITES ||
        operation->flags & CU_STREAM_WAIT_VALUE_FLUSH)
        return CUDA_ERROR_NOT_SUPPORTED;
    REQUIRE(width && operation->address % width == 0 && word_of(operation));
    REQUIRE(operation->flags <= (is_wait(operation)
                                     ? (unsigned)CU_STREAM_WAIT_VALUE_NOR
                                     : (unsigned)CU_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER));
    return CUDA_SUCCESS;
}

CUresult values_work_create(const CUstreamBatchMemOpParams *operations, unsigned count,
                            unsigned flags, ValuesWork **made)
{
    size_t size = sizeof **made + count * sizeof *operations;

    REQUIRE(operations && count <= MOST_OPERATIONS && !flags);
    for (unsigned i = 0; i < count; i++)
        TRY(check_operation(&operations[i].waitValue));
    if (!(*made = malloc(size)))
        return CUDA_ERROR_OUT_OF_MEMORY;
    **made =
        (ValuesWork){{run_values, size, .origin.call = call_name("cuStreamBatchMemOp")}, count};
    memcpy((*made)->operations, operations, count * sizeof *operations);
    return CUDA_SUCCESS;
}

CUresult cuStreamBatchMemOp(CUstream handle, unsigned count, CUstreamBatchMemOpParams *operations,
                            unsigned flags)
{
    Stream *stream;
    ValuesWork *values;

    TRY(stream_find(handle, &stream));
    TRY(values_work_create(operations, count, flags, &values));
    CUresult result = stream_submit(stream, &values->work);
    free(values);
    return result;
}

static CUresult submit_one(CUstream stream, CUstreamBatchMemOpType type, CUdeviceptr address,
                           uint64_t value, unsigned flags)
{
    CUstreamBatchMemOpParams operation = {
        .waitValue = {type, address, .value64 = value, .flags = flags}};
    return cuStreamBatchMemOp(stream, 1, &operation, 0);
}

CUresult cuStreamWaitValue32(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned flags)
{
    return submit_one(stream, CU_STREAM_MEM_OP_WAIT_VALUE_32, address, value, flags);
}

CUresult cuStreamWaitValue64(CUstream stream, CUdeviceptr address, cuuint64_t value, unsigned flags)
{
    return submit_one(stream, CU_STREAM_MEM_OP_WAIT_VALUE_64, address, value, flags);
}

CUresult cuStreamWriteValue32(CUstream stream, CUdeviceptr address, cuuint32_t value,
                              unsigned flags)
{
    return submit_one(stream, CU_STREAM_MEM_OP_WRITE_VALUE_32, address, value, flags);
}

CUresult cuStreamWriteValue64(CUstream stream, CUdeviceptr address, cuuint64_t value,
                              unsigned flags)
{
    return submit_one(stream, CU_STREAM_MEM_OP_WRITE_VALUE_64, address, value, flags);
}
