/* The interpreter's functions for this need its lock. A thread gives that up before it calls CUDA,
 * and could deadlock in taking it back. But its own frames stand still meanwhile, so we read them.
 */
#include "base/python_stack.h"

#include "base/growth.h"
#include "base/image.h"
#include "base/map.h"
#include "base/source_line.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <wchar.h>

/* Offsets in the structures of a 64-bit CPython 3, which are fixed within a minor release. */
typedef struct {
    int minor;
    int top, top_in_cframe;            /* of the thread's state; the second is -1 if it has none */
    int caller, code, position, owner; /* of a frame */
    int file, function;                /* of a code object */
} Layout;

static const Layout layouts[] = {
    {10, 24, -1, 24, 32, 96, -1, 104, 112}, {11, 56, 8, 48, 32, 56, 69, 112, 120},
    {12, 56, 0, 8, 0, 56, 70, 112, 120},    {13, 72, -1, 8, 0, 56, 70, 112, 120},
    {14, 72, -1, 8, 0, 56, 74, 112, 120},   {15, 72, -1, 8, 0, 56, 74, 112, 120},
};

enum {
    FIRST_OWNER_WITH_NO_CODE = 3,
    REFERENCE_TAGS = 3,
    TYPE_BASIC_SIZE = 32,
    INSTRUCTION_BYTES = 2,
};

static const Layout *layout;
static ImagePart interpreter;
static intptr_t instructions_offset;
static void *(*thread_state)(void);
static int (*is_initialized)(void);
static int (*line_at)(const void *code, int offset);
static intptr_t (*characters_of)(const void *text, wchar_t *characters, intptr_t most);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Arena arena;
static Map names, frames;

static const char *pointer_at(const char *structure, int offset)
{
    return *(const char *const *)(structure + offset);
}

static void find_interpreter(void)
{
    const char *(*version)(void) = dlsym(RTLD_DEFAULT, "Py_GetVersion");
    const char *code_type = dlsym(RTLD_DEFAULT, "PyCode_Type");
    bool is_free_threaded = dlsym(RTLD_DEFAULT, "_Py_DecRefShared");

    thread_state = dlsym(RTLD_DEFAULT, "PyGILState_GetThisThreadState");
    is_initialized = dlsym(RTLD_DEFAULT, "Py_IsInitialized");
    line_at = dlsym(RTLD_DEFAULT, "PyCode_Addr2Line");
    characters_of = dlsym(RTLD_DEFAULT, "PyUnicode_AsWideChar");
    /* The program may look for an error of its own. */
    dlerror();
    if (!version || !code_type || !thread_state || !is_initialized || !line_at || !characters_of ||
        is_free_threaded || strncmp(version(), "3.", 2) != 0)
        return;
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        if (layouts[i].minor == strtol(version() + 2, NULL, 10))
            layout = &layouts[i];
    instructions_offset = *(const intptr_t *)(code_type + TYPE_BASIC_SIZE);
    interpreter = image_part_at((void *)line_at);
}

bool python_interpreter_holds(const void *code)
{
    return image_part_holds(interpreter, code);
}

/* The C library would use the program's locale. In a file's name, Python has these surrogates for
 * bytes that are no text. */
static void put_utf8(wchar_t character, FILE *out)
{
    bool is_byte = character < 0x80 || (character >= 0xdc80 && character <= 0xdcff);
    int more = is_byte ? 0 : character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;

    fputc((more ? 0xff80 >> more : 0) | character >> 6 * more, out);
    while (more--)
        fputc(0x80 | (character >> 6 * more & 0x3f), out);
}

static const char *name_of(const void *text)
{
    wchar_t characters[PATH_MAX];
    size_t count = MAX(characters_of(text, characters, PATH_MAX), 0), size;
    const char **name = (const char **)map_obtain(
        &arena, &names, (Slice){(const char *)characters, count * sizeof *characters}, sizeof *name,
        NULL);
    char *bytes;
    FILE *out = name && !*name ? open_memstream(&bytes, &size) : NULL;

    if (out) {
        for (size_t i = 0; i < count; i++)
            put_utf8(characters[i], out);
        fclose(out);
        *name = source_name_keep(bytes);
        free(bytes);
    }
    return name && *name ? *name : "";
}

static const PythonFrame *keep_frame(const char *frame, const PythonFrame *caller)
{
    const char *code = (char *)((uintptr_t)pointer_at(frame, layout->code) & ~REFERENCE_TAGS);
    intptr_t offset = layout->owner < 0
                          ? (intptr_t)INSTRUCTION_BYTES * *(const int *)(frame + layout->position)
                          : pointer_at(frame, layout->position) - (code + instructions_offset);
    PythonFrame read = {name_of(pointer_at(code, layout->file)),
                        name_of(pointer_at(code, layout->function)), line_at(code, (int)offset),
                        caller};
    PythonFrame *kept = map_obtain(&arena, &frames, KEY_OF(read), sizeof read, NULL);

    if (kept && !kept->file)
        *kept = read;
    return kept;
}

const PythonFrame *python_stack_here(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    VECTOR(const char *) open = {0};
    const PythonFrame *kept = NULL;

    pthread_once(&once, find_interpreter);
    const char *state = layout && is_initialized() ? thread_state() : NULL;
    const char *frame = state ? pointer_at(state, layout->top) : NULL;
    if (frame && layout->top_in_cframe >= 0)
        frame = pointer_at(frame, layout->top_in_cframe);
    if (!frame)
        return NULL;
    for (; frame && MAKE_ROOM(open); frame = pointer_at(frame, layout->caller))
        if (layout->owner < 0 || frame[layout->owner] < FIRST_OWNER_WITH_NO_CODE)
            open.items[open.count++] = frame;
    pthread_mutex_lock(&lock);
    while (open.count)
        kept = keep_frame(open.items[--open.count], kept);
    pthread_mutex_unlock(&lock);
    free((void *)open.items);
    return kept;
}
