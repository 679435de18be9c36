#include "findings/json_values.h"

#include "base/channel.h"

#include <stdlib.h>
#include <string.h>

json_t *json_text(const char *text)
{
    json_t *value = json_string(text);
    char *plain = value ? NULL : strdup(text);

    if (!plain)
        return value;
    for (char *at = plain; *at; at++)
        if (*at & 0x80)
            *at = '?';
    value = json_string(plain);
    free(plain);
    return value;
}

json_t *json_dim3(Dim3 size)
{
    return json_pack("[III]", (json_int_t)size.x, (json_int_t)size.y, (json_int_t)size.z);
}

const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

json_int_t number_at(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

json_t *array_at(json_t *object, const char *key)
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_array());
    return json_object_get(object, key);
}

void add_number(json_t *object, const char *key, json_int_t more)
{
    json_object_set_new(object, key, json_integer(number_at(object, key) + more));
}

json_t *entry_like(json_t *array, json_t *wanted, const char *key)
{
    json_t *entry;
    size_t index;

    json_array_foreach (array, index, entry)
        if (strcmp(text_at(entry, key), text_at(wanted, key)) == 0)
            return entry;
    json_array_append_new(array, entry = json_copy(wanted));
    return entry;
}

bool is_kind(const json_t *finding, FindingKind kind)
{
    return strcmp(text_at(finding, "kind"), finding_kinds[kind].spelling) == 0;
}

json_t *exchange_json(const char *address, json_t *message)
{
    char *text = json_dumps(message, JSON_COMPACT);
    Blob answer = {0};
    json_t *value = text && channel_ask(address, slice_of(text), &answer)
                        ? json_loadb(answer.bytes, answer.size, 0, NULL)
                        : NULL;

    free(answer.bytes);
    free(text);
    json_decref(message);
    return value;
}

bool is_error(const json_t *finding)
{
    return strcmp(text_at(finding, "severity"), "error") == 0;
}
