/* Why the card refused a launch, or failed in one. */
#include "device/occupancy.h"
#include "findings/progress.h"
#include "findings/totals.h"
#include "trace/trace.h"

#include <stdatomic.h>

static uint32_t attribute_of(CUfunction function, CUfunction_attribute attribute)
{
    int value = 0;

    vendor.cuFuncGetAttribute(&value, attribute, function);
    return (uint32_t)value;
}

/* The driver gives one largest block, from the registers or from __launch_bounds__. */
static KernelNeeds needs_of(const Card *card, CUfunction handle)
{
    CUfunction function = handle;

    if (!attribute_of(handle, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK))
        vendor.cuKernelGetFunction(&function, (CUkernel)handle);
    KernelNeeds needs = {attribute_of(function, CU_FUNC_ATTRIBUTE_NUM_REGS),
                         attribute_of(function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
                         attribute_of(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES),
                         .local_bytes = attribute_of(function, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)};
    uint32_t most = attribute_of(function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    needs.bound = most < largest_block(card, &needs) ? most : 0;
    return needs;
}

static void explain_refusal(const Call *call, CUfunction function, Dim3 grid, Dim3 block,
                            uint32_t shared)
{
    CUdevice device = 0;
    Verdict verdict;

    learn_cards();
    vendor.cuCtxGetDevice(&device);
    const Card *card = card_at(device);
    KernelNeeds needs = card ? needs_of(card, function) : (KernelNeeds){0};
    if (card && !launch_fits(card, &needs, grid, block, shared, &verdict))
        report_refused_launch(call->symbol, &verdict);
    else if (call->result == CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE && card)
        report_refused_launch(
            call->symbol,
            &(Verdict){
                LAUNCH_TOO_LARGE,
                phrase(
                    "a cooperative grid of %s must be resident all at once, and the card holds %s",
                    counted(volume(grid), "block").text,
                    grouped((uint64_t)card->multiprocessors *
                            resident_blocks(card, &needs, volume(block), shared))
                        .text),
                phrase("use no more blocks than that, and loop over the rest in the kernel")});
    else
        report_refused_launch(
            call->symbol,
            &(Verdict){
                LAUNCH_BAD_SHAPE,
                phrase("its shape and resources fit the card, but the driver does not take it"),
                phrase("check its arguments, its stream and its launch attributes")});
}

static void launched(const Call *call, CUfunction function, Dim3 grid, Dim3 block, uint32_t shared)
{
    if (call->result == CUDA_ERROR_INVALID_VALUE ||
        call->result == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES ||
        call->result == CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE)
        explain_refusal(call, function, grid, block, shared);
    if (!call->result && call->symbol)
        progress_count_launch(call->symbol, false, false);
    json_t *entry = checks_errors && !call->result && call->symbol
                        ? launch_entry(call->symbol, grid, block, shared)
                        : NULL;
    if (entry)
        report_record("launches", entry);
}

void after_launch(const Call *call)
{
    const cuLaunchKernel_params *given = call->parameters;

    launched(call, given->f, (Dim3){given->gridDimX, given->gridDimY, given->gridDimZ},
             (Dim3){given->blockDimX, given->blockDimY, given->blockDimZ}, given->sharedMemBytes);
}

void after_configured_launch(const Call *call)
{
    const cuLaunchKernelEx_params *given = call->parameters;
    const CUlaunchConfig *config = given->config;

    if (config)
        launched(call, given->f, (Dim3){config->gridDimX, config->gridDimY, config->gridDimZ},
                 (Dim3){config->blockDimX, config->blockDimY, config->blockDimZ},
                 config->sharedMemBytes);
}

/* Every later call returns the fault too. */
void note_fault(const Call *call)
{
    static atomic_flag told = ATOMIC_FLAG_INIT;
    bool misaligned = call->result == CUDA_ERROR_MISALIGNED_ADDRESS;

    if ((misaligned || call->result == CUDA_ERROR_ILLEGAL_ADDRESS) &&
        !atomic_flag_test_and_set(&told))
        report_finding(&(Finding){
            .kind = misaligned ? KIND_MISALIGNED : KIND_OUT_OF_BOUNDS,
            .message = phrase("%s learns that an earlier kernel used %s address", call->name,
                              misaligned ? "a misaligned" : "an illegal"),
            .hint = phrase("leave out --device gpu: the virtual GPU names the line and the thread"),
            .locations = {{"call", .stack = host_stack_here()}}});
}
