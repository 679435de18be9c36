#include "check/values/findings.h"

#include "check/checkers.h"
#include "check/common/describe.h"

static const char *how_to_define(const AccessPlace *place)
{
    if (place->space == SPACE_SHARED)
        return "shared memory starts out undefined: have every thread write its element (a zero "
               "where the input ends), then __syncthreads()";
    if (place->space == SPACE_LOCAL)
        return "give it a value where it is declared, as in `int counts[N] = {0}`";
    if (place->offset && place->object.size == place->offset * place->bytes)
        return "it looks as if only as many bytes were set as it has elements: cudaMemcpy and "
               "cudaMemset take bytes, so multiply the count by sizeof(T)";
    return "allocation does not clear memory: set it first, with cudaMemset, a copy or a kernel, "
           "and check that the size covers all of it";
}

void report_undefined_use(void *launch, const Occurrence *occurrence)
{
    static const char *const uses[] = {
        [USE_BRANCH] = "the value decides a branch",
        [USE_ADDRESS] = "the value decides an address",
        [USE_RESULT] = "a result computed from it reaches global memory",
        [USE_OUTPUT] = "the value is printed",
    };
    bool shuffled = insn_category(occurrence->site->origin) == CATEGORY_SHUFFLE;
    Finding finding = kernel_finding(shuffled ? KIND_WARP_SYNC : KIND_UNINITIALIZED, launch,
                                     occurrence->block, occurrence->thread);

    if (shuffled) {
        finding.message =
            phrase("takes a value from lane %u, which is not in the shuffle, and %s at {use}",
                   occurrence->other_thread, uses[occurrence->cause]);
        finding.hint = phrase("keep all 32 lanes in the shuffle, giving the idle ones a neutral "
                              "value; or ignore values from lanes outside the mask");
    } else {
        finding.message = phrase("reads %s, which nothing has written, and %s at {use}",
                                 describe_place(&occurrence->place).text, uses[occurrence->cause]);
        finding.hint = phrase("%s", how_to_define(&occurrence->place));
    }
    finding.count = occurrence->count;
    finding.locations[0] = site_location("access", occurrence->site);
    finding.locations[1] = site_location("use", occurrence->detail);
    finding.locations[2] = allocation_location(&occurrence->place.object);
    if (shuffled || is_checked(KIND_UNINITIALIZED))
        report_finding(&finding);
}
