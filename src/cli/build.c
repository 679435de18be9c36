/* heddle build. The work is done inside the build's own processes, by loader/build_audit.c. */
#include "cli/command.h"
#include "cli/environment.h"
#include "cli/framework_caches.h"
#include "toolkit/tools.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool set_environment(void)
{
    Path folder = own_libraries();

    environment_offer_nvcc();
    framework_caches_set_apart();
    package_caches_set_apart();
    /* Programs that the build runs, such as CMake's probe for `native`, see the virtual GPU.
     * ccache sees arguments before they are rewritten, so it must keep these results apart. */
    return environment_append("LD_AUDIT", path_format("%s/libheddle-loader.so", folder.text)) &&
           environment_append("LD_AUDIT",
                              path_format("%s/libheddle-build-loader.so", folder.text)) &&
           setenv("CCACHE_NAMESPACE", "heddle", true) == 0;
}

static int build(int count, char **arguments)
{
    char **command = arguments + 1 + (count > 1 && strcmp(arguments[1], "--") == 0);

    if (!command[0])
        return give_up("usage: heddle build COMMAND..., such as `heddle build make`");
    if (set_environment())
        execvp(command[0], command);
    return give_up("cannot run %s: %s", command[0], strerror(errno));
}

static void print_help(void)
{
    puts("The command may be make, cmake, ninja, nvcc or a script. Wherever it runs nvcc, a host\n"
         "compiler or a linker, Heddle asks for PTX, source lines and the shared CUDA runtime.\n"
         "What is built already is not built again: use `make -B` or `--clean-first`.");
}

COMMAND(build, 40, "COMMAND...", "Run a build so that its programs work under Heddle", print_help,
        build)
