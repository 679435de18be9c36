/* The types that a general product may mix. */
#include "standins/dense/products.h"

#include <stdlib.h>
#include <string.h>

bool may_use_tf32(void)
{
    const char *override = getenv("NVIDIA_TF32_OVERRIDE");
    int major = 0;

    cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0);
    return major >= 8 && !(override && strcmp(override, "0") == 0);
}

static Arithmetic single_arithmetic(Type type, cublasComputeType_t compute, Tf32Use tf32)
{
    bool is_fast = compute == CUBLAS_COMPUTE_32F_FAST_TF32 ||
                   compute == CUBLAS_COMPUTE_32F_FAST_16F ||
                   compute == CUBLAS_COMPUTE_32F_FAST_16BF ||
                   (compute == CUBLAS_COMPUTE_32F && tf32 == TF32_BY_DEFAULT);

    return is_fast && tf32 != TF32_NEVER && type_real(type) == CUDA_R_32F ? ARITHMETIC_TF32
                                                                          : ARITHMETIC_FULL;
}

/* C programs written for CUDA 10 pass a data type as the compute type. */
static cublasComputeType_t modern(cublasComputeType_t compute)
{
    switch (type_real((Type)compute)) {
    case CUDA_R_16F:
        return CUBLAS_COMPUTE_16F;
    case CUDA_R_32I:
        return CUBLAS_COMPUTE_32I;
    case CUDA_R_32F:
        return CUBLAS_COMPUTE_32F;
    case CUDA_R_64F:
        return CUBLAS_COMPUTE_64F;
    default:
        return compute;
    }
}

bool choose_types(Types *types, cublasComputeType_t compute, Tf32Use tf32)
{
    bool is_same = types->a == types->c,
         is_short = types->a == CUDA_R_16F || types->a == CUDA_R_16BF;

    if (types->a != types->b)
        return false;
    switch (modern(compute)) {
    case CUBLAS_COMPUTE_16F:
    case CUBLAS_COMPUTE_16F_PEDANTIC:
        types->scalar = CUDA_R_16F;
        types->arithmetic = ARITHMETIC_HALF;
        return is_same && types->a == CUDA_R_16F;
    case CUBLAS_COMPUTE_32I:
    case CUBLAS_COMPUTE_32I_PEDANTIC:
        types->scalar = CUDA_R_32I;
        return types->a == CUDA_R_8I && types->c == CUDA_R_32I;
    case CUBLAS_COMPUTE_64F:
    case CUBLAS_COMPUTE_64F_PEDANTIC:
        types->scalar = types->c;
        return is_same && type_real(types->a) == CUDA_R_64F;
    case CUBLAS_COMPUTE_32F:
    case CUBLAS_COMPUTE_32F_PEDANTIC:
    case CUBLAS_COMPUTE_32F_FAST_16F:
    case CUBLAS_COMPUTE_32F_FAST_16BF:
    case CUBLAS_COMPUTE_32F_FAST_TF32:
    case CUBLAS_COMPUTE_32F_EMULATED_16BFX9:
        types->scalar = type_is_complex(types->c) ? CUDA_C_32F : CUDA_R_32F;
        types->arithmetic = single_arithmetic(types->a, modern(compute), tf32);
        return is_same ? is_short || type_real(types->a) == CUDA_R_32F
                       : (is_short || types->a == CUDA_R_8I) && types->c == CUDA_R_32F;
    default:
        return false;
    }
}
