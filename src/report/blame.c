#include "report/blame.h"

#include "base/file.h"
#include "base/text.h"
#include "findings/json_values.h"

#include <dwarf.h>
#include <stdlib.h>

static void add_line(json_t *lines, const char *folder, const char *file, int line)
{
    if (file && line > 0) {
        Path path = file[0] == '/' || !folder ? path_format("%s", file)
                                              : path_format("%s/%s", folder, file);
        json_array_append_new(lines,
                              json_pack("{so si}", "file", json_text(path.text), "line", line));
    }
}

static Dwarf_Word attribute_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;

    dwarf_formudata(dwarf_attr(entry, name, &attribute), &value);
    return value;
}

static void add_inlined_calls(json_t *lines, Dwfl_Module *module, Dwarf_Addr address,
                              const char *folder)
{
    Dwarf_Addr bias;
    Dwarf_Die *unit = dwfl_module_addrdie(module, address, &bias), *inner = NULL, *scopes = NULL;
    Dwarf_Files *files;
    int count = 0;

    if (unit && dwarf_getsrcfiles(unit, &files, NULL) == 0 &&
        dwarf_getscopes(unit, address - bias, &inner) > 0)
        count = dwarf_getscopes_die(inner, &scopes);
    for (int i = 0; i < count; i++)
        if (dwarf_tag(&scopes[i]) == DW_TAG_inlined_subroutine)
            add_line(lines, folder,
                     dwarf_filesrc(files, attribute_of(&scopes[i], DW_AT_call_file), NULL, NULL),
                     (int)attribute_of(&scopes[i], DW_AT_call_line));
    free(inner);
    free(scopes);
}

static void add_host_lines(json_t *lines, Images **images, const json_t *frame)
{
    const Images *image = image_open(images, text_at(frame, "image"));
    Dwfl_Module *module = image ? image->module : NULL;
    Dwarf_Addr address = number_at(frame, "address");
    Dwfl_Line *record = module ? dwfl_module_getsrc(module, address) : NULL;
    int line = 0;

    if (!record)
        return;
    const char *file = dwfl_lineinfo(record, NULL, &line, NULL, NULL, NULL);
    add_line(lines, dwfl_line_comp_dir(record), file, line);
    add_inlined_calls(lines, module, address, dwfl_line_comp_dir(record));
}

static bool is_library_file(const char *file)
{
    static const char *const marks[] = {
        "/include/cccl/",  "/include/thrust/",  "/include/cub/",     "/include/cuda/",
        "/include/crt/",   "/include/cuda_",    "/include/sm_",      "/include/device_",
        "/include/curand", "/include/texture_", "/include/surface_", "/include/cooperative_groups",
        "/include/c++/",   "/usr/include/",     "/nvidia/cu1",       "/bin/../",
    };

    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (strstr(file, marks[i]))
            return true;
    return false;
}

/* nvcc puts two functions between `<<<>>>` and the runtime: a stub in a generated file, and outside
 * it a wrapper that has the kernel's own line. A template has one more of each. */
static size_t skip_launch_stubs(const json_t *lines)
{
    size_t first = 0, index;
    const json_t *line;

    json_array_foreach (lines, index, line)
        if (ends_with(text_at(line, "file"), ".stub.c"))
            first = index + 2;
    return first;
}

static json_t *users_line(const json_t *lines)
{
    for (size_t i = skip_launch_stubs(lines); i < json_array_size(lines); i++)
        if (!is_library_file(text_at(json_array_get(lines, i), "file")))
            return json_array_get(lines, i);
    return NULL;
}

void blame_location(Images **images, json_t *location)
{
    json_t *lines = json_array(), *frame;
    size_t index;
    bool on_host = false;

    json_array_foreach (json_object_get(location, "frames"), index, frame) {
        on_host = json_object_get(frame, "image");
        if (!on_host)
            json_array_append(lines, frame);
        else if (!users_line(lines) && !starts_with(path_name(text_at(frame, "image")), "libc.so"))
            add_host_lines(lines, images, frame);
    }
    json_t *own = users_line(lines), *innermost = json_array_get(lines, 0);
    if (own || innermost)
        json_object_update(location, own ? own : innermost);
    if (own && own != innermost && !on_host)
        json_object_set(location, "within", innermost);
    if (!own && innermost)
        json_object_set_new(location, "library", json_true());
    if (!number_at(location, "ptx_line"))
        json_object_del(location, "ptx_line");
    json_object_del(location, "frames");
    json_decref(lines);
}
