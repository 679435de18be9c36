// Faults with another process's buffer. What one has written is known to the other.
// RUN: check -lcuda
#include "peers.cuh"

__global__ void overrun(int *values)
{
    values[threadIdx.x] = 1; // ERROR: out-of-bounds of another process
}

__global__ void branch_on_written(int *values)
{
    if (values[threadIdx.x] < 0)
        values[threadIdx.x] = 1;
}

__global__ void branch_on_unwritten(int *values)
{
    if (values[threadIdx.x]) // ERROR: uninitialized
        values[threadIdx.x] = 1;
}

__global__ void use_closed(int *values)
{
    values[threadIdx.x] = 1; // ERROR: use-after-free
}

static void lend(Peer peer)
{
    cudaIpcMemHandle_t handle;
    int *values;

    OK(cudaMalloc(&values, 64 * sizeof(int)));
    count_up<<<1, 32>>>(values, 16, 0);
    OK(cudaIpcGetMemHandle(&handle, values));
    count_up<<<1, 32>>>(values + 16, 16, 0);
    OK(cudaDeviceSynchronize());
    peer.send(handle);
    peer.await();
    OK(cudaFree(values)); // WARNING: bad-free another process still has open
    peer.nod();
}

static void borrow(Peer peer)
{
    int *values;

    OK(cudaIpcOpenMemHandle((void **)&values, peer.receive<cudaIpcMemHandle_t>(),
                            cudaIpcMemLazyEnablePeerAccess));
    branch_on_written<<<1, 32>>>(values);
    branch_on_unwritten<<<1, 33>>>(values);
    overrun<<<1, 65>>>(values);
    RETURNS(cudaErrorInvalidValue, cudaFree(values)); // ERROR: bad-free cudaIpcCloseMemHandle
    peer.nod();
    peer.await();
    OK(cudaIpcCloseMemHandle(values));
    use_closed<<<1, 1>>>(values);
    OK(cudaDeviceSynchronize());
}

int main()
{
    run_pair(lend, borrow);
}
