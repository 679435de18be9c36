// The driver's copies and fills. Memory holds text, with dots where nothing has been written.
// RUN: check -lcuda
#include "../expect.cuh"

#include <cstring>
#include <cuda.h>

constexpr size_t SIZE = 16, ROW = 4;
constexpr unsigned short XY = 'x' | 'y' << 8;
constexpr unsigned WXYZ = 'w' | 'x' << 8 | 'y' << 16 | 'z' << 24;
static const char LETTERS[] = "abcdefghijklmnop", DOTS[] = "................";

static CUdeviceptr letters, target;
static CUstream stream;

// What the target holds once all work is done. It is left as dots.
static bool target_is(const char *wanted)
{
    char text[SIZE + 1] = "";

    OK(cuMemcpyDtoH(text, target, SIZE));
    OK(cuMemcpyHtoD(target, DOTS, SIZE));
    return !strcmp(text, wanted);
}

static void lines()
{
    char text[] = "....";

    OK(cuMemcpy(target, letters + 1, 2));
    OK(cuMemcpyAsync(target + 3, (CUdeviceptr)LETTERS, 2, stream));
    OK(cuMemcpyDtoD(target + 6, letters + 8, 2));
    OK(cuMemcpyDtoDAsync(target + 9, letters + 14, 2, stream));
    OK(cuMemcpyHtoDAsync(target + 12, LETTERS + 4, 3, stream));
    EXPECT(target_is("bc.ab.ij.op.efg."));
    OK(cuMemcpyDtoHAsync(text + 1, letters + 2, 2, stream));
    OK(cuStreamSynchronize(stream));
    EXPECT(!strcmp(text, ".cd."));
}

static void batches()
{
    CUdeviceptr to[] = {target, target + 8}, from[] = {letters + 4, (CUdeviceptr)LETTERS};
    size_t sizes[] = {2, 3}, first = 0;
    CUmemcpyAttributes attributes = {CU_MEMCPY_SRC_ACCESS_ORDER_STREAM};

    OK(cuMemcpyBatchAsync(to, from, sizes, 2, &attributes, &first, 1, stream));
    EXPECT(target_is("ef......abc....."));
}

static void filled_lines()
{
    OK(cuMemsetD8(target + 1, 'x', 2));
    OK(cuMemsetD8Async(target + 13, 'y', 3, stream));
    EXPECT(target_is(".xx..........yyy"));
    OK(cuMemsetD16(target + 2, XY, 2));
    OK(cuMemsetD16Async(target + 10, XY, 3, stream));
    EXPECT(target_is("..xyxy....xyxyxy"));
    OK(cuMemsetD32(target + 4, WXYZ, 2));
    EXPECT(target_is("....wxyzwxyz...."));
    OK(cuMemsetD32Async(target, WXYZ, 3, stream));
    EXPECT(target_is("wxyzwxyzwxyz...."));
}

static void filled_planes()
{
    OK(cuMemsetD2D8(target, ROW, 'x', 1, 3));
    OK(cuMemsetD2D8Async(target + 2, 8, 'y', 2, 2, stream));
    EXPECT(target_is("x.yyx...x.yy...."));
    OK(cuMemsetD2D16(target, 8, XY, 2, 2));
    EXPECT(target_is("xyxy....xyxy...."));
    OK(cuMemsetD2D16Async(target + 2, ROW, XY, 1, 3, stream));
    EXPECT(target_is("..xy..xy..xy...."));
    OK(cuMemsetD2D32(target, 8, WXYZ, 1, 2));
    EXPECT(target_is("wxyz....wxyz...."));
    OK(cuMemsetD2D32Async(target + 4, 8, WXYZ, 1, 2, stream));
    EXPECT(target_is("....wxyz....wxyz"));
}

static void planes()
{
    CUDA_MEMCPY2D plane = {};

    plane.srcMemoryType = CU_MEMORYTYPE_HOST;
    plane.srcHost = LETTERS;
    plane.srcPitch = 8;
    plane.dstMemoryType = CU_MEMORYTYPE_DEVICE;
    plane.dstDevice = target;
    plane.dstPitch = ROW;
    plane.WidthInBytes = plane.Height = 2;
    OK(cuMemcpy2D(&plane));
    EXPECT(target_is("ab..ij.........."));
    plane.srcXInBytes = 3;
    plane.dstY = 2;
    OK(cuMemcpy2DAsync(&plane, stream));
    EXPECT(target_is("........de..lm.."));
    plane.srcMemoryType = CU_MEMORYTYPE_DEVICE;
    plane.srcDevice = letters;
    plane.srcPitch = 5;
    plane.dstXInBytes = 1;
    OK(cuMemcpy2DUnaligned(&plane));
    EXPECT(target_is(".........de..ij."));
}

// Each buffer is two slices of two rows.
static void boxes()
{
    CUDA_MEMCPY3D box = {};

    box.srcMemoryType = box.dstMemoryType = CU_MEMORYTYPE_DEVICE;
    box.srcDevice = letters;
    box.dstDevice = target;
    box.srcPitch = box.dstPitch = ROW;
    box.srcHeight = box.dstHeight = box.srcXInBytes = box.WidthInBytes = box.Depth = 2;
    box.srcY = box.Height = 1;
    OK(cuMemcpy3D(&box));
    EXPECT(target_is("gh......op......"));
    box.dstXInBytes = box.dstY = 1;
    OK(cuMemcpy3DAsync(&box, stream));
    EXPECT(target_is(".....gh......op."));
}

static CUarray new_line(const char *text)
{
    CUDA_ARRAY_DESCRIPTOR shape = {SIZE, 0, CU_AD_FORMAT_UNSIGNED_INT8, 1};
    CUarray array;

    OK(cuArrayCreate(&array, &shape));
    OK(cuMemcpyHtoA(array, 0, text, SIZE));
    return array;
}

static void arrays()
{
    CUarray from = new_line(LETTERS), to = new_line(DOTS);
    char text[] = "......";

    OK(cuMemcpyAtoA(to, 1, from, 4, 2));
    OK(cuMemcpyDtoA(to, 5, letters + 8, 3));
    OK(cuMemcpyHtoAAsync(to, 12, LETTERS, 2, stream));
    OK(cuMemcpyAtoD(target, to, 1, SIZE - 1));
    EXPECT(target_is("ef..ijk....ab..."));
    OK(cuMemcpyAtoH(text, from, 2, 2));
    OK(cuMemcpyAtoHAsync(text + 3, from, 14, 2, stream));
    OK(cuStreamSynchronize(stream));
    EXPECT(!strcmp(text, "cd.op."));
    OK(cuArrayDestroy(from));
    OK(cuArrayDestroy(to));
}

int main()
{
    CUcontext context;

    OK(cuInit(0));
    OK(cuCtxCreate(&context, nullptr, 0, 0));
    OK(cuStreamCreate(&stream, CU_STREAM_DEFAULT));
    OK(cuMemAlloc(&letters, SIZE));
    OK(cuMemAlloc(&target, SIZE));
    OK(cuMemcpyHtoD(letters, LETTERS, SIZE));
    OK(cuMemcpyHtoD(target, DOTS, SIZE));
    lines();
    batches();
    filled_lines();
    filled_planes();
    planes();
    boxes();
    arrays();
    OK(cuMemFree(letters));
    OK(cuMemFree(target));
    OK(cuStreamDestroy(stream));
    OK(cuCtxDestroy(context));
}
