/* Copies and fills as work for a stream or a graph. Each is checked when it is made, and keeps the
 * description that it was made from. */
#pragma once

#include "driver/streams/stream.h"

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

bool work_is_copy(const Work *work);
bool work_is_fill(const Work *work);
