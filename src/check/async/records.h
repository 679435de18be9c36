/* Access records, for each 16 bytes of the memory that asynchronous operations use. */
#pragma once

#include "base/map.h"
#include "check/common/pool.h"
#include "check/order/channels.h"
#include "events/kernel.h"

enum { GRANULE_BYTES = 16, PAGE_GRANULES = 256, ACCESS_KIND_COUNT = ACCESS_ATOMIC + 1 };

/* The access is over for whoever knows of these lanes of `key` at this tick. For a thread's own
 * access that is its warp, in the plain channel. */
typedef struct {
    ThreadKey key;
    Tick tick;
    ThreadKey thread; /* that made it, or issued it */
    Mask lanes;
    uint32_t site;
    uint16_t bytes; /* a bit for each */
} AsyncRecord;

static inline ClockChannel channel_of_record(const AsyncRecord *record)
{
    return MIN(record->key >> CHANNEL_SHIFT, CHANNEL_MBARRIERS);
}

typedef struct {
    uint32_t count, capacity;
    AsyncRecord items[];
} AsyncRecords;

typedef struct {
    AsyncRecords *of[ACCESS_KIND_COUNT]; /* each may be null */
} Granule;

typedef struct {
    Granule granules[PAGE_GRANULES];
} GranulePage;

typedef struct {
    uint64_t serial, number;
} PageKey;

/* The zero value is empty. */
typedef struct {
    Arena arena;
    Map pages;
    Pool pool;
    PageKey latest_key;
    GranulePage *latest;
} RecordTable;

/* At an address in the allocation with this serial, or for zero in shared memory. Null if memory
 * runs out. */
Granule *granule_at(RecordTable *table, uint64_t serial, uint64_t address);
/* Drops the latest records that the new one stands for, those of its block before `floor` too. */
void add_record(RecordTable *table, AsyncRecords **list, const AsyncRecord *record, Tick floor);
/* These bytes have been overwritten. */
void forget_bytes(AsyncRecords *list, unsigned bytes);
void empty_table(RecordTable *table);
void release_table(RecordTable *table);
