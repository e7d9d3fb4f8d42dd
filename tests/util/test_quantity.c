/* Tests of Kubernetes quantity parsing. */
#include "sim/util/quantity.h"

#include <glib.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void test_quantities_scale_exactly_and_round_up(void **)
{
    static const struct {
        const char *text;
        int decimals;
        int64_t expected;
    } CASES[] = {{"8", 0, 8},
                 {"+8.", 0, 8},
                 {".5", 0, 1},
                 {"0.3", 3, 300},
                 {"300m", 3, 300},
                 {"1n", 3, 1},
                 {"1k", 0, 1000},
                 {"1.5Ki", 0, 1536},
                 {"36Gi", 0, INT64_C(36) << 30},
                 {"1e3", 0, 1000},
                 {"25E-1", 0, 3},
                 {"1E", 0, INT64_C(1000000000000000000)},
                 {"9Ei", 0, INT64_MAX},
                 {"99999999999999999999999", 0, INT64_MAX},
                 {"0Gi", 0, 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        Quantity quantity;
        assert_true(quantity_parse(CASES[i].text, &quantity));
        assert_int_equal(quantity_to_scaled_int(quantity, CASES[i].decimals), CASES[i].expected);
    }
}

static void test_invalid_quantities_are_rejected(void **)
{
    static const char *const TEXTS[] = {"",    "Gi",    "1K", "1GB", "1 Gi",
                                        "1gi", "1.2.3", "1e", "1_",  "0x10"};
    for (size_t i = 0; i < G_N_ELEMENTS(TEXTS); i++)
        assert_false(quantity_parse(TEXTS[i], &(Quantity){}));
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_quantities_scale_exactly_and_round_up),
        cmocka_unit_test(test_invalid_quantities_are_rejected),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
