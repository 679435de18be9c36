/* What libheddle's tests share. */
#pragma once

#include "base/macros.h"
#include "heddle/heddle.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define OK(...)                                                                                    \
    do {                                                                                           \
        if ((__VA_ARGS__) != HEDDLE_OK)                                                            \
            fail_msg("%s: %s", #__VA_ARGS__, heddle_last_error());                                 \
    } while (0)

/* The call must fail with this status, and a message that has these words. */
#define REFUSED(status, words, ...)                                                                \
    do {                                                                                           \
        assert_string_equal(heddle_status_name(__VA_ARGS__), #status);                             \
        if (!strstr(heddle_last_error(), words))                                                   \
            fail_msg("`%s` does not say `%s`", heddle_last_error(), words);                        \
    } while (0)

/* True under `make test-gpu`, which has time for large sizes. */
static inline bool on_card(void)
{
    HeddleDevice device;

    if (!getenv("HEDDLE_TEST_CARD"))
        return false;
    OK(heddle_device(&device));
    assert_false(device.is_virtual);
    return true;
}

/* Seeded, so that each run is the same. */
static inline uint64_t random_bits(void)
{
    static uint64_t state = 0x2545f4914f6cdd1d;

    state ^= state << 13;
    state ^= state >> 7;
    return state ^= state << 17;
}

static inline size_t random_below(size_t limit)
{
    return random_bits() % limit;
}

/* In [-1, 1). */
static inline double random_uniform(void)
{
    return (double)(int64_t)random_bits() * 0x1p-63;
}

/* A device copy that starts `offset` bytes into its allocation and ends exactly with it. */
typedef struct {
    void *allocation, *at;
    size_t bytes;
} OnDevice;

static inline OnDevice to_device(const void *host, size_t bytes, size_t offset)
{
    OnDevice copy = {.bytes = bytes};

    if (bytes == 0)
        return copy;
    OK(heddle_allocate(&copy.allocation, offset + bytes));
    copy.at = (char *)copy.allocation + offset;
    OK(heddle_upload(copy.at, host, bytes, NULL));
    return copy;
}

/* Copies it to the host, unless that is null, and frees it. */
static inline void from_device(void *host, OnDevice copy)
{
    if (host)
        OK(heddle_download(host, copy.at, copy.bytes, NULL));
    OK(heddle_free(copy.allocation));
}
