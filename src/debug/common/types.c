/* The types that need no DWARF, and those that are made from others. */
#include "debug/common/info.h"

#include <inttypes.h>

/* Any name may be found between the bars. */
static const struct {
    SourceType type;
    const char *names;
} builtins[] = {
    {{FORM_VOID, "void"}, "|void|"},
    {{FORM_BOOL, "bool", 1}, "|bool|i1|"},
    {{FORM_SIGNED, "char", 1, .is_character = true}, "|char|"},
    {{FORM_SIGNED, "signed char", 1}, "|signed char|int8_t|i8|"},
    {{FORM_UNSIGNED, "unsigned char", 1}, "|unsigned char|uint8_t|"},
    {{FORM_SIGNED, "short", 2}, "|short|short int|int16_t|i16|"},
    {{FORM_UNSIGNED, "unsigned short", 2}, "|unsigned short|unsigned short int|uint16_t|"},
    {{FORM_SIGNED, "int", 4}, "|int|signed|signed int|int32_t|i32|"},
    {{FORM_UNSIGNED, "unsigned", 4}, "|unsigned|unsigned int|uint32_t|"},
    {{FORM_SIGNED, "long", 8}, "|long|long int|long long|long long int|int64_t|ptrdiff_t|i64|"},
    {{FORM_UNSIGNED, "unsigned long", 8},
     "|unsigned long|unsigned long int|unsigned long long|uint64_t|size_t|uintptr_t|"},
    {{FORM_REAL, "float", 4, TYPE_F32}, "|float|f32|"},
    {{FORM_REAL, "double", 8, TYPE_F64}, "|double|f64|"},
    {{FORM_REAL, "half", 2, TYPE_F16}, "|half|__half|half_t|Half|_Float16|f16|"},
    {{FORM_REAL, "nv_bfloat16", 2, TYPE_BF16},
     "|nv_bfloat16|__nv_bfloat16|bfloat16_t|BFloat16|__bf16|bf16|"},
    {{FORM_REAL, "__nv_fp8_e4m3", 1, TYPE_E4M3}, "|__nv_fp8_e4m3|f8E4M3FN|"},
    {{FORM_REAL, "__nv_fp8_e5m2", 1, TYPE_E5M2}, "|__nv_fp8_e5m2|f8E5M2|"},
};

const SourceType *builtin_type(const char *name)
{
    size_t length = strlen(name);

    for (size_t i = 0; length && i < COUNT_OF(builtins); i++)
        for (const char *at = builtins[i].names + 1; (at = strstr(at, name)); at++)
            if (at[-1] == '|' && at[length] == '|')
                return &builtins[i].type;
    return NULL;
}

const SourceType *pointer_to(Arena *arena, const SourceType *target)
{
    SourceType type = {FORM_POINTER, .size = sizeof(uint64_t), .target = target};

    return arena_copy(arena, &type, sizeof type);
}

const SourceType *array_of(Arena *arena, const SourceType *element, uint64_t count)
{
    SourceType type = {FORM_ARRAY, .target = element, .count = count};

    if (__builtin_mul_overflow(count, element->size, &type.size))
        arena_fail(arena, "no memory has an array of %" PRIu64 " such elements", count);
    return arena_copy(arena, &type, sizeof type);
}

const char *type_spelling(Arena *arena, const SourceType *type)
{
    const char *declarator = "";

    for (; type->target; type = type->target) {
        if (type->form != FORM_ARRAY)
            declarator =
                arena_format(arena, "%c%s", type->form == FORM_POINTER ? '*' : '&', declarator);
        else
            declarator = arena_format(arena,
                                      *declarator && *declarator != '[' ? "(%s)[%.0" PRIu64 "]"
                                                                        : "%s[%.0" PRIu64 "]",
                                      declarator, type->count);
    }
    return arena_format(arena, "%s%s%s", type->name ? type->name : "struct", *declarator ? " " : "",
                        declarator);
}
