/* The API call that each thread is in. Every result that the program sees passes through here. */
#include "driver/core/log.h"
#include "driver/core/machine.h"
#include "findings/failure.h"

static _Thread_local struct {
    const char *name;
    bool per_thread_stream;
    const void *next_chevron;
    bool is_in_host_function;
} call;

bool heddle_call_begin(const char *name, bool per_thread_stream)
{
    if (call.name)
        return false;
    call.name = call.next_chevron ? CHEVRON_LAUNCH : name;
    host_stack_set_chevron(call.next_chevron);
    call.next_chevron = NULL;
    call.per_thread_stream = per_thread_stream;
    return true;
}

void heddle_chevron_follows(const void *return_address)
{
    call.next_chevron = return_address;
}

/* The id of the thread's context if this is its sticky error, and otherwise zero. */
static uint64_t context_failed_with(int result)
{
    Context *context;

    return context_find_even_if_failed(NULL, &context) == CUDA_SUCCESS &&
                   (int)context->sticky == result
               ? context->id
               : 0;
}

int heddle_call_end(bool outermost, int result, ErrorNamer *name_of)
{
    if (!outermost)
        return result;
    if (name_of && result != CUDA_SUCCESS && result != CUDA_ERROR_NOT_READY) {
        ANNOUNCE(call_failed, call.name, name_of(result), strcmp(call.name, CHEVRON_LAUNCH) == 0,
                 context_failed_with(result));
        log_failure(call.name, result, name_of(result));
    }
    host_stack_set_chevron(NULL);
    call.name = NULL;
    call.per_thread_stream = false;
    return result;
}

void heddle_error_was_read(void)
{
    ANNOUNCE(error_read);
}

void heddle_say_unsupported(const char *what)
{
    if (call.name && !starts_with(what, call.name))
        report_failure("%s needs %s, which the virtual GPU does not support", call.name, what);
    else
        report_failure("the virtual GPU does not support %s", what);
}

const char *call_name(const char *driver_function)
{
    return call.name ? call.name : driver_function;
}

const char *call_rename(const char *name)
{
    const char *before = call.name;

    call.name = name;
    return before;
}

CUstream call_default_stream(void)
{
    return call.per_thread_stream ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}

void call_set_in_host_function(bool is_inside)
{
    call.is_in_host_function = is_inside;
}

/* NVIDIA's runtime answers these two from what it has kept. */
CUresult host_function_forbids(void)
{
    return !call.is_in_host_function || starts_with(call_name(""), "cudaGetDeviceCount") ||
                   starts_with(call_name(""), "cudaGetDeviceProperties")
               ? CUDA_SUCCESS
               : CUDA_ERROR_NOT_PERMITTED;
}
