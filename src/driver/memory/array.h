/* CUDA arrays. Their elements lie in rows without gaps, in an allocation of their own. */
#pragma once

#include "driver/core/machine.h"
#include "vm/texture/texture.h"

typedef struct CUarray_st Array;
typedef struct CUmipmappedArray_st Mipmap;

struct CUarray_st {
    CUDA_ARRAY3D_DESCRIPTOR described;
    size_t row_bytes, rows, slices; /* layers and faces are slices too */
    Allocation *memory;
    Mipmap *mipmap; /* of which it is a level */
    Array *next, **link;
};

struct CUmipmappedArray_st {
    unsigned level_count;
    Array *levels[MOST_TEXTURE_LEVELS];
};

/* The bytes of one channel, if the format and the number of channels are supported. */
CUresult channel_bytes(CUarray_format format, unsigned channels, unsigned *bytes);
void arrays_destroy(Context *context);
/* Surfaces too. */
void textures_destroy(const Context *context);
