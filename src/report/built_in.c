#include "report/built_in.h"

#include "base/text.h"
#include "findings/finding.h"
#include "findings/json_values.h"

#include <fnmatch.h>
#include <string.h>

/* A rule needs the trait that a checker gave the finding. One that names kernels needs every place
 * in the kernel to be the library's too, so a functor's own mistakes still show. */
typedef struct {
    const char *name;
    FindingKind kind;
    const char *trait, *kernels, *reason;
} Rule;

/* The version in the namespace keeps a user's own `cub` from matching. */
#define CUB(kernels) "cub::CUB_[0-9]*::@(" kernels ")<*"
#define THRUST(agent) "thrust::THRUST_[0-9]*::_kernel_agent<thrust::THRUST_[0-9]*::" agent "<*"

static const Rule rules[] = {
    {"cub-look-back", KIND_GLOBAL_RACE, TRAIT_WRITE_AFTER_READ,
     CUB("DeviceScanKernel|DeviceScanByKeyKernel|DeviceSelectSweepKernel|DeviceReduceByKeyKernel|"
         "DeviceUniqueByKeySweepKernel|DeviceThreeWayPartitionKernel"),
     "working in place, a tile overwrites what earlier tiles have read, with no fence, but only "
     "after it has seen totals that depend on those reads"},
    {"thrust-set-operations", KIND_UNINITIALIZED, TRAIT_SCRATCH,
     THRUST("__set_operations::SetOpAgent"),
     "a thread compares the keys beyond the end of its tile, and then discards the outcome"},
    {"cooperative-groups-tiles", KIND_SHARED_RACE, TRAIT_TILE_SCRATCH, NULL,
     "in the scratch of a tile of several warps, the library lets a shuffle pass on one lane's "
     "acquire"},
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
    return is_kind(finding, rule->kind) && strcmp(text_at(finding, "trait"), rule->trait) == 0 &&
           (!rule->kernels ||
            (fnmatch(rule->kernels, text_at(finding, "kernel"), FNM_EXTMATCH) == 0 &&
             is_librarys(finding)));
}

static void apply_rule(const Rule *rule, json_t *report)
{
    json_t *findings = json_object_get(report, "findings");
    json_int_t hits = 0;

    for (size_t i = json_array_size(findings); i-- > 0;) {
        if (matches(rule, json_array_get(findings, i))) {
            hits += number_at(json_array_get(findings, i), "count");
            json_array_remove(findings, i);
        }
    }
    if (!hits)
        return;
    json_array_append_new(array_at(report, "built_in_suppressions"),
                          json_pack("{ss ss ss sI}", "name", rule->name, "kind",
                                    finding_kinds[rule->kind].spelling, "reason", rule->reason,
                                    "count", hits));
}

void built_in_suppressions_conclude(json_t *report, bool apply)
{
    json_t *finding;
    size_t index;

    for (size_t i = 0; apply && i < COUNT_OF(rules); i++)
        apply_rule(&rules[i], report);
    json_array_foreach (json_object_get(report, "findings"), index, finding)
        json_object_del(finding, "trait");
}
