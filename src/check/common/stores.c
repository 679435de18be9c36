#include "check/common/stores.h"

#include "check/common/shadow.h"

ALWAYS_INLINE Mask lanes_equal(const Access *access, size_t bytes)
{
    Mask equal = 0;

    FOR_ACTIVE (l, access->active)
        equal |= (Mask)(memcmp(access->stored + l * bytes, replaced_bytes(access, l), bytes) == 0)
                 << l;
    return equal;
}

#define WHOLE_WARP_EQUAL(Type)                                                                     \
    ({                                                                                             \
        const Type *stored = (const void *)access->stored;                                         \
        const Type *there = (const void *)replaced_bytes(access, 0);                               \
        Mask equal = 0;                                                                            \
        FOR_LANES (l)                                                                              \
            equal |= (Mask)(stored[l] == there[l]) << l;                                           \
        equal;                                                                                     \
    })

VECTORISED static Mask compare(const Access *access)
{
    bool is_whole = access->contiguous && access->active == ALL_LANES;

    switch (access->bytes) {
    case 1:
        return is_whole ? WHOLE_WARP_EQUAL(uint8_t) : lanes_equal(access, 1);
    case 2:
        return is_whole ? WHOLE_WARP_EQUAL(uint16_t) : lanes_equal(access, 2);
    case 4:
        return is_whole ? WHOLE_WARP_EQUAL(uint32_t) : lanes_equal(access, 4);
    case 8:
        return is_whole ? WHOLE_WARP_EQUAL(uint64_t) : lanes_equal(access, 8);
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
