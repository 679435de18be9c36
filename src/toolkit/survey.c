#include "toolkit/survey.h"

#include "base/map.h"
#include "base/text.h"
#include "toolkit/nvcc_options.h"
#include "toolkit/tools.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { RESERVED_SHARED = 1024, FIRST_ARCH_LISTING_RESERVE = 90, MOST_DUMPED_BYTES = 32 << 20 };

typedef struct {
    Survey *survey;
    Listing *listing;
    Arena *arena;
    const char *path, *shown; /* a file that holds the input, and what to call it */
    Blob input;
    Path folder;
    const char *headers; /* what cuobjdump says of the machine code's sections, if it was asked */
    size_t first_ptx, first_kernel;
} Reader;

static void need(Reader *reader, bool succeeded)
{
    if (!succeeded)
        arena_escape(reader->arena);
}

static const char *scratch_file(Reader *reader, const char *name)
{
    if (!reader->folder.text[0])
        need(reader, folder_create_temporary(&reader->folder, reader->arena->error));
    return arena_format(reader->arena, "%s/%s", reader->folder.text, name);
}

/* The tools take only a file, and would take a name such as `-x` for an option. */
static const char *input_file(Reader *reader, const char *name)
{
    struct stat status;

    if (reader->path && stat(reader->path, &status) == 0 && S_ISREG(status.st_mode))
        return arena_format(reader->arena, "%s%s", reader->path[0] == '-' ? "./" : "",
                            reader->path);
    const char *copy = scratch_file(reader, name);
    need(reader, file_write(copy, blob_slice(reader->input), reader->arena->error));
    return copy;
}

static void dump(Reader *reader, const char *file)
{
    const char *command[] = {"cuobjdump", "-all", "-ptx", "-res-usage", file, NULL};
    Blob output;

    if (!tool_run(command, &output, reader->arena->error)) {
        if (strstr(reader->arena->error->message, "does not contain device code"))
            arena_fail(reader->arena, "%s has no CUDA kernels", reader->shown);
        arena_escape(reader->arena);
    }
    bool added = listing_add_dump(reader->listing, blob_slice(output), reader->arena->error);
    free(output.bytes);
    need(reader, added);
}

static Strings compiler_command(Reader *reader, const char *language, const char *input,
                                const char *image, Phrase target)
{
    const char *fixed[] = {"nvcc", language, "-fatbin", "-Xptxas", "-v", "-o", image, input};
    Strings command = {0};
    bool has_arch = false;

    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        if (fixed[i])
            PUSH(reader->arena, command, fixed[i]);
    FOR_EACH (option, reader->survey->compiler_options) {
        PUSH(reader->arena, command, *option);
        has_arch |= nvcc_option_is(*option, "-arch") || nvcc_option_is(*option, "-gencode");
    }
    if (!has_arch)
        PUSH(reader->arena, command, arena_format(reader->arena, "-arch=%s", target.text));
    PUSH(reader->arena, command, NULL);
    return command;
}

/* Code that calls functions of another file compiles only as a part. Returns what nvcc printed. */
static const char *run_compiler(Reader *reader, Strings command)
{
    Blob output;

    if (!tool_run(command.items, &output, reader->arena->error)) {
        need(reader, strstr(reader->arena->error->message, "Unresolved extern"));
        command.items[command.count - 1] = "-rdc=true";
        PUSH(reader->arena, command, NULL);
        need(reader, tool_run(command.items, &output, reader->arena->error));
    }
    char *text = arena_string(reader->arena, output.bytes, output.size);
    free(output.bytes);
    return text;
}

static bool has_unlinked_ptx(const Reader *reader)
{
    for (size_t i = reader->first_ptx; i < reader->listing->ptx.count; i++)
        if (strstr(reader->listing->ptx.items[i].options, "--compile-only"))
            return true;
    return false;
}

/* ptxas tells of spills, but from sm_90 on only cuobjdump tells of constant memory. */
static void compile(Reader *reader, const char *language, const char *input, Phrase target)
{
    const char *image = scratch_file(reader, "kernels.fatbin");
    const char *log =
        run_compiler(reader, compiler_command(reader, language, input, image, target));
    Listing *listing = reader->listing;

    dump(reader, image);
    bool is_part = has_unlinked_ptx(reader);
    size_t count = listing->kernels.count - reader->first_kernel;
    if (!count)
        return;
    const ListedKernel *dumped = arena_copy(
        reader->arena, listing->kernels.items + reader->first_kernel, count * sizeof *dumped);
    listing->kernels.count = reader->first_kernel;
    need(reader, listing_add_log(listing, slice_of(log), reader->arena->error));
    for (size_t i = reader->first_kernel; i < listing->kernels.count; i++) {
        ListedKernel *kernel = &listing->kernels.items[i];
        for (const ListedKernel *same = dumped; same < dumped + count; same++) {
            if (same->arch == kernel->arch && strcmp(same->name, kernel->name) == 0) {
                kernel->unlinked = is_part;
                kernel->constant = same->constant;
                kernel->common_constant = same->common_constant;
            }
        }
    }
}

static void read_source(Reader *reader)
{
    compile(reader, "-x=cu", input_file(reader, "input.cu"),
            phrase("sm_%d", compiler_arch(reader->survey->arch)));
}

/* nvcc knows PTX only by the ending of its name. */
static void read_ptx(Reader *reader)
{
    const char *copy = scratch_file(reader, "input.ptx"), *text = reader->input.bytes;

    text = past_byte_order_mark(text);
    need(reader, file_write(copy, slice_of(text), reader->arena->error));
    compile(reader, NULL, copy, ptx_target(text, reader->survey->arch));
}

static const ListedPtx *ptx_of(const Reader *reader, const char *name, int arch)
{
    const ListedPtx *best = NULL;

    for (size_t i = reader->first_ptx; i < reader->listing->ptx.count; i++) {
        const ListedPtx *ptx = &reader->listing->ptx.items[i];
        if ((!best || (ptx->arch <= arch && (best->arch > arch || ptx->arch > best->arch))) &&
            listed_entry(ptx, name))
            best = ptx;
    }
    return best;
}

/* cuobjdump does not tell a frame's spills from its arrays, but ptxas can be asked again. */
static void ask_for_spills(Reader *reader, ListedKernel *kernel)
{
    const ListedPtx *ptx = kernel->stack ? ptx_of(reader, kernel->name, kernel->arch) : NULL;
    Listing said = {0};

    kernel->tells_spills = kernel->stack == 0;
    if (ptx && reader->input.size <= MOST_DUMPED_BYTES)
        listing_assemble(&said, ptx, kernel->name, kernel->arch, &(Error){0});
    FOR_EACH (again, said.kernels) {
        if (again->arch == kernel->arch && again->registers == kernel->registers &&
            again->stack == kernel->stack) {
            kernel->spill_stores = again->spill_stores;
            kernel->spill_loads = again->spill_loads;
            kernel->tells_spills = true;
        }
    }
    arena_release(&said.arena);
}

/* Where there is no machine code for the card, its driver would compile the newest PTX it can. */
static void assemble_for_card(Reader *reader)
{
    Listing *listing = reader->listing;
    int arch = reader->survey->arch, newest = 0, oldest = INT_MAX;
    bool has_code = listing->kernels.count > reader->first_kernel && !reader->survey->only_nearest;

    for (size_t i = reader->first_kernel; i < listing->kernels.count; i++)
        has_code |= runs_on(listing->kernels.items[i].arch, arch);
    for (size_t i = reader->first_ptx; i < listing->ptx.count; i++) {
        int target = listing->ptx.items[i].arch;
        newest = target <= compiler_arch(arch) ? MAX(newest, target) : newest;
        oldest = MIN(oldest, target);
    }
    if (!newest && listing->kernels.count == reader->first_kernel)
        newest = oldest;
    for (size_t i = reader->first_ptx; !has_code && i < listing->ptx.count; i++)
        if (listing->ptx.items[i].arch == newest)
            need(reader, listing_assemble(listing, &listing->ptx.items[i], NULL, arch,
                                          reader->arena->error));
}

/* Only the sections tell which cubins are unlinked; and without PTX, of launch bounds and of a bare
 * cubin's architecture. */
static void read_headers(Reader *reader, const char *file)
{
    bool wanted = reader->listing->ptx.count == reader->first_ptx || has_unlinked_ptx(reader);
    Blob headers;

    if (wanted && reader->input.size <= MOST_DUMPED_BYTES &&
        tool_run((const char *[]){"cuobjdump", "-all", "-elf", file, NULL}, &headers,
                 &(Error){0})) {
        reader->headers = arena_string(reader->arena, headers.bytes, headers.size);
        free(headers.bytes);
    }
}

static void read_binary(Reader *reader)
{
    static const char label[] = "-bit ELF: ";
    const char *file = input_file(reader, "input");
    Listing *listing = reader->listing;
    unsigned cubin = 0;

    dump(reader, file);
    read_headers(reader, file);
    const char *header = reader->headers ? strstr(reader->headers, label) : NULL;
    for (size_t i = reader->first_kernel; i < listing->kernels.count; i++) {
        ListedKernel *kernel = &listing->kernels.items[i];
        for (; header && cubin < kernel->cubin; cubin++)
            header = strstr(header + 1, label);
        const char *target = header && !kernel->arch ? strstr(header, "sm=") : NULL;
        if (target)
            kernel->arch = (int)strtol(target + strlen("sm="), NULL, 10);
        kernel->unlinked = header && starts_with(header + strlen(label), "type=ET_REL");
        if (!kernel->unlinked && kernel->arch >= FIRST_ARCH_LISTING_RESERVE &&
            kernel->shared >= RESERVED_SHARED)
            kernel->shared -= RESERVED_SHARED;
        ask_for_spills(reader, kernel);
    }
    assemble_for_card(reader);
}

/* Reads up to three numbers after the label, if that comes before `end`. */
static Dim3 sizes_after(const char *start, const char *end, const char *label, const char *gaps)
{
    const char *at = memmem(start, end - start, label, strlen(label));
    uint32_t sizes[3] = {1, 1, 1};

    if (!at)
        return (Dim3){0};
    at = strpbrk(at, "0123456789");
    for (int axis = 0; at && axis < 3 && isdigit((unsigned char)*at); axis++) {
        sizes[axis] = (uint32_t)strtoul(at, (char **)&at, 0);
        at += strspn(at, gaps);
    }
    return (Dim3){sizes[0], sizes[1], sizes[2]};
}

static void find_bounds(const Reader *reader, SurveyedKernel *kernel)
{
    const char *name = kernel->listed.name, *start = NULL, *end;
    const ListedPtx *ptx = ptx_of(reader, name, kernel->listed.arch);

    if (ptx) {
        start = listed_entry(ptx, name);
        end = strchrnul(start, '{');
        kernel->bound = (uint32_t)volume(sizes_after(start, end, ".maxntid", ", "));
        kernel->required_block = sizes_after(start, end, ".reqntid", ", ");
    } else if (reader->headers &&
               (start = strstr(reader->headers,
                               arena_format(reader->arena, "\n.nv.info.%s\n", name)))) {
        end = strstr(start + 1, "\n.");
        end = end ? end : strchr(start, '\0');
        kernel->bound = (uint32_t)volume(sizes_after(start, end, "EIATTR_MAX_THREADS", " "));
        kernel->required_block = sizes_after(start, end, "EIATTR_REQNTID", " ");
    }
}

/* Lower is nearer: code that the card runs, then its own generation's, then older, then newer. */
static int distance(int built_for, int arch)
{
    return runs_on(built_for, arch) ? arch - built_for
           : built_for < arch       ? 1000 + arch - built_for
                                    : 2000 + built_for - arch;
}

static bool are_alike(const ListedKernel *a, const ListedKernel *b)
{
    return a->arch == b->arch && a->registers == b->registers && a->shared == b->shared &&
           a->stack == b->stack && a->local == b->local;
}

typedef struct Namesake {
    const ListedKernel *kernel;
    const struct Namesake *next;
} Namesake;

static bool is_wanted(const Survey *survey, const ListedKernel *kernel, const Namesake *others)
{
    for (; others; others = others->next)
        if ((others->kernel < kernel && are_alike(others->kernel, kernel)) ||
            (kernel->unlinked && !others->kernel->unlinked &&
             others->kernel->arch == kernel->arch) ||
            (survey->only_nearest &&
             distance(others->kernel->arch, survey->arch) < distance(kernel->arch, survey->arch)))
            return false;
    return true;
}

static void keep_kernels(Reader *reader)
{
    const Listing *listing = reader->listing;
    Map by_name = {0};

    for (size_t i = reader->first_kernel; i < listing->kernels.count; i++) {
        const ListedKernel *kernel = &listing->kernels.items[i];
        Namesake namesake = {kernel, map_get(&by_name, slice_of(kernel->name))};
        if (is_wanted(reader->survey, kernel, namesake.next))
            map_put(reader->arena, &by_name, slice_of(kernel->name),
                    arena_copy(reader->arena, &namesake, sizeof namesake));
    }
    for (size_t i = reader->first_kernel; i < listing->kernels.count; i++) {
        const ListedKernel *listed = &listing->kernels.items[i];
        SurveyedKernel kernel = {*listed};
        if (!is_wanted(reader->survey, listed, map_get(&by_name, slice_of(listed->name))))
            continue;
        find_bounds(reader, &kernel);
        PUSH(reader->arena, reader->survey->kernels, kernel);
    }
}

static bool is_binary(const char *bytes)
{
    return starts_with(bytes, "\177ELF") || starts_with(bytes, "!<arch>") ||
           starts_with(bytes, "\x50\xed\x55\xba");
}

static bool is_ptx(const char *text)
{
    const char *version = strstr(text, ".version ");

    return version && strstr(version, ".target") &&
           (version - text <= 3 || isspace((unsigned char)version[-1]));
}

static bool has_ending(const Reader *reader, const char *ending)
{
    const char *dot = reader->path ? strrchr(reader->path, '.') : NULL;

    return dot && strcasecmp(dot, ending) == 0;
}

static void read_input(void *argument)
{
    Reader *reader = argument;
    const char *bytes = reader->input.bytes;
    bool is_source = has_ending(reader, ".cu") || has_ending(reader, ".cuh");

    if (is_binary(bytes))
        read_binary(reader);
    else if (!is_source && (has_ending(reader, ".ptx") || is_ptx(bytes)))
        read_ptx(reader);
    else if (!is_source)
        need(reader,
             listing_add_log(reader->listing, blob_slice(reader->input), reader->arena->error));
    if (is_source || (reader->listing->kernels.count == reader->first_kernel && !is_binary(bytes) &&
                      strstr(bytes, "__global__") && !has_ending(reader, ".log")))
        read_source(reader);
    if (reader->listing->kernels.count == reader->first_kernel)
        arena_fail(reader->arena, "%s has no CUDA kernels%s", reader->shown,
                   is_source || is_binary(bytes) || is_ptx(bytes)
                       ? ""
                       : ". A build log has them only if nvcc was given -Xptxas -v");
    keep_kernels(reader);
}

bool survey_add(Survey *survey, const char *path, Error *error)
{
    static const char *const copies[] = {"input.ptx", "input.cu", "input"};
    Listing *listing = &survey->listing;
    bool is_piped = strcmp(path, "-") == 0;
    Reader reader = {survey,
                     listing,
                     &listing->arena,
                     is_piped ? NULL : path,
                     is_piped ? "the standard input" : path,
                     .first_ptx = listing->ptx.count,
                     .first_kernel = listing->kernels.count};

    if (is_piped ? !descriptor_read(STDIN_FILENO, &reader.input) &&
                       !fail(error, "cannot read the standard input")
                 : !file_read(path, &reader.input, error))
        return false;
    bool read = arena_try(reader.arena, error, read_input, &reader);
    for (size_t i = 0; !read && reader.folder.text[0] && i < COUNT_OF(copies); i++)
        error_replace(error, path_format("%s/%s", reader.folder.text, copies[i]).text,
                      reader.shown);
    if (reader.folder.text[0])
        folder_remove(reader.folder.text);
    free(reader.input.bytes);
    return read;
}
