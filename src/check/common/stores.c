#include "check/common/stores.h"

#include "check/common/ranges.h"
#include "check/common/shadow.h"

ALWAYS_INLINE Mask lanes_equal(const Access *access, size_t bytes)
{
    Mask equal = 0;

    FOR_ACTIVE (l, access->active)
        equal |= (Mask)(memcmp(access->stored + l * bytes, replaced_bytes(access, l), bytes) == 0)
                 << l;
    return equal;
}

#define ROWS_EQUAL(Type)                                                                           \
    ({                                                                                             \
        const Type *stored = (const void *)access->stored;                                         \
        const Type *lower = (const void *)replaced_bytes(access, 0);                               \
        const Type *upper = (const void *)replaced_bytes(access, HALF_WARP);                       \
        Mask equal = 0;                                                                            \
        for (unsigned l = 0; l < HALF_WARP; l++)                                                   \
            equal |= ((Mask)(stored[l] == lower[l]) | (Mask)(stored[HALF_WARP + l] == upper[l])    \
                                                          << HALF_WARP)                            \
                     << l;                                                                         \
        equal;                                                                                     \
    })

VECTORISED static Mask compare(const Access *access)
{
    bool is_whole = (access->contiguous && access->active == ALL_LANES) || is_two_rows(access);

    switch (access->bytes) {
    case 1:
        return is_whole ? ROWS_EQUAL(uint8_t) : lanes_equal(access, 1);
    case 2:
        return is_whole ? ROWS_EQUAL(uint16_t) : lanes_equal(access, 2);
    case 4:
        return is_whole ? ROWS_EQUAL(uint32_t) : lanes_equal(access, 4);
    case 8:
        return is_whole ? ROWS_EQUAL(uint64_t) : lanes_equal(access, 8);
    case 16:
        return lanes_equal(access, 16);
    default:
        return lanes_equal(access, access->bytes);
    }
}

Mask lanes_unchanged(const Access *access)
{
    return compare(access);
}
