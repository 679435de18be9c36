/* Checking a launch against the card, and running it as a stream's work. */
#include "driver/code/launch.h"
#include "device/clusters.h"
#include "device/tensor_cores.h"
#include "driver/code/library.h"
#include "driver/code/selection.h"
#include "driver/streams/capture.h"
#include "events/subscribers.h"
#include "findings/failure.h"
#include "vm/memory/addresses.h"
#include "vm/memory/allocator.h"

#include <stdlib.h>

static CUresult result_of(FaultKind failure)
{
    switch (failure) {
    case FAULT_NONE:
        return CUDA_SUCCESS;
    case FAULT_UNSUPPORTED:
        return CUDA_ERROR_NOT_SUPPORTED;
    case FAULT_WILD_ADDRESS:
    case FAULT_OTHER_DEVICE:
    case FAULT_READ_ONLY:
    case FAULT_DENIED:
    case FAULT_STACK_OVERFLOW:
        return CUDA_ERROR_ILLEGAL_ADDRESS;
    case FAULT_MISALIGNED:
        return CUDA_ERROR_MISALIGNED_ADDRESS;
    case FAULT_BAD_JUMP:
        return CUDA_ERROR_INVALID_PC;
    case FAULT_ILLEGAL_INSTRUCTION:
        return CUDA_ERROR_ILLEGAL_INSTRUCTION;
    case FAULT_ASSERT:
        return CUDA_ERROR_ASSERT;
    case FAULT_INTERRUPTED:
    case FAULT_ENDLESS:
        return CUDA_ERROR_LAUNCH_TIMEOUT;
    case FAULT_NO_MEMORY:
        return CUDA_ERROR_OUT_OF_MEMORY;
    default:
        return CUDA_ERROR_LAUNCH_FAILED;
    }
}

static uint64_t most_resident(const KernelNeeds *needs, Dim3 block, uint32_t dynamic_shared,
                              uint32_t cluster_size)
{
    uint32_t each = resident_blocks(machine.card, needs, volume(block), dynamic_shared);

    return cluster_size
               ? (uint64_t)resident_clusters(machine.card, each, cluster_size) * cluster_size
               : (uint64_t)machine.card->multiprocessors * each;
}

/* If its registers cannot be counted, the other limits still hold. */
static uint64_t count_resident(void *function, const LaunchInfo *launch)
{
    function_count_registers(function);
    KernelNeeds needs = function_needs(function);
    uint32_t size = launch->has_clusters ? launch->cluster_size : 0;
    return MAX(most_resident(&needs, launch->block, launch->dynamic_shared_bytes, size),
               size ? size : machine.card->multiprocessors);
}

static CUresult refuse(const Function *function, Verdict verdict, CUresult result)
{
    ANNOUNCE(launch_refused, function->ptx->symbol->name, &verdict);
    return result;
}

static CUresult choose_cluster(const KernelCall *call, Dim3 *cluster)
{
    ClusterNeeds needs = function_cluster_needs(call->function);
    Verdict verdict;

    *cluster = call->cluster;
    if (!cluster_fits(machine.card, &needs, call->grid, false, cluster, &verdict))
        return refuse(call->function, verdict, CUDA_ERROR_INVALID_CLUSTER_SIZE);
    return volume(*cluster) > 1 && call->function->kernel->shared_count > MAX_CLUSTER_OBJECTS
               ? heddle_unsupported("clusters for a kernel with over 255 shared variables")
               : CUDA_SUCCESS;
}

static void count_caveats(const Kernel *kernel)
{
    if (kernel->rounds_on_tensor_cores && !tensor_summation_is_measured(machine.card))
        count_unchecked("launches whose tensor cores round as is published for that generation, "
                        "which was not measured");
    if (kernel->tries_to_cancel)
        count_unchecked("launches in which try_cancel always failed, so that no block took over "
                        "another's work");
}

static Launch *start(KernelWork *kernel, DeviceRuntime *runtime)
{
    const KernelCall *call = &kernel->call;
    Gpu *gpu = &kernel->work.context->gpu;
    uint64_t number = ++call->function->launches;

    count_caveats(call->function->kernel);
    if (call->cooperative && !(kernel->workspace = grid_workspace_create(gpu)))
        return NULL;
    return launch_create(
        &(LaunchRequest){.gpu = gpu,
                         .kernel = call->function->kernel,
                         .grid = call->grid,
                         .block = call->block,
                         .dynamic_shared_bytes = call->dynamic_shared,
                         .parameters = kernel->parameters,
                         .grid_workspace = kernel->workspace ? kernel->workspace->address : 0,
                         .origin = kernel->work.origin,
                         .observers = &kernel_observers,
                         .count_resident = count_resident,
                         .function = call->function,
                         .cluster = kernel->cluster,
                         .number = number,
                         .is_left_out = is_left_out(call->function, number),
                         .runtime = runtime});
}

bool kernel_work_run(KernelWork *kernel, DeviceRuntime *runtime, bool nonblocking)
{
    Work *work = &kernel->work;

    if (!kernel->started) {
        /* A graph can outlive the module of one of its kernels. */
        if (!work->context->sticky && !handle_is(HANDLE_FUNCTION, kernel->call.function))
            work->context->sticky = CUDA_ERROR_LAUNCH_FAILED;
        if (!work->context->sticky && kernel->call.is_node && !volume(kernel->cluster))
            work->context->sticky = choose_cluster(&kernel->call, &kernel->cluster);
        if (work->context->sticky)
            return true;
        kernel->started = start(kernel, runtime);
    }
    if (kernel->started && !launch_run(kernel->started, nonblocking))
        return false;
    CUresult result = result_of(kernel->started ? launch_finish(kernel->started) : FAULT_NO_MEMORY);
    if (kernel->workspace)
        memory_free(kernel->workspace, NULL);
    kernel->started = NULL;
    kernel->workspace = NULL;
    if (result != CUDA_SUCCESS)
        work->context->sticky = result;
    return true;
}

static bool run_kernel(Work *work, bool nonblocking)
{
    KernelWork *kernel = (KernelWork *)work;

    return kernel->calls_runtime ? machine.run_family(work, nonblocking)
                                 : kernel_work_run(kernel, NULL, nonblocking);
}

static void foresee_kernel(const Work *work)
{
    const KernelWork *kernel = (const KernelWork *)work;
    uint64_t address;

    for (size_t at = 0; sizeof *kernel + at + sizeof address <= work->size; at += sizeof address) {
        memcpy(&address, kernel->parameters + at, sizeof address);
        Allocation *allocation = memory_find(address);
        if (allocation && allocation->usable && host_can_use(allocation))
            ANNOUNCE(foreseen, &work->origin, (Extent){allocation}, allocation->size, ACCESS_STORE,
                     false);
    }
}

bool work_is_kernel(const Work *work)
{
    return work->run == run_kernel;
}

static CUresult check_cooperative(const KernelCall *call, const KernelNeeds *needs, Dim3 cluster)
{
    uint64_t most = most_resident(needs, call->block, call->dynamic_shared, volume(cluster));

    if (volume(call->grid) <= most)
        return CUDA_SUCCESS;
    return refuse(
        call->function,
        (Verdict){LAUNCH_TOO_LARGE,
                  phrase("all %s blocks of a cooperative grid must be resident together, and the "
                         "card holds %s",
                         grouped(volume(call->grid)).text, grouped(most).text),
                  phrase("size the grid with cudaOccupancyMaxActiveBlocksPerMultiprocessor times "
                         "the number of multiprocessors, and loop over the rest in the kernel")},
        CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
}

static CUresult check_launch(const KernelCall *call, Dim3 *cluster)
{
    Function *function = call->function;
    Verdict verdict;

    if (function->ptx->grid_counts_clusters)
        return heddle_unsupported("a grid that counts clusters, as with __block_size__");
    if (function->ptx->may_recurse)
        function_measure_frames(function);
    /* Registers are counted only where they could matter, since that may take a run of ptxas. */
    if (call->cooperative || machine.mode == MODE_PROFILE ||
        volume(call->block) > machine.block_for_any_kernel)
        TRY(function_count_registers(function));
    KernelNeeds needs = function_needs(function);
    bool fits =
        launch_fits(machine.card, &needs, call->grid, call->block, call->dynamic_shared, &verdict);
    bool may_wait = call->is_node && !function->ptx->required_cluster[0];
    if (verdict.kind != LAUNCH_BAD_SHAPE && !may_wait)
        TRY(choose_cluster(call, cluster));
    if (fits) {
        ANNOUNCE(launch_accepted, function->kernel, &needs);
        return call->cooperative ? check_cooperative(call, &needs, *cluster) : CUDA_SUCCESS;
    }
    return refuse(function, verdict,
                  verdict.kind == LAUNCH_TOO_MANY_REGISTERS ? CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES
                                                            : CUDA_ERROR_INVALID_VALUE);
}

static CUresult copy_packed(const Function *function, void **extra, uint8_t *parameters)
{
    const PtxFunction *ptx = function->ptx;
    const void *buffer = NULL;
    const size_t *size = NULL;

    for (; *extra != CU_LAUNCH_PARAM_END; extra += 2) {
        REQUIRE(*extra == CU_LAUNCH_PARAM_BUFFER_POINTER || *extra == CU_LAUNCH_PARAM_BUFFER_SIZE);
        if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER)
            buffer = extra[1];
        else
            size = extra[1];
    }
    if (!ptx->parameter_bytes)
        return CUDA_SUCCESS;
    REQUIRE(buffer && size);
    if (*size > ptx->parameter_bytes)
        return refuse(
            function,
            (Verdict){
                LAUNCH_TOO_LARGE,
                phrase("its parameters take %s, and the buffer is said to hold %zu",
                       counted(ptx->parameter_bytes, "byte").text, *size),
                phrase(
                    "give the offset at which the last argument ends, with no padding after it")},
            CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
    memcpy(parameters, buffer, *size);
    return CUDA_SUCCESS;
}

static CUresult copy_arguments(const Function *function, void **arguments, void **extra,
                               uint8_t *parameters)
{
    REQUIRE(!arguments || !extra);
    if (extra)
        return copy_packed(function, extra, parameters);
    FOR_EACH (parameter, function->ptx->parameters) {
        REQUIRE(arguments && *arguments);
        memcpy(parameters + (*parameter)->offset, *arguments++, (*parameter)->size);
    }
    return CUDA_SUCCESS;
}

CUresult kernel_work_create(Context *context, const KernelCall *given, void **arguments,
                            void **extra, KernelWork **made)
{
    KernelCall call = *given;
    Dim3 cluster = {0};

    TRY(function_find(context, given->function, &call.function));
    if (context && call.function->owner->context != context)
        return CUDA_ERROR_INVALID_HANDLE;
    TRY(check_launch(&call, &cluster));
    size_t size = sizeof(KernelWork) + call.function->ptx->parameter_bytes;
    KernelWork *kernel = malloc(size);
    if (!kernel)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *kernel = (KernelWork){{.run = run_kernel,
                            .size = size,
                            .origin.call = call_name("a launch"),
                            .origin.is_librarys = starts_with(call_name(""), "cufft"),
                            .foresee = foresee_kernel,
                            .may_start_early = call.may_start_early},
                           call,
                           cluster,
                           call.function->kernel->calls_runtime};
    memset(kernel->parameters, 0, call.function->ptx->parameter_bytes);
    CUresult result = copy_arguments(call.function, arguments, extra, kernel->parameters);
    if (result == CUDA_SUCCESS)
        *made = kernel;
    else
        free(kernel);
    return result;
}

CUresult kernel_work_set_cluster(KernelWork *kernel, Dim3 cluster)
{
    KernelCall call = kernel->call;

    call.cluster = cluster;
    cluster = (Dim3){0};
    if (volume(call.cluster) || !call.is_node)
        TRY(choose_cluster(&call, &cluster));
    kernel->call = call;
    kernel->cluster = cluster;
    return CUDA_SUCCESS;
}

size_t kernel_work_argument_count(const KernelWork *kernel)
{
    return kernel->call.function->ptx->parameters.count;
}

void kernel_work_arguments(KernelWork *kernel, void **addresses)
{
    FOR_EACH (parameter, kernel->call.function->ptx->parameters)
        *addresses++ = kernel->parameters + (*parameter)->offset;
}

CUresult launch_in(Stream *stream, const KernelCall *call, void **arguments, void **extra)
{
    KernelWork *kernel;
    CUresult result = kernel_work_create(stream->context, call, arguments, extra, &kernel);

    if (result != CUDA_SUCCESS) {
        LOCKED(capture_forbids_in(stream));
        return result;
    }
    result = stream_submit(stream, &kernel->work);
    free(kernel);
    TRY(result);
    if (machine.launches_block && !stream_is_capturing(stream)) {
        stream_synchronize(stream);
        return stream->context->sticky;
    }
    /* A card's fault comes later, but Heddle's own failure must not pass for a success. */
    return stream->context->sticky == CUDA_ERROR_NOT_SUPPORTED ? CUDA_ERROR_NOT_SUPPORTED
                                                               : CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z,
                        unsigned dynamic_shared, CUstream stream, void **arguments, void **extra)
{
    KernelCall call = {
        function, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, dynamic_shared};

    TRY(stream_find(stream, &stream));
    return launch_in(stream, &call, arguments, extra);
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y,
                                   unsigned grid_z, unsigned block_x, unsigned block_y,
                                   unsigned block_z, unsigned dynamic_shared, CUstream stream,
                                   void **arguments)
{
    KernelCall call = {
        function, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, dynamic_shared, true};

    TRY(stream_find(stream, &stream));
    return launch_in(stream, &call, arguments, NULL);
}
