// Launches, caches, memory and atomics, each pressed alone. The estimate's constants for them are
// the slopes and the offsets of these times.
#include "../cases.cuh"

#include <numeric>

constexpr size_t MB = 1 << 20;

__device__ unsigned scramble(unsigned x)
{
    x *= 0x9e3779b1;
    return (x ^ x >> 15) * 0x85ebca6b;
}

__device__ unsigned thread_number()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

__global__ void nothing()
{
}

template <int LENGTH> __global__ void straight_code(float *out, float y)
{
    float a = threadIdx.x, b = y;
#pragma unroll
    for (int i = 0; i < LENGTH / 2; i++)
        a = fmaf(a, y, 1), b = fmaf(b, y, 2);
    out[threadIdx.x] = a + b;
}

__global__ void chase(const unsigned *next, int steps, unsigned *out)
{
    unsigned at = 0;
    for (int i = 0; i < steps; i++)
        at = next[at];
    *out = at;
}

__global__ void chase_atomics(unsigned *out, int steps)
{
    unsigned at = threadIdx.x;
    for (int i = 0; i < steps; i++)
        at = atomicAdd(out + at % 2, 2);
}

template <class T> __global__ void read_once(const T *in, size_t stride, float *out)
{
    T value = in[thread_number() * stride];
    if (std::is_same_v<T, float> ? *(float *)&value < 0
                                 : ((float *)&value)[0] + ((float *)&value)[sizeof(T) / 4 - 1] < 0)
        *out = 1;
}

template <class T> __global__ void write_once(T *out, size_t stride, T value)
{
    out[thread_number() * stride] = value;
}

template <class T> __global__ void copy_once(const T *in, T *out)
{
    out[thread_number()] = in[thread_number()];
}

// Lanes lie `stride` elements apart, or anywhere if that is zero, in a table of `size`. Each warp
// goes to a random place in each round.
__device__ unsigned place(int round, unsigned stride, unsigned size)
{
    if (!stride)
        return __umulhi(scramble(thread_number() + round * 0x1000193), size);
    unsigned first =
        __umulhi(scramble(thread_number() / 32 + round * 0x1000193), size / stride / 32);
    return (first * 32 + threadIdx.x % 32) * stride;
}

template <class T, bool IS_RANDOM>
__global__ void read_around(const T *in, unsigned stride, unsigned size, int rounds, float *out)
{
    float sum = 0;
#pragma unroll 8
    for (int round = 0; round < rounds; round++) {
        T value = in[place(round, IS_RANDOM ? 0 : stride | !stride, size)];
        for (int part = 0; part < sizeof(T) / 4; part++)
            sum += ((float *)&value)[part];
    }
    out[thread_number()] = sum;
}

// With next to no arithmetic, for the rate of the L1 cache itself.
template <class T> __global__ void read_near(const T *in, unsigned stride, int rounds, float *out)
{
    float sum = 0;
    for (int round = 0; round < rounds; round++) {
        const T *first = in + threadIdx.x % 32 * stride + round % 2 * 32;
#pragma unroll
        for (int i = 0; i < 16; i++) {
            T value = first[i * 128];
            sum += ((float *)&value)[0] * ((float *)&value)[sizeof(T) / 4 - 1];
        }
    }
    out[thread_number()] = sum;
}

__global__ void write_around(float *out, unsigned stride, unsigned size, int rounds)
{
    for (int round = 0; round < rounds; round++)
        out[place(round, stride, size)] = 1;
}

template <class T> __global__ void add_around(T *out, unsigned stride, unsigned size, int rounds)
{
    for (int round = 0; round < rounds; round++)
        atomicAdd(out + place(round, stride, size), T(1));
}

// The first `lanes` of each warp add at one address.
template <class T> __global__ void add_at_one(T *out, int lanes, unsigned zero)
{
    if (threadIdx.x % 32 < lanes)
        atomicAdd(out + (threadIdx.x & zero), T(1));
}

template <class T> __global__ void add_at_known(T *out, const T *in)
{
    atomicAdd(out, in ? in[thread_number()] : T(threadIdx.x % 2));
}

__global__ void read_texture(cudaTextureObject_t texture, int rounds, float *out)
{
    float sum = 0;
    for (int round = 0; round < rounds; round++)
        sum += tex1Dfetch<float>(texture, threadIdx.x + round % 64 * 32);
    out[thread_number()] = sum;
}

static void probe_launches(Array<float> &out)
{
    for (int threads : {32, 128, 256, 512, 1024})
        for (int blocks : {1, 132, 2048, 65536})
            CASE(numbered("empty", threads) + numbered("/blocks", blocks), "launch", out,
                 nothing<<<blocks, threads>>>());
    CASE("code/16", "launch", out, straight_code<16><<<1, 32>>>(out, 0.5f));
    CASE("code/512", "launch", out, straight_code<512><<<1, 32>>>(out, 0.5f));
    CASE("code/4096", "launch", out, straight_code<4096><<<1, 32>>>(out, 0.5f));
    CASE("code/4096everywhere", "launch", out, straight_code<4096><<<132, 32>>>(out, 0.5f));
}

static void probe_latencies()
{
    Array<unsigned> out(2);

    for (size_t lines : {64, 4096, 1 << 20}) {
        std::vector<unsigned> order(lines), next(lines * 32);
        std::iota(order.begin(), order.end(), 0);
        for (size_t i = lines - 1; i > 0; i--)
            std::swap(order[i], order[random_bits() % i]);
        for (size_t i = 0; i < lines; i++)
            next[i * 32] = order[i] * 32;
        Array<unsigned> links(next);
        for (int steps : {1, 16, 4096, 16384})
            CASE(numbered("chase", lines) + numbered("/steps", steps), "latency", out,
                 chase<<<1, 1>>>(links, steps, out));
    }
    CASE("chase_atomics/4096", "latency", out, chase_atomics<<<1, 1>>>(out, 4096));
}

static void probe_streams(Array<float> &in, Array<float> &out)
{
    for (size_t size : {1, 4, 16, 32, 64, 256}) {
        unsigned blocks = size * MB / 4 / 256;
        float4 *wide_in = (float4 *)in.at, *wide_out = (float4 *)out.at;
        CASE(numbered("read", size) + "/4", "memory", out,
             read_once<<<blocks, 256>>>(in.at, 1, out));
        CASE(numbered("read", size) + "/16", "memory", out,
             read_once<<<blocks / 4, 256>>>(wide_in, 1, out));
        CASE(numbered("write", size) + "/16", "memory", out,
             write_once<<<blocks / 4, 256>>>(wide_out, 1, float4{1, 2, 3, 4}));
        CASE(numbered("copy", size) + "/4", "memory", out,
             copy_once<<<blocks, 256>>>(in.at, out.at));
        CASE(numbered("copy", size) + "/16", "memory", out,
             copy_once<<<blocks / 4, 256>>>(wide_in, wide_out));
    }
    for (size_t size : {16, 256})
        for (size_t stride : {2, 8, 16, 32, 64, 256}) {
            unsigned blocks = size * MB / 4 / stride / 256;
            CASE(numbered("strided_read", size) + numbered("/", stride), "memory", out,
                 read_once<<<blocks, 256>>>(in.at, stride, out));
            CASE(numbered("strided_write", size) + numbered("/", stride), "memory", out,
                 write_once<<<blocks, 256>>>(out.at, stride, 1.0f));
        }
}

static void probe_caches(Array<float> &in, Array<float> &out)
{
    for (unsigned stride : {0, 1, 2, 4, 8, 16, 32, 33})
        CASE(numbered("l1_stride", stride) + "/4", "memory", out,
             read_near<<<264, 1024>>>(in.at, stride, 32, out));
    for (unsigned stride : {0, 1, 2}) {
        CASE(numbered("l1_stride", stride) + "/8", "memory", out,
             read_near<<<264, 1024>>>((float2 *)in.at, stride, 32, out));
        CASE(numbered("l1_stride", stride) + "/16", "memory", out,
             read_near<<<264, 1024>>>((float4 *)in.at, stride, 32, out));
    }
    for (unsigned kb : {1, 16, 128, 256, 1024, 8192, 16384, 24576, 32768, 49152, 65536, 262144}) {
        CASE(numbered("gather", kb) + "/words", "memory", out,
             read_around<float, true><<<264, 1024>>>(in.at, 0, kb * 256, 64, out));
        CASE(numbered("gather", kb) + "/rows", "memory", out,
             read_around<float4, false><<<264, 1024>>>((float4 *)in.at, 1, kb * 64, 128, out));
        CASE(numbered("scatter", kb) + "/words", "memory", out,
             write_around<<<264, 1024>>>(out, 0, kb * 256, 32));
    }
    for (unsigned stride : {1, 2, 8, 16, 32}) {
        CASE(numbered("l2_read/stride", stride), "memory", out,
             read_around<float, false><<<264, 1024>>>(in.at, stride, 2 * MB, 128, out));
        CASE(numbered("l2_write/stride", stride), "memory", out,
             write_around<<<264, 1024>>>(out, stride, 2 * MB, 64));
    }
    for (int blocks : {1, 16, 64}) {
        CASE(numbered("few", blocks) + "/l2", "memory", out,
             read_around<float4, false><<<blocks, 1024>>>((float4 *)in.at, 1, MB / 8, 1024, out));
        CASE(numbered("few", blocks) + "/dram", "memory", out,
             read_around<float4, false><<<blocks, 1024>>>((float4 *)in.at, 1, 16 * MB, 128, out));
        CASE(numbered("few", blocks) + "/gather", "memory", out,
             read_around<float, true><<<blocks, 1024>>>(in.at, 0, MB / 2, 256, out));
        CASE(numbered("few", blocks) + "/write", "memory", out,
             write_around<<<blocks, 1024>>>(out, 1, MB, 1024));
        CASE(numbered("few", blocks) + "/scatter", "memory", out,
             write_around<<<blocks, 1024>>>(out, 0, MB, 128));
    }
    cudaResourceDesc resource = {cudaResourceTypeLinear};
    cudaTextureDesc description = {};
    cudaTextureObject_t texture;
    resource.res.linear = {in.at, cudaCreateChannelDesc<float>(), MB};
    OK(cudaCreateTextureObject(&texture, &resource, &description, nullptr));
    CASE("texture/rate", "memory", out, read_texture<<<264, 1024>>>(texture, 256, out));
    OK(cudaDestroyTextureObject(texture));
}

template <class T> void probe_atomics(const std::string &type)
{
    Array<T> out(16 * MB), in(MB, [](size_t) { return random_bits() % 2; });

    for (int lanes : {1, 32})
        CASE("one_" + type + numbered("/lanes", lanes), "atomic", out,
             add_at_one<<<2048, 256>>>(out.at, lanes, 0));
    CASE("one_" + type + "/known", "atomic", out, add_at_known<<<2048, 256>>>(out.at, in.at));
    for (unsigned size : {4, 32, 256, 4096, 65536, 1 << 20, 1 << 24})
        CASE("bins_" + type + numbered("/", size), "atomic", out,
             add_around<<<264, 1024>>>(out.at, 0, size, 8));
    for (unsigned size : {32, 256, 4096, 1 << 20})
        CASE("rows_" + type + numbered("/", size), "atomic", out,
             add_around<<<264, 1024>>>(out.at, 1, size, 32));
}

void run_cases()
{
    Array<float> small(1024), in(64 * MB, random_unit), out(64 * MB);

    probe_launches(small);
    probe_latencies();
    probe_streams(in, out);
    probe_caches(in, out);
    probe_atomics<unsigned>("u32");
    probe_atomics<float>("f32");
    probe_atomics<double>("f64");
}
