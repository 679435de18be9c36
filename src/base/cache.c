#include "base/cache.h"

#include "base/cache_size.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

void cache_key_add(CacheKey *key, Slice bytes)
{
    XXH128_hash_t added = XXH3_128bits(bytes.start, bytes.length);
    uint64_t both[] = {key->high, key->low, added.high64, added.low64};
    XXH128_hash_t chained = XXH3_128bits(both, sizeof both);

    *key = (CacheKey){chained.high64, chained.low64};
}

void cache_key_add_stamp(CacheKey *key, const char *path)
{
    struct stat status;

    cache_key_add(key, slice_of(path));
    if (stat(path, &status) == 0) {
        int64_t stamp[] = {status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
        cache_key_add(key, (Slice){(const char *)stamp, sizeof stamp});
    }
}

static Path top_folder(void)
{
    const char *chosen = getenv("HEDDLE_CACHE"), *desktop = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    struct passwd user, *found = NULL;
    char strings[4096];

    if (chosen && *chosen)
        return path_format("%s", chosen);
    if (desktop && *desktop)
        return path_format("%s/heddle", desktop);
    if (!home && getpwuid_r(geteuid(), &user, strings, sizeof strings, &found) == 0 && found)
        home = found->pw_dir;
    return path_format("%s/.cache/heddle", home ? home : "");
}

void cache_note_use(const char *path)
{
    utimensat(AT_FDCWD, path, NULL, 0);
}

/* An entry's chance to bring on a trim grows with its size, and a key's bits are as good as dice.
 * The eighth that is kept free covers the time between trims many times over. */
void cache_note_growth(CacheKey key, uint64_t bytes)
{
    enum { TRIMS_PER_FILLING = 128, LEAST_ON_DISK = 4096 };
    uint64_t limit;

    cache_size_limit(&limit, &(Error){0});
    if (key.low % (limit / TRIMS_PER_FILLING + 1) <= bytes + LEAST_ON_DISK)
        cache_trim(top_folder().text, limit - limit / 8);
}

bool cache_folder(const char *kind, Path *folder, Error *error)
{
    struct stat status;
    Error cause;

    *folder = path_format("%s/" HEDDLE_VERSION "/%s", top_folder().text, kind);
    if (!folder_create(folder->text, &cause))
        return fail(error, "%s; set HEDDLE_CACHE to a folder that you can write", cause.message);
    /* Entries hold code that will run, so nobody else may be able to plant one. */
    if (stat(folder->text, &status) != 0 || status.st_uid != geteuid() || (status.st_mode & 022))
        return fail(error, "the cache folder %s is not private to this user", folder->text);
    return true;
}

bool cache_path(const char *kind, CacheKey key, Path *path, Error *error)
{
    Path folder;

    if (!cache_folder(kind, &folder, error))
        return false;
    *path = path_format("%s/%016" PRIx64 "%016" PRIx64, folder.text, key.high, key.low);
    return true;
}

/* An entry is its bytes, then their checksum. */
bool cache_load(const char *kind, CacheKey key, Blob *blob)
{
    Error ignored;
    Path path;
    Blob entry;
    uint64_t checksum;

    if (!cache_path(kind, key, &path, &ignored) || !file_read(path.text, &entry, &ignored))
        return false;
    if (entry.size >= sizeof checksum) {
        entry.size -= sizeof checksum;
        memcpy(&checksum, entry.bytes + entry.size, sizeof checksum);
        if (checksum == XXH3_64bits(entry.bytes, entry.size)) {
            entry.bytes[entry.size] = '\0';
            *blob = entry;
            cache_note_use(path.text);
            return true;
        }
    }
    free(entry.bytes);
    return false;
}

void cache_store(const char *kind, CacheKey key, Slice bytes)
{
    Error ignored;
    Path path;
    uint64_t checksum = XXH3_64bits(bytes.start, bytes.length);
    char *entry = malloc(bytes.length + sizeof checksum);

    if (entry && cache_path(kind, key, &path, &ignored)) {
        memcpy(entry, bytes.start, bytes.length);
        memcpy(entry + bytes.length, &checksum, sizeof checksum);
        file_write(path.text, (Slice){entry, bytes.length + sizeof checksum}, &ignored);
        cache_note_growth(key, bytes.length);
    }
    free(entry);
}
