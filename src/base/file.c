#include "base/file.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <link.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

Path path_format(const char *format, ...)
{
    Path path;
    va_list arguments;

    va_start(arguments, format);
    if (vsnprintf(path.text, sizeof path.text, format, arguments) >= (int)sizeof path.text)
        path.text[0] = '\0';
    va_end(arguments);
    return path;
}

Path path_parent(const char *path)
{
    Path copy = path_format("%s", path);
    return path_format("%s", dirname(copy.text));
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

Path path_of_image(const void *address)
{
    Dl_info info;
    struct link_map *image;
    Path path;

    if (!dladdr1(address, &info, (void **)&image, RTLD_DL_LINKMAP))
        return (Path){0};
    /* The linker names an image for where it looked, even if an audit library sent it elsewhere. */
    if (!realpath(image->l_name[0] ? image->l_name : "/proc/self/exe", path.text))
        return path_format("%s", image->l_name);
    return path;
}

bool descriptor_read(int descriptor, Blob *blob)
{
    enum { SLACK = 4096 };
    struct stat status;
    size_t capacity = fstat(descriptor, &status) == 0 ? (size_t)status.st_size + SLACK : SLACK;
    Blob read_so_far = {0};

    for (size_t least = capacity - SLACK;; least = read_so_far.size) {
        if (least > LARGEST_FILE) {
            errno = EFBIG;
            break;
        }
        char *larger = realloc(read_so_far.bytes, capacity);
        if (!larger)
            break;
        read_so_far.bytes = larger;
        size_t room = capacity - read_so_far.size - 1;
        ssize_t got = TEMP_FAILURE_RETRY(read(descriptor, larger + read_so_far.size, room));
        if (got < 0)
            break;
        if (got == 0) {
            larger[read_so_far.size] = '\0';
            *blob = read_so_far;
            return true;
        }
        read_so_far.size += got;
        if ((size_t)got == room)
            capacity *= 2;
    }
    free(read_so_far.bytes);
    return false;
}

bool descriptor_write(int descriptor, Slice bytes)
{
    for (size_t done = 0; done < bytes.length;) {
        ssize_t wrote =
            TEMP_FAILURE_RETRY(write(descriptor, bytes.start + done, bytes.length - done));
        if (wrote < 0)
            return false;
        done += wrote;
    }
    return true;
}

bool file_read(const char *path, Blob *blob, Error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    bool done = descriptor >= 0 && descriptor_read(descriptor, blob);

    if (!done && errno == EFBIG)
        fail(error, "cannot read %s: a file may have at most %d MiB", path, LARGEST_FILE >> 20);
    else if (!done)
        fail(error, "cannot read %s: %s", path, strerror(errno));
    if (!done)
        error->out_of_memory = errno == ENOMEM;
    if (descriptor >= 0)
        close(descriptor);
    return done;
}

static bool write_in_place(const char *path, Slice bytes)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);

    if (descriptor < 0)
        return false;
    bool written = descriptor_write(descriptor, bytes);
    return close(descriptor) == 0 && written;
}

const char *read_source_line(const char *path, long number, Blob *file)
{
    *file = (Blob){0};
    const char *line = file_read(path, file, &(Error){0}) ? file->bytes : NULL;
    for (; line && number > 1; number--)
        line = (line = strchr(line, '\n')) ? line + 1 : NULL;
    return line;
}

bool file_write(const char *path, Slice bytes, Error *error)
{
    struct stat status;

    /* Renaming over a link, a pipe or /dev/stdout would replace it instead of writing to it. */
    if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return write_in_place(path, bytes) ||
               fail(error, "cannot write %s: %s", path, strerror(errno));

    Path draft = path_format("%s.%d.part", path, gettid());
    if (write_in_place(draft.text, bytes) && rename(draft.text, path) == 0)
        return true;
    fail(error, "cannot write %s: %s", path, strerror(errno));
    unlink(draft.text);
    return false;
}

bool folder_holds(const char *folder, const char *name)
{
    return access(path_format("%s/%s", folder, name).text, F_OK) == 0;
}

bool folder_create(const char *path, Error *error)
{
    Path partial = path_format("%s/", path);

    if (!path[0] || !partial.text[0])
        return fail(error, "cannot create a folder whose path is empty or too long");
    for (char *slash = strchr(partial.text + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(partial.text, 0700) != 0 && errno != EEXIST)
            return fail(error, "cannot create %s: %s", partial.text, strerror(errno));
        *slash = '/';
    }
    return true;
}

bool folder_create_temporary(Path *path, Error *error)
{
    const char *chosen = getenv("TMPDIR");
    const char *parent = chosen && chosen[0] == '/' ? chosen : P_tmpdir;

    *path = path_format("%s/heddle-XXXXXX", parent);
    return mkdtemp(path->text) ||
           fail(error, "cannot create a folder in %s: %s", parent, strerror(errno));
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    remove(path);
    return 0;
}

void folder_remove(const char *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}
