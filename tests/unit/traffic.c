/* What a warp's access costs, and the layouts that lower it. */
#include "device/layout.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static Pattern strided(uint32_t bytes, uint32_t start, uint32_t stride)
{
    Pattern pattern = {ALL_LANES, bytes, true};

    FOR_LANES (lane)
        pattern.offsets[lane] = start + lane * stride;
    return pattern;
}

static uint32_t wavefronts(const char *card, Pattern pattern)
{
    return shared_wavefronts(card_named(card), &pattern).actual;
}

static uint32_t sectors(const char *card, Pattern pattern)
{
    return global_sectors(card_named(card), &pattern).actual;
}

/* A row: space, operation, width, the card's count, and an offset for each lane or -1. */
static void costs_are_those_of_an_h100(void **state)
{
    FILE *file = fopen("unit/access.tsv", "re");
    char row[1024];
    int rows = 0;

    assert_non_null(file);
    assert_non_null(fgets(row, sizeof row, file));
    for (; fgets(row, sizeof row, file); rows++) {
        char *at = strpbrk(row, "0123456789");
        Pattern pattern = {0, (uint32_t)strtol(at, &at, 10), strstr(row, "ld")};
        long count = strtol(at, &at, 10);
        FOR_LANES (lane) {
            long offset = strtol(at, &at, 10);
            pattern.active |= offset < 0 ? 0 : lane_bit(lane);
            pattern.offsets[lane] = (uint32_t)offset;
        }
        Cost cost =
            (row[0] == 's' ? shared_wavefronts : global_sectors)(card_named("h100"), &pattern);
        assert_int_equal(cost.actual, count);
        assert_in_range(cost.ideal, 1, cost.actual);
    }
    fclose(file);
    assert_int_equal(rows, 600);
}

static void old_cards_have_other_banks(void **state)
{
    assert_int_equal(wavefronts("gtx285", strided(4, 0, 4)), 2);
    assert_int_equal(wavefronts("gtx285", strided(4, 0, 0)), 2);
    assert_int_equal(wavefronts("gtx285", strided(4, 0, 64)), 32);
    assert_int_equal(wavefronts("gtx285", strided(4, 0, 68)), 2);
    assert_int_equal(wavefronts("gtx285", strided(1, 0, 1)), 8);
    assert_int_equal(wavefronts("gtx285", strided(8, 0, 8)), 8);
    assert_int_equal(wavefronts("gtx580", strided(4, 0, 8)), 2);
    assert_int_equal(wavefronts("gtx680", strided(4, 0, 8)), 1);
    assert_int_equal(wavefronts("gtx680", strided(8, 0, 8)), 1);
}

static void old_cards_coalesce_less(void **state)
{
    Pattern swapped = strided(4, 0, 4);

    swapped.offsets[0] = 4;
    swapped.offsets[1] = 0;
    assert_int_equal(sectors("9800gt", strided(4, 0, 4)), 4);
    assert_int_equal(sectors("9800gt", strided(4, 4, 4)), 32);
    assert_int_equal(sectors("9800gt", swapped), 16 + 2);
    assert_int_equal(sectors("gtx285", swapped), 4);
    assert_int_equal(sectors("gtx285", strided(4, 4, 4)), 4 + 2 + 1);
    assert_int_equal(sectors("gtx580", strided(4, 4, 4)), 8);
    assert_int_equal(sectors("h100", strided(4, 4, 4)), 5);
}

/* A tile that is written by rows and read by columns. */
static void assert_tile_is_cured(const char *card, uint32_t bytes, uint32_t columns, uint32_t pad)
{
    uint32_t row = bytes * columns;
    Replay by_row = {strided(bytes, 0, bytes), 1}, by_column = {strided(bytes, bytes, row), 1};
    SharedArray array = {0, WARP_SIZE * row, (const Replay *[]){&by_row, &by_column}, 2};
    Remedies found = find_remedies(card_named(card), &array);
    char *taken = calloc(array.size, 1);

    assert_true(found.wavefronts > found.ideal);
    assert_int_equal(found.padding.row, row);
    assert_int_equal(found.padding.pad, pad);
    assert_int_equal(found.padding.wavefronts, found.ideal);
    assert_int_equal(found.swizzle.wavefronts, found.ideal);
    for (uint32_t offset = 0; offset < array.size; offset += bytes) {
        uint32_t place = layout_place(&found.swizzle, offset);
        assert_true(place < array.size && !taken[place]++);
    }
    free(taken);
}

static void padding_and_swizzles_cure_columns(void **state)
{
    assert_tile_is_cured("h100", 4, 32, 4);
    assert_tile_is_cured("h100", 4, 64, 4);
    assert_tile_is_cured("h100", 8, 32, 8);
    assert_tile_is_cured("h100", 16, 32, 16);
    assert_tile_is_cured("gtx285", 4, 16, 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(costs_are_those_of_an_h100),
        cmocka_unit_test(old_cards_have_other_banks),
        cmocka_unit_test(old_cards_coalesce_less),
        cmocka_unit_test(padding_and_swizzles_cure_columns),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
