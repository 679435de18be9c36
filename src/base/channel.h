/* How a program's processes reach the command that watches them: a socket for messages, and a board
 * of shared counts. Neither depends on the process's user, folder or parent, and what has been sent
 * or counted outlives a crash.
 *
 * The channel's address is a secret token, then a path. Each message is one connection, since a
 * program may close descriptors that it does not know, and starts with the token. A few have
 * an answer, which comes back on it. */
#pragma once

#include "base/file.h"

#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>

enum { CHANNEL_TOKEN_BYTES = 32 };

/* The launch that began last. */
typedef struct {
    char symbol[1024];
    _Atomic uint64_t launch;  /* among its kernel's, from one */
    _Atomic uint32_t percent; /* of its blocks, that have started */
} Activity;

typedef struct {
    _Atomic uint64_t processes, launches, launches_checked, launches_left_out, launches_running;
    _Atomic uint64_t operators; /* of a framework's, which ran on the CPU */
    bool wants_activity;        /* the command sets it before the program starts */
    Activity activity;
    _Atomic bool is_stopping; /* the command sets it, to interrupt every kernel */
    _Atomic bool has_lost_messages;
    /* A debugger has a channel of its own, and calls to the program with these. */
    _Atomic bool wants_pause;
    _Atomic uint64_t breakpoint_changes;
    uint64_t counter_count;
    _Atomic uint64_t counters_taken;
    _Atomic uint64_t counters[]; /* how often each record has recurred */
} Board;

/* The command listens under both. An abstract name crosses into another root or a private /tmp, and
 * a path into another network namespace. */
socklen_t channel_socket_name(const char *address, bool is_abstract, struct sockaddr_un *name);

/* These allocate nothing, so a child of vfork() may call them. */

/* If it `waits`, it returns when the command has dealt with the message. */
bool channel_send(const char *address, Slice message, bool waits);
/* The answer is on the heap, so a child of vfork() may not call this one. */
bool channel_ask(const char *address, Slice message, Blob *answer);
/* An empty message asks for the board. Null if the command cannot be reached. */
Board *channel_join(const char *address);
/* The command's answer to that. */
void channel_give_board(int connection, int board);
