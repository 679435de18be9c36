// Graph algorithms, and sparse and dense linear algebra without tensor cores.
#include "../cases.cuh"

template <class T> __device__ T warp_sum(T value)
{
    for (int step = 16; step; step /= 2)
        value += __shfl_xor_sync(~0u, value, step);
    return value;
}

__global__ void spmv_by_thread(const int *starts, const int *columns, const float *values,
                               const float *x, float *y)
{
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
    for (int i = starts[row]; i < starts[row + 1]; i++)
        sum += values[i] * x[columns[i]];
    y[row] = sum;
}

__global__ void spmv_by_warp(const int *starts, const int *columns, const float *values,
                             const float *x, float *y)
{
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
    float sum = 0;
    for (int i = starts[row] + lane; i < starts[row + 1]; i += 32)
        sum += values[i] * x[columns[i]];
    sum = warp_sum(sum);
    if (lane == 0)
        y[row] = sum;
}

__global__ void spmv_by_entry(const int *rows, const int *columns, const float *values,
                              const float *x, float *y, int entries)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < entries)
        atomicAdd(&y[rows[i]], values[i] * x[columns[i]]);
}

__global__ void pagerank_push(const int *starts, const int *targets, const float *rank, float *next)
{
    int vertex = blockIdx.x * blockDim.x + threadIdx.x, begin = starts[vertex],
        end = starts[vertex + 1];
    float share = 0.85f * rank[vertex] / (end - begin);
    for (int edge = begin; edge < end; edge++)
        atomicAdd(&next[targets[edge]], share);
}

// One level of a breadth-first search, in which one thread claims each new vertex.
__global__ void expand_frontier(const int *starts, const int *targets, const int *frontier,
                                int size, const uint8_t *visited, int *claimed, int *found)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= size)
        return;
    for (int edge = starts[frontier[i]]; edge < starts[frontier[i] + 1]; edge++) {
        int target = targets[edge];
        if (!visited[target] && atomicCAS(&claimed[target], 0, 1) == 0)
            atomicAdd(found, 1);
    }
}

__global__ void common_neighbours_merge(const int *starts, const int *sources, const int *targets,
                                        int *common, int edges)
{
    int edge = blockIdx.x * blockDim.x + threadIdx.x;
    if (edge >= edges)
        return;
    int a = starts[sources[edge]], a_end = starts[sources[edge] + 1];
    int b = starts[targets[edge]], b_end = starts[targets[edge] + 1], count = 0;
    while (a < a_end && b < b_end) {
        if (targets[a] < targets[b])
            a++;
        else if (targets[a] > targets[b])
            b++;
        else
            a++, b++, count++;
    }
    common[edge] = count;
}

__global__ void common_neighbours_search(const int *starts, const int *sources, const int *targets,
                                         int *common, int edges)
{
    int edge = blockIdx.x * blockDim.x + threadIdx.x;
    if (edge >= edges)
        return;
    int few = sources[edge], many = targets[edge], count = 0;
    if (starts[few + 1] - starts[few] > starts[many + 1] - starts[many])
        few = targets[edge], many = sources[edge];
    for (int i = starts[few]; i < starts[few + 1]; i++) {
        int low = starts[many], high = starts[many + 1] - 1, wanted = targets[i];
        while (low < high) {
            int middle = (low + high) / 2;
            if (targets[middle] < wanted)
                low = middle + 1;
            else
                high = middle;
        }
        count += targets[low] == wanted;
    }
    common[edge] = count;
}

__global__ void random_walks(const int *starts, const int *targets, int *ends, int walks,
                             int length)
{
    for (int walk = blockIdx.x * blockDim.x + threadIdx.x; walk < walks;
         walk += gridDim.x * blockDim.x) {
        uint32_t state = walk * 2654435761u + 1;
        int vertex = walk * 31;
        for (int step = 0; step < length; step++) {
            state = state * 1664525 + 1013904223;
            int begin = starts[vertex];
            vertex = targets[begin + __umulhi(state, starts[vertex + 1] - begin)];
        }
        ends[walk] = vertex;
    }
}

__global__ void find_roots(const int *parents, int *roots)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x, vertex = i;
    while (parents[vertex] != vertex)
        vertex = parents[vertex];
    roots[i] = vertex;
}

// All shortest paths of a small graph, one graph to a block.
__global__ void floyd_warshall_small(const float *lengths, float *distances)
{
    constexpr int N = 96;
    __shared__ float best[N][N];
    for (int i = threadIdx.x; i < N * N; i += blockDim.x)
        best[i / N][i % N] = lengths[blockIdx.x * N * N + i];
    __syncthreads();
    for (int via = 0; via < N; via++) {
        for (int i = threadIdx.x; i < N * N; i += blockDim.x) {
            float detour = best[i / N][via] + best[via][i % N];
            if (detour < best[i / N][i % N])
                best[i / N][i % N] = detour;
        }
        __syncthreads();
    }
    for (int i = threadIdx.x; i < N * N; i += blockDim.x)
        distances[blockIdx.x * N * N + i] = best[i / N][i % N];
}

__global__ void gemv_by_thread(const float *matrix, const float *x, float *y, int width)
{
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
    for (int i = 0; i < width; i++)
        sum += matrix[row * width + i] * x[i];
    y[row] = sum;
}

__global__ void gemv_by_warp(const float4 *matrix, const float4 *x, float *y, int quads)
{
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
    float sum = 0;
    for (int i = lane; i < quads; i += 32) {
        float4 a = matrix[row * quads + i], b = x[i];
        sum += a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
    }
    sum = warp_sum(sum);
    if (lane == 0)
        y[row] = sum;
}

__global__ void sgemm_direct(const float *a, const float *b, float *c, int n)
{
    int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}

// Each of 16 x 16 threads keeps EACH x EACH sums in registers.
template <int EACH>
__global__ void __launch_bounds__(256) sgemm_tiled(const float *a, const float *b, float *c, int n)
{
    constexpr int TILE = 16 * EACH;
    __shared__ float a_tile[TILE][17], b_tile[16][TILE];
    int x = threadIdx.x, y = threadIdx.y, top = blockIdx.y * TILE, left = blockIdx.x * TILE;
    float sums[EACH][EACH] = {};
    for (int start = 0; start < n; start += 16) {
        for (int i = 0; i < EACH; i++) {
            a_tile[16 * i + y][x] = a[(top + 16 * i + y) * n + start + x];
            b_tile[y][16 * i + x] = b[(start + y) * n + left + 16 * i + x];
        }
        __syncthreads();
#pragma unroll
        for (int k = 0; k < 16; k++)
            for (int i = 0; i < EACH; i++)
                for (int j = 0; j < EACH; j++)
                    sums[i][j] += a_tile[16 * i + y][k] * b_tile[k][16 * j + x];
        __syncthreads();
    }
    for (int i = 0; i < EACH; i++)
        for (int j = 0; j < EACH; j++)
            c[(top + 16 * i + y) * n + left + 16 * j + x] = sums[i][j];
}

__global__ void cholesky_batched(const double *matrices, double *factors)
{
    __shared__ double a[32][33];
    int row = threadIdx.x, start = blockIdx.x * 1024;
    for (int i = 0; i < 32; i++)
        a[i][row] = matrices[start + 32 * i + row];
    __syncwarp();
    for (int column = 0; column < 32; column++) {
        double rest = a[row][column];
        if (row >= column)
            for (int k = 0; k < column; k++)
                rest -= a[row][k] * a[column][k];
        double pivot = sqrt(__shfl_sync(~0u, rest, column));
        a[row][column] = row >= column ? rest / pivot : 0;
        __syncwarp();
    }
    for (int i = 0; i < 32; i++)
        factors[start + 32 * i + row] = a[i][row];
}

__global__ void dot_atomic_each(const double *a, const double *b, double *total)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    atomicAdd(total, a[i] * b[i]);
}

__global__ void dot_atomic_by_warp(const double *a, const double *b, double *total)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    double sum = warp_sum(a[i] * b[i]);
    if (threadIdx.x % 32 == 0)
        atomicAdd(total, sum);
}

static void graph_cases()
{
    // Degrees have a long tail, and most edges stay near their source.
    int vertices = 1 << 19;
    std::vector<int> host_starts = {0}, host_sources, host_targets;
    for (int vertex = 0; vertex < vertices; vertex++) {
        int degree = 3 / powf(random_unit() + 3e-4f, 0.65f);
        std::vector<int> near(degree);
        for (int &target : near)
            target =
                (random_bits() % 4 ? vertex + random_bits() % 512 - 256 : random_bits()) % vertices;
        std::sort(near.begin(), near.end());
        host_targets.insert(host_targets.end(), near.begin(),
                            std::unique(near.begin(), near.end()));
        host_sources.resize(host_targets.size(), vertex);
        host_starts.push_back(host_targets.size());
    }
    int edges = host_targets.size(), sampled = 400000, frontier_size = 30000, walks = 16384;
    Array<int> starts(host_starts), sources(host_sources), targets(host_targets);
    Array<float> values(edges, random_unit), x(vertices, random_unit), y(vertices);
    CASE("spmv_skewed/by_thread", "divergent", y,
         spmv_by_thread<<<vertices / 256, 256>>>(starts, targets, values, x, y));
    CASE("spmv_skewed/by_warp", "memory", y,
         spmv_by_warp<<<vertices / 8, 256>>>(starts, targets, values, x, y));
    CASE("spmv_skewed/by_entry", "atomic", y,
         spmv_by_entry<<<blocks_for(edges, 256), 256>>>(sources, targets, values, x, y, edges));
    CASE("pagerank/push", "atomic", y,
         pagerank_push<<<vertices / 256, 256>>>(starts, targets, x, y));

    Array<int> frontier(frontier_size, [=](size_t) { return random_bits() % vertices; });
    Array<uint8_t> visited(vertices, [](size_t) { return random_bits() % 4 == 0; });
    Array<int> claimed(vertices + 1), common(sampled), ends(walks), roots(vertices);
    CASE("bfs_level/top_down", "divergent", claimed,
         expand_frontier<<<blocks_for(frontier_size, 128), 128>>>(
             starts, targets, frontier, frontier_size, visited, claimed, claimed.at + vertices));
    CASE("common_neighbours/merge", "divergent", common,
         common_neighbours_merge<<<blocks_for(sampled, 256), 256>>>(starts, sources, targets,
                                                                    common, sampled));
    CASE("common_neighbours/search", "divergent", common,
         common_neighbours_search<<<blocks_for(sampled, 256), 256>>>(starts, sources, targets,
                                                                     common, sampled));
    for (int blocks : {4, 16, 128})
        CASE(numbered("random_walks/blocks", blocks), "latency", ends,
             random_walks<<<blocks, 128>>>(starts, targets, ends, walks, 200));

    Array<int> parents(vertices, [](size_t i) { return i < 64 ? i : random_bits() % i; });
    CASE("find_roots/chase", "latency", roots, find_roots<<<vertices / 256, 256>>>(parents, roots));

    int graphs = 48;
    Array<float> lengths(graphs * 96 * 96, random_unit), distances(lengths.count);
    for (int block : {256, 1024})
        CASE(numbered("floyd_warshall/block", block), "latency", distances,
             floyd_warshall_small<<<graphs, block>>>(lengths, distances));
}

static void dense_cases()
{
    {
        int rows = 12288, width = 4096;
        Array<float> matrix(rows * width, random_unit), x(width, random_unit), y(rows);
        CASE("gemv/by_thread", "memory", y,
             gemv_by_thread<<<rows / 128, 128>>>(matrix, x, y, width));
        CASE("gemv/by_warp", "memory", y,
             gemv_by_warp<<<rows / 8, 256>>>((float4 *)matrix.at, (float4 *)x.at, y, width / 4));
    }
    {
        int n = 1024;
        dim3 block(16, 16);
        Array<float> a(n * n, random_unit), b(n * n, random_unit), c(n * n);
        CASE("sgemm/direct", "compute", c,
             sgemm_direct<<<dim3(n / 16, n / 16), block>>>(a, b, c, n));
        CASE("sgemm/each2x2", "compute", c,
             sgemm_tiled<2><<<dim3(n / 32, n / 32), block>>>(a, b, c, n));
        CASE("sgemm/each8x8", "compute", c,
             sgemm_tiled<8><<<dim3(n / 128, n / 128), block>>>(a, b, c, n));
    }
    {
        int batch = 500;
        Array<double> matrices(batch * 1024,
                               [](size_t i) { return random_unit() + (i % 1024 % 33 ? 0 : 32); }),
            factors(matrices.count);
        CASE("cholesky_32/by_warp", "latency", factors,
             cholesky_batched<<<batch, 32>>>(matrices, factors));
    }
    {
        int count = 1 << 20;
        Array<double> a(count, random_unit), b(count, random_unit), total(1);
        CASE("dot_product/atomic_each", "atomic", total,
             dot_atomic_each<<<count / 256, 256>>>(a, b, total));
        CASE("dot_product/atomic_by_warp", "atomic", total,
             dot_atomic_by_warp<<<count / 256, 256>>>(a, b, total));
    }
}

void run_cases()
{
    graph_cases();
    dense_cases();
}
