/* Threads that help with launches: one fewer than the cores, or than HEDDLE_THREADS. */
#pragma once

#include <stdbool.h>

typedef struct Job {
    void (*help)(struct Job *job);
    unsigned wanted; /* helpers still to come; the pool's to change once it is offered */
    _Atomic unsigned helping;
    struct Job *next;
} Job;

/* How many threads can work on a launch, its own included. */
unsigned pool_width(void);
void pool_offer(Job *job);
/* No more helpers will start, though some may still be helping. */
void pool_withdraw(Job *job);
/* Waits a short while for the helpers to leave. */
void pool_await(Job *job);

/* A detached thread that takes no signals. */
bool start_quiet_thread(void *(*run)(void *));
