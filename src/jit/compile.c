/* The plug-in's entry: plan, emit, find in the cache or compile, and link. */
#include "base/cache.h"
#include "jit/compiled.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Support.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/Config/llvm-config.h>
#include <stdlib.h>

#define CACHE_KIND "native"

#if LLVM_VERSION_MAJOR >= 18
#define COMBINE "instcombine<no-verify-fixpoint>"
#else
#define COMBINE "instcombine"
#endif

/* Older linkers map code and constants apart, and the device's memory may lie between them. */
#define CODE_MODEL (LLVM_VERSION_MAJOR >= 17 ? LLVMCodeModelSmall : LLVMCodeModelLarge)

/* The code is vectorised already, and nvcc has done the rest of what a full pipeline would. */
#define PASSES                                                                                     \
    "function(mem2reg,early-cse," COMBINE ",correlated-propagation,simplifycfg,"                   \
    "early-cse<memssa>,loop-mssa(licm)," COMBINE ",adce)"

typedef struct {
    LLVMTargetMachineRef machine;
    Abilities abilities;
    CacheKey key;
} Host;

typedef struct {
    const NativeRequest *request;
    const Host *host;
    Compiled *compiled;
    Emitter emitter;
} Compilation;

/* HEDDLE_VECTORS narrows the interpreter's vectors, and these too. */
static const char *chosen_cpu(void)
{
#ifdef __x86_64__
    const char *chosen = getenv("HEDDLE_VECTORS");

    if (chosen && strcmp(chosen, "avx512") != 0)
        return strcmp(chosen, "avx2") == 0 && __builtin_cpu_supports("avx2") ? "haswell" : "x86-64";
#endif
    return NULL;
}

static Abilities abilities_with(const char *features)
{
    bool avx512 = strstr(features, "+avx512bw"), avx2 = strstr(features, "+avx2");

    /* Before the processors that have AVX512-FP16, a fix in microcode makes gathers slow. */
    return (Abilities){.gathers = strstr(features, "+avx512fp16"),
                       .scatters = avx512,
                       .permutes_widely = avx512,
                       .converts_halves = avx2 || strstr(features, "+neon"),
                       .masks_are_free = avx512,
                       .narrowest_masked_store = avx512 ? 1
                                                 : avx2 ? 4
                                                        : UINT_MAX};
}

static void describe_host(Host *host)
{
    char *triple = LLVMGetDefaultTargetTriple(), *own_cpu = LLVMGetHostCPUName();
    char *own_features = LLVMGetHostCPUFeatures(), *problem = NULL;
    const char *cpu = chosen_cpu() ? chosen_cpu() : own_cpu;
    const char *features = !chosen_cpu() ? own_features : strcmp(cpu, "haswell") ? "" : "+avx2";
    const char *identity[] = {LLVM_VERSION_STRING, PASSES, triple, cpu, features};
    LLVMTargetRef target;

#ifdef __x86_64__
    /* Skylake and its kin decode a jump slowly across such a boundary, and every access has one. */
    if (strstr(own_cpu, "skylake") || strstr(own_cpu, "cascadelake") ||
        strstr(own_cpu, "cooperlake"))
        LLVMParseCommandLineOptions(
            2, (const char *[]){"heddle", "-x86-branches-within-32B-boundaries"}, NULL);
#endif
    if (!LLVMInitializeNativeTarget() && !LLVMInitializeNativeAsmPrinter() &&
        !LLVMGetTargetFromTriple(triple, &target, &problem))
        host->machine = LLVMCreateTargetMachine(target, triple, cpu, features, LLVMCodeGenLevelLess,
                                                LLVMRelocPIC, CODE_MODEL);
    host->abilities = abilities_with(features);
    for (size_t i = 0; i < COUNT_OF(identity); i++)
        cache_key_add(&host->key, slice_of(identity[i]));
    LLVMDisposeMessage(problem);
    LLVMDisposeMessage(own_features);
    LLVMDisposeMessage(own_cpu);
    LLVMDisposeMessage(triple);
}

static bool succeeds(LLVMErrorRef problem, Error *error)
{
    if (!problem)
        return true;
    char *message = LLVMGetErrorMessage(problem);
    fail(error, "LLVM: %s", message);
    LLVMDisposeErrorMessage(message);
    return false;
}

static Slice buffer_slice(LLVMMemoryBufferRef buffer)
{
    return (Slice){LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)};
}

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
                            .abilities = job->host->abilities};
    plan_kernel(&compiled->plan);
    emit_kernel(&job->emitter);
    compiled->layout = job->emitter.layout;
    compiled->native = (Native){.hand_over = hand_over,
                                .hand_over_warp = hand_over_warp,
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

/* The IR holds no address, and everything else that the code depends on. */
static CacheKey key_of(const Compilation *job)
{
    LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(job->emitter.module);
    CacheKey key = job->host->key;

    cache_key_add(&key, buffer_slice(bitcode));
    LLVMDisposeMemoryBuffer(bitcode);
    return key;
}

static LLVMMemoryBufferRef generate(const Compilation *job, Error *error)
{
    LLVMModuleRef module = job->emitter.module;
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMMemoryBufferRef object = NULL;
    char *flaw = NULL, *problem = NULL;

    if (LLVMVerifyModule(module, LLVMReturnStatusAction, &flaw))
        fail(error, "LLVM refuses its code: %s", flaw);
    else if (succeeds(LLVMRunPasses(module, PASSES, job->host->machine, options), error) &&
             LLVMTargetMachineEmitToMemoryBuffer(job->host->machine, module, LLVMObjectFile,
                                                 &problem, &object))
        fail(error, "LLVM: %s", problem);
    LLVMDisposeMessage(flaw);
    LLVMDisposeMessage(problem);
    LLVMDisposePassBuilderOptions(options);
    return object;
}

static LLVMMemoryBufferRef find_or_generate(const Compilation *job, Error *error)
{
    CacheKey key = key_of(job);
    LLVMMemoryBufferRef object = NULL;
    Blob cached;

    if ((job->compiled->native.was_cached = cache_load(CACHE_KIND, key, &cached))) {
        object = LLVMCreateMemoryBufferWithMemoryRangeCopy(cached.bytes, cached.size, "kernel");
        free(cached.bytes);
    } else if (job->request->only_if_cached) {
        *error = (Error){0};
    } else if ((object = generate(job, error))) {
        cache_store(CACHE_KIND, key, buffer_slice(object));
    }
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
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(host->machine);
    char *triple = LLVMGetTargetMachineTriple(host->machine);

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
    if (arena_try(&job->compiled->arena, error, plan_and_emit, job))
        object = find_or_generate(job, error);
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
    if (!host.machine)
        describe_host(&host);
    if (!host.machine)
        fail(error, "LLVM cannot make code for this machine");
    else if (compile(&(Compilation){request, &host, compiled}, error))
        return &compiled->native;
    release(&compiled->native);
    return NULL;
}
