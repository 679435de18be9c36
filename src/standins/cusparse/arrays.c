#include "standins/cusparse/arrays.h"

#include "base/text.h"

#include <inttypes.h>
#include <string.h>

enum { CHUNK = 1024 }; /* elements that are written at a time */

static void check_range(Run *run, OperandRange range)
{
    CUresult fault = range.size ? heddle_routine_check(run->routine, &range) : CUDA_SUCCESS;

    if (fault != CUDA_SUCCESS)
        run_fail(run, fault);
}

/* Sizes of 64 bits can overflow; half of all addresses is still more than any allocation. */
static uint64_t size_of(Type type, __int128 count)
{
    return MIN(MIN(count, INT64_MAX) * type_size(type), INT64_MAX);
}

void check_array(Run *run, SPAN_PARAMETERS, bool is_written)
{
    check_range(run, (OperandRange){name, counted(count, "element").text, (uint64_t)address,
                                    size_of(type, count), type_size(type), is_written});
}

/* The range has been checked. */
static Array fetch(Run *run, SPAN_PARAMETERS)
{
    size_t size = count * type_size(type);
    void *borrowed = count ? heddle_routine_bytes((uint64_t)address) : NULL;
    void *copy = borrowed ? NULL : arena_allocate(&run->arena, size, 1);
    OperandFlow flow = {name, false, type_size(type), NEW_ARRAY(&run->arena, bool, count),
                        run->mark};

    heddle_routine_copy(run->routine, (uint64_t)copy, (uint64_t)address, size, &flow);
    run->mark = flow.mark;
    return (Array){name, type, (uint64_t)address, borrowed ? borrowed : copy,
                   flow.mark ? flow.undefined : NULL};
}

Array read_array(Run *run, SPAN_PARAMETERS)
{
    check_array(run, name, type, address, count, false);
    return fetch(run, name, type, address, count);
}

Number *read_values(Run *run, SPAN_PARAMETERS)
{
    Array array = read_array(run, name, type, address, count);
    Number *values = NEW_ARRAY(&run->arena, Number, count);

    for (int64_t at = 0; at < count; at++)
        values[at] = value_at(&array, at);
    return values;
}

/* The range has been checked. The values are `step` apart. */
static void store(Run *run, SPAN_PARAMETERS, const Number *values, int64_t step)
{
    bool undefined[CHUNK], is_complex = type_is_complex(type);
    double wide[2 * CHUNK];
    Number narrowed[CHUNK];

    for (int64_t done = 0, part; done < count; done += part) {
        part = MIN(count - done, CHUNK);
        for (int64_t i = 0; i < part; i++) {
            Number value = values[(done + i) * step];
            wide[(i << is_complex) + is_complex] = cimag(value);
            wide[i << is_complex] = creal(value);
            undefined[i] = isnan(creal(value));
        }
        narrow(type, narrowed, wide, part);
        heddle_routine_copy(run->routine, (uint64_t)element(address, type, done),
                            (uint64_t)narrowed, part * type_size(type),
                            &(OperandFlow){name, true, type_size(type), undefined, run->mark});
    }
}

void write_values(Run *run, SPAN_PARAMETERS, const Number *values)
{
    check_array(run, name, type, address, count, true);
    store(run, name, type, address, count, values, 1);
}

void write_scalar(Run *run, const char *name, Type type, void *address, Number value)
{
    if (run->call->has_device_scalars)
        check_array(run, name, type, address, 1, true);
    store(run, name, type, address, 1, &value, 1);
}

void write_indices(Run *run, SPAN_PARAMETERS, const int64_t *indices, int64_t base)
{
    check_array(run, name, type, address, count, true);
    void *bytes = arena_allocate(&run->arena, count, type_size(type));
    for (int64_t at = 0; at < count; at++) {
        if (type == CUDA_R_32I)
            ((int32_t *)bytes)[at] = (int32_t)(indices[at] + base);
        else
            ((int64_t *)bytes)[at] = indices[at] + base;
    }
    heddle_routine_copy(run->routine, (uint64_t)address, (uint64_t)bytes, count * type_size(type),
                        &(OperandFlow){name, true, type_size(type)});
}

/* A dense matrix's rows or columns, whichever lie side by side, and their places in op(matrix). */
typedef struct {
    const void *start;
    int64_t count, length;
    int64_t line_step, step;
} Lines;

static Lines lines_of(Run *run, const Dense *matrix, Op op, int item, bool is_written)
{
    bool by_rows = matrix->order == CUSPARSE_ORDER_ROW, are_rows = by_rows != (op != 0);
    Lines lines = {element(matrix->values, matrix->type,
                           matrix->batch_size > 1 ? item * matrix->batch_stride : 0),
                   by_rows ? matrix->rows : matrix->columns,
                   by_rows ? matrix->columns : matrix->rows};
    Phrase layout = matrix->is_vector
                        ? counted(matrix->rows, "element")
                        : phrase("%" PRId64 " x %" PRId64 " with a leading dimension of %" PRId64,
                                 matrix->rows, matrix->columns, matrix->ld);

    lines.count = lines.length ? lines.count : 0;
    lines.line_step = are_rows ? lines.length : 1;
    lines.step = are_rows ? 1 : lines.count;
    if (lines.count)
        check_range(run,
                    (OperandRange){matrix->name, layout.text, (uint64_t)lines.start,
                                   size_of(matrix->type,
                                           (__int128)(lines.count - 1) * matrix->ld + lines.length),
                                   type_size(matrix->type), is_written});
    return lines;
}

void check_dense(Run *run, const Dense *matrix, int item)
{
    lines_of(run, matrix, CUSPARSE_OPERATION_NON_TRANSPOSE, item, true);
}

Number *read_dense(Run *run, const Dense *matrix, Op op, int item)
{
    Lines lines = lines_of(run, matrix, op, item, false);
    Number *values = NEW_ARRAY(&run->arena, Number, lines.count * lines.length);

    for (int64_t line = 0; line < lines.count; line++) {
        Array array = fetch(run, matrix->name, matrix->type,
                            element(lines.start, matrix->type, line * matrix->ld), lines.length);
        for (int64_t at = 0; at < lines.length; at++)
            values[line * lines.line_step + at * lines.step] =
                value_under(op, value_at(&array, at));
    }
    return values;
}

void write_dense(Run *run, const Dense *matrix, int item, const Number *values)
{
    Lines lines = lines_of(run, matrix, CUSPARSE_OPERATION_NON_TRANSPOSE, item, true);

    for (int64_t line = 0; line < lines.count; line++)
        store(run, matrix->name, matrix->type,
              element(lines.start, matrix->type, line * matrix->ld), lines.length,
              values + line * lines.line_step, lines.step);
}

void refuse_index(Run *run, const Array *array, int64_t at, Bounds bounds)
{
    heddle_routine_bad_index(run->routine, array->address + at * type_size(array->type),
                             array->undefined && array->undefined[at],
                             phrase("element %" PRId64 " of %s", at, array->name).text,
                             phrase("%" PRId64 ", and %s %" PRId64 " to %" PRId64,
                                    integer_at(array, at), bounds.what, bounds.least, bounds.most)
                                 .text,
                             bounds.fix);
    run_fail(run, CUDA_ERROR_ILLEGAL_ADDRESS);
}
