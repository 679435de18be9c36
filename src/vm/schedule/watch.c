#include "vm/schedule/watch.h"

#include "base/clock.h"
#include "vm/schedule/probe.h"

enum { SUSPICION_NS = 250 * NS_PER_MS, REST_FACTOR = 20 };

void watch_reset(Watch *watch, Block *resident)
{
    for (Block *block = resident; watch->is_probing && block; block = block->next)
        FOR_PEERS(peer, block)
    probe_detach(peer);
    stall_leave(&watch->member);
    watch->is_probing = false;
    watch->due_ns = 0;
}

/* A probe would take it from compiled code for good, so one that is getting on is left alone. */
static bool is_getting_on(Block *resident)
{
    bool any = false;

    for (Block *block = resident; block; block = block->next) {
        FOR_PEERS(peer, block)
        {
            any |= peer->native_warps & peer->alive && peer->has_gone_on;
            peer->has_gone_on = false;
        }
    }
    return any;
}

static void start_if_due(Watch *watch, Block *resident)
{
    uint64_t now = clock_ns();

    if (!watch->due_ns)
        watch->due_ns = now + SUSPICION_NS;
    if (now < watch->due_ns)
        return;
    if (is_getting_on(resident)) {
        watch->due_ns = now + SUSPICION_NS;
        return;
    }
    watch->started_ns = now;
    watch->is_probing = true;
    for (Block *block = resident; block; block = block->next) {
        FOR_PEERS(peer, block)
        {
            if (!probe_attach(peer)) {
                watch_reset(watch, resident);
                return;
            }
        }
    }
}

/* Probing is slow, so a kernel that only takes long gets most of its time without. */
static void rest(Watch *watch, Block *resident)
{
    uint64_t now = clock_ns(), spent = watch->member.thread ? 0 : now - watch->started_ns;

    watch_reset(watch, resident);
    watch->due_ns = now + MAX(SUSPICION_NS, REST_FACTOR * spent);
}

WatchVerdict watch_blocks(Watch *watch, Block *resident)
{
    ProbeVerdict least = PROBE_REPEATS;

    if (!watch->is_probing) {
        start_if_due(watch, resident);
        return WATCH_PROGRESSES;
    }
    for (Block *block = resident; block; block = block->next) {
        ProbeVerdict verdict = PROBE_REPEATS;
        bool hears_others = false;
        FOR_PEERS(peer, block)
        {
            ProbeVerdict own = probe_end_turn(peer);
            verdict = MIN(verdict, own);
            hears_others |= probe_reads_global_memory(peer);
        }
        if (verdict == PROBE_REPEATS && !hears_others)
            return WATCH_ENDLESS;
        least = MIN(least, verdict);
    }
    if (least == PROBE_PROGRESSES)
        rest(watch, resident);
    return least == PROBE_REPEATS ? WATCH_STUCK : WATCH_PROGRESSES;
}

bool watch_is_final(Watch *watch, const Block *resident)
{
    unsigned period = 1;

    for (const Block *block = resident; block; block = block->next)
        FOR_PEERS(peer, block)
    period = MAX(period, probe_period(peer));
    return stall_is_final(&watch->member, period);
}
