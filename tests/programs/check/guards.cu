// The protection of busy pages changes nothing for system calls, or for a program's own signals.
// clang-format off
#include "buffers.cuh"

#include <csetjmp>
#include <csignal>
#include <sys/mman.h>
#include <unistd.h>

constexpr int HALF = 1000;
static sigjmp_buf recovery;
static int faults;

__global__ void store(int *to)
{
    *to = 1; // ERROR: out-of-bounds cudaHostRegisterReadOnly
}

static void start_download(char *pinned, const char *device)
{
    OK(cudaMemcpyAsync(pinned, device, HALF, cudaMemcpyDeviceToHost));
}

static void system_calls(char *pinned, const char *device)
{
    FILE *file = tmpfile();
    int ends[2];

    EXPECT(pipe(ends) == 0 && write(ends[1], "text", 4) == 4);
    start_download(pinned, device);
    EXPECT(read(ends[0], pinned + HALF, 4) == 4 && pinned[HALF] == 't');
    setvbuf(file, nullptr, _IONBF, 0);
    EXPECT(fwrite(pinned + HALF, 1, 4, file) == 4);
    EXPECT(fwrite(pinned, 1, HALF, file) == HALF); // ERROR: stream-race the host reads byte 0
    EXPECT(ftell(file) == HALF + 4);
    fclose(file);
    OK(cudaDeviceSynchronize());
}

static void own_signals(char *pinned, const char *device)
{
    auto *forbidden = (volatile char *)mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    void (*handler)(int) = [](int) { faults++, siglongjmp(recovery, 1); };
    sigset_t all, before;

    signal(SIGSEGV, handler);
    start_download(pinned, device);
    pinned[HALF] = 1;
    EXPECT(faults == 0);
    if (!sigsetjmp(recovery, 1))
        *forbidden = 1;
    EXPECT(faults == 1 && signal(SIGSEGV, SIG_DFL) == handler);

    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    pinned[HALF] = 2;
    pinned[HALF - 1] = 2; // ERROR: stream-race the host writes byte 999
    sigprocmask(SIG_SETMASK, &before, nullptr);
    OK(cudaDeviceSynchronize());
}

static void read_only_registration()
{
    int *page = (int *)aligned_alloc(4096, 4096);

    OK(cudaHostRegister(page, 4096, cudaHostRegisterReadOnly));
    store<<<1, 1>>>(page);
    RETURNS(cudaErrorIllegalAddress, cudaDeviceSynchronize());
    free(page);
}

int main()
{
    char *pinned, *device;

    OK(cudaMallocHost(&pinned, 2 * HALF));
    OK(cudaMalloc(&device, HALF));
    OK(cudaMemset(device, 0, HALF));
    system_calls(pinned, device);
    own_signals(pinned, device);
    OK(cudaFreeHost(pinned));
    OK(cudaFree(device));
    read_only_registration();
}
