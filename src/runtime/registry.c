/* What nvcc's generated code registers before main(): device code, and the host addresses that
 * stand for its kernels and variables. */
#include "base/map.h"
#include "runtime/entry.h"
#include "runtime/runtime.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

typedef struct Registered {
    const void *address;
    bool is_kernel;
    CUlibrary library;
    const char *name;
    _Atomic CUkernel kernel; /* once it has been looked up */
    void **managed;          /* where the host keeps a managed variable's address */
    struct Registered *next;
} Registered;

static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
static Arena arena;
static Map by_address;
static Registered *_Atomic newest;

/* An address may come again once the shared library that held it has been closed. */
static void add(const Registered *given)
{
    Registered *entry = malloc(sizeof *entry);

    if (!entry)
        return;
    *entry = *given;
    pthread_rwlock_wrlock(&lock);
    Registered **place =
        (Registered **)map_obtain(&arena, &by_address, KEY_OF(entry->address), sizeof entry, NULL);
    if (place)
        *place = entry;
    entry->next = newest;
    newest = entry;
    pthread_rwlock_unlock(&lock);
}

static Registered *find(const void *address, bool is_kernel)
{
    pthread_rwlock_rdlock(&lock);
    Registered **place = (Registered **)map_get(&by_address, KEY_OF(address));
    Registered *entry = place && (*place)->is_kernel == is_kernel ? *place : NULL;
    pthread_rwlock_unlock(&lock);
    return entry;
}

EXPORT void **__cudaRegisterFatBinary(void *wrapper)
{
    CUlibrary library = NULL;

    cuLibraryLoadData(&library, wrapper, NULL, NULL, 0, NULL, NULL, 0);
    return (void **)library;
}

EXPORT void __cudaRegisterFatBinaryEnd(void **library)
{
}

/* The code stays loaded, since destructors and other threads may use it up to the very end. */
EXPORT void __cudaUnregisterFatBinary(void **library)
{
}

EXPORT void __cudaRegisterFunction(void **library, const char *stub, char *function,
                                   const char *name)
{
    add(&(Registered){stub, true, (CUlibrary)library, name});
}

EXPORT void __cudaRegisterVar(void **library, char *shadow, char *variable, const char *name)
{
    add(&(Registered){shadow, false, (CUlibrary)library, name});
}

EXPORT void __cudaRegisterManagedVar(void **library, void **address, char *variable,
                                     const char *name)
{
    add(&(Registered){(const void *)address, false, (CUlibrary)library, name, .managed = address});
}

/* The program names a managed variable by its true address, so that is registered too. */
static CUresult place_managed(CUlibrary library)
{
    for (const Registered *entry = newest; entry; entry = entry->next) {
        CUdeviceptr address;
        if (entry->library != library || !entry->managed || *entry->managed)
            continue;
        CUresult result = cuLibraryGetManaged(&address, NULL, library, entry->name);
        /* The device linker drops a variable that no kernel uses. */
        if (result == CUDA_ERROR_NOT_FOUND)
            continue;
        TRY(result);
        add(&(Registered){(const void *)address, false, library, entry->name});
        *entry->managed = (void *)address;
    }
    return CUDA_SUCCESS;
}

/* Called before the host first uses a managed variable. */
EXPORT char __cudaInitModule(void **library)
{
    bool outermost = heddle_call_begin("a __managed__ variable", false);
    cudaError_t result = CALL_WITHOUT_CONTEXT(place_managed((CUlibrary)library));

    return (char)(call_end(outermost, result) == cudaSuccess);
}

static CUresult kernel_of_entry(const void *address, CUkernel *kernel)
{
    Registered *entry = find(address, true);
    const char *name;

    REQUIRE(kernel);
    if (!address)
        return RUNTIME_ERROR(cudaErrorInvalidDeviceFunction);
    if (!entry) {
        *kernel = heddle_kernel_of((CUfunction)address);
        return cuKernelGetName(&name, *kernel) == CUDA_SUCCESS ? CUDA_SUCCESS
                                                               : CUDA_ERROR_INVALID_HANDLE;
    }
    if ((*kernel = entry->kernel))
        return CUDA_SUCCESS;
    CUresult result = cuLibraryGetKernel(kernel, entry->library, entry->name);
    if (result == CUDA_SUCCESS)
        entry->kernel = *kernel;
    return result == CUDA_ERROR_NOT_FOUND ? RUNTIME_ERROR(cudaErrorInvalidDeviceFunction) : result;
}

CUresult function_of_entry(const void *entry, CUfunction *function)
{
    CUkernel kernel;

    TRY(kernel_of_entry(entry, &kernel));
    return cuKernelGetFunction(function, kernel);
}

const void *entry_of_function(CUfunction function)
{
    CUkernel kernel = heddle_kernel_of(function);

    for (const Registered *entry = newest; kernel && entry; entry = entry->next)
        if (entry->kernel == kernel)
            return entry->address;
    return kernel;
}

static CUresult find_symbol(const void *symbol, void **address, size_t *size)
{
    const Registered *entry = find(symbol, false);
    CUresult result =
        entry ? cuLibraryGetGlobal((CUdeviceptr *)address, size, entry->library, entry->name)
              : CUDA_ERROR_NOT_FOUND;

    return result == CUDA_ERROR_NOT_FOUND ? RUNTIME_ERROR(cudaErrorInvalidSymbol) : result;
}

/* A range that starts inside the variable is left for the copy to check, which can say more. */
CUresult symbol_range(const void *symbol, size_t offset, size_t size, void **address)
{
    size_t whole;

    if (!find(symbol, false))
        heddle_report_bad_copy("is given something that is no __device__ or __constant__ variable",
                               "pass the variable itself, with no & and no quotes; copy to a "
                               "pointer from cudaMalloc with cudaMemcpy");
    TRY(find_symbol(symbol, address, &whole));
    if (offset > whole) {
        heddle_report_bad_copy("has an offset beyond the end of the variable",
                               "give the size and then the offset, both in bytes");
        return CUDA_ERROR_INVALID_VALUE;
    }
    *address = (char *)*address + offset;
    return CUDA_SUCCESS;
}

cudaError_t cudaGetSymbolAddress(void **address, const void *symbol)
{
    return CALL(find_symbol(symbol, address, NULL));
}

cudaError_t cudaGetSymbolSize(size_t *size, const void *symbol)
{
    return CALL(find_symbol(symbol, NULL, size));
}

cudaError_t cudaGetKernel(cudaKernel_t *kernel, const void *entry)
{
    return CALL_WITHOUT_CONTEXT(kernel_of_entry(entry, kernel));
}

cudaError_t cudaGetFuncBySymbol(cudaFunction_t *function, const void *entry)
{
    return CALL(function_of_entry(entry, function));
}
