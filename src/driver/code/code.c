#include "driver/code/code.h"

#include "device/catalogue.h"
#include "driver/code/cubin.h"
#include "findings/failure.h"
#include "toolkit/cubins.h"

#include <elf.h>
#include <fatbinary_section.h>
#include <stdlib.h>
#include <unistd.h>

#define WRAPPER_MAGIC "\xb1\x43\x62\x46"

enum { NEWEST_PTX_MAJOR = 9 };

/* A fatbin starts with its magic number, its version, and the sizes of its header and contents. */
typedef struct {
    uint32_t magic;
    uint16_t version, header_bytes;
    uint64_t content_bytes;
} FatbinHeader;

static size_t fatbin_bytes(const void *start)
{
    FatbinHeader header;

    memcpy(&header, start, sizeof header);
    return header.header_bytes + header.content_bytes;
}

static bool add_fatbin(Listing *listing, const void *start, Error *error)
{
    return listing_add_image(listing, (Slice){start, fatbin_bytes(start)}, error);
}

/* Separately compiled code has its PTX only in the fatbins that it was linked from. */
static bool add_wrapper(Listing *listing, const __fatBinC_Wrapper_t *wrapper, Error *error)
{
    bool listed = add_fatbin(listing, wrapper->data, error);

    if (wrapper->version == FATBINC_LINK_VERSION)
        for (const void *const *part = wrapper->filename_or_fatbins; listed && part && *part;
             part++)
            listed = add_fatbin(listing, *part, error);
    return listed;
}

static bool add_linked(Listing *listing, const char *text, Error *error)
{
    for (; *text; text += strlen(text) + 1)
        if (!listing_add_ptx(listing, slice_of(text), error))
            return false;
    return true;
}

bool code_is_wrapper(const void *code)
{
    return starts_with(code, WRAPPER_MAGIC);
}

static bool is_whole(Blob code)
{
    if (starts_with(code.bytes, FATBIN_MAGIC))
        return code.size >= sizeof(FatbinHeader) && fatbin_bytes(code.bytes) <= code.size;
    if (starts_with(code.bytes, LINKED_HEADER))
        return code.bytes[code.size - 1] == '\0';
    if (starts_with(code.bytes, ELFMAG))
        return code.size >= sizeof(Elf64_Ehdr) && cubin_bytes(code.bytes).length <= code.size;
    return !code_is_wrapper(code.bytes);
}

CUresult code_read_file(const char *path, Blob *code)
{
    Error error;

    REQUIRE(path);
    if (!file_read(path, code, &error))
        return error.out_of_memory       ? CUDA_ERROR_OUT_OF_MEMORY
               : access(path, R_OK) == 0 ? code_refuse(&error, CUDA_ERROR_INVALID_IMAGE)
                                         : CUDA_ERROR_FILE_NOT_FOUND;
    if (is_whole(*code))
        return CUDA_SUCCESS;
    free(code->bytes);
    fail(&error, "%s has been cut short", path);
    return code_refuse(&error, CUDA_ERROR_INVALID_IMAGE);
}

static bool add_code(Listing *listing, const char *code, Error *error)
{
    if (code_is_wrapper(code))
        return add_wrapper(listing, (const __fatBinC_Wrapper_t *)code, error);
    if (starts_with(code, FATBIN_MAGIC))
        return add_fatbin(listing, code, error);
    if (starts_with(code, LINKED_HEADER))
        return add_linked(listing, code + strlen(LINKED_HEADER), error);
    code = past_byte_order_mark(code);
    if (is_ptx(slice_of(code)))
        return listing_add_ptx(listing, slice_of(code), error);
    return fail(error, "%s is given code that is not PTX, a cubin or a fatbin",
                call_name("a call"));
}

static CUresult check_versions(const Listing *listing, Error *error)
{
    FOR_EACH (ptx, listing->ptx) {
        const char *directive = strstr(ptx->text, ".version");
        long major = directive ? strtol(directive + strlen(".version"), NULL, 10) : 0;
        if (major > NEWEST_PTX_MAJOR) {
            fail(error, "the code is PTX %ld, and the virtual GPU knows versions up to %d.x", major,
                 NEWEST_PTX_MAJOR);
            return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
        }
    }
    return CUDA_SUCCESS;
}

CUresult code_list(Listing *listing, const void *code, Error *error)
{
    if (starts_with(code, ELFMAG))
        TRY(cubin_list(listing, code, error));
    else if (!add_code(listing, code, error))
        return CUDA_ERROR_INVALID_IMAGE;
    return check_versions(listing, error);
}

size_t code_texts(const Listing *listing, const char **texts)
{
    size_t count = 0;

    for (unsigned image = 0; image < listing->image_count; image++) {
        const ListedPtx *ptx = listing_best_ptx(listing, image, machine_arch());
        if (ptx)
            texts[count++] = ptx->text;
    }
    return count;
}

static const char *device_for(const ListedPtx *ptx)
{
    Cards cards = catalogue_cards();

    for (const Card *card = cards.items; card < cards.items + cards.count; card++)
        if (ptx_suits(ptx, card_capability(card)))
            return card->key;
    return NULL;
}

static bool fail_unsuited(const ListedPtx *ptx, int machine_code, const char *name, Error *error)
{
    const char *card = machine.card->key, *device = device_for(ptx);
    Phrase target = phrase("sm_%d%.1s", ptx->arch, &ptx->suffix);
    Phrase instead = device ? phrase("Use `--device %s`, or build", device) : phrase("Build");

    return fail(error,
                "%s has PTX only for %s, which the %s (sm_%d) would not run%s. %s it with PTX for "
                "that card: `-arch=sm_%d`",
                name, target.text, card, machine_arch(),
                machine_code ? "; it would take the machine code, and the virtual GPU runs only PTX"
                             : "",
                instead.text, compiler_arch(machine_arch()));
}

bool code_suits_card(const Listing *listing, const char *name, Error *error)
{
    int arch = machine_arch();

    for (unsigned image = 0; image < listing->image_count; image++) {
        const ListedPtx *ptx = listing_best_ptx(listing, image, arch);
        int machine_code = listing_best_machine_code(listing, image, arch);
        /* Today's compiler builds for no older card, so other code has to stand in for theirs. */
        if (ptx && !ptx_suits(ptx, arch) && arch == compiler_arch(arch))
            return fail_unsuited(ptx, machine_code, name, error);
        if (ptx && (machine_code > ptx->arch || ptx->arch > compiler_arch(arch)))
            count_unchecked(phrase("modules run from their PTX for sm_%d, where the %s would need "
                                   "code for sm_%d",
                                   ptx->arch, machine.card->key, machine_code ? machine_code : arch)
                                .text);
    }
    return true;
}

CUresult code_refuse(const Error *error, CUresult result)
{
    if (error->out_of_memory)
        return CUDA_ERROR_OUT_OF_MEMORY;
    report_failure("%s", error->message);
    return result;
}

static void **find_option(const JitOptions *options, CUjit_option name)
{
    for (unsigned i = 0; options->names && options->values && i < options->count; i++)
        if (options->names[i] == name)
            return &options->values[i];
    return NULL;
}

CUresult jit_options_check(const JitOptions *options)
{
    enum { OLDEST_TARGET = 30 };

    REQUIRE(!options->count || (options->names && options->values));
    for (unsigned i = 0; i < options->count; i++) {
        unsigned value = (unsigned)(uintptr_t)options->values[i];
        REQUIRE((unsigned)options->names[i] < CU_JIT_NUM_OPTIONS);
        REQUIRE(options->names[i] != CU_JIT_CACHE_MODE || value <= CU_JIT_CACHE_OPTION_CA);
        if (options->names[i] == CU_JIT_TARGET && value < OLDEST_TARGET)
            return CUDA_ERROR_INVALID_IMAGE;
    }
    return CUDA_SUCCESS;
}

void jit_options_apply(const JitOptions *options, Listing *listing)
{
    void **most = find_option(options, CU_JIT_MAX_REGISTERS);
    const char *limit =
        most && (unsigned)(uintptr_t)*most
            ? source_name_keep(phrase("-maxrregcount=%u", (unsigned)(uintptr_t)*most).text)
            : NULL;

    FOR_EACH (ptx, listing->ptx)
        ptx->options = limit && !ptx->options[0] ? limit : ptx->options;
}

/* The option that gave the buffer's size is left holding the length of the text. */
static void write_log(void **buffer, void **size, const char *text)
{
    if (!buffer || !*buffer || !size || !(unsigned)(uintptr_t)*size)
        return;
    snprintf(*buffer, (unsigned)(uintptr_t)*size, "%s", text);
    *size = (void *)strlen(*buffer);
}

void jit_options_answer(const JitOptions *options, const char *message)
{
    void **time = find_option(options, CU_JIT_WALL_TIME);

    if (time)
        *time = NULL;
    write_log(find_option(options, CU_JIT_INFO_LOG_BUFFER),
              find_option(options, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES), "");
    write_log(find_option(options, CU_JIT_ERROR_LOG_BUFFER),
              find_option(options, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES), message);
}
