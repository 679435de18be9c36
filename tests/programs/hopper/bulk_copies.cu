// Mistakes with bulk and tensor copies. Those with a parameter run correctly first.
// RUN: check -arch=sm_90a -lcuda
// clang-format off
#include "common.cuh"

#define FETCH(tile, from, barrier) if (threadIdx.x == 0) EXPECT_BYTES(barrier, TILE_BYTES), LOAD(tile, from, barrier)

__global__ void sync_instead_of_waiting(const int *in, int *out)
{
    TILE(tile);
    MBARRIER(filled, 1);
    FETCH(tile, in, filled); // NOTE: other access
    __syncthreads();
    out[threadIdx.x] = tile[threadIdx.x]; // ERROR: async-race wait on that copy's mbarrier
    WAIT(filled, 0);
}

__global__ void refill_under_readers(const int *in, int *out)
{
    TILE(tile);
    MBARRIER(filled, 1);
    FETCH(tile, in, filled);
    WAIT(filled, 0);
    __syncthreads();
    out[threadIdx.x] = tile[threadIdx.x]; // NOTE: other access
    __syncwarp();
    if (threadIdx.x == THREADS - 1)
        EXPECT_BYTES(filled, TILE_BYTES), LOAD(tile, in + THREADS, filled); // ERROR: async-race every reader arrives
    WAIT(filled, 1);
}

// The library's own copy, in idioms.cu, is let off this.
__global__ void refill_over_stores(const int *in, int *out)
{
    TILE(tile);
    MBARRIER(filled, 1);
    tile[threadIdx.x] = 0; // NOTE: other access
    __syncthreads();
    FETCH(tile, in, filled); // ERROR: async-race fence.proxy.async.shared::cta
    WAIT(filled, 0);
    out[threadIdx.x] = tile[threadIdx.x];
}

__global__ void fence_the_wrong_space(int *in, int *out)
{
    TILE(tile);
    MBARRIER(filled, 1);
    in[threadIdx.x] = 1;
    ptx::fence_proxy_async(ptx::space_shared);
    __syncthreads();
    FETCH(tile, in, filled); // ERROR: async-race fence.proxy.async.global
    WAIT(filled, 0);
    out[threadIdx.x] = tile[threadIdx.x];
}

// A fence covers other threads' writes only if they came before it.
template <bool RIGHT> __global__ void fence_in_one_thread(int *out)
{
    TILE(tile);
    tile[threadIdx.x] = 1;
    if (!RIGHT && threadIdx.x == 0)
        ptx::fence_proxy_async();
    __syncthreads();
    if (RIGHT && threadIdx.x == 0)
        ptx::fence_proxy_async(), STORE(out, tile);
    if (!RIGHT && threadIdx.x == 0)
        STORE(out, tile); // ERROR: async-race no proxy fence has followed thread 1's write
    finish_stores();
}

template <bool RIGHT> __global__ void read_back(int *out, int *copy)
{
    TILE(tile);
    tile[threadIdx.x] = 2;
    ptx::fence_proxy_async();
    __syncthreads();
    if (threadIdx.x == 0)
        STORE(out, tile);
    ptx::cp_async_bulk_commit_group();
    RIGHT ? ptx::cp_async_bulk_wait_group(ptx::n32_t<0>()) : ptx::cp_async_bulk_wait_group_read(ptx::n32_t<0>());
    __syncthreads();
    if (RIGHT)
        copy[threadIdx.x] = out[threadIdx.x];
    else
        copy[threadIdx.x] = out[threadIdx.x]; // ERROR: async-race without .read
}

template <int LEFT> __global__ void store_from_two_stages(int *out)
{
    __shared__ alignas(128) int stages[2][THREADS];
    for (int i = 0; i < 4; i++) {
        ptx::cp_async_bulk_wait_group_read(ptx::n32_t<LEFT>());
        __syncthreads();
        if (LEFT == 1)
            stages[i % 2][threadIdx.x] = i;
        else
            stages[i % 2][threadIdx.x] = i; // ERROR: async-race may still be reading it
        ptx::fence_proxy_async();
        __syncthreads();
        if (threadIdx.x == 0)
            STORE(out + i * THREADS, stages[i % 2]);
        ptx::cp_async_bulk_commit_group();
    }
    finish_stores();
}

__global__ void store_one_tile_twice(int *out)
{
    TILE(tile);
    tile[threadIdx.x] = blockIdx.x + 5;
    ptx::fence_proxy_async();
    __syncthreads();
    if (threadIdx.x == 0)
        STORE(out, tile); // ERROR: global-race cp.reduce.async.bulk
    finish_stores();
}

__global__ void leave_a_load(const int *in)
{
    TILE(tile);
    MBARRIER(filled, 1);
    FETCH(tile, in, filled); // ERROR: async-race a block exits while this bulk copy
}

__global__ void count_only_what_is_inside(const __grid_constant__ CUtensorMap map, int *out)
{
    TILE(tile);
    MBARRIER(filled, 1);
    if (threadIdx.x == 0) {
        EXPECT_BYTES(filled, 100 * sizeof(int)); // ERROR: async-race 112 bytes more arrive
        LOAD_BOX(tile, &map, 0, filled);
    }
}

__global__ void load_past_the_end(const int *in)
{
    TILE(tile);
    MBARRIER(filled, 1);
    FETCH(tile, in + 4, filled); // ERROR: out-of-bounds a bulk copy is not clipped
    WAIT(filled, 0);
}

__global__ void map_more_than_the_buffer(const __grid_constant__ CUtensorMap map)
{
    TILE(tile);
    MBARRIER(filled, 1);
    if (threadIdx.x == 0)
        EXPECT_BYTES(filled, TILE_BYTES), LOAD_BOX(tile, &map, 4, filled); // ERROR: out-of-bounds
    WAIT(filled, 0);
}

// What lies outside the tensor is filled, and so is defined.
__global__ void load_what_nothing_wrote(const __grid_constant__ CUtensorMap map, int *out)
{
    TILE(tile);
    MBARRIER(filled, 1);
    if (threadIdx.x == 0)
        EXPECT_BYTES(filled, TILE_BYTES), LOAD_BOX(tile, &map, 0, filled); // ERROR: uninitialized byte 0 of a 32-byte buffer
    WAIT(filled, 0);
    if (tile[100] > 0)
        out[threadIdx.x] = 1;
    if (tile[3] > 0) // NOTE: use
        out[threadIdx.x] = 2;
}

enum Fences { NEITHER, RELEASE, BOTH };

template <Fences FENCES> __global__ void change_map(CUtensorMap *map, int *row)
{
    TILE(tile);
    MBARRIER(filled, 1);
    ptx::tensormap_replace_global_address(ptx::space_global, map, row);
    if (FENCES != NEITHER)
        ptx::fence_proxy_tensormap_generic(ptx::sem_release, ptx::scope_gpu);
    if (FENCES == BOTH)
        ptx::fence_proxy_tensormap_generic(ptx::sem_acquire, ptx::scope_gpu, map, ptx::n32_t<128>());
    EXPECT_BYTES(filled, TILE_BYTES);
    if (FENCES == BOTH)
        LOAD_BOX(tile, map, 0, filled);
    if (FENCES == RELEASE)
        LOAD_BOX(tile, map, 0, filled); // ERROR: async-race has not acquired it since
    if (FENCES == NEITHER)
        LOAD_BOX(tile, map, 0, filled); // ERROR: async-race no tensor-map fence has released it
    WAIT(filled, 0);
}

template <bool HAS_CHANGED> __global__ void use_hosts_map(const CUtensorMap *map)
{
    TILE(tile);
    MBARRIER(filled, 1);
    EXPECT_BYTES(filled, TILE_BYTES);
    if (HAS_CHANGED)
        LOAD_BOX(tile, map, 0, filled); // ERROR: async-race has changed since an earlier launch
    else
        LOAD_BOX(tile, map, 0, filled); // WARNING: async-race __grid_constant__
    WAIT(filled, 0);
}

static void maps(int *row, int *other_row)
{
    Buffer<CUtensorMap> on_card(1);
    CUtensorMap first = map_of_row(row, THREADS), second = map_of_row(other_row, THREADS);
    cuuint64_t extents[] = {10, 10}, stride = 40;
    cuuint32_t box[] = {4, 4}, steps[] = {1, 1};

    OK(cudaMemcpy(on_card, &first, sizeof first, cudaMemcpyHostToDevice));
    use_hosts_map<false><<<1, 1>>>(on_card);
    OK(cudaMemcpy(on_card, &second, sizeof second, cudaMemcpyHostToDevice));
    use_hosts_map<true><<<1, 1>>>(on_card);
    change_map<BOTH><<<1, 1>>>(on_card, row);
    change_map<RELEASE><<<1, 1>>>(on_card, other_row);
    change_map<NEITHER><<<1, 1>>>(on_card, row);
    RETURNS(CUDA_ERROR_INVALID_VALUE, cuTensorMapEncodeTiled(&first, CU_TENSOR_MAP_DATA_TYPE_INT32, 2, row, extents, &stride, box, steps, {}, {}, {}, {})); // FINDING: launch-config multiple of 16
}

int main()
{
    Numbers in(2 * THREADS);
    Buffer<int> out(4 * THREADS), one_tile(THREADS), unset(8, true);

    sync_instead_of_waiting<<<1, THREADS>>>(in, out);
    refill_under_readers<<<1, THREADS>>>(in, out);
    refill_over_stores<<<1, THREADS>>>(in, out);
    fence_the_wrong_space<<<1, THREADS>>>(in, out);
    fence_in_one_thread<true><<<1, THREADS>>>(out);
    fence_in_one_thread<false><<<1, THREADS>>>(out);
    read_back<true><<<1, THREADS>>>(out, one_tile);
    read_back<false><<<1, THREADS>>>(out, one_tile);
    store_from_two_stages<1><<<1, THREADS>>>(out);
    store_from_two_stages<2><<<1, THREADS>>>(out);
    store_one_tile_twice<<<2, THREADS>>>(out);
    leave_a_load<<<1, THREADS>>>(in);
    count_only_what_is_inside<<<1, THREADS>>>(map_of_row(in, 100), out);
    load_past_the_end<<<1, THREADS>>>(one_tile);
    map_more_than_the_buffer<<<1, THREADS>>>(map_of_row(one_tile, 2 * THREADS));
    load_what_nothing_wrote<<<1, THREADS>>>(map_of_row(unset, 8), out);
    maps(in, out);
    OK(cudaDeviceSynchronize());
}
