// A tiled matrix product with two mistakes that break no rule. -DFIXED=1 cures the first, and
// -DFIXED=2 both. See docs/guides/debug.md.
#include <cstdio>

#ifndef FIXED
#define FIXED 0
#endif
constexpr int TILE = 4, M = 8, N = 12, K = 16; // c is M x N, a is M x K, and b is K x N

__global__ void multiply(const float *a, const float *b, float *c)
{
    __shared__ float tile_a[TILE][TILE], tile_b[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y;
    int row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
    float sum = 0;

    for (int start = 0; start < K; start += TILE) {
        tile_a[y][x] = a[row * (FIXED >= 1 ? K : N) + start + x];
        (FIXED >= 2 ? tile_b[y][x] : tile_b[x][y]) = b[(start + y) * N + column];
        __syncthreads();
        for (int k = 0; k < TILE; k++)
            sum += tile_a[y][k] * tile_b[k][x];
        __syncthreads();
    }
    c[row * N + column] = sum;
}

int main()
{
    float a[M * K], b[K * N], c[M * N], *on_card[3];
    int wrong = 0;

    for (int i = 0; i < M * K; i++)
        a[i] = i;
    for (int i = 0; i < K * N; i++)
        b[i] = i;
    for (float *&buffer : on_card)
        cudaMalloc(&buffer, sizeof b);
    cudaMemcpy(on_card[0], a, sizeof a, cudaMemcpyDefault);
    cudaMemcpy(on_card[1], b, sizeof b, cudaMemcpyDefault);
    multiply<<<dim3(N / TILE, M / TILE), dim3(TILE, TILE)>>>(on_card[0], on_card[1], on_card[2]);
    if (cudaMemcpy(c, on_card[2], sizeof c, cudaMemcpyDefault) != cudaSuccess)
        return 2;
    for (int i = 0; i < M * N; i++) {
        float sum = 0;
        for (int k = 0; k < K; k++)
            sum += a[i / N * K + k] * b[k * N + i % N];
        wrong += sum != c[i];
    }
    printf("%d of %d elements are wrong\n", wrong, M * N);
    for (float *buffer : on_card)
        cudaFree(buffer);
    return wrong != 0;
}
