#include "cli/pypi_toolkit.h"

#include "base/cache.h"
#include "base/text.h"
#include "cli/environment.h"
#include "toolkit/tools.h"

#include <dirent.h>
#include <stdlib.h>
#include <unistd.h>

/* If it fails, the link is there already, or else the linker will say what it lacks. */
static bool add_link(const char *target, Path link)
{
    return symlink(target, link.text) == 0;
}

/* A wheel cannot hold the links by which a linker finds a library, so they go in our cache. */
static bool make_links(const char *libraries, Path *links)
{
    CacheKey key = {0};
    Error ignored;

    cache_key_add(&key, slice_of(libraries));
    if (!cache_path("links", key, links, &ignored) ||
        !folder_create(path_format("%s/stubs", links->text).text, &ignored))
        return false;
    DIR *folder = opendir(libraries);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        const char *name = entry->d_name, *version = strstr(name, ".so.");
        Path target = path_format("%s/%s", libraries, name);
        if (starts_with(name, "lib"))
            add_link(target.text, path_format("%s/%s", links->text, name));
        if (version)
            add_link(target.text,
                     path_format("%s/%.*s.so", links->text, (int)(version - name), name));
    }
    if (folder)
        closedir(folder);
    add_link(path_format("%s/libcuda.so.1", own_libraries().text).text,
             path_format("%s/stubs/libcuda.so", links->text));
    return true;
}

void complete_pypi_toolkit(void)
{
    Path toolkit, links;

    if (!toolkit_root(&toolkit) || !folder_holds(toolkit.text, "lib/libcudart_static.a") ||
        folder_holds(toolkit.text, "lib/libcudart.so"))
        return;
    if (make_links(path_format("%s/lib", toolkit.text).text, &links)) {
        environment_append("LIBRARY_PATH", links);
        environment_append("CMAKE_LIBRARY_PATH", links);
    }
    /* PyTorch has pip replace the runtime with that of another minor release, but not nvcc. */
    const char *flags = getenv("NVCC_APPEND_FLAGS");
    setenv("NVCC_APPEND_FLAGS",
           path_format("%s -DCCCL_DISABLE_CTK_COMPATIBILITY_CHECK", flags ? flags : "").text, true);
}
