/* The races of a launch: one record for each pair of instructions and each way that they race. */
#include "check/common/shadow.h"
#include "check/races/races.h"
#include "events/suspicion.h"

#include <string.h>

static Race *race_of(Races *races, const RaceKey *key)
{
    if (races->latest && memcmp(&races->latest->key, key, sizeof *key) == 0)
        return races->latest;
    if (!(races->latest =
              map_obtain(&races->arena, &races->by_key, KEY_OF(*key), sizeof(Race), NULL)))
        checkers_lack_memory();
    return races->latest;
}

static Reach distance(ThreadKey a, ThreadKey b)
{
    return key_block(a) != key_block(b)     ? REACH_GRID
           : a / WARP_SIZE != b / WARP_SIZE ? REACH_BLOCK
                                            : REACH_WARP;
}

/* The one that a single thread, running the blocks in order, meets first. */
static bool is_earlier(const Race *a, const Race *b)
{
    return key_block(MAX(a->thread, a->other_thread)) < key_block(MAX(b->thread, b->other_thread));
}

void add_race(const Touch *touch, const Conflict *conflict)
{
    const Access *access = touch->access;
    ThreadKey thread = touch->record.warp + conflict->lane;
    bool writes = access->kind != ACCESS_LOAD;
    bool turned = !conflict->writes ||
                  (writes && (conflict->site > access->site ||
                              (conflict->site == access->site && conflict->thread > thread)));
    RaceKey key = {turned ? conflict->site : access->site,
                   turned ? access->site : conflict->site,
                   access->space,
                   distance(thread, conflict->thread),
                   conflict->cause,
                   conflict->excuse};
    Race *known = race_of(&touch->slot->races, &key);
    Race race = {key,
                 writes && conflict->writes,
                 !conflict->writes,
                 known && known->write_came_first,
                 known ? known->count : 0,
                 turned ? conflict->thread : thread,
                 turned ? thread : conflict->thread};

    raise_suspicion(access->site, access_thread(access, conflict->lane));
    touch->slot->is_eventful = true;
    if (key.reach == REACH_GRID && !key.excuse && !touch->slot->launch->blocks_race)
        touch->slot->launch->blocks_race = true;
    if (known && (!known->count || is_earlier(&race, known))) {
        *known = race;
        known->place = place_of(access, conflict->lane);
    }
    if (!known)
        return;
    known->count++;
    known->write_came_first |= conflict->writes;
}

void merge_races(Races *races, Races *from)
{
    size_t cursor = 0;

    for (const Race *race; (race = map_next(&from->by_key, &cursor));) {
        Race *known = race_of(races, &race->key);
        if (!known)
            break;
        uint64_t count = known->count + race->count;
        bool write_came_first = known->write_came_first || race->write_came_first;
        if (!known->count || is_earlier(race, known))
            *known = *race;
        known->write_came_first = write_came_first;
        known->count = count;
    }
    arena_release(&from->arena);
    *from = (Races){0};
}
