/* The virtual cards, and the contexts on them. */
#pragma once

#include "base/arena.h"
#include "base/settings.h"
#include "base/text.h"
#include "driver/api.h"
#include "driver/core/handle.h"
#include "events/host.h"
#include "vm/vm.h"

typedef struct CUctx_st Context;
typedef struct CUstream_st Stream;
struct Work;

enum { LIMIT_COUNT = CU_LIMIT_SHMEM_SIZE + 1 };

/* Never freed, since any thread may still have it as its current one. */
struct CUctx_st {
    Gpu gpu;
    _Atomic CUresult sticky; /* the fault that every later call returns */
    Stream *legacy_stream;

    _Atomic bool active; /* false once it is destroyed or reset */
    bool is_primary;
    _Atomic unsigned users, flags;
    uint64_t id; /* new after each reset */
    size_t limits[LIMIT_COUNT];
    CUfunc_cache cache_config;
};

typedef struct {
    const Card *card;
    int device_count;
    int cards[MAX_GPUS]; /* which one each device is */
    bool launches_block;
    uint32_t block_for_any_kernel; /* the most threads that have room for any number of registers */
    Mode mode;
    Gpu gpu; /* for what belongs to no context */
    /* The parts above this one keep things in a context. The first fails if memory runs out. */
    bool (*open_context)(Context *context);
    void (*close_context)(Context *context);
    bool (*run_family)(struct Work *work,
                       bool nonblocking); /* of a kernel that calls the runtime */
} Machine;

/* Valid once cuInit() has succeeded. */
extern Machine machine;

/* Once it is filled in, this lets calls through. */
void machine_open(void);

CUresult check_ready(void);
/* Also refuses a null place for the answer. */
CUresult check_device(CUdevice device, const void *answer);
/* 90 for compute capability 9.0. */
int machine_arch(void);
/* Zero if the card has no such attribute. */
int machine_attribute(CUdevice_attribute attribute);

/* The calling thread's context, unless it has none or that has failed. */
CUresult context_current(Context **context);
/* The same for a handle, where null means the current one. */
CUresult context_find(CUcontext handle, Context **context);
CUresult context_find_even_if_failed(CUcontext handle, Context **context);
CUresult context_check_limit(CUlimit limit);
/* It may not be active. */
Context *context_primary(CUdevice device);

/* Keeps what a kernel printed until the host next waits, as a card does. */
void printed_keep(const Printer *printer, Slice text);
void printed_flush(void);
/* For a forked child, whose parent will print it. */
void printed_forget(void);

/* The outermost API function that this thread is in. */
const char *call_name(const char *driver_function);
/* For a call inside a kernel, on any thread. Returns the name to put back. */
const char *call_rename(const char *name);
/* What a null stream means in this call: CU_STREAM_LEGACY or CU_STREAM_PER_THREAD. */
CUstream call_default_stream(void);
void call_set_in_host_function(bool is_inside);
/* Fails inside a stream's host function. check_ready() includes it. */
CUresult host_function_forbids(void);
