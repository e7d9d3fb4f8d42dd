/* Replays the fuzzers' seeds, which include inputs that once crashed a parser. A seed must be
 * rejected if its name starts with "bad", and accepted otherwise. */
#include "tests/fuzz/targets.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define SEED_DIRECTORY "tests/fuzz/seeds"

static int count_failures(const char *target_name, const char *temporary_directory)
{
    g_autofree char *seed_directory = g_build_filename(SEED_DIRECTORY, target_name, nullptr);
    g_autoptr(GDir) seeds = g_dir_open(seed_directory, 0, nullptr);
    int failure_count = 0;
    for (const char *seed_name; (seed_name = g_dir_read_name(seeds));) {
        g_autofree char *path = g_build_filename(seed_directory, seed_name, nullptr),
                        *bytes = nullptr;
        gsize size;
        Error error;
        assert_true(g_file_get_contents(path, &bytes, &size, nullptr));
        bool is_accepted = fuzz_target_run(target_name, bytes, size, temporary_directory, &error);
        if (is_accepted == g_str_has_prefix(seed_name, "bad")) {
            print_error("%s: %s\n", path, is_accepted ? "was accepted" : error.message);
            failure_count++;
        }
    }
    return failure_count;
}

static void test_only_seeds_named_bad_are_rejected(void **)
{
    g_autoptr(GDir) targets = g_dir_open(SEED_DIRECTORY, 0, nullptr);
    assert_non_null(targets);
    char *temporary_directory = fuzz_create_directory();
    int failure_count = 0;
    for (const char *target_name; (target_name = g_dir_read_name(targets));)
        failure_count += count_failures(target_name, temporary_directory);
    fuzz_remove_directory(temporary_directory);
    assert_int_equal(failure_count, 0);
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_only_seeds_named_bad_are_rejected),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
