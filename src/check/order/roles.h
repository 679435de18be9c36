/* What each instruction of a kernel means for the order between threads. */
#pragma once

#include "events/kernel.h"

/* Which accesses it may overlap without a race; see rivals_of(). */
typedef enum {
    STRENGTH_WEAK,
    STRENGTH_PEEK,     /* a weak load that may be only a look before an atomic */
    STRENGTH_VOLATILE, /* a volatile store, or a volatile load of data rather than of a flag */
    STRENGTH_BLOCK,    /* atomic within its block */
    STRENGTH_DEVICE,
    STRENGTH_COUNT,
} Strength;

static inline bool is_strong(Strength strength)
{
    return strength >= STRENGTH_VOLATILE;
}

/* How far apart two threads are, and so how far synchronisation must reach. */
typedef enum { REACH_THREAD, REACH_WARP, REACH_BLOCK, REACH_GRID } Reach;

typedef struct {
    uint32_t number; /* among the kernel's memory instructions */
    Strength in_global : 3, in_shared : 3;
    Reach scope : 2;
    bool spans_cluster : 1; /* its scope is the block's, widened to its cluster */
    bool releases : 1, acquires : 1;
    bool observes : 1;    /* a strong read whose result is used */
    bool awaits : 1;      /* and the thread acts on which write it has read */
    bool feeds_swap : 1;  /* a load whose value a compare-and-swap checks */
    bool only_guards : 1; /* a load whose value only decides branches */
    bool writes_back : 1; /* a store to an address that has been loaded from */
    bool is_cached : 1;   /* a load through a cache that the launch's own stores do not reach */
    bool on_mbarrier : 1; /* its order comes from an mbarrier's own events */
    bool is_async : 1;    /* its store may land at any time until it is waited for */
    bool joins_warp : 1;  /* it orders the accesses of the lanes that run it together */
} Role;

typedef struct {
    Reach reach;   /* the farthest that it can order some threads without ordering all */
    bool releases; /* it can order threads through memory */
    bool releases_to_host;
    bool leaves_cluster;  /* it can order threads of different clusters */
    bool has_async;       /* bulk or tensor copies, st.async, red.async or wgmma */
    bool has_block_scope; /* some of its fences or atomics have that scope */
    bool has_atomics;
    bool has_phases; /* it uses mbarriers, or the cluster's barrier */
    bool signals;    /* it acts on what a strong read of global memory gives */
    uint32_t memory_count;
    uint32_t *idle_warps;      /* by site: those that make nothing of a load; see replicas.h */
    const Site **memory_sites; /* by number */
    Role of[];                 /* by site */
} Roles;

/* Worked out on first use, and kept with the kernel. Null if memory runs out. */
const Roles *kernel_roles(const Kernel *kernel);

static inline Strength strength_in(Role role, PtxSpace space)
{
    return space == SPACE_SHARED ? role.in_shared : role.in_global;
}
