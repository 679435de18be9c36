// Copies from global to shared memory, which from sm_80 on run in the background.
#pragma once

#include "kernels/core/device.cuh"

// Copies BYTES, or writes as many zeros. It is done after commit_copies() and wait_for_copies().
template <int BYTES, bool THROUGH_L1 = false>
void start_copy(char *shared, const char *global, bool is_inside)
{
    const u32 target = __cvta_generic_to_shared(shared), size = is_inside ? BYTES : 0;

    if constexpr (__CUDA_ARCH__ < 800 || BYTES < 4) {
        using Piece = Pack<unsigned short, BYTES / 2>;
        __builtin_assume(__isGlobal(global));
        *reinterpret_cast<Piece *>(shared) =
            is_inside ? *reinterpret_cast<const Piece *>(global) : Piece{};
    } else if constexpr (BYTES == 16 && !THROUGH_L1) {
        asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(target),
                     "l"(global), "r"(size));
    } else {
        asm volatile("cp.async.ca.shared.global.L2::128B [%0], [%1], %2, %3;" ::"r"(target),
                     "l"(global), "n"(BYTES), "r"(size));
    }
}

inline void commit_copies()
{
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

template <int STILL_IN_FLIGHT> void wait_for_copies()
{
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_group %0;" ::"n"(STILL_IN_FLIGHT) : "memory");
#endif
}
