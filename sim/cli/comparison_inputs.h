/* Expands the operands and options of `clustersim compare` into the list of runs to compare. */
#pragma once

#include "sim/cli/options.h"
#include "sim/config/tree/config_tree.h"

typedef struct {
    const char *path; /* the operand, borrowed; nullptr if options alone define the scenario */
    ConfigNode *scenario_config; /* with all options applied; nullptr if `path` is a result file */
    char *name;                  /* unique among the inputs */
} ComparisonInput;

typedef ARRAY(ComparisonInput) ComparisonInputs;

/* Call comparison_inputs_clear even if this fails. */
[[nodiscard]] bool comparison_inputs_build(const CommandOptions *options, ComparisonInputs *inputs,
                                           Error *error);
void comparison_inputs_clear(ComparisonInputs *inputs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ComparisonInputs, comparison_inputs_clear)
