/* What the driver tells its observers about the host's side. */
#pragma once

#include "base/text.h"
#include "device/occupancy.h"
#include "events/kernel.h"
#include "events/operand.h"

/* Bytes inside one allocation; or, with none, pageable memory. */
typedef struct {
    Allocation *allocation;
    uint64_t offset;
} Extent;

/* One side of a copy, or the target of a fill. The width and the pitch are in bytes. */
typedef struct {
    const char *call;
    bool is_written;
    uint64_t address, pitch, width, height, depth;
} CopySide;

typedef enum {
    RANGE_PITCH_TOO_NARROW,
    RANGE_NOT_ON_DEVICE,      /* it is null, or is host memory where device memory is needed */
    RANGE_OUTSIDE_ALLOCATION, /* or that has been freed */
} RangeFault;

typedef struct {
    uint64_t address;
    const Allocation *allocation; /* null for pageable memory */
    bool is_called_host;          /* by the copy's direction */
} CopyEnd;

/* Any callback may be null, and any thread may call it. `call` is the API function that the
 * program is in. */
typedef struct {
    /* It protects the host's view of pinned and managed memory, so kernels need a view of their
     * own. */
    bool guards_host_pages;

    /* Calls */

    /* A launch with `<<<>>>` cannot return its error. */
    void (*call_failed)(const char *call, const char *error_name, bool is_launch);
    /* This thread has asked for its last error. */
    void (*error_read)(void);
    /* A stand-in refuses a call's arguments. */
    void (*library_call_refused)(const char *call, const char *cause, const char *fix);
    /* A stand-in's routine cannot use an operand. The allocation is null if there is none. */
    void (*operand_refused)(const Origin *origin, const OperandRange *operand,
                            const Allocation *allocation);

    /* Launches */

    void (*launch_refused)(const char *symbol, const Verdict *verdict);
    /* Its registers are known only in the profile mode. */
    void (*launch_accepted)(const Kernel *kernel, const KernelNeeds *needs);

    /* Copies and fills, when they are asked for */

    void (*range_refused)(const CopySide *side, const Allocation *allocation, RangeFault fault);
    /* The driver finds nothing wrong with a range that reaches over `span` bytes. True refuses it.
     */
    bool (*vetoes_range)(const CopySide *side, const Allocation *allocation, uint64_t span);
    /* This device memory is said to be the host's, and the other side the device's. */
    void (*copy_is_backwards)(const char *call, bool is_destination, const Allocation *allocation);
    /* For any other cause, which is worded to follow the call's name. */
    void (*copy_refused)(const char *call, const Allocation *allocation, Phrase cause, Phrase fix);
    /* The size is zero unless it copies one row. */
    void (*copy_accepted)(const char *call, CopyEnd to, CopyEnd from, uint64_t size);

    /* Work, when its turn comes */

    /* Before a copy or a fill, which reaches registered memory by the host's own addresses. */
    void (*will_transfer)(Extent extent, uint64_t size, AccessKind kind);
    void (*copied)(const Origin *origin, Extent to, Extent from, uint64_t size);
    void (*filled)(const Origin *origin, Extent to, uint64_t size);
    /* Like a fill, but meant to be seen by work that is already running. */
    void (*signalled)(Extent word, uint64_t size);
    /* A stream allocates it, which must come before every use; or frees it, which must come after.
     */
    void (*allocated_in_order)(const Origin *origin, Allocation *allocation);
    void (*freed_in_order)(const Origin *origin, Allocation *allocation);

    /* Order */

    /* From now on, work may run on more than one timeline. */
    void (*streams_exist)(void);
    /* The host, or a host function on a stream, is now ordered after this. */
    void (*host_reached)(const VectorClock *clock);

    /* The lives of allocations */

    /* The call frees memory of this kind. The allocation is the one at or near the address, if any.
     */
    void (*free_refused)(const char *call, MemoryKind kind, uint64_t address,
                         const Allocation *allocation);
    void (*array_free_refused)(const char *call);
    /* A pool's block is not out: it was freed there, or for null its graph has not been launched.
     */
    void (*pool_free_refused)(const Allocation *allocation, const HostStack *freed_at);
    void (*will_free)(Allocation *allocation);
    /* The program is ending, and this is still allocated. */
    void (*left_allocated)(const Allocation *allocation);

    /* The host's own accesses, from a signal handler */

    /* True if the page was this observer's guard, which it has lifted. The stack is null if the
     * access is Heddle's own. */
    bool (*lifts_guard)(Allocation *allocation, uint64_t address, const HostStack *at);
    /* The access faults for good. The verb is "reads", "writes" or "uses". */
    void (*host_faulted)(const Allocation *allocation, uint64_t address, const char *verb,
                         const HostStack *at);
} HostObserver;

/* They subscribe at start-up, before there is any event. The list ends with a null. */
extern const HostObserver *host_observers[MAX_OBSERVERS + 1];

#define FOR_HOST_OBSERVERS(each) for (const HostObserver **each = host_observers; *each; each++)

#define ANNOUNCE(event, ...)                                                                       \
    do {                                                                                           \
        FOR_HOST_OBSERVERS (each_)                                                                 \
            if ((*each_)->event)                                                                   \
                (*each_)->event(__VA_ARGS__);                                                      \
    } while (0)

/* Whether an observer answers true. Those after it are not asked. */
#define ASK(event, ...)                                                                            \
    ({                                                                                             \
        bool answer_ = false;                                                                      \
        FOR_HOST_OBSERVERS (each_)                                                                 \
            answer_ = answer_ || ((*each_)->event && (*each_)->event(__VA_ARGS__));                \
        answer_;                                                                                   \
    })

/* Whether an observer has set this member. */
#define IS_WANTED(member)                                                                          \
    ({                                                                                             \
        bool wanted_ = false;                                                                      \
        FOR_HOST_OBSERVERS (each_)                                                                 \
            wanted_ |= (bool)(*each_)->member;                                                     \
        wanted_;                                                                                   \
    })
