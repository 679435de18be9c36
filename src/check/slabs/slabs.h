/* The blocks that a program's own allocators have said they hand out. Any thread may call these. */
#pragma once

#include "events/host.h"

typedef struct {
    uint64_t start, end;
    const HostStack *made_at, *freed_at; /* the second is null while it lives */
} SlabBlock;

typedef enum {
    PLACE_UNMARKED,
    PLACE_IN_BLOCK,
    PLACE_IN_FREED_BLOCK,
    PLACE_BETWEEN_BLOCKS,
} SlabPlaceKind;

/* What holds for the addresses from `start` to `end`. */
typedef struct {
    SlabPlaceKind kind;
    uint64_t start, end;
    SlabBlock block; /* between blocks, the nearest live one, or else the slab itself */
    bool is_slab;
    uint64_t slab_start, slab_end;
} SlabPlace;

/* The number of the latest annotation, or zero if there has been none. */
extern _Atomic uint64_t latest_annotation;

SlabPlace slab_place(uint64_t address);

void slabs_annotate(const Annotation *annotation);
void slabs_forget(Allocation *allocation);
