// Arrays, textures and surfaces give back the descriptions that they were made from, in both APIs.
// RUN: check -lcuda
#include "../streams/common.cuh"

#include <cstring>
#include <cuda.h>

constexpr size_t MOST_FLOAT4_TEXELS = 1 << 28;

__global__ void paint(cudaSurfaceObject_t surface, int value)
{
    surf2Dwrite(value, surface, 3 * sizeof value, 1);
}

// With normalised coordinates that wrap, this is the texel that paint() writes in 4 x 2.
__global__ void sample(cudaTextureObject_t texture, int *value)
{
    *value = tex2D<int>(texture, -0.125f, 0.75f);
}

static bool see_the_same_array(cudaSurfaceObject_t surface, cudaTextureObject_t texture)
{
    Number number;

    paint<<<1, 1>>>(surface, 42);
    sample<<<1, 1>>>(texture, number.at);
    return number.take() == 42;
}

static bool has_extent(cudaArray_t array, cudaExtent wanted)
{
    cudaExtent extent;
    OK(cudaArrayGetInfo(nullptr, &extent, nullptr, array));
    return !memcmp(&extent, &wanted, sizeof extent);
}

static void runtime_arrays()
{
    cudaChannelFormatDesc pairs = cudaCreateChannelDesc(16, 16, 0, 0, cudaChannelFormatKindSigned);
    cudaChannelFormatDesc wanted = {16, 16, 0, 0, cudaChannelFormatKindSigned}, format, again;
    cudaMipmappedArray_t pyramid;
    cudaArray_t array;
    unsigned flags;
    size_t widest;

    OK(cudaMalloc3DArray(&array, &pairs, {8, 4, 3}, cudaArrayLayered));
    OK(cudaArrayGetInfo(&format, nullptr, &flags, array));
    OK(cudaGetChannelDesc(&again, array));
    EXPECT(has_extent(array, {8, 4, 3}) && flags == cudaArrayLayered);
    EXPECT(!memcmp(&format, &wanted, sizeof wanted) && !memcmp(&again, &wanted, sizeof wanted));
    OK(cudaFreeArray(array));

    // The number of levels is clamped to those down to one texel.
    OK(cudaMallocMipmappedArray(&pyramid, &pairs, {8, 4, 0}, 9));
    OK(cudaGetMipmappedArrayLevel(&array, pyramid, 1));
    EXPECT(has_extent(array, {4, 2, 0}));
    OK(cudaGetMipmappedArrayLevel(&array, pyramid, 3));
    EXPECT(has_extent(array, {1, 1, 0}));
    FAILS(cudaErrorInvalidValue, cudaGetMipmappedArrayLevel(&array, pyramid, 4));
    OK(cudaFreeMipmappedArray(pyramid));

    format = cudaCreateChannelDesc<float4>();
    OK(cudaDeviceGetTexture1DLinearMaxWidth(&widest, &format, 0));
    EXPECT(widest == MOST_FLOAT4_TEXELS);
}

static void runtime_objects()
{
    cudaChannelFormatDesc integers = cudaCreateChannelDesc<int>();
    cudaResourceDesc resource = {cudaResourceTypeArray}, of_texture, of_surface;
    cudaResourceViewDesc view = {cudaResViewFormatSignedInt1, 4, 2}, view_back;
    cudaTextureDesc sampling = {{cudaAddressModeWrap, cudaAddressModeMirror}}, sampling_back;
    cudaTextureObject_t texture;
    cudaSurfaceObject_t surface;
    cudaArray_t array;

    OK(cudaMallocArray(&array, &integers, 4, 2, cudaArraySurfaceLoadStore));
    resource.res.array.array = array;
    sampling.normalizedCoords = 1;
    OK(cudaCreateTextureObject(&texture, &resource, &sampling, &view));
    OK(cudaCreateSurfaceObject(&surface, &resource));
    EXPECT(see_the_same_array(surface, texture));

    OK(cudaGetTextureObjectResourceDesc(&of_texture, texture));
    OK(cudaGetSurfaceObjectResourceDesc(&of_surface, surface));
    EXPECT(of_texture.resType == cudaResourceTypeArray && of_texture.res.array.array == array);
    EXPECT(of_surface.resType == cudaResourceTypeArray && of_surface.res.array.array == array);
    OK(cudaGetTextureObjectTextureDesc(&sampling_back, texture));
    EXPECT(sampling_back.addressMode[1] == cudaAddressModeMirror);
    EXPECT(sampling_back.normalizedCoords && sampling_back.readMode == cudaReadModeElementType);
    OK(cudaGetTextureObjectResourceViewDesc(&view_back, texture));
    EXPECT(view_back.format == view.format && view_back.width == 4 && view_back.height == 2);
    OK(cudaDestroyTextureObject(texture));
    OK(cudaDestroySurfaceObject(surface));
    OK(cudaFreeArray(array));
}

static void driver_arrays()
{
    CUDA_ARRAY3D_DESCRIPTOR box = {8, 4, 3, CU_AD_FORMAT_HALF, 2, CUDA_ARRAY3D_LAYERED}, box_back;
    CUDA_ARRAY_DESCRIPTOR plane = {5, 6, CU_AD_FORMAT_FLOAT, 4}, plane_back;
    CUmipmappedArray pyramid;
    CUarray array;
    size_t widest;

    OK(cuArrayCreate(&array, &plane));
    OK(cuArrayGetDescriptor(&plane_back, array));
    EXPECT(!memcmp(&plane_back, &plane, sizeof plane));
    OK(cuArrayDestroy(array));
    plane.NumChannels = 3;
    RETURNS(CUDA_ERROR_INVALID_VALUE, cuArrayCreate(&array, &plane));

    // A level has as many layers as the whole.
    OK(cuMipmappedArrayCreate(&pyramid, &box, 2));
    OK(cuMipmappedArrayGetLevel(&array, pyramid, 1));
    OK(cuArray3DGetDescriptor(&box_back, array));
    EXPECT(box_back.Width == 4 && box_back.Height == 2 && box_back.Depth == 3);
    EXPECT(box_back.Format == CU_AD_FORMAT_HALF && box_back.NumChannels == 2);
    EXPECT(box_back.Flags == CUDA_ARRAY3D_LAYERED);
    RETURNS(CUDA_ERROR_INVALID_VALUE, cuMipmappedArrayGetLevel(&array, pyramid, 2));
    OK(cuMipmappedArrayDestroy(pyramid));

    OK(cuDeviceGetTexture1DLinearMaxWidth(&widest, CU_AD_FORMAT_FLOAT, 4, 0));
    EXPECT(widest == MOST_FLOAT4_TEXELS);
}

static void driver_objects()
{
    CUDA_ARRAY3D_DESCRIPTOR shape = {
        4, 2, 0, CU_AD_FORMAT_SIGNED_INT32, 1, CUDA_ARRAY3D_SURFACE_LDST};
    CUDA_RESOURCE_DESC resource = {CU_RESOURCE_TYPE_ARRAY}, of_texture, of_surface;
    CUDA_RESOURCE_VIEW_DESC view = {CU_RES_VIEW_FORMAT_SINT_1X32, 4, 2}, view_back;
    CUDA_TEXTURE_DESC sampling = {{CU_TR_ADDRESS_MODE_WRAP, CU_TR_ADDRESS_MODE_MIRROR}};
    CUDA_TEXTURE_DESC sampling_back;
    CUtexObject texture;
    CUsurfObject surface;
    CUarray array;

    OK(cuArray3DCreate(&array, &shape));
    resource.res.array.hArray = array;
    sampling.flags = CU_TRSF_NORMALIZED_COORDINATES | CU_TRSF_READ_AS_INTEGER;
    OK(cuTexObjectCreate(&texture, &resource, &sampling, &view));
    OK(cuSurfObjectCreate(&surface, &resource));
    EXPECT(see_the_same_array(surface, texture));

    OK(cuTexObjectGetResourceDesc(&of_texture, texture));
    OK(cuSurfObjectGetResourceDesc(&of_surface, surface));
    EXPECT(of_texture.resType == CU_RESOURCE_TYPE_ARRAY && of_texture.res.array.hArray == array);
    EXPECT(of_surface.resType == CU_RESOURCE_TYPE_ARRAY && of_surface.res.array.hArray == array);
    OK(cuTexObjectGetTextureDesc(&sampling_back, texture));
    EXPECT(sampling_back.addressMode[1] == CU_TR_ADDRESS_MODE_MIRROR);
    EXPECT(sampling_back.flags == sampling.flags);
    OK(cuTexObjectGetResourceViewDesc(&view_back, texture));
    EXPECT(view_back.format == view.format && view_back.width == 4 && view_back.height == 2);
    OK(cuTexObjectDestroy(texture));
    OK(cuSurfObjectDestroy(surface));
    OK(cuArrayDestroy(array));
}

int main()
{
    runtime_arrays();
    runtime_objects();
    driver_arrays();
    driver_objects();
}
