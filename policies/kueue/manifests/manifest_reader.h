/* Reads manifest files into an object tree (see object_tree.h). */
#pragma once

#include "sim/config/tree/config_node.h"
#include "sim/model/scenario.h"

/* Returns whether `path` is a file that mentions Kueue's API group, or a directory with a YAML or
 * JSON file that mentions the group. */
bool path_has_kueue_manifests(const char *path);

/* Adds the objects in `paths`, which is one file or directory or a list of them, to `objects`.
 * Records the input files and the warnings in `diagnostics`. */
[[nodiscard]] bool manifest_read_paths(const ConfigNode *paths, ConfigNode *objects,
                                       Scenario *diagnostics, Error *error);
