/* What kernels have printed and the host has not yet been shown. */
#include "driver/core/machine.h"

#include <stdlib.h>

/* A program that never waits sees its output early, where a card would lose it. */
enum { MOST_KEPT_BYTES = 64 << 20 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static FILE *_Atomic kept;
static char *bytes;
static size_t size;

void printed_keep(void *context, Slice text)
{
    pthread_mutex_lock(&lock);
    if (!kept)
        kept = open_memstream(&bytes, &size);
    bool fits = kept && ftell(kept) + text.length <= MOST_KEPT_BYTES &&
                fwrite(text.start, 1, text.length, kept) == text.length;
    pthread_mutex_unlock(&lock);
    if (!fits) {
        printed_flush();
        fwrite(text.start, 1, text.length, stdout);
    }
}

__attribute__((destructor)) void printed_flush(void)
{
    if (!kept)
        return;
    pthread_mutex_lock(&lock);
    if (kept) {
        fclose(kept);
        fwrite(bytes, 1, size, stdout);
        fflush(stdout);
        free(bytes);
        kept = NULL;
    }
    pthread_mutex_unlock(&lock);
}

void printed_forget(void)
{
    kept = NULL;
}
