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

struct Holding {
    UserObject *user;
    int64_t count;
    Holding *next;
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

static CUresult hold(Holding **holdings, UserObject *user, int64_t count)
{
    Holding *holding = malloc(sizeof *holding);

    if (!holding)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *holding = (Holding){user, count, *holdings};
    *holdings = holding;
    user->held += count;
    user->references += count;
    return CUDA_SUCCESS;
}

CUresult holdings_copy(const Holding *holdings, Holding **copy)
{
    for (; holdings; holdings = holdings->next)
        TRY(hold(copy, holdings->user, holdings->count));
    return CUDA_SUCCESS;
}

void holdings_release(Holding *holdings)
{
    for (Holding *next; holdings; holdings = next) {
        next = holdings->next;
        holdings->user->held -= holdings->count;
        release(holdings->user, holdings->count);
        free(holdings);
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
    TRY(hold(&graph->holdings, user, count));
    if (flags)
        release(user, count);
    return CUDA_SUCCESS;
}

CUresult cuGraphReleaseUserObject(CUgraph graph, CUuserObject user, unsigned count)
{
    int64_t held = 0;

    REQUIRE(graph_exists(graph) && can_count(user, count));
    for (const Holding *holding = graph->holdings; holding; holding = holding->next)
        held += holding->user == user ? holding->count : 0;
    REQUIRE(count <= held);
    int64_t left = count;
    for (Holding **link = &graph->holdings, *holding; (holding = *link);) {
        int64_t taken = holding->user == user ? MIN(left, holding->count) : 0;
        left -= taken;
        holding->count -= taken;
        if (holding->count) {
            link = &holding->next;
        } else {
            *link = holding->next;
            free(holding);
        }
    }
    user->held -= count;
    release(user, count);
    return CUDA_SUCCESS;
}
