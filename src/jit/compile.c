/* The plug-in's entry: plan, emit, find in the cache or compile, and link. */
#include "base/clock.h"
#include "base/process.h"
#include "jit/compiled.h"
#include "jit/generate.h"

#include <llvm-c/BitWriter.h>
#include <stdlib.h>

#define CACHE_KIND "native"

enum {
    THOROUGH_NS_PER_INSTRUCTION = 30 * NS_PER_US, /* of IR */
    QUICK_NS_PER_INSTRUCTION = 8 * NS_PER_US,
    /* Beyond this, the time to allocate registers grows much faster than the kernel. */
    LONGEST_THOROUGH_NS = 1300 * NS_PER_MS,
    LONGEST_QUICK_NS = 800 * NS_PER_MS,
    WORTH_A_PROCESS_NS = 120 * NS_PER_MS,
};

typedef struct {
    const NativeRequest *request;
    const Host *host;
    Compiled *compiled;
    Emitter emitter;
} Compilation;

static void plan_and_emit(void *argument)
{
    Compilation *job = argument;
    Compiled *compiled = job->compiled;

    compiled->plan = (Plan){&compiled->arena,
                            job->request->program,
                            job->request->block,
                            .observation = job->request->observation,
                            .cautious = job->request->cautious,
                            .in_cluster = job->request->in_cluster,
                            .waits_on_memory = job->request->waits_on_memory,
                            .takes_over = job->request->takes_over,
                            .abilities = job->host->abilities};
    plan_kernel(&compiled->plan);
    emit_kernel(&job->emitter);
    compiled->layout = job->emitter.layout;
    compiled->native = (Native){.hand_over = hand_over,
                                .hand_over_warp = hand_over_warp,
                                .take_over = take_over,
                                .fingerprint = fingerprint,
                                .release = compiled->native.release,
                                .saved_bytes = compiled->layout.bytes,
                                .progress_at = compiled->layout.progress,
                                .alive_at = compiled->layout.alive,
                                .barriers = compiled->plan.barriers.items,
                                .observation = compiled->plan.observation,
                                .forms = job->emitter.forms.items,
                                .form_count = job->emitter.forms.count,
                                .largest_record = job->emitter.largest_record,
                                .windows = compiled->plan.windows,
                                .takes_turns = compiled->plan.takes_turns,
                                .starts_region = compiled->plan.starts_region};
}

static uint64_t count_instructions(LLVMModuleRef module)
{
    uint64_t count = 0;

    for (Value function = LLVMGetFirstFunction(module); function;
         function = LLVMGetNextFunction(function))
        for (Label block = LLVMGetFirstBasicBlock(function); block;
             block = LLVMGetNextBasicBlock(block))
            for (Value in = LLVMGetFirstInstruction(block); in; in = LLVMGetNextInstruction(in))
                count++;
    return count;
}

static LLVMMemoryBufferRef buffer_from(Blob blob)
{
    LLVMMemoryBufferRef buffer =
        LLVMCreateMemoryBufferWithMemoryRangeCopy(blob.bytes, blob.size, "kernel");

    free(blob.bytes);
    return buffer;
}

static LLVMMemoryBufferRef generate_apart(const Compilation *job, Slice bitcode, Effort effort,
                                          Error *error)
{
    Path helper =
        path_format("%s/heddle-generate", path_parent(path_of_image(job->host).text).text);
    const char *command[] = {helper.text, (char[]){(char)('0' + effort), 0}, NULL};
    Blob object;

    return process_ask(command, bitcode, job->request->is_unwanted, &object, error)
               ? buffer_from(object)
               : NULL;
}

/* The IR holds no address, and everything else that the code depends on. */
static CacheKey key_of(const Compilation *job, Slice bitcode, Effort effort)
{
    CacheKey key = job->host->key;

    cache_key_add(&key, bitcode);
    cache_key_add(&key, (Slice){(const char *)&effort, sizeof effort});
    return key;
}

static LLVMMemoryBufferRef find_or_generate(const Compilation *job, Slice bitcode, Error *error)
{
    const NativeRequest *request = job->request;
    Native *native = &job->compiled->native;
    uint64_t size = count_instructions(job->emitter.module);
    uint64_t thorough_ns = size * THOROUGH_NS_PER_INSTRUCTION,
             quick_ns = size * QUICK_NS_PER_INSTRUCTION;
    Effort effort = thorough_ns <= MIN(request->affordable_ns, LONGEST_THOROUGH_NS)
                        ? EFFORT_THOROUGH
                    : quick_ns <= LONGEST_QUICK_NS ? EFFORT_QUICK
                                                   : EFFORT_LEAST;
    Blob cached;

    native->was_cached = cache_load(CACHE_KIND, key_of(job, bitcode, EFFORT_THOROUGH), &cached);
    if (!native->was_cached && effort != EFFORT_THOROUGH) {
        native->improving_ns = thorough_ns <= LONGEST_THOROUGH_NS ? thorough_ns : 0;
        native->was_cached = cache_load(CACHE_KIND, key_of(job, bitcode, effort), &cached);
    }
    if (native->was_cached)
        return buffer_from(cached);
    if (request->only_if_cached || is_unwanted(request))
        return NULL;
    LLVMMemoryBufferRef object =
        request->is_unwanted &&
                (effort == EFFORT_THOROUGH ? thorough_ns : quick_ns) > WORTH_A_PROCESS_NS
            ? generate_apart(job, bitcode, effort, error)
            : generate(job->host, job->emitter.module, effort, error);
    if (object)
        cache_store(CACHE_KIND, key_of(job, bitcode, effort), buffer_slice(object));
    return object;
}

static bool link_object(Compiled *compiled, LLVMMemoryBufferRef object, Error *error)
{
    LLVMOrcDefinitionGeneratorRef libraries;
    LLVMOrcExecutorAddress run, complete;

    if (!succeeds(LLVMOrcCreateLLJIT(&compiled->jit, NULL), error)) {
        LLVMDisposeMemoryBuffer(object);
        return false;
    }
    LLVMOrcJITDylibRef library = LLVMOrcLLJITGetMainJITDylib(compiled->jit);
    /* A host without fused multiply-add or vector rounding calls the maths library for them. */
    if (!succeeds(LLVMOrcLLJITAddObjectFile(compiled->jit, library, object), error) ||
        !succeeds(LLVMOrcCreateDynamicLibrarySearchGeneratorForPath(&libraries, "libm.so.6", 0,
                                                                    NULL, NULL),
                  error))
        return false;
    LLVMOrcJITDylibAddGenerator(library, libraries);
    if (!succeeds(LLVMOrcLLJITLookup(compiled->jit, &run, RUN_NAME), error) ||
        !succeeds(LLVMOrcLLJITLookup(compiled->jit, &complete, COMPLETION_NAME), error))
        return false;
    compiled->native.run = (__typeof__(compiled->complete))run;
    compiled->complete = (__typeof__(compiled->complete))complete;
    return true;
}

static void release(Native *native)
{
    Compiled *compiled = (Compiled *)native;

    if (compiled->jit)
        LLVMConsumeError(LLVMOrcDisposeLLJIT(compiled->jit));
    arena_release(&compiled->arena);
    free(compiled);
}

static Emitter open_emitter(const Host *host, Plan *plan)
{
    Emitter e = {plan, .context = LLVMContextCreate()};
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(host->machines[0]);
    char *triple = LLVMGetTargetMachineTriple(host->machines[0]);

    e.module = LLVMModuleCreateWithNameInContext("kernel", e.context);
    e.builder = LLVMCreateBuilderInContext(e.context);
    e.pointer = LLVMPointerTypeInContext(e.context, 0);
    LLVMSetTarget(e.module, triple);
    LLVMSetModuleDataLayout(e.module, layout);
    LLVMDisposeTargetData(layout);
    LLVMDisposeMessage(triple);
    return e;
}

static bool compile(Compilation *job, Error *error)
{
    LLVMMemoryBufferRef object = NULL;

    job->emitter = open_emitter(job->host, &job->compiled->plan);
    if (arena_try(&job->compiled->arena, error, plan_and_emit, job)) {
        LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(job->emitter.module);
        object = find_or_generate(job, buffer_slice(bitcode), error);
        LLVMDisposeMemoryBuffer(bitcode);
    }
    LLVMDisposeBuilder(job->emitter.builder);
    LLVMContextDispose(job->emitter.context);
    return object && link_object(job->compiled, object, error);
}

EXPORT NativeCompiler heddle_compile;

Native *heddle_compile(const NativeRequest *request, Error *error)
{
    static Host host;
    Compiled *compiled = calloc(1, sizeof *compiled);

    if (!compiled) {
        fail_out_of_memory(error);
        return NULL;
    }
    compiled->native = (Native){.release = release};
    *error = (Error){0};
    if (!is_unwanted(request) && (host.machines[0] || describe_host(&host, error)) &&
        compile(&(Compilation){request, &host, compiled}, error))
        return &compiled->native;
    release(&compiled->native);
    return NULL;
}
