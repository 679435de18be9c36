#include "toolkit/compile.h"

#include "base/cache.h"
#include "base/process.h"
#include "base/text.h"
#include "exports/libraries.h"
#include "toolkit/includes.h"
#include "toolkit/nvcc_options.h"
#include "toolkit/retired.h"
#include "toolkit/rewrite.h"
#include "toolkit/tools.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

typedef struct {
    Arena arena;
    const Strings *arguments;
    int arch;
    Path nvcc;
    Path *program;
} Build;

static Strings base_command(Build *build)
{
    Strings command = {0};
    unsigned sources = 0;

    PUSH(&build->arena, command, build->nvcc.text);
    FOR_EACH (argument, *build->arguments) {
        PUSH(&build->arena, command, *argument);
        sources += ends_with(*argument, ".cu");
    }
    if (sources > 1 && !nvcc_has_option(build->arguments, "-rdc"))
        PUSH(&build->arena, command, "-rdc=true");
    return rewrite_nvcc(&build->arena, &command, build->arch);
}

static Strings values_of(Build *build, const char *option)
{
    const Strings *words = build->arguments;
    Strings values = {0};

    for (size_t i = 0; i < words->count; i++) {
        const char *value = nvcc_take_value(words, &i, option);
        if (value)
            PUSH(&build->arena, values, value);
    }
    return values;
}

/* The option that would define the first symbol that is missing and is known. */
static const char *missing_library(const char *printed)
{
    static const char mark[] = "undefined reference to ";

    for (const char *at = printed; (at = strstr(at, mark)); at++) {
        const char *symbol = at + strcspn(at, "`'");
        symbol += *symbol != '\0';
        const VendorLibrary *library = vendor_library_defining(symbol);
        if (starts_with(symbol, "heddle_"))
            return "-lheddle";
        if (library && library->link)
            return library->link;
    }
    return NULL;
}

static _Noreturn void explain_failure(Build *build, const char *printed)
{
    const char *option = missing_library(printed);

    print_plain(stderr, "%s", printed);
    print_replacements(printed, stderr);
    if (option)
        arena_fail(&build->arena, "the program does not link: add %s before the file names",
                   option);
    arena_fail(&build->arena, "the program does not compile");
}

/* Returns what it printed. */
static char *run_nvcc(Build *build, const Strings *more)
{
    Strings command = base_command(build);
    Blob output;
    int status;

    PUSH(&build->arena, command, arena_format(&build->arena, "-I%s/include", own_prefix().text));
    FOR_EACH (word, *more)
        PUSH(&build->arena, command, *word);
    PUSH(&build->arena, command, NULL);
    if (!process_capture(command.items, &output, &status, build->arena.error))
        arena_escape(&build->arena);
    char *printed = arena_string(&build->arena, output.bytes, output.size);
    free(output.bytes);
    if (status != 0)
        explain_failure(build, printed);
    return printed;
}

/* A shared library is read anew at each run, but an archive is copied into the program. */
static void add_archives(Build *build, CacheKey *key)
{
    Strings folders = values_of(build, "-L"), names = values_of(build, "-l");

    FOR_EACH (folder, folders)
        FOR_EACH (name, names)
            cache_key_add_stamp(key, path_format("%s/lib%s.a", *folder, *name).text);
}

static CacheKey command_key(Build *build)
{
    const char *variables[] = {"NVCC_APPEND_FLAGS",  "NVCC_PREPEND_FLAGS", "NVCC_CCBIN", "CPATH",
                               "CPLUS_INCLUDE_PATH", "LIBRARY_PATH"};
    Strings command = base_command(build);
    CacheKey key = {0};
    char folder[PATH_MAX];

    if (getcwd(folder, sizeof folder))
        cache_key_add(&key, slice_of(folder));
    FOR_EACH (word, command)
        cache_key_add_stamp(&key, *word);
    add_archives(build, &key);
    /* A program that uses libheddle has this copy's headers and run path. */
    if (values_of(build, "-l").count)
        cache_key_add(&key, slice_of(own_prefix().text));
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        cache_key_add(&key, slice_of(getenv(variables[i]) ? getenv(variables[i]) : ""));
    return key;
}

static void locate(Build *build, CacheKey key, const Strings *included)
{
    FOR_EACH (file, *included)
        cache_key_add_stamp(&key, *file);
    if (!cache_path("programs", key, build->program, build->arena.error))
        arena_escape(&build->arena);
}

static CacheKey search_key(Build *build, const Strings *included)
{
    const char *variables[] = {"CPATH", "CPLUS_INCLUDE_PATH"};
    Strings given = values_of(build, "-I"), system = values_of(build, "-isystem"), folders = {0};

    FOR_EACH (list, system)
        PUSH(&build->arena, given, *list);
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        if (getenv(variables[i]))
            PUSH(&build->arena, given, getenv(variables[i]));
    PUSH(&build->arena, given, ".:/usr/local/include");
    FOR_EACH (list, given)
        for (char *rest = arena_format(&build->arena, "%s", *list); rest;)
            PUSH(&build->arena, folders, strsep(&rest, ":,"));
    return include_search_key(&build->arena, included, &folders);
}

static void add_library_folder(Build *build, Strings *words, const char *folder)
{
    Path absolute;

    if (!realpath(folder, absolute.text))
        return;
    PUSH(&build->arena, *words, arena_format(&build->arena, "-L%s", absolute.text));
    PUSH(&build->arena, *words,
         arena_format(&build->arena, "-Xlinker=\"-rpath=%s\"", absolute.text));
}

/* The cache has an entry with this key if the program is as it was linked. */
static CacheKey seal_of(const Build *build, uint64_t *size)
{
    CacheKey key = {0};
    Blob program = {0};

    cache_key_add(&key, slice_of(build->program->text));
    if (file_read(build->program->text, &program, &(Error){0}))
        cache_key_add(&key, blob_slice(program));
    *size = program.size;
    free(program.bytes);
    return key;
}

static bool is_built(const Build *build)
{
    Blob seal;

    cache_note_use(build->program->text);
    if (access(build->program->text, X_OK) != 0 ||
        !cache_load("seals", seal_of(build, &(uint64_t){0}), &seal))
        return false;
    free(seal.bytes);
    return true;
}

/* A rival's build of the same source stays: it may be running, and its source lines are read from
 * its file. */
static void install_program(Build *build, const char *partial)
{
    int folder = open(path_parent(partial).text, O_RDONLY | O_CLOEXEC), failure = 0;
    uint64_t size;

    flock(folder, LOCK_EX);
    if (is_built(build)) {
        unlink(partial);
    } else if (rename(partial, build->program->text) != 0) {
        failure = errno;
    } else {
        CacheKey seal = seal_of(build, &size);
        cache_store("seals", seal, slice_of(""));
        cache_note_growth(seal, size);
    }
    close(folder);
    if (failure)
        arena_fail(&build->arena, "cannot write %s: %s", build->program->text, strerror(failure));
}

static void link_program(Build *build)
{
    Path partial = path_format("%s.%d", build->program->text, getpid());
    Strings folders = values_of(build, "-L"), more = {0};

    if (access(path_parent(partial.text).text, W_OK) != 0)
        arena_fail(&build->arena, "cannot write %s: %m; set HEDDLE_CACHE to another folder",
                   partial.text);
    /* The stand-ins get no run path: on a real card, the program must find NVIDIA's libraries. */
    PUSH(&build->arena, more, arena_format(&build->arena, "-L%s", own_libraries().text));
    FOR_EACH (folder, folders)
        add_library_folder(build, &more, *folder);
    add_library_folder(build, &more, path_format("%s/lib", own_prefix().text).text);
    Path toolkit = usual_toolkit();
    const char *libraries = folder_holds(toolkit.text, "lib64") ? "lib64" : "lib";
    add_library_folder(build, &more, path_format("%s/%s", toolkit.text, libraries).text);
    PUSH(&build->arena, more, "-Xlinker=" TRUST_LIBRARIES);
    PUSH(&build->arena, more, "-o");
    PUSH(&build->arena, more, partial.text);
    print_plain(stderr, "%s", run_nvcc(build, &more));
    install_program(build, partial.text);
}

/* nvcc pastes its arguments into shell commands, between double quotes. */
static void refuse_shell_syntax(Build *build)
{
    FOR_EACH (argument, *build->arguments)
        if (strpbrk(*argument, strchr(*argument, '=') ? "$`" : "$`\""))
            arena_fail(&build->arena, "nvcc would let a shell expand the $, ` or \" in %s",
                       *argument);
}

/* An entry is the key of the search for headers, and then the rules that the search gave. */
static const char *includes_entry(Build *build, const char *rules, Strings *included)
{
    *included = included_files(&build->arena, rules);
    CacheKey search = search_key(build, included);
    return arena_format(&build->arena, "%016" PRIx64 "%016" PRIx64 "\n%s", search.high, search.low,
                        rules);
}

static bool recall_includes(Build *build, CacheKey key, Strings *included)
{
    Blob known;

    if (!cache_load("includes", key, &known))
        return false;
    const char *entry = arena_string(&build->arena, known.bytes, known.size);
    free(known.bytes);
    return strchr(entry, '\n') &&
           strcmp(entry, includes_entry(build, strchr(entry, '\n') + 1, included)) == 0;
}

static void build_program(void *argument)
{
    Build *build = argument;
    CacheKey key = command_key(build);
    Strings included;

    refuse_shell_syntax(build);
    if (recall_includes(build, key, &included)) {
        locate(build, key, &included);
        if (is_built(build))
            return;
    }
    const char *rules = run_nvcc(build, &(Strings){(const char *[]){"-M"}, .count = 1});
    cache_store("includes", key, slice_of(includes_entry(build, rules, &included)));
    locate(build, key, &included);
    if (!is_built(build))
        link_program(build);
}

bool compile_program(const Strings *arguments, int arch, Path *program, Error *error)
{
    Build build = {.arguments = arguments, .arch = arch, .program = program};
    bool built = tool_find("nvcc", &build.nvcc, error) &&
                 arena_try(&build.arena, error, build_program, &build);

    arena_release(&build.arena);
    return built;
}
