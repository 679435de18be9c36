/* Launches from kernels.
 *
 * A kernel's calls only leave commands. These run, in the order that they were made, when it has
 * ended or waits; and each with all that it starts in turn. That is one of the schedules that CUDA
 * allows, and the checkers judge by the order that it promises: see events/nesting.h. */
#pragma once

#include "base/growth.h"
#include "base/map.h"
#include "driver/code/launch.h"
#include "driver/code/library.h"
#include "events/nesting.h"

#include <driver_types.h>

/* What a stream's next work, or an event, comes after. */
typedef struct {
    VectorClock *ended, *past; /* see Nesting */
} Position;

/* One of a grid's streams or events. */
typedef struct {
    Position position;
    enum { OBJECT_DESTROYED, OBJECT_STREAM, OBJECT_EVENT } kind;
} Object;

typedef struct {
    Work *work;        /* which it owns; or if null, `to` comes to follow `from` */
    Object *to, *from; /* for work, `to` is its stream, or null if it has none */
    bool replaces;     /* `to` forgets what it followed before, as an event does */
    VectorClock *past;
} Command;

typedef struct {
    Command *items;
    size_t count, capacity, next;
} Commands;

typedef struct Family Family;

/* A work of the family, from its start until all that it started has ended too. */
typedef struct Member {
    DeviceRuntime runtime;
    Family *family;
    struct Member *parent;
    Object *stream;
    Work
        *work; /* null once it has ended; and from the start for the first, which the stream owns */
    bool has_ended;
    Nesting nesting;
    VectorClock *ended; /* it, and all that it started, as far as they have */

    /* The rest is under the family's lock. */
    Commands commands, tail;
    Arena arena;
    Map objects;                  /* by handle, or for a default stream by its block or thread */
    Map errors;                   /* each thread's last */
    Map prepared;                 /* the launches that have been given a buffer, by its address */
    VECTOR(Allocation *) buffers; /* for their parameters */
    size_t buffer_used;
} Member;

struct Family {
    Context *context;
    Function *first_kernel;
    Member *current; /* the innermost */
    uint64_t member_count;
    void *shadow;
    pthread_mutex_t lock;
    size_t pending; /* launches that have been asked for, and have not ended */
    bool has_warned;
};

/* As a work's `run`, for a kernel that calls the runtime. */
bool family_run(Work *work, bool nonblocking);

/* calls.c */

uint64_t serve_runtime_call(DeviceRuntime *runtime, RuntimeCall *call);

/* commands.c. These need the family's lock held. */

/* Blames the kernel's line, and returns the error. */
cudaError_t refuse_call(cudaError_t error, const char *cause, const char *fix);
/* Gives a new stream's or event's handle. */
cudaError_t object_create(Member *member, bool is_event, uint64_t *handle);
cudaError_t object_destroy(Member *member, bool is_event, uint64_t handle);
/* Takes the work over, even if it fails. */
cudaError_t command_work(Member *member, const RuntimeCall *call, uint64_t stream, Work *work);
cudaError_t command_event(Member *member, const RuntimeCall *call, uint64_t stream, uint64_t event,
                          bool records);

/* launches.c. So do these. */

/* Zero if memory runs out. */
uint64_t parameter_buffer(Member *member, uint64_t size);
uint64_t prepare_launch(Member *member, const RuntimeCall *call, cudaError_t *error);
cudaError_t launch_child(Member *member, const RuntimeCall *call);
/* The kernel at this address. */
cudaError_t find_child(const Member *member, uint64_t address, Function **function);
/* For what no other work can reach. `what` is such as "argument 2". */
cudaError_t refuse_private_pointer(const RuntimeCall *call, uint64_t value, const char *what);

/* queries.c */

cudaError_t answer_query(const Member *member, RuntimeCall *call);
/* The address of an error's name or meaning on the device. */
uint64_t error_text(cudaError_t error, bool wants_name);

#define ANSWER(call, value)                                                                        \
    (memcpy((call)->answer, &(__typeof__(value)){value}, (call)->answer_bytes = sizeof(value)),    \
     cudaSuccess)

#define TRY_CALL(...)                                                                              \
    do {                                                                                           \
        cudaError_t tried_ = (cudaError_t)(__VA_ARGS__);                                           \
        if (tried_ != cudaSuccess)                                                                 \
            return tried_;                                                                         \
    } while (0)
