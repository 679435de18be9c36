#include "report/source.h"

#include "base/text.h"
#include "findings/json_values.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

const char *source_line_at(const json_t *location, Blob *file)
{
    return read_source_line(text_at(location, "file"), number_at(location, "line"), file);
}

bool line_has(const json_t *location, const char *text)
{
    Blob file;
    const char *line = source_line_at(location, &file);
    bool has = line && memmem(line, strcspn(line, "\n"), text, strlen(text));

    free(file.bytes);
    return has;
}

bool casts_to_void(const json_t *location, const char *function)
{
    static const char *const casts[] = {"(void)", "static_cast<void>(", "std::ignore="};
    Blob file;
    const char *line = source_line_at(location, &file);
    const char *call = line ? memmem(line, strcspn(line, "\n"), function, strlen(function)) : NULL;
    Phrase before = {0};
    size_t length = 0;
    bool is_cast = false;

    for (const char *at = call ? call - MIN((size_t)(call - line), sizeof before - 1) : NULL;
         at != call; at++)
        if (!isspace((unsigned char)*at))
            before.text[length++] = *at;
    for (size_t i = 0; i < COUNT_OF(casts); i++)
        is_cast |= ends_with(before.text, casts[i]);
    free(file.bytes);
    return is_cast;
}

const char *path_below(const char *folder, const char *file)
{
    return starts_with(file, folder) && file[strlen(folder)] == '/' ? file + strlen(folder) + 1
                                                                    : file;
}

const char *path_from_here(const char *file)
{
    char folder[PATH_MAX];

    return getcwd(folder, sizeof folder) ? path_below(folder, file) : file;
}
