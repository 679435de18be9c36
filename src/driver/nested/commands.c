/* A grid's streams and events, and what it puts in them. */
#include "driver/nested/family.h"

/* Handles that CUDA fixes; then the marks of ours. */
enum { STREAM_LEGACY = 1, STREAM_PER_THREAD, STREAM_TAIL, STREAM_FIRE_AND_FORGET };
#define OF_BLOCK (UINT64_C(1) << 63)
#define OF_THREAD (UINT64_C(1) << 62)
#define CREATED (UINT64_C(1) << 58)

cudaError_t refuse_call(cudaError_t error, const char *cause, const char *fix)
{
    ANNOUNCE(library_call_refused, call_name("a call"), cause, fix);
    return error;
}

cudaError_t object_create(Member *member, bool is_event, uint64_t *handle)
{
    static _Atomic uint64_t last;

    *handle = CREATED + 16 * ++last;
    Object *object =
        map_obtain(&member->arena, &member->objects, KEY_OF(*handle), sizeof *object, NULL);
    if (!object)
        return cudaErrorMemoryAllocation;
    object->kind = is_event ? OBJECT_EVENT : OBJECT_STREAM;
    return cudaSuccess;
}

static cudaError_t find_object(const Member *member, bool is_event, uint64_t handle, Object **found)
{
    *found = handle < OF_THREAD ? map_get(&member->objects, KEY_OF(handle)) : NULL;
    if (*found && (*found)->kind == (is_event ? OBJECT_EVENT : OBJECT_STREAM))
        return cudaSuccess;
    return refuse_call(cudaErrorInvalidValue,
                       phrase("its %s %s", is_event ? "event" : "stream",
                              *found && (*found)->kind == OBJECT_DESTROYED
                                  ? "has been destroyed"
                                  : "was not made by this grid")
                           .text,
                       "a kernel can use only the streams and events that its own grid has made: "
                       "not the host's, nor its parent's");
}

cudaError_t object_destroy(Member *member, bool is_event, uint64_t handle)
{
    Object *object;

    TRY_CALL(find_object(member, is_event, handle, &object));
    object->kind = OBJECT_DESTROYED;
    return cudaSuccess;
}

/* The threads of a block share a default stream. */
static cudaError_t find_stream(Member *member, const RuntimeCall *call, uint64_t handle,
                               Object **stream)
{
    if (handle > STREAM_PER_THREAD)
        return find_object(member, false, handle, stream);
    uint64_t key = handle == STREAM_PER_THREAD || (!handle && call->has_thread_stream)
                       ? OF_THREAD | thread_key(call->block, call->thread)
                       : OF_BLOCK | call->block;
    *stream = map_obtain(&member->arena, &member->objects, KEY_OF(key), sizeof **stream, NULL);
    return *stream ? cudaSuccess : cudaErrorMemoryAllocation;
}

static cudaError_t add(Commands *commands, Command command)
{
    if (!MAKE_ROOM(*commands))
        return cudaErrorMemoryAllocation;
    vclock_retain(command.past);
    commands->items[commands->count++] = command;
    return cudaSuccess;
}

/* A card refuses a launch once this many have not ended. Whether earlier ones have ended by then is
 * a matter of timing, unless they cannot have: the ancestors, and what waits in their tails. */
static cudaError_t check_pending(Member *member)
{
    Family *family = member->family;
    size_t limit = family->context->limits[CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT], certain = 0;

    if (family->pending < limit)
        return cudaSuccess;
    for (const Member *each = member; each; each = each->parent)
        certain += each->tail.count - each->tail.next + (each->nesting.number > 1);
    if (certain < limit && family->has_warned)
        return cudaSuccess;
    family->has_warned = true;
    ANNOUNCE(too_many_pending, limit, certain >= limit);
    return certain < limit ? cudaSuccess : cudaErrorLaunchPendingCountExceeded;
}

static cudaError_t add_work(Member *member, const RuntimeCall *call, uint64_t handle, Work *work)
{
    Object *stream = NULL;

    if (handle != STREAM_TAIL && handle != STREAM_FIRE_AND_FORGET)
        TRY_CALL(find_stream(member, call, handle, &stream));
    TRY_CALL(check_pending(member));
    work->origin.at = host_stack_here();
    TRY_CALL(add(handle == STREAM_TAIL ? &member->tail : &member->commands,
                 (Command){work, stream, .past = call->past}));
    member->family->pending++;
    member->runtime.has_commands |= handle != STREAM_TAIL;
    return cudaSuccess;
}

cudaError_t command_work(Member *member, const RuntimeCall *call, uint64_t stream, Work *work)
{
    cudaError_t error = work ? add_work(member, call, stream, work) : cudaErrorMemoryAllocation;

    if (error != cudaSuccess)
        free(work);
    return error;
}

cudaError_t command_event(Member *member, const RuntimeCall *call, uint64_t stream_handle,
                          uint64_t event_handle, bool records)
{
    Object *stream, *event;

    if (stream_handle == STREAM_TAIL || stream_handle == STREAM_FIRE_AND_FORGET)
        return refuse_call(cudaErrorInvalidValue,
                           "the tail and fire-and-forget streams take no events",
                           "use a stream from cudaStreamCreateWithFlags");
    TRY_CALL(find_stream(member, call, stream_handle, &stream));
    TRY_CALL(find_object(member, true, event_handle, &event));
    return add(&member->commands,
               records ? (Command){NULL, event, stream, true} : (Command){NULL, stream, event});
}
