#include "report/pictures.h"

#include "base/macros.h"
#include "findings/json_values.h"

#include <string.h>

enum { WORD_BYTES = 4 };

static json_int_t offset_of(const json_t *sample, unsigned lane)
{
    return json_integer_value(json_array_get(json_object_get(sample, "offsets"), lane));
}

static json_int_t padded(const json_t *sample, const json_t *padding, json_int_t offset)
{
    json_int_t row = number_at(padding, "row_bytes"),
               inside = offset - number_at(sample, "array_offset");

    return row ? offset + inside / row * number_at(padding, "pad_bytes") : offset;
}

BankPicture bank_picture(const json_t *sample, const json_t *padding)
{
    BankPicture picture = {(unsigned)number_at(sample, "banks")};
    json_int_t words[COUNT_OF(picture.cells)][WARP_SIZE];
    unsigned group = (unsigned)number_at(sample, "group"), top = 0;

    FOR_LANES (lane) {
        json_int_t offset = offset_of(sample, lane),
                   first = padded(sample, padding, offset) / WORD_BYTES;
        top = lane % group ? top : picture.rows;
        for (json_int_t word = first;
             offset >= 0 && word < first + DIVIDE_UP(number_at(sample, "bytes"), WORD_BYTES);
             word++) {
            unsigned bank = word % picture.banks, row = top;
            while (picture.cells[row][bank] && words[row][bank] != word)
                row++;
            words[row][bank] = word;
            picture.cells[row][bank] |= lane_bit(lane);
            picture.rows = MAX(picture.rows, row + 1);
        }
    }
    return picture;
}

SectorPicture sector_picture(const json_t *sample)
{
    uint32_t bytes = UINT32_MAX >> (32 - MIN(number_at(sample, "bytes"), PICTURED_SECTOR_BYTES));
    SectorPicture picture = {0};

    FOR_LANES (lane) {
        json_int_t offset = offset_of(sample, lane), number = offset / PICTURED_SECTOR_BYTES;
        unsigned at = 0;
        if (offset < 0)
            continue;
        while (at < picture.count && picture.sectors[at].number < number)
            at++;
        if (at == picture.count || picture.sectors[at].number != number) {
            memmove(picture.sectors + at + 1, picture.sectors + at,
                    (picture.count++ - at) * sizeof picture.sectors[0]);
            picture.sectors[at] = (__typeof__(picture.sectors[0])){number};
        }
        picture.sectors[at].used |= bytes << offset % PICTURED_SECTOR_BYTES;
        picture.sectors[at].lanes |= lane_bit(lane);
    }
    return picture;
}
