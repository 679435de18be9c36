// Virtual memory, and sharing between processes, at their edges. The argument names a group;
// sharing.tsv has an H100's answers.
#include "../programs/sharing/peers.cuh"
#include "answers.cuh"

static CUmemGenericAllocationHandle piece, large, other;
static CUdeviceptr start, found;
static size_t size;
static int file;

static void creating()
{
    CUmemAllocationProp kind = {CU_MEM_ALLOCATION_TYPE_PINNED, {}, FIRST_CARD}, odd;

    cudaFree(nullptr);
    ASK(cuMemCreate(&piece, 0, &kind, 0));
    ASK(cuMemCreate(&piece, 4096, &kind, 0));
    ASK(cuMemCreate(&piece, PIECE, &kind, 1));
    ASK(cuMemCreate(&piece, PIECE, nullptr, 0));
    ASK(cuMemCreate(&piece, size_t(200) << 30, &kind, 0));
    ASK((odd = kind, odd.location.id = 9, cuMemCreate(&piece, PIECE, &odd, 0)));
    ASK(cuMemGetAllocationGranularity(&size, &odd, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    ASK((odd = kind, odd.type = {}, cuMemCreate(&piece, PIECE, &odd, 0)));
    ASK((odd = kind, odd.location.type = {}, cuMemCreate(&piece, PIECE, &odd, 0)));
    ASK((odd = kind, odd.requestedHandleTypes = CU_MEM_HANDLE_TYPE_WIN32,
         cuMemCreate(&piece, PIECE, &odd, 0)));
    ASK((odd.requestedHandleTypes = CU_MEM_HANDLE_TYPE_FABRIC,
         cuMemCreate(&piece, PIECE, &odd, 0)));
    ASK((odd = kind, odd.allocFlags.compressionType = 1, cuMemCreate(&piece, PIECE, &odd, 0)));
    ASK(cuMemGetAllocationPropertiesFromHandle(&odd, piece));
    SHOW(odd.allocFlags.compressionType);
    ASK(cuMemExportToShareableHandle(&file, piece, BY_FILE, 0));
    ASK(cuMemImportFromShareableHandle(&other, (void *)999, BY_FILE));
    ASK(cuMemRelease(piece));
    ASK(cuMemRelease(0));
    ASK(cuMemAddressReserve(&start, 0, 0, 0, 0));
    ASK(cuMemAddressReserve(&start, 4096, 0, 0, 0));
    ASK(cuMemAddressReserve(&start, PIECE, 3, 0, 0));
    ASK(cuMemAddressReserve(&start, PIECE, 0, 0, 1));
    ASK(cuMemAddressReserve(&start, PIECE, 0, 4096, 0));
    ASK(cuMemAddressReserve(&start, 2 * PIECE, 1 << 28, 0, 0));
    SHOW(start % (1 << 28));
    ASK(cuMemAddressFree(start, PIECE));
    ASK(cuMemAddressFree(start + PIECE, PIECE));
    ASK(cuMemAddressFree(start, 2 * PIECE));
    ASK(cuMemAddressFree(start, 2 * PIECE));
}

static long long attribute(CUpointer_attribute which, CUdeviceptr address, CUdeviceptr base = 0)
{
    long long value = 0;
    CUresult result = cuPointerGetAttribute(&value, which, address);
    return result ? -result : value - base;
}

static void mapping()
{
    unsigned long long rights;
    cudaIpcMemHandle_t handle;
    cudaPointerAttributes said;

    start = reserved(8 * PIECE);
    piece = new_piece();
    large = new_piece(2 * PIECE);
    ASK(cuMemMap(start + 4096, PIECE, 0, piece, 0));
    ASK(cuMemMap(start, 2 * PIECE, 0, piece, 0));
    ASK(cuMemMap(start + 6 * PIECE, PIECE, 0, large, 0));
    ASK(cuMemMap(start + 5 * PIECE, PIECE, PIECE, large, 0));
    ASK(cuMemMap(start, PIECE, 0, piece, 1));
    ASK(allow(start, PIECE));
    ASK(cuMemUnmap(start, PIECE));
    ASK(cuMemGetAccess(&rights, &FIRST_CARD, start));
    ASK(cuMemRetainAllocationHandle(&other, (void *)start));
    ASK(cuMemGetAddressRange(&found, &size, start));
    SHOW(attribute(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, start));
    ASK(cuMemsetD8(start, 0, 4));
    ASK(cuMemMap(start, PIECE, 0, piece, 0));
    ASK(cuMemMap(start, PIECE, 0, piece, 0));
    ASK(cuMemMap(start + PIECE, 2 * PIECE, 0, large, 0));
    ASK(cuMemGetAccess(&rights, &FIRST_CARD, start));
    SHOW(rights);
    ASK(cuMemcpyHtoD(start, &rights, 4));
    ASK(allow(start, 4 * PIECE));
    ASK(allow(start + PIECE, PIECE));
    ASK(allow(start, 3 * PIECE, (CUmemAccess_flags)2));
    ASK(allow(start, 3 * PIECE));
    ASK(cuMemsetD8(start, 0, 3 * PIECE));
    ASK(cuMemsetD8(start, 0, 3 * PIECE + 1));
    ASK(cuMemcpyDtoD(start + PIECE - 8, start + 2 * PIECE, 16));
    ASK(cuMemGetAddressRange(&found, &size, start + 2 * PIECE));
    SHOW(found - start);
    SHOW(size);
    SHOW(attribute(CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, start + 2 * PIECE, start));
    SHOW(attribute(CU_POINTER_ATTRIBUTE_RANGE_SIZE, start + 2 * PIECE));
    SHOW(attribute(CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR, start + 2 * PIECE, start));
    SHOW(attribute(CU_POINTER_ATTRIBUTE_MAPPING_SIZE, start + 2 * PIECE));
    SHOW(attribute(CU_POINTER_ATTRIBUTE_ACCESS_FLAGS, start));
    SHOW(attribute(CU_POINTER_ATTRIBUTE_CONTEXT, start) != 0);
    SHOW(attribute(CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE, start));
    ASK(cudaPointerGetAttributes(&said, (void *)start));
    SHOW(said.type);
    ASK(cudaIpcGetMemHandle(&handle, (void *)start));
    ASK(cuMemRetainAllocationHandle(&other, (void *)(start + 5)));
    SHOW(other == piece);
    ASK(cuMemUnmap(start + PIECE, PIECE));
    ASK(cuMemAddressFree(start, 8 * PIECE));
    ASK(cuMemUnmap(start, 4 * PIECE));
}

static void lend(Peer peer)
{
    cudaIpcMemHandle_t handle, inner;
    cudaIpcEventHandle_t event_handle;
    cudaEvent_t plain, shared;
    char *buffer, *pinned, *managed, *pooled;
    void *opened;

    cudaMalloc(&buffer, 4096);
    cudaMallocHost(&pinned, 4096);
    cudaMallocManaged(&managed, 4096);
    cudaMallocAsync(&pooled, 4096, nullptr);
    SHOW(attribute(CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE, (CUdeviceptr)buffer));
    ASK(cudaIpcGetMemHandle(&handle, pinned));
    ASK(cudaIpcGetMemHandle(&handle, managed));
    ASK(cudaIpcGetMemHandle(&handle, pooled));
    ASK(cudaIpcGetMemHandle(&handle, nullptr));
    ASK(cudaIpcGetMemHandle(&inner, buffer + 512));
    ASK(cudaIpcGetMemHandle(&handle, buffer));
    SHOW(memcmp(&inner, &handle, sizeof handle) == 0);
    ASK(cudaIpcOpenMemHandle(&opened, handle, cudaIpcMemLazyEnablePeerAccess));
    ASK(cudaIpcCloseMemHandle(nullptr));
    cudaEventCreate(&plain);
    cudaEventCreate(&shared, cudaEventInterprocess | cudaEventDisableTiming);
    ASK(cudaIpcGetEventHandle(&event_handle, plain));
    ASK(cudaIpcGetEventHandle(&event_handle, shared));
    ASK(cudaIpcOpenEventHandle(&plain, event_handle));
    peer.send(handle);
    peer.send(event_handle);
    peer.await();

    cudaMemPool_t pool = new_shared_pool(), standard;
    cudaMemPoolPtrExportData block;
    cudaDeviceGetDefaultMemPool(&standard, 0);
    ASK(cuMemPoolExportToShareableHandle(&file, standard, BY_FILE, 0));
    ASK(cudaMemPoolExportPointer(&block, pooled));
    ASK(cudaMemPoolExportPointer(&block, buffer));
    cudaMallocFromPoolAsync(&pooled, 4096, pool, nullptr);
    SHOW(attribute(CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES, (CUdeviceptr)pooled));
    ASK(cuMemPoolExportToShareableHandle(&file, pool, BY_FILE, 0));
    ASK(cudaMemPoolExportPointer(&block, pooled));
    ASK(cudaMemPoolImportPointer(&opened, pool, &block));
    cudaDeviceSynchronize();
    peer.send(block, file);
    peer.await();
}

static void borrow(Peer peer)
{
    auto handle = peer.receive<cudaIpcMemHandle_t>();
    auto event_handle = peer.receive<cudaIpcEventHandle_t>();
    char *first, *second;
    cudaEvent_t event;
    cudaMemPool_t pool;
    void *shared;

    ASK(cudaIpcOpenMemHandle((void **)&first, {}, 1));
    ASK(cudaIpcOpenMemHandle((void **)&first, handle, 2));
    ASK(cudaIpcOpenMemHandle((void **)&first, handle, 1));
    ASK(cudaIpcOpenMemHandle((void **)&second, handle, 1));
    SHOW(first == second);
    ASK(cuMemGetAddressRange(&found, &size, (CUdeviceptr)first));
    SHOW(size);
    ASK(cudaIpcGetMemHandle(&handle, first));
    ASK(cudaIpcCloseMemHandle(first));
    ASK(cudaMemset(first, 0, 4));
    ASK(cudaIpcCloseMemHandle(first));
    ASK(cudaIpcCloseMemHandle(first));
    ASK(cudaIpcOpenEventHandle(&event, {}));
    ASK(cudaIpcOpenEventHandle(&event, event_handle));
    ASK(cudaEventQuery(event));
    ASK(cudaIpcGetEventHandle(&event_handle, event));
    peer.nod();

    auto block = peer.receive<cudaMemPoolPtrExportData>(&shared);
    ASK(cuMemPoolImportFromShareableHandle(&pool, shared, BY_FILE, 0));
    ASK(cudaMallocFromPoolAsync(&first, 4096, pool, nullptr));
    ASK(cudaDeviceSetMemPool(0, pool));
    ASK(cudaMemPoolImportPointer((void **)&first, pool, &block));
    ASK(cudaMemset(first, 0, 4096));
    ASK(cudaFree(first));
    peer.nod();
}

int main(int, char **arguments)
{
    return run_group(arguments[1], {{"creating", creating},
                                    {"mapping", mapping},
                                    {"processes", [] { run_pair(lend, borrow); }}});
}
