#include "vm/schedule/stall.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/random.h"
#include "vm/vm.h"

#include <dirent.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A signal handler or another process may yet write, so they get a while to do it. */
#define GRACE_NS (4 * (uint64_t)NS_PER_SECOND)
enum { BETWEEN_LOOKS_NS = 50 * NS_PER_MS };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static StallMember *members;
static uint64_t round_number = 1, looked_ns;
static uint64_t sleep_seen; /* at the start of this round, or zero */
static _Atomic bool host_has_ended;
static _Atomic int workers;

void stall_count_workers(int change)
{
    workers += change;
}

void launches_expect_no_release(void)
{
    host_has_ended = true;
}

bool launches_outlive_host(void)
{
    return host_has_ended;
}

static void start_round(uint64_t sleep)
{
    round_number++;
    sleep_seen = sleep;
}

static bool is_member(pid_t thread)
{
    const StallMember *member = members;

    while (member && member->thread != thread)
        member = member->next;
    return member;
}

/* The line is the call's number and then its arguments, of which the fourth is a futex's limit. */
static bool is_endless_wait(char *line)
{
    uint64_t words[5];

    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = strtoull(line, &line, 0);
    uint64_t operation = words[2] & FUTEX_CMD_MASK;
    return words[0] == SYS_futex && (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET) &&
           !words[4];
}

/* How often the thread has gone to sleep, or zero unless it sleeps until another wakes it. */
static uint64_t sleep_of(const char *thread)
{
    static const char field[] = "\nvoluntary_ctxt_switches:";
    Blob call = {0}, status = {0};
    Error error;
    bool sleeps =
        file_read(path_format("/proc/self/task/%s/syscall", thread).text, &call, &error) &&
        is_endless_wait(call.bytes) &&
        file_read(path_format("/proc/self/task/%s/status", thread).text, &status, &error);
    const char *found = sleeps ? strstr(status.bytes, field) : NULL;
    uint64_t count = found ? strtoull(found + strlen(field), NULL, 10) + 1 : 0;

    free(call.bytes);
    free(status.bytes);
    return count;
}

/* It changes if any thread wakes, and is zero while one may act of its own accord. */
static uint64_t look_at_threads(void)
{
    DIR *threads = opendir("/proc/self/task");
    uint64_t sleep = threads != NULL;

    for (const struct dirent *entry; sleep && (entry = readdir(threads));) {
        pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
        if (!thread || is_member(thread))
            continue;
        uint64_t count = sleep_of(entry->d_name);
        sleep ^= count << 32 | (uint32_t)thread;
        sleep = count ? random_next(&sleep) : 0;
    }
    if (threads)
        closedir(threads);
    return sleep;
}

static bool all_have_proved(void)
{
    for (const StallMember *member = members; member; member = member->next)
        if (member->round != round_number || !member->has_proved)
            return false;
    return true;
}

static bool all_workers_are_stuck(void)
{
    int stuck = 0;

    for (const StallMember *member = members; member; member = member->next)
        stuck += member->has_blocks;
    return stuck == workers && all_have_proved();
}

static bool is_final(const StallMember *member)
{
    uint64_t now = clock_ns();

    if (host_has_ended)
        return all_workers_are_stuck();
    if (now < member->joined_ns + GRACE_NS || now < looked_ns + BETWEEN_LOOKS_NS ||
        !all_have_proved())
        return false;
    uint64_t sleep = look_at_threads();
    if (sleep && sleep == sleep_seen)
        return true;
    looked_ns = now;
    start_round(sleep);
    return false;
}

bool stall_is_final(StallMember *member, unsigned period)
{
    pthread_mutex_lock(&lock);
    if (!member->thread) {
        *member =
            (StallMember){gettid(), .has_blocks = period, .joined_ns = clock_ns(), .next = members};
        members = member;
        start_round(0);
    }
    if (member->round != round_number) {
        member->round = round_number;
        member->turns = 0;
    }
    /* A value that is loaded in one period decides what is done by the end of the next. */
    member->has_proved = member->turns++ >= 2 * period;
    bool found = period && is_final(member);
    pthread_mutex_unlock(&lock);
    return found;
}

void stall_leave(StallMember *member)
{
    if (!member->thread)
        return;
    pthread_mutex_lock(&lock);
    StallMember **link = &members;
    while (*link != member)
        link = &(*link)->next;
    *link = member->next;
    *member = (StallMember){0};
    start_round(0);
    pthread_mutex_unlock(&lock);
}
