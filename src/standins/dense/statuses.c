#include "standins/dense/statuses.h"

StatusWords status_words(Status status)
{
#define ROW(status, meaning) [status] = {#status, meaning}
    static const StatusWords rows[] = {
        ROW(CUBLAS_STATUS_SUCCESS, "success"),
        ROW(CUBLAS_STATUS_NOT_INITIALIZED, "there is no handle, or CUDA cannot start"),
        ROW(CUBLAS_STATUS_ALLOC_FAILED, "out of memory"),
        ROW(CUBLAS_STATUS_INVALID_VALUE, "an argument is not valid"),
        ROW(CUBLAS_STATUS_ARCH_MISMATCH, "the card lacks a feature"),
        ROW(CUBLAS_STATUS_MAPPING_ERROR, "a copy to or from the card failed"),
        ROW(CUBLAS_STATUS_EXECUTION_FAILED, "work on the card failed"),
        ROW(CUBLAS_STATUS_INTERNAL_ERROR, "the library failed"),
        ROW(CUBLAS_STATUS_NOT_SUPPORTED, "not supported"),
        ROW(CUBLAS_STATUS_LICENSE_ERROR, "a licence is missing"),
    };

    return status <= CUBLAS_STATUS_LICENSE_ERROR && rows[status].name
               ? rows[status]
               : (StatusWords){"<unknown>", "<unknown>"};
}
