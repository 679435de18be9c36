/* Checks a batch of products against sums in long double. */
#pragma once

#include "support.h"

#include <complex.h>
#include <float.h>
#include <math.h>

typedef long double complex Exact;

typedef enum { STRIDED, POINTERS, HOST } Form;

typedef struct {
    HeddleType type;
    int64_t m, n, k, batch;
    HeddleOp op_a, op_b;
    HeddleScalar alpha, beta;
    int gap;    /* elements after each column */
    int offset; /* parts of an element before each array */
    Form form;
    bool shares_b;
    /* If set, this stands in for heddle_gemm(). */
    HeddleStatus (*launch)(const HeddleGemm *gemm, const void *a, const void *b, void *c,
                           HeddleStream stream);
} Case;

typedef struct {
    HeddleType type;
    char *bytes;
    size_t size;
    int64_t ld, stride;
} Matrices;

typedef union {
    float value;
    uint32_t bits;
} Single;

static inline bool is_complex(HeddleType type)
{
    return type == HEDDLE_C32 || type == HEDDLE_C64;
}

static inline size_t part_size(HeddleType type)
{
    return heddle_type_size(type) / (is_complex(type) ? 2 : 1);
}

static inline bool transposes(HeddleOp op)
{
    return op == HEDDLE_OP_TRANSPOSE || op == HEDDLE_OP_CONJUGATE_TRANSPOSE;
}

/* A bf16 is cut short, which is as good as rounded for random values. */
static inline void set_part(const Matrices *matrices, size_t i, double value)
{
    Single single = {(float)value};

    if (matrices->type == HEDDLE_F16)
        ((_Float16 *)matrices->bytes)[i] = (_Float16)value;
    else if (matrices->type == HEDDLE_BF16)
        ((uint16_t *)matrices->bytes)[i] = single.bits >> 16;
    else if (part_size(matrices->type) == sizeof(float))
        ((float *)matrices->bytes)[i] = single.value;
    else
        ((double *)matrices->bytes)[i] = value;
}

static inline long double part_at(const Matrices *matrices, size_t i)
{
    if (matrices->type == HEDDLE_F16)
        return ((_Float16 *)matrices->bytes)[i];
    if (matrices->type == HEDDLE_BF16)
        return (Single){.bits = (uint32_t)((uint16_t *)matrices->bytes)[i] << 16}.value;
    return part_size(matrices->type) == sizeof(float) ? ((float *)matrices->bytes)[i]
                                                      : ((double *)matrices->bytes)[i];
}

static inline Exact element(const Matrices *matrices, HeddleOp op, int64_t matrix, int64_t i,
                            int64_t j)
{
    size_t at =
        matrix * matrices->stride + (transposes(op) ? j + i * matrices->ld : i + j * matrices->ld);

    if (!is_complex(matrices->type))
        return part_at(matrices, at);
    Exact value = part_at(matrices, 2 * at) + I * part_at(matrices, 2 * at + 1);
    return op >= HEDDLE_OP_CONJUGATE_TRANSPOSE ? conjl(value) : value;
}

/* The gaps hold NaN, and so does everything that must not be read. */
static inline Matrices make(const Case *test, HeddleOp op, int64_t rows, int64_t columns,
                            int64_t batch, bool is_read)
{
    int64_t height = transposes(op) ? columns : rows, width = transposes(op) ? rows : columns;
    Matrices made = {test->type, .ld = height + test->gap + !height};
    size_t parts = is_complex(test->type) ? 2 : 1;

    made.stride = made.ld * width;
    size_t count = height && width ? batch * made.stride - test->gap : 0;
    made.size = count * heddle_type_size(test->type);
    made.bytes = malloc(made.size + 1);
    assert_non_null(made.bytes);
    for (size_t i = 0; i < count * parts; i++)
        set_part(&made, i,
                 is_read && (int64_t)(i / parts) % made.ld < height ? random_uniform() : NAN);
    return made;
}

static inline Exact exact(HeddleScalar scalar)
{
    return scalar.real + I * scalar.imaginary;
}

/* The last matrix comes first, so that no stride could stand in for the pointers. */
static inline OnDevice pointers_to(OnDevice matrices, const HeddleGemm *gemm, int64_t stride)
{
    char **pointers = (char **)calloc(gemm->batch, sizeof *pointers);

    for (int64_t i = 0; matrices.at && i < gemm->batch; i++)
        pointers[gemm->batch - 1 - i] =
            (char *)matrices.at + i * stride * heddle_type_size(gemm->type);
    OnDevice array = to_device((void *)pointers, gemm->batch * sizeof *pointers, 0);
    free((void *)pointers);
    return array;
}

static inline void multiply(const Case *test, const HeddleGemm *gemm, Matrices a, Matrices b,
                            Matrices c)
{
    if (test->form == HOST) {
        OK(heddle_gemm_host(gemm, a.bytes, b.bytes, c.bytes));
        return;
    }
    size_t offset = test->offset * part_size(test->type);
    OnDevice on_a = to_device(a.bytes, a.size, offset), on_b = to_device(b.bytes, b.size, offset);
    OnDevice on_c = to_device(c.bytes, c.size, offset);
    if (test->form == POINTERS) {
        OnDevice to[] = {pointers_to(on_a, gemm, gemm->stride_a),
                         pointers_to(on_b, gemm, gemm->stride_b),
                         pointers_to(on_c, gemm, gemm->stride_c)};
        OK(heddle_gemm_pointers(gemm, (const void **)to[0].at, (const void **)to[1].at,
                                (void **)to[2].at, NULL));
        OK(heddle_synchronize(NULL));
        for (size_t i = 0; i < COUNT_OF(to); i++)
            from_device(NULL, to[i]);
    } else {
        OK((test->launch ? test->launch : heddle_gemm)(gemm, on_a.at, on_b.at, on_c.at, NULL));
    }
    from_device(c.bytes, on_c);
    from_device(NULL, on_a);
    from_device(NULL, on_b);
}

/* A small multiple of the rounding error of the terms' sizes, which plain TF32 exceeds a
 * hundredfold. A half is then rounded once, perhaps to a subnormal number. */
static inline long double tolerance(HeddleType type, long double terms, long double result)
{
    long double of_sum = 4 * terms * (part_size(type) <= 4 ? FLT_EPSILON : DBL_EPSILON);

    if (type == HEDDLE_F16)
        return of_sum + fmaxl(result * 0x1p-11, 0x1p-25);
    return of_sum + (type == HEDDLE_BF16 ? result * 0x1p-8 : 0);
}

static inline void check_element(const Case *test, const Matrices all[4], int64_t matrix, int64_t i,
                                 int64_t j)
{
    Exact alpha = exact(test->alpha), beta = exact(test->beta);
    Exact wanted = beta != 0 ? beta * element(&all[2], HEDDLE_OP_NONE, matrix, i, j) : 0;
    Exact got = element(&all[3], HEDDLE_OP_NONE, matrix, i, j);
    long double size = cabsl(wanted);

    for (int64_t k = 0; alpha != 0 && k < test->k; k++) {
        Exact term = alpha * element(&all[0], test->op_a, matrix, i, k) *
                     element(&all[1], test->op_b, test->shares_b ? 0 : matrix, k, j);
        wanted += term;
        size += fabsl(creall(term)) + fabsl(cimagl(term));
    }
    if (!(cabsl(got - wanted) <= tolerance(test->type, size, cabsl(wanted))))
        fail_msg(
            "type %d, %ldx%ldx%ld, ops %d %d, form %d: matrix %ld has %Lg at (%ld, %ld), not %Lg",
            test->type, test->m, test->n, test->k, test->op_a, test->op_b, test->form, matrix,
            creall(got), i, j, creall(wanted));
}

static inline void check_matrix(const Case *test, const Matrices all[4], int64_t matrix)
{
    for (int64_t j = 0; j < test->n; j++) {
        for (int64_t i = 0; i < test->m; i++)
            check_element(test, all, matrix, i, j);
        if (test->gap && j + 1 < test->n)
            assert_true(isnan(creall(element(&all[3], HEDDLE_OP_NONE, matrix, test->m, j))));
    }
}

static inline void run_case(const Case *test)
{
    bool multiplies = exact(test->alpha) != 0;
    Matrices all[] = {
        make(test, test->op_a, test->m, test->k, test->batch, multiplies),
        make(test, test->op_b, test->k, test->n, test->shares_b ? 1 : test->batch, multiplies),
        make(test, HEDDLE_OP_NONE, test->m, test->n, test->batch, exact(test->beta) != 0),
        make(test, HEDDLE_OP_NONE, test->m, test->n, test->batch, false)};
    HeddleGemm gemm = {test->type,    test->op_a,    test->op_b,
                       test->m,       test->n,       test->k,
                       test->batch,   all[0].ld,     all[1].ld,
                       all[2].ld,     all[0].stride, test->shares_b ? 0 : all[1].stride,
                       all[2].stride, test->alpha,   test->beta};
    /* The reference is slow, so a large batch is sampled. */
    int64_t step = 1 + test->m * test->n * test->k * test->batch / 2000000;

    memcpy(all[3].bytes, all[2].bytes, all[2].size);
    multiply(test, &gemm, all[0], all[1], all[3]);
    for (int64_t matrix = test->batch - 1; matrix >= 0; matrix -= step)
        check_matrix(test, all, matrix);
    for (size_t i = 0; i < COUNT_OF(all); i++)
        free(all[i].bytes);
}

#define N HEDDLE_OP_NONE
#define T HEDDLE_OP_TRANSPOSE
#define C HEDDLE_OP_CONJUGATE_TRANSPOSE
#define R HEDDLE_OP_CONJUGATE
