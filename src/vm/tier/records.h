/* What compiled code writes down for the observers, so that it need not stop to tell them. */
#pragma once

#include "vm/warp.h"

enum { MOST_PIECES = 4 };

/* One access in a record. The record holds its lanes, and the bases of its address register. */
typedef struct {
    const Insn *insn;
    uint64_t displacement;
    AccessKind kind;
    uint32_t lanes_at, bases_at;
    unsigned width, base_bytes;
    /* Unless it is zero: each of so many runs of a whole warp's lanes covers unbroken bytes. */
    unsigned pieces;
    uint32_t piece_bytes;
    int32_t piece_starts[MOST_PIECES];
    bool is_range; /* for a whole warp, with this stride */
    uint32_t stride;
    int32_t offsets[WARP_SIZE]; /* from each lane's base */
} Entry;

/* Entries with the same bases, whose pieces overlap or touch. */
typedef struct {
    const Entry *first;
    int64_t start; /* of the first piece, from the first entry's */
    uint32_t piece_bytes;
} EntryGroup;

/* The accesses of one region to one space. */
typedef struct {
    uint32_t bytes, count;
    const Entry *entries;
    uint32_t group_count; /* zero unless all have pieces, and no guards */
    const EntryGroup *groups;
} RecordForm;

/* The forms that are not a kernel's own. */
enum { FORM_ACCESS, FORM_STORE, FORM_SYNC, FORM_BARRIER, FIRST_OWN_FORM };

/* Every record starts with one, and has no padding, so that records can be compared. */
typedef struct {
    uint32_t form_and_warp;
    Mask lanes;
} RecordHead;

typedef struct {
    RecordHead head;
    uint32_t site;
    uint32_t kind, id;
} SyncRecord;

enum { FORM_SHIFT = 5 };
_Static_assert(MAX_BLOCK_WARPS <= 1 << FORM_SHIFT, "a warp's number fits below the form's");

/* There is room for one more record until `next` has passed `limit`. */
typedef struct {
    uint8_t *next, *limit, *start;
    size_t capacity;
} Journal;

enum {
    JOURNAL_GLOBAL, /* loads */
    JOURNAL_SHARED, /* and all that those who judge episodes hear */
    JOURNAL_VALUES, /* for each of its stores, what all lanes write and then what they replace */
    JOURNAL_COUNT,
};

static inline uint64_t entry_base(const Entry *entry, const uint8_t *record, unsigned index)
{
    uint64_t wide;
    uint32_t narrow;

    if (entry->base_bytes == sizeof wide) {
        memcpy(&wide, record + entry->bases_at + index * sizeof wide, sizeof wide);
        return wide;
    }
    memcpy(&narrow, record + entry->bases_at + index * sizeof narrow, sizeof narrow);
    return narrow;
}

static inline Mask entry_lanes(const Entry *entry, const uint8_t *record)
{
    return *(const Mask *)(record + entry->lanes_at);
}

static inline uint64_t entry_address(const Entry *entry, const uint8_t *record, unsigned lane)
{
    return entry_base(entry, record, lane * entry->width / WARP_SIZE) + entry->offsets[lane] +
           entry->displacement;
}

/* Fills in all but the place. Offsets are the addresses, less `origin`. */
void describe_entry(const Entry *entry, const uint8_t *record, Warp *w, uint64_t origin,
                    Access *access);
