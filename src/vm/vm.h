/* The virtual GPU, as the driver uses it. Memory has a header of its own. */
#pragma once

#include "base/error.h"
#include "events/steering.h"
#include "ptx/device_runtime.h"

#include <pthread.h>
#include <stdatomic.h>

/* What the kernels of one context share. Start from zero, then set the card and the limits. */
typedef struct {
    const Card *card;
    int device;
    _Atomic uint64_t peers; /* a bit for each other device whose memory it may use */
    _Atomic size_t stack_limit, heap_limit, printf_limit;
    _Atomic size_t heap_used;
    _Atomic bool has_used_heap, has_printed;
    bool is_for_rerun;
    /* Takes what a launch has printed, in the order of its blocks. */
    void (*print)(const Printer *printer, Slice text);
} Gpu;

/* Linked PTX with its variables, on one GPU. Safe to call from any thread. */
typedef struct Module Module;

/* The texts must outlive the module. Its managed variables are those of `sibling`, if one is given:
 * the same texts, opened for another GPU. */
Module *module_open(Gpu *gpu, const char *const *texts, size_t count, Module *sibling,
                    Error *error);
/* After this the module is good only for its source lines. */
void module_free_variables(Module *module);
void module_close(Module *module);
/* Whether its code may allocate or free memory. */
bool module_uses_heap(const Module *module);
const PtxModule *module_ptx(const Module *module);
/* Null if there is no such kernel. */
PtxFunction *module_function(Module *module, const char *name);
/* The name of the kernel whose address a kernel has taken. Null if it is no such address. */
const char *module_kernel_at(Module *module, uint64_t address);
/* Decodes it on first use. */
const Kernel *module_kernel(Module *module, PtxFunction *function, Error *error);
/* Null if it defines no such variable. */
const PtxSymbol *module_has_variable(Module *module, const char *name);
/* Allocates and initialises it on first use. */
Allocation *module_variable(Module *module, const char *name, Error *error);

/* For start-up: makes kernels announce their odd values, which slows their arithmetic. */
void kernels_watch_values(void);

/* One thread's call of CUDA's runtime. */
typedef struct RuntimeCall {
    RuntimeFunction function;
    bool has_thread_stream; /* as its default one */
    const PtxInsn *origin;
    uint64_t block;
    uint32_t thread;
    /* SPACE_GLOBAL, unless the value points into the caller's local or shared memory. */
    PtxSpace (*space_of_pointer)(const struct RuntimeCall *call, uint64_t value);
    uint64_t arguments[MOST_RUNTIME_ARGUMENTS];
    VectorClock *past; /* see SYNC_LAUNCH */
    /* What is to be stored where the first argument points: a multiple of four bytes. */
    unsigned answer_bytes;
    uint8_t answer[64];
} RuntimeCall;

typedef struct DeviceRuntime {
    /* Gives the function's result. Any of the launch's threads may call it. */
    uint64_t (*serve)(struct DeviceRuntime *runtime, RuntimeCall *call);
    _Atomic bool has_commands; /* that could run now, and that the kernel may be waiting for */
} DeviceRuntime;

typedef struct Launch Launch;

typedef struct {
    Gpu *gpu;
    const Kernel *kernel;
    Dim3 grid, block; /* within the card's limits */
    uint32_t dynamic_shared_bytes;
    const void *parameters;  /* packed; they are copied */
    uint64_t grid_workspace; /* the address that grid.sync() uses, in a cooperative launch */
    Origin origin;
    const Observers *observers;
    /* How many of its blocks the card holds at once. That is dear to learn, so it is asked only if
     * it matters. May be null. */
    uint64_t (*count_resident)(void *function, const LaunchInfo *launch);
    void *function;
    Dim3 cluster; /* it divides the grid; zero for a launch that has none */
    uint64_t number;
    bool is_left_out;       /* see LaunchInfo for these two */
    DeviceRuntime *runtime; /* may be null */
} LaunchRequest;

/* These two give null if memory runs out. */
Allocation *grid_workspace_create(const Gpu *gpu);
Launch *launch_create(const LaunchRequest *request);
/* Runs it on this thread and the pool's, and returns true once it has ended. A nonblocking caller
 * gets false when the kernel seems to wait for the outside, and must have some thread call again.
 * So does any caller while the kernel waits and its runtime has commands.
 */
bool launch_run(Launch *launch, bool nonblocking);
/* Tells the observers and frees the launch. Returns what made it fail, or FAULT_NONE. */
FaultKind launch_finish(Launch *launch);

extern const Controls launch_controls;

/* For start-up: runs every launch by another legal schedule, on one thread. */
void launches_seed(uint64_t seed);
/* The program is ending, so a kernel that only waits is stopped with a fault. */
void launches_expect_no_release(void);

/* Stops every launch, now and later, with a fault where each thread is. Safe in a signal handler.
 */
void launches_interrupt(void);
/* For start-up: the same happens once somebody sets this flag. */
void launches_interrupt_when(const _Atomic bool *flag);
/* For start-up: each launch keeps this at the share of its blocks that have started. */
void launches_show_percent(_Atomic uint32_t *percent);
