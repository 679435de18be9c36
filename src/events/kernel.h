/* What the virtual GPU tells its observers. An event covers a warp. */
#pragma once

#include "base/geometry.h"
#include "base/origin.h"
#include "device/card.h"
#include "events/async.h"
#include "events/pages.h"
#include "ptx/ir.h"

typedef enum {
    MEMORY_DEVICE,
    MEMORY_VARIABLE, /* __device__ */
    MEMORY_CONSTANT,
    MEMORY_HEAP,  /* from malloc() in a kernel */
    MEMORY_ARRAY, /* behind a CUDA array */
    MEMORY_MANAGED,
    MEMORY_PINNED,
    MEMORY_REGISTERED,
    MEMORY_ARGUMENTS, /* of launches from a kernel */
    MEMORY_CONDITION, /* the value of a graph's conditional handle */
    MEMORY_IMPORTED,  /* another process's, by its IPC handle */
    MEMORY_RESERVED,  /* addresses, with `pages` */
    MEMORY_PHYSICAL,  /* for those; it has no address, so it is only ever a leak */
} MemoryKind;

enum { SHADOW_DEFINEDNESS, SHADOW_RACES, SHADOW_STREAMS, SHADOW_COUNT };

/* The record stays readable for ever, but long after it is freed it may describe another block. */
typedef struct Allocation {
    uint64_t address, size;
    uint64_t usable; /* the size, or zero once freed */
    uint8_t *data;
    uint64_t span_start, span_end; /* the addresses set aside for it, with its red zones */
    MemoryKind kind;
    int device;
    unsigned flags; /* as the program gave them */
    bool is_registered_read_only, syncs_memory_operations;
    bool keeps_protection; /* registered pages that may not be ordinary, writable ones */
    bool is_imported;
    /* It is a tensor's. Without Heddle it would be a block of PyTorch's cache, which only the
     * stream that allocated it takes again. That stream's id is zero if a graph has the block. */
    bool is_cached;
    uint64_t cache_stream;
    Page *pages;
    uint64_t serial;           /* rises with each allocation */
    uint64_t pitch, row_bytes; /* zero unless it is pitched */
    const char *name;          /* of a variable, mangled */
    const HostStack *made_at, *freed_at;
    const SourceLine *made_in_kernel, *freed_in_kernel;
    uint64_t shared_with; /* a bit for each other device that may use it without peer access */
    void *owner;          /* the context that made it, if the host did; or a rerun's GPU */
    void *segment;        /* the driver's, if other processes may use it */
    void *shadow[SHADOW_COUNT]; /* owned by the observers */
} Allocation;

/* A card starts an allocation of more than half of this at a multiple of it. */
enum { LARGE_ALIGNMENT = 2 << 20 };

static inline bool allocation_holds(const Allocation *allocation, uint64_t address, uint64_t size)
{
    return size <= allocation->usable && address - allocation->address <= allocation->usable - size;
}

/* Null unless it is a reservation. It must hold the address. */
static inline const Page *page_at(const Allocation *allocation, uint64_t address)
{
    return allocation->pages ? &allocation->pages[(address - allocation->address) >> PAGE_SHIFT]
                             : NULL;
}

static inline bool lives_on_host(const Allocation *allocation)
{
    return allocation->kind == MEMORY_PINNED || allocation->kind == MEMORY_REGISTERED;
}

static inline bool is_read_only(const Allocation *allocation)
{
    return allocation->kind == MEMORY_CONSTANT || allocation->is_registered_read_only;
}

static inline bool host_can_use(const Allocation *allocation)
{
    return allocation->kind == MEMORY_MANAGED || lives_on_host(allocation);
}

/* Whether the calls that free memory of this kind can free it. */
static inline bool is_freed_as(const Allocation *allocation, MemoryKind kind)
{
    return !allocation->name && (allocation->kind == kind ||
                                 (kind == MEMORY_DEVICE && allocation->kind == MEMORY_MANAGED));
}

/* Where an operand's lanes are. Odd ones are constants; even ones are offsets, below the kernel's
 * `register_bytes`, among the warp's registers. */
typedef uint32_t Ref;

/* An instruction's place in a kernel. */
typedef struct {
    uint32_t index;
    const PtxInsn *origin;
    const PtxFunction *function;
    Ref guard;
    const Ref *dst, *src; /* one for each of the origin's operands */
    bool is_supported;
} Site;

typedef struct {
    const char *name; /* mangled; null for dynamic shared memory */
    uint32_t offset, size;
} SharedObject;

/* The shared variable that marks a kernel as one that needs lockstep. */
#define LOCKSTEP_MODE_NAME "__nvptx_uni"

enum { NOTES_ROLES, NOTES_POINTERS, NOTES_REGISTERS, NOTES_COUNTERS, NOTES_COUNT };

typedef struct {
    const PtxFunction *function;
    const Site *sites;
    uint32_t site_count;
    uint32_t register_bytes;
    uint32_t static_shared_bytes;
    const SharedObject *shared; /* the first is the dynamic shared memory, with no size */
    uint32_t shared_count;
    bool communicates;  /* it has a strong instruction */
    bool reaches_peers; /* it may use the shared memory of other blocks in its cluster */
    bool has_barriers, has_warpgroup_products;
    bool rounds_on_tensor_cores; /* so its bits depend on the generation */
    bool tries_to_cancel;        /* the launch of another block, to take over its work */
    bool calls_runtime;
    bool needs_lockstep; /* its lanes repeat one thread's work, and count on staying together */
    void *_Atomic notes[NOTES_COUNT]; /* what observers work out once; each is given to free() */
} Kernel;

typedef enum { ACCESS_LOAD, ACCESS_STORE, ACCESS_ATOMIC } AccessKind;

/* Lanes at even steps. It starts where lane 0 would be, which need not be among them. */
typedef struct {
    int64_t start;
    uint32_t stride;
} LaneRange;

enum { LONGEST_STRIDE = 1 << 24 };

static inline uint32_t range_offset(LaneRange range, unsigned lane)
{
    return (uint32_t)range.start + lane * range.stride;
}

/* The lanes of one instruction that touch one allocation, or shared or local memory. It is told
 * before it happens, and only if it is within bounds. */
typedef struct {
    const Site *site;
    uint32_t warp;
    AccessKind kind;
    PtxSpace space; /* global, shared, local or param. Constants are allocations, so global. */
    uint32_t bytes; /* for each lane, and its alignment */
    Mask active;
    bool continues;  /* other lanes of this instruction have been told already */
    bool contiguous; /* each active lane's offset is that of lane 0, plus `bytes` a lane */
    bool is_range;   /* then `range` says all that `offsets` does, and checkers work from it */
    LaneRange range;
    Allocation *allocation;
    const SharedObject *object;  /* of the first lane, in shared memory */
    uint8_t owner;               /* the rank in the cluster of the block that has that memory */
    const AsyncOperation *async; /* null for the thread's own access */
    uint64_t base;               /* from the start of the allocation; zero elsewhere */
    uint8_t *data; /* the bytes at `base`: of the block's shared memory, or of the warp's stacks */
    const uint8_t *stored; /* what a store writes: `bytes` for each of the 32 lanes */
    /* Likewise what it overwrites, if it is told late; `data` has then moved on. */
    const uint8_t *replaced;
    uint8_t *const *banks; /* the warp's operands */
    /* For `wmma`, the fragment's first element that moves; for `tld4`, the result; for `wgmma`, the
     * piece of lane 0, where B's follow MOST_OPERAND_PIECES of A's. */
    uint32_t part;
    _Alignas(64) uint32_t offsets[WARP_SIZE]; /* from `base`; unspecified for inactive lanes */
} Access;

static inline uint32_t lane_offset(const Access *access, unsigned lane)
{
    return access->is_range ? range_offset(access->range, lane) : access->offsets[lane];
}

/* What a lane's store overwrites. */
static inline const uint8_t *replaced_bytes(const Access *access, unsigned lane)
{
    return access->replaced ? access->replaced + (size_t)lane * access->bytes
                            : access->data + lane_offset(access, lane);
}

/* In its block, the thread that a lane of the access belongs to. */
static inline uint32_t access_thread(const Access *access, unsigned lane)
{
    return access->warp * WARP_SIZE + (access->async ? first_lane(access->async->issuers) : lane);
}

typedef enum {
    SYNC_ARRIVE,     /* `lanes` reach barrier `id` */
    SYNC_RELEASE,    /* barrier `id` opens; `lanes` is the set of warps that arrived */
    SYNC_COLLECTIVE, /* `lanes` run a warp-wide instruction together; `id` is the mask they name */
    SYNC_FENCE,
    SYNC_EXIT,
    SYNC_PROXY_FENCE,      /* one that acquires a tensor map has its `address` */
    SYNC_TENSOR_MAP_USED,  /* a copy has read the one at `address` */
    SYNC_CLUSTER_ARRIVE,   /* the cluster's barrier */
    SYNC_CLUSTER_COMPLETE, /* all have arrived, or left */
    SYNC_CLUSTER_PASS,
    SYNC_LAUNCH, /* the lane starts other work. An observer may put what comes before that in `past`
                  */
    SYNC_GRID_DEPENDENCY, /* the lanes wait for the kernel before, or let the next one start */
    /* Groups of bulk copies, or of `wgmma`; the site says which. */
    SYNC_GROUP_COMMIT,
    SYNC_GROUP_WAIT, /* for all but the `id` latest */
    /* cp.async copies at once, as a global load and a shared store. These say when it may be used.
     */
    SYNC_COPIES_COMMIT,
    SYNC_COPIES_WAIT,   /* for all but the `id` latest groups */
    SYNC_COPIES_ARRIVE, /* the lanes' copies so far count towards mbarrier `id` */
    /* An mbarrier's `id` is its offset in the shared memory of `owner`. */
    SYNC_MBARRIER_BYTES, /* the lanes announce some, or some of theirs land */
    SYNC_MBARRIER_ARRIVE,
    SYNC_MBARRIER_COMPLETE, /* its phase ends */
    SYNC_MBARRIER_PASS,     /* the lanes' wait succeeds */
} SyncKind;

enum { SYNC_KINDS = SYNC_MBARRIER_PASS + 1 };

typedef struct {
    SyncKind kind;
    const Site *site; /* null when a barrier opens, be it the cluster's */
    uint32_t warp;
    Mask lanes;
    uint32_t id;
    /* For a collective whose lanes are all at one site: the operands, and a way to ask for the warp
     * to be traced, by setting it to true. */
    uint8_t *const *banks;
    bool *wants_trace;
    uint8_t owner;
    union {
        MbarrierState state; /* as the event leaves it */
        uint64_t address;
        VectorClock **past;
    };
} Sync;

/* An instruction that a traced warp is about to run. */
typedef struct {
    const Site *site;
    uint32_t warp;
    Mask running, active; /* before and after the guard */
    uint8_t *const *banks;
} Trace;

typedef enum {
    ODD_UNSET,    /* a register that the function may read before it writes it */
    ODD_NAN,      /* from operands that are numbers */
    ODD_OVERFLOW, /* to an infinity in f16, from finite operands */
    ODD_DIVISION, /* of integers, by zero */
} OddKind;

/* An instruction has just given these lanes a value that is seldom meant. */
typedef struct {
    OddKind kind;
    const Site *site;
    uint32_t warp;
    Mask lanes;
    Ref result;
    uint64_t bits; /* those of the result that hold it */
    uint8_t *const *banks;
} OddValue;

typedef enum {
    /* The access is skipped, and the thread goes on. */
    FAULT_OUT_OF_BOUNDS,
    FAULT_USE_AFTER_FREE,
    FAULT_BAD_FREE,
    FAULT_MASK_OMITS_CALLER,
    FAULT_ABSENT_MEMBER, /* a lane named in a mask waits somewhere else */
    /* The thread stops, and the launch fails. */
    FAULT_WILD_ADDRESS,
    FAULT_OTHER_DEVICE,
    FAULT_READ_ONLY,
    FAULT_DENIED, /* by a page of a reservation */
    FAULT_MISALIGNED,
    FAULT_STACK_OVERFLOW,
    FAULT_BAD_JUMP,
    FAULT_ILLEGAL_INSTRUCTION,
    FAULT_ABSENT_BLOCK,
    /* From here on, a finding needs more than the one thread's access. */
    FAULT_DEADLOCK, /* at barriers */
    FAULT_ENDLESS,  /* a loop. If it waits on memory, `address` is the value that it finds */
    FAULT_INTERRUPTED,
    FAULT_TRAP,
    FAULT_ASSERT,
    FAULT_UNSUPPORTED,
    FAULT_NO_MEMORY,
    FAULT_NONE,
} FaultKind;

_Static_assert(FAULT_ABSENT_MEMBER + 1 == FAULT_WILD_ADDRESS,
               "the faults that fail a launch come after all the others");

static inline bool fails_launch(FaultKind kind)
{
    return kind >= FAULT_WILD_ADDRESS;
}

static inline FaultKind fault_of_misuse(Misuse misuse)
{
    return misuse == MISUSE_ABSENT_BLOCK                                      ? FAULT_ABSENT_BLOCK
           : misuse == MISUSE_BOX_ALIGNMENT || misuse == MISUSE_MAP_ALIGNMENT ? FAULT_MISALIGNED
           : misuse == MISUSE_MAP_SPACE                                       ? FAULT_WILD_ADDRESS
                                        : FAULT_ILLEGAL_INSTRUCTION;
}

enum { MOST_CALLERS = 24 };

#define FARTHEST_UNKNOWN INT64_MAX

/* All the faults of one kind at one site, reached by the same calls, told through the first thread
 * to have one. */
typedef struct {
    FaultKind kind;
    const Site *site;
    uint64_t count;
    uint64_t block;
    uint32_t thread;

    AccessKind access;
    PtxSpace space;
    uint32_t bytes;
    uint64_t address;
    Misuse misuse;            /* if it has one, `address` is the number that was wrong */
    bool near_device;         /* the address is in the range that allocations come from */
    int64_t offset, farthest; /* from the start of the object: this thread's, and the greatest */
    Allocation object; /* as it was then. Shared and local objects have only a size and name. */
    const Site *callers[MOST_CALLERS]; /* innermost first, each once; then nulls */
} Fault;

static inline bool is_same_object(const Fault *a, const Fault *b)
{
    return a->space == b->space && a->object.serial == b->object.serial &&
           a->object.name == b->object.name && a->object.size == b->object.size;
}

typedef struct {
    const Card *card;
    int device;
    const Kernel *kernel;
    Dim3 grid, block;
    Dim3 cluster; /* in blocks; ones in a launch that has none */
    uint32_t cluster_size;
    bool is_cooperative, has_clusters;
    uint32_t dynamic_shared_bytes;
    uint32_t shared_bytes;          /* static and dynamic */
    uint32_t stack_bytes;           /* for each thread */
    uint32_t warp_count;            /* in a block */
    size_t stack_limit, heap_limit; /* the context's */
    uint64_t peers;                 /* a bit for each other device whose memory it may use */
    const uint8_t *parameters;
    Allocation *(*allocation_near)(uint64_t address); /* null if there is none */
    void (*each_allocation)(void (*visit)(void *context, Allocation *allocation), void *context);
    bool has_registered_memory; /* the process has */
    Origin origin;
    uint64_t serial;
    uint64_t number;     /* among its kernel's launches, from one */
    bool is_left_out;    /* of the check or the profile, as the user asked */
    const Fault *faults; /* once it has ended, in the order of their sites */
    size_t fault_count;
    /* After an endless loop. */
    uint64_t unstarted_blocks, most_resident_blocks;
    bool outlives_host;
} LaunchInfo;

/* The index of a block's cluster, in the grid of clusters. */
static inline uint64_t cluster_of(const LaunchInfo *launch, uint64_t block)
{
    return launch->cluster_size == 1
               ? block
               : index_in(divided(launch->grid, launch->cluster),
                          divided(position_in(launch->grid, block), launch->cluster));
}

static inline uint64_t block_in_cluster(const LaunchInfo *launch, uint64_t cluster, unsigned rank)
{
    Dim3 size = launch->cluster, inside = position_in(size, rank);
    Dim3 corner = position_in(divided(launch->grid, size), cluster);

    return index_in(launch->grid, (Dim3){corner.x * size.x + inside.x, corner.y * size.y + inside.y,
                                         corner.z * size.z + inside.z});
}

/* A call of printf(), in words that outlast its launch. */
typedef struct {
    const char *kernel; /* mangled */
    const SourceLine *line;
    int ptx_line;
    const HostStack *launched_at;
} Printer;
