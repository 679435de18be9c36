/* One call of a cuSPARSE routine, as plain data that a stream or a graph can keep, and its run. */
#pragma once

#include "base/arena.h"
#include "standins/cusparse/descriptors.h"

/* Most routines need no workspace, but ask for some, so that the program's handling is checked. */
enum { WORKSPACE_BYTES = 16 };

typedef struct Call Call;

/* A fault abandons it. An undefined value is read as a NaN, and so reaches its results. */
typedef struct {
    const Routine *routine;
    const Call *call;
    Arena arena;
    CUresult fault;
    uint32_t mark; /* of the first undefined value that it has read */
    bool is_complex;
    Number alpha, beta;
} Run;

struct Call {
    void (*kernel)(Run *run);
    Sparse a, b, c;
    Dense x, y, z; /* the result is last, of these or of the former */
    Op op_a, op_b;
    Type type;                /* of its arithmetic and its scalars */
    const void *alpha, *beta; /* null for none */
    Workspace workspace;
    bool waits;
    void *extra; /* the kernel's own */
    uint64_t option;

    /* call_submit() fills in the rest. */
    bool has_device_scalars;
    Number scalars[2];
};

/* These copy a descriptor into a call under its name, and refuse a null one. */
Status take_sparse(Sparse *taken, const char *name, const void *descriptor);
Status take_dense(Dense *taken, const char *name, const void *descriptor);
Status take_scalars(Call *call, const void *alpha, const void *beta);
/* Refuses the call unless the two sizes, such as "columns of op(A)", are equal. */
Status match_sizes(int64_t first, const char *of_first, int64_t second, const char *of_second);
/* Refuses the call unless all its operands have its type, which is a float or a double. */
Status require_one_type(const Call *call);
Status require_formats(const Sparse *matrix, unsigned formats, const char *names);
#define FORMAT(NAME) (1U << CUSPARSE_FORMAT_##NAME)
Status give_size(size_t *place, size_t size);
Status call_submit(const Handle *handle, Call *call);

/* A routine has up to three functions, which check the same arguments. */
typedef struct {
    enum { STAGE_SIZE, STAGE_ANALYSIS, STAGE_WORK } step;
    size_t *size;
    void *buffer;
} Stage;

/* For a routine whose analysis has nothing to do. */
Status finish_stage(const Handle *handle, Stage stage, Call *call);

_Noreturn void run_fail(Run *run, CUresult fault);

/* Real arithmetic must stay real, or an infinity would make an imaginary NaN. */
static inline Number times(const Run *run, Number a, Number b)
{
    return run->is_complex ? a * b : creal(a) * creal(b);
}

static inline Number divided(const Run *run, Number a, Number b)
{
    return run->is_complex ? a / b : creal(a) / creal(b);
}

static inline Number value_under(Op op, Number value)
{
    return op == CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE ? conj(value) : value;
}

/* alpha * product + beta * old, where `old` is null if beta is zero. */
static inline Number blend(const Run *run, Number product, const Number *old, int64_t at)
{
    return times(run, run->alpha, product) + (old ? times(run, run->beta, old[at]) : 0);
}
