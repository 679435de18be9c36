#include "report/host_frames.h"

#include "base/file.h"
#include "base/text.h"
#include "findings/json_values.h"
#include "toolkit/library_files.h"

#include <dwarf.h>

enum { DEEPEST_SCOPE = 256 };

typedef struct {
    Dwarf_Die items[DEEPEST_SCOPE]; /* outermost first */
    int count;
} Scopes;

/* libdw's own searches need .debug_aranges and do not look into namespaces, so miss clang's code.
 */
static Dwarf_Die *unit_at(Dwfl_Module *module, Dwarf_Addr *address)
{
    Dwarf_Addr bias;

    for (Dwarf_Die *unit = NULL; (unit = dwfl_module_nextcu(module, unit, &bias));) {
        if (dwarf_haspc(unit, *address - bias) > 0) {
            *address -= bias;
            return unit;
        }
    }
    return NULL;
}

static bool find_scopes(Dwarf_Die *parent, Dwarf_Addr address, Scopes *scopes)
{
    Dwarf_Die child;

    for (int end = dwarf_child(parent, &child); !end; end = dwarf_siblingof(&child, &child)) {
        if (dwarf_tag(&child) == DW_TAG_namespace && find_scopes(&child, address, scopes))
            return true;
        if (scopes->count < DEEPEST_SCOPE && dwarf_haspc(&child, address) > 0) {
            scopes->items[scopes->count++] = child;
            find_scopes(&child, address, scopes);
            return true;
        }
    }
    return false;
}

static Dwarf_Word number_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;

    dwarf_formudata(dwarf_attr(entry, name, &attribute), &value);
    return value;
}

static const char *string_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;

    return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

/* A symbol such as main.cold names a part of its function. */
static void add_line(json_t *lines, const char *symbol, const char *folder, const char *file,
                     int number)
{
    json_t *line = json_object();

    if (symbol)
        json_object_set_new(
            line, "function",
            json_text(demangled(path_format("%.*s", (int)strcspn(symbol, "."), symbol).text).text));
    if (file && number > 0) {
        Path path = file[0] == '/' || !folder ? path_format("%s", file)
                                              : path_format("%s/%s", folder, file);
        json_object_update_new(line,
                               json_pack("{so si}", "file", json_text(path.text), "line", number));
    }
    json_array_append_new(lines, line);
}

static json_t *lines_at(Dwfl_Module *module, Dwarf_Addr address)
{
    const char *symbol = module ? dwfl_module_addrname(module, address) : NULL, *file = NULL;
    Dwarf_Die *unit = module ? unit_at(module, &address) : NULL;
    Dwarf_Line *record = unit ? dwarf_getsrc_die(unit, address) : NULL;
    const char *folder = unit ? string_of(unit, DW_AT_comp_dir) : NULL;
    json_t *lines = json_array();
    Scopes scopes = {0};
    Dwarf_Files *files;
    int number = 0;

    if (record && dwarf_getsrcfiles(unit, &files, NULL) == 0) {
        file = dwarf_linesrc(record, NULL, NULL);
        dwarf_lineno(record, &number);
        find_scopes(unit, address, &scopes);
    }
    for (Dwarf_Die *scope = scopes.items + scopes.count; scope-- > scopes.items;) {
        if (dwarf_tag(scope) != DW_TAG_inlined_subroutine)
            continue;
        const char *mangled = string_of(scope, DW_AT_linkage_name);
        add_line(lines, mangled ? mangled : string_of(scope, DW_AT_name), folder, file, number);
        file = dwarf_filesrc(files, number_of(scope, DW_AT_call_file), NULL, NULL);
        number = (int)number_of(scope, DW_AT_call_line);
    }
    add_line(lines, symbol, folder, file, number);
    return lines;
}

bool is_python_frame(const json_t *frame)
{
    return json_object_get(frame, "python");
}

bool is_host_frame(const json_t *frame)
{
    return json_object_get(frame, "image") || is_python_frame(frame);
}

json_t *frame_lines(Images **images, const json_t *frame)
{
    if (is_python_frame(frame))
        return json_object_get(frame, "python");

    Images *image = image_entry(images, text_at(frame, "image"));
    Phrase key = phrase("%llx", (unsigned long long)number_at(frame, "address"));

    if (!image || starts_with(path_name(image->path), "libc.so"))
        return NULL;
    if (!json_object_get(image->lines, key.text))
        json_object_set_new(image->lines, key.text,
                            lines_at(image->module, number_at(frame, "address")));
    return json_object_get(image->lines, key.text);
}

static const char *function_of(Images **images, const json_t *frame)
{
    const json_t *lines = frame_lines(images, frame);

    return text_at(json_array_get(lines, json_array_size(lines) - 1), "function");
}

static bool is_stub(Images **images, const json_t *frame)
{
    const json_t *line;
    size_t index;

    json_array_foreach (frame_lines(images, frame), index, line)
        if (ends_with(text_at(line, "file"), ".stub.c") ||
            strstr(text_at(line, "function"), "__device_stub_"))
            return true;
    return false;
}

/* The function that holds `<<<>>>` has no frame left if that was its last statement. */
static size_t count_to_chevron(Images **images, const json_t *frames, const json_t *chevron)
{
    const char *function = function_of(images, chevron);
    const json_t *frame;
    size_t index, stubs = 0;

    json_array_foreach (frames, index, frame) {
        if (function[0] && strcmp(function_of(images, frame), function) == 0)
            return index + 1;
        stubs = is_stub(images, frame) ? index + 1 : stubs;
    }
    return stubs;
}

static const char *python_file_of(const json_t *frame)
{
    return text_at(json_array_get(json_object_get(frame, "python"), 0), "file");
}

/* A framework's machine code, or Python that one has made from a string. */
static bool is_pythons_glue(const json_t *frame, const json_t *caller)
{
    const char *image = text_at(frame, "image");

    return is_library_file(image) || starts_with(path_name(image), "libffi") ||
           (strcmp(python_file_of(frame), "<string>") == 0 &&
            is_library_file(python_file_of(caller)));
}

json_t *frames_past_stubs(Images **images, const json_t *location)
{
    json_t *frames = json_object_get(location, "frames"), *kept = json_array();
    json_t *chevron = json_object_get(location, "chevron");
    bool is_pythons = is_python_frame(json_array_get(frames, json_array_size(frames) - 1));

    if (chevron)
        json_array_append(kept, chevron);
    for (size_t i = chevron ? count_to_chevron(images, frames, chevron) : 0;
         i < json_array_size(frames); i++) {
        json_t *frame = json_array_get(frames, i);
        if (is_test_runners_file(python_file_of(frame)))
            break;
        if (!is_pythons || !is_pythons_glue(frame, json_array_get(frames, i + 1)))
            json_array_append(kept, frame);
    }
    return kept;
}

json_t *host_stack_of(Images **images, const json_t *location)
{
    json_t *frames = frames_past_stubs(images, location), *stack = json_array(), *frame, *line;
    size_t index, inner;

    json_array_foreach (frames, index, frame) {
        json_array_foreach (frame_lines(images, frame), inner, line) {
            json_t *entry = json_copy(line);
            if (!json_object_get(line, "file"))
                json_object_update(entry, frame);
            json_array_append_new(stack, entry);
        }
        if (!is_python_frame(frame) && strcmp(function_of(images, frame), "main") == 0)
            break;
    }
    json_decref(frames);
    return stack;
}
