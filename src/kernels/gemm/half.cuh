// f16, or with IS_BFLOAT bf16. NVRTC has no header for them.
#pragma once

#if IS_BFLOAT
#define HALF_NAME "bf16"
#else
#define HALF_NAME "f16"
#endif

struct Half {
    unsigned short bits;

    // To nearest, with ties to even.
    static Half rounded(float value)
    {
        Half half;
#if __CUDA_ARCH__ >= 800 || !IS_BFLOAT
        asm("cvt.rn." HALF_NAME ".f32 %0, %1;" : "=h"(half.bits) : "f"(value));
#else
        const unsigned wide = __float_as_uint(value);
        half.bits = value != value ? 0x7fff : (wide + 0x7fff + (wide >> 16 & 1)) >> 16;
#endif
        return half;
    }

    float widened() const
    {
        float value = __uint_as_float(unsigned{bits} << 16);
        if (!IS_BFLOAT)
            asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
        return value;
    }
};

// The two halves of a register.
inline unsigned rounded_pair(float low, float high)
{
#if __CUDA_ARCH__ >= 800
    unsigned pair;
    asm("cvt.rn." HALF_NAME "x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    return pair;
#else
    return Half::rounded(low).bits | unsigned{Half::rounded(high).bits} << 16;
#endif
}

inline float widened_part(unsigned pair, int which)
{
    return Half{static_cast<unsigned short>(pair >> 16 * which)}.widened();
}
