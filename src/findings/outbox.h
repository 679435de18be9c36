/* This process's end of the channel, for the files of this folder. A record is a JSON object: the
 * `process`, the array that it is `in`, its `value`, and perhaps its `counter` on the board. */
#pragma once

#include "base/channel.h"

#include <jansson.h>

/* Null if no command watches this process. The first call joins the channel. */
Board *outbox_board(void);

/* Takes over the value. If it `waits`, the command has dealt with it when this returns. */
void outbox_send(const char *array, json_t *value, bool waits);

/* Likewise, and gives the command's answer; or null. */
json_t *outbox_ask(const char *array, json_t *value);

/* These keep count of records that recur, by a key. They need the lock. */

void outbox_lock(void);
void outbox_unlock(void);
/* Adds to the count, unless nothing has been sent under this key. */
bool outbox_recount(const char *key, uint64_t count);
/* With no command, it only notes the key. */
void outbox_send_counted(const char *key, uint64_t count, const char *array, json_t *value);
