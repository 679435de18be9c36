/* If this process is ptxas, keeps the PTX of the cubin that it leaves. */
#include "toolkit/cubins.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <sys/stat.h>

static char **words; /* copies, since a program may change its own */
static const char *output = "elf.o", *target;
static struct timespec written_before;

/* Gives the value of an option, which follows it after `=` or as the next word. */
static const char *value_of(char **word, const char *brief, const char *full)
{
    size_t length = strcspn(*word, "=");
    Slice name = {*word, length};

    if (!slice_is(name, brief) && !slice_is(name, full))
        return NULL;
    return (*word)[length] ? *word + length + 1 : word[1];
}

static struct timespec time_of_output(void)
{
    struct stat status;

    return stat(output, &status) == 0 && S_ISREG(status.st_mode) ? status.st_ctim
                                                                 : (struct timespec){0};
}

/* glibc hands main()'s arguments to constructors. Triton has a `ptxas-blackwell` too. */
__attribute__((constructor)) static void note_command(int count, char **arguments)
{
    if (count < 2 || fnmatch("ptxas?(-*)", path_name(arguments[0]), FNM_EXTMATCH) != 0 ||
        !(words = (char **)calloc(count, sizeof *words)))
        return;
    for (int i = 1; i < count; i++)
        words[i - 1] = strdup(arguments[i]);
    for (char **word = words; *word; word++) {
        const char *file = value_of(word, "-o", "--output-file"),
                   *arch = value_of(word, "-arch", "--gpu-name");
        output = file ? file : output;
        target = arch ? arch : target;
    }
    written_before = time_of_output();
}

/* A word names a file of PTX, or with --input-as-string is PTX. */
static void add_if_ptx(CubinSources *sources, const char *word)
{
    struct stat status;
    Blob file = {0};
    bool is_file =
        stat(word, &status) == 0 && S_ISREG(status.st_mode) && file_read(word, &file, &(Error){0});
    Slice text = is_file ? blob_slice(file) : slice_of(word);

    if (is_ptx(text))
        sources_add_input(sources, text);
    free(file.bytes);
}

__attribute__((destructor)) static void keep_sources(void)
{
    struct timespec written = words ? time_of_output() : written_before;
    CubinSources sources;
    Blob cubin;

    if (memcmp(&written, &written_before, sizeof written) == 0 ||
        !file_read(output, &cubin, &(Error){0}))
        return;
    if (is_cubin(blob_slice(cubin)) && sources_begin(&sources)) {
        if (target)
            sources_add(&sources, SOURCE_TARGET, slice_of(target));
        for (char **word = words; *word; word++)
            add_if_ptx(&sources, *word);
        sources_end(&sources, cubin.bytes);
    }
    free(cubin.bytes);
}
