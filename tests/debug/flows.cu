// Kernels whose results come from known elements, by each way that a value can travel.
#include <cooperative_groups.h>
#include <cstdio>
#include <cuda/barrier>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <initializer_list>
#include <mma.h>

struct Particle {
    float3 position;
    float mass;
};

struct View {
    int rows;
    const float *data;
};

__constant__ float weights[3] = {1, 2, 3};

__global__ void count_up(float *out)
{
    out[blockIdx.x * blockDim.x + threadIdx.x] = blockIdx.x * blockDim.x + threadIdx.x; // count_up
}

__global__ void shuffled(const float *in, float *out)
{
    float sum = in[2 * threadIdx.x]; // shuffled's load
    for (int step = 4; step; step /= 2)
        sum += __shfl_down_sync(~0u, sum, step, 8);
    if (threadIdx.x % 8 == 0) // shuffled's test
        out[threadIdx.x / 8] = sum;
}

__global__ void total(const float *in, float *out)
{
    atomicAdd(out, in[blockIdx.x * blockDim.x + threadIdx.x]);
}

__global__ void gathered(const float *in, const int *indices, float *out)
{
    out[threadIdx.x] = in[indices[threadIdx.x]] * weights[threadIdx.x % 3];
}

__global__ void in_place(float *values)
{
    values[threadIdx.x] = 2 * values[threadIdx.x] + values[threadIdx.x + 32];
}

__global__ void accumulated(const float *in, float *out)
{
    out[threadIdx.x] = 0;
    for (int i = 0; i < 5; i++)
        out[threadIdx.x] += in[threadIdx.x + 10 * i];
}

__global__ void halves(const half *in, half *out)
{
    uint4 packed = ((const uint4 *)in)[threadIdx.x];
    half2 *pairs = (half2 *)&packed;
    pairs[0] = __hadd2(pairs[0], __lowhigh2highlow(pairs[3]));
    ((uint4 *)out)[threadIdx.x] = packed;
}

__global__ void bytes(const unsigned char *in, unsigned char *out)
{
    unsigned word = ((const unsigned *)in)[threadIdx.x];
    ((unsigned *)out)[threadIdx.x] =
        __byte_perm(word, 0, 0x0123) & 0xffffff | word << 8 >> 24 << 24;
}

__global__ void members(const Particle *particles, View view, float *out)
{
    out[threadIdx.x] = particles[threadIdx.x].mass + particles[threadIdx.x + 1].mass + view.data[7];
}

__global__ void voted(const float *in, int *out)
{
    int in_block = __syncthreads_count(in[threadIdx.x] > 5);
    out[threadIdx.x] =
        threadIdx.x % 2 ? in_block : __popc(__ballot_sync(0x55555555, in[threadIdx.x + 100] > 5));
}

__global__ void tensor_cores(const half *a, const half *b, float *out)
{
    using namespace nvcuda::wmma;
    fragment<matrix_a, 16, 16, 16, half, row_major> left;
    fragment<matrix_b, 16, 16, 16, half, row_major> right;
    fragment<accumulator, 16, 16, 16, float> sum;
    fill_fragment(sum, 0);
    for (int k = 0; k < 32; k += 16) {
        load_matrix_sync(left, a + k, 32);
        load_matrix_sync(right, b + 16 * k, 16);
        mma_sync(sum, left, right, sum);
    }
    store_matrix_sync(out, sum, 16, mem_row_major);
}

// The operands come through cp.async and ldmatrix, B's transposed; the result is in halves.
__global__ void fragments(const half *a, const half *b, half *out)
{
    __shared__ __align__(16) half left[16][16], right[16][8];
    unsigned lane = threadIdx.x, x[4], y[2], d[2] = {};
    __pipeline_memcpy_async(&left[lane / 2][lane % 2 * 8], a + 8 * lane, 16);
    __pipeline_memcpy_async(&right[lane / 2][lane % 2 * 4], b + 4 * lane, 8);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncwarp();
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(x[0]), "=r"(x[1]), "=r"(x[2]), "=r"(x[3])
                 : "l"(__cvta_generic_to_shared(&left[lane % 16][lane / 16 * 8])));
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0, %1}, [%2];"
                 : "=r"(y[0]), "=r"(y[1])
                 : "l"(__cvta_generic_to_shared(right[lane % 16])));
    asm("mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%0, %1}, {%2, %3, %4, %5}, {%6, %7}, "
        "{%0, %1};"
        : "+r"(d[0]), "+r"(d[1])
        : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(y[0]), "r"(y[1]));
    ((unsigned *)out)[lane] = d[0];
    ((unsigned *)out)[32 + lane] = d[1];
}

// Both operands are copied in bulk, as cores of 8 x 8 that follow each other along k first.
__global__ void warpgroup(const half *a, const half *b, float *out)
{
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    __shared__ __align__(128) half left[64 * 16], right[8 * 16];
#pragma nv_diag_suppress static_var_with_dynamic_init
    __shared__ cuda::barrier<cuda::thread_scope_block> landed;
    unsigned t = threadIdx.x;
    float d[4] = {};
    if (t == 0) {
        init(&landed, blockDim.x);
        asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
        cuda::memcpy_async(left, a, cuda::aligned_size_t<16>(sizeof left), landed);
        cuda::memcpy_async(right, b, cuda::aligned_size_t<16>(sizeof right), landed);
    }
    __syncthreads();
    landed.arrive_and_wait();
    unsigned long long strides = 8ull << 16 | 16ull << 32;
    asm volatile("{ .reg .pred p; setp.eq.s32 p, 0, 0; wgmma.fence.sync.aligned;\n"
                 "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %5, p, "
                 "1, 1, 0, 0;\n"
                 "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; }"
                 : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
                 : "l"(__cvta_generic_to_shared(left) % 0x40000 / 16 | strides),
                   "l"(__cvta_generic_to_shared(right) % 0x40000 / 16 | strides)
                 : "memory");
    for (int i = 0; i < 4; i++)
        out[(t / 32 * 16 + t % 32 / 4 + i / 2 * 8) * 8 + t % 4 * 2 + i % 2] = d[i];
#endif
}

__global__ void __cluster_dims__(2) neighbours(const float *in, float *out)
{
    __shared__ float own[32];
    auto cluster = cooperative_groups::this_cluster();
    own[threadIdx.x] = in[32 * blockIdx.x + threadIdx.x];
    cluster.sync();
    out[32 * blockIdx.x + threadIdx.x] =
        cluster.map_shared_rank(own, blockIdx.x % 2 ^ 1)[threadIdx.x];
    cluster.sync(); // neighbours' end
}

__global__ void across_grid(const float *in, float *middle, float *out)
{
    int i = 32 * blockIdx.x + threadIdx.x;
    middle[i] = in[i] + 1;
    cooperative_groups::this_grid().sync();
    out[i] = middle[127 - i];
}

__global__ void through_table(float **rows, float *out)
{
    out[threadIdx.x] = rows[threadIdx.x][4];
}

__device__ const float *kept;

__global__ void through_variable(float *out)
{
    out[threadIdx.x] = kept[threadIdx.x + 9];
}

__global__ void from_freed(const float *in, float *out)
{
    out[600] = in[0] + in[1];
}

__global__ void talks(float *out)
{
    if (threadIdx.x + blockIdx.x == 0)
        printf("said once\n");
    atomicAdd(out, 1);
}

__global__ void allocates(float *out)
{
    float *own = (float *)malloc(16);
    out[threadIdx.x] = own != nullptr;
    free(own);
}

// Where it reads depends on what it later overwrites.
__global__ void chase(int *links, const float *in, float *out)
{
    out[threadIdx.x] = in[links[threadIdx.x]];
    links[threadIdx.x] += 7;
}

__global__ void last(const float *in, float *out, const float *copy, const int *links)
{
    out[threadIdx.x + 512] = in[threadIdx.x];
}

template <class T> T *buffer(int count)
{
    T *made;
    cudaMalloc(&made, count * sizeof(T));
    cudaMemset(made, 0, count * sizeof(T)); // the fill
    return made;
}

int main()
{
    float *in = buffer<float>(1024), *out = buffer<float>(1024), *middle = buffer<float>(1024), sum;
    half *a = buffer<half>(1024), *b = buffer<half>(1024);
    int *indices = buffer<int>(32), chosen[32];
    for (int i = 0; i < 32; i++)
        chosen[i] = i * i;
    cudaMemcpy(indices, chosen, sizeof chosen, cudaMemcpyDefault);
    float **table = buffer<float *>(2), *rows[] = {middle, in}, *brief = buffer<float>(2);
    cudaMemcpy(table, rows, sizeof rows, cudaMemcpyDefault);
    void *arguments[] = {&in, &middle, &out};

    count_up<<<4, 256>>>(in);
    shuffled<<<1, 32>>>(in, out);
    cudaMemset(out, 0, 4);
    total<<<5, 64>>>(in, out);
    gathered<<<1, 32>>>(in, indices, out);
    in_place<<<1, 32>>>(out);
    accumulated<<<1, 8>>>(in, out);
    halves<<<1, 32>>>(a, b);
    bytes<<<1, 32>>>((unsigned char *)a, (unsigned char *)b);
    members<<<1, 32>>>((Particle *)in, View{1, middle}, out);
    voted<<<1, 64>>>(in, (int *)out);
    tensor_cores<<<1, 32>>>(a, b, out);
    fragments<<<1, 32>>>(a, b, (half *)out);
    warpgroup<<<1, 128>>>(a, b, out);
    neighbours<<<4, 32>>>(in, out);
    cudaLaunchCooperativeKernel((void *)across_grid, 4, 32, arguments);
    through_table<<<1, 2>>>(table, out);
    cudaMemcpyToSymbol(kept, &in, sizeof in);
    through_variable<<<1, 2>>>(out);
    from_freed<<<1, 1>>>(brief, out);
    cudaFree(brief);
    allocates<<<1, 32>>>(middle);
    cudaMemset(middle, 0, 4);
    talks<<<2, 32>>>(middle);
    cudaMemcpy(&sum, middle, 4, cudaMemcpyDefault);
    chase<<<1, 8>>>(indices, in, out);
    cudaMemcpy(middle + 100, out + 2, 16, cudaMemcpyDefault); // the copy
    last<<<1, 32>>>(in, out, middle, indices);
    printf("%g, %s\n", sum, cudaGetErrorName(cudaDeviceSynchronize()));
    for (void *each : {(void *)in, (void *)out, (void *)middle, (void *)a, (void *)b,
                       (void *)indices, (void *)table})
        cudaFree(each);
}
