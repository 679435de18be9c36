/* A launch, from its request to its outcome. */
#include "vm/memory/addresses.h"
#include "vm/memory/allocator.h"
#include "vm/warp.h"

#include <stdlib.h>

/* A card's frames are smaller than ours, which save every live register whole. */
enum { RECURSION_FACTOR = 16 };
enum { WORKSPACE_BYTES = 64 };

static uint32_t stack_bytes(const PtxFunction *kernel, const Gpu *gpu)
{
    uint64_t bytes = kernel->stack_bytes;

    if (kernel->may_recurse)
        bytes += RECURSION_FACTOR * (uint64_t)gpu->stack_limit;
    return ROUND_UP(MIN(bytes, MAX_STACK_BYTES - FRAME_ALIGN), FRAME_ALIGN);
}

/* Without recursion, a card's driver gives a kernel all that it needs. */
static uint32_t card_stack_bytes(const PtxFunction *kernel, const Gpu *gpu)
{
    return kernel->may_recurse ? MAX((uint32_t)gpu->stack_limit, kernel->card_stack_bytes)
                               : UINT32_MAX;
}

static Dim3 advance(Dim3 at, uint32_t along_row, Dim3 size)
{
    if ((at.x += along_row) < size.x)
        return at;
    return at.y + 1 < size.y ? (Dim3){0, at.y + 1, at.z} : (Dim3){0, 0, at.z + 1};
}

static void number_threads(Launch *launch)
{
    Dim3 size = launch->info.block, at = {0};

    for (ThreadIds *ids = launch->thread_ids; at.z < size.z; ids++) {
        bool in_one_row = at.x + WARP_SIZE <= size.x;
        FOR_LANES (l) {
            ids->of[0][l] = at.x + l;
            ids->of[1][l] = at.y;
            ids->of[2][l] = at.z;
        }
        for (unsigned l = 0; !in_one_row && l < WARP_SIZE && at.z < size.z; l++) {
            ids->of[0][l] = at.x;
            ids->of[1][l] = at.y;
            ids->of[2][l] = at.z;
            at = advance(at, 1, size);
        }
        if (in_one_row)
            at = advance(at, WARP_SIZE, size);
    }
}

/* The tables follow the launch, in one allocation, since a small launch costs little else. */
static size_t table_bytes(const Program *program, Dim3 block)
{
    return (DIVIDE_UP(volume(block), WARP_SIZE) + 1) * sizeof(ThreadIds) +
           program->shared.count * sizeof(SharedObject) + program->kernel.function->parameter_bytes;
}

static void build_tables(Launch *launch)
{
    const Program *program = launch->program;
    size_t parameter_bytes = program->kernel.function->parameter_bytes;

    launch->thread_ids = (ThreadIds *)ROUND_UP((uintptr_t)(launch + 1), _Alignof(ThreadIds));
    launch->shared = (SharedObject *)(launch->thread_ids + launch->info.warp_count);
    launch->shared_count = (uint32_t)program->shared.count;
    memcpy(launch->shared, program->shared.items, program->shared.count * sizeof(SharedObject));
    launch->shared[0].size = launch->info.dynamic_shared_bytes;
    if (parameter_bytes)
        launch->info.parameters =
            memcpy(launch->shared + launch->shared_count, launch->info.parameters, parameter_bytes);
    number_threads(launch);
}

static void enlist_observer(Launch *launch, const Observer *observer, void *state)
{
    unsigned index = launch->observers.count++;

    launch->observer_states[index] = state;
    launch->observers.items[index] = observer;
    listeners_add(launch, index);
}

static bool add_observer(Launch *launch, const Observer *observer)
{
    if (launch->info.is_left_out && observer->open_slot && !observer->hears_left_out)
        return true;
    void *state = observer->begin_launch ? observer->begin_launch(&launch->info) : &launch->info;
    if (!state || state == declined_launch(&launch->info))
        return state;
    enlist_observer(launch, observer, state);
    return true;
}

Allocation *grid_workspace_create(const Gpu *gpu)
{
    return memory_allocate(
        &(Allocation){.size = WORKSPACE_BYTES, .kind = MEMORY_VARIABLE, .device = gpu->device});
}

Launch *launch_create(const LaunchRequest *request)
{
    static _Atomic uint64_t serial;
    const Program *program = (const Program *)request->kernel;
    Gpu *gpu = request->gpu;
    Dim3 cluster = volume(request->cluster) ? request->cluster : (Dim3){1, 1, 1};
    Launch *launch = malloc(sizeof *launch + table_bytes(program, request->block));

    if (!launch)
        return NULL;
    *launch = (Launch){
        .info = {.card = gpu->card,
                 .device = gpu->device,
                 .kernel = request->kernel,
                 .grid = request->grid,
                 .block = request->block,
                 .cluster = cluster,
                 .cluster_size = (uint32_t)volume(cluster),
                 .is_cooperative = request->grid_workspace,
                 .has_clusters = volume(request->cluster),
                 .dynamic_shared_bytes = request->dynamic_shared_bytes,
                 .shared_bytes = program->dynamic_shared_offset + request->dynamic_shared_bytes,
                 .stack_bytes = stack_bytes(request->kernel->function, gpu),
                 .warp_count = (uint32_t)DIVIDE_UP(volume(request->block), WARP_SIZE),
                 .stack_limit = gpu->stack_limit,
                 .heap_limit = gpu->heap_limit,
                 .peers = gpu->peers,
                 .parameters = request->parameters,
                 .allocation_near = memory_find,
                 .origin = request->origin,
                 .each_allocation = memory_each,
                 .has_registered_memory = memory_has_registered(),
                 .serial = ++serial,
                 .number = request->number,
                 .is_left_out = request->is_left_out},
        .gpu = gpu,
        .program = program,
        .grid_workspace = request->grid_workspace,
        .runtime = request->runtime,
        .card_stack_bytes = card_stack_bytes(request->kernel->function, gpu),
        .reachable = gpu->peers | UINT64_C(1) << gpu->device,
        .count_resident = request->count_resident,
        .function = request->function,
        .failure = FAULT_NONE,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    launch->schedule = launch->info.serial;
    build_tables(launch);
    bool ready = (launch->scheduler = scheduler_create(launch));
    for (unsigned i = 0; ready && request->observers && i < request->observers->count; i++)
        ready = add_observer(launch, request->observers->items[i]);
    if (ready)
        return launch;
    launch_finish(launch);
    return NULL;
}

static int compare_faults(const void *a, const void *b)
{
    const Fault *first = a, *second = b;

    if (first->site != second->site)
        return first->site < second->site ? -1 : 1;
    for (int i = 0; first->kind == second->kind && i < MOST_CALLERS; i++)
        if (first->callers[i] != second->callers[i])
            return (uintptr_t)first->callers[i] < (uintptr_t)second->callers[i] ? -1 : 1;
    return (int)first->kind - (int)second->kind;
}

FaultKind launch_finish(Launch *launch)
{
    FaultKind failure = launch->failure;

    if (launch->scheduler)
        scheduler_destroy(launch->scheduler);
    if (!launch->gpu->is_for_rerun)
        launch_flush_printed(launch);
    if (launch->faults.count)
        qsort(launch->faults.items, launch->faults.count, sizeof(Fault), compare_faults);
    launch->info.faults = launch->faults.items;
    launch->info.fault_count = launch->faults.count;
    for (unsigned i = 0; i < launch->observers.count; i++)
        if (launch->observers.items[i]->end_launch)
            launch->observers.items[i]->end_launch(launch->observer_states[i]);
    arena_release(&launch->arena);
    free(launch);
    return failure;
}

static void free_if_of_rerun(void *gpu, Allocation *allocation)
{
    if (allocation->kind == MEMORY_HEAP && allocation->owner == gpu)
        memory_free(allocation, NULL);
}

bool launch_rerun(Rerun *rerun)
{
    const LaunchInfo *original = rerun->original;
    Gpu gpu = {original->card,        original->device,     original->peers,
               original->stack_limit, original->heap_limit, .is_for_rerun = true};
    Allocation *workspace = original->is_cooperative ? grid_workspace_create(&gpu) : NULL;
    LaunchRequest request = {.gpu = &gpu,
                             .kernel = original->kernel,
                             .grid = original->grid,
                             .block = original->block,
                             .dynamic_shared_bytes = original->dynamic_shared_bytes,
                             .parameters = original->parameters,
                             .grid_workspace = workspace ? workspace->address : 0,
                             .origin = original->origin,
                             .observers = rerun->others,
                             .cluster = original->has_clusters ? original->cluster : (Dim3){0},
                             .number = original->number};
    Launch *launch = workspace || !original->is_cooperative ? launch_create(&request) : NULL;

    if (launch) {
        launch->rerun = rerun;
        launch->schedule = original->serial;
        enlist_observer(launch, rerun->observer, rerun->state);
        launch_run(launch, false);
        FOR_EACH (fault, launch->faults)
            rerun->has_missed_memory |= fault->kind == FAULT_USE_AFTER_FREE;
    }
    bool has_run = launch && launch_finish(launch) != FAULT_NO_MEMORY;
    if (workspace)
        memory_free(workspace, NULL);
    if (gpu.has_used_heap)
        memory_each(free_if_of_rerun, &gpu);
    return has_run;
}
