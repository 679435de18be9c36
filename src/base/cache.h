/* A disposable store on disk, private to the user and to this version of Heddle.
 * An entry that is missing, damaged or cannot be written only costs the time to make it again. */
#pragma once

#include "base/file.h"

#include <stdint.h>

/* A digest of everything that an entry depends on. Start from zero. */
typedef struct {
    uint64_t high, low;
} CacheKey;

void cache_key_add(CacheKey *key, Slice bytes);
/* Adds a file's name, size and time of change, but does not read it. */
void cache_key_add_stamp(CacheKey *key, const char *path);

/* The folder for one kind of entry, which it creates. */
bool cache_folder(const char *kind, Path *folder, Error *error);
/* Where the entry of this kind and key belongs. Creates the folders above it. */
bool cache_path(const char *kind, CacheKey key, Path *path, Error *error);
bool cache_load(const char *kind, CacheKey key, Blob *blob);
void cache_store(const char *kind, CacheKey key, Slice bytes);
/* For an entry that its user reads and writes itself, at cache_path(). */
void cache_note_use(const char *path);
void cache_note_growth(CacheKey key, uint64_t bytes);
