// Image and signal processing: colour, filters, histograms, transforms and fractals.
#include "../cases.cuh"

__device__ int clamp_to(int value, int size)
{
    return min(max(value, 0), size - 1);
}

__device__ uint32_t luma(uint32_t red, uint32_t green, uint32_t blue)
{
    return (77 * red + 150 * green + 29 * blue) >> 8;
}

__global__ void grey_by_bytes(const uint8_t *rgb, uint8_t *grey, int pixels)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < pixels)
        grey[i] = luma(rgb[3 * i], rgb[3 * i + 1], rgb[3 * i + 2]);
}

// Three words hold four pixels.
__global__ void grey_by_words(const uint32_t *rgb, uchar4 *grey, int quads)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= quads)
        return;
    uint32_t a = rgb[3 * i], b = rgb[3 * i + 1], c = rgb[3 * i + 2];
    grey[i] = make_uchar4(
        luma(a & 255, a >> 8 & 255, a >> 16 & 255), luma(a >> 24, b & 255, b >> 8 & 255),
        luma(b >> 16 & 255, b >> 24, c & 255), luma(c >> 8 & 255, c >> 16 & 255, c >> 24));
}

__global__ void rotate_bilinear(const float *in, float *out, int side, float cosine, float sine)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    float centre = side * 0.5f;
    float u = cosine * (x - centre) - sine * (y - centre) + centre;
    float v = sine * (x - centre) + cosine * (y - centre) + centre;
    float value = 0;
    if (u >= 0 && v >= 0 && u < side - 1 && v < side - 1) {
        int column = u, row = v;
        float across = u - column, down = v - row;
        const float *at = in + row * side + column;
        value = (1 - down) * (at[0] + across * (at[1] - at[0])) +
                down * (at[side] + across * (at[side + 1] - at[side]));
    }
    out[y * side + x] = value;
}

constexpr int RADIUS = 4;

__global__ void bilateral_direct(const float *in, float *out, int side)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    float centre = in[y * side + x], sum = 0, weights = 0;
    for (int dy = -RADIUS; dy <= RADIUS; dy++)
        for (int dx = -RADIUS; dx <= RADIUS; dx++) {
            float value = in[clamp_to(y + dy, side) * side + clamp_to(x + dx, side)];
            float weight =
                expf(-(dx * dx + dy * dy) / 18.0f - (value - centre) * (value - centre) / 0.18f);
            sum += weight * value;
            weights += weight;
        }
    out[y * side + x] = sum / weights;
}

__global__ void bilateral_tiled(const float *in, float *out, int side)
{
    constexpr int WIDE = 32 + 2 * RADIUS, HIGH = 8 + 2 * RADIUS;
    __shared__ float tile[HIGH][WIDE];
    int left = blockIdx.x * 32, top = blockIdx.y * 8;
    for (int i = threadIdx.y * 32 + threadIdx.x; i < WIDE * HIGH; i += 256)
        tile[i / WIDE][i % WIDE] = in[clamp_to(top + i / WIDE - RADIUS, side) * side +
                                      clamp_to(left + i % WIDE - RADIUS, side)];
    __syncthreads();
    float centre = tile[threadIdx.y + RADIUS][threadIdx.x + RADIUS], sum = 0, weights = 0;
#pragma unroll
    for (int dy = -RADIUS; dy <= RADIUS; dy++)
#pragma unroll
        for (int dx = -RADIUS; dx <= RADIUS; dx++) {
            float value = tile[threadIdx.y + RADIUS + dy][threadIdx.x + RADIUS + dx];
            float weight = __expf(-(dx * dx + dy * dy) / 18.0f -
                                  (value - centre) * (value - centre) * (1 / 0.18f));
            sum += weight * value;
            weights += weight;
        }
    out[(top + threadIdx.y) * side + left + threadIdx.x] = sum / weights;
}

__global__ void median_by_insertion(const uint8_t *in, uint8_t *out, int side)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    int window[25], count = 0;
    for (int dy = -2; dy <= 2; dy++)
        for (int dx = -2; dx <= 2; dx++) {
            int value = in[clamp_to(y + dy, side) * side + clamp_to(x + dx, side)], place = count++;
            for (; place > 0 && window[place - 1] > value; place--)
                window[place] = window[place - 1];
            window[place] = value;
        }
    out[y * side + x] = window[12];
}

__global__ void median_by_bisection(const uint8_t *in, uint8_t *out, int side)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    int window[25], median = 0;
#pragma unroll
    for (int i = 0; i < 25; i++)
        window[i] = in[clamp_to(y + i / 5 - 2, side) * side + clamp_to(x + i % 5 - 2, side)];
    for (int bit = 128; bit; bit >>= 1) {
        int below = 0;
#pragma unroll
        for (int i = 0; i < 25; i++)
            below += window[i] < (median | bit);
        if (below <= 12)
            median |= bit;
    }
    out[y * side + x] = median;
}

// The first pass of an integral image.
__global__ void row_sums_by_thread(const uint8_t *image, int *sums, int width)
{
    int start = (blockIdx.x * blockDim.x + threadIdx.x) * width, sum = 0;
    for (int x = 0; x < width; x++)
        sums[start + x] = sum += image[start + x];
}

__global__ void row_sums_by_warp(const uint8_t *image, int *sums, int width)
{
    int start = (blockIdx.x * blockDim.x + threadIdx.x) / 32 * width, lane = threadIdx.x % 32,
        carry = 0;
    for (int x = lane; x < width; x += 32) {
        int sum = image[start + x];
        for (int step = 1; step < 32; step *= 2) {
            int before = __shfl_up_sync(~0u, sum, step);
            if (lane >= step)
                sum += before;
        }
        sums[start + x] = carry + sum;
        carry += __shfl_sync(~0u, sum, 31);
    }
}

__global__ void sobel_magnitude(const uint8_t *in, uint8_t *out, int side)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < 1 || y < 1 || x >= side - 1 || y >= side - 1)
        return;
    const uint8_t *row = in + y * side + x, *above = row - side, *below = row + side;
    int across = above[1] + 2 * row[1] + below[1] - above[-1] - 2 * row[-1] - below[-1];
    int down = below[-1] + 2 * below[0] + below[1] - above[-1] - 2 * above[0] - above[1];
    out[y * side + x] = fminf(sqrtf(across * across + down * down), 255);
}

constexpr int ANGLES = 180, DISTANCES = 3072;

__global__ void hough_by_point(const float2 *points, int count, unsigned *votes)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count)
        return;
    float2 point = points[i];
    for (int angle = 0; angle < ANGLES; angle++) {
        float sine, cosine;
        __sincosf(angle * (3.14159265f / ANGLES), &sine, &cosine);
        atomicAdd(&votes[angle * DISTANCES + __float2int_rn(point.x * cosine + point.y * sine) +
                         DISTANCES / 2],
                  1);
    }
}

__global__ void hough_by_angle(const float2 *points, int count, unsigned *votes)
{
    __shared__ unsigned row[DISTANCES];
    for (int i = threadIdx.x; i < DISTANCES; i += blockDim.x)
        row[i] = 0;
    __syncthreads();
    float sine, cosine;
    __sincosf(blockIdx.x * (3.14159265f / ANGLES), &sine, &cosine);
    for (int i = threadIdx.x; i < count; i += blockDim.x)
        atomicAdd(&row[__float2int_rn(points[i].x * cosine + points[i].y * sine) + DISTANCES / 2],
                  1);
    __syncthreads();
    for (int i = threadIdx.x; i < DISTANCES; i += blockDim.x)
        votes[blockIdx.x * DISTANCES + i] = row[i];
}

// Texture statistics: how often each of 32 grey levels lies beside each other.
__global__ void cooccurrence_global(const uint8_t *image, int pixels, unsigned *pairs)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i + 1 < pixels)
        atomicAdd(&pairs[image[i] / 8 * 32 + image[i + 1] / 8], 1);
}

__global__ void cooccurrence_shared(const uint8_t *image, int pixels, unsigned *pairs)
{
    __shared__ unsigned local[1024];
    for (int i = threadIdx.x; i < 1024; i += blockDim.x)
        local[i] = 0;
    __syncthreads();
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i + 1 < pixels; i += gridDim.x * blockDim.x)
        atomicAdd(&local[image[i] / 8 * 32 + image[i + 1] / 8], 1);
    __syncthreads();
    for (int i = threadIdx.x; i < 1024; i += blockDim.x)
        if (local[i])
            atomicAdd(&pairs[i], local[i]);
}

__global__ void biquad_cascade(const float *in, float *out, int samples, int channel_stride,
                               int sample_stride)
{
    int start = (blockIdx.x * blockDim.x + threadIdx.x) * channel_stride;
    float first[4] = {}, second[4] = {};
    for (int t = 0; t < samples; t++) {
        float x = in[start + t * sample_stride];
        for (int stage = 0; stage < 4; stage++) {
            float y = 0.2066f * x + first[stage];
            first[stage] = 0.4131f * x + 0.3695f * y + second[stage];
            second[stage] = 0.2066f * x - 0.1958f * y;
            x = y;
        }
        out[start + t * sample_stride] = x;
    }
}

constexpr int FFT_POINTS = 1024;

__global__ void power_spectrum(const float *frames, float *power)
{
    __shared__ float2 data[FFT_POINTS];
    for (int i = threadIdx.x; i < FFT_POINTS; i += blockDim.x)
        data[__brev(i) >> 22] = make_float2(frames[blockIdx.x * FFT_POINTS + i], 0);
    __syncthreads();
    for (int span = 1; span < FFT_POINTS; span *= 2) {
        for (int i = threadIdx.x; i < FFT_POINTS / 2; i += blockDim.x) {
            int phase = i & (span - 1), low = 2 * i - phase;
            float sine, cosine;
            __sincosf(-3.14159265f * phase / span, &sine, &cosine);
            float2 a = data[low], b = data[low + span];
            float real = b.x * cosine - b.y * sine, imaginary = b.x * sine + b.y * cosine;
            data[low] = make_float2(a.x + real, a.y + imaginary);
            data[low + span] = make_float2(a.x - real, a.y - imaginary);
        }
        __syncthreads();
    }
    for (int i = threadIdx.x; i < FFT_POINTS / 2; i += blockDim.x)
        power[blockIdx.x * (FFT_POINTS / 2) + i] = data[i].x * data[i].x + data[i].y * data[i].y;
}

template <class Real> __global__ void julia_set(int *escape, int side, int limit)
{
    int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    Real x = Real(3) * column / side - Real(1.5), y = Real(3) * row / side - Real(1.5);
    int steps = 0;
    for (; steps < limit && x * x + y * y < 4; steps++) {
        Real next = x * x - y * y - Real(0.8);
        y = 2 * x * y + Real(0.156);
        x = next;
    }
    escape[row * side + column] = steps;
}

static void image_cases()
{
    auto byte = [](size_t) { return random_bits() & 255; };
    {
        int pixels = 7680 * 4320;
        Array<uint8_t> rgb(3 * pixels, byte), grey(pixels);
        CASE("grey_8k/bytes", "memory", grey,
             grey_by_bytes<<<blocks_for(pixels, 256), 256>>>(rgb, grey, pixels));
        CASE("grey_8k/words", "memory", grey,
             grey_by_words<<<blocks_for(pixels / 4, 256), 256>>>((uint32_t *)rgb.at,
                                                                 (uchar4 *)grey.at, pixels / 4));
    }
    {
        int side = 3072;
        Array<float> in(side * side, random_unit), out(side * side);
        for (dim3 block : {dim3(256, 1), dim3(16, 16)})
            CASE(numbered("rotate_image/width", block.x), "memory", out,
                 rotate_bilinear<<<dim3(side / block.x, side / block.y), block>>>(in, out, side,
                                                                                  0.5f, 0.866f));
    }
    {
        int side = 1024;
        Array<float> in(side * side, random_unit), out(side * side);
        CASE("bilateral/direct", "compute", out,
             bilateral_direct<<<dim3(side / 16, side / 16), dim3(16, 16)>>>(in, out, side));
        CASE("bilateral/tiled", "compute", out,
             bilateral_tiled<<<dim3(side / 32, side / 8), dim3(32, 8)>>>(in, out, side));
    }
    {
        int side = 768;
        dim3 grid(side / 32, side / 8), block(32, 8);
        Array<uint8_t> in(side * side, byte), out(side * side);
        CASE("median_5x5/insertion", "divergent", out,
             median_by_insertion<<<grid, block>>>(in, out, side));
        CASE("median_5x5/bisection", "compute", out,
             median_by_bisection<<<grid, block>>>(in, out, side));
    }
    {
        int side = 1536;
        Array<uint8_t> in(side * side, byte), edges(side * side);
        Array<int> sums(side * side);
        CASE("row_sums/by_thread", "latency", sums,
             row_sums_by_thread<<<side / 64, 64>>>(in, sums, side));
        CASE("row_sums/by_warp", "latency", sums,
             row_sums_by_warp<<<side / 4, 128>>>(in, sums, side));
        for (dim3 block : {dim3(8, 8), dim3(32, 8)})
            CASE(numbered("sobel/width", block.x), "memory", edges,
                 sobel_magnitude<<<dim3(side / block.x, side / block.y), block>>>(in, edges, side));
    }
    {
        int count = 60000;
        Array<float2> points(
            count, [](size_t) { return float2{1024 * random_unit(), 1024 * random_unit()}; });
        Array<unsigned> votes(ANGLES * DISTANCES);
        CASE("hough_lines/by_point", "atomic", votes,
             hough_by_point<<<blocks_for(count, 128), 128>>>(points, count, votes));
        CASE("hough_lines/by_angle", "atomic", votes,
             hough_by_angle<<<ANGLES, 512>>>(points, count, votes));
    }
    {
        int pixels = 2560 * 1440;
        Array<uint8_t> image(pixels, [](size_t i) {
            return 110 + 90 * sinf(i % 2560 * 0.01f) * cosf(i / 2560 * 0.013f) + 40 * random_unit();
        });
        Array<unsigned> pairs(1024);
        CASE("cooccurrence/global", "atomic", pairs,
             cooccurrence_global<<<blocks_for(pixels, 256), 256>>>(image, pixels, pairs));
        CASE("cooccurrence/shared", "atomic", pairs,
             cooccurrence_shared<<<528, 256>>>(image, pixels, pairs));
    }
    {
        int side = 1536;
        dim3 grid(side / 16, side / 16), block(16, 16);
        Array<int> escape(side * side);
        CASE("julia_set/float", "divergent", escape,
             julia_set<float><<<grid, block>>>(escape, side, 400));
        CASE("julia_set/double", "divergent", escape,
             julia_set<double><<<grid, block>>>(escape, side, 400));
    }
}

static void signal_cases()
{
    int channels = 512, samples = 8192, frames = channels * samples / FFT_POINTS;
    Array<float> in(channels * samples, [](size_t) { return random_unit() - 0.5f; });
    Array<float> out(channels * samples), power(frames * FFT_POINTS / 2);
    CASE("biquad/planar", "latency", out,
         biquad_cascade<<<channels / 64, 64>>>(in, out, samples, samples, 1));
    CASE("biquad/interleaved", "latency", out,
         biquad_cascade<<<channels / 64, 64>>>(in, out, samples, 1, channels));
    for (int block : {128, 512})
        CASE(numbered("spectrogram/block", block), "compute", power,
             power_spectrum<<<frames, block>>>(in, power));
}

void run_cases()
{
    image_cases();
    signal_cases();
}
