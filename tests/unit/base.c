#include "unit.h"

#include "base/cache.h"
#include "base/map.h"
#include "base/process.h"
#include "base/protection.h"
#include "base/template_name.h"
#include "base/text.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MANY = 5000 };

static void fill_a_map(void *arena)
{
    Strings keys = {0};
    Map map = {0};

    for (int i = 0; i < MANY; i++) {
        char *key = arena_format(arena, "key %d", i);
        PUSH(arena, keys, key);
        map_put(arena, &map, slice_of(key), key);
    }
    assert_int_equal(map.count, MANY);
    FOR_EACH (key, keys)
        assert_ptr_equal(map_get(&map, slice_of(*key)), *key);
    assert_null(map_get(&map, slice_of("key")));
}

static void a_map_agrees_with_an_array_through_insertions_and_removals(void **state)
{
    enum { KEYS = 300 };
    Arena arena = {0};
    Map map = {0};
    int values[KEYS] = {0}; /* zero for a key that is absent */
    unsigned seed = 1;

    for (int step = 1; step < 20 * MANY; step++) {
        int key = rand_r(&seed) % KEYS;
        bool is_new;
        if (rand_r(&seed) % 2) {
            assert_int_equal(map_remove(&map, KEY_OF(key)), values[key] != 0);
            values[key] = 0;
        } else {
            int *value = map_obtain(&arena, &map, KEY_OF(key), sizeof *value, &is_new);
            assert_int_equal(is_new, values[key] == 0);
            assert_int_equal(*value, values[key]);
            *value = values[key] = step;
        }
    }
    size_t cursor = 0;
    long difference = 0;
    for (const int *value; (value = map_next(&map, &cursor));)
        difference += *value;
    for (int key = 0; key < KEYS; key++)
        difference -= values[key];
    assert_int_equal(difference, 0);
    arena_release(&arena);
}

static void a_map_uses_again_what_was_removed(void **state)
{
    Arena arena = {0};
    Map map = {0};
    int key = 0;
    const void *first = map_obtain(&arena, &map, KEY_OF(key), 100, NULL);

    while (key < MANY) {
        assert_true(map_remove(&map, KEY_OF(key)));
        key++;
        assert_ptr_equal(map_obtain(&arena, &map, KEY_OF(key), 100, NULL), first);
    }
    arena_release(&arena);
}

static void ask_too_much(void *arena)
{
    arena_allocate(arena, SIZE_MAX / 2, 4);
}

static void an_arena_grows_and_refuses_the_impossible(void **state)
{
    Arena arena = {0};
    Error error;

    assert_true(arena_try(&arena, &error, fill_a_map, &arena));
    assert_false(arena_try(&arena, &error, ask_too_much, &arena));
    assert_true(error.out_of_memory);
    arena_release(&arena);
}

static void numbers_and_names_read_well(void **state)
{
    assert_string_equal(grouped(1024).text, "1024");
    assert_string_equal(grouped(UINT64_MAX).text, "18,446,744,073,709,551,615");
    assert_string_equal(counted(1, "byte").text, "1 byte");
    assert_string_equal(demangled("_Z9transposeILi0EEvPKfPf").text, "transpose<0>");
    assert_string_equal(demangled("_Zbroken").text, "_Zbroken");
    char longest[2000] = "_ZN7cutlass6kernelI";
    memcpy((char *)memset(longest + strlen(longest), 'i', 1900) + 1900, "EEvv", sizeof "EEvv");
    assert_string_equal(demangled(longest).text, "cutlass::kernel<...>");
}

static void a_long_name_loses_its_least_telling_parts_first(void **state)
{
    const char *name = "lib::run<lib::Tile<lib::Int<128>, lib::Int<64> >, lib::Add<float>, 4>";

    assert_string_equal(shortened(name, 80).text, name);
    assert_string_equal(shortened(name, 50).text,
                        "lib::run<Tile<Int<128>, Int<64>>, Add<float>, 4>");
    assert_string_equal(shortened(name, 40).text, "lib::run<Tile<...>, Add<...>, 4>");
    assert_string_equal(shortened(name, 20).text, "run<Tile<...>, ...>");
    assert_string_equal(shortened(name, 10).text, "run<...>");
    assert_string_equal(shortened("a_very_long_plain_name", 10).text, "a_very_...");
    assert_string_equal(shortened("(anonymous namespace)::sum<float>", 20).text, "sum<float>");
    assert_string_equal(shortened("f<a::B<a::C<a::cut_short", 18).text, "f<B<C<cut_short>>>");
}

static void a_shell_reads_back_any_word(void **state)
{
    const char word[] = "it's $(a) `b` \"c\" *\\";
    char command[256] = "";
    FILE *out = fmemopen(command, sizeof command, "w");
    Error error;
    Blob output;
    int status;

    fputs("printf %s ", out);
    print_shell_word(out, word);
    fclose(out);
    assert_true(
        process_capture((const char *[]){"sh", "-c", command, NULL}, &output, &status, &error));
    assert_string_equal(output.bytes, word);
    free(output.bytes);
}

static bool ask_shell(const char *script, bool is_unwanted, Blob *answer, Error *error)
{
    _Atomic bool flag = is_unwanted;

    return process_ask((const char *[]){"/bin/sh", "-c", script, NULL}, slice_of("abc"), &flag,
                       answer, error);
}

static void a_helper_answers_whole_or_not_at_all(void **state)
{
    Error error;
    Blob answer;

    assert_true(ask_shell("cat; printf '\\3\\0\\0\\0\\0\\0\\0\\0'", false, &answer, &error));
    assert_string_equal(answer.bytes, "abc");
    free(answer.bytes);
    assert_false(ask_shell("echo only a part of it; exit 3", false, &answer, &error));
    assert_non_null(strstr(error.message, "sh ended with status 3: only a part"));
    assert_false(ask_shell("exec sleep 1000", true, &answer, &error));
    assert_string_equal(error.message, "");
}

static void a_damaged_cache_entry_is_a_miss(void **state)
{
    CacheKey key = {0};
    Path folder, entry;
    Error error;
    Blob loaded;

    assert_true(folder_create_temporary(&folder, &error));
    setenv("HEDDLE_CACHE", folder.text, true);
    cache_key_add(&key, slice_of("question"));
    cache_store("answers", key, slice_of("a long enough answer"));
    assert_true(cache_load("answers", key, &loaded));
    assert_string_equal(loaded.bytes, "a long enough answer");
    free(loaded.bytes);
    assert_true(cache_path("answers", key, &entry, &error));
    for (off_t size = 20; size >= 0; size -= 5) {
        assert_int_equal(truncate(entry.text, size), 0);
        assert_false(cache_load("answers", key, &loaded));
    }
    folder_remove(folder.text);
}

static int denied_by_the_system(char *page, int file)
{
    bool can_read = write(file, page, 1) == 1;
    bool can_write = can_read && pread(file, page, 1, 0) == 1;

    return (can_read ? 0 : PROT_READ) | (can_write ? 0 : PROT_WRITE);
}

static void pages_deny_what_was_asked_or_else_less(void **state)
{
    enum { PAGES = 40, MOST_EDGES = 8 };
    const int denials[] = {0, PROT_WRITE, PROT_READ | PROT_WRITE};
    size_t size = getpagesize(), shortfalls = 0;
    char *pages =
        mmap(NULL, PAGES * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int file = memfd_create("probe", 0), allowed[PAGES] = {0};
    unsigned seed = 1;

    for (int step = 0; step < 1000; step++) {
        size_t low = rand_r(&seed) % PAGES, high = low + 1 + rand_r(&seed) % MIN(PAGES - low, 4);
        int denied = denials[rand_r(&seed) % COUNT_OF(denials)], edges = 0, before = 0;
        bool is_done = deny_pages((uint64_t)pages + low * size, (uint64_t)pages + high * size,
                                  denied, MOST_EDGES);
        shortfalls += !is_done;
        for (size_t page = 0; page < PAGES; page++) {
            int found = denied_by_the_system(pages + page * size, file);
            int wanted = page >= low && page < high ? denied : allowed[page];
            assert_int_equal(found, denied_at((uint64_t)pages + page * size + 1));
            assert_true(is_done ? found == wanted : !(found & ~wanted));
            edges += found != before;
            allowed[page] = before = found;
        }
        assert_true(edges + (before != 0) <= MOST_EDGES);
    }
    assert_in_range(shortfalls, 1, 900);
    close(file);
    munmap(pages, PAGES * size);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_arena_grows_and_refuses_the_impossible),
        cmocka_unit_test(a_map_agrees_with_an_array_through_insertions_and_removals),
        cmocka_unit_test(a_map_uses_again_what_was_removed),
        cmocka_unit_test(numbers_and_names_read_well),
        cmocka_unit_test(a_long_name_loses_its_least_telling_parts_first),
        cmocka_unit_test(a_shell_reads_back_any_word),
        cmocka_unit_test(a_helper_answers_whole_or_not_at_all),
        cmocka_unit_test(a_damaged_cache_entry_is_a_miss),
        cmocka_unit_test(pages_deny_what_was_asked_or_else_less),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
