// The three transposes of docs/guides/tutorial.md. usage: transpose wrong|right|fast
#include <cstdio>
#include <string>

const int TILE = 32, N = 256;

__global__ void wrong(const float *in, float *out)
{
    __shared__ float tile[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y;

    tile[y][x] = in[(blockIdx.y * TILE + y) * N + blockIdx.x * TILE + x];
    out[(blockIdx.x * TILE + y) * N + blockIdx.y * TILE + x] = tile[x][y];
}

__global__ void right(const float *in, float *out)
{
    __shared__ float tile[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y;

    tile[y][x] = in[(blockIdx.y * TILE + y) * N + blockIdx.x * TILE + x];
    __syncthreads();
    out[(blockIdx.x * TILE + y) * N + blockIdx.y * TILE + x] = tile[x][y];
}

__global__ void fast(const float *in, float *out)
{
    __shared__ float tile[TILE][TILE + 1];
    int x = threadIdx.x, y = threadIdx.y;

    tile[y][x] = in[(blockIdx.y * TILE + y) * N + blockIdx.x * TILE + x];
    __syncthreads();
    out[(blockIdx.x * TILE + y) * N + blockIdx.y * TILE + x] = tile[x][y];
}

int main(int count, char **arguments)
{
    std::string name = count > 1 ? arguments[1] : "fast";
    auto kernel = name == "wrong" ? wrong : name == "right" ? right : fast;
    float *in, *out;
    int mistakes = 0;

    cudaMallocManaged(&in, N * N * sizeof(float));
    cudaMallocManaged(&out, N * N * sizeof(float));
    for (int i = 0; i < N * N; i++)
        in[i] = i;
    kernel<<<dim3(N / TILE, N / TILE), dim3(TILE, TILE)>>>(in, out);
    cudaDeviceSynchronize();
    for (int i = 0; i < N * N; i++)
        mistakes += out[i] != in[i % N * N + i / N];
    cudaFree(in);
    cudaFree(out);
    puts(mistakes ? "not transposed" : "transposed");
    return mistakes > 0;
}
