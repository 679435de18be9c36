#include "findings/finding.h"
#include "findings/totals.h"
#include "profile/observers.h"

static void list_launch(void *state)
{
    const LaunchInfo *launch = state;
    json_t *entry = launch_entry(launch->kernel->function->symbol->name, launch->grid,
                                 launch->block, launch->dynamic_shared_bytes);

    if (entry)
        report_record("launches", entry);
}

const Observer launch_list_observer = {.name = "launch list", .end_launch = list_launch};
