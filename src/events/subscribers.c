#include "events/subscribers.h"

_Atomic unsigned taint_view_changes;
Observers kernel_observers;
const HostObserver *host_observers[MAX_OBSERVERS + 1];

void subscribe(const Observer *to_kernels, const HostObserver *to_host)
{
    unsigned kernel_place = 0, host_place = 0;

    while (kernel_place < kernel_observers.count &&
           kernel_observers.items[kernel_place] != to_kernels)
        kernel_place++;
    if (to_kernels && kernel_place == kernel_observers.count)
        kernel_observers.items[kernel_observers.count++] = to_kernels;
    while (host_observers[host_place] && host_observers[host_place] != to_host)
        host_place++;
    host_observers[host_place] = to_host;
}
