// Two processes that talk over a socket, and pieces of virtual memory.
#pragma once

#include "../expect.cuh"

#include <cuda.h>

#include <cstring>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct Peer {
    int socket;

    template <class Value> void send(const Value &value, int file = 0) const
    {
        char room[CMSG_SPACE(sizeof file)] = {};
        iovec part = {(void *)&value, sizeof value};
        msghdr message = {nullptr, 0, &part, 1, room, sizeof room};
        *CMSG_FIRSTHDR(&message) = {CMSG_LEN(sizeof file), SOL_SOCKET, SCM_RIGHTS};
        memcpy(CMSG_DATA(CMSG_FIRSTHDR(&message)), &file, sizeof file);
        message.msg_controllen *= file != 0;
        fflush(stdout);
        EXPECT(sendmsg(socket, &message, 0) == sizeof value);
    }

    template <class Value = char> Value receive(void **file = nullptr) const
    {
        Value value;
        char room[CMSG_SPACE(sizeof(int))];
        iovec part = {&value, sizeof value};
        msghdr message = {nullptr, 0, &part, 1, room, sizeof room};
        EXPECT(recvmsg(socket, &message, MSG_WAITALL) == sizeof value);
        if (file)
            *file = (void *)(intptr_t)*(int *)CMSG_DATA(CMSG_FIRSTHDR(&message));
        return value;
    }

    void nod() const
    {
        send('.');
    }
    void await() const
    {
        receive();
    }
};

// Neither may have used CUDA yet.
inline void run_pair(void (*parent)(Peer), void (*child)(Peer))
{
    int ends[2], status;

    OK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    if (fork() == 0) {
        close(ends[0]);
        child({ends[1]});
        exit(0);
    }
    close(ends[1]);
    parent({ends[0]});
    EXPECT(wait(&status) > 0 && status == 0);
}

constexpr size_t PIECE = 2 << 20;
constexpr auto BY_FILE = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
const CUmemLocation FIRST_CARD = {CU_MEM_LOCATION_TYPE_DEVICE, 0};

inline CUmemGenericAllocationHandle new_piece(size_t size = PIECE,
                                              CUmemAllocationHandleType shared = {})
{
    CUmemAllocationProp kind = {CU_MEM_ALLOCATION_TYPE_PINNED, shared, FIRST_CARD};
    CUmemGenericAllocationHandle piece;

    OK(cuMemCreate(&piece, size, &kind, 0));
    return piece;
}

inline CUresult allow(CUdeviceptr start, size_t size,
                      CUmemAccess_flags rights = CU_MEM_ACCESS_FLAGS_PROT_READWRITE)
{
    CUmemAccessDesc grant = {FIRST_CARD, rights};
    return cuMemSetAccess(start, size, &grant, 1);
}

inline CUdeviceptr reserved(size_t size)
{
    CUdeviceptr start;

    OK(cudaFree(nullptr));
    OK(cuMemAddressReserve(&start, size, 0, 0, 0));
    return start;
}

// The mapping is then all that holds the piece.
inline int *mapped(CUdeviceptr start, CUmemGenericAllocationHandle piece, size_t size = PIECE)
{
    OK(cuMemMap(start, size, 0, piece, 0));
    OK(cuMemRelease(piece));
    OK(allow(start, size));
    return (int *)start;
}

inline void give_back(CUdeviceptr start, size_t mapped_size, size_t size)
{
    OK(cuMemUnmap(start, mapped_size));
    OK(cuMemAddressFree(start, size));
}

inline cudaMemPool_t new_shared_pool()
{
    cudaMemPoolProps kind = {cudaMemAllocationTypePinned,
                             cudaMemHandleTypePosixFileDescriptor,
                             {cudaMemLocationTypeDevice, 0}};
    cudaMemPool_t pool;

    OK(cudaMemPoolCreate(&pool, &kind));
    return pool;
}

static __global__ void count_up(int *values, int count, int first)
{
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        values[i] = first + i;
}

static __global__ void triple(int *values, int count)
{
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        values[i] *= 3;
}

inline long sum_of(const void *values, size_t count)
{
    int *copy = new int[count];
    long sum = 0;

    OK(cudaMemcpy(copy, values, count * sizeof(int), cudaMemcpyDeviceToHost));
    for (size_t i = 0; i < count; i++)
        sum += copy[i];
    delete[] copy;
    return sum;
}
