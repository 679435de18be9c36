// Undefined values on their way through global memory, host memory and matrices. Each faulty kernel
// has a twin that differs in little, and is right.
// RUN: check
// RUN: check -G
// clang-format off
#include "buffers.cuh"

#include <mma.h>

using namespace nvcuda;

template <class T> static void download(const T *from, size_t count)
{
    static char host[4096];
    OK(cudaMemcpy(host, from, count * sizeof(T), cudaMemcpyDeviceToHost));
}

template <class T> struct Padded : Buffer<T> {
    Padded(size_t used, size_t count) : Buffer<T>(count, true)
    {
        OK(cudaMemset(this->data, 0, used * sizeof(T)));
    }
};

__global__ void square_with_padding(const float *in, float *out)
{
    out[threadIdx.x] = in[threadIdx.x] * in[threadIdx.x];
}

__global__ void square_too_many(const float *in, float *out)
{
    out[threadIdx.x] = 3 * in[threadIdx.x]; // ERROR: uninitialized element 100 of a 128-element buffer allocated at buffers.cuh:10, which nothing has written, and a result computed from it reaches the host
}

__global__ void make_indices(const int *in, int *out)
{
    out[threadIdx.x] = in[threadIdx.x] % 4; // ERROR: uninitialized decides an address
}

__global__ void look_up(const int *indices, const int *table, int *out)
{
    out[threadIdx.x] = table[indices[threadIdx.x]]; // NOTE: use
}

__global__ void copy_a_tile(int *out)
{
    __shared__ int tile[128];
    if (threadIdx.x < 127)
        tile[threadIdx.x] = 1;
    __syncthreads();
    out[threadIdx.x] = tile[threadIdx.x]; // ERROR: uninitialized the value reaches the host
}

struct Mixed {
    int key;
    double value;
    short tag;
};

__global__ void retag(const Mixed *in, Mixed *out)
{
    Mixed item = in[threadIdx.x];
    item.tag = item.key;
    out[threadIdx.x] = item;
}

__global__ void copy_structs(Mixed *first, Mixed *second)
{
    first[threadIdx.x].key = threadIdx.x;
    first[threadIdx.x].value = 1;
    __syncthreads();
    memcpy(second + threadIdx.x, first + 31 - threadIdx.x, sizeof(Mixed));
}

__global__ void overwritten_unread(const int *in, int *out)
{
    out[threadIdx.x] = in[threadIdx.x] + 1; // WARNING: uninitialized reaches global memory
}

__global__ void set_every_bit(unsigned *mask, int *count)
{
    if (threadIdx.x % 3)
        atomicOr(mask, 1u << threadIdx.x);
    else
        atomicAnd(mask, ~(1u << threadIdx.x));
    __syncthreads();
    *count = __popc(*mask & ((1u << blockDim.x) - 1));
}

__global__ void set_some_bits(unsigned *mask)
{
    if (threadIdx.x % 3)
        atomicOr(mask, 1u << threadIdx.x); // ERROR: uninitialized reaches the host
}

__global__ void test_a_set_bit(unsigned *word, int *out, unsigned bit)
{
    *word |= bit;
    __syncthreads();
    if (*(volatile unsigned *)word & bit)
        atomicAdd(out, 1);
    *word = 0;
}

__global__ void test_another_bit(unsigned *word, int *out, unsigned bit)
{
    *word |= bit; // ERROR: uninitialized decides a branch
    __syncthreads();
    if (*(volatile unsigned *)word & 2 * bit)
        atomicAdd(out, 1);
}

__global__ void scan_with_unset_lanes(const int *in, int *out)
{
    int own = in[threadIdx.x], sum = own;
    for (int step = 1; step < 32; step *= 2) {
        int other = __shfl_up_sync(~0u, sum, step);
        sum += threadIdx.x >= step ? other : 0;
    }
    out[threadIdx.x] = sum - own;
}

__global__ void set_on_one_path(const int *keys, int *out)
{
    int found;
    asm volatile("{ .reg .pred p; setp.ne.s32 p, %1, 0; @p mov.s32 %0, 1; }" : "=r"(found) : "r"(*keys));
    *out = found * 3; // ERROR: uninitialized a variable that has not been set
}

__global__ void vote(const int *in, int *out)
{
    bool is_zero = in[threadIdx.x] == 0;
    out[0] = __any_sync(~0u, is_zero);
    out[1] = __ballot_sync(~0u, is_zero) & 0xff;
}

__global__ void vote_on_all(const int *in, int *out)
{
    *out = __all_sync(~0u, in[threadIdx.x] == 0); // ERROR: uninitialized
}

// Unset rows of A spoil only those rows of the product, but an unset row of B spoils them all.
__device__ void multiply(wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> a, wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> b, float *out)
{
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> c;
    wmma::fill_fragment(c, 0.0f);
    wmma::mma_sync(c, a, b, c);
    wmma::store_matrix_sync(out, c, 16, wmma::mem_row_major);
}

__global__ void pad_the_rows(const half *padded, const half *whole, float *out)
{
    wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> a;
    wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> b;
    wmma::load_matrix_sync(a, padded, 16);
    wmma::load_matrix_sync(b, whole, 16);
    multiply(a, b, out);
}

__global__ void pad_the_depth(const half *padded, const half *whole, float *out)
{
    wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> a;
    wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> b;
    wmma::load_matrix_sync(a, whole, 16);
    wmma::load_matrix_sync(b, padded, 16); // ERROR: uninitialized
    multiply(a, b, out);
}

// The last row is unset, so after the transposition each fourth lane has an unset upper half.
__global__ void load_rows(unsigned *out, unsigned *spoilt)
{
    __shared__ __align__(16) short square[8][8];
    unsigned row = __cvta_generic_to_shared(square[threadIdx.x % 8]), first, second;
    for (int i = threadIdx.x; i < 56; i += 32)
        square[i / 8][i % 8] = i;
    __syncwarp();
    asm volatile("ldmatrix.sync.aligned.m8n8.x1.trans.shared.b16 {%0}, [%1];" : "=r"(first) : "r"(row));
    out[threadIdx.x] = 3 * (threadIdx.x % 4 == 3 ? first & 0xffff : first);
    asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(second) : "r"(row)); // ERROR: uninitialized
    spoilt[threadIdx.x] = 3 * (threadIdx.x % 4 == 3 ? second & 0xffff : second);
}

__global__ void write_some(int *values)
{
    values[threadIdx.x] = 1;
}

__global__ void double_written(int *values)
{
    values[threadIdx.x] *= 2;
}

__global__ void double_managed(int *values)
{
    values[threadIdx.x] *= 2; // ERROR: uninitialized element 24 of a 64-element managed buffer
}

__global__ void double_managed_padding(int *values)
{
    values[threadIdx.x] *= 2; // WARNING: uninitialized may be padding
}

__global__ void sum_uploaded(const int *values, int *total)
{
    atomicAdd(total, values[threadIdx.x]); // ERROR: uninitialized element 40
}

static void in_global_memory()
{
    Buffer<float> squares(128, true), copy(128, true);
    Buffer<int> numbers(128, true), table(4), out(128);
    Buffer<Mixed> structs(32, true);

    square_with_padding<<<1, 128>>>(Padded<float>(100, 128), squares);
    download<float>(squares, 100);
    square_too_many<<<1, 128>>>(Padded<float>(100, 128), squares);
    OK(cudaMemcpy(copy, squares, 128 * sizeof(float), cudaMemcpyDeviceToDevice));
    download<float>(copy, 101);
    make_indices<<<1, 32>>>(Padded<int>(31, 32), numbers);
    look_up<<<1, 32>>>(numbers, table, out);
    copy_a_tile<<<1, 128>>>(out);
    download<int>(out, 128);
    copy_structs<<<1, 32>>>(Buffer<Mixed>(32, true), structs);
    download<Mixed>(structs, 32);
    download<Mixed>(structs, 1);
    Buffer<Mixed> retagged(32, true);
    retag<<<1, 32>>>(structs, retagged);
    download<Mixed>(retagged, 32);
    int host[128];
    OK(cudaMemcpy(host, Padded<int>(96, 100), 96 * sizeof(int), cudaMemcpyDeviceToHost));
    OK(cudaMemcpy(host, Padded<int>(96, 100), 100 * sizeof(int), cudaMemcpyDeviceToHost)); // ERROR: uninitialized 16 bytes that nothing has written, from byte 384
    OK(cudaMemcpy(host, Padded<int>(30, 100), 100 * sizeof(int), cudaMemcpyDeviceToHost)); // WARNING: uninitialized may not use them
    overwritten_unread<<<1, 128>>>(Buffer<int>(128, true), out);
    OK(cudaMemset(out, 0, 128 * sizeof(int)));
}

static void by_the_bit_and_the_lane()
{
    Buffer<unsigned> mask(1, true), other(1, true), words(32), spoilt(32);
    Buffer<int> out(32);
    Buffer<float> product(256);

    set_every_bit<<<1, 21>>>(mask, out);
    EXPECT(out.at(0) == 14);
    download<unsigned>(mask, 1);
    set_some_bits<<<1, 21>>>(other);
    download<unsigned>(other, 1);
    test_a_set_bit<<<1, 1>>>(Buffer<unsigned>(1, true), out, 4);
    test_another_bit<<<1, 1>>>(Buffer<unsigned>(1, true), out, 4);
    scan_with_unset_lanes<<<1, 32>>>(Padded<int>(24, 32), out);
    download<int>(out, 25);
    set_on_one_path<<<1, 1>>>(Buffer<int>(1), out);
    download<int>(out, 1);
    vote<<<1, 32>>>(Padded<int>(8, 32), out);
    download<int>(out, 2);
    vote_on_all<<<1, 32>>>(Padded<int>(8, 32), out);
    download<int>(out, 1);
    pad_the_rows<<<1, 32>>>(Padded<half>(13 * 16, 256), Buffer<half>(256), product);
    download<float>(product, 13 * 16);
    pad_the_depth<<<1, 32>>>(Padded<half>(13 * 16, 256), Buffer<half>(256), product);
    download<float>(product, 1);
    load_rows<<<1, 32>>>(words, spoilt);
    download<unsigned>(words, 32);
    download<unsigned>(spoilt, 32);
}

static void in_host_memory()
{
    Buffer<int> uploaded(64, true), total(1);
    int *managed, *pinned;

    OK(cudaMallocManaged(&managed, 64 * sizeof(int)));
    write_some<<<1, 16>>>(managed);
    OK(cudaDeviceSynchronize());
    memset(managed + 16, 0, 8 * sizeof(int));
    double_written<<<1, 24>>>(managed);
    double_managed<<<1, 64>>>(managed);
    OK(cudaFree(managed));
    OK(cudaMallocManaged(&managed, 64 * sizeof(int)));
    write_some<<<1, 60>>>(managed);
    double_managed_padding<<<1, 64>>>(managed);
    OK(cudaFree(managed));
    OK(cudaMallocHost(&pinned, 64 * sizeof(int)));
    memset(pinned, 0, 40 * sizeof(int));
    OK(cudaMemcpy(uploaded, pinned, 64 * sizeof(int), cudaMemcpyHostToDevice));
    sum_uploaded<<<1, 64>>>(uploaded, total);
    download<int>(total, 1);
    OK(cudaFreeHost(pinned));
}

int main()
{
    in_global_memory();
    by_the_bit_and_the_lane();
    in_host_memory();
}
