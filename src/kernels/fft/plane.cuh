// The shared memory in which one pass of a pair leaves its results for the other: that of a block,
// or on Hopper that of a CLUSTER of them. All threads wait until it is free, put their elements,
// and wait until it is full.
#pragma once

#include "kernels/core/device.cuh"

#if CLUSTER > 1
#define SEND "st.async.shared::cluster.mbarrier::complete_tx::bytes"

// Blocks send each other their elements, and each counts the bytes that it has been sent.
class Plane
{
    u32 cells, arrivals;

    static u32 in_block(u32 address, u32 block)
    {
        asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(block));
        return address;
    }

  public:
    static u32 own_block()
    {
        return blockIdx.x % CLUSTER;
    }

    Plane(void *work, void *barrier, u32 own_bytes)
        : cells(__cvta_generic_to_shared(work)), arrivals(__cvta_generic_to_shared(barrier))
    {
        if (threadIdx.x == 0)
            asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;\n"
                         "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(arrivals),
                         "r"(own_bytes)
                         : "memory");
    }

    // Only shared memory is ordered, which spares waiting for the device's memory and emptying L1.
    void wait_until_free() const
    {
        asm volatile("fence.release.sync_restrict::shared::cta.cluster;\n"
                     "barrier.cluster.arrive.relaxed.aligned;\n"
                     "barrier.cluster.wait.aligned;" ::
                         : "memory");
    }

    template <class Value> void put(u32 block, u32 element, Value value) const
    {
        const u32 target = in_block(cells + element * sizeof(Value), block);
        const u32 barrier = in_block(arrivals, block);
        const auto words = __builtin_bit_cast(Pack<u32, sizeof(Value) / 4>, value);

        if constexpr (sizeof(Value) == 4)
            asm volatile(SEND ".b32 [%0], %2, [%1];" ::"r"(target), "r"(barrier), "r"(words.at[0]));
        else if constexpr (sizeof(Value) == 8)
            asm volatile(SEND ".v2.b32 [%0], {%2, %3}, [%1];" ::"r"(target), "r"(barrier),
                         "r"(words.at[0]), "r"(words.at[1]));
        else
            asm volatile(SEND ".v4.b32 [%0], {%2, %3, %4, %5}, [%1];" ::"r"(target), "r"(barrier),
                         "r"(words.at[0]), "r"(words.at[1]), "r"(words.at[2]), "r"(words.at[3]));
    }

    void wait_until_full() const
    {
        for (u32 is_full = false; !is_full;)
            asm volatile("{.reg .pred p;\n"
                         "mbarrier.try_wait.parity.relaxed.cluster.shared::cta.b64 p, [%1], 0;\n"
                         "selp.u32 %0, 1, 0, p;}"
                         : "=r"(is_full)
                         : "r"(arrivals)
                         : "memory");
        asm volatile("fence.acquire.sync_restrict::shared::cluster.cluster;" ::: "memory");
    }
};
#else
class Plane
{
    void *cells;

  public:
    static u32 own_block()
    {
        return 0;
    }
    Plane(void *work, void *, u32) : cells(work)
    {
    }
    void wait_until_free() const
    {
        __syncthreads();
    }
    template <class Value> void put(u32, u32 element, Value value) const
    {
        static_cast<Value *>(cells)[element] = value;
    }
    void wait_until_full() const
    {
        __syncthreads();
    }
};
#endif
