#include "driver/code/cubin.h"

#include "base/settings.h"
#include "toolkit/cubins.h"

#include <stdlib.h>

static CUresult refuse_unknown(const char *cause, Error *error)
{
    fail(error,
         "%s is given a cubin, which holds only machine code, and %s. Make it again under `heddle "
         "run` or `heddle build`, where NVRTC, ptxas and nvJitLink leave their PTX in Heddle's "
         "cache, and clear any cache of the program's own first; or load PTX, from `nvcc -ptx "
         "-lineinfo -arch=compute_%d`",
         call_name("a call"), cause, compiler_arch(machine_arch()));
    return CUDA_ERROR_NO_BINARY_FOR_GPU;
}

/* Machine code runs only within its major version. No compiler of today builds for the oldest
 * cards, which take any. */
static CUresult check_target(ListedPtx target, Error *error)
{
    int arch = machine_arch();

    if (arch != compiler_arch(arch) || (runs_on(target.arch, arch) && ptx_suits(&target, arch)))
        return CUDA_SUCCESS;
    fail(error,
         "%s is given a cubin for sm_%d%.1s, which the %s would not run. Make it with "
         "`-arch=sm_%d`, or choose another card with `--device`",
         call_name("a call"), target.arch, &target.suffix, machine.card->key, arch);
    return CUDA_ERROR_NO_BINARY_FOR_GPU;
}

static CUresult add_sources(Listing *listing, Slice rest, Error *error)
{
    ListedPtx target = {0};
    size_t first = listing->ptx.count;

    for (CubinSource source; sources_next(&rest, &source);) {
        if (source.kind == SOURCE_MISSING)
            return refuse_unknown(source.bytes.start, error);
        if (source.kind == SOURCE_TARGET)
            target.arch = arch_named(source.bytes.start, &target.suffix);
        else if (!(source.kind == SOURCE_PTX ? listing_add_ptx
                                             : listing_add_image)(listing, source.bytes, error))
            return CUDA_ERROR_INVALID_IMAGE;
    }
    if (listing->ptx.count == first)
        return refuse_unknown("nothing that it was made from has PTX", error);
    return check_target(target.arch ? target : listing->ptx.items[first], error);
}

CUresult cubin_list(Listing *listing, const void *cubin, Error *error)
{
    Blob sources;

    if (!is_cubin((Slice){cubin, LARGEST_FILE})) {
        fail(error, "%s is given an ELF file that is no cubin", call_name("a call"));
        return CUDA_ERROR_INVALID_IMAGE;
    }
    Slice bytes = cubin_bytes(cubin);
    if (!sources_load(bytes, &sources))
        return refuse_unknown("Heddle's cache has no record of its making", error);
    CUresult result = add_sources(listing, blob_slice(sources), error);
    free(sources.bytes);
    if (result == CUDA_SUCCESS && !listing_defer_cubin(listing, bytes, error))
        return CUDA_ERROR_OUT_OF_MEMORY;
    return result;
}

void heddle_cubin_keep_ptx(const void *cubin, size_t size, const char *ptx)
{
    CubinSources sources;
    Blob known;

    if (!is_cubin((Slice){cubin, size}))
        return;
    /* Under the debugger, it ends with the names of the parameters. */
    if (!getenv(SETTING_DEBUGGER) && sources_load(cubin_bytes(cubin), &known)) {
        free(known.bytes);
    } else if (sources_begin(&sources)) {
        sources_add(&sources, SOURCE_PTX, slice_of(ptx));
        sources_end(&sources, cubin);
    }
}
