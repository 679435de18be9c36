#include "toolkit/rebuild.h"

#include "base/file.h"
#include "base/text.h"
#include "exports/libraries.h"

#include <stdlib.h>
#include <unistd.h>

bool fail_vendor_library(Error *error, const char *path)
{
    return fail(error,
                "the program needs %s (%s), which runs only on a real card. The virtual GPU has "
                "%s, and header libraries such as Thrust, CUB and curand_kernel.h",
                vendor_library_of(path)->title, path_name(path), stand_in_titles().text);
}

static bool holds(const char *folder, const char *name)
{
    return access(path_format("%s/%s", folder, name).text, F_OK) == 0;
}

static bool find_cmake_folder(const char *image, Path *folder)
{
    if (!realpath(image, folder->text))
        return false;
    while (strcmp(folder->text, "/") != 0)
        if (holds((*folder = path_parent(folder->text)).text, "CMakeCache.txt"))
            return true;
    return false;
}

/* The symbol table names each file that nvcc generated: tmpxft_PID_0-N_SOURCE.cudafe1.cpp. */
static void print_sources(FILE *out, const char *image)
{
    static const char ending[] = ".cudafe1.cpp";
    Error ignored;
    Blob file = {0};
    bool named = false;

    file_read(image, &file, &ignored);
    for (const char *name = file.bytes; name && name < file.bytes + file.size;
         name += strlen(name) + 1) {
        const char *serial = starts_with(name, "tmpxft_") ? strchr(name, '-') : NULL;
        const char *stem = serial && ends_with(name, ending) ? strchr(serial, '_') : NULL;
        if (!stem)
            continue;
        Path source = path_format("%.*s.cu", (int)(strlen(stem + 1) - strlen(ending)), stem + 1);
        if (path_name(image) != image && holds(path_parent(image).text, source.text))
            source = path_format("%.*s%s", (int)(path_name(image) - image), image, source.text);
        fputc(' ', out);
        print_shell_word(out, source.text);
        named = true;
    }
    if (!named)
        fputs(" YOUR_SOURCES.cu", out);
    free(file.bytes);
}

static void print_commands(FILE *out, const char *image)
{
    Path folder = path_parent(image), cmake_folder;
    bool is_library = strstr(path_name(image), ".so");

    fprintf(out, "    nvcc -cudart shared -arch=sm_90 -g -lineinfo%s -o ",
            is_library ? " -shared -Xcompiler -fPIC" : "");
    print_shell_word(out, image);
    print_sources(out, image);
    fputs("\n  or let Heddle add those options to your own build:\n    heddle build ", out);
    if (find_cmake_folder(image, &cmake_folder)) {
        fputs("cmake --build ", out);
        print_shell_word(out, cmake_folder.text);
        fputs(" --clean-first", out);
    } else if (holds(folder.text, "Makefile") && strcmp(folder.text, ".") != 0) {
        fputs("make -B -C ", out);
        print_shell_word(out, folder.text);
    } else {
        fputs("make -B", out);
    }
}

static bool fail_with_commands(Error *error, const char *image, const char *cause)
{
    char commands[sizeof error->message] = "";
    FILE *out = fmemopen(commands, sizeof commands - 1, "w");

    if (out) {
        print_commands(out, image);
        fclose(out);
    }
    return fail(error, "%s %s. Rebuild it:\n%s", image, cause, commands);
}

bool fail_static_runtime(Error *error, const char *image)
{
    if (library_needs_card(vendor_library_of(image)))
        return fail_vendor_library(error, image);
    return fail_with_commands(error, image,
                              "has NVIDIA's static runtime, which works only with a real card");
}

bool fail_without_ptx(Error *error, const char *image)
{
    return fail_with_commands(error, image, "has no PTX that the virtual GPU can run");
}
