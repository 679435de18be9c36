/* A linked cubin is made from the link's inputs. Those that are for link-time optimisation hold no
 * PTX, so they are linked a second time, with -ptx. */
#include "base/growth.h"
#include "loader/wrappers/wrapped.h"
#include "toolkit/cubins.h"

#include <pthread.h>
#include <sys/queue.h>

enum { INPUT_LTOIR = 3 }; /* of nvJitLinkInputType */

typedef struct {
    int type;
    Blob bytes;
    bool is_optimised; /* it goes into the second link */
} Input;

typedef struct Link {
    void *handle;
    VECTOR(char *) options;
    VECTOR(Input) inputs;
    bool optimises, is_incomplete;
    LIST_ENTRY(Link) entry;
} Link;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, Link) links;

static Link *find_link(const void *handle, bool removes)
{
    Link *link;

    pthread_mutex_lock(&lock);
    LIST_FOREACH (link, &links, entry) {
        if (link->handle == handle)
            break;
    }
    if (link && removes)
        LIST_REMOVE(link, entry);
    pthread_mutex_unlock(&lock);
    return link;
}

static void add_option(Link *link, const char *option)
{
    char *copy = MAKE_ROOM(link->options) ? strdup(option) : NULL;

    if (copy)
        link->options.items[link->options.count++] = copy;
    link->is_incomplete |= !copy;
    link->optimises |= strcmp(option, "-lto") == 0;
}

EXPORT int nvJitLinkCreate(void **handle, uint32_t count, const char *const *options)
{
    int status = WRAPPED(nvJitLinkCreate)(handle, count, options);
    Link *link = status == 0 ? calloc(1, sizeof *link) : NULL;

    if (!link)
        return status;
    link->handle = *handle;
    for (uint32_t i = 0; i < count; i++)
        add_option(link, options[i]);
    add_option(link, "-ptx");
    add_option(link, "-lineinfo");
    pthread_mutex_lock(&lock);
    LIST_INSERT_HEAD(&links, link, entry);
    pthread_mutex_unlock(&lock);
    return status;
}

EXPORT int nvJitLinkDestroy(void **handle)
{
    Link *link = handle ? find_link(*handle, true) : NULL;

    if (link) {
        FOR_EACH (option, link->options)
            free(*option);
        FOR_EACH (input, link->inputs)
            free(input->bytes.bytes);
        free((void *)link->options.items);
        free(link->inputs.items);
        free(link);
    }
    return WRAPPED(nvJitLinkDestroy)(handle);
}

/* Takes the bytes over. */
static void add_input(Link *link, int type, Blob bytes)
{
    if (bytes.bytes && MAKE_ROOM(link->inputs)) {
        link->inputs.items[link->inputs.count++] = (Input){type, bytes};
        return;
    }
    link->is_incomplete = true;
    free(bytes.bytes);
}

EXPORT int nvJitLinkAddData(void *handle, int type, const void *data, size_t size, const char *name)
{
    int status = WRAPPED(nvJitLinkAddData)(handle, type, data, size, name);
    Link *link = status == 0 ? find_link(handle, false) : NULL;
    char *copy = link ? calloc(size + 1, 1) : NULL;

    if (link)
        add_input(link, type, (Blob){copy ? memcpy(copy, data, size) : NULL, size});
    return status;
}

EXPORT int nvJitLinkAddFile(void *handle, int type, const char *path)
{
    int status = WRAPPED(nvJitLinkAddFile)(handle, type, path);
    Link *link = status == 0 ? find_link(handle, false) : NULL;
    Blob bytes;

    if (link)
        add_input(link, type, file_read(path, &bytes, &(Error){0}) ? bytes : (Blob){0});
    return status;
}

/* Null if nvJitLink gives none. */
static char *link_to_ptx(const Link *link)
{
    int (*complete)(void *) = wrapped_function("nvJitLinkComplete");
    void *handle;
    int status = 0;

    if (WRAPPED(nvJitLinkCreate)(&handle, link->options.count,
                                 (const char *const *)link->options.items) != 0)
        return NULL;
    FOR_EACH (input, link->inputs)
        if (input->is_optimised && status == 0)
            status = WRAPPED(nvJitLinkAddData)(handle, input->type, input->bytes.bytes,
                                               input->bytes.size, "input");
    char *ptx =
        status == 0 && complete(handle) == 0 ? wrapped_text("nvJitLinkGetLinkedPtx", handle) : NULL;
    WRAPPED(nvJitLinkDestroy)(&handle);
    return ptx;
}

/* Returns whether there are any. */
static bool choose_optimised(Link *link, bool with_binaries)
{
    bool any = false;

    FOR_EACH (input, link->inputs) {
        Slice bytes = blob_slice(input->bytes);
        input->is_optimised =
            link->optimises &&
            (input->type == INPUT_LTOIR || (with_binaries && !is_cubin(bytes) && !is_ptx(bytes)));
        any |= input->is_optimised;
    }
    return any;
}

/* Only a try shows whether a fatbin or a library has code for link-time optimisation. */
static void add_optimised(CubinSources *sources, Link *link)
{
    char *ptx = choose_optimised(link, true) ? link_to_ptx(link) : NULL;

    if (!ptx && !choose_optimised(link, false))
        return;
    if (ptx || (ptx = link_to_ptx(link)))
        sources_add(sources, SOURCE_PTX, slice_of(ptx));
    else
        sources_add(sources, SOURCE_MISSING,
                    slice_of("nvJitLink gives no PTX for its link-time optimisation"));
    free(ptx);
}

EXPORT int nvJitLinkGetLinkedCubin(void *handle, void *cubin)
{
    int status = WRAPPED(nvJitLinkGetLinkedCubin)(handle, cubin);
    Link *link = status == 0 ? find_link(handle, false) : NULL;
    CubinSources sources;

    if (!link || link->is_incomplete || !sources_begin(&sources))
        return status;
    FOR_EACH (option, link->options)
        if (strncmp(*option, "-arch=", strlen("-arch=")) == 0)
            sources_add(&sources, SOURCE_TARGET, slice_of(*option + strlen("-arch=")));
    add_optimised(&sources, link);
    FOR_EACH (input, link->inputs)
        if (!input->is_optimised)
            sources_add_input(&sources, blob_slice(input->bytes));
    sources_end(&sources, cubin);
    return status;
}

/* The header calls each by a name with its release in it. */
#define ALIAS(name, major, minor)                                                                  \
    EXPORT __typeof__(name) __##name##_##major##_##minor __attribute__((alias(#name)));
#define RELEASE(major, minor)                                                                      \
    ALIAS(nvJitLinkCreate, major, minor)                                                           \
    ALIAS(nvJitLinkDestroy, major, minor)                                                          \
    ALIAS(nvJitLinkAddData, major, minor)                                                          \
    ALIAS(nvJitLinkAddFile, major, minor)                                                          \
    ALIAS(nvJitLinkGetLinkedCubin, major, minor)
RELEASE(WRAPPED_MAJOR, 0)
RELEASE(WRAPPED_MAJOR, 1)
RELEASE(WRAPPED_MAJOR, 2)
RELEASE(WRAPPED_MAJOR, 3)
RELEASE(WRAPPED_MAJOR, 4)
RELEASE(WRAPPED_MAJOR, 5)
RELEASE(WRAPPED_MAJOR, 6)
RELEASE(WRAPPED_MAJOR, 7)
RELEASE(WRAPPED_MAJOR, 8)
RELEASE(WRAPPED_MAJOR, 9)
