/* What the parts of the checker of values share while a launch runs. */
#pragma once

#include "base/growth.h"
#include "check/values/sources.h"
#include "events/observer.h"

enum { MOST_LANE_BYTES = 32 };

/* All the uses of one kind that a launch makes of one source, told through the earliest block. */
typedef struct {
    UseKind kind;
    Mark mark;
    const Site *site;
    uint64_t count, block;
    Allocation *allocation; /* what is stored lies in it, between these two */
    uint64_t low, high;
} LaunchUse;

typedef VECTOR(LaunchUse) LaunchUses;

typedef struct {
    const LaunchInfo *info;
    LaunchUses uses;
} ValueLaunch;

typedef struct {
    Taints taints;
    ValueShadow stacks;
    bool has_stored;
} WarpValues;

typedef struct ValueSlot {
    ValueLaunch *launch;
    struct ValueSlot *peers[MAX_CLUSTER_BLOCKS]; /* its cluster by rank, itself included */
    uint64_t block;
    ValueShadow shared;
    size_t shared_defined;     /* no byte before this is tainted */
    bool shows_stacks;         /* so compiled code may have stored to any */
    struct KnownSource *known; /* for each site */
    /* The lanes whose asynchronous copy has read tainted bytes and is about to store them. */
    Mask copying;
    uint8_t bytes_copied[WARP_SIZE];
    Taint copied[WARP_SIZE][MOST_LANE_BYTES];
    const Access *half_sum; /* an atomic addition of halves that is under way */
    Mask finite_sums[2];    /* its lanes that add two finite numbers, for each half of a pair */
    LaunchUses uses;
    WarpValues warps[];
} ValueSlot;

static inline bool is_shared_defined(const ValueSlot *slot)
{
    return slot->shared_defined == slot->shared.size;
}

/* left_out.c */

extern const Observer left_out_value_observer;

/* uses.c */

/* The mark of a source in the slot's block. The access is null unless it is one of memory. */
Mark slot_mark(ValueSlot *slot, Source source, const Access *access);
void add_use(ValueSlot *slot, LaunchUse use);
/* Empties `from`. */
void merge_uses(LaunchUses *uses, LaunchUses *from);
void report_uses(LaunchUses *uses);

/* accesses.c */

/* Null if nothing in it is tainted. A load shows that what was stored there was wanted. */
ValueShadow *global_shadow(Allocation *allocation, AccessKind kind);
void follow_access(ValueSlot *slot, const Access *access);
bool loads_taint(ValueSlot *slot, const Access *access);
/* Marks the overflows of the slot's `half_sum`, once it has happened. */
void end_half_sum(ValueSlot *slot);

/* collectives.c */

void follow_collective(ValueSlot *slot, const Sync *sync);

/* warpgroup.c */
/* Gives the accumulators the taint of the operands that are in registers. */
void begin_warpgroup_product(Taints *taints, const Sync *sync);
/* Adds that of a piece of an operand in shared memory, numbered as an Access's `part` is. */
void taint_from_piece(Taints *taints, const Site *site, unsigned part,
                      const Taint bytes[MOST_LANE_BYTES]);
