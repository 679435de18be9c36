// Thrust's and CUB's algorithms, on inputs that span many blocks, give the host's results and raise
// nothing. The one fault is blamed on the line that called the library.
// NOT SANITIZED: building it a second time would take minutes
#include "../expect.cuh"

#include <cub/cub.cuh>
#include <thrust/adjacent_difference.h>
#include <thrust/binary_search.h>
#include <thrust/count.h>
#include <thrust/device_vector.h>
#include <thrust/extrema.h>
#include <thrust/find.h>
#include <thrust/gather.h>
#include <thrust/inner_product.h>
#include <thrust/merge.h>
#include <thrust/partition.h>
#include <thrust/remove.h>
#include <thrust/reverse.h>
#include <thrust/scan.h>
#include <thrust/sequence.h>
#include <thrust/set_operations.h>
#include <thrust/sort.h>
#include <thrust/unique.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

using Host = std::vector<int>;
using Device = thrust::device_vector<int>;
constexpr int N = 30011;

struct IsOdd {
    __host__ __device__ bool operator()(int x) const
    {
        return x & 1;
    }
};

struct Padded {
    char tag;
    double weight;
    __host__ __device__ bool operator<(const Padded &other) const
    {
        return weight < other.weight;
    }
    __host__ __device__ Padded operator+(const Padded &other) const
    {
        return {other.tag, weight + other.weight};
    }
};

static Host fetch(Device::iterator begin, Device::iterator end)
{
    Host values(end - begin);
    thrust::copy(begin, end, values.begin());
    return values;
}

// Runs an algorithm that writes a range and returns its end, on both sides.
#define SAME_OUTPUT(theirs, ours)                                                                  \
    do {                                                                                           \
        Device out(2 * N);                                                                         \
        Host wanted(2 * N);                                                                        \
        wanted.erase(ours, wanted.end());                                                          \
        EXPECT(fetch(out.begin(), theirs) == wanted);                                              \
    } while (0)
#define ALL(range) (range).begin(), (range).end()

static void reductions(Device &d, const Host &h)
{
    EXPECT(thrust::reduce(ALL(d)) == std::accumulate(ALL(h), 0));
    EXPECT(thrust::count_if(ALL(d), IsOdd()) == std::count_if(ALL(h), IsOdd()));
    EXPECT(thrust::inner_product(ALL(d), d.begin(), 0L) ==
           std::inner_product(ALL(h), h.begin(), 0L));
    EXPECT(thrust::min_element(ALL(d)) - d.begin() == std::min_element(ALL(h)) - h.begin());
    EXPECT(thrust::find(ALL(d), h[N - 3]) - d.begin() == std::find(ALL(h), h[N - 3]) - h.begin());
    EXPECT(!thrust::is_sorted(ALL(d)));
}

static void sequences(Device &d, const Host &h)
{
    SAME_OUTPUT(thrust::inclusive_scan(ALL(d), out.begin()),
                std::inclusive_scan(ALL(h), wanted.begin()));
    SAME_OUTPUT(thrust::exclusive_scan(ALL(d), out.begin(), 3),
                std::exclusive_scan(ALL(h), wanted.begin(), 3));
    SAME_OUTPUT(thrust::adjacent_difference(ALL(d), out.begin()),
                std::adjacent_difference(ALL(h), wanted.begin()));
    SAME_OUTPUT(thrust::copy_if(ALL(d), out.begin(), IsOdd()),
                std::copy_if(ALL(h), wanted.begin(), IsOdd()));
    SAME_OUTPUT(thrust::reverse_copy(ALL(d), out.begin()),
                std::reverse_copy(ALL(h), wanted.begin()));
    SAME_OUTPUT(thrust::transform(ALL(d), out.begin(), IsOdd()),
                std::transform(ALL(h), wanted.begin(), IsOdd()));
    SAME_OUTPUT(thrust::gather(ALL(d), d.begin(), out.begin()),
                std::transform(ALL(h), wanted.begin(), [&](int i) { return h[i]; }));
}

static void in_place(Device d, Host h)
{
    thrust::stable_partition(ALL(d), IsOdd());
    std::stable_partition(ALL(h), IsOdd());
    EXPECT(fetch(ALL(d)) == h);
    EXPECT(fetch(d.begin(), thrust::remove_if(ALL(d), IsOdd())) ==
           Host(h.begin(), std::remove_if(ALL(h), IsOdd())));
}

static void sorted(Device d, Host h)
{
    Device order(N), keys(N), sums(N);
    Host original = h;

    thrust::sequence(ALL(order));
    thrust::sort_by_key(ALL(d), order.begin());
    std::sort(ALL(h));
    EXPECT(fetch(ALL(d)) == h && original[order[N / 2]] == h[N / 2]);
    SAME_OUTPUT(thrust::unique_copy(ALL(d), out.begin()), std::unique_copy(ALL(h), wanted.begin()));
    SAME_OUTPUT(thrust::merge(ALL(d), d.begin() + 99, d.end(), out.begin()),
                std::merge(ALL(h), h.begin() + 99, h.end(), wanted.begin()));
    SAME_OUTPUT(thrust::set_intersection(ALL(d), d.begin() + 99, d.end(), out.begin()),
                std::set_intersection(ALL(h), h.begin() + 99, h.end(), wanted.begin()));
    SAME_OUTPUT(thrust::lower_bound(ALL(d), ALL(d), out.begin()),
                std::transform(ALL(h), wanted.begin(),
                               [&](int x) { return std::lower_bound(ALL(h), x) - h.begin(); }));
    thrust::reduce_by_key(ALL(d), d.begin(), keys.begin(), sums.begin());
    EXPECT(keys[5] == 5 && sums[5] == 5 * std::count(ALL(h), 5));
    thrust::inclusive_scan_by_key(ALL(d), d.begin(), sums.begin());
    EXPECT(sums[N - 1] == h.back() * std::count(ALL(h), h.back()));
}

static void structs(const Host &h)
{
    std::vector<Padded> items;
    for (int x : h)
        items.push_back({'a', (double)x});
    thrust::device_vector<Padded> d = items;
    thrust::stable_sort(ALL(d));
    EXPECT(Padded(d.back()).weight == *std::max_element(ALL(h)));
    thrust::inclusive_scan(ALL(d), d.begin());
    EXPECT(Padded(d.back()).weight == std::accumulate(ALL(h), 0));
}

// CUB is asked for the size of its scratch memory, and then run.
#define CUB(algorithm, ...)                                                                        \
    do {                                                                                           \
        void *scratch = nullptr;                                                                   \
        size_t bytes = 0;                                                                          \
        OK(cub::algorithm(scratch, bytes, __VA_ARGS__));                                           \
        OK(cudaMalloc(&scratch, bytes));                                                           \
        OK(cub::algorithm(scratch, bytes, __VA_ARGS__));                                           \
        OK(cudaFree(scratch));                                                                     \
    } while (0)

static void with_cub(Device &d, const Host &h)
{
    Device results(N), more(N), count(1), bounds = Host{0, 5, 9000, 9000, N};
    int *in = d.data().get(), *out = results.data().get(), *other = more.data().get();
    int *found = count.data().get(), *starts = bounds.data().get();
    Host wanted = h;

    CUB(DeviceReduce::Max, in, out, N);
    EXPECT(results[0] == *std::max_element(ALL(h)));
    CUB(DeviceSegmentedReduce::Sum, in, out, 4, starts, starts + 1);
    EXPECT(results[3] == std::accumulate(h.begin() + 9000, h.end(), 0));
    CUB(DeviceHistogram::HistogramEven, in, out, 11, 0, 1000, N);
    EXPECT(results[0] == std::count_if(ALL(h), [](int x) { return x < 100; }));
    CUB(DeviceRunLengthEncode::Encode, in, out, other, found, N);
    EXPECT(count[0] == std::unique(ALL(wanted)) - wanted.begin());
    CUB(DevicePartition::If, in, out, found, N, IsOdd());
    EXPECT(count[0] == std::count_if(ALL(h), IsOdd()));
    CUB(DeviceSegmentedRadixSort::SortKeys, in, out, N, 4, starts, starts + 1);
    EXPECT(results[5] == *std::min_element(h.begin() + 5, h.begin() + 9000));
    CUB(DeviceRadixSort::SortKeysDescending, in, out, N);
    EXPECT(results[0] == *std::max_element(ALL(h)));
}

int main()
{
    std::mt19937 random(1);
    Host h(N);
    for (int &x : h)
        x = random() % 1000;
    Device d = h;

    reductions(d, h);
    sequences(d, h);
    in_place(d, h);
    sorted(d, h);
    structs(h);
    with_cub(d, h);
    thrust::sequence(d.begin(), d.end() + 1); // FINDING: out-of-bounds one past the end
}
