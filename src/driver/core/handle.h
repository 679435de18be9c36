/* The handles that the program holds, so that a stale or made-up one is refused, not followed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    HANDLE_CONTEXT,
    HANDLE_LIBRARY,
    HANDLE_KERNEL,
    HANDLE_MODULE,
    HANDLE_FUNCTION,
    HANDLE_LINK,
    HANDLE_ARRAY,
    HANDLE_MIPMAP,
    HANDLE_GRAPH,
    HANDLE_GRAPH_NODE,
    HANDLE_GRAPH_EXEC,
    HANDLE_USER_OBJECT,
    HANDLE_POOL,
    HANDLE_PHYSICAL,
    HANDLE_LOG_CALLBACK,
    HANDLE_KIND_COUNT
} HandleKind;

/* False if memory runs out. */
bool handle_add(HandleKind kind, const void *handle);
/* Zeroed memory that is a handle already. Null if memory runs out. */
void *handle_allocate(HandleKind kind, size_t size);
bool handle_is(HandleKind kind, const void *handle);
/* False if it was not there, so that only one of two threads goes on to free it. */
bool handle_remove(HandleKind kind, const void *handle);
