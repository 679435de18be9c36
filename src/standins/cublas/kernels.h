/* The arithmetic, on dense matrices. Since a vector is one column, level 2 shares level 3's. */
#pragma once

#include "standins/dense/matrix.h"
#include "standins/dense/products.h"

/* c = alpha a b + beta c for a symmetric or Hermitian `a`, on the call's side of `b`. */
void multiply_symmetric(Job *job);
/* c = alpha op(a) op(a)' + beta c, on a triangle; with a `b`, the rank-2k form. */
void update_symmetric(Job *job);
/* b = alpha op(a) b for a triangular `a`, or b op(a). It is copied to `c` if there is one. */
void multiply_triangular(Job *job);
/* b = alpha inverse(op(a)) b, or from the right. */
void solve_triangular(Job *job);

/* c = alpha op(a) + beta op(b) */
void add_matrices(Job *job);
/* c = diag(b) a, or a diag(b) */
void multiply_diagonal(Job *job);

/* These have x in `a`, y in `b` and any result in `c`. */
void add_vector(Job *job);
void scale_vector(Job *job);
void swap_vectors(Job *job);
void rotate_vectors(Job *job); /* alpha is the cosine and beta the sine */
void find_dot(Job *job);
void find_norm(Job *job);
void sum_magnitudes(Job *job);
void find_largest(Job *job);
void find_smallest(Job *job);
