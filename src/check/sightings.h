/* The mistakes that a checker has seen in a launch: one record for each, however many threads make
 * it, told through the earliest block. Seats gather their own, which are merged at the end. */
#pragma once

#include "events/kernel.h"
#include "findings/finding.h"

/* The first byte that a lane of an access touches. */
typedef struct {
    PtxSpace space;
    uint32_t bytes;
    uint64_t offset;   /* from the start of the object */
    Allocation object; /* a shared object has only a size and a name */
} Spot;

typedef struct {
    const Site *site, *other; /* these two tell mistakes apart; `other` may be null */
    unsigned cause;           /* the checker's own */
    const Site *detail;       /* likewise */
    uint64_t count;
    uint64_t block, other_block;
    uint32_t thread, other_thread;
    Spot spot;
} Sighting;

/* The zero value is empty. */
typedef struct {
    Sighting *items;
    size_t count;
} Sightings;

Spot spot_of(const Access *access, unsigned lane);
/* "element 3 of the 64-element shared array `tile`" */
Phrase describe_spot(const Spot *spot);

Sighting *sightings_find(const Sightings *sightings, const Site *site, const Site *other);
void sightings_add(Sightings *sightings, const Sighting *sighting);
/* Empties `from`. */
void sightings_merge(Sightings *sightings, Sightings *from);
/* Reports them in the order of their sites, and empties the list. */
void sightings_report(Sightings *sightings, void (*report)(void *launch, const Sighting *),
                      void *launch);
