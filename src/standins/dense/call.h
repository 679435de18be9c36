/* One call of a BLAS or LAPACK routine, as plain data that a stream or a graph can keep.
 *
 * When its turn comes, each operand is gathered into a dense matrix of doubles or floats, the
 * call's kernel runs on those, and what it wrote is scattered back. Only the elements that BLAS
 * says are used are touched, so the checkers do not blame the other half of a triangular matrix. */
#pragma once

#include "standins/common/library.h"
#include "standins/common/numbers.h"

#define CUBLASAPI
#include <cublas_api.h>

typedef cublasStatus_t Status;

typedef enum {
    READ = 1,
    WRITE = 2,
    READ_FOR_ALPHA = 4, /* not read if alpha is zero */
    READ_FOR_BETA = 8,
    SPOIL = 16 | WRITE, /* it is left undefined */
    UPDATE = READ | WRITE,
    RESULT = READ_FOR_BETA | WRITE,
} Use;

typedef enum { FULL, TRIANGLE } Shape;

typedef struct {
    const char *name; /* null for none */
    const void *address;
    Type type;
    Use use;
    int64_t rows, columns;
    int64_t step, ld; /* from row to row and column to column; a vector is one column */
    Shape shape;
    bool is_matrix;
    bool is_scalar; /* so it lies where the pointer mode says */
    bool is_list;   /* `address` is a device array with a pointer for each item of the batch */
    int64_t batch_stride;
    bool is_on_host;
    bool is_single;   /* the kernel has it as floats */
    bool is_borrowed; /* the kernel only reads it, at any `ld`, so it need not be copied */
    bool in_place;    /* it may be, element for element, an operand that is written */
} Operand;

/* The places of operands in a call. Level 1 has x, y and its result in the first three. */
enum { A, B, C, ALPHA, BETA, FIRST_OTHER, OPERAND_COUNT = FIRST_OTHER + 12 };

typedef struct Call Call;

typedef struct {
    union {
        double *values; /* null if the call has no such operand */
        float *singles;
    };
    int rows, columns, ld;
    bool is_complex, is_single;
} Dense;

typedef struct {
    const Call *call;
    union {
        struct {
            Dense a, b, c;
        };
        Dense of[OPERAND_COUNT];
    };
    Number alpha, beta;
    bool lacks_memory;
    /* The operand that holds a bad pivot, if one does; and which of its elements that is. */
    const Operand *bad_pivots;
    int bad_pivot;
} Job;

/* Where a card's general product has less precision than its operands. */
typedef enum { ARITHMETIC_FULL, ARITHMETIC_TF32, ARITHMETIC_HALF } Arithmetic;

struct Call {
    void (*kernel)(Job *job);
    Operand operands[OPERAND_COUNT];
    cublasOperation_t op_a, op_b;
    cublasFillMode_t fill;
    cublasSideMode_t side;
    cublasDiagType_t diagonal;
    Arithmetic arithmetic;
    bool is_hermitian;
    bool is_batch;
    int64_t batch_size;
    bool is_empty; /* a quick return, once the arguments have been checked */

    bool mixes_all; /* every result may depend on every value that it reads */
    bool waits;
    Workspace workspace;
    _Alignas(8) unsigned char options[32]; /* the kernel's own */

    /* call_submit() fills in the rest. */
    Number alpha, beta; /* 1 if they are not given */
};

Operand matrix(const char *name, Use use, Type type, const void *address, int64_t rows,
               int64_t columns, int64_t ld);
/* A matrix that is `rows` by `columns` once `op` has been applied. */
Operand matrix_under(cublasOperation_t op, Operand plain);
Operand triangle(Operand square);
Operand in_place_if(bool may, Operand operand);
Operand vector(const char *name, Use use, Type type, const void *address, int64_t n, int64_t step);
Operand scalar(const char *name, Use use, Type type, const void *address);

/* Batches: each operand is a device array of pointers, or repeats at a stride. */
Call listed(Call call, int64_t count);
Call strided(Call call, int64_t count, int64_t stride_a, int64_t stride_b, int64_t stride_c);

#define OPTIONS_OF(call, Options) ((Options *)(call)->options)

Status check_operand(const Operand *operand);
/* Checks the arguments and submits the call. If it gives the host a result, waits for that. */
Status call_submit(Queue queue, bool scalars_on_host, Call *call);
/* Says that the stand-in lacks something, which fails the run. */
Status unsupported(const char *what);
/* Reports a bad argument, and returns "invalid value". */
Status refuse(const char *cause, const char *hint);

/* Runs in the stream's order. `arguments` is a Call. */
CUresult call_run(const Routine *routine, const void *arguments);
