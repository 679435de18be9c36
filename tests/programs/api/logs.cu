// The driver's log of errors, by each API. The .out is from an H100.
// RUN: check -lcuda
#include "../expect.cuh"

#include <cuda.h>

#include <cstring>
#include <unistd.h>

template <class Level> static void count(void *heard, Level level, char *message, size_t length)
{
    *(int *)heard += level == 0 && strstr(message, "cuDeviceGet") && strlen(message) == length;
}

static void fail()
{
    CUdevice device;
    RETURNS(CUDA_ERROR_INVALID_DEVICE, cuDeviceGet(&device, 99));
}

static bool names_the_call(const char *path)
{
    char text[25600] = "";
    FILE *file = fopen(path, "r");

    EXPECT(file && fread(text, 1, sizeof text - 1, file) && !fclose(file) && !unlink(path));
    return strstr(text, "cuDeviceGet");
}

#define TRY_OUT(prefix, Handle)                                                                    \
    do {                                                                                           \
        char text[25600], path[] = "/tmp/log-XXXXXX";                                              \
        size_t size = sizeof text, later = sizeof text;                                            \
        unsigned place;                                                                            \
        int heard = 0;                                                                             \
        Handle callback;                                                                           \
        OK(prefix##LogsRegisterCallback(count, &heard, &callback));                                \
        OK(prefix##LogsCurrent(&place, 0));                                                        \
        fail();                                                                                    \
        OK(prefix##LogsUnregisterCallback(callback));                                              \
        OK(prefix##LogsDumpToMemory(&place, text, &size, 0));                                      \
        bool is_named = size == strlen(text) && strstr(text, "[CUDA][E] ");                        \
        OK(prefix##LogsDumpToMemory(&place, text, &later, 0));                                     \
        fail();                                                                                    \
        OK(close(mkstemp(path)) || prefix##LogsDumpToFile(&place, path, 0));                       \
        printf("heard %d, in memory %d, then %zu, in a file %d\n", heard, is_named, later,         \
               names_the_call(path));                                                              \
    } while (0)

int main()
{
    OK(cudaFree(nullptr));
    TRY_OUT(cu, CUlogsCallbackHandle);
    TRY_OUT(cuda, cudaLogsCallbackHandle);
}
