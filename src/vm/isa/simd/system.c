/* The ways into the instructions that are compiled once. */
#include "vm/isa/services.h"
#include "vm/isa/simd/lanes.h"

SELECTOR(bulk)
{
    return select_bulk(d);
}

SELECTOR(cluster)
{
    return select_cluster(d);
}

SELECTOR(proxy)
{
    return select_proxy(d);
}

SELECTOR(tensor)
{
    return select_tensor(d);
}

SELECTOR(mbarrier)
{
    return select_mbarrier(d);
}

SELECTOR(video)
{
    return select_video(d);
}

SELECTOR(system)
{
    switch (d->ptx->op) {
    case OP_printf:
        return service_printf;
    case OP_assert:
        return service_assert;
    case OP_alloca:
        take_space(d);
        return d->type == TYPE_U64 ? service_alloca : NULL;
    case OP_runtime:
        return service_runtime;
    case OP_malloc:
        return service_malloc;
    default:
        return service_free;
    }
}
