/* The command's end of base/channel.h. */
#pragma once

#include "base/channel.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

enum { MOST_CONNECTIONS = 128, MOST_OTHERS = 4 };

typedef struct {
    int socket;
    Blob received;
} Connection;

typedef struct {
    Phrase address;
    Board *board;
    int board_file, sockets[2];
    Connection connections[MOST_CONNECTIONS]; /* oldest first */
    unsigned connection_count;

    /* Set these before listener_serve(). */
    Blob (*take)(void *taker, Slice message); /* gives the answer, which is often empty */
    size_t (*count_findings)(const void *taker);
    void *taker;
    int sender; /* the socket of the message that is being taken; a copy of it can be answered later
                 */
} Listener;

/* Close it either way. */
bool listener_open(Listener *listener, Error *error);
void listener_close(Listener *listener);

/* Waits this long at most, or for ever if that is negative, or until another descriptor can be
 * read; and deals with what has come. Returns whether anything had. */
bool listener_serve(Listener *listener, const int *others, unsigned other_count, int milliseconds);
/* Frees the answer. */
void listener_answer(int connection, Blob answer);
