#include "cli/listener.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BOARD_BYTES = 2 << 20, CHUNK_BYTES = 64 << 10 };

static size_t board_bytes(void)
{
    struct rlimit files;

    /* `ulimit -f` holds for a file in memory too. */
    return getrlimit(RLIMIT_FSIZE, &files) == 0 ? MIN(files.rlim_cur, BOARD_BYTES) : BOARD_BYTES;
}

static bool open_board(Listener *listener)
{
    size_t size = board_bytes();
    int file = listener->board_file = memfd_create("heddle", MFD_CLOEXEC);

    if (size <= sizeof(Board))
        errno = EFBIG;
    if (size <= sizeof(Board) || file < 0 || ftruncate(file, (off_t)size) != 0)
        return false;
    Board *board = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (board == MAP_FAILED)
        return false;
    board->counter_count = (size - sizeof *board) / sizeof *board->counters;
    listener->board = board;
    return true;
}

static int listen_by(const char *address, bool is_abstract)
{
    struct sockaddr_un name;
    socklen_t size = channel_socket_name(address, is_abstract, &name);
    int made = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    /* Any user may connect, and only the token gets a hearing. */
    if (made < 0 ||
        (bind(made, (struct sockaddr *)&name, size) == 0 &&
         (is_abstract || chmod(name.sun_path, 0666) == 0) && listen(made, SOMAXCONN) == 0))
        return made;
    close(made);
    return -1;
}

bool listener_open(Listener *listener, Error *error)
{
    uint64_t random[3];

    *listener = (Listener){.board_file = -1, .sockets = {-1, -1}};
    if (getrandom(random, sizeof random, 0) == sizeof random && open_board(listener)) {
        listener->address = phrase("%016" PRIx64 "%016" PRIx64 P_tmpdir "/heddle-%016" PRIx64,
                                   random[0], random[1], random[2]);
        listener->sockets[0] = listen_by(listener->address.text, false);
        listener->sockets[1] = listen_by(listener->address.text, true);
    }
    return listener->sockets[1] >= 0 ||
           fail(error, "cannot open a channel for the program's findings: %s", strerror(errno));
}

static void hang_up(Listener *listener, unsigned index)
{
    Connection *connection = &listener->connections[index];

    close(connection->socket);
    free(connection->received.bytes);
    memmove(connection, connection + 1,
            (--listener->connection_count - index) * sizeof *connection);
}

void listener_close(Listener *listener)
{
    while (listener->connection_count)
        hang_up(listener, 0);
    if (listener->sockets[0] >= 0)
        unlink(listener->address.text + CHANNEL_TOKEN_BYTES);
    if (listener->board)
        munmap(listener->board, board_bytes());
    close(listener->sockets[0]);
    close(listener->sockets[1]);
    close(listener->board_file);
}

static bool has_token(const Listener *listener, Blob received)
{
    return received.size >= CHANNEL_TOKEN_BYTES &&
           memcmp(received.bytes, listener->address.text, CHANNEL_TOKEN_BYTES) == 0;
}

/* The sender is waiting for it, but may have been stopped. */
void listener_answer(int connection, Blob answer)
{
    enum { PATIENCE_MILLISECONDS = 5000 };

    for (size_t done = 0; done < answer.size;) {
        ssize_t sent = poll(&(struct pollfd){connection, POLLOUT}, 1, PATIENCE_MILLISECONDS) > 0
                           ? send(connection, answer.bytes + done, answer.size - done, MSG_NOSIGNAL)
                           : -1;
        if (sent < 0)
            break;
        done += sent;
    }
    free(answer.bytes);
}

static void answer(Listener *listener, const Connection *connection)
{
    Blob received = connection->received;

    if (!has_token(listener, received))
        return;
    listener->sender = connection->socket;
    if (received.size == CHANNEL_TOKEN_BYTES)
        channel_give_board(connection->socket, listener->board_file);
    else
        listener_answer(
            connection->socket,
            listener->take(listener->taker, (Slice){received.bytes + CHANNEL_TOKEN_BYTES,
                                                    received.size - CHANNEL_TOKEN_BYTES}));
}

/* Returns whether the connection is done with. */
static bool receive(Listener *listener, Connection *connection)
{
    static char chunk[CHUNK_BYTES];
    Blob *received = &connection->received;

    for (ssize_t got; (got = recv(connection->socket, chunk, sizeof chunk, 0)) != 0;) {
        if (got < 0)
            return errno != EAGAIN && errno != EINTR;
        char *larger = realloc(received->bytes, received->size + got);
        if (!larger)
            return listener->board->has_lost_messages = true;
        memcpy(larger + received->size, chunk, got);
        *received = (Blob){larger, received->size + got};
        if (received->size >= CHANNEL_TOKEN_BYTES && !has_token(listener, *received))
            return true;
    }
    answer(listener, connection);
    return true;
}

bool listener_serve(Listener *listener, const int *others, unsigned other_count, int milliseconds)
{
    bool has_room = listener->connection_count + 2 <= MOST_CONNECTIONS;
    struct pollfd awaited[2 + MOST_OTHERS + MOST_CONNECTIONS] = {
        {has_room ? listener->sockets[0] : -1, POLLIN},
        {has_room ? listener->sockets[1] : -1, POLLIN}};
    unsigned count = 2;

    for (unsigned i = 0; i < other_count; i++)
        awaited[count++] = (struct pollfd){others[i], POLLIN};
    for (unsigned i = 0; i < listener->connection_count; i++)
        awaited[count++] = (struct pollfd){listener->connections[i].socket, POLLIN};
    if (poll(awaited, count, milliseconds) <= 0)
        return false;
    for (int i = 0, made; i < 2; i++)
        if (awaited[i].revents &&
            (made = accept4(awaited[i].fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0)
            listener->connections[listener->connection_count++] = (Connection){made};
    /* A sender ends one message before it begins the next, so this keeps them in order. */
    for (unsigned i = 0; i < listener->connection_count;)
        if (receive(listener, &listener->connections[i]))
            hang_up(listener, i);
        else
            i++;
    return true;
}
