/* Launches, copies and fills as work for a stream or a graph. Each is checked when it is made, and
 * keeps the description that it was made from. */
#pragma once

#include "driver/streams/stream.h"

typedef struct {
    CUfunction function; /* or a CUkernel */
    Dim3 grid, block;
    uint32_t dynamic_shared;
    bool cooperative;
} KernelCall;

typedef struct {
    Work work;
    KernelCall call;       /* its function is never a CUkernel */
    Launch *started;       /* these two are null except while it runs */
    Allocation *workspace; /* for grid.sync() */
    _Alignas(16) uint8_t parameters[];
} KernelWork;

/* Takes the arguments in either of cuLaunchKernel()'s forms. The caller frees the work. */
CUresult kernel_work_create(Context *context, const KernelCall *call, void **arguments,
                            void **extra, KernelWork **made);
size_t kernel_work_argument_count(const KernelWork *kernel);
/* Gives the address, inside the work, of each argument. */
void kernel_work_arguments(KernelWork *kernel, void **addresses);

/* Rows of bytes, in slices. */
typedef struct {
    uint64_t address, pitch, slice_pitch;
} Rows;

typedef struct {
    Work work;
    CUDA_MEMCPY3D described;
    Rows to, from;
} CopyWork;

/* A copy of one row needs no pitches. */
CUresult copy_work_init(CopyWork *copy, const CUDA_MEMCPY3D *described);

typedef struct {
    Work work;
    CUDA_MEMSET_NODE_PARAMS described;
} FillWork;

CUresult fill_work_init(FillWork *fill, const CUDA_MEMSET_NODE_PARAMS *described);

bool work_is_kernel(const Work *work);
bool work_is_copy(const Work *work);
bool work_is_fill(const Work *work);
