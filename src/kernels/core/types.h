#pragma once

#include "heddle/core.h"

typedef struct {
    const char *name; /* "f32" */
    const char *part; /* the C type of the value, or of each part of a complex one: "float" */
    size_t size, part_size;
    bool is_complex, is_integer, is_half;
} TypeInfo;

/* Null for a value that is not a type. */
const TypeInfo *type_info(HeddleType type);
/* Refuses all but f32, f64, c32 and c64. */
HeddleStatus require_signal_type(HeddleType type);
