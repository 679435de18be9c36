#include "report/source.h"

#include "base/text.h"
#include "findings/json_values.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

const char *source_line_at(const json_t *location, Blob *file)
{
    Error ignored;

    *file = (Blob){0};
    const char *line = file_read(text_at(location, "file"), file, &ignored) ? file->bytes : NULL;
    for (json_int_t number = number_at(location, "line"); line && number > 1; number--)
        line = (line = strchr(line, '\n')) ? line + 1 : NULL;
    return line;
}

/* The end of the code that comes before a place, past blanks, comments and directives. */
static const char *end_of_code_before(const char *start, const char *at)
{
    for (;;) {
        while (at > start && isspace((unsigned char)at[-1]))
            at--;
        const char *newline = memrchr(start, '\n', at - start),
                   *line = newline ? newline + 1 : start;
        const char *comment = memmem(line, at - line, "//", 2);
        if (at == start || (!comment && line[strspn(line, " \t")] != '#'))
            return at;
        at = comment ? comment : line;
    }
}

static bool ends_in(Slice code, const char *ending)
{
    size_t length = strlen(ending);
    return code.length >= length && memcmp(code.start + code.length - length, ending, length) == 0;
}

static bool starts_statement(const char *start, const char *at)
{
    static const char *const endings[] = {";", "{", "}", ")", "else", "*/"};
    Slice before = {start, end_of_code_before(start, at) - start};

    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (ends_in(before, endings[i]))
            return !ends_in(before, "(void)") && !ends_in(before, "(int)");
    return false;
}

static const char *after_arguments(const char *at)
{
    for (int depth = 0; *at; at++)
        if ((depth += (*at == '(') - (*at == ')')) == 0 && *at == ')')
            return at + 1 + strspn(at + 1, " \t\r\n");
    return at;
}

bool ignores_result(const json_t *location, const char *function)
{
    Blob file;
    const char *line = source_line_at(location, &file);
    const char *call = line ? memmem(line, strcspn(line, "\n"), function, strlen(function)) : NULL;
    bool ignores = call && starts_statement(file.bytes, call) && *after_arguments(call) == ';';

    free(file.bytes);
    return ignores;
}

bool returns_between(const json_t *first, const json_t *last)
{
    Blob file;
    const char *line = source_line_at(first, &file);
    json_int_t count = strcmp(text_at(first, "file"), text_at(last, "file")) == 0
                           ? number_at(last, "line") - number_at(first, "line") + 1
                           : 1;
    bool returns = false;

    for (; line && count > 0; count--) {
        size_t length = strcspn(line, "\n");
        const char *comment = memmem(line, length, "//", 2);
        returns |= memmem(line, comment ? (size_t)(comment - line) : length, "return",
                          strlen("return")) != NULL;
        line = line[length] ? line + length + 1 : NULL;
    }
    free(file.bytes);
    return returns;
}

const char *path_from_here(const char *file)
{
    char folder[PATH_MAX];

    if (getcwd(folder, sizeof folder) && starts_with(file, folder) && file[strlen(folder)] == '/')
        return file + strlen(folder) + 1;
    return file;
}
