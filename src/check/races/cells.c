#include "check/races/cells.h"

#include "check/common/shadow.h"

#include <stdlib.h>

typedef struct {
    size_t plane_cells;
    uint32_t next_id;
    _Alignas(64) Cell cells[];
} Shadow;

static pthread_mutex_t shadows_lock = PTHREAD_MUTEX_INITIALIZER;

/* The odd size keeps the planes out of each other's cache sets. */
static size_t plane_cells(uint64_t bytes, unsigned shift)
{
    return ROUND_UP(bytes >> shift, 8) + WARP_SIZE + 8;
}

static bool attach(Cells *cells, Allocation *allocation, uint32_t id_count)
{
    size_t wanted = plane_cells(allocation->size, cells->shift);

    pthread_mutex_lock(&shadows_lock);
    Shadow *shadow = allocation->shadow[SHADOW_RACES];
    if (!shadow || shadow->plane_cells < wanted || shadow->next_id + id_count > BLOCK_IDS) {
        shadow_free(shadow);
        if ((shadow = shadow_allocate(sizeof *shadow + PLANE_COUNT * wanted * sizeof(Cell))))
            *shadow = (Shadow){wanted, 1};
        allocation->shadow[SHADOW_RACES] = shadow;
    }
    if (shadow) {
        for (int plane = 0; plane < PLANE_COUNT; plane++)
            cells->planes[plane] = shadow->cells + plane * shadow->plane_cells;
        cells->first_id = shadow->next_id;
        shadow->next_id += id_count;
    }
    pthread_mutex_unlock(&shadows_lock);
    return shadow;
}

static Cells *add_cells(CellsInUse *launch, Cells **list, Allocation *allocation, unsigned shift)
{
    Cells *cells = malloc(sizeof *cells);

    if (!cells)
        return NULL;
    *cells = (Cells){.shift = shift, .serial = allocation->serial, .next = *list};
    if (attach(cells, allocation, launch->id_count))
        return *list = cells;
    free(cells);
    return NULL;
}

Cells *cells_of(CellsInUse *launch, Allocation *allocation, unsigned shift, bool stores)
{
    pthread_mutex_lock(&launch->lock);
    Cells **list = &launch->lists[allocation->serial % COUNT_OF(launch->lists)], *cells = *list;
    while (cells && cells->serial != allocation->serial)
        cells = cells->next;
    if (cells && stores && cells->shift > shift)
        cells->stale = true;
    if (!cells || cells->stale)
        cells = add_cells(launch, list, allocation, shift);
    pthread_mutex_unlock(&launch->lock);
    return cells;
}

void cells_end_launch(CellsInUse *launch)
{
    for (size_t i = 0; i < COUNT_OF(launch->lists); i++) {
        for (Cells *cells = launch->lists[i], *next; cells; cells = next) {
            next = cells->next;
            free(cells);
        }
    }
}

void cells_release(Allocation *allocation)
{
    shadow_free(__atomic_exchange_n(&allocation->shadow[SHADOW_RACES], NULL, __ATOMIC_ACQ_REL));
}

bool cells_for_shared(Cells *cells, uint32_t bytes, unsigned shift)
{
    size_t count = plane_cells(bytes, shift);
    Cell *all = calloc(PLANE_COUNT * count, sizeof(Cell));

    *cells = (Cells){.shift = shift, .first_id = 1};
    for (int plane = 0; all && plane < PLANE_COUNT; plane++)
        cells->planes[plane] = all + plane * count;
    return all;
}

void cells_clear_shared(Cells *cells)
{
    memset(cells->planes[0], 0, PLANE_COUNT * (cells->planes[1] - cells->planes[0]) * sizeof(Cell));
}
