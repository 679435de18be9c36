#include "findings/totals.h"

#include "base/file.h"
#include "base/settings.h"
#include "findings/finding.h"
#include "findings/json_values.h"

#include <stdlib.h>
#include <unistd.h>

/* Each total is a file of its own in the spool. It is drafted under a name that is not gathered. */
void report_total(const char *array, unsigned number, json_t *value)
{
    const char *folder = getenv(SETTING_SPOOL);
    json_t *record = json_pack("{si ss so}", "count", 1, "in", array, "value", value);

    if (folder && record) {
        Phrase name = phrase("%010d.%s.%010u", getpid(), array, number);
        Path draft = path_format("%s/.%s", folder, name.text);
        char *text = json_dumps(record, JSON_COMPACT);
        Error error = {"out of memory"};
        if (!text || !file_write(draft.text, slice_of(text), &error) ||
            rename(draft.text, path_format("%s/%s", folder, name.text).text) != 0)
            report_failure("the profile is incomplete: %s", error.message);
        free(text);
    }
    json_decref(record);
}

json_t *launch_entry(const char *symbol, Dim3 grid, Dim3 block, uint32_t dynamic_shared)
{
    static _Atomic uint64_t listed;

    if (listed++ >= MAX_LISTED_LAUNCHES)
        return NULL;
    return json_pack("{so so so sI}", "kernel", json_text(demangled(symbol).text), "grid",
                     json_dim3(grid), "block", json_dim3(block), "dynamic_shared_bytes",
                     (json_int_t)dynamic_shared);
}
