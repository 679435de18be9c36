#include "jit/generate.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Support.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/Config/llvm-config.h>
#include <stdlib.h>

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
#define FEWEST_PASSES "function(mem2reg,early-cse,instsimplify,simplifycfg)"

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
                       .directs_rounding = avx512,
                       .looks_up = avx2,
                       .converts_halves = avx2 || strstr(features, "+neon"),
                       .masks_are_free = avx512,
                       .narrowest_masked_store = avx512 ? 1
                                                 : avx2 ? 4
                                                        : UINT_MAX};
}

bool describe_host(Host *host, Error *error)
{
    char *triple = LLVMGetDefaultTargetTriple(), *own_cpu = LLVMGetHostCPUName();
    char *own_features = LLVMGetHostCPUFeatures(), *problem = NULL;
    const char *cpu = chosen_cpu() ? chosen_cpu() : own_cpu;
    const char *features = !chosen_cpu() ? own_features : strcmp(cpu, "haswell") ? "" : "+avx2";
    const char *identity[] = {LLVM_VERSION_STRING, PASSES, FEWEST_PASSES, triple, cpu, features};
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
        for (Effort effort = 0; effort < EFFORT_COUNT; effort++)
            host->machines[effort] = LLVMCreateTargetMachine(
                target, triple, cpu, features,
                effort == EFFORT_THOROUGH ? LLVMCodeGenLevelLess : LLVMCodeGenLevelNone,
                LLVMRelocPIC, CODE_MODEL);
    host->abilities = abilities_with(features);
    for (size_t i = 0; i < COUNT_OF(identity); i++)
        cache_key_add(&host->key, slice_of(identity[i]));
    LLVMDisposeMessage(problem);
    LLVMDisposeMessage(own_features);
    LLVMDisposeMessage(own_cpu);
    LLVMDisposeMessage(triple);
    return host->machines[0] || fail(error, "LLVM cannot make code for this machine");
}

bool succeeds(LLVMErrorRef problem, Error *error)
{
    if (!problem)
        return true;
    char *message = LLVMGetErrorMessage(problem);
    fail(error, "LLVM: %s", message);
    LLVMDisposeErrorMessage(message);
    return false;
}

LLVMMemoryBufferRef generate(const Host *host, LLVMModuleRef module, Effort effort, Error *error)
{
    LLVMTargetMachineRef machine = host->machines[effort];
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMMemoryBufferRef object = NULL;
    char *flaw = NULL, *problem = NULL;

    if (LLVMVerifyModule(module, LLVMReturnStatusAction, &flaw))
        fail(error, "LLVM refuses its code: %s", flaw);
    else if (succeeds(LLVMRunPasses(module, effort == EFFORT_LEAST ? FEWEST_PASSES : PASSES,
                                    machine, options),
                      error) &&
             LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMObjectFile, &problem,
                                                 &object))
        fail(error, "LLVM: %s", problem);
    LLVMDisposeMessage(flaw);
    LLVMDisposeMessage(problem);
    LLVMDisposePassBuilderOptions(options);
    return object;
}
