#include "kernels/core/compile.h"

#include "base/cache.h"
#include "base/text.h"
#include "kernels/core/sources.h"

#include <dlfcn.h>
#include <nvrtc.h>
#include <stdlib.h>

#define NVRTC_CALLS(CALL)                                                                          \
    CALL(CreateProgram)                                                                            \
    CALL(CompileProgram)                                                                           \
    CALL(DestroyProgram)                                                                           \
    CALL(GetProgramLogSize)                                                                        \
    CALL(GetProgramLog)                                                                            \
    CALL(GetPTXSize)                                                                               \
    CALL(GetPTX)                                                                                   \
    CALL(GetCUBINSize)                                                                             \
    CALL(GetCUBIN)

/* NVRTC is 100 MB, so it is loaded only when the cache lacks something. */
static struct {
    bool loaded;
#define DECLARE(name) __typeof__(nvrtc##name) *name; /* NOLINT(bugprone-macro-parentheses) */
    NVRTC_CALLS(DECLARE)
} nvrtc;

static void *open_toolkit_library(const char *name)
{
    const char *const folders[] = {"", USUAL_TOOLKIT "/lib64/", USUAL_TOOLKIT "/lib/"};
    const char *start = USUAL_TOOLKIT[0] == '/' ? "" : "$ORIGIN/../";
    void *library = NULL;

    for (size_t i = 0; !library && i < COUNT_OF(folders); i++)
        library = dlopen(path_format("%s%s%s", i ? start : "", folders[i], name).text,
                         RTLD_NOW | RTLD_LOCAL);
    return library;
}

static void load_nvrtc(void)
{
    int major = CUDA_VERSION / 1000, minor = CUDA_VERSION % 1000 / 10;
    void *library = open_toolkit_library(phrase("libnvrtc.so.%d", major).text);

    if (!library)
        return;
    __typeof__(nvrtcVersion) *version = dlsym(library, "nvrtcVersion");
    if (version)
        version(&major, &minor);
    /* NVRTC asks for this one by its bare name, which fails off the search path. */
    open_toolkit_library(phrase("libnvrtc-builtins.so.%d.%d", major, minor).text);
#define BIND(name) nvrtc.name = dlsym(library, "nvrtc" #name);
    NVRTC_CALLS(BIND)
    nvrtc.loaded = true;
}

/* "A=1 B=2" becomes two #define lines, and an #include of the file follows them. */
static char *translation_unit(const char *file, const char *defines)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);

    if (!out)
        return NULL;
    for (const char *at = defines + strspn(defines, " "); *at; at += strspn(at, " ")) {
        int name = (int)strcspn(at, "= "), word = (int)strcspn(at, " ");
        fprintf(out, "#define %.*s %.*s\n", name, at, MAX(word - name - 1, 0), at + name + 1);
        at += word;
    }
    fprintf(out, "#include \"%s\"\n", file);
    fclose(out);
    return text;
}

/* Adds each source that the text names, directly or through others. */
static void key_add_named_sources(CacheKey *key, const char *text, bool added[])
{
    for (size_t i = 0; i < source_count; i++) {
        if (!added[i] && strstr(text, source_names[i])) {
            added[i] = true;
            cache_key_add(key, slice_of(source_texts[i]));
            key_add_named_sources(key, source_texts[i], added);
        }
    }
}

static CacheKey key_of(const char *unit, const char *target)
{
    CacheKey key = {.low = CUDA_VERSION};
    bool added[source_count];

    memset(added, 0, sizeof added);
    cache_key_add(&key, slice_of(target));
    cache_key_add(&key, slice_of(unit));
    key_add_named_sources(&key, unit, added);
    return key;
}

static bool take_output(nvrtcProgram program, __typeof__(nvrtcGetPTXSize) *measure,
                        __typeof__(nvrtcGetPTX) *copy, Blob *output)
{
    *output = (Blob){0};
    measure(program, &output->size);
    output->bytes = calloc(output->size + 1, 1);
    if (output->bytes)
        copy(program, output->bytes);
    return output->bytes != NULL;
}

static HeddleStatus build(nvrtcProgram program, const char *target, bool wants_ptx, Blob *code)
{
    const char *const options[] = {target, "--std=c++20", "--device-as-default-execution-space",
                                   "--generate-line-info"};
    Blob log;

    if (nvrtc.CompileProgram(program, COUNT_OF(options), options) != NVRTC_SUCCESS) {
        if (!take_output(program, nvrtc.GetProgramLogSize, nvrtc.GetProgramLog, &log))
            return OUT_OF_HOST_MEMORY();
        explain_failure("NVRTC could not compile a kernel:\n%s", log.bytes);
        free(log.bytes);
        return HEDDLE_ERROR_COMPILER;
    }
    bool taken = wants_ptx ? take_output(program, nvrtc.GetPTXSize, nvrtc.GetPTX, code)
                           : take_output(program, nvrtc.GetCUBINSize, nvrtc.GetCUBIN, code);
    return taken ? HEDDLE_OK : OUT_OF_HOST_MEMORY();
}

static HeddleStatus run_nvrtc(const char *unit, const char *target, bool wants_ptx, Blob *code)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    nvrtcProgram program;

    pthread_once(&once, load_nvrtc);
    if (!nvrtc.loaded)
        return REFUSE(HEDDLE_ERROR_COMPILER,
                      "libnvrtc.so.%d was not found; add the CUDA toolkit's library folder to "
                      "LD_LIBRARY_PATH",
                      CUDA_VERSION / 1000);
    if (nvrtc.CreateProgram(&program, unit, "libheddle.cu", (int)source_count, source_texts,
                            source_names) != NVRTC_SUCCESS)
        return OUT_OF_HOST_MEMORY();
    HeddleStatus status = build(program, target, wants_ptx, code);
    nvrtc.DestroyProgram(&program);
    return status;
}

HeddleStatus compile_source(const Gpu *gpu, const char *file, const char *defines, Blob *code)
{
    Phrase target = phrase("--gpu-architecture=%s_%d%s", gpu->is_virtual ? "compute" : "sm",
                           gpu->architecture, gpu->is_hopper ? "a" : "");
    char *unit = translation_unit(file, defines);
    HeddleStatus status = HEDDLE_OK;

    if (!unit)
        return OUT_OF_HOST_MEMORY();
    CacheKey key = key_of(unit, target.text);
    if (!cache_load("kernels", key, code)) {
        status = run_nvrtc(unit, target.text, gpu->is_virtual, code);
        if (status == HEDDLE_OK)
            cache_store("kernels", key, blob_slice(*code));
    }
    free(unit);
    return status;
}
