/* This process's end of the debugger's channel. */
#include "base/settings.h"
#include "debug/agent/agent.h"

#include <stdlib.h>

Board *debugger_board;

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static char *address;

bool link_open(void)
{
    if ((address = strdup(getenv(SETTING_DEBUGGER))) && (debugger_board = channel_join(address)))
        return true;
    report_failure("this process cannot reach `heddle debug`, so it will not stop");
    return false;
}

void debugger_lock(void)
{
    pthread_mutex_lock(&lock);
}

void debugger_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

json_t *tell_command(const char *event, json_t *message)
{
    message = message ? message : json_object();
    json_object_set_new(message, "event", json_string(event));
    return exchange_json(address, message);
}
