#include "driver/core/log.h"

#include "driver/core/machine.h"

#include <stdlib.h>
#include <sys/queue.h>
#include <time.h>

enum { KEPT_ENTRIES = 100, ENTRY_BYTES = 256 };

#define SOME_ARE_LOST "Older messages were lost\n"

typedef struct CUlogsCallbackEntry_st {
    CUlogsCallback function;
    void *argument;
    TAILQ_ENTRY(CUlogsCallbackEntry_st) entry;
} Listener;

/* A callback may read the log. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static TAILQ_HEAD(, CUlogsCallbackEntry_st) listeners = TAILQ_HEAD_INITIALIZER(listeners);
static char entries[KEPT_ENTRIES][ENTRY_BYTES];
static CUlogIterator entry_count;

static void copy_to_chosen_file(const char *entry)
{
    const char *name = getenv("CUDA_LOG_FILE");

    if (!name)
        return;
    FILE *standard = strcmp(name, "stdout") == 0   ? stdout
                     : strcmp(name, "stderr") == 0 ? stderr
                                                   : NULL;
    FILE *out = standard ? standard : fopen(name, "ae");
    if (out)
        fputs(entry, out);
    if (out && !standard)
        fclose(out);
}

void log_failure(const char *call, int error, const char *error_name)
{
    static _Thread_local bool is_logging;
    Phrase message = phrase("Returning %d (%.80s) from %.80s", error, error_name, call);
    struct timespec now;
    struct tm local;

    if (is_logging)
        return;
    clock_gettime(CLOCK_REALTIME, &now);
    localtime_r(&now.tv_sec, &local);
    pthread_mutex_lock(&lock);
    is_logging = true;
    char *entry = entries[entry_count++ % KEPT_ENTRIES];
    snprintf(entry, ENTRY_BYTES, "[%02d:%02d:%02d.%03d][%lu][CUDA][E] %.190s\n", local.tm_hour,
             local.tm_min, local.tm_sec, (int)(now.tv_nsec / 1000000), pthread_self(),
             message.text);
    copy_to_chosen_file(entry);
    for (Listener *each = TAILQ_FIRST(&listeners), *next; each; each = next) {
        next = TAILQ_NEXT(each, entry);
        each->function(each->argument, CU_LOG_LEVEL_ERROR, message.text, strlen(message.text));
    }
    is_logging = false;
    pthread_mutex_unlock(&lock);
}

CUresult cuLogsRegisterCallback(CUlogsCallback function, void *argument, CUlogsCallbackHandle *made)
{
    REQUIRE(function);
    Listener *listener = handle_allocate(HANDLE_LOG_CALLBACK, sizeof *listener);
    if (!listener)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *listener = (Listener){function, argument};
    pthread_mutex_lock(&lock);
    TAILQ_INSERT_TAIL(&listeners, listener, entry);
    pthread_mutex_unlock(&lock);
    if (made)
        *made = listener;
    return CUDA_SUCCESS;
}

CUresult cuLogsUnregisterCallback(CUlogsCallbackHandle listener)
{
    REQUIRE(handle_remove(HANDLE_LOG_CALLBACK, listener));
    pthread_mutex_lock(&lock);
    TAILQ_REMOVE(&listeners, listener, entry);
    pthread_mutex_unlock(&lock);
    free(listener);
    return CUDA_SUCCESS;
}

CUresult cuLogsCurrent(CUlogIterator *iterator, unsigned flags)
{
    REQUIRE(iterator);
    *iterator = WITH_LOCK(&lock, entry_count);
    return CUDA_SUCCESS;
}

/* The latest entries that fit, and a zero. Returns their length. */
static size_t dump(CUlogIterator *iterator, char *buffer, size_t room)
{
    CUlogIterator wanted = iterator ? MIN(*iterator, entry_count) : 0, first = entry_count;
    size_t length = 0;

    while (first > wanted && entry_count - first < KEPT_ENTRIES &&
           (length += strlen(entries[(first - 1) % KEPT_ENTRIES])) + strlen(SOME_ARE_LOST) < room)
        first--;
    length =
        MIN((size_t)snprintf(buffer, room, "%s", first > wanted ? SOME_ARE_LOST : ""), room - 1);
    for (; first < entry_count; first++)
        length = stpcpy(buffer + length, entries[first % KEPT_ENTRIES]) - buffer;
    if (iterator)
        *iterator = entry_count;
    return length;
}

CUresult cuLogsDumpToMemory(CUlogIterator *iterator, char *buffer, size_t *size, unsigned flags)
{
    REQUIRE(buffer && size && *size && !flags);
    *size = WITH_LOCK(&lock, dump(iterator, buffer, *size));
    return CUDA_SUCCESS;
}

CUresult cuLogsDumpToFile(CUlogIterator *iterator, const char *path, unsigned flags)
{
    char text[KEPT_ENTRIES * ENTRY_BYTES];

    REQUIRE(path && !flags);
    FILE *out = fopen(path, "we");
    REQUIRE(out);
    fwrite(text, 1, WITH_LOCK(&lock, dump(iterator, text, sizeof text)), out);
    return ferror(out) | fclose(out) ? CUDA_ERROR_OPERATING_SYSTEM : CUDA_SUCCESS;
}
