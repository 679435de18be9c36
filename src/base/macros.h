#pragma once

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define DIVIDE_UP(n, unit) (((n) + (unit) - 1) / (unit))
#define ROUND_UP(n, unit) (DIVIDE_UP(n, unit) * (unit))

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define EXPORT __attribute__((visibility("default")))
#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* The value of an expression that is run with a pthread mutex held. */
#define WITH_LOCK(mutex, ...)                                                                      \
    ({                                                                                             \
        pthread_mutex_lock(mutex);                                                                 \
        __auto_type guarded_ = (__VA_ARGS__);                                                      \
        pthread_mutex_unlock(mutex);                                                               \
        guarded_;                                                                                  \
    })

/* Loops over lanes in a function so marked use the host's widest vectors. */
#if defined __x86_64__ && !defined __SANITIZE_THREAD__ && !defined __clang__
#define VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define VECTORISED
#endif

/* For an enum whose order carries meaning: each of these three to six follows the one before it. */
#define ASSERT_CONSECUTIVE(a, b, c, ...)                                                           \
    _Static_assert(ARE_CONSECUTIVE_(a, b, c, ##__VA_ARGS__, -1, -1, -1, -1),                       \
                   "the order of " #a ", " #b ", " #c " and the rest carries meaning")
#define ARE_CONSECUTIVE_(a, b, c, d, e, f, ...)                                                    \
    (FOLLOWS_(a, b) && FOLLOWS_(b, c) && FOLLOWS_(c, d) && FOLLOWS_(d, e) && FOLLOWS_(e, f))
#define FOLLOWS_(a, b) ((int)(b) == -1 || (int)(b) == (int)(a) + 1)
