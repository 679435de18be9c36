/* What the runtime's generated exports need. */
#pragma once

#include "driver/api.h"

#include <cuda_runtime_api.h>

/* Keeps a failure as the thread's last error. */
cudaError_t call_end(bool outermost, int result);
void call_forget_error(void);
