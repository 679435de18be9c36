/* cuRAND's host API for programs on the virtual GPU. */
#pragma once

#include "standins/curand/vendor.h"

#include <pthread.h>

typedef enum { SEED, OFFSET, ORDERING, DIMENSIONS, SETTING_COUNT } Setting;

/* Each has the number of the call that last set it, or zero. */
typedef struct {
    struct {
        uint64_t value, call;
    } of[SETTING_COUNT];
    uint64_t calls;
} Settings;

typedef struct curandGenerator_st {
    curandRngType_t type;
    Queue queue; /* it has no context if it is for the host */
    /* It is given each setting at once, and so judges it. For the host, it also draws. */
    curandGenerator_t eager;
    Settings settings;

    /* A draw may wait in its stream, so it takes the settings of its call to this one. */
    pthread_mutex_t lock;
    curandGenerator_t deferred;
    uint64_t calls_applied;
} Generator;

/* With its lock held. */
curandStatus_t generator_catch_up(Generator *generator, const Settings *settings);
