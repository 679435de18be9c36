#include "report/built_in.h"

#include "base/text.h"
#include "findings/finding.h"
#include "findings/json_values.h"

#include <fnmatch.h>
#include <string.h>

/* A rule that names a trait needs a checker to have given it to the finding. One that names kernels
 * needs every place in the kernel to be the library's too, so a functor's own mistakes still show.
 */
typedef struct {
    const char *name;
    FindingKind kind;
    const char *trait, *kernels, *reason;
} Rule;

#define ANY_KIND KIND_COUNT

/* The version in the namespace keeps a user's own `cub` from matching. */
#define CUB(kernels) "cub::CUB_[0-9]*::@(" kernels ")<*"
#define THRUST(agent) "thrust::THRUST_[0-9]*::_kernel_agent<thrust::THRUST_[0-9]*::" agent "<*"

#define PYTORCHS "@(at::native::|fmha_cutlass|pytorch_flash::)*"

static const Rule rules[] = {
    {"cub-look-back", KIND_GLOBAL_RACE, TRAIT_WRITE_AFTER_READ,
     CUB("DeviceScanKernel|DeviceScanByKeyKernel|DeviceSelectSweepKernel|DeviceReduceByKeyKernel|"
         "DeviceUniqueByKeySweepKernel|DeviceThreeWayPartitionKernel"),
     "working in place, a tile overwrites what earlier tiles have read, with no fence, but only "
     "after it has seen totals that depend on those reads"},
    {"cub-merge-sort", KIND_STREAM_RACE, TRAIT_BEFORE_WAIT, CUB("*DeviceMergeSortMergeKernel"),
     "a true race in the CUB of CUDA 13.0, which reads its partitions before it waits for them; "
     "only a later CUB cures it"},
    {"memcpy-async", KIND_ASYNC_RACE, TRAIT_MEMCPY_ASYNC, NULL,
     "cuda::memcpy_async asks for no proxy fence, although it may choose a bulk copy"},
    {"cutlass-epilogue", KIND_ASYNC_RACE, TRAIT_CUTLASS_EPILOGUE, NULL,
     "in its kernels of one tile, each warp reuses the stages after only its own wgmma.wait_group"},
    {"thrust-set-operations", KIND_UNINITIALIZED, TRAIT_SCRATCH,
     THRUST("__set_operations::SetOpAgent"),
     "a thread compares the keys beyond the end of its tile, and then discards the outcome"},
    {"cooperative-groups-tiles", KIND_SHARED_RACE, TRAIT_TILE_SCRATCH, NULL,
     "in the scratch of a tile of several warps, the library lets a shuffle pass on one lane's "
     "acquire"},
    {"triton-copies", KIND_SHARED_RACE, TRAIT_TRITONS_COPIES, NULL,
     "every thread that has a copy of a partial result stores it to one place, and the copies "
     "differ only by rounding"},
    {"triton-pipelines", KIND_ASYNC_RACE, TRAIT_TRITONS_PIPELINE, NULL,
     "some releases of Triton put no proxy fence between a cp.async and a wgmma, and cards are not "
     "known to need one"},
    {"pytorch-reductions", KIND_SHARED_RACE, NULL, PYTORCHS,
     "PyTorch's own kernels use a reduction's scratch again with no barrier, and count on a warp's "
     "threads running in step"},
    {"pytorch-scratch", KIND_UNINITIALIZED, TRAIT_SCRATCH, PYTORCHS,
     "PyTorch's own kernels compute with variables that only some of their paths set and use"},
    {"pytorch-shuffles", KIND_WARP_SYNC, NULL, PYTORCHS,
     "PyTorch's own reductions take values from lanes that have left, and then discard them"},
    {"pytorch-indexing", KIND_OUT_OF_BOUNDS, NULL,
     "(anonymous namespace)::indexing_backward_kernel*",
     "that kernel of PyTorch's looks at the index after its last"},
    {"libgomp", ANY_KIND, TRAIT_OFFLOADING_RUNTIME, NULL,
     "GCC's runtime has its warps meet at different barriers, and every team set the same values"},
    {"cast-to-void", KIND_UNCHECKED_ERROR, TRAIT_CAST_TO_VOID, NULL,
     "the source says that the failure does not matter"},
};

static bool is_librarys(const json_t *finding)
{
    const json_t *location;
    size_t index;

    json_array_foreach (json_object_get(finding, "locations"), index, location)
        if (json_object_get(location, "ptx_line") && json_object_get(location, "file") &&
            !json_object_get(location, "library") &&
            strcmp(text_at(location, "role"), "allocation") != 0)
            return false;
    return true;
}

static bool matches(const Rule *rule, const json_t *finding)
{
    return (rule->kind == ANY_KIND || is_kind(finding, rule->kind)) &&
           (!rule->trait || strcmp(text_at(finding, "trait"), rule->trait) == 0) &&
           (!rule->kernels ||
            (fnmatch(rule->kernels, text_at(finding, "kernel"), FNM_EXTMATCH) == 0 &&
             is_librarys(finding)));
}

json_t *built_in_suppression_of(const json_t *finding)
{
    for (const Rule *rule = rules; rule < rules + COUNT_OF(rules); rule++)
        if (matches(rule, finding))
            return json_pack("{ss ss ss}", "name", rule->name, "kind",
                             rule->kind == ANY_KIND ? "*" : finding_kinds[rule->kind].spelling,
                             "reason", rule->reason);
    return NULL;
}
