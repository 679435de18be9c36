// Machine learning without tensor cores: norms, attention, convolution, optimisers and trees.
#include "../cases.cuh"
#include <cuda_fp16.h>

__device__ float warp_sum(float value)
{
    for (int step = 16; step; step /= 2)
        value += __shfl_xor_sync(~0u, value, step);
    return value;
}

__device__ float warp_max(float value)
{
    for (int step = 16; step; step /= 2)
        value = fmaxf(value, __shfl_xor_sync(~0u, value, step));
    return value;
}

__global__ void rms_norm_tree(const float *in, const float *gain, float *out, int width)
{
    __shared__ float partial[256];
    int start = blockIdx.x * width;
    float sum = 0;
    for (int i = threadIdx.x; i < width; i += 256)
        sum += in[start + i] * in[start + i];
    partial[threadIdx.x] = sum;
    __syncthreads();
    for (int step = 128; step; step /= 2) {
        if (threadIdx.x < step)
            partial[threadIdx.x] += partial[threadIdx.x + step];
        __syncthreads();
    }
    float scale = rsqrtf(partial[0] / width + 1e-5f);
    for (int i = threadIdx.x; i < width; i += 256)
        out[start + i] = in[start + i] * scale * gain[i];
}

// A warp holds a row of 1024 in registers.
__global__ void rms_norm_registers(const float4 *in, const float4 *gain, float4 *out)
{
    int lane = threadIdx.x % 32, start = (blockIdx.x * blockDim.x + threadIdx.x) / 32 * 256 + lane;
    float4 row[8];
    float sum = 0;
    for (int i = 0; i < 8; i++) {
        float4 v = row[i] = in[start + 32 * i];
        sum += v.x * v.x + v.y * v.y + v.z * v.z + v.w * v.w;
    }
    float scale = rsqrtf(warp_sum(sum) / 1024 + 1e-5f);
    for (int i = 0; i < 8; i++) {
        float4 v = row[i], g = gain[lane + 32 * i];
        out[start + 32 * i] = {v.x * scale * g.x, v.y * scale * g.y, v.z * scale * g.z,
                               v.w * scale * g.w};
    }
}

__global__ void softmax_by_thread(const float *in, float *out, int width)
{
    int start = (blockIdx.x * blockDim.x + threadIdx.x) * width;
    float peak = -INFINITY, sum = 0;
    for (int i = 0; i < width; i++)
        peak = fmaxf(peak, in[start + i]);
    for (int i = 0; i < width; i++)
        sum += expf(in[start + i] - peak);
    for (int i = 0; i < width; i++)
        out[start + i] = expf(in[start + i] - peak) / sum;
}

__global__ void softmax_online(const float *in, float *out, int width)
{
    int lane = threadIdx.x % 32, start = (blockIdx.x * blockDim.x + threadIdx.x) / 32 * width;
    float peak = -INFINITY, sum = 0;
    for (int i = lane; i < width; i += 32) {
        float value = in[start + i], higher = fmaxf(peak, value);
        sum = sum * __expf(peak - higher) + __expf(value - higher);
        peak = higher;
    }
    float row_peak = warp_max(peak), scale = 1 / warp_sum(sum * __expf(peak - row_peak));
    for (int i = lane; i < width; i += 32)
        out[start + i] = __expf(in[start + i] - row_peak) * scale;
}

// One query to a block, against a cache of keys and values that are 64 wide.
__global__ void decode_attention(const float2 *queries, const half2 *keys, const half2 *values,
                                 float2 *out, int length)
{
    __shared__ float4 partial[32][32];
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32, warps = blockDim.x / 32;
    float2 query = queries[blockIdx.x * 32 + lane], mix = {};
    float peak = -INFINITY, sum = 0;
    for (int t = warp; t < length; t += warps) {
        int at = (blockIdx.x * length + t) * 32 + lane;
        float2 key = __half22float2(keys[at]), value = __half22float2(values[at]);
        float score = 0.125f * warp_sum(query.x * key.x + query.y * key.y);
        float higher = fmaxf(peak, score), keep = __expf(peak - higher),
              weight = __expf(score - higher);
        mix = {mix.x * keep + weight * value.x, mix.y * keep + weight * value.y};
        sum = sum * keep + weight, peak = higher;
    }
    partial[warp][lane] = {mix.x, mix.y, sum, peak};
    __syncthreads();
    if (warp)
        return;
    for (int other = 1; other < warps; other++) {
        float4 p = partial[other][lane];
        float higher = fmaxf(peak, p.w), keep = __expf(peak - higher),
              weight = __expf(p.w - higher);
        mix = {mix.x * keep + weight * p.x, mix.y * keep + weight * p.y};
        sum = sum * keep + weight * p.z, peak = higher;
    }
    out[blockIdx.x * 32 + lane] = {mix.x / sum, mix.y / sum};
}

__global__ void adamw_step(const float *weights, const float *gradients, const float *means,
                           const float *squares, float *updated, int count)
{
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
        float g = gradients[i], mean = 0.9f * means[i] + 0.1f * g,
              square = 0.99f * squares[i] + 0.01f * g * g;
        updated[i] = weights[i] - 1e-3f * (mean / (sqrtf(square) + 1e-8f) + 0.01f * weights[i]);
        updated[count + i] = mean;
        updated[2 * count + i] = square;
    }
}

__global__ void max_pool_3x3(const float *in, float *out, int side)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x, pooled = side / 2;
    int x = i % pooled * 2, y = i / pooled % pooled * 2, plane = i / (pooled * pooled);
    float best = -INFINITY;
    for (int row = max(y - 1, 0); row <= y + 1; row++)
        for (int column = max(x - 1, 0); column <= x + 1; column++)
            best = fmaxf(best, in[(plane * side + row) * side + column]);
    out[i] = best;
}

__global__ void channels_last_direct(const float *in, float *out, int channels, int pixels)
{
    int pixel = blockIdx.x * blockDim.x + threadIdx.x, channel = blockIdx.y;
    out[pixel * channels + channel] = in[channel * pixels + pixel];
}

__global__ void channels_last_tiled(const float *in, float *out, int channels, int pixels)
{
    __shared__ float tile[32][33];
    int pixel = blockIdx.x * 32, channel = blockIdx.y * 32;
    for (int i = threadIdx.y; i < 32; i += 8)
        tile[i][threadIdx.x] = in[(channel + i) * pixels + pixel + threadIdx.x];
    __syncthreads();
    for (int i = threadIdx.y; i < 32; i += 8)
        out[(pixel + i) * channels + channel + threadIdx.x] = tile[threadIdx.x][i];
}

// The input is padded by one pixel. Each thread makes one pixel of FILTERS output planes.
template <int FILTERS>
__global__ void convolve_3x3(const float *__restrict__ in, const float *__restrict__ weights,
                             float *out, int side, int channels)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y,
        first = blockIdx.z * FILTERS;
    float sums[FILTERS] = {};
    for (int channel = 0; channel < channels; channel++)
#pragma unroll
        for (int tap = 0; tap < 9; tap++) {
            float value = in[(channel * (side + 2) + y + tap / 3) * (side + 2) + x + tap % 3];
            for (int f = 0; f < FILTERS; f++)
                sums[f] += value * weights[((first + f) * channels + channel) * 9 + tap];
        }
    for (int f = 0; f < FILTERS; f++)
        out[((first + f) * side + y) * side + x] = fmaxf(sums[f], 0);
}

// Weights have four bits, and a scale for each 128.
__global__ void int4_gemv_float(const uint32_t *weights, const float *scales, const int8_t *x,
                                float *y, int words)
{
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
    float sum = 0;
    for (int i = lane; i < words; i += 32) {
        uint32_t packed = weights[row * words + i];
        float scale = scales[(row * words + i) / 16];
        for (int j = 0; j < 8; j++)
            sum += scale * (int(packed >> (j % 4 * 8 + j / 4 * 4) & 15) - 8) * x[8 * i + j];
    }
    sum = warp_sum(sum);
    if (lane == 0)
        y[row] = sum;
}

__global__ void int4_gemv_dp4a(const uint4 *weights, const float *scales, const int2 *x, float *y,
                               int quads)
{
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
    float sum = 0;
    for (int i = lane; i < quads; i += 32) {
        uint4 quad = weights[row * quads + i];
        uint32_t packed[4] = {quad.x, quad.y, quad.z, quad.w};
        int dot = 0;
        for (int j = 0; j < 4; j++) {
            int2 eight = x[4 * i + j];
            dot = __dp4a(int(__vsub4(packed[j] & 0x0f0f0f0f, 0x08080808)), eight.x, dot);
            dot = __dp4a(int(__vsub4(packed[j] >> 4 & 0x0f0f0f0f, 0x08080808)), eight.y, dot);
        }
        sum += dot * scales[(row * quads + i) / 4];
    }
    sum = warp_sum(sum);
    if (lane == 0)
        y[row] = sum;
}

__global__ void embedding_backward(const int *tokens, const float *gradients, float *table,
                                   int width)
{
    int token = tokens[blockIdx.x];
    for (int i = threadIdx.x; i < width; i += blockDim.x)
        atomicAdd(&table[token * width + i], gradients[blockIdx.x * width + i]);
}

constexpr int FEATURES = 16, CLUSTERS = 32;

// The row of a cluster ends with the count of its members.
template <bool STAGED>
__global__ void kmeans_accumulate(const float *points, const int *labels, float *sums, int count)
{
    constexpr int ROW = FEATURES + 1;
    __shared__ float local[CLUSTERS * ROW];
    float *into = STAGED ? local : sums;
    if (STAGED) {
        for (int i = threadIdx.x; i < CLUSTERS * ROW; i += blockDim.x)
            local[i] = 0;
        __syncthreads();
    }
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
        int row = labels[i] * ROW;
        for (int f = 0; f < FEATURES; f++)
            atomicAdd(&into[row + f], points[f * count + i]);
        atomicAdd(&into[row + FEATURES], 1);
    }
    if (STAGED) {
        __syncthreads();
        for (int i = threadIdx.x; i < CLUSTERS * ROW; i += blockDim.x)
            atomicAdd(&sums[i], local[i]);
    }
}

// A leaf has a negative feature, and its value is the prediction.
struct alignas(8) Split {
    int feature;
    float value;
};
constexpr int TREE_NODES = 4095;

__global__ void forest_predict(const Split *forest, int trees, const float *samples,
                               float *predictions)
{
    int sample = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
    for (int tree = 0; tree < trees; tree++) {
        const Split *nodes = forest + tree * TREE_NODES;
        int node = 0;
        while (nodes[node].feature >= 0)
            node = 2 * node + 1 +
                   (samples[sample * FEATURES + nodes[node].feature] > nodes[node].value);
        sum += nodes[node].value;
    }
    predictions[sample] = sum / trees;
}

// A block of 64 threads steps through one sequence.
__global__ void recurrent_layer(const float *inputs, const float *weights, float *states, int steps)
{
    __shared__ float hidden[64];
    float own[64], state = 0;
    for (int i = 0; i < 64; i++)
        own[i] = weights[i * 64 + threadIdx.x];
    for (int t = 0; t < steps; t++) {
        int at = (blockIdx.x * steps + t) * 64 + threadIdx.x;
        hidden[threadIdx.x] = state;
        __syncthreads();
        float sum = inputs[at];
#pragma unroll
        for (int i = 0; i < 64; i++)
            sum += own[i] * hidden[i];
        states[at] = state = tanhf(sum);
        __syncthreads();
    }
}

static float centred(size_t = 0)
{
    return 2 * random_unit() - 1;
}

static void transformer_cases()
{
    {
        int rows = 8192, width = 1024;
        Array<float> in(rows * width, centred), gain(width, random_unit), out(in.count),
            few(2048 * 256);
        CASE("rms_norm/tree", "memory", out, rms_norm_tree<<<rows, 256>>>(in, gain, out, width));
        CASE("rms_norm/registers", "memory", out,
             rms_norm_registers<<<rows / 4, 128>>>((float4 *)in.at, (float4 *)gain.at,
                                                   (float4 *)out.at));
        CASE("small_softmax/by_thread", "latency", few,
             softmax_by_thread<<<2048 / 128, 128>>>(in, few, 256));
        CASE("small_softmax/online", "latency", few,
             softmax_online<<<2048 / 4, 128>>>(in, few, 256));

        Array<int> tokens(rows, [](size_t) { return powf(8000, random_unit()) - 1; });
        Array<float> table(8000 * width);
        CASE("embedding_backward/zipf", "atomic", table,
             embedding_backward<<<rows, 256>>>(tokens, in, table, width));
    }
    {
        int heads = 64, length = 2048;
        Array<float> queries(heads * 64, centred), out(heads * 64);
        Array<half> keys(heads * length * 64, centred), values(keys.count, random_unit);
        for (int warps : {4, 32})
            CASE(numbered("decode_attention/warps", warps), "latency", out,
                 decode_attention<<<heads, 32 * warps>>>((float2 *)queries.at, (half2 *)keys.at,
                                                         (half2 *)values.at, (float2 *)out.at,
                                                         length));
    }
    {
        int count = 20 << 20;
        Array<float> weights(count, centred), gradients(count, centred), means(count, centred),
            squares(count, random_unit), updated(3 * count);
        for (int blocks : {132, count / 256})
            CASE(numbered("adamw/blocks", blocks), "memory", updated,
                 adamw_step<<<blocks, 256>>>(weights, gradients, means, squares, updated, count));
    }
    {
        int rows = 11008, words = 4096 / 8;
        Array<uint32_t> weights(rows * words, [](size_t) { return random_bits(); });
        Array<int8_t> x(8 * words, [](size_t) { return random_bits(); });
        Array<float> scales(rows * words / 16, random_unit), y(rows);
        CASE("int4_gemv/float", "compute", y,
             int4_gemv_float<<<rows / 4, 128>>>(weights, scales, x, y, words));
        CASE("int4_gemv/dp4a", "memory", y,
             int4_gemv_dp4a<<<rows / 4, 128>>>((uint4 *)weights.at, scales, (int2 *)x.at, y,
                                               words / 4));
    }
}

static void vision_cases()
{
    Array<float> planes(512 * 112 * 112, centred), pooled(planes.count / 4);
    CASE("max_pool/planar", "memory", pooled,
         max_pool_3x3<<<pooled.count / 256, 256>>>(planes, pooled, 112));

    int side = 128, channels = 64;
    dim3 block(32, 4);
    Array<float> weights(channels * channels * 9, centred), out(channels * side * side);
    CASE("convolve_3x3/one_filter", "compute", out,
         convolve_3x3<1>
         <<<dim3(side / 32, side / 4, channels), block>>>(planes, weights, out, side, channels));
    CASE("convolve_3x3/eight_filters", "compute", out,
         convolve_3x3<8><<<dim3(side / 32, side / 4, channels / 8), block>>>(planes, weights, out,
                                                                             side, channels));
}

static void layout_cases()
{
    int channels = 128, pixels = 512 * 512;
    Array<float> in(channels * pixels, centred), out(in.count);
    CASE("channels_last/direct", "memory", out,
         channels_last_direct<<<dim3(pixels / 256, channels), 256>>>(in, out, channels, pixels));
    CASE("channels_last/tiled", "memory", out,
         channels_last_tiled<<<dim3(pixels / 32, channels / 32), dim3(32, 8)>>>(in, out, channels,
                                                                                pixels));
}

static void classical_cases()
{
    int count = 1 << 18, trees = 100, samples = 32768, sequences = 32, steps = 300;
    Array<float> points(count * FEATURES, random_unit), sums(CLUSTERS * (FEATURES + 1));
    Array<int> labels(count, [](size_t) { return random_bits() % CLUSTERS; });
    CASE("kmeans_update/global", "atomic", sums,
         kmeans_accumulate<false><<<count / 256, 256>>>(points, labels, sums, count));
    CASE("kmeans_update/shared", "atomic", sums,
         kmeans_accumulate<true><<<264, 256>>>(points, labels, sums, count));

    Array<Split> forest(trees * TREE_NODES, [](size_t i) {
        int node = i % TREE_NODES;
        bool leaf = node >= TREE_NODES / 2 || (node > 6 && random_bits() % 6 == 0);
        return Split{leaf ? -1 : int(random_bits() % FEATURES), random_unit()};
    });
    Array<float> predictions(samples);
    CASE("random_forest/by_sample", "divergent", predictions,
         forest_predict<<<samples / 128, 128>>>(forest, trees, points, predictions));

    Array<float> weights(64 * 64, [](size_t) { return 0.1f * centred(); }),
        states(sequences * steps * 64);
    CASE("recurrent_layer/persistent", "latency", states,
         recurrent_layer<<<sequences, 64>>>(points, weights, states, steps));
}

void run_cases()
{
    transformer_cases();
    vision_cases();
    layout_cases();
    classical_cases();
}
