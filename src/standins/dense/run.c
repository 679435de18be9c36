/* Gathers a call's operands, runs its kernel, and scatters the results. */
#include "standins/dense/call.h"

#include "base/text.h"
#include "standins/dense/matrix.h"
#include "standins/dense/overlaps.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>

enum { CHUNK = 4096 }; /* elements that change type at a time */

typedef struct {
    const Routine *routine;
    const Call *call;
    bool seeks_overlaps;
    Stretches used;
    bool lacks_memory;
    uint32_t mark; /* of the first undefined value that the item has read */
    bool is_alpha_undefined, is_beta_undefined;
} Run;

/* An operand of one item of the batch. */
typedef struct {
    Run *run;
    const Operand *operand;
    uint64_t address; /* the lowest */
    bool *undefined;  /* for each element of its dense form */
    void *copy;       /* that form, unless it is borrowed */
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
    const Call *call = placed->run->call;
    const Routine *routine = placed->run->routine;
    unsigned size = type_size(operand->type);
    uint64_t address = (uint64_t)operand->address;

    placed->address = address + (uint64_t)item * operand->batch_stride * size;
    if (operand->is_on_host)
        return CUDA_SUCCESS;
    if (operand->is_list) {
        OperandRange list = {phrase("the array of pointers to %s", operand->name).text,
                             counted(call->batch_size, "pointer").text, address,
                             call->batch_size * sizeof address, sizeof address};
        TRY(heddle_routine_check(routine, &list));
        heddle_routine_copy(routine, (uint64_t)&placed->address, address + item * sizeof address,
                            sizeof address, NULL);
    }
    /* Strides of 64 bits can overflow; half of all addresses is still more than any allocation. */
    unsigned __int128 reach = (unsigned __int128)(operand->rows - 1) * llabs(operand->step) +
                              (unsigned __int128)(operand->columns - 1) * operand->ld + 1;
    return heddle_routine_check(
        routine, &(OperandRange){operand->name, layout_of(operand, item).text, placed->address,
                                 MIN(reach * size, INT64_MAX), size, operand->use & WRITE});
}

/* Elements that lie side by side on the device, and where the first is in the dense form. */
typedef struct {
    uint64_t address;
    int64_t index, count;
} Elements;

static size_t dense_size(const Operand *operand)
{
    return (operand->is_single ? sizeof(float) : sizeof(double)) << type_is_complex(operand->type);
}

static void move_elements(const Placed *placed, Elements elements, Use way)
{
    const Operand *operand = placed->operand;
    Type type = operand->type;
    unsigned size = type_size(type);
    Run *run = placed->run;
    bool is_raw = type_real(type) == (operand->is_single ? CUDA_R_32F : CUDA_R_64F);
    Number buffer[CHUNK];

    for (int64_t done = 0, part; done < elements.count; done += part) {
        part = is_raw ? elements.count : MIN(elements.count - done, CHUNK);
        uint64_t address = elements.address + done * size;
        void *wide = placed->copy
                         ? (char *)placed->copy + (elements.index + done) * dense_size(operand)
                         : NULL;
        uint64_t raw = (uint64_t)(is_raw ? wide : buffer);
        OperandFlow flow = {operand->name, way == WRITE, size,
                            placed->undefined + elements.index + done, run->mark};
        if (way == READ) {
            heddle_routine_copy(run->routine, raw, address, part * size, &flow);
            run->mark = flow.mark;
        }
        if (!is_raw && way == READ)
            operand->is_single ? widen_to_single(type, wide, buffer, part)
                               : widen(type, wide, buffer, part);
        if (!is_raw && way == WRITE)
            operand->is_single ? narrow_from_single(type, buffer, wide, part)
                               : narrow(type, buffer, wide, part);
        if (way == WRITE)
            heddle_routine_copy(run->routine, address, raw, part * size, &flow);
        if (way == WRITE && (operand->use & SPOIL) == SPOIL)
            heddle_routine_spoil(run->routine, address, part * size);
    }
}

/* Notes them as used by this item, unless it is negative. */
static void move(const Placed *placed, Use way, int64_t item)
{
    const Operand *operand = placed->operand;
    Run *run = placed->run;
    int64_t step = operand->step, size = type_size(operand->type);
    bool skips_diagonal = run->call->diagonal == CUBLAS_DIAG_UNIT;

    for (int64_t column = 0; column < operand->columns; column++) {
        int64_t first = 0, end = operand->rows;
        if (operand->shape == TRIANGLE && run->call->fill == CUBLAS_FILL_MODE_LOWER)
            first = column + skips_diagonal;
        else if (operand->shape == TRIANGLE)
            end = MIN(column + !skips_diagonal, operand->rows);
        int64_t count = step == 1 ? end - first : 1;
        /* With a negative step, a vector starts at its highest address. */
        for (int64_t row = first; row < end; row += count) {
            uint64_t address =
                placed->address +
                (column * operand->ld + (step < 0 ? row + 1 - end : row) * step) * size;
            move_elements(placed, (Elements){address, column * operand->rows + row, count}, way);
            if (run->seeks_overlaps && item >= 0 && !operand->is_scalar && !operand->is_on_host)
                run->lacks_memory |= !stretches_add(
                    &run->used, (Stretch){address, address + count * size, item, operand});
        }
    }
}

static CUresult fetch_scalar(Run *run, int which, Number *value, bool *is_undefined)
{
    Placed placed = {run, &run->call->operands[which], .undefined = is_undefined, .copy = value};

    if (placed.operand->name && !placed.operand->is_on_host) {
        TRY(place(&placed, 0));
        move_elements(&placed, (Elements){placed.address, 0, 1}, READ);
    }
    return CUDA_SUCCESS;
}

/* All that the call has, but for its two scalars. */
#define FOR_OPERANDS(i, call)                                                                      \
    for (int i = 0; (i) < OPERAND_COUNT; (i)++)                                                    \
        if ((call)->operands[i].name && (i) != ALPHA && (i) != BETA)

static bool is_read(const Operand *operand, const Job *job)
{
    return operand->use & READ || (operand->use & READ_FOR_ALPHA && job->alpha != 0) ||
           (operand->use & READ_FOR_BETA && job->beta != 0);
}

static size_t element_count(const Operand *operand)
{
    return operand->rows * operand->columns;
}

static Dense dense_form(const Operand *operand, void *values)
{
    return (Dense){{values},
                   operand->rows,
                   operand->columns,
                   MAX(operand->rows, 1),
                   type_is_complex(operand->type),
                   operand->is_single};
}

static CUresult prepare(Placed *placed, int64_t item, const Job *job, Dense *dense)
{
    const Operand *operand = placed->operand;
    size_t count = element_count(operand);
    bool is_used = count && (is_read(operand, job) || operand->use & WRITE);

    if (is_used)
        TRY(place(placed, item));
    bool may_borrow = is_used && operand->is_borrowed && operand->step == 1 &&
                      operand->ld <= INT_MAX && type_size(operand->type) == dense_size(operand);
    void *borrowed = may_borrow ? heddle_routine_bytes(placed->address) : NULL;
    placed->copy = borrowed ? NULL : calloc(count + 1, dense_size(operand));
    placed->undefined = calloc(count + 1, sizeof(bool));
    *dense = dense_form(operand, borrowed ? borrowed : placed->copy);
    dense->ld = borrowed && operand->is_matrix ? (int)operand->ld : dense->ld;
    return dense->values && placed->undefined ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

static bool is_in_place(const Placed placed[], int which)
{
    const Operand *own = placed[which].operand;

    FOR_OPERANDS (i, placed->run->call) {
        const Operand *other = placed[i].operand;
        if (own->in_place && other->use & WRITE && (i > which || !(own->use & WRITE)) &&
            placed[i].address == placed[which].address && other->step == own->step &&
            other->ld == own->ld)
            return true;
    }
    return false;
}

/* Runs the kernel with a NaN for each undefined value, and a one for each of the rest. A result
 * that depends on the former comes out as a NaN, unless it is only an index. */
static CUresult follow_undefined(Placed placed[], Job job)
{
    bool has_room = true;

    job.alpha = placed->run->is_alpha_undefined ? NAN : job.alpha != 0;
    job.beta = placed->run->is_beta_undefined ? NAN : job.beta != 0;
    FOR_OPERANDS (i, job.call) {
        const Operand *operand = placed[i].operand;
        job.of[i] = dense_form(operand, calloc(element_count(operand) + 1, dense_size(operand)));
        has_room &= job.of[i].values != NULL;
        for (size_t at = 0; has_room && at < element_count(operand); at++)
            dense_set(&job.of[i], at, 0, placed[i].undefined[at] ? NAN : 1);
    }
    if (has_room && !job.call->mixes_all)
        job.call->kernel(&job);
    FOR_OPERANDS (i, job.call) {
        for (size_t at = 0; has_room && at < element_count(placed[i].operand); at++)
            placed[i].undefined[at] = placed[i].operand->is_scalar || job.call->mixes_all ||
                                      isnan(creal(dense_at(&job.of[i], at, 0)));
        free(job.of[i].values);
    }
    return has_room ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

static CUresult refuse_pivot(const Placed placed[], const Job *job)
{
    int which = (int)(job->bad_pivots - job->call->operands);

    heddle_routine_bad_index(placed->run->routine, placed[which].address,
                             placed[which].undefined[job->bad_pivot],
                             phrase("element %d of %s", job->bad_pivot, job->bad_pivots->name).text,
                             phrase("%.0f, and the rows are 1 to %d",
                                    job->of[which].values[job->bad_pivot], job->of[which].rows)
                                 .text,
                             "pass the pivots as the factorisation left them: they count from one");
    return CUDA_ERROR_ILLEGAL_ADDRESS;
}

static CUresult compute(Placed placed[], Job *job, int64_t item)
{
    FOR_OPERANDS (i, job->call)
        TRY(prepare(&placed[i], item, job, &job->of[i]));
    FOR_OPERANDS (i, job->call)
        if (is_read(placed[i].operand, job))
            move(&placed[i], READ,
                 placed[i].operand->use & WRITE || is_in_place(placed, i) ? -1 : item);
    if (placed->run->mark)
        TRY(follow_undefined(placed, *job));
    job->call->kernel(job);
    if (job->bad_pivots)
        return refuse_pivot(placed, job);
    FOR_OPERANDS (i, job->call) {
        /* A kernel may exchange two of its results. */
        placed[i].copy = placed[i].copy ? job->of[i].values : NULL;
        if (placed[i].operand->use & WRITE)
            move(&placed[i], WRITE, is_in_place(placed, i) ? -1 : item);
    }
    return placed->run->lacks_memory || job->lacks_memory ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
}

static CUresult run_item(Run *run, Job job, int64_t item)
{
    Placed placed[OPERAND_COUNT];
    uint32_t scalars_mark = run->mark;

    for (int i = 0; i < OPERAND_COUNT; i++)
        placed[i] = (Placed){run, &job.call->operands[i]};
    CUresult result = compute(placed, &job, item);
    run->mark = scalars_mark;
    FOR_OPERANDS (i, job.call) {
        free(placed[i].copy);
        free(placed[i].undefined);
    }
    return result;
}

CUresult call_run(const Routine *routine, const void *arguments)
{
    const Call *call = arguments;
    Job job = {call, .alpha = call->alpha, .beta = call->beta};
    Run run = {routine, call, heddle_routine_wants_overlaps()};
    CUresult result = CUDA_SUCCESS;

    TRY(use_workspace(routine, call->workspace));
    TRY(fetch_scalar(&run, ALPHA, &job.alpha, &run.is_alpha_undefined));
    TRY(fetch_scalar(&run, BETA, &job.beta, &run.is_beta_undefined));
    for (int64_t item = 0; result == CUDA_SUCCESS && item < (call->is_batch ? call->batch_size : 1);
         item++)
        result = run_item(&run, job, item);
    stretches_judge(&run.used, routine, call);
    return result;
}
