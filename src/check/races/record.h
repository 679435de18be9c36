/* An access record: who touched some bytes of a word, when and where. */
#pragma once

#include "base/vector_clock.h"
#include "check/order/roles.h"

enum { WORD_BYTES = 4, WHOLE_WORD = 0xf };

/* Those of its first word that an aligned access covers. */
static inline unsigned word_bytes(uint64_t offset, uint32_t size)
{
    return size >= WORD_BYTES ? WHOLE_WORD : ((1U << size) - 1) << offset % WORD_BYTES;
}

typedef struct {
    ThreadKey warp;
    Tick tick;
    Mask lanes;
    uint32_t number : 23; /* of the instruction; see Roles */
    uint32_t bytes : 4;   /* a bit for each */
    Strength strength : 3;
    bool is_current : 1;   /* no write has changed its bytes since */
    bool is_unchanged : 1; /* it is a write of what had been loaded from there */
} Record;

/* A shadow cell holds one record in 8 bytes, if it is of one lane or of a whole warp and its tick
 * fits. Otherwise it points to a list, and then has none of the bits of `bytes`. Zero is empty. */
typedef uint64_t Cell;

enum {
    CELL_CURRENT = 1 << 4,
    CELL_UNCHANGED = 1 << 5,
    CELL_STRENGTH_SHIFT = 6,
    CELL_STRENGTH = 7 << CELL_STRENGTH_SHIFT,
    CELL_WHOLE_WARP = 1 << 9,
    CELL_THREAD_SHIFT = 10,
    CELL_BLOCK_SHIFT = CELL_THREAD_SHIFT + BLOCK_BITS,
};

/* Above the thread's key come the instruction and the tick, as wide as a launch needs. */
typedef struct {
    unsigned number_shift, tick_shift;
} CellLayout;

static inline CellLayout cell_layout(uint64_t blocks, uint32_t instructions)
{
    unsigned number_shift = MIN(CELL_BLOCK_SHIFT + 64 - __builtin_clzll(blocks), 63);
    return (CellLayout){number_shift, MIN(number_shift + 32 - __builtin_clz(instructions | 1), 63)};
}

static inline bool cell_is_list(Cell cell)
{
    return cell && !(cell & WHOLE_WORD);
}

static inline Cell cell_thread_bits(CellLayout layout)
{
    return (UINT64_C(1) << layout.number_shift) - CELL_WHOLE_WARP;
}

static inline Cell cell_block_bits(CellLayout layout)
{
    return (UINT64_C(1) << layout.number_shift) - (1 << CELL_BLOCK_SHIFT);
}

/* Zero if it does not fit. */
static inline Cell cell_of(CellLayout layout, const Record *record)
{
    bool is_whole = record->lanes == ALL_LANES;

    if ((!is_whole && record->lanes & (record->lanes - 1)) || layout.tick_shift == 63 ||
        record->tick >> (64 - layout.tick_shift))
        return 0;
    return record->tick << layout.tick_shift | (Cell)record->number << layout.number_shift |
           (record->warp + first_lane(record->lanes)) << CELL_THREAD_SHIFT |
           is_whole * CELL_WHOLE_WARP | record->strength << CELL_STRENGTH_SHIFT |
           record->is_unchanged * CELL_UNCHANGED | record->is_current * CELL_CURRENT |
           record->bytes;
}

static inline Record record_in(CellLayout layout, Cell cell)
{
    ThreadKey thread = (cell & cell_thread_bits(layout)) >> CELL_THREAD_SHIFT;

    return (Record){.warp = thread / WARP_SIZE * WARP_SIZE,
                    .tick = cell >> layout.tick_shift,
                    .lanes = cell & CELL_WHOLE_WARP ? ALL_LANES : lane_bit(thread % WARP_SIZE),
                    .number =
                        (cell & ((UINT64_C(1) << layout.tick_shift) - 1)) >> layout.number_shift,
                    .bytes = cell & WHOLE_WORD,
                    .strength = (cell & CELL_STRENGTH) >> CELL_STRENGTH_SHIFT,
                    .is_current = cell & CELL_CURRENT,
                    .is_unchanged = cell & CELL_UNCHANGED};
}
