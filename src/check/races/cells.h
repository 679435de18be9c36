/* The race checker's shadow: for each unit of memory, the latest accesses of each kind.
 *
 * A cell's upper half says who: the block's id, whether it is a copy still in flight, the thread.
 * Its lower half says when and where: the tick, whether several threads stored the same value, and
 * the number of the instruction. Each launch gets fresh ids, so nothing needs clearing between. */
#pragma once

#include "events/kernel.h"

#include <pthread.h>

typedef uint64_t Cell;

enum { IN_FLIGHT = MAX_BLOCK_THREADS, BLOCK_ID_SHIFT = 11, BLOCK_IDS = 1 << 21 };

/* An update is a strong write. The other reader is one that the latest reader displaced. */
typedef enum { PLANE_WRITE, PLANE_UPDATE, PLANE_READ, PLANE_OTHER_READ, PLANE_COUNT } Plane;
ASSERT_CONSECUTIVE(PLANE_READ, PLANE_OTHER_READ, PLANE_COUNT); /* the reads come last */

/* One launch's use of the cells of an allocation, or of a slot's shared memory. */
typedef struct Cells {
    Cell *planes[PLANE_COUNT]; /* each with a warp's worth to spare */
    unsigned shift;            /* a cell covers 2^shift bytes */
    uint32_t first_id;
    _Atomic unsigned used; /* a bit for each plane */
    _Atomic bool stale;    /* a smaller store has come, and finer cells have taken over */
    uint64_t serial;       /* of the allocation */
    struct Cells *next;
} Cells;

typedef struct {
    pthread_mutex_t lock;
    uint32_t id_count;
    Cells *lists[64];
} CellsInUse;

/* For an access of 2^shift bytes. Null if memory runs out. */
Cells *cells_of(CellsInUse *launch, Allocation *allocation, unsigned shift, bool stores);
void cells_end_launch(CellsInUse *launch);
void cells_release(Allocation *allocation);

/* The caller gives the first plane to free(). */
bool cells_for_shared(Cells *cells, uint32_t bytes, unsigned shift);
void cells_clear_shared(Cells *cells);
