/* Tests of binding a map to a struct through a setting table. */
#include "sim/config/settings.h"
#include "tests/support/parser_fixture.h"

typedef struct {
    bool flag;
    int32_t count;
    double weight, fraction;
    Millis half_life;
    int colour;
    const char *name;
} ExampleConfig;

static const char *const COLOURS[] = {"red", "green", nullptr};
static const Setting EXAMPLE_SETTINGS[] = {
    {FIELD_SETTING(ExampleConfig, flag, SETTING_BOOL)},
    {FIELD_SETTING(ExampleConfig, count, SETTING_INTEGER), .min = 1},
    {FIELD_SETTING(ExampleConfig, weight, SETTING_NUMBER), .max = 10},
    {FIELD_SETTING(ExampleConfig, fraction, SETTING_FRACTION)},
    {FIELD_SETTING(ExampleConfig, half_life, SETTING_DURATION), "7d", .min = 1},
    {FIELD_SETTING(ExampleConfig, colour, SETTING_CHOICE), .choices = COLOURS},
    {FIELD_SETTING(ExampleConfig, name, SETTING_TEXT), .required = true},
    {},
};

static void test_bind_fills_struct_and_inserts_defaults(void **)
{
    Error error;
    g_autoptr(ConfigNode) map = config_parse_text(
        "{flag: Yes, count: 1e3, fraction: 25%, colour: GREEN, name: 007}", "t", &error);
    ExampleConfig target = {.weight = 3};
    assert_true(settings_bind(map, EXAMPLE_SETTINGS, &target, "an example", &error));
    assert_true(target.flag && target.weight == 3 && target.fraction == 0.25);
    assert_int_equal(target.count, 1000);
    assert_int_equal(target.half_life, WEEK);
    assert_int_equal(target.colour, 1);
    assert_string_equal(target.name, "007");
    assert_string_equal(config_get(map, "half_life")->text, "7d");
    assert_null(config_get(map, "weight"));
}

static void test_bind_errors_name_key_and_expected_value(void **)
{
    const ErrorCase cases[] = {
        {"flag: maybe", "t: flag must be true or false, not 'maybe'"},
        {"count: 1.5", "count must be an integer"},
        {"count: 0", "count must be at least 1"},
        {"count: 3000000000", "count must be at most 2147483647"},
        {"weight: nan", "weight must be a number"},
        {"weight: [1]", "weight must be a number, not a list"},
        {"weight: 11", "weight must be at most 10"},
        {"fraction: 25", "fraction must be from 0 to 1"},
        {"half_life: 0", "half_life must be at least 1 s"},
        {"colour: gren", "unknown colour 'gren'; did you mean 'green'?"},
        {"colour: purple", "expected one of: red, green"},
        {"Half-Life: 1d", "did you mean 'half_life'? (in an example)"},
        {"{count:3}", "missing space after the colon in 'count:3'"},
        {"", "an example requires 'name'"},
        {"3", "an example must be a map"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Error error;
        g_autoptr(ConfigNode) map = config_parse_text(cases[i].input, "t", &error);
        assert_false(
            settings_bind(map, EXAMPLE_SETTINGS, &(ExampleConfig){}, "an example", &error));
        assert_contains(error.message, cases[i].message);
    }
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_bind_fills_struct_and_inserts_defaults),
        cmocka_unit_test(test_bind_errors_name_key_and_expected_value),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
