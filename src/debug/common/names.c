#include "debug/common/names.h"

#include "base/file.h"

#include <stdlib.h>

static Phrase without_spaces(const char *text)
{
    Phrase result = {0};

    for (size_t length = 0; *text && length + 1 < sizeof result; text++)
        if (*text != ' ')
            result.text[length++] = *text;
    return result;
}

static Phrase without_arguments(const char *name)
{
    Phrase result = {0};
    size_t length = 0;

    for (int depth = 0; *name && length + 1 < sizeof result; name++) {
        depth += *name == '<';
        if (!depth)
            result.text[length++] = *name;
        depth -= depth && *name == '>';
    }
    return result;
}

static bool is_last_part(const char *part, const char *whole, const char *separator)
{
    size_t before = strlen(whole) - strlen(part), length = strlen(separator);

    return ends_with(whole, part) &&
           (!before || (before >= length && starts_with(whole + before - length, separator)));
}

bool names_function(const char *typed, const char *function)
{
    Phrase wanted = without_spaces(typed), name = without_spaces(demangled(function).text);

    return strcmp(typed, function) == 0 || is_last_part(wanted.text, name.text, "::") ||
           is_last_part(wanted.text, without_arguments(name.text).text, "::");
}

Phrase bare_name(const char *function)
{
    Phrase name = without_arguments(demangled(function).text);
    const char *colon = strrchr(name.text, ':');

    return phrase("%s", colon ? colon + 1 : name.text);
}

bool names_file(const char *typed, const char *path)
{
    Path first, second;

    return is_last_part(typed, path, "/") ||
           (realpath(typed, first.text) && realpath(path, second.text) &&
            strcmp(first.text, second.text) == 0);
}

Phrase position_text(Dim3 at, Dim3 size)
{
    return size.z > 1   ? phrase("(%u, %u, %u)", at.x, at.y, at.z)
           : size.y > 1 ? phrase("(%u, %u)", at.x, at.y)
                        : phrase("%u", at.x);
}
