#include "driver/memory/pool_accounts.h"

#include "base/settings.h"
#include "driver/core/segment.h"
#include "driver/memory/allocation.h"
#include "driver/streams/capture.h"
#include "driver/streams/host_threads.h"

#include <stdlib.h>

enum { RESERVING_STEP = 32 << 20, REUSE_POLICIES = 3 };
/* After the devices. */
enum { PLACE_HOST = MAX_GPUS, PLACE_NUMA, PLACE_ANYWHERE, PLACE_COUNT };

struct CUmemPoolHandle_st {
    CUmemPoolProps properties;
    Segment *segment; /* if it may be shared. It only describes the pool */
    bool is_built_in, destroyed;
    int reuses[REUSE_POLICIES];
    uint64_t threshold, used, used_high, reserved, reserved_high;
    uint64_t waits_seen;
    _Atomic uint64_t users;
};

typedef struct {
    Pool standard;
    Pool *current;
} Place;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Place *places[2][PLACE_COUNT]; /* pinned, then managed */
static Pool graph_pools[MAX_GPUS];

bool pool_exists(const Pool *pool)
{
    return handle_is(HANDLE_POOL, pool);
}

CUmemPoolProps pool_properties(const Pool *pool)
{
    return pool->properties;
}

uint64_t pool_shared_id(const Pool *pool)
{
    return pool->segment ? pool->segment->header->id : 0;
}

bool pool_is_imported(const Pool *pool)
{
    return pool->segment && pool->segment->is_foreign;
}

uint64_t pool_users(const Pool *pool)
{
    return pool->users;
}

Pool *pool_for_graphs(CUdevice device)
{
    return &graph_pools[device];
}

static CUresult find_place(const CUmemLocation *location, CUmemAllocationType type, int *place)
{
    TRY(check_ready());
    REQUIRE(location &&
            (type == CU_MEM_ALLOCATION_TYPE_PINNED || type == CU_MEM_ALLOCATION_TYPE_MANAGED));
    switch (location->type) {
    case CU_MEM_LOCATION_TYPE_DEVICE:
        *place = location->id;
        return check_device(location->id, place);
    case CU_MEM_LOCATION_TYPE_HOST:
        *place = PLACE_HOST;
        return CUDA_SUCCESS;
    case CU_MEM_LOCATION_TYPE_HOST_NUMA:
        *place = PLACE_NUMA;
        return location->id >= 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
    default:
        *place = PLACE_ANYWHERE;
        REQUIRE(location->type == CU_MEM_LOCATION_TYPE_NONE &&
                type == CU_MEM_ALLOCATION_TYPE_MANAGED);
        return CUDA_SUCCESS;
    }
}

CUresult pool_check_properties(const CUmemPoolProps *properties)
{
    int place;

    REQUIRE(properties);
    TRY(find_place(&properties->location, properties->allocType, &place));
    TRY(check_handle_types(properties->handleTypes));
    return properties->handleTypes && place >= MAX_GPUS
               ? heddle_unsupported("pools of the host's memory that are shared between processes")
               : CUDA_SUCCESS;
}

static void start(Pool *pool, const CUmemPoolProps *properties)
{
    const CUmemLocation *home = &properties->location;

    *pool =
        (Pool){*properties, .reuses = {1, 1, 1},
               .users = home->type == CU_MEM_LOCATION_TYPE_DEVICE ? UINT64_C(1) << home->id : 0};
}

/* These are called with the lock held. */

static CUresult open_place(const CUmemLocation *location, CUmemAllocationType type, Place **opened)
{
    int index;

    TRY(find_place(location, type, &index));
    Place **place = &places[type == CU_MEM_ALLOCATION_TYPE_MANAGED][index];
    if (!*place) {
        if (!(*place = handle_allocate(HANDLE_POOL, sizeof **place)))
            return CUDA_ERROR_OUT_OF_MEMORY;
        start(&(*place)->standard, &(CUmemPoolProps){.allocType = type, .location = *location});
        (*place)->standard.is_built_in = true;
        (*place)->current = &(*place)->standard;
    }
    *opened = *place;
    return CUDA_SUCCESS;
}

static CUresult trim(Pool *pool, uint64_t kept)
{
    if (kept < pool->reserved)
        pool->reserved = ROUND_UP(MAX(kept, pool->used), RESERVING_STEP);
    return CUDA_SUCCESS;
}

/* A card's pool shrinks to its threshold whenever the host waits. */
static void catch_up(Pool *pool)
{
    if (pool->properties.allocType && pool->waits_seen != host_wait_count())
        trim(pool, pool->threshold);
    pool->waits_seen = host_wait_count();
}

static CUresult charge(Pool *pool, size_t size)
{
    uint64_t most = pool->properties.maxSize
                        ? ROUND_UP(MIN(pool->properties.maxSize, INT64_MAX), RESERVING_STEP)
                        : INT64_MAX;

    catch_up(pool);
    if (size > most - pool->used)
        return CUDA_ERROR_OUT_OF_MEMORY;
    pool->used += size;
    pool->reserved = MAX(pool->reserved, ROUND_UP(pool->used, RESERVING_STEP));
    pool->used_high = MAX(pool->used_high, pool->used);
    pool->reserved_high = MAX(pool->reserved_high, pool->reserved);
    return CUDA_SUCCESS;
}

static CUresult destroy(Pool *pool)
{
    Place *place;

    REQUIRE(pool_exists(pool) && !pool->is_built_in);
    TRY(open_place(&pool->properties.location, pool->properties.allocType, &place));
    if (place->current == pool)
        place->current = &place->standard;
    handle_remove(HANDLE_POOL, pool);
    pool->destroyed = true;
    segment_let_go(pool->segment);
    pool->segment = NULL;
    if (!pool->used)
        free(pool);
    return CUDA_SUCCESS;
}

static CUresult get_pool(Pool **pool, const CUmemLocation *location, CUmemAllocationType type,
                         bool current)
{
    Place *place;

    TRY(open_place(location, type, &place));
    REQUIRE(pool);
    *pool = current ? place->current : &place->standard;
    return CUDA_SUCCESS;
}

static CUresult set_pool(const CUmemLocation *location, CUmemAllocationType type, Pool *pool)
{
    Place *place, *own;

    TRY(open_place(location, type, &place));
    REQUIRE(pool_exists(pool));
    TRY(open_place(&pool->properties.location, pool->properties.allocType, &own));
    REQUIRE(place == own && !pool_is_imported(pool));
    place->current = pool;
    return CUDA_SUCCESS;
}

static bool is_reuse_policy(CUmemPool_attribute attribute)
{
    return attribute >= 1 && (int)attribute <= REUSE_POLICIES;
}

static CUresult get_attribute(Pool *pool, CUmemPool_attribute attribute, void *value)
{
    catch_up(pool);
    const uint64_t sizes[] = {pool->threshold, pool->reserved, pool->reserved_high, pool->used,
                              pool->used_high};
    size_t index = attribute - CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;

    REQUIRE(value && (is_reuse_policy(attribute) || index < COUNT_OF(sizes)));
    if (is_reuse_policy(attribute))
        *(int *)value = pool->reuses[attribute - 1];
    else
        *(uint64_t *)value = sizes[index];
    return CUDA_SUCCESS;
}

static CUresult set_attribute(Pool *pool, CUmemPool_attribute attribute, const void *value)
{
    REQUIRE(value);
    catch_up(pool);
    if (is_reuse_policy(attribute))
        pool->reuses[attribute - 1] = *(const int *)value != 0;
    else if (attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD)
        pool->threshold = *(const uint64_t *)value;
    else if (attribute == CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH && !*(const uint64_t *)value)
        pool->reserved_high = pool->reserved;
    else if (attribute == CU_MEMPOOL_ATTR_USED_MEM_HIGH && !*(const uint64_t *)value)
        pool->used_high = pool->used;
    else
        return CUDA_ERROR_INVALID_VALUE;
    return CUDA_SUCCESS;
}

/* The rest take the lock. */

CUresult pool_charge(Pool *pool, size_t size)
{
    return WITH_LOCK(&lock, charge(pool, size));
}

void pool_refund(Pool *pool, size_t size)
{
    pthread_mutex_lock(&lock);
    catch_up(pool);
    pool->used -= size;
    if (pool->destroyed && !pool->used)
        free(pool);
    pthread_mutex_unlock(&lock);
}

/* Takes the segment over, even if it fails. */
static CUresult create(const CUmemPoolProps *properties, Segment *segment, Pool **pool)
{
    if (!(*pool = handle_allocate(HANDLE_POOL, sizeof **pool))) {
        segment_let_go(segment);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    start(*pool, properties);
    (*pool)->segment = segment;
    return CUDA_SUCCESS;
}

CUresult cuMemPoolCreate(CUmemoryPool *pool, const CUmemPoolProps *properties)
{
    Segment *segment = NULL;

    TRY(capture_forbids_unsafe_call());
    REQUIRE(pool);
    TRY(pool_check_properties(properties));
    if (properties->handleTypes) {
        TRY(segment_create(SEGMENT_POOL, 0, true, &segment));
        segment->header->card = machine.cards[properties->location.id];
        segment->header->pool = *properties;
    }
    return create(properties, segment, pool);
}

CUresult cuMemPoolExportToShareableHandle(void *file, CUmemoryPool pool,
                                          CUmemAllocationHandleType type, unsigned long long flags)
{
    REQUIRE(file && pool_exists(pool) && pool->segment && !pool_is_imported(pool) && !flags &&
            type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR);
    return segment_export(pool->segment, file);
}

CUresult cuMemPoolImportFromShareableHandle(CUmemoryPool *pool, void *file,
                                            CUmemAllocationHandleType type,
                                            unsigned long long flags)
{
    Segment *segment;

    TRY(check_ready());
    REQUIRE(pool && !flags && type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR);
    TRY(segment_import((int)(intptr_t)file, SEGMENT_POOL, &segment));
    CUmemPoolProps properties = segment->header->pool;
    if (segment_device(segment, &properties.location.id) != CUDA_SUCCESS) {
        segment_let_go(segment);
        return CUDA_ERROR_INVALID_DEVICE;
    }
    return create(&properties, segment, pool);
}

CUresult cuMemPoolDestroy(CUmemoryPool pool)
{
    TRY(capture_forbids_unsafe_call());
    return WITH_LOCK(&lock, destroy(pool));
}

CUresult cuMemGetDefaultMemPool(CUmemoryPool *pool, CUmemLocation *location,
                                CUmemAllocationType type)
{
    return WITH_LOCK(&lock, get_pool(pool, location, type, false));
}

CUresult cuMemGetMemPool(CUmemoryPool *pool, CUmemLocation *location, CUmemAllocationType type)
{
    return WITH_LOCK(&lock, get_pool(pool, location, type, true));
}

CUresult cuMemSetMemPool(CUmemLocation *location, CUmemAllocationType type, CUmemoryPool pool)
{
    TRY(capture_forbids_unsafe_call());
    return WITH_LOCK(&lock, set_pool(location, type, pool));
}

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool *pool, CUdevice device)
{
    return cuMemGetDefaultMemPool(pool, &(CUmemLocation){CU_MEM_LOCATION_TYPE_DEVICE, .id = device},
                                  CU_MEM_ALLOCATION_TYPE_PINNED);
}

CUresult cuDeviceGetMemPool(CUmemoryPool *pool, CUdevice device)
{
    return cuMemGetMemPool(pool, &(CUmemLocation){CU_MEM_LOCATION_TYPE_DEVICE, .id = device},
                           CU_MEM_ALLOCATION_TYPE_PINNED);
}

CUresult cuDeviceSetMemPool(CUdevice device, CUmemoryPool pool)
{
    return cuMemSetMemPool(&(CUmemLocation){CU_MEM_LOCATION_TYPE_DEVICE, .id = device},
                           CU_MEM_ALLOCATION_TYPE_PINNED, pool);
}

CUresult cuMemPoolTrimTo(CUmemoryPool pool, size_t kept)
{
    TRY(capture_forbids_unsafe_call());
    REQUIRE(pool_exists(pool));
    return WITH_LOCK(&lock, trim(pool, kept));
}

CUresult cuMemPoolGetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void *value)
{
    TRY(capture_forbids_unsafe_call());
    REQUIRE(pool_exists(pool));
    return WITH_LOCK(&lock, get_attribute(pool, attribute, value));
}

CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void *value)
{
    TRY(capture_forbids_unsafe_call());
    REQUIRE(pool_exists(pool));
    return WITH_LOCK(&lock, set_attribute(pool, attribute, value));
}

static bool is_same_device(const CUmemLocation *a, const CUmemLocation *b)
{
    return a->type == CU_MEM_LOCATION_TYPE_DEVICE && a->type == b->type && a->id == b->id;
}

CUresult grant_access(const CUmemLocation *home, const CUmemAccessDesc *grants, size_t count,
                      uint64_t *users)
{
    REQUIRE(grants || !count);
    for (size_t i = 0; i < count; i++) {
        const CUmemLocation *user = &grants[i].location;
        REQUIRE(user->type == CU_MEM_LOCATION_TYPE_DEVICE);
        TRY(check_device(user->id, users));
        if (grants[i].flags == CU_MEM_ACCESS_FLAGS_PROT_READ)
            return heddle_unsupported("read-only access to a pool");
        if (grants[i].flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE)
            *users |= UINT64_C(1) << user->id;
        else if (grants[i].flags == CU_MEM_ACCESS_FLAGS_PROT_NONE && !is_same_device(home, user))
            *users &= ~(UINT64_C(1) << user->id);
        else
            return CUDA_ERROR_INVALID_VALUE;
    }
    return CUDA_SUCCESS;
}

CUresult pool_grant_access(Pool *pool, const CUmemAccessDesc *grants, size_t count)
{
    REQUIRE(pool_exists(pool));
    uint64_t users = pool->users;
    TRY(grant_access(&pool->properties.location, grants, count, &users));
    pool->users = users;
    return CUDA_SUCCESS;
}

CUresult cuMemPoolGetAccess(CUmemAccess_flags *flags, CUmemoryPool pool, CUmemLocation *location)
{
    int place;

    REQUIRE(flags && pool_exists(pool));
    TRY(find_place(location, CU_MEM_ALLOCATION_TYPE_PINNED, &place));
    bool may = pool->properties.allocType == CU_MEM_ALLOCATION_TYPE_MANAGED ||
               (place < MAX_GPUS ? pool->users >> place & 1
                                 : pool->properties.location.type != CU_MEM_LOCATION_TYPE_DEVICE);
    *flags = may ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE : CU_MEM_ACCESS_FLAGS_PROT_NONE;
    return CUDA_SUCCESS;
}

static CUresult translate(CUdevice device, CUgraphMem_attribute attribute, const void *value,
                          CUmemPool_attribute *same)
{
    static const CUmemPool_attribute for_pools[] = {
        CU_MEMPOOL_ATTR_USED_MEM_CURRENT, CU_MEMPOOL_ATTR_USED_MEM_HIGH,
        CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH};

    TRY(check_device(device, value));
    REQUIRE(attribute < COUNT_OF(for_pools));
    *same = for_pools[attribute];
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetGraphMemAttribute(CUdevice device, CUgraphMem_attribute attribute, void *value)
{
    CUmemPool_attribute same;

    TRY(translate(device, attribute, value, &same));
    return WITH_LOCK(&lock, get_attribute(&graph_pools[device], same, value));
}

CUresult cuDeviceSetGraphMemAttribute(CUdevice device, CUgraphMem_attribute attribute, void *value)
{
    CUmemPool_attribute same;

    TRY(translate(device, attribute, value, &same));
    return WITH_LOCK(&lock, set_attribute(&graph_pools[device], same, value));
}

CUresult cuDeviceGraphMemTrim(CUdevice device)
{
    TRY(check_device(device, graph_pools));
    return WITH_LOCK(&lock, trim(&graph_pools[device], 0));
}
