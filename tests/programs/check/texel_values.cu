// Undefined values that come through textures and surfaces. The array's last row is never written.
// RUN: check
// RUN: check -G
// clang-format off
#include "buffers.cuh"

constexpr int WIDTH = 32, HEIGHT = 4;

__global__ void fetch_linear(cudaTextureObject_t texture, float *out)
{
    out[threadIdx.x] = 2 * tex1Dfetch<float>(texture, threadIdx.x); // FINDING: uninitialized element 16
}

// At a row's centre, the filter gives the next row no weight.
__global__ void fetch_centres(cudaTextureObject_t texture, float *out)
{
    out[threadIdx.x] = 2 * tex2D<float>(texture, threadIdx.x + 0.5f, HEIGHT - 1.5f);
}

__global__ void blend_rows(cudaTextureObject_t texture, float *out)
{
    out[threadIdx.x] = 2 * tex2D<float>(texture, threadIdx.x + 0.5f, HEIGHT - 1.25f); // FINDING: uninitialized CUDA array
}

// Of the four texels, z and w have the smaller y.
__global__ void gather_upper_row(cudaTextureObject_t texture, float *out)
{
    float4 texels = tex2Dgather<float4>(texture, threadIdx.x + 0.5f, HEIGHT - 1);
    out[threadIdx.x] = texels.z + texels.w;
}

__global__ void gather_lower_row(cudaTextureObject_t texture, float *out)
{
    float4 t;
    asm("tld4.r.2d.v4.f32.f32 {%0, %1, %2, %3}, [%4, {%5, %6}];" : "=f"(t.x), "=f"(t.y), "=f"(t.z), "=f"(t.w) : "l"(texture), "f"(threadIdx.x + 0.5f), "f"(HEIGHT - 1.0f)); // FINDING: uninitialized CUDA array
    out[threadIdx.x] = 2 * t.x;
}

__global__ void read_surface(cudaSurfaceObject_t surface, float *out)
{
    out[threadIdx.x] = 2 * surf2Dread<float>(surface, 4 * threadIdx.x, HEIGHT - 1); // FINDING: uninitialized CUDA array
}

__global__ void write_then_read(cudaSurfaceObject_t surface, float *out)
{
    surf2Dwrite(3.0f, surface, 4 * threadIdx.x, HEIGHT - 1);
    out[threadIdx.x] = 2 * surf2Dread<float>(surface, 4 * threadIdx.x, HEIGHT - 1);
}

static void in_linear_memory(float *out)
{
    Buffer<float> values(WIDTH, true);
    cudaResourceDesc resource = {cudaResourceTypeLinear};
    cudaTextureDesc reading = {};
    cudaTextureObject_t texture;

    resource.res.linear = {values, cudaCreateChannelDesc<float>(), WIDTH * sizeof(float)};
    OK(cudaMemset(values, 0, WIDTH / 2 * sizeof(float)));
    OK(cudaCreateTextureObject(&texture, &resource, &reading, nullptr));
    fetch_linear<<<1, WIDTH>>>(texture, out);
    OK(cudaDestroyTextureObject(texture));
}

int main()
{
    Buffer<float> out(WIDTH);
    const float row[WIDTH] = {1};
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaResourceDesc resource = {cudaResourceTypeArray};
    cudaTextureDesc filtering = {{cudaAddressModeClamp, cudaAddressModeClamp}, cudaFilterModeLinear};
    cudaArray_t &array = resource.res.array.array;
    cudaTextureObject_t texture;
    cudaSurfaceObject_t surface;

    in_linear_memory(out);
    OK(cudaMallocArray(&array, &format, WIDTH, HEIGHT, cudaArraySurfaceLoadStore | cudaArrayTextureGather));
    for (int y = 0; y < HEIGHT - 1; y++)
        OK(cudaMemcpy2DToArray(array, 0, y, row, sizeof row, sizeof row, 1, cudaMemcpyHostToDevice));
    OK(cudaCreateTextureObject(&texture, &resource, &filtering, nullptr));
    OK(cudaCreateSurfaceObject(&surface, &resource));
    fetch_centres<<<1, WIDTH>>>(texture, out);
    EXPECT(out.at(0) == 2);
    blend_rows<<<1, WIDTH>>>(texture, out);
    out.at(0);
    gather_upper_row<<<1, WIDTH>>>(texture, out);
    out.at(0);
    gather_lower_row<<<1, WIDTH>>>(texture, out);
    out.at(0);
    read_surface<<<1, WIDTH>>>(surface, out);
    out.at(0);
    write_then_read<<<1, WIDTH>>>(surface, out);
    EXPECT(out.at(1) == 6);
    OK(cudaDestroySurfaceObject(surface));
    OK(cudaDestroyTextureObject(texture));
    OK(cudaFreeArray(array));
}
