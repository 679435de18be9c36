/* Steers the dynamic linker to Heddle's libraries (see rtld-audit(7)). A search path would not do:
 * a program's RPATH, or a dlopen() of a full path, would reach NVIDIA's and bypass Heddle. */
#include "base/file.h"
#include "base/settings.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

EXPORT unsigned la_version(unsigned version)
{
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}

/* "libcudart.so.13" for "libcudart.so.13.0.96". */
static int length_to_major_version(const char *name)
{
    const char *suffix = strstr(name, ".so.");
    return suffix ? (int)(strchrnul(suffix + strlen(".so."), '.') - name) : (int)strlen(name);
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Of the library's name, up to its major version. */
static bool find_beside_us(const char *name, const char *suffix, char found[PATH_MAX])
{
    Dl_info self;

    if (!dladdr((void *)find_beside_us, &self))
        return false;
    snprintf(found, PATH_MAX, "%.*s%.*s%s", (int)(path_name(self.dli_fname) - self.dli_fname),
             self.dli_fname, length_to_major_version(name), name, suffix);
    return access(found, R_OK) == 0;
}

/* In a wheel, a name with no version is a script for the linker, and not a link. */
static bool follow_script(char path[PATH_MAX])
{
    FILE *file = fnmatch("*.so", path, 0) == 0 ? fopen(path, "re") : NULL;
    char name[64];
    bool is_script = file && fscanf(file, "INPUT(%63[^)]", name) == 1;

    if (file)
        fclose(file);
    return !is_script || find_beside_us(name, "", path);
}

/* Any library in this one's folder replaces those of its name. The file of NVIDIA's driver is named
 * for its release. */
static bool find_own(const char *wanted, char found[PATH_MAX])
{
    return find_beside_us(starts_with(wanted, "libcuda.so") ? "libcuda.so.1" : wanted, "", found) &&
           follow_script(found);
}

/* A toolkit from PyPI or a tarball is on no library path, yet its libraries are the ones to use. */
static bool find_in_toolkit(const char *wanted, char found[PATH_MAX])
{
    const char *toolkit = getenv(SETTING_TOOLKIT), *folders[] = {"lib64", "lib"};

    if (!toolkit || fnmatch("lib@(nvrtc|nvJitLink|curand)*", wanted, FNM_EXTMATCH) != 0)
        return false;
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++) {
        snprintf(found, PATH_MAX, "%s/%s/%s", toolkit, folders[i], wanted);
        if (access(found, R_OK) == 0)
            return true;
    }
    return false;
}

/* The libraries that wrappers have been put in front of. There is room for one for each wrapper. */
static Path wrapped[4];

static Path *wrapped_slot(const char *name)
{
    Path *slot = wrapped;

    while (slot + 1 < wrapped + COUNT_OF(wrapped) && slot->text[0] &&
           strncmp(path_name(slot->text), name, length_to_major_version(name)) != 0)
        slot++;
    return slot;
}

/* For a file that the linker is about to load. See wrappers/wrapped.h. */
static bool find_wrapper(const char *path, char found[PATH_MAX])
{
    Path real;

    if (!starts_with(path_name(path), "libnv") || !strchr(path, '/') || !realpath(path, real.text))
        return false;
    /* A link may give it its major version, or hide that. */
    if (strstr(path_name(path), ".so."))
        real = path_format("%s", path);
    if (!find_beside_us(path_name(real.text), ".wrapper", found))
        return false;
    *wrapped_slot(path_name(real.text)) = real;
    return true;
}

/* Its path if it has a wrapper, and otherwise its name to search for. */
static void find_vendors_own(const char *name, char found[PATH_MAX])
{
    const Path *slot = wrapped_slot(name);
    int length = length_to_major_version(name);

    if (strncmp(path_name(slot->text), name, length) == 0)
        snprintf(found, PATH_MAX, "%s", slot->text);
    else
        snprintf(found, PATH_MAX, "%.*s", length, name);
}

static bool is_own_file(const char *path)
{
    struct stat candidate, own;
    char found[PATH_MAX];

    return find_own(path_name(path), found) && stat(path, &candidate) == 0 &&
           stat(found, &own) == 0 && candidate.st_dev == own.st_dev &&
           candidate.st_ino == own.st_ino;
}

/* It is called with the name that was asked for, and then with each place that is searched. The
 * linker holds a lock meanwhile. */
EXPORT char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag)
{
    static char found[PATH_MAX], in_toolkit[PATH_MAX];
    static bool seeks_vendors_own;

    if (flag == LA_SER_ORIG && (seeks_vendors_own = fnmatch("lib*" VENDORS_OWN, name, 0) == 0)) {
        find_vendors_own(name, found);
        return found;
    }
    if (flag == LA_SER_ORIG && find_own(path_name(name), found))
        return found;
    if (flag == LA_SER_DEFAULT && access(name, R_OK) != 0 &&
        find_in_toolkit(path_name(name), in_toolkit))
        name = in_toolkit;
    if (seeks_vendors_own)
        return is_own_file(name) ? NULL : (char *)name;
    return find_wrapper(name, found) ? found : (char *)name;
}
