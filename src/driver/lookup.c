/* Finding the driver's functions by name. */
#include "base/file.h"
#include "driver/code/code.h"
#include "driver/entry.h"
#include "exports/libraries.h"
#include "toolkit/rebuild.h"

#include <fnmatch.h>

CUresult cuGetProcAddress(const char *name, void **function, int release, cuuint64_t flags,
                          CUdriverProcAddressQueryResult *status)
{
    CUdriverProcAddressQueryResult outcome = CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;

    REQUIRE(name && function && flags <= CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
    REQUIRE(release / 1000 <= CUDA_VERSION / 1000);
    bool per_thread = flags ? flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM
                            : call_default_stream() == CU_STREAM_PER_THREAD;
    *function = NULL;
    for (const EntryPoint *entry = entry_points; entry->name && !*function; entry++) {
        if (strcmp(entry->name, name) != 0)
            continue;
        outcome = CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;
        if (entry->release <= release)
            *function = per_thread ? entry->per_thread : entry->legacy;
    }
    if (status)
        *status = *function ? CU_GET_PROC_ADDRESS_SUCCESS : outcome;
    return CUDA_SUCCESS;
}

static Path calling_image(void)
{
    const HostStack *stack = host_stack_here();
    Path own = path_of_image(entry_points);

    for (int i = 0; stack && i < stack->depth; i++) {
        Path image = path_of_image(stack->frames[i]);
        if (strcmp(path_parent(image.text).text, path_parent(own.text).text) != 0)
            return image;
    }
    return path_format("the program");
}

/* Null unless the call is for one of the frameworks that are made of static runtimes. */
static const char *framework_calling(const char *image)
{
    static const struct {
        const char *title, *files;
    } frameworks[] = {{"CuPy", "*/cupy?(_backends)/*"},
                      {"Warp", "*/warp/@(bin|_src)/*"},
                      {"JAX", "*/@(jax_plugins|jaxlib|jax/_src)/*"}};
    const PythonFrame *innermost = python_stack_here();

    for (size_t i = 0; i < COUNT_OF(frameworks); i++)
        if (fnmatch(frameworks[i].files, image, FNM_EXTMATCH) == 0 ||
            (innermost && fnmatch(frameworks[i].files, innermost->file, FNM_EXTMATCH) == 0))
            return frameworks[i].title;
    return NULL;
}

/* The door to the driver's private interface, which NVIDIA's runtime cannot do without. Its
 * compilers only knock to share a cache, and carry on when refused. */
CUresult cuGetExportTable(const void **table, const CUuuid *id)
{
    Path caller = calling_image();
    const VendorLibrary *library = vendor_library_of(caller.text);
    Error error;

    if (table)
        *table = NULL;
    if (library && library->fate == LIBRARY_COMPILER)
        return CUDA_ERROR_NOT_SUPPORTED;
    const char *framework = framework_calling(caller.text);
    if (framework)
        fail(&error,
             "%s needs a real card: it has NVIDIA's static runtime, which only NVIDIA's driver can "
             "serve.\n  Where there is one, `--device gpu` watches it. PyTorch, Triton and "
             "numba-cuda need none",
             framework);
    else
        fail_static_runtime(&error, caller.text);
    return code_refuse(&error, CUDA_ERROR_NOT_SUPPORTED);
}
