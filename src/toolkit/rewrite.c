#include "toolkit/rewrite.h"

#include "base/file.h"
#include "base/text.h"
#include "exports/libraries.h"
#include "toolkit/nvcc_options.h"

#include <stdlib.h>

typedef struct {
    bool is_named;
    int newest;      /* of those that are not too new */
    bool has_suffix; /* as in sm_90a */
} Architectures;

/* `value` is such as "sm_80", "native" or "arch=compute_90,code=[sm_90,lto_90]". */
static void add_architectures(Architectures *named, const char *value)
{
    named->is_named = true;
    for (const char *at = strchr(value, '_'); at; at = strchr(at + 1, '_')) {
        char *end;
        long number = strtol(at + 1, &end, 10);
        if (number > NEWEST_ARCH || number < named->newest)
            continue;
        named->newest = (int)number;
        named->has_suffix |= number == NEWEST_ARCH && *end == 'a';
    }
}

static const char *take_architecture(const Strings *command, size_t *at)
{
    const char *value = nvcc_take_value(command, at, "-arch");

    value = value ? value : nvcc_take_value(command, at, "-code");
    return value ? value : nvcc_take_value(command, at, "-gencode");
}

/* The word after one of these is another tool's. */
static bool forwards_next_word(const char *word)
{
    return (starts_with(word, "-X") || (starts_with(word, "--") && ends_with(word, "-options"))) &&
           !strchr(word, '=');
}

static bool is_replaced_flag(const char *word)
{
    return nvcc_option_is(word, "-lineinfo") || nvcc_option_is(word, "-g") ||
           nvcc_option_is(word, "-dlto");
}

Strings rewrite_nvcc(Arena *arena, const Strings *command, int default_arch)
{
    bool names_output = nvcc_has_option(command, "-o");
    const char *runtime = "-cudart=shared";
    Architectures named = {0};
    Strings result = {0};

    for (size_t at = 0; at < command->count; at++) {
        const char *word = command->items[at], *value;
        if (forwards_next_word(word)) {
            if (at + 1 == command->count)
                return *command; /* nvcc will say what is missing */
            PUSH(arena, result, word);
            PUSH(arena, result, command->items[++at]);
        } else if ((value = take_architecture(command, &at))) {
            add_architectures(&named, value);
        } else if ((value = nvcc_take_value(command, &at, "-cudart"))) {
            runtime = strcmp(value, "none") == 0 ? "-cudart=none" : "-cudart=shared";
        } else if (names_output && nvcc_option_is(word, "-cubin")) {
            /* A cubin has no PTX, and whatever loads one loads a fat binary too. */
            PUSH(arena, result, "-fatbin");
        } else if (!is_replaced_flag(word)) {
            PUSH(arena, result, word);
        }
    }
    int arch = named.newest     ? MAX(named.newest, OLDEST_ARCH)
               : default_arch   ? default_arch
               : named.is_named ? NEWEST_ARCH
                                : 0;
    if (arch)
        PUSH(arena, result,
             arena_format(arena, "-arch=sm_%d%s", arch, named.has_suffix ? "a" : ""));
    PUSH(arena, result, runtime);
    PUSH(arena, result, "-g");
    /* -G has line information already, and nvcc warns of both together. */
    if (!nvcc_has_option(command, "-G"))
        PUSH(arena, result, "-lineinfo");
    return result;
}

Strings rewrite_host_compiler(Arena *arena, const Strings *command)
{
    Strings result = {0};
    bool has_source = false, has_debug = false;

    FOR_EACH (word, *command) {
        PUSH(arena, result, *word);
        has_debug |= starts_with(*word, "-g") || starts_with(*word, "-cc1");
        has_source |= ends_with(*word, ".c") || ends_with(*word, ".cc") ||
                      ends_with(*word, ".cpp") || ends_with(*word, ".cxx");
    }
    if (has_source && !has_debug)
        PUSH(arena, result, "-g1");
    return result;
}

static const char *shared_form(Arena *arena, const char *word)
{
    for (const VendorLibrary *library = vendor_libraries; library->name; library++) {
        const char *name = library->name;
        if (library->fate != LIBRARY_STAND_IN)
            continue;
        if (starts_with(word, phrase("-l%s_static", name).text))
            return arena_format(arena, "-l%s", name);
        if (starts_with(path_name(word), phrase("lib%s_static", name).text) &&
            ends_with(word, ".a"))
            return arena_format(arena, "%.*slib%s.so", (int)(path_name(word) - word), word, name);
    }
    return word;
}

static bool has_word(const Strings *command, const char *wanted)
{
    FOR_EACH (word, *command)
        if (strcmp(*word, wanted) == 0)
            return true;
    return false;
}

Strings rewrite_linker(Arena *arena, const Strings *command, const char *fallback)
{
    const char *search = arena_format(arena, "-L%s", fallback);
    Strings result = {0};

    FOR_EACH (word, *command)
        if (strcmp(*word, "-s") != 0 && strcmp(*word, "--strip-all") != 0)
            PUSH(arena, result, shared_form(arena, *word));
    if (!has_word(command, TRUST_LIBRARIES))
        PUSH(arena, result, TRUST_LIBRARIES);
    if (!has_word(command, search)) {
        PUSH(arena, result, search);
        PUSH(arena, result, arena_format(arena, "-rpath-link=%s", fallback));
    }
    return result;
}
