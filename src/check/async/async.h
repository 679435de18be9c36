/* Asynchronous operations, proxies, and the lives of a cluster's blocks. The race checker passes on
 * its events, and lends its order.
 *
 * hazards.c compares each access with the records that records.c keeps, and completions.c turns
 * waits and fences into knowledge. maps.c follows tensor maps, byte_counts.c the bytes that
 * mbarriers expect, and peers.c the use of other blocks' memory. findings.c has the words. */
#pragma once

#include "check/order/order.h"

typedef struct AsyncLaunch AsyncLaunch;
typedef struct AsyncSlot AsyncSlot;

bool async_is_needed(const LaunchInfo *info, const Roles *roles);

/* These two give null if memory runs out. */
AsyncLaunch *async_begin_launch(const LaunchInfo *info, const Roles *roles);
AsyncSlot *async_open_slot(AsyncLaunch *launch, BlockOrder *order);
void async_meet_peer(AsyncSlot *slot, AsyncSlot *peer, unsigned rank);
void async_begin_block(AsyncSlot *slot);
void async_access(AsyncSlot *slot, const Access *access, Tick tick);
/* These two come before the order hears of the event. */
void async_sync(AsyncSlot *slot, const Sync *sync);
void async_end_block(AsyncSlot *slot);
void async_close_slot(AsyncSlot *slot);
void async_end_launch(AsyncLaunch *launch);
