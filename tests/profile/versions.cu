// Two versions of a program, for `heddle compare`. With -DWORSE the tile loses its padding.
#ifdef WORSE
constexpr int PAD = 0;
#else
constexpr int PAD = 1;
#endif
constexpr int N = 512;

__global__ void transpose(const float *in, float *out)
{
    __shared__ float tile[32][32 + PAD];
    int x = blockIdx.x * 32, y = blockIdx.y * 32;

    tile[threadIdx.y][threadIdx.x] = in[(y + threadIdx.y) * N + x + threadIdx.x];
    __syncthreads();
    out[(x + threadIdx.y) * N + y + threadIdx.x] = tile[threadIdx.x][threadIdx.y]; // reads a column
}

__global__ void fill(float *values)
{
    values[blockIdx.x * blockDim.x + threadIdx.x] = 1;
}

int main()
{
    float *in, *out;

    cudaMalloc(&in, N * N * sizeof(float));
    cudaMalloc(&out, N * N * sizeof(float));
    fill<<<N, N>>>(in);
    transpose<<<dim3(N / 32, N / 32), dim3(32, 32)>>>(in, out);
    return cudaDeviceSynchronize() || cudaFree(in) || cudaFree(out);
}
