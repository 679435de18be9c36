#include "bench/sparse_matrix.h"

#include "base/text.h"
#include "bench/job.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t\r\n"
#define BANNER "MatrixMarket"

/* In the order of their words in read_banner(). */
typedef enum { COORDINATE, ARRAY } Format;
typedef enum { REAL, DOUBLE, INTEGER, PATTERN } Field;
typedef enum { GENERAL, SYMMETRIC, SKEW, HERMITIAN } Symmetry;

typedef struct {
    int32_t row, column;
    double value;
} Element;

typedef struct {
    const char *path;
    FILE *file;
    char *line, *rest;
    size_t line_capacity, line_number;

    Format format;
    Field field;
    Symmetry symmetry;
    int64_t rows, columns, declared;
    Element *entries;
    size_t count, capacity;
} Reader;

#define COMPLAIN(reader, ...)                                                                      \
    bench_fail("%s:%zu: %s", (reader)->path, MAX((reader)->line_number, 1),                        \
               phrase(__VA_ARGS__).text)

static void *allocate(void *old, size_t count, size_t size)
{
    void *items = reallocarray(old, MAX(count, 1), size);

    if (!items)
        bench_fail("the host has no room for the matrix");
    return items;
}

/* Skips blank lines and comments, but not a banner if one is wanted. */
static bool next_line(Reader *reader, bool wants_banner)
{
    while (getline(&reader->line, &reader->line_capacity, reader->file) >= 0) {
        char *text = reader->line;
        if (++reader->line_number == 1)
            text += past_byte_order_mark(text) - text;
        text += strspn(text, BLANKS);
        reader->rest = text;
        if (wants_banner && strncasecmp(text + strspn(text, "% "), BANNER, strlen(BANNER)) == 0)
            return true;
        if (*text && *text != '%')
            return true;
    }
    if (ferror(reader->file))
        bench_fail("cannot read %s: %s", reader->path, strerror(errno));
    return false;
}

static char *next_word(Reader *reader, const char *what)
{
    char *word = strtok_r(NULL, BLANKS, &reader->rest);

    if (!word || *word == '%')
        COMPLAIN(reader, "the %s is missing", what);
    return word;
}

static void end_line(Reader *reader)
{
    const char *word = strtok_r(NULL, BLANKS, &reader->rest);

    if (word && *word != '%')
        COMPLAIN(reader, "`%.40s` is one word too many", word);
}

/* The word's place in `choices`, which ", " separates. */
static int read_choice(Reader *reader, const char *what, const char *choices)
{
    const char *word = next_word(reader, what);
    int place = 0;

    for (const char *choice = choices; *choice; choice += strspn(choice, ", "), place++) {
        size_t length = strcspn(choice, ",");
        if (strlen(word) == length && strncasecmp(word, choice, length) == 0)
            return place;
        choice += length;
    }
    COMPLAIN(reader, "the %s is `%.40s`, but must be one of: %s", what, word, choices);
}

static int64_t read_whole(Reader *reader, const char *what, int64_t lowest, int64_t highest)
{
    char *word = next_word(reader, what), *end;
    int64_t number = strtoll(word, &end, 10);

    if (*end)
        COMPLAIN(reader, "the %s is `%.40s`, which is not a whole number", what, word);
    if (number < lowest || number > highest)
        COMPLAIN(reader, "the %s is %.40s, which is outside %s to %s", what, word,
                 grouped(lowest).text, grouped(highest).text);
    return number;
}

static double read_value(Reader *reader)
{
    if (reader->field == PATTERN)
        return 1;
    char *word = next_word(reader, "value"), *end;
    double value = strtod(word, &end);
    if (end > word && (*end == 'D' || *end == 'd')) { /* Fortran's exponent */
        *end = 'e';
        value = strtod(word, &end);
    }
    if (*end || !isfinite(value))
        COMPLAIN(reader, "the value is `%.40s`, which is not a finite number", word);
    return value;
}

/* %%MatrixMarket matrix FORMAT FIELD SYMMETRY */
static void read_banner(Reader *reader)
{
    if (!next_line(reader, true) || *reader->rest != '%')
        COMPLAIN(reader, "a Matrix Market file starts with %%%%" BANNER "%s",
                 reader->line_number && starts_with(reader->line, "\x1f\x8b")
                     ? "; unpack it with gunzip"
                     : "");
    reader->rest += strspn(reader->rest, "% ") + strlen(BANNER);
    read_choice(reader, "object", "matrix");
    reader->format = read_choice(reader, "format", "coordinate, array");
    reader->field = read_choice(reader, "field",
                                reader->format == ARRAY ? "real, double, integer"
                                                        : "real, double, integer, pattern");
    reader->symmetry =
        read_choice(reader, "symmetry", "general, symmetric, skew-symmetric, hermitian");
}

/* An array holds whole columns, or of a symmetric matrix only their lower parts. */
static int64_t first_row_of(const Reader *reader, int64_t column)
{
    return reader->symmetry == GENERAL ? 0 : column + (reader->symmetry == SKEW);
}

/* ROWS COLUMNS [ENTRIES] */
static void read_sizes(Reader *reader)
{
    if (!next_line(reader, false))
        COMPLAIN(reader, "the file ends before the line of sizes");
    reader->rows = read_whole(reader, "number of rows", 0, INT32_MAX);
    reader->columns = read_whole(reader, "number of columns", 0, INT32_MAX);
    if (reader->symmetry != GENERAL && reader->rows != reader->columns)
        COMPLAIN(reader, "a matrix with a symmetry must be square");

    int64_t height = reader->rows - first_row_of(reader, 0);
    if (reader->format == COORDINATE)
        reader->declared = read_whole(reader, "number of entries", 0, INT32_MAX);
    else
        reader->declared =
            reader->symmetry == GENERAL ? height * reader->columns : height * (height + 1) / 2;
    end_line(reader);
}

static void add(Reader *reader, Element entry)
{
    if (reader->count == INT32_MAX)
        COMPLAIN(reader, "the matrix has 2^31 entries or more");
    if (reader->count == reader->capacity) {
        reader->capacity = MAX(2 * reader->capacity, 1024);
        reader->entries = allocate(reader->entries, reader->capacity, sizeof entry);
    }
    reader->entries[reader->count++] = entry;
}

static void add_with_mirror(Reader *reader, Element entry)
{
    if (reader->symmetry == SKEW && entry.row == entry.column && entry.value != 0)
        COMPLAIN(reader, "a skew-symmetric matrix has only zeros on its diagonal");
    add(reader, entry);
    if (reader->symmetry != GENERAL && entry.row != entry.column)
        add(reader, (Element){entry.column, entry.row,
                              reader->symmetry == SKEW ? -entry.value : entry.value});
}

/* [ROW COLUMN] [VALUE] */
static void read_entries(Reader *reader)
{
    Element entry = {(int32_t)first_row_of(reader, 0)};

    for (int64_t done = 0; done < reader->declared; done++) {
        if (!next_line(reader, false))
            COMPLAIN(reader, "the file ends after %s of its %s entries", grouped(done).text,
                     grouped(reader->declared).text);
        if (reader->format == COORDINATE) {
            entry.row = (int32_t)read_whole(reader, "row", 1, reader->rows) - 1;
            entry.column = (int32_t)read_whole(reader, "column", 1, reader->columns) - 1;
        }
        entry.value = read_value(reader);
        end_line(reader);
        add_with_mirror(reader, entry);
        if (++entry.row == reader->rows)
            entry.row = (int32_t)first_row_of(reader, ++entry.column);
    }
    if (next_line(reader, false))
        COMPLAIN(reader, "there are more entries than the %s declared",
                 grouped(reader->declared).text);
}

static int compare_places(const void *first, const void *second)
{
    const Element *a = first, *b = second;
    return a->row != b->row ? a->row - b->row : a->column - b->column;
}

static SparseMatrix to_csr(Reader *reader)
{
    SparseMatrix matrix = {(int32_t)reader->rows,
                           (int32_t)reader->columns,
                           0,
                           allocate(NULL, reader->rows + 1, sizeof(int32_t)),
                           allocate(NULL, reader->count, sizeof(int32_t)),
                           allocate(NULL, reader->count, sizeof(double))};
    const Element *entries = reader->entries;
    size_t at = 0;

    if (reader->count > 0)
        qsort(reader->entries, reader->count, sizeof(Element), compare_places);
    for (int32_t row = 0; row < matrix.rows; row++) {
        matrix.starts[row] = matrix.entries;
        while (at < reader->count && entries[at].row == row) {
            Element sum = entries[at++];
            while (at < reader->count && compare_places(&sum, &entries[at]) == 0)
                sum.value += entries[at++].value;
            matrix.column_of[matrix.entries] = sum.column;
            matrix.values[matrix.entries++] = sum.value;
        }
    }
    matrix.starts[matrix.rows] = matrix.entries;
    return matrix;
}

SparseMatrix matrix_market_read(const char *path)
{
    Reader reader = {path, fopen(path, "r")};

    if (!reader.file)
        bench_fail("cannot read %s: %s", path, strerror(errno));
    read_banner(&reader);
    read_sizes(&reader);
    read_entries(&reader);
    fclose(reader.file);
    free(reader.line);

    SparseMatrix matrix = to_csr(&reader);
    free(reader.entries);
    return matrix;
}

void sparse_matrix_free(SparseMatrix *matrix)
{
    free(matrix->starts);
    free(matrix->column_of);
    free(matrix->values);
}
