#include "kernels/spmv/csr.h"

#include "kernels/core/memory.h"

#include <inttypes.h>

void conversion_require(Conversion *conversion, HeddleStatus status)
{
    conversion->status = status;
    if (status != HEDDLE_OK)
        arena_escape(&conversion->arena);
}

static const void *on_host(Conversion *conversion, const char *name, const void *array,
                           size_t count, size_t size)
{
    if (count == 0 || !array || !is_device_only(array)) {
        conversion_require(conversion, require_host(name, array, count * size));
        return array;
    }
    conversion_require(conversion,
                       require_input(name, array, count * size, size, conversion->stream));
    void *copy = arena_allocate(&conversion->arena, count, size);
    conversion_require(conversion, heddle_download(copy, array, count * size, conversion->stream));
    return copy;
}

/* Each must be one of the `range` numbers from the base up. */
static const int32_t *read_indices(Conversion *conversion, const char *name, const int32_t *given,
                                   int64_t count, int base, int64_t range)
{
    const int32_t *indices = on_host(conversion, name, given, count, sizeof *given);

    for (int64_t i = 0; i < count; i++) {
        if (indices[i] < base || indices[i] - base >= range)
            conversion_require(conversion,
                               REFUSE(HEDDLE_ERROR_INDEX,
                                      "%s[%" PRId64 "] is %d, which is outside %d to %" PRId64,
                                      name, i, indices[i], base, base + range - 1));
    }
    if (base == 0)
        return indices;
    int32_t *lowered = NEW_ARRAY(&conversion->arena, int32_t, count);
    for (int64_t i = 0; i < count; i++)
        lowered[i] = indices[i] - base;
    return lowered;
}

static Csr read_entries(Conversion *conversion, const HeddleSparseInput *input)
{
    Csr csr = {(int)input->rows, (int)input->columns, (int)input->entries,
               heddle_type_size(input->type)};

    csr.columns = read_indices(conversion, "column_indices", input->column_indices, input->entries,
                               input->index_base, input->columns);
    csr.values = on_host(conversion, "values", input->values, input->entries, csr.value_bytes);
    return csr;
}

static HeddleStatus check_offsets(const Csr *csr, int base)
{
    for (int row = 0; row < csr->rows; row++) {
        if (csr_length(csr, row) < 0)
            return REFUSE(HEDDLE_ERROR_INDEX,
                          "row_indices[%d] is %d, but the offset before it is %d", row + 1,
                          csr->starts[row + 1] + base, csr->starts[row] + base);
    }
    if (csr->starts[0] != 0 || csr->starts[csr->rows] != csr->entries)
        return REFUSE(HEDDLE_ERROR_INDEX, "row_indices runs from %d to %d, not from %d to %" PRId64,
                      csr->starts[0] + base, csr->starts[csr->rows] + base, base,
                      (int64_t)csr->entries + base);
    return HEDDLE_OK;
}

Csr csr_from_csr(Conversion *conversion, const HeddleSparseInput *input)
{
    static const int32_t no_rows[] = {0};
    Csr csr = read_entries(conversion, input);

    csr.starts = input->rows == 0 && !input->row_indices
                     ? no_rows
                     : read_indices(conversion, "row_indices", input->row_indices, input->rows + 1,
                                    input->index_base, input->entries + 1);
    conversion_require(conversion, check_offsets(&csr, input->index_base));
    return csr;
}

/* A counting sort, which keeps the order within each row. */
Csr csr_from_coo(Conversion *conversion, const HeddleSparseInput *input)
{
    Csr coo = read_entries(conversion, input);
    const int32_t *rows = read_indices(conversion, "row_indices", input->row_indices,
                                       input->entries, input->index_base, input->rows);
    int32_t *starts = NEW_ARRAY(&conversion->arena, int32_t, input->rows + 1);
    int32_t *columns = NEW_ARRAY(&conversion->arena, int32_t, coo.entries);
    char *values = arena_allocate(&conversion->arena, coo.entries, coo.value_bytes);

    for (int i = 0; i < coo.entries; i++)
        starts[rows[i]]++;
    for (int row = 0; row < coo.rows; row++)
        starts[row + 1] += starts[row];
    for (int i = coo.entries - 1; i >= 0; i--) {
        int place = --starts[rows[i]];
        columns[place] = coo.columns[i];
        memcpy(values + place * coo.value_bytes, coo.values + i * coo.value_bytes, coo.value_bytes);
    }
    return (Csr){coo.rows, coo.column_count, coo.entries, coo.value_bytes, starts, columns, values};
}
