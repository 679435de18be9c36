/* cuRAND's host API for programs on the virtual GPU. */
#pragma once

#include "standins/curand/vendor.h"

#include <pthread.h>

typedef struct curandGenerator_st {
    curandRngType_t type;
    Queue queue; /* it has no context if it is for the host */
    unsigned dimensions;
    bool has_drawn; /* for the card */
    /* A graph may draw from it, so its draws wait for their turns, and it is never freed. */
    bool is_in_graph;
    pthread_mutex_t lock;
    curandGenerator_t vendors; /* null once it is destroyed */
} Generator;

/* Calls one of NVIDIA's functions on the generator that stands behind this one. */
#define BEHIND(generator, function, ...)                                                           \
    ((generator)                                                                                   \
         ? WITH_LOCK(&(generator)->lock, VENDOR(function, (generator)->vendors, ##__VA_ARGS__))    \
         : CURAND_STATUS_NOT_INITIALIZED)
