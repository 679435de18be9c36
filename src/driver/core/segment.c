#include "driver/core/segment.h"

#include "base/address_space.h"
#include "base/file.h"
#include "findings/failure.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

#define MAGIC UINT64_C(0x31656c64646548) /* "Heddle1" */

static size_t file_bytes(size_t size)
{
    return LARGEST_PAGE + 2 * ROUND_UP(size, LARGEST_PAGE);
}

static CUresult refuse_for_host(void)
{
    if (errno == ENOMEM)
        return CUDA_ERROR_OUT_OF_MEMORY;
    report_failure("%s cannot share memory: %m", call_name("a call"));
    return CUDA_ERROR_OPERATING_SYSTEM;
}

/* Takes the file over, even if it fails. */
static CUresult map(int file, size_t size, Segment **made)
{
    uint8_t *start =
        mmap(NULL, file_bytes(size), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, file, 0);

    if (start != MAP_FAILED && (*made = malloc(sizeof **made))) {
        madvise(start, file_bytes(size), MADV_DONTDUMP);
        **made = (Segment){(SegmentHeader *)start, start + LARGEST_PAGE,
                           start + LARGEST_PAGE + ROUND_UP(size, LARGEST_PAGE), file, 1};
        return CUDA_SUCCESS;
    }
    if (start != MAP_FAILED)
        munmap(start, file_bytes(size));
    close(file);
    return CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult segment_create(SegmentKind kind, size_t size, bool may_be_exported, Segment **made)
{
    SegmentHeader header = {MAGIC, .size = size, kind, machine.mode};
    int file = memfd_create("heddle", MFD_CLOEXEC);

    if (file < 0 || ftruncate(file, (off_t)file_bytes(size)) != 0 ||
        getrandom(&header.id, sizeof header.id, 0) < 0) {
        CUresult result = refuse_for_host();
        close(file);
        return result;
    }
    TRY(map(file, size, made));
    *(*made)->header = header;
    /* A process may have few files open, and many segments. */
    if (!may_be_exported) {
        close(file);
        (*made)->file = -1;
    }
    return CUDA_SUCCESS;
}

/* Takes the file over, even if it fails. An id of zero fits any. */
static CUresult adopt(int file, SegmentKind kind, uint64_t id, Segment **made)
{
    SegmentHeader header;
    bool fits = pread(file, &header, sizeof header, 0) == sizeof header && header.magic == MAGIC &&
                header.kind == kind && (!id || header.id == id);

    if (fits && header.mode == machine.mode) {
        if (kind != SEGMENT_POOL)
            count_unchecked("buffers and events from other processes, with whose accesses no race "
                            "was looked for");
        TRY(map(file, header.size, made));
        (*made)->is_foreign = true;
        return CUDA_SUCCESS;
    }
    close(file);
    return fits ? heddle_unsupported("sharing between processes under different commands")
                : CUDA_ERROR_INVALID_VALUE;
}

CUresult segment_import(int file, SegmentKind kind, Segment **made)
{
    int own = fcntl(file, F_DUPFD_CLOEXEC, 0);

    if (own < 0)
        return errno == EBADF ? CUDA_ERROR_UNKNOWN : refuse_for_host();
    return adopt(own, kind, 0, made);
}

CUresult segment_redeem(Ticket ticket, SegmentKind kind, Segment **made)
{
    Path path = path_format("/proc/%d/fd/%d", ticket.process, ticket.file);
    char target[sizeof "/memfd:heddle"] = "";

    /* Its number may have gone to another file, which it could do harm to open. */
    REQUIRE(ticket.id && ticket.process > 0);
    if (readlink(path.text, target, sizeof target - 1) < 0 && errno == EACCES)
        return refuse_for_host();
    REQUIRE(strcmp(target, "/memfd:heddle") == 0);
    int file = open(path.text, O_RDWR | O_CLOEXEC);
    if (file < 0)
        return errno == ENOENT ? CUDA_ERROR_INVALID_VALUE : refuse_for_host();
    flock(file, LOCK_SH);
    return adopt(file, kind, ticket.id, made);
}

void segment_let_go(Segment *segment)
{
    if (!segment || --segment->holders)
        return;
    munmap(segment->header, file_bytes(segment->header->size));
    if (segment->file >= 0) {
        flock(segment->file, LOCK_UN);
        close(segment->file);
    }
    free(segment);
}

void segment_write_ticket(const Segment *segment, void *handle)
{
    Ticket ticket = {segment->header->id, getpid(), segment->file};

    memcpy(memset(handle, 0, CU_IPC_HANDLE_SIZE), &ticket, sizeof ticket);
}

Ticket ticket_in(const void *handle)
{
    Ticket ticket;

    memcpy(&ticket, handle, sizeof ticket);
    return ticket;
}

CUresult segment_export(const Segment *segment, int *file)
{
    return (*file = dup(segment->file)) < 0 ? refuse_for_host() : CUDA_SUCCESS;
}

bool segment_has_guests(const Segment *segment)
{
    return flock(segment->file, LOCK_EX | LOCK_NB) != 0 || flock(segment->file, LOCK_UN) != 0;
}

CUresult segment_device(const Segment *segment, int *device)
{
    for (*device = 0; *device < machine.device_count; ++*device)
        if (machine.cards[*device] == segment->header->card)
            return CUDA_SUCCESS;
    return CUDA_ERROR_INVALID_DEVICE;
}
