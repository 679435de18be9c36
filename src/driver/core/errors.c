#include "driver/core/errors.h"

#include <stddef.h>

typedef struct {
    CUresult error;
    const char *name, *words;
} Known;

static const Known known[] = {
#define ERROR(name, words) {name, #name, words},
#include "errors.def"
#undef ERROR
    {0}};

/* Where the words of the name do not do, or programs are known to print certain others. */
static const char *const messages[] = {
    [CUDA_SUCCESS] = "no error",
    [CUDA_ERROR_INVALID_VALUE] = "invalid argument",
    [CUDA_ERROR_NOT_INITIALIZED] = "initialization error",
    [CUDA_ERROR_NO_DEVICE] = "no CUDA-capable device is detected",
    [CUDA_ERROR_INVALID_DEVICE] = "invalid device ordinal",
    [CUDA_ERROR_INVALID_IMAGE] = "the code is not in a form that can be loaded",
    [CUDA_ERROR_INVALID_CONTEXT] = "invalid device context",
    [CUDA_ERROR_NO_BINARY_FOR_GPU] = "no kernel image is available for execution on the device",
    [CUDA_ERROR_INVALID_PTX] = "the PTX could not be compiled",
    [CUDA_ERROR_INVALID_HANDLE] = "invalid resource handle",
    [CUDA_ERROR_NOT_FOUND] = "named symbol not found",
    [CUDA_ERROR_NOT_READY] = "device not ready",
    [CUDA_ERROR_ILLEGAL_ADDRESS] = "an illegal memory access was encountered",
    [CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES] = "too many resources requested for launch",
    [CUDA_ERROR_LAUNCH_TIMEOUT] = "the kernel was stopped before it ended",
    [CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED] = "peer access is already enabled",
    [CUDA_ERROR_ASSERT] = "device-side assert triggered",
    [CUDA_ERROR_INVALID_PC] = "invalid program counter",
    [CUDA_ERROR_LAUNCH_FAILED] = "unspecified launch failure",
    [CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE] = "too many blocks in cooperative launch",
    [CUDA_ERROR_NOT_PERMITTED] = "operation not permitted",
    [CUDA_ERROR_NOT_SUPPORTED] = "operation not supported",
    [CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED] = "this is not allowed while a stream is captured",
    [CUDA_ERROR_STREAM_CAPTURE_INVALIDATED] = "an earlier error has spoilt the capture",
    [CUDA_ERROR_UNKNOWN] = "unknown error",
};

static const Known *find(CUresult error)
{
    const Known *each = known;

    while (each->name && each->error != error)
        each++;
    return each;
}

const char *error_name(int error)
{
    return find(error)->name;
}

CUresult cuGetErrorName(CUresult error, const char **name)
{
    REQUIRE(name);
    *name = error_name(error);
    return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

bool heddle_error_message(CUresult error, const char **message)
{
    *message = find(error)->words;
    if (*message && messages[error])
        *message = messages[error];
    return *message;
}

CUresult cuGetErrorString(CUresult error, const char **message)
{
    REQUIRE(message && heddle_error_message(error, message));
    return CUDA_SUCCESS;
}
