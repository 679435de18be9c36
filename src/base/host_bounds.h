/* Whether a range of ordinary host memory runs past the object that it starts in. Nothing watches
 * the program's malloc, so only some ends are known; where one is not, the answer is no. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum { OVERRUNS_NOTHING, OVERRUNS_STACK_FRAME, OVERRUNS_HEAP_BLOCK } Overrun;

/* The range's first byte must be readable. `room` gets the most bytes that the object can hold from
 * there on, padding included. */
Overrun host_overrun(uintptr_t address, uint64_t size, uint64_t *room);

/* A call that is under way on some thread. The zero value is none. */
typedef struct {
    uintptr_t end, function;
    pthread_t thread;
} HostFrame;

/* The call on this thread whose variables hold the address. */
HostFrame host_frame_of(uintptr_t address);
/* Only the frame's own thread can tell. */
bool host_frame_has_gone(HostFrame frame, uintptr_t address);
