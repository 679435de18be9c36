#include "cli/environment.h"

#include "base/host_hooks.h"
#include "base/process.h"
#include "base/settings.h"
#include "base/text.h"
#include "cli/framework_caches.h"
#include "cli/real_gpu.h"
#include "device/catalogue.h"
#include "toolkit/tools.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* Either part may be null or empty. */
static bool set_list(const char *list, const char *first, const char *second)
{
    char *joined;

    first = first ? first : "";
    second = second ? second : "";
    if (asprintf(&joined, "%s%s%s", first, *first && *second ? ":" : "", second) < 0)
        return false;
    bool set = setenv(list, joined, true) == 0;
    free(joined);
    return set;
}

static void prepend(const char *list, const char *share)
{
    set_list(list, share, getenv(list));
    setenv(phrase(SETTING_SHARE_OF "%s", list).text, share, true);
}

bool environment_append(const char *list, Path item)
{
    return set_list(list, getenv(list), item.text);
}

void environment_offer_nvcc(void)
{
    Path nvcc;

    if (!process_find("nvcc", &nvcc) && tool_find("nvcc", &nvcc, &(Error){0}))
        environment_append("PATH", path_parent(nvcc.text));
}

static void preload(const char *libraries)
{
    prepend("LD_PRELOAD", libraries);
    prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
}

static bool find_own_library(const char *name, Path *found, Error *error)
{
    *found = path_format("%s/%s", own_libraries().text, name);
    return access(found->text, R_OK) == 0 ||
           fail(error, "cannot read %s: %s", found->text, strerror(errno));
}

static bool use_virtual_card(const RunRequest *request, Error *error)
{
    const char *name = run_option_value("--device");
    bool checks = strcmp(request->mode, "check") == 0;
    Path loader, file;

    if (!find_own_library("libheddle-loader.so", &loader, error) ||
        (checks && !find_own_library(HOST_LIBRARY_FILE, &file, error)))
        return false;
    prepend("LD_AUDIT", loader.text);
    /* By their names, which the loader resolves, since LD_PRELOAD cannot hold a path with spaces.
     */
    preload(checks ? EXEC_LIBRARY_FILE ":" HOST_LIBRARY_FILE : EXEC_LIBRARY_FILE);
    if (checks)
        setenv("NVTX_INJECTION64_PATH", path_format("%s/libcuda.so.1", own_libraries().text).text,
               false);
    prepend("PYTHONPATH", path_format("%s/python", own_libraries().text).text);
    framework_caches_set_apart();
    environment_offer_nvcc();
    /* The program may change its folder before it reads a saved card. */
    if ((strchr(name, '/') || !catalogue_find(name)) && realpath(name, file.text))
        setenv(SETTING_DEVICE, file.text, true);
    return true;
}

/* NVIDIA's driver loads the library that this variable names, in every process that uses it. */
static bool use_real_card(const RunRequest *request, const char *exec_library, Error *error)
{
    Path tracer, toolkit;

    if (run_option_value("--gpus"))
        return fail(error,
                    "--gpus is for virtual cards; choose real ones with CUDA_VISIBLE_DEVICES");
    if (!find_own_library("libheddle-trace.so", &tracer, error))
        return false;
    setenv("CUDA_INJECTION64_PATH", tracer.text, true);
    if (strpbrk(exec_library, " :"))
        fputs("heddle: note: a process with an environment of its own will not be watched, as "
              "LD_PRELOAD cannot hold the path of Heddle's folder\n",
              stderr);
    else
        preload(exec_library);
    /* A program compiled here was linked with the toolkit's shared libraries. */
    if (request->compiler.count && toolkit_root(&toolkit))
        prepend("LD_LIBRARY_PATH", path_format("%s/lib64:%s/lib", toolkit.text, toolkit.text).text);
    return true;
}

bool environment_prepare(const RunRequest *request, const char *channel, Error *error)
{
    Path toolkit, exec_library;

    if (toolkit_root(&toolkit))
        setenv(SETTING_TOOLKIT, toolkit.text, true);
    setenv(SETTING_MODE, request->mode, true);
    for (const RunOption *option = run_options; option; option = option->next)
        if (option->setting && option->option.value)
            setenv(option->setting, option->option.value, true);
    setenv(SETTING_CHANNEL, channel, true);
    return find_own_library(EXEC_LIBRARY_FILE, &exec_library, error) &&
           (wants_real_card() ? use_real_card(request, exec_library.text, error)
                              : use_virtual_card(request, error));
}
