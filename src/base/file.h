#pragma once

#include "base/error.h"
#include "base/slice.h"

#include <limits.h>

enum { LARGEST_FILE = 1 << 30 };

/* Heap bytes with a zero after the last one. The holder frees `bytes`. */
typedef struct {
    char *bytes;
    size_t size;
} Blob;

typedef struct {
    char text[PATH_MAX];
} Path;

static inline Slice blob_slice(Blob blob)
{
    return (Slice){blob.bytes, blob.size};
}

/* A path too long for the system comes out empty, so that its first use fails. */
Path path_format(const char *format, ...) PRINTF_LIKE(1);
Path path_parent(const char *path);
const char *path_name(const char *path);
/* The executable or shared library that holds this address, with links resolved. */
Path path_of_image(const void *address);

bool descriptor_read(int descriptor, Blob *blob);
bool descriptor_write(int descriptor, Slice bytes);
/* Refuses more than LARGEST_FILE bytes. */
bool file_read(const char *path, Blob *blob, Error *error);
/* The start of a line, counted from one, inside `file`, whose bytes the caller frees. Null if there
 * is none. */
const char *read_source_line(const char *path, long number, Blob *file);
/* Readers see the old file or the whole new one, never a part. */
bool file_write(const char *path, Slice bytes, Error *error);

bool folder_holds(const char *folder, const char *name);

/* Folders are private to the user. */
bool folder_create(const char *path, Error *error);
bool folder_create_temporary(Path *path, Error *error);
void folder_remove(const char *path);
