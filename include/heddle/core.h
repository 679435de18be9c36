/* What every call of libheddle has in common.
 *
 * - Work goes to the calling thread's current CUDA context, which the CUDA runtime and PyTorch
 *   share. A thread without one gets the primary context of device 0.
 * - A call that takes a stream takes device pointers, returns before its work is done, and can be
 *   captured in a graph. A call whose name ends in _host takes host arrays and returns when done.
 * - A pointer needs only the alignment of its element. It may be null when it has no elements.
 * - A call that refuses its arguments, or lacks memory, leaves its outputs untouched.
 * - Any thread may call. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define HEDDLE_API extern "C" __attribute__((visibility("default")))
#else
#define HEDDLE_API __attribute__((visibility("default")))
#endif

typedef enum {
    HEDDLE_OK = 0,
    HEDDLE_ERROR_ARGUMENT = 1,    /* a size, type or option makes no sense */
    HEDDLE_ERROR_POINTER = 2,     /* null, misaligned, on the wrong side, or to too little memory */
    HEDDLE_ERROR_INDEX = 3,       /* a sparse matrix's index is out of range or out of order */
    HEDDLE_ERROR_MEMORY = 4,      /* the host or the device is out of memory */
    HEDDLE_ERROR_UNSUPPORTED = 5, /* past a limit of the library or of the card */
    HEDDLE_ERROR_NO_DEVICE = 6,   /* neither a card nor the virtual GPU can be used */
    HEDDLE_ERROR_COMPILER = 7,    /* NVRTC is missing or failed */
    HEDDLE_ERROR_DRIVER = 8,      /* the CUDA driver failed, perhaps over earlier work */
} HeddleStatus;

/* A complex number is its real part, then its imaginary part, aligned as one of them. */
typedef enum {
    HEDDLE_F32 = 0,
    HEDDLE_F64 = 1,
    HEDDLE_C32 = 2, /* two f32 */
    HEDDLE_C64 = 3, /* two f64 */
    HEDDLE_I32 = 4,
    HEDDLE_I64 = 5,
    HEDDLE_F16 = 6,  /* IEEE binary16; only for GEMM */
    HEDDLE_BF16 = 7, /* the upper half of an f32; only for GEMM */
} HeddleType;

/* The same type as cudaStream_t and CUstream. Null is the legacy default stream. */
typedef struct CUstream_st *HeddleStream;

/* "HEDDLE_ERROR_POINTER", for example. */
HEDDLE_API const char *heddle_status_name(HeddleStatus status);
/* Why this thread's last failed call failed. The text lasts until its next failure. */
HEDDLE_API const char *heddle_last_error(void);
/* Zero for a value that is not a type. */
HEDDLE_API size_t heddle_type_size(HeddleType type);

typedef struct {
    char name[256];
    bool is_virtual; /* results are right, but times say nothing about a card */
    int major, minor;
    int multiprocessors;
    size_t memory_bytes;
} HeddleDevice;

HEDDLE_API HeddleStatus heddle_device(HeddleDevice *device);
/* Tells the current context from every other, and from itself before a reset: a key for plans. */
HEDDLE_API HeddleStatus heddle_context_id(uint64_t *id);

/* Enough memory management for a program that uses no other CUDA library. */
HEDDLE_API HeddleStatus heddle_allocate(void **pointer, size_t bytes);
HEDDLE_API HeddleStatus heddle_free(void *pointer);
/* Both wait for the stream's earlier work, and return when the copy is done. */
HEDDLE_API HeddleStatus heddle_upload(void *device, const void *host, size_t bytes,
                                      HeddleStream stream);
HEDDLE_API HeddleStatus heddle_download(void *host, const void *device, size_t bytes,
                                        HeddleStream stream);
HEDDLE_API HeddleStatus heddle_synchronize(HeddleStream stream);
/* The stream's later work waits for what `earlier` has been given so far. The host does not. */
HEDDLE_API HeddleStatus heddle_stream_wait(HeddleStream stream, HeddleStream earlier);
HEDDLE_API HeddleStatus heddle_stream_is_capturing(HeddleStream stream, bool *is_capturing);
