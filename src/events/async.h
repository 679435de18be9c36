/* What the virtual GPU's events say of clusters, mbarriers and asynchronous operations. */
#pragma once

#include "base/geometry.h"

#include <stdbool.h>

/* An mbarrier's 8 bytes, and the token that arriving gives. */
typedef union {
    struct {
        uint64_t expected : 20, pending : 20; /* arrivals */
        int64_t bytes_awaited : 23;           /* negative if they land before they are announced */
        uint64_t phase : 1;
    };
    uint64_t bits;
} MbarrierState;

/* A place in the shared memory of one of a cluster's blocks. */
typedef struct {
    uint32_t offset;
    uint8_t owner; /* the block's rank */
} SharedPlace;

/* A bulk or tensor copy, `st.async`, `red.async` or `wgmma`. Each is done at once, and its events
 * say when a program may rely on it. */
typedef struct {
    Mask issuers; /* the lanes of its accesses are then pieces of the data, and not threads */
    enum { ENDS_AT_MBARRIER, ENDS_WITH_BULK_GROUP, ENDS_WITH_PRODUCT_GROUP } ends;
    SharedPlace mbarrier;
    bool is_repeated; /* the same data is about to be stored in another block too */
} AsyncOperation;

/* What makes a card refuse an instruction. */
typedef enum {
    MISUSE_NONE,
    MISUSE_ABSENT_BLOCK,
    MISUSE_PEER_AS_OWN, /* another block's address, where only the thread's own block's will do */
    MISUSE_NO_CLUSTER,
    MISUSE_COPY_SIZE,
    MISUSE_MAP_SPACE,
    MISUSE_MAP_ALIGNMENT,
    MISUSE_MAP_FORM, /* its rank or its mode is not the instruction's */
    MISUSE_MAP_FIELDS,
    MISUSE_BOX_ALIGNMENT,
    MISUSE_BOX_COLUMN,
    MISUSE_BOX_START,
    MISUSE_REDUCTION,
    MISUSE_COUNT
} Misuse;
