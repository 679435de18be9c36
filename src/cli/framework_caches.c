#include "cli/framework_caches.h"

#include "base/cache.h"
#include "toolkit/tools.h"

#include <stdlib.h>

static void set_apart(const char *variable, const char *name, bool overrides)
{
    static Path whole;
    Path folder;

    /* The program may change its own folder. Where there is no cache, its first use says so. */
    if (!whole.text[0] && cache_folder("frameworks", &folder, &(Error){0}) &&
        !realpath(folder.text, whole.text))
        whole.text[0] = '\0';
    if (whole.text[0])
        setenv(variable, path_format("%s/%s", whole.text, name).text, overrides);
}

void framework_caches_set_apart(void)
{
    /* The hooks make these two harmless wherever they are, so the user's choice stands. */
    set_apart("TRITON_CACHE_DIR", "triton", false);
    set_apart("TORCHINDUCTOR_CACHE_DIR", "inductor", false);
    set_apart("NUMBA_CACHE_DIR", "numba", true);
    set_apart("TI_OFFLINE_CACHE_FILE_PATH", "taichi", true);
    /* Their cubins would outlast our records of the PTX. */
    setenv("USE_PYTORCH_KERNEL_CACHE", "0", true);
    setenv("PYCUDA_DISABLE_CACHE", "1", true);
    setenv("PYCUDA_DEFAULT_NVCC_FLAGS", "-lineinfo", false);
    /* Triton asks ldconfig for the driver. */
    setenv("TRITON_LIBCUDA_PATH", own_libraries().text, true);
}

void package_caches_set_apart(void)
{
    set_apart("PIP_CACHE_DIR", "pip", true);
    set_apart("UV_CACHE_DIR", "uv", true);
    setenv("DIST_EXTRA_CONFIG", path_format("%s/python/setuptools.cfg", own_libraries().text).text,
           false);
}
