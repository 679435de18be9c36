#include "loader/wrappers/wrapped.h"
#include "toolkit/cubins.h"

#include <fnmatch.h>
#include <stdlib.h>

static bool gives_lines(const char *option)
{
    return !option || fnmatch("@(-G|--device-debug|-lineinfo|--generate-line-info)", option,
                              FNM_EXTMATCH) == 0;
}

/* As under `heddle build`, the code gets source lines for findings to name. */
EXPORT int nvrtcCompileProgram(void *program, int count, const char *const *options)
{
    bool stays = count < 0 || (count && !options);

    for (int i = 0; !stays && i < count; i++)
        stays = gives_lines(options[i]);
    const char **more = stays ? NULL : (const char **)calloc(count + 1, sizeof *more);
    if (!more)
        return WRAPPED(nvrtcCompileProgram)(program, count, options);
    for (int i = 0; i <= count; i++)
        more[i] = i < count ? options[i] : "-lineinfo";
    int status = WRAPPED(nvrtcCompileProgram)(program, count + 1, more);
    free((void *)more);
    return status;
}

/* A program that was compiled for a virtual architecture has an empty cubin. */
EXPORT int nvrtcGetCUBIN(void *program, char *cubin)
{
    int (*measure)(void *, size_t *) = wrapped_function("nvrtcGetCUBINSize");
    int status = WRAPPED(nvrtcGetCUBIN)(program, cubin);
    size_t size = 0;
    CubinSources sources;

    if (status != 0 || measure(program, &size) != 0 || !is_cubin((Slice){cubin, size}))
        return status;
    char *ptx = wrapped_text("nvrtcGetPTX", program);
    if (ptx && sources_begin(&sources)) {
        sources_add(&sources, SOURCE_PTX, slice_of(ptx));
        sources_end(&sources, cubin);
    }
    free(ptx);
    return status;
}
