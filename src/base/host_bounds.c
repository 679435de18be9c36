#include "base/host_bounds.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <unwind.h>

typedef struct {
    uintptr_t address, start, end, function;
} FrameSearch;

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *frame, void *argument)
{
    FrameSearch *search = argument;
    uintptr_t boundary = _Unwind_GetCFA(frame);

    if (boundary > search->address) {
        search->end = boundary;
        return _URC_NORMAL_STOP;
    }
    search->start = boundary;
    search->function = _Unwind_GetRegionStart(frame);
    return _URC_NO_REASON;
}

HostFrame host_frame_of(uintptr_t address)
{
    FrameSearch search = {address};

    _Unwind_Backtrace(visit_frame, &search);
    return search.start && search.end ? (HostFrame){search.end, search.function, pthread_self()}
                                      : (HostFrame){0};
}

bool host_frame_has_gone(HostFrame frame, uintptr_t address)
{
    if (!frame.end || !pthread_equal(frame.thread, pthread_self()))
        return false;
    HostFrame now = host_frame_of(address);
    return now.end != frame.end || now.function != frame.function;
}

/* No variable lies in two frames. Zero if the address is in none of this thread's. */
static uint64_t room_in_frame(uintptr_t address)
{
    HostFrame frame = host_frame_of(address);
    return frame.end ? frame.end - address : 0;
}

/* What glibc's malloc keeps before each block. A block in use runs on into its successor's first
 * field, which only a free block needs. */
typedef struct {
    uint64_t size_of_previous, size_and_flags;
} Chunk;

enum { PREVIOUS_IS_IN_USE = 1, IS_MAPPED = 2, CHUNK_FLAGS = 7 };

/* A pointer into the middle of a block has the program's data here, or a sanitizer's red zone. */
__attribute__((no_sanitize("address", "thread"))) static Chunk chunk_at(uintptr_t address)
{
    const volatile Chunk *chunk = (const Chunk *)address;

    return (Chunk){chunk->size_of_previous, chunk->size_and_flags};
}

static uint64_t size_of(Chunk chunk)
{
    return chunk.size_and_flags & ~(uint64_t)CHUNK_FLAGS;
}

static uintptr_t heap_start = UINTPTR_MAX;

static void find_heap(void)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    char line[256];

    if (!maps)
        return;
    while (heap_start == UINTPTR_MAX && fgets(line, sizeof line, maps))
        if (strstr(line, " [heap]\n"))
            heap_start = strtoull(line, NULL, 16);
    fclose(maps);
}

/* Data may look like a header. Only the chain of sizes from the heap's start proves it one. */
static bool chain_reaches(uintptr_t wanted)
{
    for (uintptr_t at = heap_start; at < wanted;) {
        uint64_t size = size_of(chunk_at(at));
        if (!size || size % sizeof(Chunk) || size > wanted - at)
            return false;
        at += size;
    }
    return true;
}

/* The chain is long, so it is followed only for a block that seems to be overrun. */
static uint64_t room_in_small_block(uintptr_t address, uint64_t wanted)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    uintptr_t start = address - sizeof(Chunk), heap_end = (uintptr_t)sbrk(0);

    pthread_once(&once, find_heap);
    if (address % sizeof(Chunk) || start < heap_start || address >= heap_end)
        return 0;
    /* The page before may be one that the program has made unreadable. */
    if (address % getpagesize() == 0)
        return 0;
    uint64_t size = size_of(chunk_at(start)), room = size - sizeof(uint64_t);
    bool seems_overrun = size && size % sizeof(Chunk) == 0 && room < wanted &&
                         size <= heap_end - address &&
                         chunk_at(start + size).size_and_flags & PREVIOUS_IS_IN_USE;
    return seems_overrun && chain_reaches(start) ? room : 0;
}

/* A large block has pages of its own, and its header opens the first. No chain leads to it, so all
 * of the header must fit. */
static uint64_t room_in_large_block(uintptr_t address)
{
    enum { SMALLEST = 128 << 10 };
    uint64_t page = getpagesize();

    if (address % page != sizeof(Chunk))
        return 0;
    Chunk chunk = chunk_at(address - sizeof(Chunk));
    bool is_header = !chunk.size_of_previous && chunk.size_and_flags % page == IS_MAPPED &&
                     size_of(chunk) >= SMALLEST;
    return is_header ? size_of(chunk) - sizeof(Chunk) : 0;
}

Overrun host_overrun(uintptr_t address, uint64_t size, uint64_t *room)
{
    if (address > (uintptr_t)__builtin_frame_address(0) && (*room = room_in_frame(address)))
        return *room < size ? OVERRUNS_STACK_FRAME : OVERRUNS_NOTHING;
    *room = room_in_small_block(address, size);
    if (!*room)
        *room = room_in_large_block(address);
    return *room && *room < size ? OVERRUNS_HEAP_BLOCK : OVERRUNS_NOTHING;
}
