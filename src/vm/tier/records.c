#include "vm/tier/records.h"

#include "vm/isa/access.h"

VECTORISED static void spread_bases(const Entry *entry, const uint8_t *record, uint32_t shift,
                                    uint32_t *restrict offsets)
{
    const uint32_t *words = (const uint32_t *)(record + entry->bases_at);
    unsigned step = entry->base_bytes / sizeof *words;

    if (entry->width == 1)
        FOR_LANES (l)
            offsets[l] = words[0] + shift + entry->offsets[l];
    else if (entry->width == WARP_SIZE && step == 1)
        FOR_LANES (l)
            offsets[l] = words[l] + shift;
    else if (entry->width == WARP_SIZE)
        FOR_LANES (l)
            offsets[l] = words[2 * (size_t)l] + shift;
    else
        for (size_t first = 0; first < WARP_SIZE; first += WARP_SIZE / MOST_PIECES) {
            uint32_t base = words[first * entry->width / WARP_SIZE * step] + shift;
            for (size_t l = first; l < first + WARP_SIZE / MOST_PIECES; l++)
                offsets[l] = base + entry->offsets[l];
        }
}

void describe_entry(const Entry *entry, const uint8_t *record, Warp *w, uint64_t origin,
                    Access *access)
{
    access->site = entry->insn->site;
    access->warp = w->index;
    access->kind = entry->kind;
    access->bytes = entry->insn->bytes;
    access->active = entry_lanes(entry, record);
    access->continues = false;
    access->owner = w->block->rank;
    access->async = NULL;
    access->stored = access->replaced = NULL;
    access->banks = w->banks;
    access->part = 0;
    spread_bases(entry, record, (uint32_t)(entry->displacement - origin), access->offsets);
    if (!entry->is_range || access->active != ALL_LANES) {
        find_pattern(access);
        return;
    }
    access->is_range = true;
    access->range = (LaneRange){access->offsets[0], entry->stride};
    access->contiguous = entry->stride == access->bytes;
}
