/* From CSR to the layout that the kernel reads. */
#pragma once

#include "kernels/spmv/csr.h"
#include "kernels/spmv/layout.cuh"

typedef struct {
    HeddleSparseInfo info;
    SparseLayout layout;
    void *memory; /* the one device allocation that the layout points into */
} Packed;

/* The caller frees packed->memory, even if the conversion is abandoned. */
void pack(Conversion *conversion, const Gpu *gpu, const Csr *csr, HeddleSparseFormat format,
          Packed *packed);
