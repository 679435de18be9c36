/* How a block of compiled code is observed.
 *
 * relay.c passes its events on. taps.c tells of global accesses, in less detail where observers
 * allow it. replay.c tells of the shared journal, and episodes.c spares them what repeats. */
#pragma once

#include "vm/tier/native.h"

/* What one site last found out about the observers' wishes. */
typedef struct {
    Allocation *allocation;
    uint64_t address, size; /* the allocation's */
    AccessKind kind;
    unsigned listeners; /* to each access, but for those with views */
    unsigned wanting_extents;
    uint64_t from, to; /* an extent that they have not heard of */
} Tap;

/* The same for one form of record. */
typedef struct {
    uint64_t aims; /* if it is the frame's count: all its taps want only extents */
    /* Those that count costs have been spared so many like the last that they heard of. */
    uint64_t spared;
    uint8_t *last;
} FormTap;

typedef struct Episode Episode;

typedef struct Observed {
    /* The observers that hear of shared accesses through the journal. */
    unsigned late_listeners;
    /* Unless it is zero, they all judge episodes, and these hear of stores and syncs there too. */
    unsigned judges;

    Arena arena; /* of the episodes */
    Map episodes;
    uint64_t kept_bytes, spared_bytes;
    unsigned misses;     /* in a row */
    Episode *previous;   /* null unless it is known */
    Episode *first;      /* the likeliest to start a block */
    Episode *unfinished; /* that the present one goes on from */
    bool is_behind;      /* the judges have been spared the last episode */
    bool must_tell;      /* all of the present one */
    bool is_nameless;    /* so it cannot be remembered */

    unsigned view_changes;
    uint64_t aims; /* rises when a tap's allocation changes */
    FormTap *form_taps;
    Tap taps[];
} Observed;

/* relay.c */

/* False if memory runs out. */
bool observed_open(NativeFrame *frame);
void observed_close(NativeFrame *frame);
void observed_begin_block(NativeFrame *frame);
void observed_begin_turn(NativeFrame *frame);
/* Tells of all that is waiting. Events then go straight to the observers. */
void observed_end_turn(NativeFrame *frame);
void observed_end_block(NativeFrame *frame);
/* Around each handler that may have effects. */
void observed_before_step(NativeFrame *frame);
void observed_after_step(NativeFrame *frame);
TaintView observed_view(const NativeFrame *frame, PtxSpace space, Allocation *allocation);

/* taps.c */

void tell_global_loads(NativeFrame *frame);
/* For an access by a handler. */
void tell_through_tap(NativeFrame *frame, Warp *w, const Access *access);
/* See Relay. */
bool tell_patch(Warp *w, const Site *site, const Patch *patch);
/* Tells of the frame's `store_record`, and carries it out. */
void store_through_tap(NativeFrame *frame, Warp *w, const Entry *entry);
/* The observers that want extents hear of an empty one. */
void announce_allocation(const NativeFrame *frame, const Site *site, Allocation *allocation);
/* Tells of the loads and the extents that have been held back. */
void tell_arrears(NativeFrame *frame);
void close_taps(NativeFrame *frame);

/* replay.c */

void record_access(NativeFrame *frame, const Access *access);
void record_store(NativeFrame *frame, const Site *site, uint32_t warp, Mask lanes);
void record_sync(NativeFrame *frame, const Sync *sync);
/* The block's warps are where the frame's saved words say. */
void record_barrier(NativeFrame *frame);
/* Tells these observers of it at once. */
void tell_of_barrier(NativeFrame *frame, unsigned observers);
/* The first of them to arrive. */
const Site *barrier_site(const NativeFrame *frame);
/* `values` may be null. */
void replay(NativeFrame *frame, const uint8_t *records, const uint8_t *end, const uint8_t *values);
/* After each record. */
void make_journal_room(NativeFrame *frame);

/* episodes.c */

void begin_first_episode(NativeFrame *frame);
/* At a barrier, or else at the end of the block. */
void end_episode(NativeFrame *frame, const Site *barrier);
/* Tells of the shared journal now, and empties it. */
void flush_episode(NativeFrame *frame);
void close_episodes(NativeFrame *frame);
