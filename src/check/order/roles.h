/* What each memory instruction of a kernel means for the order between threads. */
#pragma once

#include "events/kernel.h"

typedef struct {
    uint32_t number; /* among the kernel's memory instructions */
    /* Strong accesses never race with each other. These are insn_is_strong(), except for a volatile
     * load that neither signals nor waits. */
    bool strong_in_global : 1, strong_in_shared : 1;
    bool releases : 1;
    bool block_scope : 1;
    bool adds : 1;
    bool is_ignored : 1; /* it works on an mbarrier, which has events of its own */
    bool is_async : 1;   /* its store may land at any time until it is waited for */
} Role;

typedef struct {
    bool fences_grid;      /* it can order threads of different blocks through memory */
    bool signals;          /* it has those, or volatile accesses: it may be talking to other work */
    unsigned shared_shift; /* its smallest store to shared memory has 2^this bytes, at most 4 */
    uint32_t memory_count;
    const Site **memory_sites; /* by number */
    Role of[];                 /* by site */
} Roles;

/* Worked out on first use, and kept with the kernel. Null if memory runs out. */
const Roles *kernel_roles(const Kernel *kernel);

static inline bool is_strong_in(Role role, PtxSpace space)
{
    return space == SPACE_SHARED ? role.strong_in_shared : role.strong_in_global;
}
