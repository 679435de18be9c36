// Copies that overrun ordinary host memory, and copies that only look as if they did.
// RUN: check
// RUN: check -O2
// NOT SANITIZED: it overruns blocks of glibc's own heap
#include "../expect.cuh"

#include <cstdint>
#include <thread>
#include <vector>

constexpr size_t N = 1000, MANY = 1 << 20;
constexpr auto DOWN = cudaMemcpyDeviceToHost, UP = cudaMemcpyHostToDevice;

#define REFUSED(...) RETURNS(cudaErrorInvalidValue, __VA_ARGS__)

// A block that happens to open a page is not checked.
static void *allocate(size_t bytes)
{
    void *block = calloc(bytes, 1);
    return (uintptr_t)block % 4096 ? block : allocate(bytes);
}

static void overrun_the_heap(int *card)
{
    void *small = allocate(N), *large = allocate(MANY);

    REFUSED(cudaMemcpy(small, card, 4 * N, DOWN));    // FINDING: bad-copy at most 1000 bytes
    REFUSED(cudaMemcpy(large, card, 4 * MANY, DOWN)); // FINDING: bad-copy on the host's heap
    OK(cudaMemcpy(card, small, N + 32, UP));          // FINDING: bad-copy reads 1032 bytes
    // The card's pitch, given for the host's.
    REFUSED(cudaMemcpy2D(small, 512, card, 512, 100, 10, DOWN)); // FINDING: bad-copy own pitch
    free(small);
    free(large);
}

__noinline__ static void overrun_the_stack(int *card)
{
    int few[16], *pointer = few;

    REFUSED(cudaMemcpy(few, card, 4 * N, DOWN));      // FINDING: bad-copy on the host's stack
    REFUSED(cudaMemcpy(&pointer, card, 4 * N, DOWN)); // FINDING: bad-copy address of a pointer
}

// Every 16 bytes of these read as malloc's header for a 32-byte block.
static void copy_from_within_blocks(int *card)
{
    std::vector<uint64_t> lookalikes(N, 33);

    for (size_t start = 0; start < N; start++)
        OK(cudaMemcpy(card, &lookalikes[start], 8 * (N - start), UP));
}

static void copy_whole_objects(int *card, char *callers, size_t size)
{
    OK(cudaMemcpy(callers, card, size, DOWN));
    for (size_t bytes = 1; bytes <= 4 * MANY; bytes += bytes / 16 + 1) {
        std::vector<char> block(bytes);
        OK(cudaMemcpy(block.data(), card, bytes, DOWN));
    }
    OK(cudaMemcpy(alloca(size), card, size, DOWN));
}

int main()
{
    int *card;
    char own[4 * N];

    OK(cudaMalloc(&card, 4 * MANY));
    OK(cudaMemset(card, 0, 4 * MANY));
    overrun_the_heap(card);
    overrun_the_stack(card);
    copy_from_within_blocks(card);
    copy_whole_objects(card, own, sizeof own);
    std::thread(copy_whole_objects, card, own, sizeof own).join();
    OK(cudaFree(card));
}
