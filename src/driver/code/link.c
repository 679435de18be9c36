/* Linking at run time. The result holds the inputs' PTX, which is linked when it is loaded. */
#include "driver/code/code.h"
#include "toolkit/cubins.h"

#include <stdlib.h>

typedef struct CUlinkState_st {
    JitOptions options;
    Listing listing;
    char *output;
} Link;

CUresult cuLinkCreate(unsigned count, CUjit_option *names, void **values, CUlinkState *made)
{
    TRY(context_current(&(Context *){0}));
    REQUIRE(made);
    TRY(jit_options_check(&(JitOptions){count, names, values}));
    /* The values must outlive the link, but their names need not. */
    Link *link = handle_allocate(HANDLE_LINK, sizeof *link + count * sizeof *names);
    if (!link)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *link = (Link){{count, count ? memcpy(link + 1, names, count * sizeof *names) : NULL, values}};
    *made = link;
    return CUDA_SUCCESS;
}

static CUresult refuse(Link *link, const Error *error, CUresult result)
{
    jit_options_answer(&link->options, error->message);
    return code_refuse(error, result);
}

static CUresult add(Link *link, CUjitInputType type, Slice code, Error *error)
{
    bool is_linked = code.length > strlen(LINKED_HEADER) && starts_with(code.start, LINKED_HEADER);

    if (is_linked || is_cubin(code))
        return code_list(&link->listing, code.start, error);
    if (type == CU_JIT_INPUT_CUBIN) {
        fail(error, "%s is given bytes that are not a whole cubin", call_name("a call"));
        return CUDA_ERROR_INVALID_IMAGE;
    }
    if (type != CU_JIT_INPUT_PTX)
        return listing_add_image(&link->listing, code, error) ? CUDA_SUCCESS
                                                              : CUDA_ERROR_INVALID_IMAGE;
    code.length = strnlen(code.start, code.length);
    if (!is_ptx(code)) {
        fail(error, "%s is given text that is not PTX", call_name("a call"));
        return CUDA_ERROR_INVALID_IMAGE;
    }
    return listing_add_ptx(&link->listing, code, error) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_PTX;
}

CUresult cuLinkAddData(CUlinkState link, CUjitInputType type, void *code, size_t size,
                       const char *name, unsigned count, CUjit_option *names, void **values)
{
    Error error;

    if (!handle_is(HANDLE_LINK, link))
        return CUDA_ERROR_INVALID_HANDLE;
    REQUIRE(code && size && (unsigned)type < CU_JIT_NUM_INPUT_TYPES);
    TRY(jit_options_check(&(JitOptions){count, names, values}));
    if (type == CU_JIT_INPUT_NVVM)
        return heddle_unsupported(
            "the driver's own link-time optimisation, which nvJitLink replaces");
    CUresult result = add(link, type, (Slice){code, size}, &error);
    return result == CUDA_SUCCESS ? result : refuse(link, &error, result);
}

CUresult cuLinkAddFile(CUlinkState link, CUjitInputType type, const char *path, unsigned count,
                       CUjit_option *names, void **values)
{
    Blob code;

    TRY(code_read_file(path, &code));
    CUresult result = cuLinkAddData(link, type, code.bytes, code.size, path, count, names, values);
    free(code.bytes);
    return result;
}

static bool join_texts(Link *link, const char *const *texts, size_t count, size_t *size)
{
    free(link->output);
    link->output = NULL;
    FILE *out = open_memstream(&link->output, size);
    if (!out)
        return false;
    fputs(LINKED_HEADER, out);
    for (size_t i = 0; i < count; i++)
        fwrite(texts[i], 1, strlen(texts[i]) + 1, out);
    fputc('\0', out);
    return !(ferror(out) | fclose(out));
}

static CUresult complete(Link *link, const char **texts, size_t *size)
{
    size_t count = code_texts(&link->listing, texts);
    Error error;

    if (!count) {
        fail(&error, "no input of the link has PTX");
        return refuse(link, &error, CUDA_ERROR_NO_BINARY_FOR_GPU);
    }
    Module *trial = module_open(&machine.gpu, texts, count, NULL, &error);
    if (!trial)
        return refuse(link, &error, CUDA_ERROR_INVALID_PTX);
    module_close(trial);
    jit_options_answer(&link->options, "");
    return join_texts(link, texts, count, size) ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuLinkComplete(CUlinkState link, void **code, size_t *size)
{
    size_t unwanted;

    if (!handle_is(HANDLE_LINK, link))
        return CUDA_ERROR_INVALID_HANDLE;
    REQUIRE(code);
    const char **texts = (const char **)calloc(link->listing.image_count + 1, sizeof *texts);
    CUresult result =
        texts ? complete(link, texts, size ? size : &unwanted) : CUDA_ERROR_OUT_OF_MEMORY;
    free((void *)texts);
    *code = link->output;
    return result;
}

CUresult cuLinkDestroy(CUlinkState link)
{
    if (!handle_remove(HANDLE_LINK, link))
        return CUDA_ERROR_INVALID_HANDLE;
    arena_release(&link->listing.arena);
    free(link->output);
    free(link);
    return CUDA_SUCCESS;
}
