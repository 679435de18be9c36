#include "loader/wrappers/wrapped.h"

#include "base/file.h"

#include <dlfcn.h>
#include <stdlib.h>

/* Before CUDA 12.3, nvJitLink's names all had a release in them. */
void *wrapped_function(const char *name)
{
    void *library = dlopen(WRAPPED_LIBRARY, RTLD_LAZY | RTLD_NOLOAD);

    if (!library)
        return NULL;
    void *function = dlsym(library, name);
    if (!function)
        function = dlsym(library, path_format("__%s_%d_0", name, WRAPPED_MAJOR).text);
    dlclose(library);
    return function;
}

char *wrapped_text(const char *name, void *handle)
{
    int (*measure)(void *, size_t *) = wrapped_function(path_format("%sSize", name).text);
    int (*fetch)(void *, char *) = wrapped_function(name);
    size_t size = 0;
    char *text = measure && fetch && measure(handle, &size) == 0 ? calloc(size + 1, 1) : NULL;

    if (text && fetch(handle, text) == 0 && *text)
        return text;
    free(text);
    return NULL;
}
