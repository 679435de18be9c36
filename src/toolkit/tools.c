#include "toolkit/tools.h"

#include "base/process.h"
#include "base/settings.h"
#include "base/text.h"
#include "toolkit/retired.h"

#include <stdlib.h>

static Path from_prefix(const char *folder)
{
    if (folder[0] == '/')
        return path_format("%s", folder);
    Path start = own_prefix();
    for (; starts_with(folder, "../"); folder += strlen("../"))
        start = path_parent(start.text);
    return path_format("%s/%s", start.text, folder);
}

Path usual_toolkit(void)
{
    return from_prefix(USUAL_TOOLKIT);
}

bool tool_find(const char *name, Path *found, Error *error)
{
    const char *home = getenv("CUDA_HOME") ? getenv("CUDA_HOME") : getenv(SETTING_TOOLKIT);
    Path usual = usual_toolkit(), spare = from_prefix(SPARE_TOOLKIT);
    const char *folders[] = {home ? home : usual.text, usual.text, "/usr/local/cuda", spare.text};

    if (process_find(name, found))
        return true;
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (process_find(path_format("%s/bin/%s", folders[i], name).text, found))
            return true;
    return fail(error,
                "cannot find NVIDIA's %s, which is part of the CUDA toolkit: put it on the PATH or "
                "set CUDA_HOME. In Heddle's checkout, `make setup` installs it",
                name);
}

bool tool_run(const char *command[], Blob *output, Error *error)
{
    const char *name = command[0];
    Path tool;
    int status;

    if (!tool_find(name, &tool, error))
        return false;
    command[0] = tool.text;
    bool ran = process_capture(command, output, &status, error);
    command[0] = name;
    if (!ran || status == 0)
        return ran;
    if (strcmp(name, "nvcc") == 0)
        print_replacements(output->bytes, stderr);
    fail(error, "%s failed: %s", name, output->bytes);
    free(output->bytes);
    return false;
}

Path own_prefix(void)
{
    return path_parent(path_parent(path_of_image((void *)own_prefix).text).text);
}

Path own_libraries(void)
{
    return path_format("%s/lib/heddle", own_prefix().text);
}

bool toolkit_root(Path *root)
{
    Path nvcc, resolved;

    if (!tool_find("nvcc", &nvcc, &(Error){0}) || !realpath(nvcc.text, resolved.text))
        return false;
    *root = path_parent(path_parent(resolved.text).text);
    return true;
}
