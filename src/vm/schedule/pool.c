#include "vm/schedule/pool.h"

#include "base/clock.h"
#include "base/macros.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>

enum { MAX_WIDTH = 1024, LINGER_NS = 50 * NS_PER_US, AWAIT_NS = 5 * NS_PER_MS };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t offered = PTHREAD_COND_INITIALIZER, left = PTHREAD_COND_INITIALIZER;
static Job *_Atomic jobs;
static unsigned width, started;

/* A forked child has none of the threads. */
static void forget_threads(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    offered = left = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    jobs = NULL;
    started = 0;
}

static void measure_width(void)
{
    const char *chosen = getenv("HEDDLE_THREADS");
    long count = chosen ? strtol(chosen, NULL, 10) : 0;
    cpu_set_t cores;

    if (count <= 0)
        count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
    width = MIN(count, MAX_WIDTH);
    pthread_atfork(NULL, NULL, forget_threads);
}

unsigned pool_width(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, measure_width);
    return width;
}

static void unlist(const Job *job)
{
    if (jobs == job)
        jobs = job->next;
    for (Job *other = jobs; other; other = other->next)
        if (other->next == job)
            other->next = job->next;
}

static void *serve(void *unused)
{
    for (;;) {
        /* Launches come in bursts, and waking from sleep costs more than a small one. */
        for (uint64_t until = clock_ns() + LINGER_NS; !jobs && clock_ns() < until;) {
        }
        pthread_mutex_lock(&lock);
        while (!jobs)
            pthread_cond_wait(&offered, &lock);
        Job *job = jobs;
        if (--job->wanted == 0)
            unlist(job);
        job->helping++;
        pthread_mutex_unlock(&lock);
        job->help(job);
        pthread_mutex_lock(&lock);
        job->helping--;
        pthread_cond_broadcast(&left);
        pthread_mutex_unlock(&lock);
    }
    return NULL;
}

/* The program's signals are for the program's threads. A fault can only go to its own. */
bool start_quiet_thread(void *(*run)(void *))
{
    sigset_t all, before;
    pthread_t thread;

    sigfillset(&all);
    sigdelset(&all, SIGSEGV);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool created = pthread_create(&thread, NULL, run, NULL) == 0;
    if (created) {
        pthread_setname_np(thread, "heddle");
        pthread_detach(thread);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return created;
}

void pool_offer(Job *job)
{
    pthread_mutex_lock(&lock);
    while (started < job->wanted && start_quiet_thread(serve))
        started++;
    job->next = jobs;
    jobs = job;
    pthread_cond_broadcast(&offered);
    pthread_mutex_unlock(&lock);
}

void pool_withdraw(Job *job)
{
    pthread_mutex_lock(&lock);
    unlist(job);
    pthread_mutex_unlock(&lock);
}

void pool_await(Job *job)
{
    uint64_t now = clock_ns(), deadline = now + AWAIT_NS;
    struct timespec until = {(time_t)(deadline / NS_PER_SECOND), (long)(deadline % NS_PER_SECOND)};

    while (job->helping && clock_ns() < now + LINGER_NS) {
    }
    pthread_mutex_lock(&lock);
    if (job->helping)
        pthread_cond_clockwait(&left, &lock, CLOCK_MONOTONIC, &until);
    pthread_mutex_unlock(&lock);
}
