/* A temporary directory in which a test writes input files and parses scenarios. */
#pragma once

#include "sim/config/scenario_reader.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* A minimal trace, for scenarios whose jobs are irrelevant to the test. */
#define ONE_JOB "trace: {jobs: [{submit: 0, duration: 60, gpus: 1}]}\n"

/* Asserts that `text` is not nullptr and contains `substring`. */
#define assert_contains(text, substring) assert_contains_at(text, substring, __FILE__, __LINE__)
void assert_contains_at(const char *text, const char *substring, const char *file, int line);

/* cmocka group fixtures. From setup to teardown, the temporary directory is the working directory.
 */
int parser_fixture_setup(void **state);
int parser_fixture_teardown(void **state);

void write_test_file(const char *name, const char *text);
/* Creates the symlink `name` to `public_path`, which is relative to $CLUSTERSIM_DATA. Skips the
 * test if that file does not exist. */
void link_public_file(const char *public_path, const char *name);

/* Both functions write `yaml` to s.yaml and parse the file. parse_test_scenario asserts success,
 * and get_parse_error asserts an input error. The result is valid until the next parse. */
const Scenario *parse_test_scenario(const char *yaml);
const char *get_parse_error(const char *yaml);
/* Returns the configuration tree of the last scenario, including the inserted defaults. */
const ConfigNode *get_parsed_tree();

/* Returns the text of the last scenario's first warning with `code` or assumption with `topic`, or
 * nullptr. */
const char *find_warning(const char *code);
const char *find_assumption(const char *topic);

/* Formats `indices` as "0 1 4". The result is valid until the next call. */
const char *format_indices(const IndexArray *indices);
/* Formats the switch index at `level` of each node in the last scenario, with format_indices(). */
const char *format_node_switches(int level);

typedef struct {
    const char *input, *message;
} ErrorCase;

/* Asserts, for each case, that parsing `preamble` followed by `input` fails with an error that
 * contains `message`. `cases` is terminated by an empty entry. */
void assert_parse_errors(const char *preamble, const ErrorCase *cases);
