#include "base/channel.h"

#include <errno.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

socklen_t channel_socket_name(const char *address, bool is_abstract, struct sockaddr_un *name)
{
    const char *path = address + strnlen(address, CHANNEL_TOKEN_BYTES);
    size_t length = strnlen(path, sizeof name->sun_path - 1);

    *name = (struct sockaddr_un){AF_UNIX};
    memcpy(name->sun_path + is_abstract, path, length);
    return offsetof(struct sockaddr_un, sun_path) + length + 1;
}

static int connect_by(const char *address, bool is_abstract)
{
    struct sockaddr_un name;
    socklen_t size = channel_socket_name(address, is_abstract, &name);
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

    if (connection < 0 ||
        TEMP_FAILURE_RETRY(connect(connection, (struct sockaddr *)&name, size)) == 0)
        return connection;
    close(connection);
    return -1;
}

static bool send_all(int connection, Slice bytes)
{
    for (size_t done = 0; done < bytes.length;) {
        ssize_t sent = TEMP_FAILURE_RETRY(
            send(connection, bytes.start + done, bytes.length - done, MSG_NOSIGNAL));
        if (sent < 0)
            return false;
        done += sent;
    }
    return true;
}

/* Returns the connection, or -1. A close would not end the message if another thread has forked. */
static int deliver(const char *address, Slice message)
{
    int connection = connect_by(address, true);

    if (connection < 0 && (connection = connect_by(address, false)) < 0)
        return -1;
    if (send_all(connection, (Slice){address, strnlen(address, CHANNEL_TOKEN_BYTES)}) &&
        send_all(connection, message) && shutdown(connection, SHUT_WR) == 0)
        return connection;
    close(connection);
    return -1;
}

bool channel_send(const char *address, Slice message, bool waits)
{
    int connection = deliver(address, message);

    if (connection < 0)
        return false;
    if (waits)
        TEMP_FAILURE_RETRY(recv(connection, &(char){0}, 1, 0));
    close(connection);
    return true;
}

bool channel_ask(const char *address, Slice message, Blob *answer)
{
    int connection = deliver(address, message);

    if (connection < 0)
        return false;
    bool is_answered = descriptor_read(connection, answer);
    close(connection);
    return is_answered;
}

/* One byte, with a descriptor beside it. */
typedef struct {
    struct msghdr header;
    struct iovec part;
    char byte;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
} Parcel;

static struct msghdr *wrap(Parcel *parcel)
{
    *parcel = (Parcel){{.msg_iov = &parcel->part,
                        .msg_iovlen = 1,
                        .msg_control = parcel->control,
                        .msg_controllen = sizeof parcel->control},
                       {&parcel->byte, 1}};
    return &parcel->header;
}

void channel_give_board(int connection, int board)
{
    Parcel parcel;
    struct cmsghdr *rights = wrap(&parcel)->msg_control;

    *rights = (struct cmsghdr){CMSG_LEN(sizeof board), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), &board, sizeof board);
    sendmsg(connection, &parcel.header, MSG_NOSIGNAL);
}

static int receive_board(int connection)
{
    Parcel parcel;
    int board = -1;

    if (TEMP_FAILURE_RETRY(recvmsg(connection, wrap(&parcel), MSG_CMSG_CLOEXEC)) == 1 &&
        CMSG_FIRSTHDR(&parcel.header))
        memcpy(&board, CMSG_DATA(CMSG_FIRSTHDR(&parcel.header)), sizeof board);
    close(connection);
    return board;
}

Board *channel_join(const char *address)
{
    int connection = deliver(address, slice_of(""));
    int file = connection < 0 ? -1 : receive_board(connection);
    struct stat status;

    if (file < 0)
        return NULL;
    Board *board = fstat(file, &status) == 0
                       ? mmap(NULL, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                       : MAP_FAILED;
    close(file);
    return board == MAP_FAILED ? NULL : board;
}
