/* Builds the configuration tree for `clustersim trace`. It is a partial scenario, of which only
 * the keys trace, seed, timezone and skip_bad_rows are read. */
#pragma once

#include "sim/cli/options.h"
#include "sim/config/tree/config_tree.h"

/* Each function returns a tree that the caller owns, or nullptr after setting `error`. */

/* The trace is the file at `path`. */
[[nodiscard]] ConfigNode *build_trace_file_config(const CommandOptions *options, const char *path,
                                                  Error *error);
/* The trace is generated from `spec_name`, which is a preset or a file. */
[[nodiscard]] ConfigNode *build_spec_config(const CommandOptions *options, const char *spec_name,
                                            Error *error);

/* --like FILE has two steps, between which the --set options are divided by key. The first tree
 * reads the file at `path`. The second generates jobs from `fitted_spec`, and takes ownership of
 * `fitted_spec`. */
[[nodiscard]] ConfigNode *build_fitting_input_config(const CommandOptions *options,
                                                     const char *path, Error *error);
[[nodiscard]] ConfigNode *build_fitted_spec_config(const CommandOptions *options,
                                                   ConfigNode *fitted_spec, Error *error);
