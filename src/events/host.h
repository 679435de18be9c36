/* What the driver tells its observers about the host's side. */
#pragma once

#include "base/text.h"
#include "device/occupancy.h"
#include "events/observer.h"
#include "events/operand.h"

/* Bytes inside one allocation; or, with none, pageable memory. */
typedef struct {
    Allocation *allocation;
    uint64_t offset;
} Extent;

static inline Extent extent_at(Allocation *allocation, uint64_t address)
{
    return (Extent){allocation, address - allocation->address};
}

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

/* What one of the host's threads knows to have ended. */
typedef struct {
    uint64_t thread; /* from one, and never used again */
    VectorClock *known;
    VectorClock *awaited; /* all that any thread has waited for */
    bool is_alone;        /* the program has no other, and the card has no work left */
    bool is_function;     /* it is running a stream's host function */
    Moment function;      /* which is this work */
} HostView;

/* The host's own access to memory that a kernel can use too. */
typedef struct HostAccess {
    Extent extent;
    uint64_t size;
    bool writes;
    const HostView *view;
    const HostStack *(*stack)(const struct HostAccess *access); /* dear, so only on demand */
} HostAccess;

typedef enum {
    GUARD_NOT_OURS,
    GUARD_LIFTED,
    GUARD_LIFTED_FOR_A_STEP, /* it wants host_left() after one instruction */
} GuardAnswer;

/* A copy, a fill, or one word that a stream writes or waits for. It is told before it happens. */
typedef struct {
    const Origin *origin;
    Extent to, from;
    uint64_t size;
    /* The bytes to be written, which repeat after `period`. Null if they are there already. */
    const uint8_t *source;
    uint64_t period;
    enum { TRANSFER_COPY, TRANSFER_FILL, TRANSFER_SIGNAL, TRANSFER_WAIT } kind;
    OperandFlow *flow; /* if a library's routine is fetching an operand or storing a result */
} Transfer;

/* What an allocator says, through NVTX, about a slab that it carves into blocks. */
typedef struct {
    enum {
        SLAB_OPENS,
        SLAB_EMPTIES, /* these two, and a block's end, give no size */
        SLAB_CLOSES,
        BLOCK_BEGINS,
        BLOCK_RESIZES,
        BLOCK_ENDS,
        BLOCK_IS_WRITTEN,
    } kind;
    uint64_t address, size;
    Allocation *allocation; /* that holds it */
    uint64_t number;        /* of this annotation, from one; see Origin */
    bool is_card_idle;
} Annotation;

/* Any callback may be null, and any thread may call it. `call` is the API function that the
 * program is in. */
typedef struct {
    /* It protects the host's view of pinned and managed memory, so kernels need a view of their
     * own. */
    bool guards_host_pages;

    /* Calls */

    /* A launch with `<<<>>>` cannot return its error. Calls that return one kernel's fault share a
     * `sticky_error`, which is zero for any other. */
    void (*call_failed)(const char *call, const char *error_name, bool is_launch,
                        uint64_t sticky_error);
    /* This thread has asked for its last error. */
    void (*error_read)(void);
    /* A stand-in, the maker of tensor maps or the mapper of memory refuses a call's arguments. */
    void (*library_call_refused)(const char *call, const char *cause, const char *fix);
    /* A graph's copy is about to use a variable whose function has returned. */
    void (*frame_has_gone)(const Origin *copy, bool is_written);
    /* A stand-in's routine cannot use an operand. The allocation is null if there is none. */
    void (*operand_refused)(const Origin *origin, const OperandRange *operand,
                            const Allocation *allocation);
    /* An element of an operand is an index outside its matrix; or with no `value`, is undefined.
     * All three are words. */
    void (*index_refused)(const Origin *origin, const Allocation *allocation, const char *element,
                          const char *value, const char *fix);
    /* What a routine writes shares a byte with another of its operands. Both are in words. */
    void (*operands_overlap)(const Origin *origin, const char *written, const char *other,
                             Extent first);

    /* Launches */

    void (*launch_refused)(const char *symbol, const Verdict *verdict);
    /* Its registers are known only in the profile mode. */
    void (*launch_accepted)(const Kernel *kernel, const KernelNeeds *needs);

    /* It is about to start. True leaves it out of the check. */
    bool (*leaves_out)(const Kernel *kernel);

    /* A kernel launches another while as many as the limit have not ended. It is refused if that
     * is so on any schedule. */
    void (*too_many_pending)(size_t limit, bool is_refused);
    /* All that a launch from the host started has ended. See Nesting for the shadow. */
    void (*family_ended)(void *shadow);

    /* The program is ending, and has not waited since a kernel printed. */
    void (*output_unseen)(const Printer *first);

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

    /* The work must wait its turn, and will then use these bytes; or for a kernel, may. */
    void (*foreseen)(const Origin *origin, Extent extent, uint64_t size, AccessKind kind,
                     bool is_certain);
    /* Heddle reaches registered memory by the host's own addresses, until host_left(). */
    void (*will_reach)(Extent extent, uint64_t size);
    void (*transferring)(const Transfer *transfer);
    /* A copy that the program asked for has moved so many bytes, in however many rows. */
    void (*copied)(const Allocation *to, const Allocation *from, uint64_t size);
    /* A stand-in has done a library's work on the CPU, with no kernel. */
    void (*routine_ran)(const Origin *origin);
    /* The work leaves these bytes undefined. */
    void (*spoiled)(const Origin *origin, Extent extent, uint64_t size);
    /* A library's routine uses what only one work at a time may. The words follow "both use". */
    void (*resource_used)(const Origin *origin, uint64_t id, const char *what, const char *fix);
    /* A stream allocates it, which must come before every use; or frees it, which must come after.
     */
    void (*allocated_in_order)(const Origin *origin, Allocation *allocation);
    void (*freed_in_order)(const Origin *origin, Allocation *allocation);

    /* Order */

    /* This thread has learnt that more work has ended. */
    void (*host_reached)(const HostView *view);
    void (*host_thread_ended)(uint64_t thread);
    void (*host_function_ended)(const Origin *origin, const HostView *view);

    /* The lives of allocations */

    /* Nothing has used it yet, so an observer may mark its bytes. */
    void (*allocated)(Allocation *allocation);
    /* The call frees memory of this kind. The allocation is the one at or near the address, if any.
     */
    void (*free_refused)(const char *call, MemoryKind kind, uint64_t address,
                         const Allocation *allocation);
    void (*array_free_refused)(const char *call);
    /* A pool's block is not out: it was freed there, or for null its graph has not been launched.
     */
    void (*pool_free_refused)(const Allocation *allocation, const HostStack *freed_at);
    /* The program frees a buffer that another process has open. */
    void (*freed_under_guest)(const Allocation *allocation, const HostStack *at);
    /* These bytes are now also those of other addresses, or processes, which all have this much
     * memory in common for a shadow. It starts as zeros, and is null when they are unmapped. The
     * first to share them gives them its contents. */
    void (*shared)(Extent extent, uint64_t size, uint8_t *shadow, bool is_first);
    /* A copy, a fill or a routine is refused this byte of a reservation. */
    void (*page_refused)(const Origin *origin, Extent extent, bool is_written);
    void (*will_free)(Allocation *allocation);
    void (*annotated)(const Annotation *annotation);
    /* An allocator has taken back a block of its own. */
    void (*recycled)(Extent extent, uint64_t size);
    /* The program is ending, and this is still allocated. */
    void (*left_allocated)(const Allocation *allocation);

    /* The host's own accesses, often from a signal handler */

    /* The access has faulted. A step is possible only if `can_step`. */
    GuardAnswer (*lifts_guard)(const HostAccess *access, bool can_step);
    /* A system call has made the access, between will_reach() and host_left(). */
    void (*host_used)(const HostAccess *access);
    /* This thread is done with what it had reached. */
    void (*host_left)(void);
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
