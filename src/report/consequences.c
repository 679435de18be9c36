#include "report/consequences.h"

#include "findings/json_values.h"

#include <string.h>

static bool is_same_line(const json_t *a, const json_t *b)
{
    const char *number = json_object_get(a, "line") ? "line" : "ptx_line";

    return number_at(a, number) == number_at(b, number) &&
           strcmp(text_at(a, "file"), text_at(b, "file")) == 0;
}

/* A read that wins its race finds nothing written yet. */
static bool explains_unwritten(const json_t *race, const json_t *unwritten)
{
    const json_t *read = json_array_get(json_object_get(unwritten, "locations"), 0), *location;
    size_t index;

    if ((!is_kind(race, KIND_SHARED_RACE) && !is_kind(race, KIND_GLOBAL_RACE) &&
         !is_kind(race, KIND_ASYNC_RACE)) ||
        !is_error(race) || strcmp(text_at(race, "kernel"), text_at(unwritten, "kernel")) != 0 ||
        strcmp(text_at(race, "command"), text_at(unwritten, "command")) != 0)
        return false;
    json_array_foreach (json_object_get(race, "locations"), index, location)
        if (json_object_get(location, "ptx_line") && is_same_line(location, read))
            return true;
    return false;
}

bool may_be_consequence(const json_t *finding)
{
    return is_kind(finding, KIND_UNINITIALIZED);
}

bool is_consequence(const json_t *finding, json_t *findings)
{
    const json_t *other;
    const char *key;

    if (!may_be_consequence(finding))
        return false;
    json_object_foreach (findings, key, other)
        if (explains_unwritten(other, finding))
            return true;
    return false;
}
