// A kernel's duration on a card, as CUPTI gives it.
#pragma once

#include <cupti.h>

inline std::vector<CUpti_ActivityKernel10> kernel_records;

inline void CUPTIAPI lend_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *buffer = (uint8_t *)malloc(*size = 1 << 20);
    *most_records = 0;
}

inline void CUPTIAPI take_buffer(CUcontext, uint32_t, uint8_t *buffer, size_t, size_t used)
{
    for (CUpti_Activity *record = nullptr;
         cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS;)
        kernel_records.push_back(*(CUpti_ActivityKernel10 *)record);
    free(buffer);
}

// Of the last kernel that `work` launches: the median of seven runs.
template <class Work> double kernel_seconds(Work work)
{
    static bool is_registered = cuptiActivityRegisterCallbacks(lend_buffer, take_buffer) == 0;
    std::vector<double> times;

    require(is_registered, "CUPTI");
    OK(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
    while (times.size() < 7) {
        kernel_records.clear();
        work();
        OK(cudaDeviceSynchronize());
        OK(cuptiActivityFlushAll(0));
        auto last = std::max_element(kernel_records.begin(), kernel_records.end(),
                                     [](auto &a, auto &b) { return a.start < b.start; });
        require(last != kernel_records.end(), "a record of the kernel");
        times.push_back(1e-9 * (last->end - last->start));
    }
    OK(cuptiActivityDisable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
}

constexpr size_t BALLAST_BYTES = 256 << 20;

inline int4 *ballast()
{
    static int4 *memory;
    if (!memory) {
        OK(cudaMalloc(&memory, BALLAST_BYTES));
        OK(cudaMemset(memory, 1, BALLAST_BYTES));
    }
    return memory;
}

__global__ void read_ballast(int4 *memory)
{
    int4 value = memory[blockIdx.x * blockDim.x + threadIdx.x];
    if (!(value.x | value.y | value.z | value.w))
        memory->x = 1;
}

// This is the cold cache of the estimate: it holds nothing of use, and nothing to write back.
inline void empty_cache_by_reading()
{
    read_ballast<<<BALLAST_BYTES / sizeof(int4) / 256, 256>>>(ballast());
}

inline void empty_cache_by_filling()
{
    OK(cudaMemsetAsync(ballast(), 1, BALLAST_BYTES));
}
