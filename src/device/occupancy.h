/* Whether a launch fits a card, and how many of its blocks a multiprocessor holds. */
#pragma once

#include "base/text.h"
#include "device/card.h"

/* What a kernel needs, whatever its launch. */
typedef struct {
    uint32_t registers; /* for each thread; zero if not known */
    uint32_t static_shared;
    uint32_t dynamic_shared_limit; /* the most that it has been allowed */
    uint32_t bound;                /* the threads in its __launch_bounds__, or zero */
    Dim3 required_block;           /* zero if any will do */
    bool estimated;                /* the registers were counted for another card */
    bool doubles;                  /* it computes in double precision */
    uint32_t local_bytes;          /* for each thread */
    uint32_t stack_bytes; /* what ptxas has kept of those, with its spills; see `registers` */
    uint32_t parameter_bytes;
    uint32_t barriers;
} KernelNeeds;

typedef enum {
    RESOURCE_WARPS,
    RESOURCE_BLOCKS,
    RESOURCE_REGISTERS,
    RESOURCE_SHARED,
    RESOURCE_BARRIERS,
    RESOURCE_COUNT
} Resource;

typedef struct {
    uint32_t blocks, warps; /* on one multiprocessor */
    uint32_t
        allowed[RESOURCE_COUNT]; /* the blocks that each limit leaves room for, or UINT32_MAX */
    uint32_t registers, shared;  /* that one block is allotted */
} Occupancy;

Occupancy occupancy_of(const Card *card, const KernelNeeds *needs, uint32_t threads,
                       uint64_t dynamic_shared);
/* The warps that a block is charged for when it is launched. */
uint32_t charged_warps(const Card *card, uint32_t threads);
uint32_t registers_per_warp(const Card *card, uint32_t registers);
/* The registers that decide whether a block launches. */
uint64_t charged_registers(const Card *card, uint32_t registers, uint32_t threads);

uint32_t largest_block(const Card *card, const KernelNeeds *needs);
uint32_t resident_blocks(const Card *card, const KernelNeeds *needs, uint32_t threads,
                         uint64_t dynamic_shared);

typedef struct {
    enum {
        LAUNCH_FITS,
        LAUNCH_BAD_SHAPE,
        LAUNCH_BAD_CLUSTER,
        LAUNCH_TOO_MUCH_SHARED,
        LAUNCH_TOO_MANY_REGISTERS,
        LAUNCH_BEYOND_CARD, /* no shape of launch would do */
        LAUNCH_TOO_LARGE,   /* a cooperative grid, or packed arguments: the driver judges these */
    } kind;
    Phrase cause, fix;
} Verdict;

/* Fills in the words only if it returns false. */
bool launch_fits(const Card *card, const KernelNeeds *needs, Dim3 grid, Dim3 block,
                 uint64_t dynamic_shared, Verdict *verdict);
