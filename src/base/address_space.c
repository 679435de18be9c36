#include "base/address_space.h"

#include <sys/mman.h>
#include <sys/resource.h>

uint64_t address_space_limit(void)
{
    struct rlimit limit;

    return getrlimit(RLIMIT_AS, &limit) == 0 ? limit.rlim_cur : UINT64_MAX;
}

Phrase address_space_advice(void)
{
    uint64_t limit = address_space_limit();

    return limit == UINT64_MAX
               ? (Phrase){0}
               : phrase(": `ulimit -v` holds the process to %s KiB of addresses, and Heddle "
                        "reserves many that cost no memory; raise it, or set it to unlimited",
                        grouped(limit / 1024).text);
}

bool map_again(void *place, size_t size, void *shared)
{
    return (shared ? mremap(shared, 0, size, MREMAP_MAYMOVE | MREMAP_FIXED, place)
                   : mmap(place, size, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0)) !=
           MAP_FAILED;
}
