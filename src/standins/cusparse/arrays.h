/* How a running routine reads and writes the program's memory, in sight of the checkers. */
#pragma once

#include "standins/cusparse/call.h"

#include <math.h>

typedef struct {
    const char *name;
    Type type;
    uint64_t address;
    const void *bytes;
    const bool *undefined; /* for each element; null if none is */
} Array;

/* The name, the type, the device address and the number of elements. */
#define SPAN_PARAMETERS const char *name, Type type, const void *address, int64_t count

void check_array(Run *run, SPAN_PARAMETERS, bool is_written);
/* Its bytes may be the program's own, and then change when the routine writes there. */
Array read_array(Run *run, SPAN_PARAMETERS);
Number *read_values(Run *run, SPAN_PARAMETERS);
void write_values(Run *run, SPAN_PARAMETERS, const Number *values);
void write_indices(Run *run, SPAN_PARAMETERS, const int64_t *indices, int64_t base);

/* It lies where the pointer mode says. */
void write_scalar(Run *run, const char *name, Type type, void *address, Number value);

/* For a result, before room is found for it. */
void check_dense(Run *run, const Dense *matrix, int item);
/* These have op(matrix) row by row. `item` is of the batch. */
Number *read_dense(Run *run, const Dense *matrix, Op op, int item);
void write_dense(Run *run, const Dense *matrix, int item, const Number *values);

static inline const void *element(const void *address, Type type, int64_t at)
{
    return (const void *)((uint64_t)address + (uint64_t)at * type_size(type));
}

static inline Number value_at(const Array *array, int64_t at)
{
    if (array->undefined && array->undefined[at])
        return NAN;
    return array->type == CUDA_R_32F ? ((const float *)array->bytes)[at]
           : array->type == CUDA_R_64F
               ? ((const double *)array->bytes)[at]
               : number_at(array->type, element(array->bytes, array->type, at));
}

static inline int64_t integer_at(const Array *array, int64_t at)
{
    return array->type == CUDA_R_32I ? ((const int32_t *)array->bytes)[at]
                                     : ((const int64_t *)array->bytes)[at];
}

/* What an index may be, and the words for when it is not: "the columns", and how to fix it. */
typedef struct {
    int64_t least, most;
    const char *what, *fix;
} Bounds;

_Noreturn void refuse_index(Run *run, const Array *array, int64_t at, Bounds bounds);

static inline int64_t index_at(Run *run, const Array *array, int64_t at, const Bounds *bounds)
{
    int64_t index = integer_at(array, at);

    if (index < bounds->least || index > bounds->most || (array->undefined && array->undefined[at]))
        refuse_index(run, array, at, *bounds);
    return index;
}
