#include "kernels/core/types.h"

#include "base/macros.h"
#include "kernels/core/status.h"

const TypeInfo *type_info(HeddleType type)
{
    static const TypeInfo types[] = {
        [HEDDLE_F32] = {"f32", "float", 4, 4},
        [HEDDLE_F64] = {"f64", "double", 8, 8},
        [HEDDLE_C32] = {"c32", "float", 8, 4, .is_complex = true},
        [HEDDLE_C64] = {"c64", "double", 16, 8, .is_complex = true},
        [HEDDLE_I32] = {"i32", "int", 4, 4, .is_integer = true},
        [HEDDLE_I64] = {"i64", "long", 8, 8, .is_integer = true},
        [HEDDLE_F16] = {"f16", "Half", 2, 2, .is_half = true},
        [HEDDLE_BF16] = {"bf16", "Half", 2, 2, .is_half = true},
    };
    return (unsigned)type < COUNT_OF(types) ? &types[type] : NULL;
}

HeddleStatus require_signal_type(HeddleType type)
{
    const TypeInfo *info = type_info(type);

    if (!info || info->is_integer)
        return REFUSE(HEDDLE_ERROR_ARGUMENT, "type %d is not a floating-point type", type);
    if (info->is_half)
        return REFUSE(HEDDLE_ERROR_UNSUPPORTED, "only GEMM takes %s", info->name);
    return HEDDLE_OK;
}

size_t heddle_type_size(HeddleType type)
{
    const TypeInfo *info = type_info(type);
    return info ? info->size : 0;
}
