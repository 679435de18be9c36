// The driver's allocations, pointer attributes, advice on managed memory, and pools.
// RUN: check --gpus 2 -lcuda
#include "../expect.cuh"

#include <cstdint>
#include <cuda.h>

constexpr size_t MIB = 1 << 20;
static CUmemLocation card = {CU_MEM_LOCATION_TYPE_DEVICE, 0}, host = {CU_MEM_LOCATION_TYPE_HOST};
static CUcontext context;
static CUstream stream;

// Zero for memory that CUDA does not know.
static unsigned type_of(CUdeviceptr address)
{
    CUpointer_attribute name = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
    unsigned type = ~0u;
    void *value = &type;

    OK(cuPointerGetAttributes(1, &name, &value, address));
    return type;
}

static size_t free_memory()
{
    size_t available, total;

    OK(cuMemGetInfo(&available, &total));
    EXPECT(available <= total && total >> 30 == 79);
    return available;
}

static bool the_card_can_use(CUdeviceptr address)
{
    int value = 0;

    OK(cuMemsetD32Async(address, 42, 1, stream));
    OK(cuMemcpyAsync((CUdeviceptr)&value, address, sizeof value, stream));
    OK(cuStreamSynchronize(stream));
    return value == 42;
}

static void device_memory()
{
    size_t before = free_memory(), size, pitch;
    CUdeviceptr block, start;

    OK(cuMemAlloc(&block, 64 * MIB));
    EXPECT(free_memory() <= before - 64 * MIB && type_of(block) == CU_MEMORYTYPE_DEVICE);
    OK(cuMemGetAddressRange(&start, &size, block + 100));
    EXPECT(start == block && size == 64 * MIB);
    OK(cuMemFree(block));
    EXPECT(free_memory() == before && !type_of(block));
    OK(cuMemAllocPitch(&block, &pitch, 516, 3, 4));
    EXPECT(pitch == 1024 && the_card_can_use(block + 2 * pitch + 512));
    OK(cuMemFree(block));
    RETURNS(CUDA_ERROR_INVALID_VALUE, cuMemAllocPitch(&block, &pitch, 516, 3, 3));
}

static void pointer_attributes()
{
    unsigned synchronous = 0, on = 1;
    CUdeviceptr block;
    CUcontext owner;

    OK(cuMemAlloc(&block, 16));
    OK(cuPointerGetAttribute(&owner, CU_POINTER_ATTRIBUTE_CONTEXT, block));
    EXPECT(owner == context);
    OK(cuPointerSetAttribute(&on, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, block));
    OK(cuPointerGetAttribute(&synchronous, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, block));
    EXPECT(synchronous == 1);
    RETURNS(CUDA_ERROR_INVALID_VALUE,
            cuPointerSetAttribute(&on, CU_POINTER_ATTRIBUTE_IS_MANAGED, block));
    OK(cuMemFree(block));
}

static void host_memory()
{
    alignas(4096) static int page[1024];
    CUdeviceptr mapped;
    unsigned flags;
    void *pinned;

    OK(cuMemAllocHost(&pinned, 64));
    EXPECT(type_of((CUdeviceptr)pinned) == CU_MEMORYTYPE_HOST);
    OK(cuMemFreeHost(pinned));
    EXPECT(!type_of((CUdeviceptr)pinned));
    OK(cuMemHostAlloc(&pinned, 64, CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_PORTABLE));
    OK(cuMemHostGetFlags(&flags, pinned));
    EXPECT(flags == (CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_PORTABLE));
    OK(cuMemFreeHost(pinned));

    OK(cuMemHostRegister(page, sizeof page, CU_MEMHOSTREGISTER_DEVICEMAP));
    RETURNS(CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED, cuMemHostRegister(page, sizeof page, 0));
    OK(cuMemHostGetDevicePointer(&mapped, page + 1, 0));
    EXPECT(the_card_can_use(mapped) && page[1] == 42);
    OK(cuMemHostUnregister(page));
    EXPECT(!type_of((CUdeviceptr)page));
}

static void advice(CUdeviceptr managed)
{
    int read_mostly, preferred, users[2];
    CUmem_range_attribute names[] = {CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY,
                                     CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION,
                                     CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY};
    void *values[] = {&read_mostly, &preferred, users};
    size_t sizes[] = {sizeof read_mostly, sizeof preferred, sizeof users};

    OK(cuMemAdvise(managed, MIB, CU_MEM_ADVISE_SET_READ_MOSTLY, card));
    OK(cuMemAdvise(managed, MIB, CU_MEM_ADVISE_SET_PREFERRED_LOCATION, host));
    OK(cuMemAdvise(managed, MIB, CU_MEM_ADVISE_SET_ACCESSED_BY, card));
    OK(cuMemRangeGetAttributes(values, sizes, names, 3, managed, MIB));
    EXPECT(read_mostly == 1 && preferred == CU_DEVICE_CPU);
    EXPECT(users[0] == 0 && users[1] == CU_DEVICE_INVALID);
    OK(cuMemAdvise(managed, MIB, CU_MEM_ADVISE_UNSET_READ_MOSTLY, card));
    OK(cuMemAdvise(managed, MIB, CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION, host));
    OK(cuMemAdvise(managed, MIB, CU_MEM_ADVISE_UNSET_ACCESSED_BY, card));
    OK(cuMemRangeGetAttributes(values, sizes, names, 3, managed, MIB));
    EXPECT(!read_mostly && preferred == CU_DEVICE_INVALID && users[0] == CU_DEVICE_INVALID);
}

static int last_prefetch(CUdeviceptr start)
{
    int device;

    OK(cuStreamSynchronize(stream));
    OK(cuMemRangeGetAttribute(&device, sizeof device, CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION,
                              start, MIB));
    return device;
}

static void prefetches_and_discards(CUdeviceptr managed)
{
    CUdeviceptr halves[] = {managed, managed + MIB};
    size_t sizes[] = {MIB, MIB}, firsts[] = {0, 1};
    CUmemLocation places[] = {host, card};

    *(char *)halves[1] = 2;
    OK(cuMemPrefetchAsync(managed, MIB, card, 0, stream));
    EXPECT(last_prefetch(halves[0]) == 0 && last_prefetch(halves[1]) == CU_DEVICE_INVALID);
    OK(cuMemPrefetchBatchAsync(halves, sizes, 2, places, firsts, 2, 0, stream));
    EXPECT(last_prefetch(halves[0]) == CU_DEVICE_CPU && last_prefetch(halves[1]) == 0);
    RETURNS(CUDA_ERROR_INVALID_VALUE,
            cuMemPrefetchBatchAsync(halves, sizes, 2, places, firsts + 1, 1, 0, stream));
    OK(cuMemDiscardBatchAsync(halves, sizes, 1, 0, stream));
    EXPECT(the_card_can_use(managed) && *(char *)halves[1] == 2);
    OK(cuMemDiscardAndPrefetchBatchAsync(halves, sizes, 2, &card, firsts, 1, 0, stream));
    EXPECT(last_prefetch(halves[0]) == 0 && last_prefetch(halves[1]) == 0);
}

static void managed_memory()
{
    unsigned is_managed = 0;
    CUdeviceptr managed;

    OK(cuMemAllocManaged(&managed, 2 * MIB, CU_MEM_ATTACH_GLOBAL));
    OK(cuPointerGetAttribute(&is_managed, CU_POINTER_ATTRIBUTE_IS_MANAGED, managed));
    EXPECT(is_managed == 1);
    prefetches_and_discards(managed);
    advice(managed);
    OK(cuStreamAttachMemAsync(stream, managed, 0, CU_MEM_ATTACH_SINGLE));
    EXPECT(the_card_can_use(managed));
    RETURNS(CUDA_ERROR_INVALID_VALUE,
            cuStreamAttachMemAsync(stream, managed, 16, CU_MEM_ATTACH_SINGLE));
    OK(cuMemFree(managed));
}

static CUmemoryPool new_pool()
{
    CUmemPoolProps properties = {CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, card};
    CUmemoryPool pool;

    OK(cuMemPoolCreate(&pool, &properties));
    return pool;
}

static uint64_t bytes(CUmemoryPool pool, CUmemPool_attribute attribute)
{
    uint64_t value;

    OK(cuStreamSynchronize(stream));
    OK(cuMemPoolGetAttribute(pool, attribute, &value));
    return value;
}

static void a_pool_keeps_memory_until_it_is_trimmed()
{
    CUmemoryPool pool = new_pool();
    uint64_t everything = UINT64_MAX, zero = 0;
    CUdeviceptr block;

    OK(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &everything));
    OK(cuMemAllocFromPoolAsync(&block, MIB, pool, stream));
    EXPECT(the_card_can_use(block) && bytes(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT) == MIB);
    OK(cuMemFreeAsync(block, stream));
    EXPECT(bytes(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT) == 0);
    EXPECT(bytes(pool, CU_MEMPOOL_ATTR_USED_MEM_HIGH) == MIB);
    OK(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_HIGH, &zero));
    EXPECT(bytes(pool, CU_MEMPOOL_ATTR_USED_MEM_HIGH) == 0);
    EXPECT(bytes(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT) >= MIB);
    OK(cuMemPoolTrimTo(pool, 0));
    EXPECT(bytes(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT) == 0);
    OK(cuMemPoolDestroy(pool));
}

static bool is_current(CUmemoryPool pool)
{
    CUmemoryPool by_device, by_location, by_use;
    CUdeviceptr block;

    OK(cuDeviceGetMemPool(&by_device, 0));
    OK(cuMemGetMemPool(&by_location, &card, CU_MEM_ALLOCATION_TYPE_PINNED));
    OK(cuMemAllocAsync(&block, 16, stream));
    OK(cuPointerGetAttribute(&by_use, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, block));
    OK(cuMemFreeAsync(block, stream));
    return by_device == pool && by_location == pool && by_use == pool;
}

static void the_current_pool()
{
    CUmemoryPool first = new_pool(), second = new_pool(), by_device, by_location;

    OK(cuDeviceGetDefaultMemPool(&by_device, 0));
    EXPECT(is_current(by_device));
    OK(cuDeviceSetMemPool(0, first));
    EXPECT(is_current(first));
    OK(cuMemSetMemPool(&card, CU_MEM_ALLOCATION_TYPE_PINNED, second));
    EXPECT(is_current(second));
    OK(cuMemGetDefaultMemPool(&by_location, &card, CU_MEM_ALLOCATION_TYPE_PINNED));
    EXPECT(by_location == by_device);
    OK(cuMemPoolDestroy(first));
    OK(cuMemPoolDestroy(second));
    EXPECT(is_current(by_device));
    RETURNS(CUDA_ERROR_INVALID_VALUE, cuMemPoolDestroy(by_device));
}

static void a_pool_is_opened_to_another_card()
{
    CUmemAccessDesc grant = {{CU_MEM_LOCATION_TYPE_DEVICE, 1}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemoryPool pool = new_pool();
    CUmemAccess_flags own, before, after;

    OK(cuMemPoolGetAccess(&own, pool, &card));
    OK(cuMemPoolGetAccess(&before, pool, &grant.location));
    OK(cuMemPoolSetAccess(pool, &grant, 1));
    OK(cuMemPoolGetAccess(&after, pool, &grant.location));
    EXPECT(own == grant.flags && before == CU_MEM_ACCESS_FLAGS_PROT_NONE && after == grant.flags);
    OK(cuMemPoolDestroy(pool));
}

int main()
{
    OK(cuInit(0));
    OK(cuCtxCreate(&context, nullptr, 0, 0));
    OK(cuStreamCreate(&stream, CU_STREAM_DEFAULT));
    device_memory();
    pointer_attributes();
    host_memory();
    managed_memory();
    a_pool_keeps_memory_until_it_is_trimmed();
    the_current_pool();
    a_pool_is_opened_to_another_card();
    OK(cuStreamDestroy(stream));
    OK(cuCtxDestroy(context));
}
