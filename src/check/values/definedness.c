#include "check/values/definedness.h"

#include "check/checkers.h"
#include "check/common/describe.h"
#include "check/common/shadow.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Stands for the states of an allocation that was written whole. */
static uint8_t all_defined;

static bool is_tracked(const Allocation *allocation)
{
    return is_checked(KIND_UNINITIALIZED) && allocation &&
           (allocation->kind == MEMORY_DEVICE || allocation->kind == MEMORY_HEAP ||
            allocation->kind == MEMORY_ARRAY);
}

static uint8_t *current_states(const Allocation *allocation)
{
    return __atomic_load_n(&allocation->shadow[SHADOW_DEFINEDNESS], __ATOMIC_ACQUIRE);
}

static void replace_states(Allocation *allocation, uint8_t *states)
{
    uint8_t *old =
        __atomic_exchange_n(&allocation->shadow[SHADOW_DEFINEDNESS], states, __ATOMIC_ACQ_REL);

    if (old != &all_defined)
        shadow_free(old);
}

static uint8_t *definedness_of(Allocation *allocation)
{
    void *states = is_tracked(allocation) ? current_states(allocation) : &all_defined;

    if (UNLIKELY(!states)) {
        void *fresh = shadow_allocate(allocation->size);
        if (__atomic_compare_exchange_n(&allocation->shadow[SHADOW_DEFINEDNESS], &states, fresh,
                                        false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
            return fresh;
        shadow_free(fresh);
    }
    return states == &all_defined ? NULL : states;
}

/* The host's writes to managed memory are not seen, but a page that is not resident has had none.
 */
typedef struct {
    uint64_t launch;
    uint8_t states[];
} Untouched;

static void *find_untouched(const Allocation *allocation, uint64_t launch)
{
    uint64_t page = (uint64_t)getpagesize(), skew = (uint64_t)allocation->data % page;
    size_t count = DIVIDE_UP(skew + allocation->size, page);
    unsigned char *resident = malloc(count);
    bool any = resident && mincore(allocation->data - skew, count * page, resident) == 0 &&
               memchr(resident, 0, count);
    Untouched *untouched = any ? shadow_allocate(sizeof *untouched + allocation->size) : NULL;

    for (size_t i = 0; untouched && i < count; i++) {
        uint64_t low = MAX(i * page, skew) - skew,
                 high = MIN((i + 1) * page - skew, allocation->size);
        untouched->launch = launch;
        if (resident[i])
            memset(untouched->states + low, DEFINED, high - low);
    }
    free(resident);
    return untouched ? (void *)untouched : &all_defined;
}

/* After its first launch, the host may have written anywhere. */
uint8_t *definedness_for_launch(Allocation *allocation, uint64_t launch)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

    if (allocation->kind != MEMORY_MANAGED || allocation->name)
        return definedness_of(allocation);
    if (UNLIKELY(!current_states(allocation))) {
        pthread_mutex_lock(&lock);
        if (!current_states(allocation))
            replace_states(allocation, find_untouched(allocation, launch));
        pthread_mutex_unlock(&lock);
    }
    Untouched *untouched = (Untouched *)current_states(allocation);
    if ((uint8_t *)untouched == &all_defined)
        return NULL;
    if (untouched->launch == launch)
        return untouched->states;
    replace_states(allocation, &all_defined);
    return NULL;
}

static void define(Extent to, uint64_t size)
{
    if (!is_tracked(to.allocation))
        return;
    if (size == to.allocation->size)
        replace_states(to.allocation, &all_defined);
    uint8_t *states = definedness_of(to.allocation);
    if (states)
        memset(states + to.offset, DEFINED, size);
}

static bool is_unwritten(Extent extent, uint64_t size)
{
    const uint8_t *states =
        is_tracked(extent.allocation) ? current_states(extent.allocation) : &all_defined;

    return !states || (states != &all_defined && size == extent.allocation->size &&
                       !memchr(states, DEFINED, size));
}

static void warn_of_unwritten(const Origin *origin, const Allocation *allocation)
{
    report_finding(&(Finding){
        .kind = KIND_UNINITIALIZED,
        .is_warning = true,
        .message = phrase("%s copies to the host from %s, and nothing has written any of it",
                          origin->call, describe_allocation(allocation, 1).text),
        .hint = phrase(
            "check that the kernel which should fill it was launched, and was given this buffer"),
        .locations = {origin_location("copy", origin), allocation_location(allocation)}});
}

static void on_copy(const Origin *origin, Extent to, Extent from, uint64_t size)
{
    bool to_host = !to.allocation || host_can_use(to.allocation);

    if (to_host && from.allocation && from.allocation->made_at && is_unwritten(from, size))
        warn_of_unwritten(origin, from.allocation);
    if (!is_tracked(to.allocation))
        return;
    const uint8_t *source = from.allocation ? definedness_of(from.allocation) : NULL;
    uint8_t *target = source ? definedness_of(to.allocation) : NULL;
    if (target)
        memmove(target + to.offset, source + from.offset, size);
    else
        define(to, size);
}

static void transferring(const Transfer *transfer)
{
    if (transfer->kind == TRANSFER_COPY)
        on_copy(transfer->origin, transfer->to, transfer->from, transfer->size);
    else
        define(transfer->to, transfer->size);
}

static void release(Allocation *allocation)
{
    replace_states(allocation, &all_defined);
}

const HostObserver definedness_observer = {.transferring = transferring, .will_free = release};
