// Prints a call and what it gave, a line each, so that a card's answers can be compared with ours.
#pragma once

#include <cuda.h>
#include <cuda_runtime.h>

#include <cstdio>
#include <cstring>
#include <initializer_list>

inline const char *name_of(cudaError_t error)
{
    cudaGetLastError();
    return cudaGetErrorName(error);
}

inline const char *name_of(CUresult result)
{
    const char *name = "?";
    cuGetErrorName(result, &name);
    return name;
}

#define ASK(...) printf("%s\t%s\n", #__VA_ARGS__, name_of(__VA_ARGS__))
#define SHOW(...) printf("%s\t%lld\n", #__VA_ARGS__, (long long)(__VA_ARGS__))
#define LAUNCH(...)                                                                                \
    do {                                                                                           \
        __VA_ARGS__;                                                                               \
        printf("%s\t%s\n", #__VA_ARGS__, name_of(cudaGetLastError()));                             \
    } while (0)

struct Group {
    const char *name;
    void (*ask)();
};

// With no name, it lists them.
inline int run_group(const char *name, std::initializer_list<Group> groups)
{
    setlinebuf(stdout); // so that a crash loses nothing
    for (Group group : groups) {
        if (!name)
            puts(group.name);
        else if (strcmp(name, group.name) == 0)
            group.ask();
    }
    return 0;
}
