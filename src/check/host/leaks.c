/* Memory that is still allocated when the program ends. */
#include "check/checkers.h"
#include "check/describe.h"
#include "check/host/omissions.h"
#include "events/host.h"

void host_leaked(const Allocation *allocation)
{
    static const char *const frees[] = {
        [MEMORY_DEVICE] = "cudaFree",           [MEMORY_MANAGED] = "cudaFree",
        [MEMORY_PINNED] = "cudaFreeHost",       [MEMORY_ARRAY] = "cudaFreeArray",
        [MEMORY_HEAP] = "free(), in a kernel,", [MEMORY_REGISTERED] = NULL,
    };

    if (!(enabled_checks & CHECK_LEAKS) || allocation->name || !frees[allocation->kind] ||
        !(allocation->made_at || allocation->made_in_kernel))
        return;
    Allocation anonymous = {.size = allocation->size, .kind = allocation->kind};
    Finding finding = leak_finding(describe_allocation(&anonymous, 1).text, frees[allocation->kind],
                                   allocation_location(allocation));
    report_finding(&finding);
}
