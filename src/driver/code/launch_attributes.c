/* A launch with attributes. Those that are only checked tune a real card. */
#include "driver/code/launch.h"
#include "driver/streams/attributes.h"
#include "driver/streams/event.h"

typedef struct {
    CUevent event;
    unsigned flags;
} Trigger;

static bool has_trigger(const CUlaunchAttribute *attribute, Trigger *trigger)
{
    const CUlaunchAttributeValue *value = &attribute->value;

    *trigger =
        attribute->id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT
            ? (Trigger){value->programmaticEvent.event, value->programmaticEvent.flags}
            : (Trigger){value->launchCompletionEvent.event, value->launchCompletionEvent.flags};
    return attribute->id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT ||
           attribute->id == CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT;
}

static CUresult check_trigger(Trigger trigger, const Stream *stream)
{
    if (!event_exists(trigger.event))
        return CUDA_ERROR_INVALID_HANDLE;
    REQUIRE(trigger.flags <= CU_EVENT_RECORD_EXTERNAL);
    if (trigger.flags && !stream->capture)
        return CUDA_ERROR_ILLEGAL_STATE;
    return trigger.event->flags & CU_EVENT_DISABLE_TIMING &&
                   !(trigger.event->flags & CU_EVENT_INTERPROCESS)
               ? CUDA_SUCCESS
               : CUDA_ERROR_NOT_SUPPORTED;
}

/* A card need never use it, but it must be a multiple of the launch's cluster. */
static CUresult check_preferred(Dim3 size, Dim3 cluster)
{
    if (!size.x && !size.y && !size.z)
        return CUDA_SUCCESS;
    return volume(size) && volume(cluster) &&
                   !(size.x % cluster.x || size.y % cluster.y || size.z % cluster.z)
               ? CUDA_SUCCESS
               : CUDA_ERROR_INVALID_CLUSTER_SIZE;
}

static CUresult apply_attribute(const CUlaunchAttribute *attribute, const Stream *stream,
                                KernelCall *call)
{
    const CUlaunchAttributeValue *value = &attribute->value;
    Trigger trigger;

    TRY(check_attribute_value(attribute->id, value));
    REQUIRE(attribute->id != CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY);
    if (attribute->id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
        call->cooperative = value->cooperative;
    if (attribute->id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
        call->may_start_early = value->programmaticStreamSerializationAllowed;
    if (attribute->id == CU_LAUNCH_ATTRIBUTE_PREFERRED_CLUSTER_DIMENSION)
        TRY(check_preferred((Dim3){value->preferredClusterDim.x, value->preferredClusterDim.y,
                                   value->preferredClusterDim.z},
                            call->cluster));
    if (attribute->id == CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE &&
        !stream_is_capturing(stream))
        return CUDA_ERROR_NOT_SUPPORTED;
    return has_trigger(attribute, &trigger) ? LOCKED(check_trigger(trigger, stream)) : CUDA_SUCCESS;
}

KernelCall call_of_config(const CUlaunchConfig *config, CUfunction function)
{
    KernelCall call = {function,
                       {config->gridDimX, config->gridDimY, config->gridDimZ},
                       {config->blockDimX, config->blockDimY, config->blockDimZ},
                       config->sharedMemBytes};

    for (const CUlaunchAttribute *each = config->attrs;
         each && each < config->attrs + config->numAttrs; each++)
        if (each->id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
            call.cluster = (Dim3){each->value.clusterDim.x, each->value.clusterDim.y,
                                  each->value.clusterDim.z};
    return call;
}

/* It is recorded when the kernel ends, though a card may let its waiters start before then. */
static CUresult record_trigger(Trigger trigger, CUstream handle, const Stream *stream)
{
    TRY(cuEventRecordWithFlags(trigger.event, handle, trigger.flags));
    LOCKED(trigger.event->trigger = stream->latest);
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **arguments,
                          void **extra)
{
    Stream *stream;
    Trigger trigger;

    REQUIRE(config && (config->attrs || !config->numAttrs));
    KernelCall call = call_of_config(config, function);
    TRY(stream_find(config->hStream, &stream));
    for (unsigned i = 0; i < config->numAttrs; i++)
        TRY(apply_attribute(&config->attrs[i], stream, &call));
    TRY(launch_in(stream, &call, arguments, extra));
    for (unsigned i = 0; i < config->numAttrs; i++)
        if (has_trigger(&config->attrs[i], &trigger))
            TRY(record_trigger(trigger, config->hStream, stream));
    return CUDA_SUCCESS;
}
