/* Finds the input files that a scenario tree references. */
#pragma once

#include "sim/config/tree/config_tree.h"

typedef enum {
    INPUT_MODULE,
    INPUT_TOPOLOGY,
    INPUT_FAILURE_LOG,
    INPUT_TRACE,
    INPUT_RATES
} InputFileKind;

/* Both nodes are borrowed from the scenario tree. */
typedef struct {
    InputFileKind kind;
    ConfigNode *section;   /* the map that contains `path_node` */
    ConfigNode *path_node; /* a scalar */
} InputReference;

typedef ARRAY(InputReference) InputReferences;

/* Lists the files that loading does not inline into the tree. Shorthands for files in `scenario`
 * must be expanded. Free the result with ARRAY_FREE. */
InputReferences list_input_files(ConfigNode *scenario);

/* Fails if the loaded `scenario` references a pipe, because verify reads inputs repeatedly. */
[[nodiscard]] bool validate_inputs_are_rereadable(ConfigNode *scenario, Error *error);
