/* The built-in workload specs, and specs that extend another through `preset`. */
#pragma once

#include "sim/config/tree/config_tree.h"

/* Loads the spec that the scalar `name` refers to: a built-in preset, or else a file. Returns
 * nullptr on error. */
[[nodiscard]] ConfigNode *workload_spec_load(const ConfigNode *name, Error *error);

/* Replaces the `preset` key of `spec` with the preset's settings that `spec` does not override. If
 * `has_cluster`, a `load` in `spec` refers to the cluster rather than to the preset's `gpus`. */
[[nodiscard]] bool workload_spec_apply_preset(ConfigNode *spec, bool has_cluster, Error *error);
