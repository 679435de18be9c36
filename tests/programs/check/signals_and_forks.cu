// What libraries such as Python's and OpenBLAS do around the checkers: a small stack for signals,
// and joining their threads before a fork.
// NOT SANITIZED: the sanitizer has a signal stack and fork handlers of its own
#include "../expect.cuh"

#include <csignal>
#include <cstring>
#include <future>
#include <sys/auxv.h>
#include <sys/wait.h>
#include <unistd.h>

static std::promise<void> stop;
static std::thread worker;

static void join_worker()
{
    stop.set_value();
    worker.join();
}

static void fork_while_a_library_joins_its_thread()
{
    int status = 1;
    pid_t child = fork();

    if (!child)
        _exit(0);
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

static void fault_on_a_small_stack()
{
    constexpr size_t BELOW = 1 << 17;
    static char memory[2 * BELOW], zeros[BELOW];
    stack_t stack = {memory + BELOW, 0, getauxval(AT_MINSIGSTKSZ) + 8192};
    volatile int *pinned;
    int *card;

    EXPECT(sigaltstack(&stack, nullptr) == 0);
    OK(cudaMallocHost((void **)&pinned, sizeof *pinned));
    OK(cudaMalloc(&card, sizeof *card));
    OK(cudaMemset(card, 0, sizeof *card));
    OK(cudaMemcpyAsync((void *)pinned, card, sizeof *card, cudaMemcpyDeviceToHost));
    EXPECT(*pinned == 0); // ERROR: stream-race
    if (memcmp(memory, zeros, BELOW))
        OK(cudaFree(memory)); // Unmarked, so that an overrun stack fails the case.
    OK(cudaFree(card));
    OK(cudaFreeHost((void *)pinned));
}

int main()
{
    alarm(60);
    pthread_atfork(join_worker, nullptr, nullptr);
    OK(cudaDeviceSynchronize());
    worker = std::thread([] {
        OK(cudaDeviceSynchronize());
        stop.get_future().wait();
    });
    fork_while_a_library_joins_its_thread();
    fault_on_a_small_stack();
}
