/* Descriptors of sparse matrices and vectors. exports.py serves their constant forms. */
#include "standins/cusparse/descriptors.h"

#include "base/text.h"

#include <inttypes.h>

typedef cusparseIndexType_t IndexType;
typedef cusparseIndexBase_t Base;

static Status check_arrays(const Sparse *matrix)
{
    TRY_STATUS(check_aligned(matrix->outer, index_type(matrix->outer_type)));
    TRY_STATUS(check_aligned(matrix->inner, index_type(matrix->inner_type)));
    return check_aligned(matrix->values, matrix->type);
}

static Status check_sparse(const Sparse *matrix)
{
    if (matrix->rows < 0 || matrix->columns < 0 || matrix->nnz < 0 ||
        matrix->nnz > (__int128)matrix->rows * matrix->columns)
        return refuse(INVALID,
                      phrase("a matrix of %" PRId64 " x %" PRId64 " cannot have %" PRId64
                             " entries",
                             matrix->rows, matrix->columns, matrix->nnz)
                          .text,
                      "pass its rows, its columns and its number of entries, in that order");
    if (matrix->base > CUSPARSE_INDEX_BASE_ONE || matrix->outer_type - 1U > 2 ||
        matrix->inner_type - 1U > 2)
        return refuse(INVALID, "the index type or the index base is not valid",
                      "check the order of the arguments");
    if (matrix->outer_type != matrix->inner_type)
        return refuse(CUSPARSE_STATUS_NOT_SUPPORTED, "the offsets and the indices differ in type",
                      "give both 32 bits, or both 64");
    if (matrix->inner_type != CUSPARSE_INDEX_64I &&
        MAX(MAX(matrix->rows, matrix->columns), matrix->nnz) > INT32_MAX)
        return refuse(INVALID, "the matrix is too large for its indices", "use CUSPARSE_INDEX_64I");
    return check_arrays(matrix);
}

Sparse plain_sparse(const char *name, cusparseFormat_t format, const int sizes[3],
                    const void *const arrays[3], Base base, Type type)
{
    return (Sparse){name,
                    format,
                    sizes[0],
                    sizes[1],
                    sizes[2],
                    (void *)arrays[0],
                    (void *)arrays[1],
                    (void *)arrays[2],
                    CUSPARSE_INDEX_32I,
                    CUSPARSE_INDEX_32I,
                    base,
                    type,
                    .batch_size = 1};
}

static Status create(void *place, Sparse matrix)
{
    TRY_STATUS(check_sparse(&matrix));
    matrix.batch_size = 1;
    return make_copy(place, &matrix, sizeof matrix);
}

static Status require_format(const Sparse *matrix, cusparseFormat_t format)
{
    if (matrix && matrix->format != format)
        return refuse(INVALID, "the matrix has another format",
                      "use the function for the format that it was created with");
    return matrix ? CUSPARSE_STATUS_SUCCESS : INVALID;
}

/* The places may be null. */
#define GIVE(place, value) ((place) ? (void)(*(place) = (value)) : (void)0)

static Status describe(const Sparse *matrix, cusparseFormat_t format, int64_t *const sizes[3],
                       void **const arrays[3], IndexType *const types[2], Base *base, Type *type)
{
    TRY_STATUS(require_format(matrix, format));
    GIVE(sizes[0], matrix->rows), GIVE(sizes[1], matrix->columns), GIVE(sizes[2], matrix->nnz);
    GIVE(arrays[0], matrix->outer), GIVE(arrays[1], matrix->inner), GIVE(arrays[2], matrix->values);
    GIVE(types[0], matrix->outer_type), GIVE(types[1], matrix->inner_type);
    GIVE(base, matrix->base), GIVE(type, matrix->type);
    return CUSPARSE_STATUS_SUCCESS;
}

static Status set_pointers(Sparse *matrix, cusparseFormat_t format, void *outer, void *inner,
                           void *values)
{
    TRY_STATUS(require_format(matrix, format));
    Sparse changed = *matrix;
    changed.outer = outer, changed.inner = inner, changed.values = values;
    TRY_STATUS(check_arrays(&changed));
    return SET(*matrix, changed, true);
}

#define COMPRESSED(Name, FORMAT)                                                                   \
    Status cusparseCreate##Name(Sparse **made, int64_t rows, int64_t columns, int64_t nnz,         \
                                void *offsets, void *indices, void *values, IndexType offset_type, \
                                IndexType inner_type, Base base, Type type)                        \
    {                                                                                              \
        return create((void *)made, (Sparse){NULL, FORMAT, rows, columns, nnz, offsets, indices,   \
                                             values, offset_type, inner_type, base, type});        \
    }                                                                                              \
    Status cusparse##Name##Get(Sparse *matrix, int64_t *rows, int64_t *columns, int64_t *nnz,      \
                               void **offsets, void **indices, void **values,                      \
                               IndexType *offset_type, IndexType *inner_type, Base *base,          \
                               Type *type)                                                         \
    {                                                                                              \
        return describe(matrix, FORMAT, (int64_t *[]){rows, columns, nnz},                         \
                        (void **[]){offsets, indices, values},                                     \
                        (IndexType *[]){offset_type, inner_type}, base, type);                     \
    }                                                                                              \
    Status cusparse##Name##SetPointers(Sparse *matrix, void *offsets, void *indices, void *values) \
    {                                                                                              \
        return set_pointers(matrix, FORMAT, offsets, indices, values);                             \
    }

COMPRESSED(Csr, CUSPARSE_FORMAT_CSR)
COMPRESSED(Csc, CUSPARSE_FORMAT_CSC)

Status cusparseCreateCoo(Sparse **made, int64_t rows, int64_t columns, int64_t nnz, void *outer,
                         void *inner, void *values, IndexType inner_type, Base base, Type type)
{
    return create((void *)made, (Sparse){NULL, CUSPARSE_FORMAT_COO, rows, columns, nnz, outer,
                                         inner, values, inner_type, inner_type, base, type});
}

Status cusparseCooGet(Sparse *matrix, int64_t *rows, int64_t *columns, int64_t *nnz, void **outer,
                      void **inner, void **values, IndexType *inner_type, Base *base, Type *type)
{
    return describe(matrix, CUSPARSE_FORMAT_COO, (int64_t *[]){rows, columns, nnz},
                    (void **[]){outer, inner, values}, (IndexType *[]){NULL, inner_type}, base,
                    type);
}

Status cusparseCooSetPointers(Sparse *matrix, void *outer, void *inner, void *values)
{
    return set_pointers(matrix, CUSPARSE_FORMAT_COO, outer, inner, values);
}

Status cusparseCreateSlicedEll(Sparse **made, int64_t rows, int64_t columns, int64_t nnz,
                               int64_t padded_size, int64_t slice_size, void *offsets,
                               void *indices, void *values, IndexType offset_type,
                               IndexType inner_type, Base base, Type type)
{
    if (slice_size < 0 || padded_size < nnz)
        return refuse(INVALID, "the slices hold fewer values than there are entries",
                      "pass the number of values with their padding, and then the rows in a slice");
    return create((void *)made, (Sparse){NULL, CUSPARSE_FORMAT_SLICED_ELLPACK, rows, columns, nnz,
                                         offsets, indices, values, offset_type, inner_type, base,
                                         type, slice_size, padded_size});
}

Status cusparseSpMatGetFormat(const Sparse *matrix, cusparseFormat_t *format)
{
    return SET(*format, matrix->format, matrix && format);
}

Status cusparseSpMatGetIndexBase(const Sparse *matrix, Base *base)
{
    return SET(*base, matrix->base, matrix && base);
}

Status cusparseSpMatGetSize(const Sparse *matrix, int64_t *rows, int64_t *columns, int64_t *nnz)
{
    if (!matrix || !rows || !columns || !nnz)
        return INVALID;
    return describe(matrix, matrix->format, (int64_t *[]){rows, columns, nnz}, (void **[3]){0},
                    (IndexType *[2]){0}, NULL, NULL);
}

Status cusparseSpMatGetValues(Sparse *matrix, void **values)
{
    return SET(*values, matrix->values, matrix && values);
}

Status cusparseSpMatSetValues(Sparse *matrix, void *values)
{
    return SET(matrix->values, values, matrix);
}

Status cusparseSpMatGetStridedBatch(const Sparse *matrix, int *count)
{
    return SET(*count, matrix->batch_size, matrix && count);
}

static Status set_batch(Sparse *matrix, cusparseFormat_t format, int count, int64_t outer_stride,
                        int64_t inner_stride)
{
    TRY_STATUS(require_format(matrix, format));
    TRY_STATUS(SET(matrix->batch_size, count, count > 0 && outer_stride >= 0 && inner_stride >= 0));
    matrix->outer_stride = outer_stride, matrix->inner_stride = inner_stride;
    return CUSPARSE_STATUS_SUCCESS;
}

Status cusparseCooSetStridedBatch(Sparse *matrix, int count, int64_t stride)
{
    return set_batch(matrix, CUSPARSE_FORMAT_COO, count, stride, stride);
}

Status cusparseCsrSetStridedBatch(Sparse *matrix, int count, int64_t outer_stride,
                                  int64_t inner_stride)
{
    return set_batch(matrix, CUSPARSE_FORMAT_CSR, count, outer_stride, inner_stride);
}

Status cusparseSpMatGetAttribute(const Sparse *matrix, cusparseSpMatAttribute_t attribute,
                                 void *data, size_t size)
{
    return SET(*(unsigned *)data, attribute ? (unsigned)matrix->diagonal : (unsigned)matrix->fill,
               matrix && data && size == sizeof(int) && attribute <= CUSPARSE_SPMAT_DIAG_TYPE);
}

Status cusparseSpMatSetAttribute(Sparse *matrix, cusparseSpMatAttribute_t attribute, void *data,
                                 size_t size)
{
    unsigned value;

    TRY_STATUS(
        SET(value, *(unsigned *)data,
            matrix && data && size == sizeof value && attribute <= CUSPARSE_SPMAT_DIAG_TYPE));
    return attribute ? SET(matrix->diagonal, value, value <= 1)
                     : SET(matrix->fill, value, value <= 1);
}

Status cusparseCreateSpVec(cusparseSpVecDescr_t *made, int64_t size, int64_t nnz, void *indices,
                           void *values, IndexType inner_type, Base base, Type type)
{
    return create((void *)made, (Sparse){NULL, FORMAT_VECTOR, size, 1, nnz, NULL, indices, values,
                                         inner_type, inner_type, base, type});
}

Status cusparseSpVecGet(cusparseSpVecDescr_t vector, int64_t *size, int64_t *nnz, void **indices,
                        void **values, IndexType *inner_type, Base *base, Type *type)
{
    return describe((Sparse *)vector, FORMAT_VECTOR, (int64_t *[]){size, NULL, nnz},
                    (void **[]){NULL, indices, values}, (IndexType *[]){NULL, inner_type}, base,
                    type);
}

#define PROPERTY(Name, Value, member, last)                                                        \
    Status cusparseSetMat##Name(Properties *properties, Value value)                               \
    {                                                                                              \
        return SET(properties->member, value, properties && value <= (last));                      \
    }                                                                                              \
    Value cusparseGetMat##Name(Properties *const properties)                                       \
    {                                                                                              \
        return properties ? properties->member : 0;                                                \
    }

PROPERTY(Type, cusparseMatrixType_t, kind, CUSPARSE_MATRIX_TYPE_TRIANGULAR)
PROPERTY(FillMode, cusparseFillMode_t, fill, CUSPARSE_FILL_MODE_UPPER)
PROPERTY(DiagType, cusparseDiagType_t, diagonal, CUSPARSE_DIAG_TYPE_UNIT)
PROPERTY(IndexBase, Base, base, CUSPARSE_INDEX_BASE_ONE)

Status cusparseCreateMatDescr(Properties **made)
{
    return make_copy((void *)made, &(Properties){0}, sizeof **made);
}
