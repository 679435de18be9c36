#include "driver/operators.h"

#include "driver/memory/transfer.h"
#include "driver/streams/stream.h"
#include "findings/failure.h"
#include "findings/progress.h"

#include <stdlib.h>

/* With more dimensions than this that are longer than one, a tensor would fit no memory. */
enum { MOST_DIMENSIONS = 64 };

typedef struct {
    int64_t size, stride;
} Dimension;

/* An operand as rows of elements that lie together. */
typedef struct {
    int64_t row, span;
    unsigned first, count; /* of the dimensions that are left */
    Dimension dimensions[MOST_DIMENSIONS];
} Rows;

static int compare_strides(const void *a, const void *b)
{
    const Dimension *first = a, *second = b;

    return (first->stride > second->stride) - (first->stride < second->stride);
}

static Rows rows_of(const OperatorOperand *operand)
{
    Rows rows = {1, 1};

    for (uint32_t i = 0; i < operand->rank && rows.count < MOST_DIMENSIONS; i++) {
        Dimension dimension = {operand->sizes[i], operand->strides[i]};
        if (!dimension.size)
            return (Rows){0};
        if (dimension.size > 1)
            rows.dimensions[rows.count++] = dimension;
        rows.span += (dimension.size - 1) * dimension.stride;
    }
    qsort(rows.dimensions, rows.count, sizeof(Dimension), compare_strides);
    for (; rows.first < rows.count && rows.dimensions[rows.first].stride <= rows.row; rows.first++)
        rows.row += (rows.dimensions[rows.first].size - 1) * rows.dimensions[rows.first].stride;
    return rows;
}

typedef struct {
    const Routine *routine;
    const OperatorOperand *operand;
    Rows rows;
    OperandFlow flow;
} Walk;

static void announce_elements(Walk *walk, int64_t first, int64_t end)
{
    const OperatorOperand *operand = walk->operand;

    walk->flow.undefined = operand->undefined ? operand->undefined + first : NULL;
    transfer_in_place(routine_origin(walk->routine),
                      operand->address + first * operand->element_size,
                      (end - first) * operand->element_size, &walk->flow);
}

static void announce_row(Walk *walk, int64_t first)
{
    const bool *touched = walk->operand->touched, *found;
    int64_t end = first + walk->rows.row;

    if (!touched)
        announce_elements(walk, first, end);
    while (touched && (found = memchr(touched + first, true, end - first))) {
        const bool *gap = memchr(found, false, touched + end - found);
        first = gap ? gap - touched : end;
        announce_elements(walk, found - touched, first);
    }
}

static void announce_rows(Walk *walk, unsigned depth, int64_t first)
{
    if (depth == walk->rows.first) {
        announce_row(walk, first);
        return;
    }
    Dimension dimension = walk->rows.dimensions[depth - 1];
    for (int64_t i = 0; i < dimension.size; i++)
        announce_rows(walk, depth - 1, first + i * dimension.stride);
}

static CUresult use_operand(const Routine *routine, OperatorOperand *operand)
{
    const char *name = source_name_keep(operand->name);
    Walk walk = {routine,
                 operand,
                 rows_of(operand),
                 {name, operand->use == OPERAND_WRITTEN, operand->element_size,
                  .mark = operand->mark, .is_operators = true, .is_moved = operand->is_moved}};

    if (!walk.rows.row)
        return CUDA_SUCCESS;
    /* A result may be for the host, as whether two tensors are equal is. */
    if (operand->use != OPERAND_WRITTEN)
        TRY(heddle_routine_check(routine, &(OperandRange){name, "a tensor", operand->address,
                                                          walk.rows.span * operand->element_size,
                                                          operand->element_size,
                                                          operand->use == OPERAND_BOUNDS_ONLY}));
    if (operand->use == OPERAND_BOUNDS_ONLY || !IS_WANTED(transferring))
        return CUDA_SUCCESS;
    announce_rows(&walk, walk.rows.count, 0);
    operand->mark = walk.flow.mark;
    operand->is_testable = walk.flow.is_testable;
    return CUDA_SUCCESS;
}

typedef struct {
    OperatorOperand *operands;
    size_t count;
} Uses;

static CUresult use_operands(const Routine *routine, const void *arguments)
{
    const Uses *uses = arguments;

    for (size_t i = 0; i < uses->count; i++)
        TRY(use_operand(routine, &uses->operands[i]));
    return CUDA_SUCCESS;
}

static CUresult find_stream(const Turn *turn, Stream **stream)
{
    if (turn->stream)
        return stream_find(turn->stream, stream);
    TRY(check_device(turn->device, turn));
    const Context *context = context_primary(turn->device);
    *stream = context->legacy_stream;
    return *stream ? context->sticky : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

/* Where there is no such stream, running is what gives the error. */
bool heddle_operator_can_run(const Turn *turn)
{
    Stream *stream;

    return find_stream(turn, &stream) != CUDA_SUCCESS ||
           (!stream_is_capturing(stream) && streams_are_idle(stream->context, stream));
}

CUresult heddle_operator_use(const Turn *turn, OperatorOperand *operands, size_t count)
{
    Uses uses = {operands, count};
    Stream *stream;

    if (turn->routine)
        return use_operands(turn->routine, &uses);
    TRY(find_stream(turn, &stream));
    TRY(routine_submit(stream, source_name_keep(turn->name), use_operands, &uses, sizeof uses));
    stream_drain(stream);
    return stream->context->sticky;
}

typedef struct {
    CUresult (*run)(const Routine *routine, uint64_t number);
    uint64_t number;
} Deferred;

static CUresult run_deferred(const Routine *routine, const void *arguments)
{
    const Deferred *deferred = arguments;

    return deferred->run(routine, deferred->number);
}

CUresult heddle_operator_defer(const Turn *turn,
                               CUresult (*run)(const Routine *routine, uint64_t number),
                               uint64_t number)
{
    Stream *stream;

    TRY(find_stream(turn, &stream));
    return routine_submit(stream, source_name_keep(turn->name), run_deferred,
                          &(Deferred){run, number}, sizeof(Deferred));
}

void heddle_operator_count(void)
{
    progress_count_operator();
}

void heddle_count_unchecked(const char *what)
{
    count_unchecked(what);
}
