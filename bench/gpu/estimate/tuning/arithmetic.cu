// Kernels that mostly compute.
#include "../cases.cuh"

#define THREAD (blockIdx.x * blockDim.x + threadIdx.x)
#define THREADS (gridDim.x * blockDim.x)

template <class T, int CHAINS> __global__ void iterate(int rounds, T a, const float *in, float *out)
{
    T x[CHAINS], sum = 0;
    for (int c = 0; c < CHAINS; c++)
        x[c] = in[THREAD] + c;
    for (int i = 0; i < rounds / CHAINS; i++)
        for (int c = 0; c < CHAINS; c++)
            x[c] = x[c] * a + T(0.25);
    for (int c = 0; c < CHAINS; c++)
        sum += x[c];
    out[THREAD] = sum;
}

template <class Step> __global__ void apply(int rounds, Step step, const float *in, float *out)
{
    float x = in[THREAD];
    for (int i = 0; i < rounds; i++)
        x = step(x, i);
    out[THREAD] = x;
}

template <class T> __global__ void mandelbrot(int n, int limit, int *out)
{
    int x = THREAD, y = blockIdx.y * blockDim.y + threadIdx.y, i = 0;
    T cr = T(3) * x / n - 2, ci = T(3) * y / n - T(1.5), r = 0, m = 0;
    for (; i < limit && r * r + m * m < 4; i++) {
        T next = r * r - m * m + cr;
        m = 2 * r * m + ci;
        r = next;
    }
    out[y * n + x] = i;
}

__global__ void collatz(int *out)
{
    int steps = 0;
    for (unsigned long long n = THREAD + 1; n != 1; steps++)
        n = n % 2 ? 3 * n + 1 : n / 2;
    out[THREAD] = steps;
}

__global__ void primes(int *out)
{
    int n = 2 * THREAD + 3, d = 3;
    while (d * d <= n && n % d)
        d += 2;
    out[THREAD] = d * d > n;
}

__global__ void euclid(const int *in, int *out)
{
    unsigned a = in[2 * THREAD], b = in[2 * THREAD + 1];
    while (b) {
        unsigned rest = a % b;
        a = b, b = rest;
    }
    out[THREAD] = a;
}

__global__ void branch_ways(int shift, int rounds, const float *in, float *out)
{
    float x = in[THREAD];
    switch (threadIdx.x >> shift & 3) {
    case 0:
        for (int i = 0; i < rounds; i++)
            x = x * 0.9f + 1;
        break;
    case 1:
        for (int i = 0; i < rounds; i++)
            x = sqrtf(x + 1);
        break;
    case 2:
        for (int i = 0; i < rounds; i++)
            x = __cosf(x);
        break;
    default:
        for (int i = 0; i < rounds; i++)
            x = fabsf(x - 0.7f) * 0.8f;
    }
    out[THREAD] = x;
}

// `lengths` gives each thread its own share of work.
__global__ void uneven(const int *lengths, float *out)
{
    float x = 0.5f;
    for (int i = 0; i < lengths[THREAD]; i++)
        x = 2.8f * x * (1 - x);
    out[THREAD] = x;
}

template <bool IS_TILED> __global__ void nbody(int n, const float4 *bodies, float *out)
{
    __shared__ float4 tile[256];
    float4 own = bodies[THREAD];
    float ax = 0, ay = 0, az = 0;
    for (int first = 0; first < n; first += 256) {
        if (IS_TILED) {
            __syncthreads();
            tile[threadIdx.x] = bodies[first + threadIdx.x];
            __syncthreads();
        }
        for (int j = 0; j < 256; j++) {
            float4 other = IS_TILED ? tile[j] : bodies[first + j];
            float x = other.x - own.x, y = other.y - own.y, z = other.z - own.z;
            float squared = x * x + y * y + z * z + 0.01f;
            float inverse = IS_TILED ? rsqrtf(squared) : 1 / sqrtf(squared);
            float pull = other.w * inverse * inverse * inverse;
            ax += x * pull, ay += y * pull, az += z * pull;
        }
    }
    out[THREAD] = fabsf(ax) + fabsf(ay) + fabsf(az);
}

template <class T> __global__ void price(const float *in, float *out)
{
    T s = 10 + 20 * in[THREAD], k = 10 + 20 * in[THREADS + THREAD],
      t = T(0.25) + in[2 * THREADS + THREAD];
    T d = (log(s / k) + T(0.065) * t) / (T(0.3) * sqrt(t));
    out[THREAD] = s * normcdf(d) - k * exp(T(-0.02) * t) * normcdf(d - T(0.3) * sqrt(t));
}

template <class T> __global__ void throw_darts(int darts, int *out)
{
    T state = THREAD * 2654435761u + 1;
    int hits = 0;
    for (int i = 0; i < darts; i++) {
        state = state * T(6364136223846793005ULL) + 12345;
        float x = unsigned(state >> (8 * sizeof(T) - 24)) * 0x1p-24f;
        state ^= state << 13, state ^= state >> 7;
        float y = unsigned(state & 0xffffff) * 0x1p-24f;
        hits += x * x + y * y < 1;
    }
    out[THREAD] = hits;
}

__global__ void hash(int rounds, int *out)
{
    unsigned a = THREAD, b = 1, c = 2, d = 3;
    auto turn = [](unsigned x, int by) { return x << by | x >> (32 - by); };
    for (int i = 0; i < rounds; i++) {
        a += b + i, d = turn(d ^ a, 16), c += d, b = turn(b ^ c, 12);
        a += (b & c) ^ (~b & d), d = turn(d ^ a, 8), c += d, b = turn(b ^ c, 7);
    }
    out[THREAD] = (a ^ b ^ c ^ d) >> 8;
}

__global__ void unravel(int a, int b, int c, int *out)
{
    int i = THREAD;
    out[i] = i % a + i / a % b + i / a / b % c + i / a / b / c;
}

__constant__ float taps[1024];

enum Taps { GLOBAL, CONSTANT, SHARED, OWN_CONSTANT };

template <Taps TAPS>
__global__ void filter(int count, const float *weights, const float *in, float *out)
{
    __shared__ float tile[512];
    float sum = 0;
    if (TAPS == SHARED) {
        tile[threadIdx.x] = in[THREAD], tile[threadIdx.x + 256] = in[THREAD + 256];
        __syncthreads();
    }
    for (int k = 0; k < count; k++)
        sum +=
            (TAPS == GLOBAL ? weights[k] : taps[TAPS == OWN_CONSTANT ? k + threadIdx.x % 16 : k]) *
            (TAPS == SHARED ? tile[threadIdx.x + k] : in[THREAD + k]);
    out[THREAD] = sum;
}

template <int RADIUS> __global__ void blur(int n, const float *in, float *out)
{
    int x = THREAD, y = blockIdx.y * blockDim.y + threadIdx.y;
    float sum = 0;
    for (int j = -RADIUS; j <= RADIUS; j++)
        for (int i = -RADIUS; i <= RADIUS; i++)
            if (x + i >= 0 && x + i < n && y + j >= 0 && y + j < n)
                sum += in[(y + j) * n + x + i] * taps[(j + RADIUS) * (2 * RADIUS + 1) + i + RADIUS];
    out[y * n + x] = sum;
}

__global__ void nearest(int centres, const float *points, const float *means, int *out)
{
    float least = INFINITY;
    for (int c = 0; c < centres; c++) {
        float distance = 0;
        for (int d = 0; d < 16; d++) {
            float apart = points[d * THREADS + THREAD] - means[c * 16 + d];
            distance += apart * apart;
        }
        if (distance < least)
            least = distance, out[THREAD] = c;
    }
}

__global__ void follow(const int *next, int steps, int *out)
{
    int at = THREAD;
    for (int i = 0; i < steps; i++)
        at = next[at];
    out[THREAD] = at;
}

__global__ void running_sum(int n, const float *in, float *out)
{
    for (int i = 1; i < n; i++)
        out[i * THREADS + THREAD] = out[(i - 1) * THREADS + THREAD] + in[i * THREADS + THREAD];
}

__device__ int fibonacci(int n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

__global__ void recurse(int n, int *out)
{
    out[THREAD] = fibonacci(n);
}

#define APPLY(name, ...)                                                                           \
    CASE(name, "compute", out,                                                                     \
         apply<<<2048, 256>>>(                                                                     \
             64, [] __device__(float x, int i) -> float { return __VA_ARGS__; }, in, out))

void run_functions(Array<float> &in, Array<float> &out)
{
    for (int threads : {32, 128, 256, 1024}) {
        std::string family = numbered("chains", threads);
        CASE(family + "/1", "latency", out,
             iterate<float, 1><<<132, threads>>>(16384, 0.5f, in, out));
        CASE(family + "/4", "compute", out,
             iterate<float, 4><<<132, threads>>>(16384, 0.5f, in, out));
        CASE(family + "/doubles", "compute", out,
             iterate<double, 2><<<132, threads>>>(16384, 0.5, in, out));
    }
    APPLY("sine/exact", sinf(x + i));
    APPLY("sine/fast", __sinf(x + i));
    APPLY("sine/double", sin(double(x) + i));
    APPLY("power/exact", powf(x + 1, 0.7f));
    APPLY("power/fast", __powf(x + 1, 0.7f));
    APPLY("power/double", pow(x + 1.0, 0.7));
    APPLY("divide/exact", (x + i) / (x + 2));
    APPLY("divide/fast", __fdividef(x + i, x + 2));
    APPLY("divide/double", (x + 1.0 * i) / (x + 2.0));
    APPLY("activation/tanh", tanhf(x + 0.5f));
    APPLY("activation/sigmoid", 1 / (1 + expf(-x)));
    APPLY("activation/softplus", logf(1 + expf(-x)));
    CASE("price/float", "compute", out, price<float><<<4096, 256>>>(in, out));
    CASE("price/double", "compute", out, price<double><<<4096, 256>>>(in, out));
    for (int n : {4096, 32768}) {
        CASE(numbered("nbody", n) + "/direct", "compute", out,
             nbody<false><<<n / 256, 256>>>(4096, (float4 *)in.at, out));
        CASE(numbered("nbody", n) + "/tiled", "compute", out,
             nbody<true><<<n / 256, 256>>>(4096, (float4 *)in.at, out));
    }
    OK(cudaMemcpyToSymbol(taps, in.at, sizeof taps, 0, cudaMemcpyDeviceToDevice));
    CASE("filter/global", "memory", out, filter<GLOBAL><<<8192, 256>>>(64, in, in, out));
    CASE("filter/constant", "memory", out, filter<CONSTANT><<<8192, 256>>>(64, in, in, out));
    CASE("filter/shared", "memory", out, filter<SHARED><<<8192, 256>>>(64, in, in, out));
    CASE("filter/own_constant", "divergent", out,
         filter<OWN_CONSTANT><<<8192, 256>>>(64, in, in, out));
    CASE("blur/1", "memory", out, blur<1><<<dim3(128, 128), dim3(16, 16)>>>(2048, in, out));
    CASE("blur/3", "compute", out, blur<3><<<dim3(128, 128), dim3(16, 16)>>>(2048, in, out));
    CASE("running_sum/columns", "latency", out, running_sum<<<16, 256>>>(1024, in, out));
}

static void run_branches(Array<float> &in, Array<float> &out, Array<int> &numbers)
{
    CASE("mandelbrot/float", "divergent", numbers,
         mandelbrot<float><<<dim3(64, 64), dim3(16, 16)>>>(1024, 500, numbers));
    CASE("mandelbrot/double", "divergent", numbers,
         mandelbrot<double><<<dim3(64, 64), dim3(16, 16)>>>(1024, 500, numbers));
    CASE("mandelbrot/rows", "divergent", numbers,
         mandelbrot<float><<<dim3(1, 1024), 1024>>>(1024, 500, numbers));
    CASE("deep_mandelbrot/small", "divergent", numbers,
         mandelbrot<float><<<dim3(16, 16), dim3(16, 16)>>>(256, 5000, numbers));
    CASE("collatz/all", "divergent", numbers, collatz<<<4096, 256>>>(numbers));
    CASE("primes/all", "divergent", numbers, primes<<<1024, 256>>>(numbers));
    CASE("ways/lanes", "divergent", out, branch_ways<<<1024, 256>>>(0, 256, in, out));
    CASE("ways/warps", "divergent", out, branch_ways<<<1024, 256>>>(5, 256, in, out));
    std::vector<int> lengths(1 << 18);
    for (int &length : lengths)
        length = random_bits() % 64 ? 20 : 4000;
    Array<int> mixed(lengths);
    std::sort(lengths.begin(), lengths.end());
    Array<int> sorted(lengths), rising(1 << 18, [](size_t i) { return i / 128; });
    CASE("uneven/mixed", "divergent", out, uneven<<<1024, 256>>>(mixed, out));
    CASE("uneven/sorted", "divergent", out, uneven<<<1024, 256>>>(sorted, out));
    CASE("triangle/rising", "divergent", out, uneven<<<1024, 256>>>(rising, out));
}

void run_cases()
{
    constexpr int N = 1 << 22;
    Array<float> in(N, random_unit), out(N);
    Array<int> numbers(N), links(N, [](size_t) { return random_bits() % N; });

    run_functions(in, out);
    run_branches(in, out, numbers);
    CASE("euclid/all", "divergent", numbers, euclid<<<N / 512, 256>>>(links, numbers));
    CASE("darts/32", "compute", numbers, throw_darts<unsigned><<<1024, 256>>>(512, numbers));
    CASE("darts/64", "compute", numbers,
         throw_darts<unsigned long long><<<1024, 256>>>(512, numbers));
    CASE("hash/all", "compute", numbers, hash<<<1024, 256>>>(512, numbers));
    CASE("unravel/all", "compute", numbers, unravel<<<N / 256, 256>>>(7, 11, 13, numbers));
    CASE("nearest/all", "compute", numbers, nearest<<<1024, 256>>>(64, in, in, numbers));
    CASE("recurse/all", "latency", numbers, recurse<<<132, 128>>>(14, numbers));
    for (int blocks : {1, 132, 2048})
        CASE(numbered("follow/blocks", blocks), "latency", numbers,
             follow<<<blocks, 64>>>(links, 200, numbers));
}
