// The runtime's allocations, advice on managed memory, and pools.
// RUN: check --gpus 2
#include "../streams/common.cuh"

#include <cstdint>

constexpr size_t MIB = 1 << 20;
static cudaMemLocation card = {cudaMemLocationTypeDevice, 0}, host = {cudaMemLocationTypeHost};
static cudaStream_t stream;

static cudaMemoryType type_of(const void *pointer)
{
    cudaPointerAttributes attributes;
    OK(cudaPointerGetAttributes(&attributes, pointer));
    return attributes.type;
}

static size_t free_memory()
{
    size_t available, total;

    OK(cudaMemGetInfo(&available, &total));
    EXPECT(available <= total && total >> 30 == 79);
    return available;
}

static bool kernels_can_use(void *block)
{
    int value = 4;

    OK(cudaMemcpyAsync(block, &value, sizeof value, cudaMemcpyDefault, stream));
    append<<<1, 1, 0, stream>>>((int *)block, 2);
    OK(cudaMemcpyAsync(&value, block, sizeof value, cudaMemcpyDefault, stream));
    OK(cudaStreamSynchronize(stream));
    return value == 42;
}

static void device_memory()
{
    size_t before = free_memory(), pitch;
    cudaPitchedPtr volume;
    char *block;

    OK(cudaMalloc(&block, 64 * MIB));
    EXPECT(free_memory() <= before - 64 * MIB && type_of(block) == cudaMemoryTypeDevice);
    OK(cudaFree(block));
    EXPECT(free_memory() == before && type_of(block) == cudaMemoryTypeUnregistered);
    OK(cudaMallocPitch(&block, &pitch, 513, 3));
    EXPECT(pitch == 1024 && kernels_can_use(block + 2 * pitch + 508));
    OK(cudaFree(block));
    OK(cudaMalloc3D(&volume, {12, 3, 2}));
    EXPECT(volume.pitch == 512 && volume.xsize == 12 && volume.ysize == 3);
    EXPECT(kernels_can_use((char *)volume.ptr + 5 * volume.pitch + 8));
    OK(cudaFree(volume.ptr));
}

static void host_memory()
{
    alignas(4096) static int page[1024];
    void *pinned, *mapped;
    unsigned flags;

    OK(cudaMallocHost(&pinned, 64));
    EXPECT(type_of(pinned) == cudaMemoryTypeHost && kernels_can_use(pinned));
    OK(cudaFreeHost(pinned));
    EXPECT(type_of(pinned) == cudaMemoryTypeUnregistered);
    OK(cudaHostAlloc(&pinned, 64, cudaHostAllocMapped | cudaHostAllocPortable));
    OK(cudaHostGetFlags(&flags, pinned));
    EXPECT(flags == (cudaHostAllocMapped | cudaHostAllocPortable));
    OK(cudaFreeHost(pinned));

    OK(cudaHostRegister(page, sizeof page, cudaHostRegisterMapped));
    FAILS(cudaErrorHostMemoryAlreadyRegistered, cudaHostRegister(page, sizeof page, 0));
    OK(cudaHostGetDevicePointer(&mapped, page + 1, 0));
    EXPECT(kernels_can_use(mapped) && page[1] == 42);
    OK(cudaHostUnregister(page));
    EXPECT(type_of(page) == cudaMemoryTypeUnregistered);
}

static void advice(char *managed)
{
    int read_mostly, preferred, users[2];
    cudaMemRangeAttribute names[] = {cudaMemRangeAttributeReadMostly,
                                     cudaMemRangeAttributePreferredLocation,
                                     cudaMemRangeAttributeAccessedBy};
    void *values[] = {&read_mostly, &preferred, users};
    size_t sizes[] = {sizeof read_mostly, sizeof preferred, sizeof users};

    OK(cudaMemAdvise(managed, MIB, cudaMemAdviseSetReadMostly, card));
    OK(cudaMemAdvise(managed, MIB, cudaMemAdviseSetPreferredLocation, host));
    OK(cudaMemAdvise(managed, MIB, cudaMemAdviseSetAccessedBy, card));
    OK(cudaMemRangeGetAttributes(values, sizes, names, 3, managed, MIB));
    EXPECT(read_mostly == 1 && preferred == cudaCpuDeviceId);
    EXPECT(users[0] == 0 && users[1] == cudaInvalidDeviceId);
    // Advice counts only if it covers the whole range.
    OK(cudaMemRangeGetAttributes(values, sizes, names, 3, managed, 2 * MIB));
    EXPECT(!read_mostly && preferred == cudaInvalidDeviceId && users[0] == cudaInvalidDeviceId);
    OK(cudaMemAdvise(managed, MIB, cudaMemAdviseUnsetReadMostly, card));
}

static int last_prefetch(const void *start)
{
    int device;

    OK(cudaStreamSynchronize(stream));
    OK(cudaMemRangeGetAttribute(&device, sizeof device, cudaMemRangeAttributeLastPrefetchLocation,
                                start, MIB));
    return device;
}

static void prefetches_and_discards(char *managed)
{
    void *halves[] = {managed, managed + MIB};
    size_t sizes[] = {MIB, MIB}, firsts[] = {0, 1};
    cudaMemLocation places[] = {host, card};

    EXPECT(last_prefetch(managed) == cudaInvalidDeviceId);
    managed[0] = 1;
    managed[MIB] = 2;
    OK(cudaMemPrefetchAsync(managed, MIB, card, 0, stream));
    EXPECT(last_prefetch(halves[0]) == 0 && last_prefetch(halves[1]) == cudaInvalidDeviceId);
    OK(cudaMemPrefetchBatchAsync(halves, sizes, 2, places, firsts, 2, 0, stream));
    EXPECT(last_prefetch(halves[0]) == cudaCpuDeviceId && last_prefetch(halves[1]) == 0);
    OK(cudaMemDiscardBatchAsync(halves, sizes, 1, 0, stream));
    EXPECT(kernels_can_use(managed) && managed[MIB] == 2);
    FAILS(cudaErrorInvalidValue, cudaMemDiscardBatchAsync(halves, sizes, 1, 1, stream));
    OK(cudaMemDiscardAndPrefetchBatchAsync(halves, sizes, 2, &card, firsts, 1, 0, stream));
    EXPECT(last_prefetch(halves[0]) == 0 && last_prefetch(halves[1]) == 0);
}

static void managed_memory()
{
    char *managed;

    OK(cudaMallocManaged(&managed, 2 * MIB));
    EXPECT(type_of(managed) == cudaMemoryTypeManaged);
    prefetches_and_discards(managed);
    advice(managed);
    OK(cudaStreamAttachMemAsync(stream, managed, 0, cudaMemAttachSingle));
    EXPECT(kernels_can_use(managed));
    FAILS(cudaErrorInvalidValue, cudaStreamAttachMemAsync(0, managed, 0, cudaMemAttachSingle));
    OK(cudaFree(managed));
}

static cudaMemPool_t new_pool()
{
    cudaMemPoolProps properties = {cudaMemAllocationTypePinned, cudaMemHandleTypeNone, card};
    cudaMemPool_t pool;

    OK(cudaMemPoolCreate(&pool, &properties));
    return pool;
}

static uint64_t bytes(cudaMemPool_t pool, cudaMemPoolAttr attribute)
{
    uint64_t value;

    OK(cudaStreamSynchronize(stream));
    OK(cudaMemPoolGetAttribute(pool, attribute, &value));
    return value;
}

static void a_pool_keeps_memory_until_it_is_trimmed()
{
    cudaMemPool_t pool = new_pool();
    uint64_t everything = UINT64_MAX;
    void *block;

    OK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &everything));
    EXPECT(bytes(pool, cudaMemPoolAttrReleaseThreshold) == everything);
    OK(cudaMallocFromPoolAsync(&block, MIB, pool, stream));
    EXPECT(kernels_can_use(block) && bytes(pool, cudaMemPoolAttrUsedMemCurrent) == MIB);
    OK(cudaFreeAsync(block, stream));
    EXPECT(bytes(pool, cudaMemPoolAttrUsedMemCurrent) == 0);
    OK(cudaMemPoolTrimTo(pool, MIB));
    EXPECT(bytes(pool, cudaMemPoolAttrReservedMemCurrent) >= MIB);
    OK(cudaMemPoolTrimTo(pool, 0));
    EXPECT(bytes(pool, cudaMemPoolAttrReservedMemCurrent) == 0);
    OK(cudaMemPoolDestroy(pool));
}

static bool is_current(cudaMemPool_t pool)
{
    cudaMemPool_t by_device, by_location;
    void *block;

    OK(cudaDeviceGetMemPool(&by_device, 0));
    OK(cudaMemGetMemPool(&by_location, &card, cudaMemAllocationTypePinned));
    OK(cudaMallocAsync(&block, MIB, stream));
    uint64_t used = bytes(pool, cudaMemPoolAttrUsedMemCurrent);
    OK(cudaFreeAsync(block, stream));
    return by_device == pool && by_location == pool && used == MIB;
}

static void the_current_pool()
{
    cudaMemPool_t first = new_pool(), second = new_pool(), by_device, by_location;

    OK(cudaDeviceGetDefaultMemPool(&by_device, 0));
    EXPECT(is_current(by_device));
    OK(cudaDeviceSetMemPool(0, first));
    EXPECT(is_current(first));
    OK(cudaMemSetMemPool(&card, cudaMemAllocationTypePinned, second));
    EXPECT(is_current(second));
    FAILS(cudaErrorInvalidValue, cudaMemSetMemPool(&host, cudaMemAllocationTypePinned, second));
    OK(cudaMemGetDefaultMemPool(&by_location, &card, cudaMemAllocationTypePinned));
    EXPECT(by_location == by_device);
    OK(cudaMemPoolDestroy(first));
    OK(cudaMemPoolDestroy(second));
    EXPECT(is_current(by_device));
}

static void a_pool_is_opened_to_another_card()
{
    cudaMemAccessDesc grant = {{cudaMemLocationTypeDevice, 1}, cudaMemAccessFlagsProtReadWrite};
    cudaMemPool_t pool = new_pool();
    cudaMemAccessFlags own, before, after;

    OK(cudaMemPoolGetAccess(&own, pool, &card));
    OK(cudaMemPoolGetAccess(&before, pool, &grant.location));
    OK(cudaMemPoolSetAccess(pool, &grant, 1));
    OK(cudaMemPoolGetAccess(&after, pool, &grant.location));
    EXPECT(own == grant.flags && before == cudaMemAccessFlagsProtNone && after == grant.flags);
    OK(cudaMemPoolDestroy(pool));
}

int main()
{
    stream = new_stream();
    device_memory();
    host_memory();
    managed_memory();
    a_pool_keeps_memory_until_it_is_trimmed();
    the_current_pool();
    a_pool_is_opened_to_another_card();
    OK(cudaStreamDestroy(stream));
}
