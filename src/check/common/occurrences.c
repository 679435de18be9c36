#include "check/common/occurrences.h"

#include "check/common/describe.h"
#include "check/common/shadow.h"
#include "events/suspicion.h"

#include <stdlib.h>

AccessPlace place_of(const Access *access, unsigned lane)
{
    AccessPlace place = {access->space, access->bytes, access->base + lane_offset(access, lane)};

    place.is_vector = !is_scalar_access(access->site, access->bytes);
    if (access->allocation) {
        place.object = *access->allocation;
    } else if (access->space == SPACE_SHARED &&
               place.offset - access->object->offset < access->object->size) {
        place.object = (Allocation){.size = access->object->size, .name = access->object->name};
        place.offset -= access->object->offset;
    }
    return place;
}

uint32_t element_bytes(const AccessPlace *place)
{
    bool is_element = !place->is_vector && place->object.size % place->bytes == 0 &&
                      place->offset % place->bytes == 0;

    return is_element ? place->bytes : 1;
}

Phrase describe_place(const AccessPlace *place)
{
    uint32_t unit = element_bytes(place);

    if (!place->object.size)
        return phrase("%s", place->space == SPACE_SHARED ? "shared memory" : "a local variable");
    if (place->object.name && place->object.size == place->bytes)
        return phrase("the %svariable `%s`", place->space == SPACE_SHARED ? "shared " : "",
                      demangled_leaf(place->object.name).text);
    return phrase("%s %s of %s", unit > 1 ? "element" : "byte", grouped(place->offset / unit).text,
                  describe_object(place->space, &place->object, unit).text);
}

static Occurrence *occurrences_find(const Occurrences *occurrences, const Site *site,
                                    const Site *other)
{
    for (size_t i = 0; i < occurrences->count; i++)
        if (occurrences->items[i].site == site && occurrences->items[i].other == other)
            return &occurrences->items[i];
    return NULL;
}

void occurrences_add(Occurrences *occurrences, const Occurrence *occurrence)
{
    Occurrence *known = occurrences_find(occurrences, occurrence->site, occurrence->other);

    raise_suspicion(occurrence->site, occurrence->thread);
    if (known) {
        uint64_t count = known->count + occurrence->count;
        if (occurrence->block < known->block)
            *known = *occurrence;
        known->count = count;
    } else if (MAKE_ROOM(*occurrences)) {
        occurrences->items[occurrences->count++] = *occurrence;
    } else {
        checkers_lack_memory();
    }
}

void occurrences_merge(Occurrences *occurrences, Occurrences *from)
{
    for (size_t i = 0; i < from->count; i++)
        occurrences_add(occurrences, &from->items[i]);
    free(from->items);
    *from = (Occurrences){0};
}

static int compare_sites(const void *a, const void *b)
{
    const Occurrence *first = a, *second = b;

    if (first->site != second->site)
        return first->site < second->site ? -1 : 1;
    return (first->other > second->other) - (first->other < second->other);
}

void occurrences_report(Occurrences *occurrences, void (*report)(void *launch, const Occurrence *),
                        void *launch)
{
    if (occurrences->count)
        qsort(occurrences->items, occurrences->count, sizeof(Occurrence), compare_sites);
    for (size_t i = 0; i < occurrences->count; i++)
        report(launch, &occurrences->items[i]);
    free(occurrences->items);
    *occurrences = (Occurrences){0};
}
