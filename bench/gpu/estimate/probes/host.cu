// What copies and launches cost the host, by its own clock.
#include "../cases.cuh"

#include <chrono>

__global__ void nothing()
{
}

template <class Work> void probe(const std::string &name, int times, Work work)
{
    std::vector<double> seconds;

    while (seconds.size() < 9) {
        auto start = std::chrono::steady_clock::now();
        for (int i = 0; i < times; i++)
            work();
        OK(cudaDeviceSynchronize());
        std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
        seconds.push_back(taken.count() / times);
    }
    std::sort(seconds.begin(), seconds.end());
    printf("%s\t%.2f\tus\n", name.c_str(), 1e6 * seconds[4]);
}

void run_cases()
{
    constexpr size_t MOST = 64 << 20;
    Array<char> device(MOST), other(MOST);
    std::vector<char> pageable(MOST, 1);
    char *pinned;

    OK(cudaMallocHost(&pinned, MOST));
    probe("launch/queued", 1000, [] { nothing<<<1, 32>>>(); });
    probe("launch/awaited", 1, [] { nothing<<<1, 32>>>(); });
    for (size_t bytes : {size_t(4), size_t(64 << 10), size_t(1 << 20), size_t(8 << 20), MOST}) {
        auto copy = [&](const char *name, void *to, void *from) {
            probe(numbered(name, bytes), 8,
                  [&] { OK(cudaMemcpy(to, from, bytes, cudaMemcpyDefault)); });
        };
        copy("pageable_in/", device, pageable.data());
        copy("pageable_out/", pageable.data(), device);
        copy("pinned_in/", device, pinned);
        copy("pinned_out/", pinned, device);
        copy("on_card/", other, device);
    }
    OK(cudaFreeHost(pinned));
}
