/* Calls that hand the kernel a buffer. It fails them on a guarded page, instead of faulting. */
#undef _FORTIFY_SOURCE /* whose inline versions of these would clash */
#include "loader/host/host.h"

#include <stdio.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#undef fread_unlocked
#undef fwrite_unlocked

static bool will_pass(const struct iovec *parts, size_t count)
{
    const HostHooks *installed = hooks;
    bool is_watched = false;

    for (size_t i = 0; installed && parts && i < count; i++)
        is_watched |= installed->will_pass((uintptr_t)parts[i].iov_base, parts[i].iov_len);
    return is_watched;
}

static void passed(const struct iovec *parts, size_t count, ssize_t bytes, bool is_written)
{
    for (size_t i = 0; bytes > 0 && i < count; i++) {
        size_t used = parts[i].iov_len < (size_t)bytes ? parts[i].iov_len : (size_t)bytes;
        CALL_HOOK(passed, (uintptr_t)parts[i].iov_base, used, is_written);
        bytes -= (ssize_t)used;
    }
    CALL_HOOK(returned);
}

/* The result counts units of this many bytes. */
#define PASSES(Result, name, parts, count, unit, is_written, parameters, ...)                      \
    EXPORT Result name parameters;                                                                 \
    EXPORT Result name parameters                                                                  \
    {                                                                                              \
        bool is_watched = will_pass(parts, count);                                                 \
        Result result = NEXT(name)(__VA_ARGS__);                                                   \
        if (is_watched)                                                                            \
            passed(parts, count, (ssize_t)result *(ssize_t)(unit), is_written);                    \
        return result;                                                                             \
    }

#define ONE(bytes) (&(struct iovec){(void *)buffer, bytes})
#define FILLS(name, ...) PASSES(ssize_t, name, ONE(size), 1, 1, true, __VA_ARGS__)
#define SENDS(name, ...) PASSES(ssize_t, name, ONE(size), 1, 1, false, __VA_ARGS__)
#define VECTORED(name, is_written, ...)                                                            \
    PASSES(ssize_t, name, parts, count > 0 ? count : 0, 1, is_written, __VA_ARGS__)
#define STREAMED(name, is_written, ...)                                                            \
    PASSES(size_t, name, ONE(size *count), 1, size, is_written, __VA_ARGS__)

#define INTO int file, void *buffer, size_t size
#define FROM int file, const void *buffer, size_t size
#define PARTS int file, const struct iovec *parts, int count

/* NOLINTBEGIN(*-reserved-*, readability-inconsistent-declaration-parameter-name) */
FILLS(read, (INTO), file, buffer, size)
FILLS(pread, (INTO, off_t at), file, buffer, size, at)
FILLS(pread64, (INTO, off64_t at), file, buffer, size, at)
FILLS(recv, (INTO, int flags), file, buffer, size, flags)
FILLS(recvfrom, (INTO, int flags, __SOCKADDR_ARG from, socklen_t *length), file, buffer, size,
      flags, from, length)
FILLS(getrandom, (void *buffer, size_t size, unsigned flags), buffer, size, flags)
FILLS(__read_chk, (INTO, size_t room), file, buffer, size, room)
FILLS(__pread_chk, (INTO, off_t at, size_t room), file, buffer, size, at, room)
FILLS(__pread64_chk, (INTO, off64_t at, size_t room), file, buffer, size, at, room)
FILLS(__recv_chk, (INTO, size_t room, int flags), file, buffer, size, room, flags)

SENDS(write, (FROM), file, buffer, size)
SENDS(pwrite, (FROM, off_t at), file, buffer, size, at)
SENDS(pwrite64, (FROM, off64_t at), file, buffer, size, at)
SENDS(send, (FROM, int flags), file, buffer, size, flags)
SENDS(sendto, (FROM, int flags, __CONST_SOCKADDR_ARG to, socklen_t length), file, buffer, size,
      flags, to, length)

VECTORED(readv, true, (PARTS), file, parts, count)
VECTORED(preadv, true, (PARTS, off_t at), file, parts, count, at)
VECTORED(preadv64, true, (PARTS, off64_t at), file, parts, count, at)
VECTORED(preadv2, true, (PARTS, off_t at, int flags), file, parts, count, at, flags)
VECTORED(preadv64v2, true, (PARTS, off64_t at, int flags), file, parts, count, at, flags)
VECTORED(writev, false, (PARTS), file, parts, count)
VECTORED(pwritev, false, (PARTS, off_t at), file, parts, count, at)
VECTORED(pwritev64, false, (PARTS, off64_t at), file, parts, count, at)
VECTORED(pwritev2, false, (PARTS, off_t at, int flags), file, parts, count, at, flags)
VECTORED(pwritev64v2, false, (PARTS, off64_t at, int flags), file, parts, count, at, flags)

PASSES(ssize_t, recvmsg, message ? message->msg_iov : NULL, message ? message->msg_iovlen : 0, 1,
       true, (int file, struct msghdr *message, int flags), file, message, flags)
PASSES(ssize_t, sendmsg, message ? message->msg_iov : NULL, message ? message->msg_iovlen : 0, 1,
       false, (int file, const struct msghdr *message, int flags), file, message, flags)

#define ITEMS size_t size, size_t count, FILE *file

STREAMED(fread, true, (void *buffer, ITEMS), buffer, size, count, file)
STREAMED(fread_unlocked, true, (void *buffer, ITEMS), buffer, size, count, file)
STREAMED(__fread_chk, true, (void *buffer, size_t room, ITEMS), buffer, room, size, count, file)
STREAMED(fwrite, false, (const void *buffer, ITEMS), buffer, size, count, file)
STREAMED(fwrite_unlocked, false, (const void *buffer, ITEMS), buffer, size, count, file)
/* NOLINTEND(*-reserved-*, readability-inconsistent-declaration-parameter-name) */
