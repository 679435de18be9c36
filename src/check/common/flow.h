#pragma once

#include "ptx/ir.h"

enum { TEXEL_CHANNELS = 4 };

/* How a value, and what is known of it, passes through an instruction. */
typedef enum {
    FLOW_LANEWISE,   /* from sources to results */
    FLOW_COLLECTIVE, /* between lanes */
    FLOW_LOADED,
    FLOW_MATRIX_LOADED,
    FLOW_FETCHED, /* from texels */
    FLOW_STORED,
    FLOW_MATRIX_STORED,
    FLOW_UPDATED,
    FLOW_COPIED, /* from memory to memory */
    FLOW_PRINTED,
    FLOW_STOPS, /* its sources decide what it does, and its results owe them nothing */
} Flow;

static inline Flow flow_of(const PtxInsn *in)
{
    switch (insn_category(in)) {
    case CATEGORY_COMPUTE:
        return FLOW_LANEWISE;
    case CATEGORY_VOTE:
    case CATEGORY_SHUFFLE:
    case CATEGORY_MATRIX_MULTIPLY:
    case CATEGORY_WARPGROUP_MULTIPLY:
    case CATEGORY_MATRIX_TRANSPOSE:
        return FLOW_COLLECTIVE;
    case CATEGORY_MATRIX_LOAD:
        return FLOW_MATRIX_LOADED;
    case CATEGORY_MATRIX_STORE:
        return FLOW_MATRIX_STORED;
    case CATEGORY_LOAD:
    case CATEGORY_SURFACE_LOAD:
        return FLOW_LOADED;
    case CATEGORY_TEXTURE_FETCH:
    case CATEGORY_TEXTURE_GATHER:
        return FLOW_FETCHED;
    case CATEGORY_STORE:
    case CATEGORY_SURFACE_STORE:
    case CATEGORY_ASYNC_STORE:
        return FLOW_STORED;
    case CATEGORY_ATOMIC:
    case CATEGORY_ASYNC_UPDATE:
        return FLOW_UPDATED;
    case CATEGORY_ASYNC_COPY:
    case CATEGORY_BULK_COPY:
    case CATEGORY_TENSOR_COPY:
    case CATEGORY_MAP_COPY:
        return FLOW_COPIED;
    case CATEGORY_PRINT:
        return FLOW_PRINTED;
    case CATEGORY_LANE_QUERY:
    case CATEGORY_JUMP:
    case CATEGORY_CALL:
    case CATEGORY_END:
    case CATEGORY_SLEEP:
    case CATEGORY_CACHE_HINT:
    case CATEGORY_TEXTURE_QUERY:
    case CATEGORY_SURFACE_QUERY:
    case CATEGORY_SERVICE:
    case CATEGORY_FENCE:
    case CATEGORY_MEMBAR:
    case CATEGORY_PROXY_FENCE:
    case CATEGORY_GRID_DEPENDENCY:
    case CATEGORY_COPY_GROUP:
    case CATEGORY_BULK_GROUP:
    case CATEGORY_WARPGROUP_ORDER:
    case CATEGORY_MAP_EDIT:
    case CATEGORY_BARRIER:
    case CATEGORY_WARP_BARRIER:
    case CATEGORY_CLUSTER_ARRIVE:
    case CATEGORY_CLUSTER_WAIT:
    case CATEGORY_MBARRIER_SETUP:
    case CATEGORY_MBARRIER_COUNT:
    case CATEGORY_MBARRIER_ARRIVE:
    case CATEGORY_MBARRIER_WAIT:
    case CATEGORY_UNKNOWN:
        break;
    }
    return FLOW_STOPS;
}
