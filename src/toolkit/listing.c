#include "toolkit/listing.h"

#include "base/cache.h"
#include "base/text.h"
#include "toolkit/device_link.h"
#include "toolkit/tools.h"

#include <stdlib.h>

enum { OLDEST_PTXAS_ARCH = 75, RENAMED_ARCH = 101, ITS_NEW_NAME = 110 };

int compiler_arch(int arch)
{
    return arch == RENAMED_ARCH ? ITS_NEW_NAME : MAX(arch, OLDEST_PTXAS_ARCH);
}

typedef struct {
    Listing *listing;
    Slice text;
} Reading;

static uint32_t number_after(const char *text, const char *label)
{
    const char *at = strstr(text, label);
    return at ? (uint32_t)strtoul(at + strlen(label), NULL, 10) : 0;
}

static uint32_t constant_bytes(const char *usage)
{
    uint32_t bytes = 0;

    while ((usage = strstr(usage, "CONSTANT[")))
        bytes += number_after(usage++, "]:");
    return bytes;
}

static const char *next_line(char **at)
{
    return *at && **at ? (++*at, strsep(at, "\n")) : "";
}

/* Only a kernel has constant bank 0, where its parameters are. */
static void read_kernels(Listing *listing, char *section, int arch, unsigned cubin)
{
    static const char label[] = " Function ", common_label[] = " Common:";
    char *at = strstr(section, common_label);

    at = at ? at + strlen(common_label) : section;
    uint32_t common = at == section ? 0 : constant_bytes(next_line(&at));
    while (at && (at = strstr(at, label))) {
        at += strlen(label);
        const char *name = strsep(&at, ":"), *usage = next_line(&at);
        if (strstr(usage, "CONSTANT[0]"))
            PUSH(&listing->arena, listing->kernels,
                 {name, arch, number_after(usage, "REG:"), number_after(usage, "STACK:"),
                  number_after(usage, "SHARED:"), number_after(usage, "LOCAL:"),
                  constant_bytes(usage), common, .image = listing->image_count, .cubin = cubin});
    }
}

int arch_named(const char *text, char *suffix)
{
    const char *target = strstr(text, "sm_");
    char *end = "";
    int arch = target ? (int)(strtoul(target + strlen("sm_"), &end, 10) % 1000) : 0;

    *suffix = (char)(*end == 'a' || *end == 'f' ? *end : '\0');
    return arch;
}

static int read_target(const char *text, char *suffix)
{
    const char *directive = strstr(text, ".target");

    return arch_named(directive ? directive : "", suffix);
}

/* The virtual GPU has one of its own. */
static bool is_device_runtime(const char *text)
{
    return strstr(text, ".visible .func (.param .b32 func_retval0) __cudaCDP2LaunchDeviceV2(");
}

static void read_ptx(Listing *listing, char *section, int arch)
{
    static const char label[] = "ptxasOptions = ";
    char *text = strstr(section, "\n.version"), *options = strstr(section, label);
    char suffix;

    if (!text || is_device_runtime(text))
        return;
    read_target(text, &suffix);
    options = options && options < text ? options + strlen(label) : text;
    PUSH(&listing->arena, listing->ptx,
         {text + 1, arch, arena_string(&listing->arena, options, strcspn(options, "\n")), suffix,
          listing->image_count});
}

/* dump: (`Fatbin elf code:` section | `Fatbin ptx code:` section)*, or one section for a cubin. */
static void read_dump(void *argument)
{
    const Reading *reading = argument;
    Listing *listing = reading->listing;
    unsigned cubins = 0;

    for (char *section = arena_string(&listing->arena, reading->text.start, reading->text.length),
              *next;
         section; section = next) {
        if ((next = strstr(section, "\nFatbin ")))
            *next++ = '\0';
        int arch = (int)number_after(section, "arch = sm_");
        if (starts_with(section, "Fatbin ptx"))
            read_ptx(listing, section, arch);
        else if (strstr(section, "Resource usage"))
            read_kernels(listing, section, arch, cubins++);
    }
    listing->image_count++;
}

bool listing_add_dump(Listing *listing, Slice dump, Error *error)
{
    return arena_try(&listing->arena, error, read_dump, &(Reading){listing, dump});
}

static void keep_ptx(void *argument)
{
    const Reading *reading = argument;
    Listing *listing = reading->listing;
    const char *text = arena_string(&listing->arena, reading->text.start, reading->text.length);
    char suffix;
    int arch = read_target(text, &suffix);

    PUSH(&listing->arena, listing->ptx, {text, arch, "", suffix, listing->image_count++});
}

bool listing_add_ptx(Listing *listing, Slice text, Error *error)
{
    return arena_try(&listing->arena, error, keep_ptx, &(Reading){listing, text});
}

/* The command's last word is replaced by a file that holds the input. */
static bool ask_tool(const char *command[], size_t count, Slice input, Blob *answer, Error *error)
{
    CacheKey key = {0};
    Path tool, folder;

    if (!tool_find(command[0], &tool, error))
        return false;
    cache_key_add_stamp(&key, tool.text);
    for (size_t i = 0; i < count; i++)
        cache_key_add(&key, slice_of(command[i]));
    cache_key_add(&key, input);
    if (cache_load(command[0], key, answer))
        return true;
    if (!folder_create_temporary(&folder, error))
        return false;
    Path file = path_format("%s/%s", folder.text, command[count - 1]);
    const char *name = command[count - 1];
    command[count - 1] = file.text;
    bool answered = file_write(file.text, input, error) && tool_run(command, answer, error);
    command[count - 1] = name;
    if (!answered)
        error_replace(error, file.text, name);
    folder_remove(folder.text);
    if (answered)
        cache_store(command[0], key, blob_slice(*answer));
    return answered;
}

bool listing_add_image(Listing *listing, Slice image, Error *error)
{
    const char *command[] = {"cuobjdump", "-all", "-ptx", "-res-usage", "image", NULL};
    Blob dump;

    if (!ask_tool(command, COUNT_OF(command) - 1, image, &dump, error))
        return false;
    bool added = listing_add_dump(listing, blob_slice(dump), error);
    free(dump.bytes);
    return added;
}

static void keep_cubin(void *argument)
{
    const Reading *reading = argument;
    Slice cubin = reading->text;

    cubin.start = arena_copy(&reading->listing->arena, cubin.start, cubin.length);
    reading->listing->deferred_cubin = cubin;
}

bool listing_defer_cubin(Listing *listing, Slice cubin, Error *error)
{
    return arena_try(&listing->arena, error, keep_cubin, &(Reading){listing, cubin});
}

/* Its dump names no architecture. Without cuobjdump, ptxas can still tell what a kernel needs. */
static void read_deferred_cubin(Listing *listing, int arch)
{
    size_t first = listing->kernels.count;

    listing_add_image(listing, listing->deferred_cubin, &(Error){0});
    listing->deferred_cubin = (Slice){0};
    for (size_t i = first; i < listing->kernels.count; i++)
        listing->kernels.items[i].arch = arch;
}

bool runs_on(int built_for, int arch)
{
    return built_for / 10 == arch / 10 && built_for <= arch;
}

bool ptx_suits(const ListedPtx *ptx, int arch)
{
    return ptx->suffix == 'a'   ? ptx->arch == arch
           : ptx->suffix == 'f' ? runs_on(ptx->arch, arch)
                                : ptx->arch <= arch;
}

int listing_best_machine_code(const Listing *listing, unsigned image, int arch)
{
    int best = 0;

    FOR_EACH (listed, listing->kernels)
        if (listed->image == image && runs_on(listed->arch, arch))
            best = MAX(best, listed->arch);
    return best;
}

/* sm_90a comes before sm_90, and sm_100a before sm_100f. */
static bool is_more_specific(const ListedPtx *ptx, const ListedPtx *other)
{
    if (ptx->arch != other->arch)
        return ptx->arch > other->arch;
    return ptx->suffix != other->suffix && (ptx->suffix == 'a' || !other->suffix);
}

const ListedPtx *listing_best_ptx(const Listing *listing, unsigned image, int arch)
{
    const ListedPtx *best = NULL, *oldest = NULL;

    FOR_EACH (ptx, listing->ptx) {
        if (ptx->image != image)
            continue;
        if (ptx_suits(ptx, arch) && (!best || is_more_specific(ptx, best)))
            best = ptx;
        if (!oldest || ptx->arch < oldest->arch)
            oldest = ptx;
    }
    return best ? best : oldest;
}

/* PTX for sm_90a or sm_100f has instructions that a plain target lacks. */
Phrase ptx_target(const char *text, int arch)
{
    char suffix;
    int own = read_target(text, &suffix);

    return suffix ? phrase("sm_%d%c", own, suffix) : phrase("sm_%d", compiler_arch(MAX(arch, own)));
}

void add_ptxas_options(const char *options, Phrase *limit, const char **command, size_t *count)
{
    static const char *const flags[] = {"--compile-only", "-g", "-O0", "-O1", "-O2"};
    const char *cap = strstr(options, "maxrregcount");
    Phrase words = phrase(" %s ", options);

    if (cap) {
        *limit = phrase("-maxrregcount=%lu", strtoul(cap + strcspn(cap, "0123456789"), NULL, 10));
        command[(*count)++] = limit->text;
    }
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (strstr(words.text, phrase(" %s ", flags[i]).text))
            command[(*count)++] = flags[i];
}

bool listing_assemble(Listing *listing, const ListedPtx *ptx, const char *name, int arch,
                      Error *error)
{
    Phrase target = phrase("-arch=%s", ptx_target(ptx->text, arch).text), limit;
    const char *command[MOST_PTXAS_WORDS] = {"ptxas", "-v", target.text, "-o", "/dev/null"};
    size_t count = 5;
    Blob log;

    if (name) {
        command[count++] = "-e";
        command[count++] = name;
    }
    add_ptxas_options(ptx->options, &limit, command, &count);
    command[count++] = "kernel.ptx";
    if (!ask_tool(command, count, slice_of(ptx->text), &log, error))
        return false;
    bool added = listing_add_log(listing, blob_slice(log), error);
    free(log.bytes);
    return added;
}

static bool add_link_log(Listing *said, const Listing *listing, int arch, Error *error)
{
    Blob log;

    if (!device_link_log(listing, arch, &log, error))
        return false;
    bool added = listing_add_log(said, blob_slice(log), error);
    free(log.bytes);
    return added;
}

/* A link fails if a function lies in none of the modules, as in the device's runtime. The kernel's
 * own module may still tell what it needs. */
static bool assemble(const Listing *listing, const ListedPtx *ptx, ListedKernel *kernel,
                     Error *error)
{
    bool calls_outside = listing->image_count > 1 && strstr(ptx->text, ".extern .func");
    Listing said = {0};
    bool assembled = (calls_outside && add_link_log(&said, listing, kernel->arch, error)) ||
                     listing_assemble(&said, ptx, kernel->name, kernel->arch, error);

    FOR_EACH (each, said.kernels) {
        if (strcmp(each->name, kernel->name) == 0) {
            each->name = kernel->name;
            *kernel = *each;
        }
    }
    arena_release(&said.arena);
    return assembled;
}

const char *listed_entry(const ListedPtx *ptx, const char *name)
{
    size_t length = strlen(name);

    for (const char *at = ptx->text; (at = strstr(at, ".entry"));) {
        at += strlen(".entry");
        at += strspn(at, " \t\r\n");
        if (strncmp(at, name, length) == 0 && strchr("({ \t\r\n", at[length]))
            return at + length;
    }
    return NULL;
}

const ListedPtx *listing_ptx_of(const Listing *listing, const char *name, int arch)
{
    for (unsigned image = 0; image < listing->image_count; image++) {
        const ListedPtx *ptx = listing_best_ptx(listing, image, arch);
        if (ptx && listed_entry(ptx, name))
            return ptx;
    }
    return NULL;
}

bool listing_kernel(Listing *listing, const char *name, int arch, ListedKernel *kernel,
                    Error *error)
{
    if (listing->deferred_cubin.length)
        read_deferred_cubin(listing, arch);
    *kernel = (ListedKernel){name, 0};
    FOR_EACH (listed, listing->kernels)
        if (runs_on(listed->arch, arch) && listed->arch > kernel->arch &&
            strcmp(listed->name, name) == 0)
            *kernel = *listed;
    if (kernel->arch)
        return true;
    kernel->arch = arch;
    const ListedPtx *ptx = listing_ptx_of(listing, name, arch);
    return ptx ? assemble(listing, ptx, kernel, error)
               : fail(error, "no PTX defines %s", demangled(name).text);
}
