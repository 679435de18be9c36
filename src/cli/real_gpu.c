#include "cli/real_gpu.h"

#include "device/card_file.h"
#include "toolkit/tools.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>

enum { NO_DEVICE = 100 };

static void start(RealDriver *driver)
{
    int (*init)(unsigned) = dlsym(driver->library, "cuInit");
    int (*version)(int *) = dlsym(driver->library, "cuDriverGetVersion");
    int (*count)(int *) = dlsym(driver->library, "cuDeviceGetCount");
    int (*describe)(int, const char **) = dlsym(driver->library, "cuGetErrorString");
    const char *words = NULL;

    if (!init || !version || !count) {
        snprintf(driver->explanation, sizeof driver->explanation,
                 "libcuda.so.1 is not a CUDA driver");
        return;
    }
    driver->path = path_of_image((void *)init);
    driver->is_virtual = strcmp(path_name(path_parent(driver->path.text).text), "heddle") == 0;
    version(&driver->version);
    if (!(driver->problem = init(0)))
        driver->problem = count(&driver->device_count);
    if (!driver->problem && !driver->device_count)
        driver->problem = NO_DEVICE;
    if (driver->problem && describe)
        describe(driver->problem, &words);
    snprintf(driver->explanation, sizeof driver->explanation, "%s (error %d)",
             words ? words : "the driver does not start", driver->problem);
}

const RealDriver *real_driver(void)
{
    static RealDriver driver;
    static bool tried;
    sigset_t all, before;

    if (tried)
        return &driver;
    tried = true;
    driver.problem = NO_DEVICE;
    /* The driver's threads inherit this. They would otherwise take the signal that says the program
     * has ended, and the command would wait for ever. */
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    if ((driver.library = dlopen("libcuda.so.1", RTLD_NOW)))
        start(&driver);
    else
        snprintf(driver.explanation, sizeof driver.explanation, "%s", dlerror());
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return &driver;
}

const Card *real_card(int device, Error *error)
{
    const RealDriver *driver = real_driver();

    if (driver->problem || driver->is_virtual) {
        fail(error, "there is no real GPU to use: %s. `heddle doctor` says why",
             driver->problem ? driver->explanation : "the library path leads to the virtual one");
        return NULL;
    }
    CardQueries queries = {dlsym(driver->library, "cuDeviceGetName"),
                           dlsym(driver->library, "cuDeviceTotalMem_v2"),
                           dlsym(driver->library, "cuDeviceGetAttribute")};
    if (queries.name && queries.memory && queries.attribute)
        return card_query(&queries, device, error);
    fail(error, "%s lacks the functions that describe a card", driver->path.text);
    return NULL;
}

bool names_real_card(const char *name)
{
    return strcasecmp(name, "gpu") == 0;
}

const Card *card_or_real(const char *name, Error *error)
{
    return names_real_card(name) ? real_card(0, error) : card_find(name, error);
}
