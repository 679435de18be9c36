/* Ordering the caller's streams, for programs and bindings that do not call CUDA themselves. */
#include "kernels/core/gpu.h"

HeddleStatus heddle_synchronize(HeddleStream stream)
{
    Gpu *gpu;

    TRY(gpu_current(&gpu));
    return CU(cuStreamSynchronize, stream);
}

/* An event can be recorded only in a stream of its own context. */
static HeddleStatus create_event_for(const Gpu *gpu, CUstream stream, CUevent *event)
{
    CUcontext context = NULL;

    TRY(CU(cuStreamGetCtx, stream, &context));
    TRY(CU(cuCtxSetCurrent, context));
    HeddleStatus status = CU(cuEventCreate, event, CU_EVENT_DISABLE_TIMING);
    CU(cuCtxSetCurrent, gpu->context);
    return status;
}

HeddleStatus heddle_stream_wait(HeddleStream stream, HeddleStream earlier)
{
    Gpu *gpu;
    CUevent event = NULL;

    TRY(gpu_current(&gpu));
    TRY(create_event_for(gpu, earlier, &event));
    HeddleStatus status = CU(cuEventRecord, event, earlier);
    if (status == HEDDLE_OK)
        status = CU(cuStreamWaitEvent, stream, event, 0);
    CU(cuEventDestroy, event);
    return status;
}

HeddleStatus heddle_stream_is_capturing(HeddleStream stream, bool *is_capturing)
{
    Gpu *gpu;
    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;

    if (!is_capturing)
        return REFUSE(HEDDLE_ERROR_POINTER, "is_capturing is null");
    TRY(gpu_current(&gpu));
    /* The legacy stream is never captured, and asking about it fails while another is. */
    if (stream && stream != CU_STREAM_LEGACY)
        TRY(CU(cuStreamIsCapturing, stream, &capture));
    *is_capturing = capture != CU_STREAM_CAPTURE_STATUS_NONE;
    return HEDDLE_OK;
}
