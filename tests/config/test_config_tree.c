/* Tests of YAML parsing and serialization, and of assignments by key path. */
#include "sim/config/shorthands.h"
#include "tests/support/parser_fixture.h"

static void assert_tree_equals(const ConfigNode *actual_tree, const char *expected_yaml)
{
    Error error;
    g_autoptr(ConfigNode) expected_tree = config_parse_text(expected_yaml, "expected", &error);
    g_autofree char *actual_text = config_to_yaml(actual_tree),
                    *expected_text = config_to_yaml(expected_tree);
    assert_string_equal(actual_text, expected_text);
}

static void assert_assignment_result(const char *input_yaml, const char *assignment,
                                     const char *expected_yaml)
{
    Error error;
    g_autoptr(ConfigNode) root = config_parse_text(input_yaml, "input", &error);
    g_auto(GStrv) keys = nullptr;
    ConfigNode *value;
    assert_true(config_parse_assignment(assignment, "--set", &keys, &value, &error));
    assert_true(config_set_at_path(root, keys, value, SCENARIO_SHORTHANDS, &error));
    assert_tree_equals(root, expected_yaml);
}

static void test_nodes_record_line_and_directory(void **)
{
    write_test_file("d.yaml",
                    "\xef\xbb\xbf# title\r\na:\r\n  b: x.csv\r\nc: /y.csv\r\nd:\r\n---\r\n");
    g_autofree char *path = g_canonicalize_filename("d.yaml", nullptr);
    Error error;
    g_autoptr(ConfigNode) root = config_read_file(path, &error);
    const ConfigNode *parent_node = config_get(root, "a");
    assert_int_equal(parent_node->location.line, 2);
    assert_int_equal(config_get(parent_node, "b")->location.line, 3);
    assert_null(config_get(root, "d"));
    g_autofree char *resolved_relative_path = config_resolve_path(config_get(parent_node, "b")),
                    *resolved_absolute_path = config_resolve_path(config_get(root, "c"));
    g_autofree char *expected_path = g_canonicalize_filename("x.csv", nullptr);
    assert_string_equal(resolved_relative_path, expected_path);
    assert_string_equal(resolved_absolute_path, "/y.csv");
}

static void test_merge_key_prefers_explicit_then_earlier_values(void **)
{
    Error error;
    g_autoptr(ConfigNode) root =
        config_parse_text("[&a {x: 1, y: 1}, &b {y: 2, z: 2}, {<<: [*a, *b], x: 3}]", "t", &error);
    assert_tree_equals(root->items.data[2], "{x: 3, y: 1, z: 2}");
}

static void test_special_strings_round_trip(void **)
{
    const char *texts[] = {"",      "null",       "~",        "<<",     "a: b", "- x",  "#c",
                           " pad ", "two\nlines", "\033[31m", "n[1-4]", "*a",   "größe"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(ConfigNode) map = config_new(CONFIG_MAP, (FileLocation){});
        config_set(map, texts[i], config_new_scalar(texts[i], (FileLocation){}));
        g_autofree char *yaml = config_to_yaml(map);
        Error error;
        g_autoptr(ConfigNode) reparsed_map = config_parse_text(yaml, "t", &error);
        assert_string_equal(config_get(reparsed_map, texts[i])->text, texts[i]);
    }
}

static void test_invalid_yaml_is_rejected_with_line_number(void **)
{
    assert_parse_errors(
        "a: 1\n", (ErrorCase[]){{"a: 2", "s.yaml:2: duplicate key 'a'"},
                                {"b:\n\tc: 1", "s.yaml:3: not valid YAML: indent with spaces"},
                                {"b: [1,\nc: 2\n", "that begins on line 2"},
                                {"b: *x", "s.yaml:2: alias *x has no preceding anchor &x"},
                                {"b: &x [*x]", "no preceding anchor &x"},
                                {"<<: 3", "<< requires a map"},
                                {"[k]: 1", "a key must be a non-null scalar"},
                                {"b: !include c.yaml", "!include is not supported"},
                                {"b: \"x\\0y\"", "NUL"},
                                {"b: caf\xe9", "s.yaml:2: the file is not valid UTF-8"},
                                {"---\nb: 1", "s.yaml:3: multiple YAML documents"},
                                {}});
}

static void test_depth_and_alias_expansion_are_limited(void **)
{
    g_autofree char *brackets = g_strnfill(100000, '[');
    assert_contains(get_parse_error(brackets), "nesting depth exceeds the maximum of 64");

    g_autoptr(GString) exponential_aliases = g_string_new("- &a0 x\n"),
                       nested_aliases = g_string_new(exponential_aliases->str);
    for (int i = 0; i < 70; i++) {
        g_string_append_printf(exponential_aliases, "- &a%d [*a%d, *a%d, *a%d]\n", i + 1, i, i, i);
        g_string_append_printf(nested_aliases, "- &a%d [*a%d]\n", i + 1, i);
    }
    assert_contains(get_parse_error(exponential_aliases->str),
                    "aliased value count exceeds the maximum of 200000");
    assert_contains(get_parse_error(nested_aliases->str),
                    "nesting depth exceeds the maximum of 64");
}

static void test_assignment_creates_or_replaces_path(void **)
{
    assert_assignment_result("", "cluster.nodes=4", "cluster: {nodes: 4}");
    assert_assignment_result("{a: 1, b: 2}", "a=[x, y=z]", "{a: [x, y=z], b: 2}");
    assert_assignment_result("a: 1", "a=", "a: null");
    assert_assignment_result("", "teams.\"ml.eu\".quota=8", "teams: {ml.eu: {quota: 8}}");
    assert_assignment_result("events: [{at: 1}, {at: 2}]", "events.1.at=3d",
                             "events: [{at: 1}, {at: 3d}]");
}

static void test_assignment_expands_shorthand(void **)
{
    assert_assignment_result("policy: cohort", "policy.order=sjf",
                             "policy: {preset: cohort, order: sjf}");
    assert_assignment_result("trace: [x.csv]", "trace.0.load=2", "trace: [{file: x.csv, load: 2}]");
    assert_assignment_result("order: fifo", "order.fair-share.age=2",
                             "order: {fair-share: {age: 2}}");
    assert_assignment_result("fabric: none", "fabric.port_gb_s=9", "fabric: {port_gb_s: 9}");
}

static void test_invalid_assignment_is_rejected(void **)
{
    const char *assignments[] = {"a", "=1", "a..b=1", "\"a=1", "\"a\"b=1", "a=[1"};
    Error error;
    for (size_t i = 0; i < G_N_ELEMENTS(assignments); i++) {
        char **keys;
        ConfigNode *value;
        assert_false(config_parse_assignment(assignments[i], "--set", &keys, &value, &error));
        assert_contains(error.message, "--set: ");
    }
    g_autoptr(ConfigNode) root = config_parse_text("events: [a]", "t", &error);
    assert_false(config_set_at_path(root, (char *[]){"events", "1", nullptr}, config_copy(root),
                                    SCENARIO_SHORTHANDS, &error));
    assert_contains(error.message,
                    "events is a list of length 1, indexed from 0, and has no item '1'");
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_nodes_record_line_and_directory),
        cmocka_unit_test(test_merge_key_prefers_explicit_then_earlier_values),
        cmocka_unit_test(test_special_strings_round_trip),
        cmocka_unit_test(test_invalid_yaml_is_rejected_with_line_number),
        cmocka_unit_test(test_depth_and_alias_expansion_are_limited),
        cmocka_unit_test(test_assignment_creates_or_replaces_path),
        cmocka_unit_test(test_assignment_expands_shorthand),
        cmocka_unit_test(test_invalid_assignment_is_rejected),
    };
    return cmocka_run_group_tests(tests, parser_fixture_setup, parser_fixture_teardown);
}
