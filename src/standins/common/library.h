/* What every stand-in does alike. Statuses are ints here, and zero is success in each library. */
#pragma once

#include "driver/routine.h"

#include <library_types.h>

/* Where a handle's work goes. */
typedef struct {
    CUcontext context;
    CUstream stream;
} Queue;

/* What the program gives a routine for scratch. */
typedef struct {
    const void *address;
    size_t size; /* zero for none */
    bool is_left_alone;
} Workspace;

/* Checks it, and unless it is left alone, leaves its start undefined. */
CUresult use_workspace(const Routine *routine, Workspace workspace);

/* As the runtime does, gives a thread that has no context the first card's. */
CUresult current_context(CUcontext *context);
/* If it waits, the host is then ordered after the routine. */
CUresult queue_submit(Queue queue, RoutineFunction function, const void *arguments, size_t size,
                      bool waits);
/* For where NVIDIA's library frees device memory, which waits for the card. */
void queue_await_card(Queue queue);

/* These give `failure` unless the condition holds, or there is a place for the value. */
#define SET_OR(failure, setting, value, is_valid)                                                  \
    ((is_valid) ? ((setting) = (value), 0) : (failure))
#define ANSWER_OR(failure, place, value) SET_OR(failure, *(place), value, place)
#define VERSION_PART_OR(failure, place, property, major, minor, patch)                             \
    SET_OR(failure, *(place), ((const int[]){major, minor, patch})[property],                      \
           (place) && (unsigned)(property) <= PATCH_LEVEL)

#define TRY_STATUS(...)                                                                            \
    do {                                                                                           \
        __auto_type status_ = (__VA_ARGS__);                                                       \
        if (status_)                                                                               \
            return status_;                                                                        \
    } while (0)

/* A handle with nothing behind it, for a part of a library that the stand-in lacks. Making one does
 * not refuse a program. False for a null place. */
bool make_placeholder(void *place);
