// Reversing a word moves its undefined bits to the other end.
// clang-format off
#include "buffers.cuh"

using Wide = unsigned long long;

__global__ void defined_ends(const unsigned *narrow, const Wide *wide, unsigned top, Wide wide_top, int *out)
{
    if (__brev(*narrow & 1) & ~top) atomicAdd(out, 1);
    if (__brevll(*wide & 1) & ~wide_top) atomicAdd(out, 1);
}

__global__ void narrow_end(const unsigned *in, unsigned top, int *out)
{
    if (__brev(*in & 1) & top) atomicAdd(out, 1); // ERROR: uninitialized
}

__global__ void wide_end(const Wide *in, Wide top, int *out)
{
    if (__brevll(*in & 1) & top) atomicAdd(out, 1); // ERROR: uninitialized
}

int main()
{
    Buffer<unsigned> narrow(1, true);
    Buffer<Wide> wide(1, true);
    Buffer<int> out(1);
    defined_ends<<<1, 1>>>(narrow, wide, 1U << 31, 1ULL << 63, out);
    narrow_end<<<1, 1>>>(narrow, 1U << 31, out);
    wide_end<<<1, 1>>>(wide, 1ULL << 63, out);
    OK(cudaDeviceSynchronize());
}
