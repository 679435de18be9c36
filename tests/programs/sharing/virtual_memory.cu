// Faults with reserved addresses. Those that fail the context each have a process.
// RUN: check -lcuda
// RUN: check -lcuda --engine jit
#include "peers.cuh"

constexpr int PER_PIECE = PIECE / sizeof(int);

__global__ void past_the_mapping(int *values)
{
    values[threadIdx.x] = 1; // ERROR: out-of-bounds where nothing is mapped
}

__global__ void without_access(int *values)
{
    values[threadIdx.x] = 1; // ERROR: out-of-bounds with no access for device 0
}

__global__ void into_read_only(int *values)
{
    values[threadIdx.x] = values[threadIdx.x + 32]; // ERROR: out-of-bounds only for reading
}

__global__ void after_unmapping(int *values)
{
    values[threadIdx.x] = 1; // ERROR: use-after-free which was unmapped at
}

__global__ void branch_on(int *values)
{
    if (values[threadIdx.x]) // ERROR: uninitialized
        values[threadIdx.x + 64] = 1;
}

template <class Fault> static void in_own_process(Fault fault)
{
    int status;

    if (fork() == 0) {
        fault(reserved(3 * PIECE));
        RETURNS(cudaErrorIllegalAddress, cudaDeviceSynchronize());
        exit(0);
    }
    EXPECT(wait(&status) > 0 && status == 0);
}

int main()
{
    in_own_process([](CUdeviceptr start) {
        past_the_mapping<<<1, 32>>>(mapped(start, new_piece()) + PER_PIECE - 31);
    });
    in_own_process([](CUdeviceptr start) {
        OK(cuMemMap(start, PIECE, 0, new_piece(), 0)); // NOTE: mapping
        without_access<<<1, 32>>>((int *)start);
    });
    in_own_process([](CUdeviceptr start) {
        mapped(start, new_piece());
        int *second = mapped(start + PIECE, new_piece());
        OK(cudaMemset((void *)start, 0, 2 * PIECE));
        OK(allow(start + PIECE, PIECE, CU_MEM_ACCESS_FLAGS_PROT_READ));
        into_read_only<<<1, 32>>>(second - 31);
    });
    in_own_process([](CUdeviceptr start) {
        int *values = mapped(start, new_piece());
        OK(cuMemUnmap(start, PIECE)); // NOTE: free
        after_unmapping<<<1, 32>>>(values);
    });

    // Fresh memory is undefined, though its address has been written before.
    CUdeviceptr start = reserved(2 * PIECE);
    count_up<<<1, 32>>>(mapped(start, new_piece()), 32, 0);
    OK(cuMemUnmap(start, PIECE));
    branch_on<<<1, 32>>>(mapped(start, new_piece()));

    const int bad = CUDA_ERROR_INVALID_VALUE;
    RETURNS(bad, cudaMemset((void *)start, 0, PIECE + 1)); // ERROR: out-of-bounds nothing is mapped
    RETURNS(bad, cudaFree((void *)start));                 // ERROR: bad-free cuMemUnmap
    RETURNS(bad, cuMemAddressFree(start, 2 * PIECE));      // ERROR: launch-config still mapped
    RETURNS(bad, cuMemUnmap(start, 1000));                 // ERROR: launch-config not a multiple
    give_back(start, PIECE, 2 * PIECE);

    CUmemAllocationProp kind = {CU_MEM_ALLOCATION_TYPE_PINNED, {}, FIRST_CARD};
    CUmemGenericAllocationHandle piece;
    OK(cuMemCreate(&piece, PIECE, &kind, 0));        // WARNING: leak cuMemRelease
    OK(cuMemAddressReserve(&start, PIECE, 0, 0, 0)); // WARNING: leak cuMemAddressFree
}
