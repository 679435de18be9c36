#include "standins/curand/vendor.h"

#include "base/settings.h"

#include <dlfcn.h>
#include <pthread.h>

static void *library;

static void load(void)
{
    if (!(library = dlopen("libcurand.so.10" VENDORS_OWN, RTLD_LAZY)))
        heddle_say_unsupported(
            "cuRAND without NVIDIA's libcurand.so.10, whose generators for the "
            "CPU it uses (install the toolkit's, or `pip install nvidia-curand`, "
            "and put it on LD_LIBRARY_PATH)");
}

void *vendor_function(const char *name)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, load);
    return library ? dlsym(library, name) : NULL;
}

curandStatus_t curandGetVersion(int *version)
{
    return VENDOR(curandGetVersion, version);
}

curandStatus_t curandGetProperty(libraryPropertyType property, int *value)
{
    return VENDOR(curandGetProperty, property, value);
}

curandStatus_t curandGetDirectionVectors32(curandDirectionVectors32_t *vectors[],
                                           curandDirectionVectorSet_t set)
{
    return VENDOR(curandGetDirectionVectors32, vectors, set);
}

curandStatus_t curandGetDirectionVectors64(curandDirectionVectors64_t *vectors[],
                                           curandDirectionVectorSet_t set)
{
    return VENDOR(curandGetDirectionVectors64, vectors, set);
}

curandStatus_t curandGetScrambleConstants32(unsigned **constants)
{
    return VENDOR(curandGetScrambleConstants32, constants);
}

curandStatus_t curandGetScrambleConstants64(unsigned long long **constants)
{
    return VENDOR(curandGetScrambleConstants64, constants);
}
