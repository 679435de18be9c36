#include "../jobs/transform.h"

#include <cufftXt.h>

static Work prepare(const Transform &transform, const Arrays &arrays)
{
    const bool is_double = transform.real == Real::f64;
    const bool is_inverse = transform.kind == HEDDLE_FFT_REAL_INVERSE;
    const cufftType type = transform.is_complex() ? (is_double ? CUFFT_Z2Z : CUFFT_C2C)
                           : is_inverse           ? (is_double ? CUFFT_Z2D : CUFFT_C2R)
                                                  : (is_double ? CUFFT_D2Z : CUFFT_R2C);
    std::vector<int> lengths(transform.lengths.begin(), transform.lengths.end());
    cufftHandle plan;
    size_t work_bytes;

    OK(cufftCreate(&plan));
    const std::shared_ptr<void> owner(nullptr, [plan](void *) { cufftDestroy(plan); });
    OK(cufftSetAutoAllocation(plan, false));
    OK(cufftMakePlanMany(plan, lengths.size(), lengths.data(), nullptr, 1, 0, nullptr, 1, 0, type,
                         transform.batch, &work_bytes));

    const DeviceMemory own_area =
        work_bytes > arrays.scratch_bytes ? allocate(work_bytes) : nullptr;
    OK(cufftSetWorkArea(plan, own_area ? own_area.get() : arrays.scratch));
    return [plan, owner, own_area, arrays, is_inverse] {
        OK(cufftXtExec(plan, arrays.in, arrays.out, is_inverse ? CUFFT_INVERSE : CUFFT_FORWARD));
    };
}

std::vector<Side> cufft_sides(const Transform &transform)
{
    return {{"cuFFT", "", std::bind_front(prepare, transform)}};
}
