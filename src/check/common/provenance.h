/* Where a kernel's addresses come from, as far as its code shows. */
#pragma once

#include "events/kernel.h"

enum { MOST_TRACED_PARAMETERS = 56 };

/* What a 64-bit value may be a pointer into: a bit for each parameter, and then these. */
typedef uint64_t Origins;

#define FROM_PARAMETERS ((UINT64_C(1) << MOST_TRACED_PARAMETERS) - 1)
#define FROM_VARIABLE (UINT64_C(1) << 60)
#define FROM_SURFACE (UINT64_C(1) << 61)
#define FROM_ELSEWHERE (UINT64_C(1) << 62) /* shared or local memory, or the heap */
#define FROM_ANYTHING (UINT64_C(1) << 63)

typedef struct {
    unsigned parameter_count, store_count;
    uint32_t offsets[MOST_TRACED_PARAMETERS];
    Origins copied;     /* the global memory of its bulk and tensor copies */
    Origins *addresses; /* of each site's first source */
    Origins stores[];   /* the different ones */
} PointerOrigins;

/* Null if memory runs out. */
const PointerOrigins *pointer_origins(const Kernel *kernel);
/* The launch's value for the parameter of this bit. */
uint64_t traced_parameter(const LaunchInfo *launch, const PointerOrigins *origins, unsigned index);

/* The buffers that a launch's parameters point into. */
typedef struct {
    const PointerOrigins *origins;
    Origins pointers; /* those that point at any allocation */
    Origins at_start;
    const Allocation *of[MOST_TRACED_PARAMETERS]; /* null unless it bounds the parameter */
} ParameterBuffers;

void find_parameter_buffers(const LaunchInfo *launch, ParameterBuffers *buffers);

/* The one parameter that the site's address comes from, if a buffer bounds it; and otherwise -1. */
static inline int sole_parameter(const ParameterBuffers *buffers, const Site *site)
{
    Origins origins = buffers->pointers ? buffers->origins->addresses[site->index] : 0;
    Origins pointers = origins & ~FROM_PARAMETERS ? 0 : origins & buffers->pointers;

    if (!pointers || pointers & (pointers - 1))
        return -1;
    return buffers->of[__builtin_ctzll(pointers)] ? __builtin_ctzll(pointers) : -1;
}
