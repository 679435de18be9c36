// The runtime's copies and fills. Memory holds text, with dots where nothing has been written.
#include "../streams/common.cuh"

#include <cstring>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

constexpr size_t SIZE = 16, ROW = 4;
constexpr auto UP = cudaMemcpyHostToDevice, DOWN = cudaMemcpyDeviceToHost,
               WITHIN = cudaMemcpyDeviceToDevice;
static const char LETTERS[] = "abcdefghijklmnop", DOTS[] = "................";

__device__ char symbol[SIZE];
static char *letters, *target;
static cudaStream_t stream;

// What the target holds once all work is done. It is left as dots.
static bool target_is(const char *wanted)
{
    char text[SIZE + 1] = "";

    OK(cudaMemcpy(text, target, SIZE, DOWN));
    OK(cudaMemcpy(target, DOTS, SIZE, UP));
    return !strcmp(text, wanted);
}

static void lines()
{
    OK(cudaMemcpy(target + 1, letters + 2, 3, WITHIN));
    OK(cudaMemcpyAsync(target + 8, LETTERS, 2, cudaMemcpyDefault, stream));
    EXPECT(target_is(".cde....ab......"));
    OK(cudaMemset(target + 1, 'x', 2));
    OK(cudaMemsetAsync(target + 13, 'y', 3, stream));
    EXPECT(target_is(".xx..........yyy"));
}

static void batches()
{
    void *to[] = {target, target + 8};
    const void *from[] = {letters + 4, LETTERS};
    size_t sizes[] = {2, 3}, first = 0;
    cudaMemcpyAttributes attributes = {cudaMemcpySrcAccessOrderStream};

    OK(cudaMemcpyBatchAsync(to, from, sizes, 2, &attributes, &first, 1, stream));
    EXPECT(target_is("ef......abc....."));
}

static void planes()
{
    OK(cudaMemcpy2D(target, ROW, letters, 8, 2, 2, WITHIN));
    OK(cudaMemcpy2DAsync(target + 9, ROW, LETTERS, 3, 3, 2, UP, stream));
    EXPECT(target_is("ab..ij...abc.def"));
    OK(cudaMemset2D(target, ROW, 'x', 1, 3));
    OK(cudaMemset2DAsync(target + 2, 8, 'y', 2, 2, stream));
    EXPECT(target_is("x.yyx...x.yy...."));
}

// Each buffer is two slices of two rows.
static void boxes()
{
    cudaPitchedPtr volume = make_cudaPitchedPtr(target, ROW, ROW, 2);
    cudaMemcpy3DParms box = {};

    box.srcPtr = make_cudaPitchedPtr(letters, ROW, ROW, 2);
    box.srcPos = {2, 1, 0};
    box.dstPtr = volume;
    box.extent = {2, 1, 2};
    box.kind = WITHIN;
    OK(cudaMemcpy3D(&box));
    EXPECT(target_is("gh......op......"));
    box.dstPos = {1, 1, 0};
    OK(cudaMemcpy3DAsync(&box, stream));
    EXPECT(target_is(".....gh......op."));
    OK(cudaMemset3D(volume, 'x', {3, 1, 2}));
    OK(cudaMemset3DAsync(volume, 'y', {1, 2, 2}, stream));
    EXPECT(target_is("yxx.y...yxx.y..."));
}

static void symbols()
{
    char text[SIZE + 1] = "";
    void *address;
    size_t size;

    OK(cudaMemcpyToSymbol(symbol, DOTS, SIZE));
    OK(cudaMemcpyToSymbol(symbol, LETTERS, 2, 1));
    OK(cudaMemcpyToSymbolAsync(symbol, letters + 4, 3, 12, WITHIN, stream));
    OK(cudaMemcpyFromSymbol(text, symbol, SIZE));
    EXPECT(!strcmp(text, ".ab.........efg."));
    OK(cudaMemcpyFromSymbolAsync(target, symbol, 2, 13, WITHIN, stream));
    EXPECT(target_is("fg.............."));
    OK(cudaGetSymbolAddress(&address, symbol));
    OK(cudaGetSymbolSize(&size, symbol));
    OK(cudaMemcpy(target, address, size, WITHIN));
    EXPECT(size == SIZE && target_is(text));
    FAILS(cudaErrorInvalidSymbol, cudaGetSymbolSize(&size, LETTERS));
}

static cudaArray_t new_square(const char *text)
{
    cudaChannelFormatDesc bytes = cudaCreateChannelDesc<unsigned char>();
    cudaArray_t array;

    OK(cudaMallocArray(&array, &bytes, ROW, SIZE / ROW));
    OK(cudaMemcpy2DToArray(array, 0, 0, text, ROW, ROW, SIZE / ROW, UP));
    return array;
}

static void rectangles_of_arrays()
{
    cudaArray_t from = new_square(LETTERS), to = new_square(DOTS);

    OK(cudaMemcpy2DArrayToArray(to, 0, 2, from, 2, 0, 2, 2));
    OK(cudaMemcpy2DToArrayAsync(to, 3, 1, letters, 8, 1, 2, WITHIN, stream));
    OK(cudaMemcpy2DFromArray(target, ROW, to, 0, 0, ROW, SIZE / ROW, WITHIN));
    EXPECT(target_is(".......acd.igh.."));
    OK(cudaMemcpy2DFromArrayAsync(target, 8, from, 1, 2, 3, 2, WITHIN, stream));
    EXPECT(target_is("jkl.....nop....."));
    OK(cudaFreeArray(from));
    OK(cudaFreeArray(to));
}

// These count bytes, and run on from one row to the next.
static void runs_of_arrays()
{
    cudaArray_t from = new_square(LETTERS), to = new_square(DOTS);

    OK(cudaMemcpyToArray(to, 2, 0, LETTERS, 4, UP));
    OK(cudaMemcpyToArrayAsync(to, 3, 1, letters + 8, 2, WITHIN, stream));
    OK(cudaMemcpyArrayToArray(to, 3, 2, from, 1, 1, 4));
    OK(cudaMemcpyFromArray(target, to, 0, 0, SIZE, WITHIN));
    EXPECT(target_is("..abcd.ij..fghi."));
    OK(cudaMemcpyFromArrayAsync(target, from, 3, 1, 6, WITHIN, stream));
    EXPECT(target_is("hijklm.........."));
    OK(cudaFreeArray(from));
    OK(cudaFreeArray(to));
}

int main()
{
    stream = new_stream();
    OK(cudaMalloc(&letters, SIZE));
    OK(cudaMalloc(&target, SIZE));
    OK(cudaMemcpy(letters, LETTERS, SIZE, UP));
    OK(cudaMemcpy(target, DOTS, SIZE, UP));
    lines();
    batches();
    planes();
    boxes();
    symbols();
    rectangles_of_arrays();
    runs_of_arrays();
    OK(cudaFree(letters));
    OK(cudaFree(target));
    OK(cudaStreamDestroy(stream));
}
