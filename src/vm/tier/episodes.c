/* Most blocks use shared memory just as an earlier one did. An episode's journal is compared, byte
 * for byte, with those that the observers have found routine; if it is one, they are spared it.
 *
 * An episode that they carry something of, such as a copy in flight, is part of the next one's
 * name. If that next one is new, they catch up on the whole chain. */
#include "vm/tier/observed.h"

/* Room for more episodes is earned by those that are spared. */
enum { FIRST_ROOM = 2 << 20, MOST_ROOM = 16 << 20, MISSES_BEFORE_GIVING_UP = 1 << 12 };

/* The start of the shared journal. */
typedef struct {
    Episode *unfinished;
    const Site *barrier; /* that opened it; null at the block's start */
} Opening;

struct Episode {
    Slice name;           /* its opening, and then its records */
    Episode *likely_next; /* what came after it last time */
    Episode *next_to_tell;
    uint64_t spared;
    bool is_unfinished;
};

static Slice journal_bytes(const Journal *journal)
{
    return (Slice){(const char *)journal->start, journal->next - journal->start};
}

static const Opening *opening_of(Slice name)
{
    return (const Opening *)name.start;
}

static void empty_journals(NativeFrame *frame)
{
    frame->journals[JOURNAL_SHARED].next = frame->journals[JOURNAL_SHARED].start + sizeof(Opening);
    frame->journals[JOURNAL_VALUES].next = frame->journals[JOURNAL_VALUES].start;
}

static void begin_episode(NativeFrame *frame, const Site *barrier)
{
    *(Opening *)frame->journals[JOURNAL_SHARED].start =
        (Opening){frame->observed->unfinished, barrier};
    empty_journals(frame);
}

static Review review(const NativeFrame *frame)
{
    const Block *block = frame->block;
    Review all = REVIEW_ROUTINE;

    FOR_ACTIVE (i, frame->observed->judges)
        all |= block->launch->observers.items[i]->review(block->slots[i]);
    return all;
}

void begin_first_episode(NativeFrame *frame)
{
    Observed *observed = frame->observed;

    observed->previous = observed->unfinished = NULL;
    observed->is_behind = false;
    observed->is_nameless = observed->must_tell =
        !observed->judges || review(frame) & REVIEW_UNFINISHED;
    begin_episode(frame, NULL);
}

static void tell_records(NativeFrame *frame, Slice name, const uint8_t *values)
{
    const uint8_t *start = (const uint8_t *)name.start;

    replay(frame, start + sizeof(Opening), start + name.length, values);
}

/* One arrival stands for the barrier that ended the last routine episode. */
static void tell_opening(NativeFrame *frame, const Site *barrier)
{
    Warp *w = frame->block->warps;
    const unsigned *listeners = w->launch->listeners.syncs, judges = frame->observed->judges;

    tell_of_sync(w, &(Sync){SYNC_ARRIVE, barrier, 0, ALL_LANES}, judges & listeners[SYNC_ARRIVE]);
    tell_of_sync(w, &(Sync){SYNC_RELEASE, .lanes = lowest_lanes(w->launch->info.warp_count)},
                 judges & listeners[SYNC_RELEASE]);
}

static void catch_up(NativeFrame *frame)
{
    const Opening *opening = opening_of(journal_bytes(&frame->journals[JOURNAL_SHARED]));
    Episode *first = NULL;

    for (Episode *each; (each = opening->unfinished); opening = opening_of(each->name)) {
        each->next_to_tell = first;
        first = each;
    }
    if (opening->barrier)
        tell_opening(frame, opening->barrier);
    for (const Episode *each = first; each; each = each->next_to_tell)
        tell_records(frame, each->name, NULL);
    /* With no values to go by, a store may seem more eventful than it was. */
    review(frame);
    frame->observed->is_behind = false;
}

static void tell_episode(NativeFrame *frame)
{
    if (frame->observed->is_behind)
        catch_up(frame);
    tell_records(frame, journal_bytes(&frame->journals[JOURNAL_SHARED]),
                 frame->journals[JOURNAL_VALUES].start);
}

void flush_episode(NativeFrame *frame)
{
    tell_episode(frame);
    frame->observed->is_nameless = frame->observed->must_tell = true;
    empty_journals(frame);
}

static Episode **guess_of(Observed *observed)
{
    return observed->previous ? &observed->previous->likely_next : &observed->first;
}

static Episode *find_episode(Observed *observed, Slice name)
{
    Episode *guess = *guess_of(observed);

    if (guess && guess->name.length == name.length &&
        memcmp(guess->name.start, name.start, name.length) == 0)
        return guess;
    return observed->misses < MISSES_BEFORE_GIVING_UP ? map_get(&observed->episodes, name) : NULL;
}

typedef struct {
    Observed *observed;
    Episode episode, *kept;
} Keeping;

static void keep_episode(void *argument)
{
    Keeping *keeping = argument;
    Arena *arena = &keeping->observed->arena;
    Episode *episode = arena_copy(arena, &keeping->episode, sizeof *episode);

    episode->name.start = arena_copy(arena, episode->name.start, episode->name.length);
    map_put(arena, &keeping->observed->episodes, episode->name, episode);
    keeping->kept = episode;
}

/* Null if there is no room, which costs only time. */
static Episode *remember(Observed *observed, Slice name, bool is_unfinished)
{
    Keeping keeping = {observed, {name, .is_unfinished = is_unfinished}};
    Error error;

    if (observed->kept_bytes < MIN(FIRST_ROOM + observed->spared_bytes, MOST_ROOM) &&
        observed->misses < MISSES_BEFORE_GIVING_UP &&
        arena_try(&observed->arena, &error, keep_episode, &keeping))
        observed->kept_bytes += name.length + sizeof(Episode);
    return keeping.kept;
}

/* Returns what it is remembered as, if anything. */
static Episode *tell_and_review(NativeFrame *frame, Episode *known, bool ends_block)
{
    Observed *observed = frame->observed;

    tell_episode(frame);
    Review verdict = review(frame);
    observed->must_tell = verdict & REVIEW_UNFINISHED && !ends_block;
    if (!known && !observed->is_nameless && !(verdict & REVIEW_EVENTFUL))
        known = remember(observed, journal_bytes(&frame->journals[JOURNAL_SHARED]),
                         observed->must_tell);
    observed->is_nameless = observed->must_tell && !known;
    return known;
}

void end_episode(NativeFrame *frame, const Site *barrier)
{
    Observed *observed = frame->observed;

    if (!observed->judges) {
        flush_episode(frame);
        return;
    }
    Episode *episode =
        observed->is_nameless
            ? NULL
            : find_episode(observed, journal_bytes(&frame->journals[JOURNAL_SHARED]));
    observed->misses = episode ? 0 : observed->misses + !observed->is_nameless;
    if (episode && !observed->must_tell) {
        episode->spared++;
        observed->spared_bytes += episode->name.length;
        observed->is_behind = true;
    } else {
        episode = tell_and_review(frame, episode, !barrier);
    }
    if (episode)
        *guess_of(observed) = episode;
    observed->previous = episode;
    observed->unfinished = episode && episode->is_unfinished ? episode : NULL;
    begin_episode(frame, barrier);
}

void close_episodes(NativeFrame *frame)
{
    Observed *observed = frame->observed;
    size_t cursor = 0;

    observed->judges &= frame->block->launch->listeners.repeats;
    observed->late_listeners &= observed->judges;
    for (const Episode *each;
         observed->judges && (each = map_next(&observed->episodes, &cursor));) {
        tell_weight(frame->block, each->spared);
        if (each->spared)
            tell_records(frame, each->name, NULL);
    }
    tell_weight(frame->block, 1);
    arena_release(&observed->arena);
}
