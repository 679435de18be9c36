/* Races through PyTorch's cache. Under Heddle each tensor has memory of its own, but on a card it
 * takes that of one that its stream allocated and has freed, at once and with no wait. */
#include "base/map.h"
#include "check/common/shadow.h"
#include "check/streams/streams.h"

/* The cache rounds sizes up to the first, and keeps blocks above the second apart. */
enum { SIZE_STEP = 512, LARGEST_SMALL_BLOCK = 1 << 20 };

/* A block is likeliest to go to a tensor of its own size. One that another stream may still be
 * using has been freed too soon, so it counts for every tensor that it could be split or merged
 * for.
 */
typedef struct {
    uint64_t stream;
    uint64_t size; /* for those, whether they are large */
} Shelf;

static Arena arena;
static Map shelves;

static Shelf shelf_for(const Allocation *allocation, bool outlasts_free)
{
    return (Shelf){allocation->cache_stream, outlasts_free ? allocation->size > LARGEST_SMALL_BLOCK
                                                           : ROUND_UP(allocation->size, SIZE_STEP)};
}

/* A timeline's latest work stands for all before it. */
static void add_use(FormerUses *uses, FormerUse use)
{
    Moment moment = use.party.work->origin.moment;
    FormerUse *place = NULL;

    FOR_EACH (known, *uses)
        if (known->party.work->origin.moment.timeline == moment.timeline)
            place = known;
    if (place && place->party.work->origin.moment.tick >= moment.tick)
        return;
    if (place) {
        work_release(&place->party.work);
    } else if (MAKE_ROOM(*uses)) {
        place = &uses->items[uses->count++];
    } else {
        checkers_lack_memory();
        return;
    }
    *place = use;
    work_retain(use.party.work);
}

void reuse_note_use(const Allocation *allocation, const Piece *piece, const WorkRecord *freer)
{
    if (!allocation->cache_stream || !piece->work->ended || is_settled(piece->work))
        return;
    FormerUse use = {party_of(piece), freer->origin.at, !is_before(piece->work, freer, false)};
    Shelf shelf = shelf_for(allocation, use.outlasts_free);
    FormerUses *uses = map_obtain(&arena, &shelves, KEY_OF(shelf), sizeof *uses, NULL);
    if (uses)
        add_use(uses, use);
    else
        checkers_lack_memory();
}

static void inherit_from(History *history, const WorkRecord *allocator, bool outlasts_free)
{
    Shelf shelf = shelf_for(history->allocation, outlasts_free);
    FormerUses *uses = map_get(&shelves, KEY_OF(shelf));

    for (size_t i = uses ? uses->count : 0; i-- > 0;) {
        FormerUse *use = &uses->items[i];
        /* The cache holds back a block that has a recorded stream until that has ended. */
        bool is_safe = outlasts_free ? is_before(use->party.work, allocator, false)
                                     : !is_before(use->party.work, allocator, false);
        if (!is_safe)
            add_use(&history->former_uses, *use);
        if (is_safe || !outlasts_free) {
            work_release(&use->party.work);
            *use = uses->items[--uses->count];
        }
    }
}

void reuse_inherit(History *history, const WorkRecord *allocator)
{
    inherit_from(history, allocator, false);
    inherit_from(history, allocator, true);
}

/* Whatever follows the first write in order is safe, and whatever does not is a race with it. */
void reuse_check_write(History *history, const Piece *piece)
{
    FOR_EACH (use, history->former_uses) {
        if (is_settled(use->party.work) ||
            is_before(use->party.work, piece->work, piece->manner & MANNER_LATE))
            continue;
        report_reuse(history->allocation, party_of(piece), use);
        add_edge(piece->work, use->party.work->origin.clock, true);
    }
    reuse_forget(&history->former_uses);
}

void reuse_forget(FormerUses *uses)
{
    FOR_EACH (use, *uses)
        work_release(&use->party.work);
    free(uses->items);
    *uses = (FormerUses){0};
}
