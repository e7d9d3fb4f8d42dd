/* Reads a sweep file and parses it into a SweepDesign. */
#pragma once

#include "sim/experiment/sweep/design.h"

/* Returns the file's tree, in which a `scenario` that is a path is replaced by that file's tree.
 * Returns nullptr on error. */
[[nodiscard]] ConfigNode *read_sweep_config(const char *path, Error *error);

/* Takes ownership of `config`, whose `scenario` must be inlined. Clear `design` whether or not this
 * succeeds. */
[[nodiscard]] bool design_parse(ConfigNode *config, SweepDesign *design, Error *error);
