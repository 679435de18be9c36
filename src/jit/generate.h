/* From LLVM's IR to an object file for this machine. */
#pragma once

#include "base/cache.h"
#include "jit/plan.h"

#include <llvm-c/Core.h>
#include <llvm-c/Error.h>
#include <llvm-c/TargetMachine.h>

/* Quick code takes a quarter of the time to make, and runs at a half or a third of the speed.
 * The least effort, for the longest kernels, nearly halves that time again. */
typedef enum { EFFORT_LEAST, EFFORT_QUICK, EFFORT_THOROUGH, EFFORT_COUNT } Effort;

typedef struct {
    LLVMTargetMachineRef machines[EFFORT_COUNT];
    Abilities abilities;
    CacheKey key;
} Host;

bool describe_host(Host *host, Error *error);
bool succeeds(LLVMErrorRef problem, Error *error);
/* Null on failure. */
LLVMMemoryBufferRef generate(const Host *host, LLVMModuleRef module, Effort effort, Error *error);

static inline Slice buffer_slice(LLVMMemoryBufferRef buffer)
{
    return (Slice){LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)};
}
