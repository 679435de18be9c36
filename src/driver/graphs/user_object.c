/* The program's own objects, which graphs keep alive. */
#include "driver/graphs/graph.h"

#include <limits.h>
#include <stdlib.h>

typedef struct CUuserObject_st UserObject;

struct CUuserObject_st {
    void *object;
    CUhostFn destroy;
    _Atomic int64_t references, held; /* all of them, and those that graphs have */
};

struct UserObjectRef {
    UserObject *user;
    int64_t count;
    UserObjectRef *next;
};

static void *run_destructor(void *argument)
{
    UserObject *user = argument;

    user->destroy(user->object);
    free(user);
    return NULL;
}

/* Like a host function, a destructor may take a lock that the caller holds. */
static void release(UserObject *user, int64_t count)
{
    pthread_t thread;

    if (atomic_fetch_sub(&user->references, count) > count)
        return;
    handle_remove(HANDLE_USER_OBJECT, user);
    if (pthread_create(&thread, NULL, run_destructor, user) == 0)
        pthread_detach(thread);
    else
        run_destructor(user);
}

static CUresult hold(UserObjectRef **user_objects, UserObject *user, int64_t count)
{
    UserObjectRef *ref = malloc(sizeof *ref);

    if (!ref)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *ref = (UserObjectRef){user, count, *user_objects};
    *user_objects = ref;
    user->held += count;
    user->references += count;
    return CUDA_SUCCESS;
}

CUresult user_objects_copy(const UserObjectRef *user_objects, UserObjectRef **copy)
{
    for (; user_objects; user_objects = user_objects->next)
        TRY(hold(copy, user_objects->user, user_objects->count));
    return CUDA_SUCCESS;
}

void user_objects_release(UserObjectRef *user_objects)
{
    for (UserObjectRef *next; user_objects; user_objects = next) {
        next = user_objects->next;
        user_objects->user->held -= user_objects->count;
        release(user_objects->user, user_objects->count);
        free(user_objects);
    }
}

static bool can_count(const UserObject *user, unsigned count)
{
    return handle_is(HANDLE_USER_OBJECT, user) && count && count <= INT_MAX;
}

CUresult cuUserObjectCreate(CUuserObject *made, void *object, CUhostFn destroy, unsigned count,
                            unsigned flags)
{
    REQUIRE(made && destroy && count && count <= INT_MAX &&
            flags == CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
    if (!(*made = handle_allocate(HANDLE_USER_OBJECT, sizeof **made)))
        return CUDA_ERROR_OUT_OF_MEMORY;
    **made = (UserObject){object, destroy, count};
    return CUDA_SUCCESS;
}

CUresult cuUserObjectRetain(CUuserObject user, unsigned count)
{
    REQUIRE(can_count(user, count));
    user->references += count;
    return CUDA_SUCCESS;
}

CUresult cuUserObjectRelease(CUuserObject user, unsigned count)
{
    REQUIRE(can_count(user, count) && count <= user->references - user->held);
    release(user, count);
    return CUDA_SUCCESS;
}

CUresult cuGraphRetainUserObject(CUgraph graph, CUuserObject user, unsigned count, unsigned flags)
{
    REQUIRE(graph_exists(graph) && can_count(user, count));
    REQUIRE(!flags ||
            (flags == CU_GRAPH_USER_OBJECT_MOVE && count <= user->references - user->held));
    TRY(hold(&graph->user_objects, user, count));
    if (flags)
        release(user, count);
    return CUDA_SUCCESS;
}

CUresult cuGraphReleaseUserObject(CUgraph graph, CUuserObject user, unsigned count)
{
    int64_t held = 0;

    REQUIRE(graph_exists(graph) && can_count(user, count));
    for (const UserObjectRef *ref = graph->user_objects; ref; ref = ref->next)
        held += ref->user == user ? ref->count : 0;
    REQUIRE(count <= held);
    int64_t left = count;
    for (UserObjectRef **link = &graph->user_objects, *ref; (ref = *link);) {
        int64_t taken = ref->user == user ? MIN(left, ref->count) : 0;
        left -= taken;
        ref->count -= taken;
        if (ref->count) {
            link = &ref->next;
        } else {
            *link = ref->next;
            free(ref);
        }
    }
    user->held -= count;
    release(user, count);
    return CUDA_SUCCESS;
}
