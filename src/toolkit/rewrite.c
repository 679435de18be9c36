#include "toolkit/rewrite.h"

#include "base/file.h"
#include "base/text.h"
#include "exports/libraries.h"
#include "toolkit/nvcc_options.h"

#include <fnmatch.h>
#include <stdlib.h>

enum { MOST_ARCH = 1000 };

typedef struct {
    bool is_named;
    int card;                 /* zero if it is not known */
    int best;                 /* the newest that the card can run, or else the oldest */
    char suffixes[MOST_ARCH]; /* of each that is named: 'a', 'f' or ' ' */
} Architectures;

static bool is_better(const Architectures *named, long number)
{
    if (!named->best)
        return true;
    if (named->card && (number > named->card || named->best > named->card))
        return number < named->best;
    return number > named->best;
}

/* `value` is such as "sm_80", "native" or "arch=compute_90,code=[sm_90,lto_90]". */
static void add_architectures(Architectures *named, const char *value)
{
    named->is_named = true;
    for (const char *at = strchr(value, '_'); at; at = strchr(at + 1, '_')) {
        char *end;
        long number = strtol(at + 1, &end, 10);
        if (number <= 0 || number >= MOST_ARCH)
            continue;
        char *suffix = &named->suffixes[number];
        /* Code for one card alone is of no use on another. */
        if (*end == 'a' && named->card > DEFAULT_ARCH && number != named->card)
            continue;
        if (*suffix != 'a' && (*end == 'a' || *end == 'f'))
            *suffix = *end;
        else if (!*suffix)
            *suffix = ' ';
        if (number <= MAX(named->card, DEFAULT_ARCH) && is_better(named, number))
            named->best = (int)number;
    }
}

/* -arch=sm_90a would compile for plain sm_90 as well, which the code may not allow. */
static const char *gencode(Arena *arena, int arch, char suffix)
{
    return arena_format(arena, "-gencode=arch=compute_%1$s,code=[sm_%1$s,compute_%1$s]",
                        phrase("%d%.*s", arch, suffix > ' ', &suffix).text);
}

static void push_architectures(Arena *arena, Strings *command, const Architectures *named)
{
    size_t plain_count = command->count;
    int arch = named->best ? MAX(named->best, OLDEST_ARCH) : named->card;

    for (int later = DEFAULT_ARCH + 1; !named->card && later < MOST_ARCH; later++)
        if (named->suffixes[later])
            PUSH(arena, *command, gencode(arena, later, named->suffixes[later]));
    bool has_later = command->count > plain_count;
    arch = !arch && named->is_named && !has_later ? DEFAULT_ARCH : arch;
    if (arch)
        PUSH(arena, *command,
             has_later || named->suffixes[arch] > ' ' ? gencode(arena, arch, named->suffixes[arch])
                                                      : arena_format(arena, "-arch=sm_%d", arch));
}

static const char *take_architecture(const Strings *command, size_t *at)
{
    const char *value = nvcc_take_value(command, at, "-arch");

    value = value ? value : nvcc_take_value(command, at, "-code");
    return value ? value : nvcc_take_value(command, at, "-gencode");
}

static bool is_replaced_flag(const char *word)
{
    return nvcc_option_is(word, "-lineinfo") || nvcc_option_is(word, "-g") ||
           nvcc_option_is(word, "-dlto");
}

Strings rewrite_nvcc(Arena *arena, const Strings *command, int card_arch)
{
    bool names_output = nvcc_has_option(command, "-o");
    const char *runtime = "-cudart=shared";
    Architectures named = {.card = card_arch};
    Strings result = {0};

    for (size_t at = 0; at < command->count; at++) {
        const char *word = command->items[at], *value;
        if (nvcc_forwards_next_word(word)) {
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
    push_architectures(arena, &result, &named);
    PUSH(arena, result, runtime);
    PUSH(arena, result, "-g");
    /* -G has line information already, and nvcc warns of both together. */
    if (!nvcc_has_option(command, "-G"))
        PUSH(arena, result, "-lineinfo");
    return result;
}

static bool has_match(const Strings *command, const char *pattern)
{
    FOR_EACH (word, *command)
        if (fnmatch(pattern, *word, FNM_EXTMATCH) == 0)
            return true;
    return false;
}

Strings rewrite_host_compiler(Arena *arena, const Strings *command)
{
    static const char with_ptx[] = "--cuda-include-ptx=all";
    bool is_cuda = strstr(path_name(command->items[0]), "clang") &&
                   has_match(command, "@(*.cu|-xcuda|--cuda-gpu-arch=*|--offload-arch=sm_*)") &&
                   !has_match(command, "-E");
    Strings result = {0};

    if (has_match(command, "-cc1*"))
        return *command;
    FOR_EACH (word, *command)
        PUSH(arena, result, *word);
    /* GCC's offloading compiles its kernels when it links, so that step needs lines too. */
    if ((is_cuda || has_match(command, "@(*.@(c|cc|cpp|cxx|[fF]?(90|95|03|08))|-foffload=*)")) &&
        !has_match(command, "-g?([1-3]|gdb*|dwarf*|line-*)"))
        PUSH(arena, result, "-g1");
    if (is_cuda && has_match(command, "*.@(cu|cc|cpp|cxx)") &&
        strcmp(command->items[command->count - 1], with_ptx) != 0)
        PUSH(arena, result, with_ptx);
    return result;
}

Strings rewrite_offload_assembler(Arena *arena, const Strings *command)
{
    Strings result = {0};

    FOR_EACH (word, *command)
        PUSH(arena, result, *word);
    if (!has_match(command, "--?(no-)verify"))
        PUSH(arena, result, "--no-verify");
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
