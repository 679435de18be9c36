/* Memory that is still allocated when the program ends. */
#include "check/checkers.h"
#include "check/common/describe.h"

/* Their allocators keep blocks until the end, for later use or for objects that are still alive. */
static bool is_frameworks(const HostStack *made_at)
{
    return host_stack_passes_through(made_at,
                                     "@(libc10_cuda.so|libtorch_cuda.so|taichi_python.*)") ||
           (made_at && made_at->python &&
            ends_with(made_at->python->file, "/cuda/cudadrv/driver.py"));
}

static void left_allocated(const Allocation *allocation)
{
    static const char *const frees[] = {
        [MEMORY_DEVICE] = "cudaFree",
        [MEMORY_MANAGED] = "cudaFree",
        [MEMORY_PINNED] = "cudaFreeHost",
        [MEMORY_ARRAY] = "cudaFreeArray",
        [MEMORY_HEAP] = "free(), in a kernel,",
        [MEMORY_REGISTERED] = NULL,
        [MEMORY_IMPORTED] = "cudaIpcCloseMemHandle",
        [MEMORY_RESERVED] = "cuMemAddressFree",
        [MEMORY_PHYSICAL] = "cuMemRelease",
    };

    if (allocation->name || !frees[allocation->kind] ||
        !(allocation->made_at || allocation->made_in_kernel) || is_frameworks(allocation->made_at))
        return;
    Allocation anonymous = {.size = allocation->size, .kind = allocation->kind};
    report_finding(&(Finding){
        .kind = KIND_LEAK,
        .is_warning = true,
        .message = phrase("%s is never freed", describe_allocation(&anonymous, 1).text),
        .hint = phrase("call %s on every path, early returns included", frees[allocation->kind]),
        .locations = {allocation_location(allocation)}});
}

const Checker leak_checker = {.host = &(const HostObserver){.left_allocated = left_allocated}};
