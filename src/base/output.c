#include "base/output.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_named_as_source(const char *path)
{
    return fnmatch("*.@(cu|cuh|c|cc|cpp|cxx|h|hpp|ptx|cubin|fatbin|o|a|so|py|sh|mtx)", path,
                   FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

/* How each kind of file that Heddle writes begins, without its white space. */
static bool begins_as_report(const char *path)
{
    static const char *const beginnings[] = {
        "{\"schema\":[0-9],\"@(device|findings|cards|virtual|ok|job|old)\":*",
        "{\"card_format\":[0-9]*",
        "{\"$schema\":*sarif*\"driver\":{\"name\":\"Heddle\"*",
        "<!doctypehtml>*<title>heddle@(run|check|profile|compare)*",
    };
    char head[512];
    size_t length = 0;
    FILE *file = fopen(path, "re");

    for (int c; file && length < sizeof head - 1 && (c = fgetc(file)) > 0;)
        if (c > ' ' && c < 0x7f)
            head[length++] = (char)c;
    head[length] = '\0';
    if (file)
        fclose(file);
    for (size_t i = 0; i < COUNT_OF(beginnings); i++)
        if (fnmatch(beginnings[i], head, FNM_EXTMATCH) == 0)
            return true;
    return false;
}

/* It may lead to a file that the shell has opened, and the program written to. */
static bool names_descriptor(const char *path)
{
    return fnmatch("@(/dev/std@(out|err)|/dev/fd/*|/proc/self/fd/*)", path, FNM_EXTMATCH) == 0;
}

bool output_check(const char *path, Error *error)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;

    if (is_named_as_source(path))
        return fail(error,
                    "%s is named like a source file, so no report is written to it. Give the "
                    "report a name of its own, such as report.json",
                    path);
    if (exists && S_ISDIR(status.st_mode))
        return fail(error, "cannot write %s: %s", path, strerror(EISDIR));
    if (!exists || names_descriptor(path) || S_ISCHR(status.st_mode) || S_ISFIFO(status.st_mode) ||
        (S_ISREG(status.st_mode) && (status.st_size == 0 || begins_as_report(path))))
        return true;
    return fail(error,
                "%s exists and is not one of Heddle's reports, so it is left as it is. Give the "
                "report a name of its own, or remove that file",
                path);
}

bool output_write(const char *path, Slice bytes, Error *error)
{
    if (!names_descriptor(path))
        return output_check(path, error) && file_write(path, bytes, error);
    int file = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    bool written = (file >= 0 && descriptor_write(file, bytes)) ||
                   fail(error, "cannot write %s: %s", path, strerror(errno));
    if (file >= 0)
        close(file);
    return written;
}
