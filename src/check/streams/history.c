/* For each chunk of an allocation, the accesses that later work could still race with. A piece goes
 * only when a later one, ordered after it, stands for it; or when all later work must follow it. */
#include "check/common/shadow.h"
#include "check/streams/streams.h"

#include <stdlib.h>

History *history_of(Allocation *allocation)
{
    History *history = allocation->shadow[SHADOW_STREAMS];

    if (history || !allocation->usable)
        return history;
    if (!(history = calloc(1, sizeof *history)))
        checkers_lack_memory();
    if (!history || !sparse_open(&history->chunks, chunk_count(allocation), sizeof(Chunk))) {
        free(history);
        return NULL;
    }
    history->allocation = allocation;
    return allocation->shadow[SHADOW_STREAMS] = history;
}

static void drop(Piece **link)
{
    Piece *piece = *link;

    *link = piece->next;
    work_release(&piece->work);
    free(piece->bytes.bits);
    free(piece);
}

Party party_of(const Piece *piece)
{
    const char *deed = !(piece->manner & MANNER_WRITES) ? "reads"
                       : piece->manner & MANNER_STRONG  ? "updates"
                                                        : "writes";
    return (Party){piece->work, piece->line, piece->ptx_line, deed};
}

/* Waiting for a timeline's latest work would cure the races with all before it. */
static void add_clash(Entry *entry, Clash clash)
{
    Moment moment = clash.earlier.work->origin.moment;
    Clash *known = NULL;

    FOR_EACH (each, entry->clashes)
        if (each->earlier.work->origin.moment.timeline == moment.timeline &&
            (each->kind == CLASH_AFTER_FREE) == (clash.kind == CLASH_AFTER_FREE))
            known = each;
    if (!known) {
        if (!MAKE_ROOM(entry->clashes)) {
            checkers_lack_memory();
            return;
        }
        known = &entry->clashes.items[entry->clashes.count++];
    } else if (clash.kind < known->kind ||
               (clash.kind == known->kind &&
                moment.tick <= known->earlier.work->origin.moment.tick)) {
        return;
    } else {
        work_release(&known->earlier.work);
    }
    *known = clash;
    work_retain(clash.earlier.work);
}

void entry_end(Entry *entry)
{
    FOR_EACH (clash, entry->clashes) {
        report_clash(clash);
        /* From here on it is as if the wait were there, so that one mistake is one finding. */
        if (clash->kind == CLASH_RACE)
            add_edge(entry->work, clash->earlier.work->origin.clock, true);
        work_release(&clash->earlier.work);
    }
    free(entry->clashes.items);
    work_release(&entry->work);
}

static bool may_race(const Piece *a, const Piece *b)
{
    unsigned both = a->manner & b->manner;
    bool on_one_card = a->work->device == b->work->device;

    return (a->manner | b->manner) & MANNER_WRITES &&
           !(both & MANNER_STRONG && (on_one_card || both & MANNER_SYSTEM));
}

static bool signals_to(const Piece *write, const Piece *read)
{
    const WorkRecord *writer = write->work, *reader = read->work;

    if (!(write->manner & MANNER_WRITES) || !(read->manner & MANNER_AWAITS) ||
        writer->began > reader->ended)
        return false;
    if (reader->is_wait)
        return true;
    /* A copy can raise a flag that a kernel watches, but only a kernel can share a counter. */
    if (!writer->kernel && !(write->manner & MANNER_STRONG))
        return !(read->manner & MANNER_WRITES) &&
               (writer->can_signal || writer->began > reader->began);
    return write->manner & MANNER_STRONG && writer->can_signal;
}

void history_find_signals(History *history, size_t index, const Piece *piece)
{
    const Chunk *chunk = sparse_find(&history->chunks, index);
    unsigned first;

    for (const Piece *older = chunk ? chunk->pieces : NULL; older; older = older->next) {
        if (!((older->manner | piece->manner) & MANNER_AWAITS) || !older->work->ended ||
            is_plainly_before(older->work, piece->work) ||
            !bytes_overlap(&older->bytes, &piece->bytes, &first))
            continue;
        if (signals_to(older, piece))
            add_edge(piece->work, older->work->origin.clock, false);
        if (signals_to(piece, older))
            add_edge(older->work, piece->work->origin.clock, false);
    }
}

static void compare(Entry *entry, History *history, uint64_t offset, const Piece *piece,
                    const Piece *older)
{
    bool repeats = piece->manner & MANNER_REPEATS && older->manner & MANNER_WRITES &&
                   !(older->manner & MANNER_STRONG);

    if (!may_race(piece, older) ||
        is_before(older->work, piece->work, piece->manner & MANNER_LATE) ||
        is_before(piece->work, older->work, older->manner & MANNER_LATE))
        return;
    add_clash(entry, (Clash){party_of(piece), party_of(older), history->allocation, offset,
                             repeats ? CLASH_HARMLESS : CLASH_RACE});
}

static void compare_early(Entry *entry, History *history, uint64_t offset, const Piece *piece,
                          const Piece *older)
{
    if (may_race(piece, older))
        add_clash(entry, (Clash){party_of(piece), party_of(older), history->allocation, offset,
                                 CLASH_RACE, true});
}

static bool stands_for(const Piece *piece, const Piece *older)
{
    const unsigned sort = MANNER_WRITES | MANNER_STRONG | MANNER_SYSTEM | MANNER_AWAITS;

    if (piece->manner & MANNER_STRONG)
        return !((piece->manner ^ older->manner) & sort) &&
               piece->work->device == older->work->device;
    return !((piece->manner ^ older->manner) & MANNER_WRITES);
}

static void compare_with_lifetime(Entry *entry, History *history, uint64_t offset, Party party,
                                  bool is_late)
{
    WorkRecord *allocator = history->allocator, *freer = history->freer;

    if (allocator && !is_before(allocator, entry->work, is_late))
        add_clash(
            entry,
            (Clash){
                party, {allocator, .deed = "allocates"}, history->allocation, offset, CLASH_RACE});
    if (freer)
        add_clash(entry,
                  (Clash){party,
                          {freer, .deed = "frees"},
                          history->allocation,
                          offset,
                          is_plainly_before(freer, entry->work) ? CLASH_AFTER_FREE : CLASH_RACE});
}

static void keep(Chunk *chunk, const Piece *piece)
{
    unsigned manner = piece->manner & ~(MANNER_REPEATS | MANNER_EARLY);
    Piece *kept = chunk->pieces;

    while (kept && kept->work == piece->work && kept->manner != manner)
        kept = kept->next;
    if (kept && kept->work == piece->work) {
        bytes_add(&kept->bytes, &piece->bytes);
    } else if ((kept = malloc(sizeof *kept))) {
        *kept = (Piece){chunk->pieces, work_retain(piece->work), piece->line, piece->ptx_line,
                        manner,        bytes_copy(&piece->bytes)};
        chunk->pieces = kept;
        chunk->is_given_up = false;
    } else {
        checkers_lack_memory();
    }
}

void history_keep(History *history, size_t index, const Piece *piece)
{
    Chunk *chunk = sparse_obtain(&history->chunks, index);

    if (chunk)
        keep(chunk, piece);
}

void history_add(Entry *entry, History *history, size_t index, const Piece *piece)
{
    Chunk *chunk = sparse_obtain(&history->chunks, index);
    unsigned first;

    if (!chunk)
        return;
    compare_with_lifetime(entry, history, offset_of(history->allocation, index, piece->bytes.low),
                          party_of(piece), piece->manner & MANNER_LATE);
    if (history->former_uses.count && piece->manner & MANNER_WRITES)
        reuse_check_write(history, piece);
    for (Piece **link = &chunk->pieces, *older; (older = *link);) {
        bool is_gone = is_settled(older->work);
        if (!is_gone && older->work != piece->work && older->work->ended &&
            bytes_overlap(&older->bytes, &piece->bytes, &first)) {
            uint64_t offset = offset_of(history->allocation, index, first);
            if (piece->manner & MANNER_EARLY && may_overlap(older->work, piece->work))
                compare_early(entry, history, offset, piece, older);
            else if (!is_plainly_before(older->work, piece->work))
                compare(entry, history, offset, piece, older);
            else if (stands_for(piece, older))
                bytes_remove(&older->bytes, &piece->bytes);
        }
        if (is_gone || older->bytes.low >= older->bytes.high)
            drop(link);
        else
            link = &older->next;
    }
    keep(chunk, piece);
}

bool history_has_unordered_write(const History *history, size_t index, const Piece *piece)
{
    const Chunk *chunk = sparse_find(&history->chunks, index);

    for (const Piece *older = chunk ? chunk->pieces : NULL; older; older = older->next)
        if (older->manner & MANNER_WRITES && !is_plainly_before(older->work, piece->work))
            return true;
    return false;
}

static Piece **find_touch(Chunk *chunk, const WorkRecord *work)
{
    for (Piece **link = &chunk->pieces; *link; link = &(*link)->next)
        if ((*link)->work == work && (*link)->manner == MANNER_FORESEEN)
            return link;
    return NULL;
}

bool history_note_touch(History *history, size_t index, WorkRecord *work)
{
    Chunk *chunk = sparse_obtain(&history->chunks, index);

    if (!chunk || find_touch(chunk, work))
        return false;
    keep(chunk, &(Piece){NULL, work, .manner = MANNER_FORESEEN, .bytes = {0, CHUNK_BYTES}});
    history->early_touches++;
    return true;
}

void history_drop_touch(History *history, size_t index, const WorkRecord *work)
{
    Chunk *chunk = sparse_find(&history->chunks, index);
    Piece **link = chunk ? find_touch(chunk, work) : NULL;

    if (link) {
        drop(link);
        history->early_touches--;
    }
}

#define FOR_KEPT_CHUNKS(index, history)                                                            \
    for (size_t index = sparse_next(&(history)->chunks, 0); (index) < (history)->chunks.count;     \
         (index) = sparse_next(&(history)->chunks, (index) + 1))

static void clear(History *history)
{
    forget_guards(history);
    FOR_KEPT_CHUNKS (index, history)
        for (Chunk *chunk = sparse_find(&history->chunks, index); chunk->pieces;)
            drop(&chunk->pieces);
    history->early_touches = 0;
    work_release(&history->allocator);
    work_release(&history->freer);
    reuse_forget(&history->former_uses);
}

/* A graph allocates the same bytes again at each launch. */
static void compare_with_all(Entry *entry, History *history, const char *deed)
{
    FOR_KEPT_CHUNKS (index, history) {
        const Chunk *chunk = sparse_find(&history->chunks, index);
        for (const Piece *older = chunk->pieces; older; older = older->next)
            if (older->work->ended && !is_settled(older->work) &&
                !is_before(older->work, entry->work, false))
                add_clash(entry, (Clash){{entry->work, .deed = deed},
                                         party_of(older),
                                         history->allocation,
                                         offset_of(history->allocation, index, older->bytes.low),
                                         CLASH_RACE});
    }
}

void history_allocate(Entry *entry, History *history)
{
    if (history->allocation->is_cached) {
        reuse_inherit(history, entry->work);
        return;
    }
    compare_with_all(entry, history, "allocates");
    clear(history);
    history->allocator = work_retain(entry->work);
}

static void return_to_cache(const Entry *entry, History *history)
{
    FOR_KEPT_CHUNKS (index, history) {
        const Chunk *chunk = sparse_find(&history->chunks, index);
        for (const Piece *piece = chunk->pieces; piece; piece = piece->next)
            reuse_note_use(history->allocation, piece, entry->work);
    }
}

void history_free(Entry *entry, History *history)
{
    if (history->allocation->is_cached) {
        return_to_cache(entry, history);
        return;
    }
    work_release(&history->freer);
    compare_with_lifetime(entry, history, 0, (Party){entry->work, .deed = "frees"}, false);
    compare_with_all(entry, history, "frees");
    clear(history);
    history->freer = work_retain(entry->work);
}

void history_release(Allocation *allocation)
{
    if (!allocation->shadow[SHADOW_STREAMS])
        return;
    streams_checker_lock();
    History *history = allocation->shadow[SHADOW_STREAMS];
    allocation->shadow[SHADOW_STREAMS] = NULL;
    clear(history);
    forget_pins(history);
    sparse_close(&history->chunks);
    free(history);
    streams_checker_unlock();
}
