// Memory, events and pools pass between two processes, by each API. The .out is from an H100.
// RUN: check -lcuda
// RUN: check -lcuda --seed 3
#include "../sharing/peers.cuh"

constexpr int N = 1000;
constexpr unsigned SHARED_EVENT = cudaEventInterprocess | cudaEventDisableTiming;

// The kernels of its two streams are ordered only through the other process.
static void lend_by_runtime(Peer peer)
{
    cudaStream_t first, second;
    cudaEvent_t filled, tripled;
    cudaIpcMemHandle_t memory;
    cudaIpcEventHandle_t event;
    int *values;

    OK(cudaMalloc(&values, N * sizeof(int)));
    OK(cudaStreamCreate(&first) || cudaStreamCreate(&second));
    OK(cudaEventCreate(&filled, SHARED_EVENT) || cudaEventCreate(&tripled, SHARED_EVENT));
    count_up<<<1, 64, 0, first>>>(values, N / 2, 0);
    OK(cudaIpcGetMemHandle(&memory, values));
    peer.send(memory);
    for (cudaEvent_t each : {filled, tripled}) {
        OK(cudaIpcGetEventHandle(&event, each));
        peer.send(event);
    }
    OK(cudaEventRecord(filled, first));
    peer.nod();
    peer.await();
    OK(cudaStreamWaitEvent(second, tripled));
    triple<<<1, 64, 0, second>>>(values, N);
    printf("by the runtime %ld\n", sum_of(values, N));
    peer.nod();
    peer.await();
    OK(cudaEventDestroy(filled) || cudaEventDestroy(tripled) || cudaFree(values));
}

static void borrow_by_runtime(Peer peer)
{
    cudaEvent_t filled, tripled;
    int *values;

    OK(cudaIpcOpenMemHandle((void **)&values, peer.receive<cudaIpcMemHandle_t>(),
                            cudaIpcMemLazyEnablePeerAccess));
    OK(cudaIpcOpenEventHandle(&filled, peer.receive<cudaIpcEventHandle_t>()));
    OK(cudaIpcOpenEventHandle(&tripled, peer.receive<cudaIpcEventHandle_t>()));
    peer.await();
    OK(cudaStreamWaitEvent(nullptr, filled));
    count_up<<<1, 64>>>(values + N / 2, N / 2, 7);
    triple<<<1, 64>>>(values, N);
    OK(cudaEventRecord(tripled));
    peer.nod();
    peer.await();
    OK(cudaIpcCloseMemHandle(values) || cudaEventDestroy(filled) || cudaEventDestroy(tripled));
    peer.nod();
}

// The event is recorded behind a wait that only ends after the other has seen it pending.
static void lend_by_driver(Peer peer)
{
    CUipcMemHandle memory;
    CUipcEventHandle event;
    CUdeviceptr value;
    CUevent written;
    CUstream stream;
    volatile unsigned *gate;

    OK(cuMemAlloc(&value, sizeof(int)) || cuMemAllocHost((void **)&gate, sizeof(int)));
    OK(cuEventCreate(&written, SHARED_EVENT) || cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    OK(cuIpcGetMemHandle(&memory, value) || cuIpcGetEventHandle(&event, written));
    peer.send(memory);
    peer.send(event);
    peer.await();
    *gate = 0;
    OK(cuStreamWaitValue32(stream, (CUdeviceptr)gate, 1, CU_STREAM_WAIT_VALUE_EQ));
    OK(cuStreamWriteValue32(stream, value, 42, 0) || cuEventRecord(written, stream));
    peer.nod();
    peer.await();
    *gate = 1;
    peer.await();
    OK(cuEventDestroy(written) || cuMemFree(value) || cuMemFreeHost((void *)gate));
}

static void borrow_by_driver(Peer peer)
{
    CUdeviceptr value;
    CUevent written;

    OK(cuIpcOpenMemHandle(&value, peer.receive<CUipcMemHandle>(),
                          CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
    OK(cuIpcOpenEventHandle(&written, peer.receive<CUipcEventHandle>()));
    peer.nod();
    peer.await();
    printf("before the event %d\n", cuEventQuery(written));
    peer.nod();
    OK(cuEventSynchronize(written));
    printf("by the driver %ld\n", sum_of((void *)value, 1));
    OK(cuEventDestroy(written) || cuIpcCloseMemHandle(value));
    peer.nod();
}

static void lend_a_piece(Peer peer)
{
    CUmemGenericAllocationHandle piece = new_piece(PIECE, BY_FILE);
    CUdeviceptr start = reserved(PIECE);
    int file;

    OK(cuMemExportToShareableHandle(&file, piece, BY_FILE, 0));
    count_up<<<1, 64>>>(mapped(start, piece), N, 1);
    OK(cudaDeviceSynchronize());
    peer.send('.', file);
    peer.await();
    printf("a piece %ld\n", sum_of((void *)start, N));
    give_back(start, PIECE, PIECE);
}

static void borrow_a_piece(Peer peer)
{
    CUmemGenericAllocationHandle piece;
    CUdeviceptr start = reserved(PIECE);
    void *file;

    peer.receive(&file);
    OK(cuMemImportFromShareableHandle(&piece, file, BY_FILE));
    triple<<<1, 64>>>(mapped(start, piece), N);
    OK(cudaDeviceSynchronize());
    give_back(start, PIECE, PIECE);
    peer.nod();
}

static void lend_a_pool(Peer peer, bool by_driver)
{
    cudaMemPool_t pool = new_shared_pool();
    cudaMemPoolPtrExportData block;
    int file, *values;

    OK(cudaMallocFromPoolAsync(&values, N * sizeof(int), pool, nullptr));
    count_up<<<1, 64>>>(values, N, by_driver);
    if (by_driver)
        OK(cuMemPoolExportToShareableHandle(&file, pool, BY_FILE, 0) ||
           cuMemPoolExportPointer((CUmemPoolPtrExportData *)&block, (CUdeviceptr)values));
    else
        OK(cudaMemPoolExportToShareableHandle(&file, pool, cudaMemHandleTypePosixFileDescriptor,
                                              0) ||
           cudaMemPoolExportPointer(&block, values));
    OK(cudaDeviceSynchronize());
    peer.send(block, file);
    peer.await();
    printf("a pool %ld\n", sum_of(values, N));
    OK(cudaFreeAsync(values, nullptr) || cudaDeviceSynchronize() || cudaMemPoolDestroy(pool));
}

static void borrow_a_pool(Peer peer, bool by_driver)
{
    cudaMemPool_t pool;
    cudaMemAccessDesc grant = {{cudaMemLocationTypeDevice, 0}, cudaMemAccessFlagsProtReadWrite};
    void *file, *values;
    auto block = peer.receive<cudaMemPoolPtrExportData>(&file);

    if (by_driver)
        OK(cuMemPoolImportFromShareableHandle(&pool, file, BY_FILE, 0) ||
           cuMemPoolImportPointer((CUdeviceptr *)&values, pool, (CUmemPoolPtrExportData *)&block));
    else
        OK(cudaMemPoolImportFromShareableHandle(&pool, file, cudaMemHandleTypePosixFileDescriptor,
                                                0) ||
           cudaMemPoolImportPointer(&values, pool, &block));
    OK(cudaMemPoolSetAccess(pool, &grant, 1));
    triple<<<1, 64>>>((int *)values, N);
    OK(cudaFreeAsync(values, nullptr) || cudaDeviceSynchronize() || cudaMemPoolDestroy(pool));
    peer.nod();
}

int main()
{
    run_pair(
        [](Peer peer) {
            lend_by_runtime(peer);
            lend_by_driver(peer);
            lend_a_piece(peer);
            lend_a_pool(peer, false);
            lend_a_pool(peer, true);
        },
        [](Peer peer) {
            borrow_by_runtime(peer);
            borrow_by_driver(peer);
            borrow_a_piece(peer);
            borrow_a_pool(peer, false);
            borrow_a_pool(peer, true);
        });
}
