#include "profile/estimate/reuse.h"

#include "base/macros.h"
#include "base/random.h"
#include "device/traffic.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { REGULAR_LINES = 4 };
/* Half of the largest table is more than an H100's L2 holds, so no later use could have hit. */
enum { FIRST_CAPACITY = 1 << 7, MOST_CAPACITY = 1 << 19 };

/* Times are from one, so that zero is never. */
typedef struct CachedLine {
    uint64_t number; /* zero for a free place */
    uint32_t request, used, filled;
    uint32_t uses, others_uses; /* in all, and before its last user's */
    uint16_t filler, user;
    uint32_t sectors_used[LINE_SECTORS];
} CachedLine;

static CachedLine *place_of(const ReuseTable *table, uint64_t number)
{
    uint32_t at = number * RANDOM_STEP >> 32;

    for (;; at++) {
        CachedLine *line = &table->lines[at & (table->capacity - 1)];
        if (line->number == number || !line->number)
            return line;
    }
}

/* False if memory runs out. */
static bool make_room(ReuseTable *table)
{
    ReuseTable old = *table;
    bool keeps = old.capacity < MOST_CAPACITY;

    table->capacity = MIN(MAX(4 * old.capacity, FIRST_CAPACITY), MOST_CAPACITY);
    if (!(table->lines = calloc(table->capacity, sizeof(CachedLine)))) {
        *table = old;
        return false;
    }
    table->count = keeps ? old.count : 0;
    for (uint32_t i = 0; keeps && i < old.capacity; i++)
        if (old.lines[i].number)
            *place_of(table, old.lines[i].number) = old.lines[i];
    free(old.lines);
    return true;
}

static uint32_t apart(uint32_t now, uint32_t then)
{
    return now > then ? now - then : then - now;
}

/* On a card, the uses by warps that ran earlier here are spread over the same time. */
static unsigned age_class(const ReuseTable *table, const CachedLine *line, uint32_t now,
                          uint32_t then)
{
    uint32_t age = MIN(apart(now, then), table->latest / (line->others_uses + 1));

    return age ? MIN(32 - __builtin_clz(age), AGE_CLASSES - 1) : 0;
}

static CachedLine *use_line(ReuseTable *table, SiteReuse *site, uint64_t number, uint32_t warp)
{
    uint32_t now = table->clocks[warp] + 1;
    CachedLine *line = place_of(table, number);

    if (line->request == table->request)
        return line;
    line->others_uses = line->user == warp ? line->others_uses : line->uses;
    line->user = warp;
    line->uses++;
    if (line->number) {
        table->reuse.ages[age_class(table, line, now, line->used)]++;
    } else {
        table->reuse.new_lines++;
        table->count++;
    }
    line->number = number;
    line->request = table->request;
    line->used = now;
    site->lines++;
    return line;
}

void reuse_add(ReuseTable *table, SiteReuse *site, const Request *request)
{
    uint32_t now = (table->clocks[request->warp] += request->ticks) + 1;
    uint64_t lines_before = site->lines;
    bool waits = false, goes_far = false;
    CachedLine *line = NULL;

    if (2 * (table->count + WARP_SIZE) > table->capacity && !make_room(table))
        return;
    table->request++;
    table->latest = MAX(table->latest, now);
    table->reuse.ticks += request->ticks;
    for (unsigned i = 0; i < request->count; i++) {
        uint64_t sector = request->origin + request->sectors[i];
        if (!line || line->number != sector / LINE_SECTORS)
            line = use_line(table, site, sector / LINE_SECTORS, request->warp);
        uint32_t *used = &line->sectors_used[sector % LINE_SECTORS];
        if (*used) {
            site->ages[age_class(table, line, now, *used)]++;
            goes_far |= line->filler != request->warp && apart(now, line->filled) < TICKS_A_BATCH;
        } else {
            site->new_sectors++;
            waits = true;
            goes_far |= !line->sectors_used[sector % LINE_SECTORS ^ 1];
            line->filled = now;
            line->filler = request->warp;
        }
        *used = now;
    }
    site->requests++;
    site->wavefronts += request->wavefronts;
    site->sectors += request->count;
    site->irregular_requests += !request->is_even && site->lines - lines_before > REGULAR_LINES;
    site->waiting_requests += waits || goes_far;
    site->far_requests += goes_far;
}

void reuse_end_block(ReuseTable *table)
{
    for (unsigned warp = 0; warp < MAX_BLOCK_WARPS; warp++)
        table->reuse.warps += table->clocks[warp] > 0;
    free(table->lines);
    *table = (ReuseTable){.reuse = table->reuse};
}

static double age_of_class(unsigned bits)
{
    return bits ? (double)(1 << bits) / 2 : 0;
}

/* The lines that a warp brings in, or uses, in so many ticks. */
static double lines_within(const LineReuse *reuse, double ticks)
{
    double lines = (double)reuse->new_lines * ticks;

    for (unsigned bits = 1; bits < AGE_CLASSES; bits++)
        lines += (double)reuse->ages[bits] * fmin(age_of_class(bits), ticks);
    return lines / (double)MAX(reuse->ticks, 1);
}

double eviction_age(const LineReuse *reuse, double lines)
{
    double age = 0, held = 0;

    if ((double)reuse->new_lines <= lines * (double)reuse->warps)
        return INFINITY;
    for (unsigned bits = 1; bits < AGE_CLASSES; bits++) {
        double next_age = age_of_class(bits), next_held = lines_within(reuse, next_age);
        if (next_held > lines)
            return age + (next_age - age) * (lines - held) / (next_held - held);
        age = next_age;
        held = next_held;
    }
    return INFINITY;
}

/* Warps do not keep in step, so the edge is soft. */
double evicted_share(const SiteReuse *site, double age)
{
    double evicted = 0;

    for (unsigned bits = 1; bits < AGE_CLASSES; bits++) {
        double margin = age / age_of_class(bits);
        evicted += site->ages[bits] ? (double)site->ages[bits] / (1 + margin * margin * margin) : 0;
    }
    return evicted / (double)MAX(site->sectors, 1);
}
