#include "check/sightings.h"

#include "check/describe.h"

#include <stdlib.h>

Spot spot_of(const Access *access, unsigned lane)
{
    Spot spot = {access->space, access->bytes, access->base + access->offsets[lane]};

    if (access->allocation) {
        spot.object = *access->allocation;
    } else if (access->space == SPACE_SHARED &&
               spot.offset - access->object->offset < access->object->size) {
        spot.object = (Allocation){.size = access->object->size, .name = access->object->name};
        spot.offset -= access->object->offset;
    }
    return spot;
}

Phrase describe_spot(const Spot *spot)
{
    uint32_t unit =
        spot->object.size % spot->bytes == 0 && spot->offset % spot->bytes == 0 ? spot->bytes : 1;

    if (!spot->object.size)
        return phrase("%s", spot->space == SPACE_SHARED ? "shared memory" : "a local variable");
    if (spot->object.name && spot->object.size == spot->bytes)
        return phrase("the %svariable `%s`", spot->space == SPACE_SHARED ? "shared " : "",
                      demangled_leaf(spot->object.name).text);
    return phrase("%s %s of %s", unit > 1 ? "element" : "byte", grouped(spot->offset / unit).text,
                  describe_object(spot->space, &spot->object, unit).text);
}

Sighting *sightings_find(const Sightings *sightings, const Site *site, const Site *other)
{
    for (size_t i = 0; i < sightings->count; i++)
        if (sightings->items[i].site == site && sightings->items[i].other == other)
            return &sightings->items[i];
    return NULL;
}

void sightings_add(Sightings *sightings, const Sighting *sighting)
{
    Sighting *known = sightings_find(sightings, sighting->site, sighting->other);

    if (known) {
        uint64_t count = known->count + sighting->count;
        if (sighting->block < known->block)
            *known = *sighting;
        known->count = count;
    } else if (sightings->count < MAX_FINDINGS &&
               (known = realloc(sightings->items, (sightings->count + 1) * sizeof *known))) {
        sightings->items = known;
        known[sightings->count++] = *sighting;
    }
}

void sightings_merge(Sightings *sightings, Sightings *from)
{
    for (size_t i = 0; i < from->count; i++)
        sightings_add(sightings, &from->items[i]);
    free(from->items);
    *from = (Sightings){0};
}

static int compare_sites(const void *a, const void *b)
{
    const Sighting *first = a, *second = b;

    if (first->site != second->site)
        return first->site < second->site ? -1 : 1;
    return (first->other > second->other) - (first->other < second->other);
}

void sightings_report(Sightings *sightings, void (*report)(void *launch, const Sighting *),
                      void *launch)
{
    if (sightings->count)
        qsort(sightings->items, sightings->count, sizeof(Sighting), compare_sites);
    for (size_t i = 0; i < sightings->count; i++)
        report(launch, &sightings->items[i]);
    free(sightings->items);
    *sightings = (Sightings){0};
}
