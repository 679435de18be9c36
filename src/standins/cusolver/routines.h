/* cuSOLVER's dense part for programs on the virtual GPU, over LAPACK. exports.py finds the routines
 * here, and gives each parameter the argument that its name stands for. */
#pragma once

#include "standins/dense/call.h"

#include <cusolverDn.h>

typedef cusolverStatus_t Outcome;
typedef struct cusolverDnContext Handle;

struct cusolverDnContext {
    Queue queue;
    cusolverDeterministicMode_t determinism;
    cusolverMathMode_t math_mode;
    cudaEmulationStrategy emulation;
};

/* The settings of Jacobi's methods. LAPACK's stand in for those, and so ignore them. */
typedef struct {
    bool has_run;
} Jacobi;

enum { NO_BATCH = INT32_MIN };

/* handle.c */
Outcome give_size(int *elements);
Outcome give_sizes(size_t *on_device, size_t *on_host);
Workspace workspace_of(const void *address, int64_t elements, Type type);
/* Adds `info`, which a batch has one of for each item unless the call has one already. */
Outcome launch(const Handle *handle, Call call, Workspace workspace, int *info, int64_t batch);
Outcome refuse_value(const char *cause, const char *hint);

/* cholesky.c */
Outcome solver_potrf(Type type, Handle *handle, cublasFillMode_t uplo, int64_t n, const void *a,
                     int64_t lda, Workspace workspace, int *info, int64_t batch);
Outcome solver_potrs(Type type, Handle *handle, cublasFillMode_t uplo, int64_t n, int64_t nrhs,
                     const void *a, int64_t lda, const void *b, int64_t ldb, int *info,
                     int64_t batch);
Outcome solver_potri(Type type, Handle *handle, cublasFillMode_t uplo, int64_t n, const void *a,
                     int64_t lda, Workspace workspace, int *info);
Outcome solver_trtri(Type type, Handle *handle, cublasFillMode_t uplo, cublasDiagType_t diag,
                     int64_t n, const void *a, int64_t lda, Workspace workspace, int *info);

/* lu_and_qr.c */
Outcome solver_getrf(Type type, Type index_type, Handle *handle, int64_t m, int64_t n,
                     const void *a, int64_t lda, const void *pivots, Workspace workspace,
                     int *info);
Outcome solver_getrs(Type type, Type index_type, Handle *handle, cublasOperation_t trans, int64_t n,
                     int64_t nrhs, const void *a, int64_t lda, const void *pivots, const void *b,
                     int64_t ldb, int *info);
Outcome solver_geqrf(Type type, Handle *handle, int64_t m, int64_t n, const void *a, int64_t lda,
                     const void *tau, Workspace workspace, int *info);
Outcome solver_orgqr(Type type, Handle *handle, int64_t m, int64_t n, int64_t k, const void *a,
                     int64_t lda, const void *tau, Workspace workspace, int *info);
Outcome solver_ormqr(Type type, Handle *handle, cublasSideMode_t side, cublasOperation_t trans,
                     int64_t m, int64_t n, int64_t k, const void *a, int64_t lda, const void *tau,
                     const void *c, int64_t ldc, Workspace workspace, int *info);

/* eigenvalues.c */
Outcome solver_syevd(Type type, Handle *handle, cusolverEigMode_t jobz, cublasFillMode_t uplo,
                     int64_t n, const void *a, int64_t lda, const void *w, Workspace workspace,
                     int *info, Jacobi *jacobi, int64_t batch);
Outcome solver_syevdx(Type type, Type index_type, Handle *handle, cusolverEigMode_t jobz,
                      cusolverEigRange_t range, cublasFillMode_t uplo, int64_t n, const void *a,
                      int64_t lda, const void *vl, const void *vu, int64_t il, int64_t iu,
                      void *meig, const void *w, Workspace workspace, int *info);
Outcome solver_sygvd(Type type, Handle *handle, cusolverEigType_t itype, cusolverEigMode_t jobz,
                     cublasFillMode_t uplo, int64_t n, const void *a, int64_t lda, const void *b,
                     int64_t ldb, const void *w, Workspace workspace, int *info, Jacobi *jacobi);

/* singular_values.c */
Outcome solver_gesvd(Type type, Handle *handle, signed char jobu, signed char jobvt, int64_t m,
                     int64_t n, const void *a, int64_t lda, const void *s, const void *u,
                     int64_t ldu, const void *vt, int64_t ldvt, Workspace workspace, int *info);
Outcome solver_gesvdj(Type type, Handle *handle, cusolverEigMode_t jobz, int econ, int64_t m,
                      int64_t n, const void *a, int64_t lda, const void *s, const void *u,
                      int64_t ldu, const void *v, int64_t ldv, Workspace workspace, int *info,
                      Jacobi *jacobi, int64_t batch);
