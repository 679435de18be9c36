#include "driver/code/selection.h"

#include "base/settings.h"
#include "base/text.h"
#include "events/host.h"

#include <stdlib.h>

static char *wanted_text;
static uint64_t most_launches = UINT64_MAX;

static void read_settings(void)
{
    const char *text = getenv(SETTING_KERNEL), *count = getenv(SETTING_LAUNCHES);

    wanted_text = text ? strdup(text) : NULL;
    most_launches = count ? strtoull(count, NULL, 10) : most_launches;
}

bool is_left_out(Function *function, uint64_t number)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const char *symbol = function->ptx->symbol->name;

    pthread_once(&once, read_settings);
    if (ASK(leaves_out, function->kernel))
        return true;
    if (number > most_launches || !wanted_text)
        return number > most_launches;
    if (!function->name_fits)
        function->name_fits =
            strstr(symbol, wanted_text) || strstr(demangled(symbol).text, wanted_text) ? 1 : -1;
    return function->name_fits < 0;
}
