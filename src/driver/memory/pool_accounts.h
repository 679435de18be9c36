/* Memory pools, as the program sees them. Safe to call from any thread. */
#pragma once

#include "driver/core/machine.h"

typedef struct CUmemPoolHandle_st Pool;

bool pool_exists(const Pool *pool);
CUresult pool_check_properties(const CUmemPoolProps *properties);
CUmemPoolProps pool_properties(const Pool *pool);
/* The same in every process that has it. Zero unless it may be shared. */
uint64_t pool_shared_id(const Pool *pool);
bool pool_is_imported(const Pool *pool);
/* Where graphs' memory on this device is counted. */
Pool *pool_for_graphs(CUdevice device);

/* Fails if that would pass the pool's greatest size. A pool lives until it is owed nothing. */
CUresult pool_charge(Pool *pool, size_t size);
void pool_refund(Pool *pool, size_t size);

/* A bit for each device that may use the pool's memory. */
uint64_t pool_users(const Pool *pool);
/* Changes such a set as the program asks. */
CUresult grant_access(const CUmemLocation *home, const CUmemAccessDesc *grants, size_t count,
                      uint64_t *users);
/* The same for a pool's own set. */
CUresult pool_grant_access(Pool *pool, const CUmemAccessDesc *grants, size_t count);
