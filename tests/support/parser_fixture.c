#include "tests/support/parser_fixture.h"

#include <glib/gstdio.h>
#include <unistd.h>

static struct {
    char *temporary_directory, *original_directory;
    char *formatted_indices;
    ConfigNode *config_tree;
    Scenario scenario;
    Error error;
} fixture;

void assert_contains_at(const char *text, const char *substring, const char *file, int line)
{
    if (!text || !strstr(text, substring)) {
        print_error("\"%s\" does not contain \"%s\"\n", text ? text : "(null)", substring);
        _fail(file, line);
    }
}

int parser_fixture_setup(void **)
{
    fixture.original_directory = g_get_current_dir();
    fixture.temporary_directory = g_dir_make_tmp("clustersim-XXXXXX", nullptr);
    return g_chdir(fixture.temporary_directory);
}

static void clear_scenario()
{
    scenario_clear(&fixture.scenario);
    g_clear_pointer(&fixture.config_tree, config_free);
}

int parser_fixture_teardown(void **)
{
    clear_scenario();
    g_autoptr(GDir) directory = g_dir_open(fixture.temporary_directory, 0, nullptr);
    for (const char *name; (name = g_dir_read_name(directory));)
        g_unlink(name);
    return g_chdir(fixture.original_directory) || g_rmdir(fixture.temporary_directory);
}

void write_test_file(const char *name, const char *text)
{
    g_unlink(name);
    assert_true(g_file_set_contents_full(name, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, nullptr));
}

void link_public_file(const char *public_path, const char *name)
{
    const char *data_directory = g_getenv("CLUSTERSIM_DATA");
    char *relative_path =
        g_build_filename(data_directory ? data_directory : "../shared", public_path, nullptr);
    char *path = g_canonicalize_filename(relative_path, fixture.original_directory);
    g_unlink(name);
    bool is_linked = g_file_test(path, G_FILE_TEST_EXISTS) && symlink(path, name) == 0;
    g_free(relative_path);
    g_free(path);
    if (!is_linked)
        skip();
}

static bool try_parse_scenario(const char *yaml)
{
    clear_scenario();
    write_test_file("s.yaml", yaml);
    fixture.config_tree = config_read_file("s.yaml", &fixture.error);
    return fixture.config_tree && scenario_parse(fixture.config_tree, (ScenarioOptions){},
                                                 &fixture.scenario, &fixture.error);
}

const Scenario *parse_test_scenario(const char *yaml)
{
    if (!try_parse_scenario(yaml))
        fail_msg("%s", fixture.error.message);
    return &fixture.scenario;
}

const char *get_parse_error(const char *yaml)
{
    if (try_parse_scenario(yaml))
        fail_msg("expected a parse error for:\n%s", yaml);
    assert_int_equal(fixture.error.kind, ERROR_INPUT);
    return fixture.error.message;
}

const ConfigNode *get_parsed_tree()
{
    return fixture.config_tree;
}

const char *find_warning(const char *code)
{
    FOR_EACH (warning, fixture.scenario.warnings)
        if (g_str_equal(warning->code, code))
            return warning->message;
    return nullptr;
}

const char *find_assumption(const char *topic)
{
    FOR_EACH (assumption, fixture.scenario.assumptions)
        if (g_str_equal(assumption->topic, topic))
            return assumption->text;
    return nullptr;
}

const char *format_indices(const IndexArray *indices)
{
    GString *text = g_string_new(nullptr);
    FOR_EACH (index, *indices)
        g_string_append_printf(text, text->len ? " %d" : "%d", *index);
    g_free(fixture.formatted_indices);
    return fixture.formatted_indices = g_string_free(text, false);
}

const char *format_node_switches(int level)
{
    IndexArray switches = {};
    FOR_EACH (node, fixture.scenario.cluster.nodes)
        ARRAY_PUSH(switches, node->switches[level]);
    const char *text = format_indices(&switches);
    ARRAY_FREE(switches);
    return text;
}

void assert_parse_errors(const char *preamble, const ErrorCase *cases)
{
    for (; cases->input; cases++) {
        g_autofree char *yaml = g_strconcat(preamble, cases->input, nullptr);
        assert_contains(get_parse_error(yaml), cases->message);
    }
}
