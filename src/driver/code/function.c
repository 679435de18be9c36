/* Kernels and functions: what they need, and what they say of themselves. */
#include "driver/code/demands.h"
#include "driver/code/library.h"

static const char *name_of(const LibraryKernel *kernel)
{
    return kernel->ptx->symbol->name;
}

static CUresult function_in(Context *context, LibraryKernel *kernel, Function **function)
{
    LoadedModule *module;

    if (!context)
        TRY(context_current(&context));
    TRY(library_module(kernel->library, context, &module));
    return module_function_of(module, kernel, function);
}

#define DYNAMIC_SHARED CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
#define CARVEOUT CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT
#define CLUSTER_WIDTH CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH /* its height and depth follow */

static void set_through_kernel(Function *function, CUfunction_attribute attribute, int value)
{
    function->kernel_settings[attribute] = value;
    if (!(function->own_settings >> attribute & 1))
        function->settings[attribute] = value;
}

static CUresult decode(Function *function)
{
    Error error;
    const Kernel *kernel = module_kernel(function->owner->module, function->ptx, &error);
    const uint32_t *required = function->ptx->required_block;
    uint32_t allowed = machine.card->shared_per_block;

    if (!kernel)
        return library_refuse(function->owner->library, &error, CUDA_ERROR_INVALID_PTX);
    pthread_mutex_lock(&function->owner->library->lock);
    if (!function->kernel) {
        function->decoded =
            (KernelNeeds){.static_shared = kernel->static_shared_bytes,
                          .bound = function->ptx->max_threads,
                          .required_block = {required[0], required[1], required[2]}};
        add_demands(kernel, &function->decoded);
        set_through_kernel(function, DYNAMIC_SHARED,
                           (int)(allowed - MIN(kernel->static_shared_bytes, allowed)));
        set_through_kernel(function, CARVEOUT, CU_SHAREDMEM_CARVEOUT_DEFAULT);
        for (int axis = 0; axis < 3; axis++)
            set_through_kernel(function, CLUSTER_WIDTH + axis,
                               (int)function->ptx->required_cluster[axis]);
        function->kernel = kernel;
    }
    pthread_mutex_unlock(&function->owner->library->lock);
    return CUDA_SUCCESS;
}

CUresult function_find(Context *context, CUfunction handle, Function **function)
{
    TRY(check_ready());
    if (handle_is(HANDLE_FUNCTION, handle))
        *function = handle;
    else if (handle_is(HANDLE_KERNEL, handle))
        TRY(function_in(context, (CUkernel)handle, function));
    else
        return CUDA_ERROR_INVALID_HANDLE;
    return (*function)->kernel ? CUDA_SUCCESS : decode(*function);
}

CUresult function_count_registers(Function *function)
{
    Library *library = function->owner->library;
    ListedKernel listed;
    Error error;
    bool known = true;

    if (function->registers)
        return CUDA_SUCCESS;
    pthread_mutex_lock(&library->lock);
    if (!function->registers &&
        (known = listing_kernel(&library->listing, name_of(function->source), machine_arch(),
                                &listed, &error))) {
        function->local_bytes = listed.stack + listed.local;
        function->counted = function->decoded;
        function->counted.stack_bytes = function->local_bytes;
        add_registers(machine.card, function->kernel, MAX(listed.registers, 1), &function->counted);
        function->registers = function->counted.registers;
    }
    pthread_mutex_unlock(&library->lock);
    return known ? CUDA_SUCCESS : library_refuse(library, &error, CUDA_ERROR_INVALID_PTX);
}

/* ptxas counts up to 8 bytes more than a card was seen to use, which steps by 16. */
static void take_frames(const Kernel *kernel, const Listing *said)
{
    enum { STACK_STEP = 16 };

    for (const Site *site = kernel->sites; site < kernel->sites + kernel->site_count; site++) {
        if (site > kernel->sites && site->function == site[-1].function)
            continue;
        FOR_EACH (frame, said->frames)
            if (strcmp(frame->name, site->function->symbol->name) == 0)
                site->function->symbol->function->card_frame_bytes =
                    frame->bytes / STACK_STEP * STACK_STEP;
    }
}

void function_measure_frames(Function *function)
{
    Library *library = function->owner->library;
    const char *name = name_of(function->source);
    Listing said = {0};

    if (function->has_frames)
        return;
    pthread_mutex_lock(&library->lock);
    const ListedPtx *ptx = listing_ptx_of(&library->listing, name, machine_arch());
    if (!function->has_frames && ptx &&
        listing_assemble(&said, ptx, name, machine_arch(), &(Error){0}) && said.kernels.count) {
        take_frames(function->kernel, &said);
        function->ptx->card_stack_bytes = said.kernels.items[0].stack;
    }
    function->has_frames = true;
    pthread_mutex_unlock(&library->lock);
    arena_release(&said.arena);
}

KernelNeeds function_needs(const Function *function)
{
    KernelNeeds needs = function->registers ? function->counted : function->decoded;

    needs.dynamic_shared_limit = function->settings[DYNAMIC_SHARED];
    return needs;
}

ClusterNeeds function_cluster_needs(const Function *function)
{
    const _Atomic int *required = &function->settings[CLUSTER_WIDTH];

    return (ClusterNeeds){{required[0], required[1], required[2]},
                          function->ptx->max_cluster_blocks,
                          function->ptx->needs_cluster_launch,
                          function->settings[CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED]};
}

static uint32_t constant_bytes(const Function *function)
{
    uint32_t bytes = 0;

    FOR_EACH (symbol, module_ptx(function->owner->library->catalogue)->symbols)
        if ((*symbol)->space == SPACE_CONST && (*symbol)->defined)
            bytes += (*symbol)->size;
    return bytes;
}

static uint32_t ptx_arch(const Function *function)
{
    const Listing *listing = &function->owner->library->listing;

    for (unsigned image = 0; image < listing->image_count; image++) {
        const ListedPtx *ptx = listing_best_ptx(listing, image, machine_arch());
        if (ptx && ptx->text == function->ptx->body.unit->text)
            return ptx->arch;
    }
    return machine_arch();
}

static uint32_t attribute_of(const Function *function, CUfunction_attribute attribute)
{
    KernelNeeds needs = function_needs(function);

    switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
        return largest_block(machine.card, &needs);
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES:
        return needs.static_shared;
    case CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES:
        return constant_bytes(function);
    case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES:
        return function->local_bytes;
    case CU_FUNC_ATTRIBUTE_NUM_REGS:
        return needs.registers;
    case CU_FUNC_ATTRIBUTE_PTX_VERSION:
        return ptx_arch(function);
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION:
        return machine_arch();
    case CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET:
        return function->ptx->needs_cluster_launch;
    default:
        return function->settings[attribute];
    }
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function)
{
    TRY(function_find(NULL, function, &function));
    REQUIRE(value && (unsigned)attribute < CU_FUNC_ATTRIBUTE_MAX);
    if (attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ||
        attribute == CU_FUNC_ATTRIBUTE_NUM_REGS || attribute == CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)
        TRY(function_count_registers(function));
    *value = (int)attribute_of(function, attribute);
    return CUDA_SUCCESS;
}

static bool is_settable(CUfunction_attribute attribute)
{
    return attribute >= DYNAMIC_SHARED && attribute != CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET &&
           attribute <= CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE;
}

static CUresult check_setting(const Function *function, CUfunction_attribute attribute, int value)
{
    REQUIRE(is_settable(attribute));
    switch (attribute) {
    case DYNAMIC_SHARED:
        REQUIRE(value >= 0 && (uint32_t)value + function->kernel->static_shared_bytes <=
                                  machine.card->shared_per_block_opt_in);
        return CUDA_SUCCESS;
    case CARVEOUT:
        REQUIRE(value >= CU_SHAREDMEM_CARVEOUT_DEFAULT &&
                value <= CU_SHAREDMEM_CARVEOUT_MAX_SHARED);
        return CUDA_SUCCESS;
    case CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED:
        return CUDA_SUCCESS;
    case CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE:
        REQUIRE((unsigned)value <= CU_CLUSTER_SCHEDULING_POLICY_LOAD_BALANCING);
        return CUDA_SUCCESS;
    default:
        REQUIRE(value >= 0 &&
                (!function->ptx->required_cluster[0] ||
                 function->ptx->required_cluster[attribute - CLUSTER_WIDTH] == (uint32_t)value));
        return CUDA_SUCCESS;
    }
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value)
{
    TRY(function_find(NULL, function, &function));
    TRY(check_setting(function, attribute, value));
    function->own_settings |= UINT64_C(1) << attribute;
    function->settings[attribute] = value;
    return CUDA_SUCCESS;
}

static CUresult check_kernel(CUkernel kernel, const void *answer)
{
    TRY(check_device(0, answer));
    return handle_is(HANDLE_KERNEL, kernel) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

/* In the thread's context if that is on the device, and otherwise in the device's primary one. */
static CUresult function_on(CUdevice device, CUkernel kernel, Function **function)
{
    Context *context;

    TRY(check_device(device, function));
    TRY(check_kernel(kernel, function));
    if (context_current(&context) != CUDA_SUCCESS || context->gpu.device != device)
        context = context_primary(device);
    return function_in(context, kernel, function);
}

CUresult cuKernelGetAttribute(int *value, CUfunction_attribute attribute, CUkernel kernel,
                              CUdevice device)
{
    Function *function;

    TRY(function_on(device, kernel, &function));
    TRY(cuFuncGetAttribute(value, attribute, function));
    if (is_settable(attribute))
        *value = function->kernel_settings[attribute];
    return CUDA_SUCCESS;
}

CUresult cuKernelSetAttribute(CUfunction_attribute attribute, int value, CUkernel kernel,
                              CUdevice device)
{
    Function *function;

    TRY(function_on(device, kernel, &function));
    TRY(function_find(NULL, function, &function));
    TRY(check_setting(function, attribute, value));
    set_through_kernel(function, attribute, value);
    return CUDA_SUCCESS;
}

CUresult cuKernelGetFunction(CUfunction *function, CUkernel kernel)
{
    TRY(check_kernel(kernel, function));
    return function_in(NULL, kernel, function);
}

CUresult cuKernelGetLibrary(CUlibrary *library, CUkernel kernel)
{
    TRY(check_kernel(kernel, library));
    *library = kernel->library;
    return CUDA_SUCCESS;
}

CUresult cuKernelGetName(const char **name, CUkernel kernel)
{
    TRY(check_kernel(kernel, name));
    *name = name_of(kernel);
    return CUDA_SUCCESS;
}

CUresult cuKernelGetParamInfo(CUkernel kernel, size_t index, size_t *offset, size_t *size)
{
    TRY(check_kernel(kernel, offset));
    REQUIRE(index < kernel->ptx->parameters.count);
    *offset = kernel->ptx->parameters.items[index]->offset;
    if (size)
        *size = kernel->ptx->parameters.items[index]->size;
    return CUDA_SUCCESS;
}

CUkernel heddle_kernel_of(CUfunction function)
{
    return handle_is(HANDLE_FUNCTION, function) ? function->source : (CUkernel)function;
}

CUresult cuFuncGetName(const char **name, CUfunction function)
{
    return cuKernelGetName(name, heddle_kernel_of(function));
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t *offset, size_t *size)
{
    return cuKernelGetParamInfo(heddle_kernel_of(function), index, offset, size);
}

CUresult cuFuncGetModule(CUmodule *module, CUfunction function)
{
    REQUIRE(module);
    TRY(function_find(NULL, function, &function));
    *module = function->owner;
    return CUDA_SUCCESS;
}

CUresult cuFuncLoad(CUfunction function)
{
    return function_find(NULL, function, &function);
}

CUresult cuFuncIsLoaded(CUfunctionLoadingState *state, CUfunction function)
{
    REQUIRE(state);
    if (!handle_is(HANDLE_FUNCTION, function))
        return CUDA_ERROR_INVALID_HANDLE;
    *state =
        function->kernel ? CU_FUNCTION_LOADING_STATE_LOADED : CU_FUNCTION_LOADING_STATE_UNLOADED;
    return CUDA_SUCCESS;
}
