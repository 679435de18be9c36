#include "findings/outbox.h"

#include "base/file.h"
#include "base/map.h"
#include "base/settings.h"
#include "base/text.h"
#include "findings/finding.h"
#include "findings/json_values.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    _Atomic uint64_t *counter; /* null if it is not on the board */
} Sent;

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static Arena arena;
static Map sent;
static _Atomic bool has_joined;
static char *address;
static Board *board;
static json_int_t process;

void outbox_lock(void)
{
    pthread_mutex_lock(&lock);
}

void outbox_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

/* A child of fork() is another process to the command. */
static void forget(void)
{
    lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    sent = (Map){0};
    has_joined = false;
}

static json_t *command_line(void)
{
    json_t *words = json_array();
    Blob line = {0};

    file_read("/proc/self/cmdline", &line, &(Error){0});
    for (size_t at = 0; at < line.size; at += strlen(line.bytes + at) + 1)
        json_array_append_new(words, json_text(line.bytes + at));
    free(line.bytes);
    return words;
}

static void send_record(json_t *record, bool waits)
{
    char *text = json_dumps(record, JSON_COMPACT);

    if (!text || !channel_send(address, slice_of(text), waits))
        board->has_lost_messages = true;
    free(text);
    json_decref(record);
}

static json_t *record_of(const char *array, json_t *value)
{
    return json_pack("{sI ss so}", "process", process, "in", array, "value", value);
}

static void join(void)
{
    settings_restore();
    if (!address && getenv(SETTING_CHANNEL) && (address = strdup(getenv(SETTING_CHANNEL)))) {
        board = channel_join(address);
        pthread_atfork(NULL, NULL, forget);
    }
    if (board) {
        process = (json_int_t)++board->processes;
        json_t *record = record_of("processes", command_line());
        json_object_set_new(
            record, "runners",
            json_pack("[ss*]", phrase("%d", getpid()).text, getenv(SETTING_TEST_RUNNER)));
        send_record(record, false);
    }
}

Board *outbox_board(void)
{
    if (LIKELY(has_joined))
        return board;
    outbox_lock();
    if (!has_joined)
        join();
    has_joined = true;
    outbox_unlock();
    return board;
}

void outbox_send(const char *array, json_t *value, bool waits)
{
    if (outbox_board())
        send_record(record_of(array, value), waits);
    else
        json_decref(value);
}

json_t *outbox_ask(const char *array, json_t *value)
{
    if (outbox_board())
        return exchange_json(address, record_of(array, value));
    json_decref(value);
    return NULL;
}

bool outbox_recount(const char *key, uint64_t count)
{
    const Sent *known = map_get(&sent, slice_of(key));

    if (known && known->counter)
        *known->counter += count;
    return known;
}

void outbox_send_counted(const char *key, uint64_t count, const char *array, json_t *value)
{
    Sent *known = map_obtain(&arena, &sent, slice_of(key), sizeof *known, &(bool){0});

    if (!outbox_board()) {
        json_decref(value);
        return;
    }
    json_t *record = record_of(array, value);
    uint64_t number = board->counters_taken++;
    if (known && number < board->counter_count) {
        known->counter = &board->counters[number];
        *known->counter = count;
        json_object_set_new(record, "counter", json_integer((json_int_t)number));
    } else {
        board->has_lost_messages = true;
    }
    send_record(record, false);
}

void report_record(const char *array, json_t *value)
{
    outbox_send(array, value, false);
}

/* Returns whether it is new. */
static bool count_text(const char *array, const char *text)
{
    outbox_lock();
    bool is_new = !outbox_recount(text, 1);
    if (is_new)
        outbox_send_counted(text, 1, array, json_text(text));
    outbox_unlock();
    return is_new;
}

void report_failure(const char *format, ...)
{
    va_list arguments;
    char text[4096];

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (count_text("failures", text))
        print_plain(stderr, "heddle: %s\n", text);
}

void count_unchecked(const char *what)
{
    count_text("unchecked", what);
}
