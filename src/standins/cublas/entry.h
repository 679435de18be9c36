/* What cuBLAS's generated exports need. */
#pragma once

#include "standins/cublas/routines.h"

#include <cublasXt.h>

/* The headers have these only for C++. */
typedef unsigned short __half, __nv_bfloat16;
