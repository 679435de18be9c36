/* A launch as work for a stream or a graph. It is checked when it is made. */
#pragma once

#include "driver/streams/stream.h"

typedef struct {
    CUfunction function; /* or a CUkernel */
    Dim3 grid, block;
    uint32_t dynamic_shared;
    bool cooperative;
    bool may_start_early; /* before the kernel ahead of it has ended */
    bool is_node;         /* of a graph, which may yet be given its cluster */
    Dim3 cluster;         /* as the launch gives it; zero if it does not */
} KernelCall;

typedef struct {
    Work work;
    KernelCall call; /* its function is never a CUkernel */
    Dim3 cluster;    /* that it runs in; zero for none */
    bool calls_runtime;
    struct Family *family;
    Launch *started;       /* these three are null except while it runs */
    Allocation *workspace; /* for grid.sync() */
    _Alignas(16) uint8_t parameters[];
} KernelWork;

/* Takes the arguments in either of cuLaunchKernel()'s forms. The caller frees the work. */
CUresult kernel_work_create(Context *context, const KernelCall *call, void **arguments,
                            void **extra, KernelWork **made);
/* As its `run`, but without what it launches. The runtime may be null. */
bool kernel_work_run(KernelWork *kernel, DeviceRuntime *runtime, bool nonblocking);
/* It stays as it was if the size is refused. */
CUresult kernel_work_set_cluster(KernelWork *kernel, Dim3 cluster);
size_t kernel_work_argument_count(const KernelWork *kernel);
/* Gives the address, inside the work, of each argument. */
void kernel_work_arguments(KernelWork *kernel, void **addresses);
bool work_is_kernel(const Work *work);

CUresult launch_in(Stream *stream, const KernelCall *call, void **arguments, void **extra);

/* The call that a configuration describes, as far as its shape goes. */
KernelCall call_of_config(const CUlaunchConfig *config, CUfunction function);
