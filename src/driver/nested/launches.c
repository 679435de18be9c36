/* A kernel launches another by asking for a buffer, writing the arguments there, and handing it in.
 */
#include "driver/memory/allocation.h"
#include "driver/nested/family.h"

enum { BUFFER_BYTES = 16 << 10, PARAMETER_ALIGNMENT = 64, MOST_PARAMETER_BYTES = 4096 };

uint64_t parameter_buffer(Member *member, uint64_t size)
{
    if (size > MOST_PARAMETER_BYTES)
        return 0;
    size = ROUND_UP(MAX(size, 1), PARAMETER_ALIGNMENT);
    if (!member->buffers.count || member->buffer_used + size > BUFFER_BYTES) {
        Allocation *buffer =
            MAKE_ROOM(member->buffers)
                ? memory_allocate(&(Allocation){.size = BUFFER_BYTES,
                                                .kind = MEMORY_ARGUMENTS,
                                                .device = member->family->context->gpu.device})
                : NULL;
        if (!buffer)
            return 0;
        member->buffers.items[member->buffers.count++] = buffer;
        member->buffer_used = 0;
    }
    member->buffer_used += size;
    return member->buffers.items[member->buffers.count - 1]->address + member->buffer_used - size;
}

cudaError_t find_child(const Member *member, uint64_t address, Function **function)
{
    LoadedModule *module = member->family->first_kernel->owner;
    const char *name = module_kernel_at(module->module, address);

    if (!name)
        return refuse_call(cudaErrorInvalidDeviceFunction, "its address is not that of a kernel",
                           "take a kernel's address in device code, as the host's is another");
    TRY_CALL(cuModuleGetFunction(function, module, name));
    return (cudaError_t)function_find(module->context, *function, function);
}

/* The grid, the block and the shared bytes are arguments in a row. */
static KernelCall call_of(Function *function, const uint64_t *shape)
{
    return (KernelCall){
        function, {shape[0], shape[1], shape[2]}, {shape[3], shape[4], shape[5]}, shape[6]};
}

uint64_t prepare_launch(Member *member, const RuntimeCall *call, cudaError_t *error)
{
    Function *function;

    if ((*error = find_child(member, call->arguments[0], &function)) != cudaSuccess)
        return 0;
    uint64_t buffer = parameter_buffer(member, function->ptx->parameter_bytes);
    KernelCall *prepared = buffer ? map_obtain(&member->arena, &member->prepared, KEY_OF(buffer),
                                               sizeof *prepared, NULL)
                                  : NULL;
    if (!prepared) {
        *error = cudaErrorMemoryAllocation;
        return 0;
    }
    *prepared = call_of(function, call->arguments + 1);
    return buffer;
}

cudaError_t refuse_private_pointer(const RuntimeCall *call, uint64_t value, const char *what)
{
    PtxSpace space = call->space_of_pointer(call, value);

    if (space == SPACE_GLOBAL)
        return cudaSuccess;
    return refuse_call(cudaErrorInvalidValue,
                       phrase("%s points into this %s memory, which no other work can reach", what,
                              space == SPACE_LOCAL ? "thread's local" : "block's shared")
                           .text,
                       "copy the data to global memory, such as from malloc, and pass that");
}

static cudaError_t check_arguments(const RuntimeCall *call, const KernelWork *kernel)
{
    unsigned number = 0;

    FOR_EACH (each, kernel->call.function->ptx->parameters) {
        const PtxSymbol *parameter = *each;
        number++;
        for (uint64_t value, at = 0; at + sizeof value <= parameter->size; at += sizeof value) {
            memcpy(&value, kernel->parameters + parameter->offset + at, sizeof value);
            TRY_CALL(refuse_private_pointer(call, value, phrase("argument %u", number).text));
        }
    }
    return cudaSuccess;
}

static cudaError_t launch(Member *member, const RuntimeCall *call, const KernelCall *described,
                          uint64_t buffer, uint64_t stream)
{
    const Allocation *allocation = allocation_at(buffer);
    size_t size = described->function->ptx->parameter_bytes;
    KernelWork *kernel;

    if (size && (!allocation || allocation->kind != MEMORY_ARGUMENTS ||
                 !allocation_holds(allocation, buffer, size)))
        return refuse_call(cudaErrorInvalidValue, "its arguments are not in a buffer of their size",
                           "put them in one from cudaGetParameterBuffer");
    void *packed[] = {CU_LAUNCH_PARAM_BUFFER_POINTER,
                      size ? allocation_bytes(allocation, buffer) : NULL,
                      CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
    CUresult result = kernel_work_create(member->family->context, described, NULL, packed, &kernel);
    if (result != CUDA_SUCCESS)
        return result == CUDA_ERROR_INVALID_VALUE ? cudaErrorInvalidConfiguration
                                                  : (cudaError_t)result;
    cudaError_t error = check_arguments(call, kernel);
    if (error == cudaSuccess)
        return command_work(member, call, stream, &kernel->work);
    free(kernel);
    return error;
}

cudaError_t launch_child(Member *member, const RuntimeCall *call)
{
    const uint64_t *arguments = call->arguments;
    Function *function;

    if (call->function == RUNTIME_LAUNCH) {
        TRY_CALL(find_child(member, arguments[0], &function));
        KernelCall described = call_of(function, arguments + 2);
        return launch(member, call, &described, arguments[1], arguments[9]);
    }
    const KernelCall *prepared = map_get(&member->prepared, KEY_OF(arguments[0]));
    if (!prepared)
        return refuse_call(cudaErrorInvalidValue, "its buffer is not one that awaits a launch",
                           "ask cudaGetParameterBufferV2 for a new one each time");
    cudaError_t error = launch(member, call, prepared, arguments[0], arguments[1]);
    map_remove(&member->prepared, KEY_OF(arguments[0]));
    return error;
}
