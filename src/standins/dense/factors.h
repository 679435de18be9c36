/* LAPACK's factorisations, which cuBLAS has in batches and cuSOLVER has singly. */
#pragma once

#include "standins/dense/matrix.h"

#include <lapacke.h>

/* Each is a vector. LAPACK's `info` is one int, and the pivots count from one. */
enum { INFO = FIRST_OTHER, PIVOTS, TAU, FIRST_SOLVERS_OWN };

/* Calls the real or the complex routine, by the job's `a`, and keeps its `info`. */
#define LAPACK(job, real, complex, ...)                                                            \
    keep_info(job, (job)->a.is_complex ? LAPACKE_##complex(LAPACK_COL_MAJOR, __VA_ARGS__)          \
                                       : LAPACKE_##real(LAPACK_COL_MAJOR, __VA_ARGS__))

/* Returns it. A negative one leaves NaNs in the results, since only those in the input give that.
 */
int keep_info(Job *job, int info);

static inline char operation_letter(const Job *job)
{
    return "NTC"[job->a.is_complex ? job->call->op_a : job->call->op_a != CUBLAS_OP_N];
}

static inline char fill_letter(const Job *job)
{
    return job->call->fill == CUBLAS_FILL_MODE_LOWER ? 'L' : 'U';
}

/* With no pivots, these exchange no rows. */
void factor_lu(Job *job);
void solve_lu(Job *job);  /* in b */
void invert_lu(Job *job); /* into c */
void invert(Job *job);    /* likewise */
void factor_qr(Job *job);
