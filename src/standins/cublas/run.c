/* Gathers a call's operands, runs its kernel, and scatters the results. */
#include "standins/cublas/call.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>

enum { CHUNK = 4096 }; /* elements that change type at a time */

/* An operand of one item of the batch. */
typedef struct {
    const Routine *routine;
    const Call *call;
    const Operand *operand;
    uint64_t address; /* the lowest */
} Placed;

static Phrase layout_of(const Operand *operand, int64_t item)
{
    Phrase within = operand->batch_stride ? phrase(" in item %" PRId64 " of the batch", item)
                                          : phrase("%s", "");

    if (operand->is_matrix)
        return phrase("%" PRId64 " x %" PRId64 " with a leading dimension of %" PRId64 "%s",
                      operand->rows, operand->columns, operand->ld, within.text);
    return phrase("%s with an increment of %" PRId64 "%s", counted(operand->rows, "element").text,
                  operand->step, within.text);
}

static CUresult place(Placed *placed, int64_t item)
{
    const Operand *operand = placed->operand;
    unsigned size = type_size(operand->type);
    uint64_t address = (uint64_t)operand->address;

    placed->address = address + (uint64_t)item * operand->batch_stride * size;
    if (operand->is_scalar && placed->call->scalars_on_host)
        return CUDA_SUCCESS;
    if (operand->is_list) {
        OperandRange list = {phrase("the array of pointers to %s", operand->name).text,
                             counted(placed->call->batch_size, "pointer").text, address,
                             placed->call->batch_size * sizeof address, sizeof address};
        TRY(heddle_routine_check(placed->routine, &list));
        heddle_routine_copy(placed->routine, (uint64_t)&placed->address,
                            address + item * sizeof address, sizeof address);
    }
    /* Strides of 64 bits can overflow; half of all addresses is still more than any allocation. */
    unsigned __int128 reach = (unsigned __int128)(operand->rows - 1) * llabs(operand->step) +
                              (unsigned __int128)(operand->columns - 1) * operand->ld + 1;
    return heddle_routine_check(placed->routine,
                                &(OperandRange){operand->name, layout_of(operand, item).text,
                                                placed->address, MIN(reach * size, INT64_MAX), size,
                                                operand->use & WRITE});
}

/* Moves elements that lie side by side on the device. */
static void move_run(const Placed *placed, uint64_t first, double *values, int64_t count, Use way)
{
    Type type = placed->operand->type;
    unsigned size = type_size(type);
    Number raw[CHUNK];

    for (int64_t done = 0; done < count; done += CHUNK) {
        size_t part = MIN(count - done, CHUNK);
        uint64_t address = placed->address + (first + done) * size;
        double *wide = values + (done << type_is_complex(type));
        if (way == READ) {
            heddle_routine_copy(placed->routine, (uint64_t)raw, address, part * size);
            widen(type, wide, raw, part);
        } else {
            narrow(type, raw, wide, part);
            heddle_routine_copy(placed->routine, address, (uint64_t)raw, part * size);
        }
    }
}

static void move(const Placed *placed, const Dense *dense, Use way)
{
    const Operand *operand = placed->operand;
    int64_t step = operand->step;
    bool skips_diagonal = placed->call->diagonal == CUBLAS_DIAG_UNIT;

    for (int64_t column = 0; column < operand->columns; column++) {
        int64_t first = 0, end = operand->rows;
        if (operand->shape == TRIANGLE && placed->call->fill == CUBLAS_FILL_MODE_LOWER)
            first = column + skips_diagonal;
        else if (operand->shape == TRIANGLE)
            end = column + !skips_diagonal;
        int64_t run = step == 1 ? end - first : 1;
        /* With a negative step, a vector starts at its highest address. */
        for (int64_t row = first; row < end; row += run)
            move_run(placed, column * operand->ld + (step < 0 ? row + 1 - end : row) * step,
                     dense->values + ((column * dense->ld + row) << dense->is_complex), run, way);
    }
}

static CUresult fetch_scalar(const Routine *routine, const Call *call, int which, Number *value)
{
    Placed placed = {routine, call, &call->operands[which]};

    if (placed.operand->name && !call->scalars_on_host) {
        TRY(place(&placed, 0));
        move_run(&placed, 0, (double *)value, 1, READ);
    }
    return CUDA_SUCCESS;
}

static bool is_read(const Operand *operand, const Job *job)
{
    return operand->use & READ || (operand->use & READ_FOR_ALPHA && job->alpha != 0) ||
           (operand->use & READ_FOR_BETA && job->beta != 0);
}

static CUresult gather(Placed *placed, int64_t item, const Job *job, Dense *dense)
{
    const Operand *operand = placed->operand;
    size_t count = operand->rows * operand->columns;

    if (count && (is_read(operand, job) || operand->use & WRITE))
        TRY(place(placed, item));
    *dense = (Dense){NULL, operand->rows, operand->columns, MAX(operand->rows, 1),
                     type_is_complex(operand->type)};
    if (!(dense->values = calloc(count + 1, sizeof(double) << dense->is_complex)))
        return CUDA_ERROR_OUT_OF_MEMORY;
    if (is_read(operand, job))
        move(placed, dense, READ);
    return CUDA_SUCCESS;
}

static CUresult run_item(const Routine *routine, Job job, int64_t item)
{
    Dense *dense[] = {[A] = &job.a, [B] = &job.b, [C] = &job.c};
    Placed placed[COUNT_OF(dense)];
    CUresult result = CUDA_SUCCESS;

    for (int i = A; i <= C && result == CUDA_SUCCESS; i++) {
        placed[i] = (Placed){routine, job.call, &job.call->operands[i]};
        result = gather(&placed[i], item, &job, dense[i]);
    }
    if (result == CUDA_SUCCESS)
        job.call->kernel(&job);
    for (int i = A; i <= C; i++) {
        if (result == CUDA_SUCCESS && placed[i].operand->use & WRITE)
            move(&placed[i], dense[i], WRITE);
        free(dense[i]->values);
    }
    return result;
}

CUresult call_run(const Routine *routine, const void *arguments)
{
    const Call *call = arguments;
    Job job = {call, .alpha = call->alpha, .beta = call->beta};

    TRY(fetch_scalar(routine, call, ALPHA, &job.alpha));
    TRY(fetch_scalar(routine, call, BETA, &job.beta));
    for (int64_t item = 0; item < (call->is_batch ? call->batch_size : 1); item++)
        TRY(run_item(routine, job, item));
    return CUDA_SUCCESS;
}
