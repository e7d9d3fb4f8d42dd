/* Exports the input files of a scenario that verify writes. Each data file is serialized from its
 * parsed values, so the export has no column, field or comment that the simulator does not read. */
#pragma once

#include "sim/simulation/simulation.h"
#include "sim/util/file.h"

/* Exports the input files of `config` to `path_prefix`.1.csv, `path_prefix`.2.conf and so on, and
 * adds these paths to the empty `paths`, even on failure. Edits `config` so that it reads the
 * exports from its own directory. `config` must be derived from the scenario of `original`. */
[[nodiscard]] bool export_input_files(const Simulation *original, ConfigNode *config,
                                      const char *path_prefix, AccessLimit access_limit,
                                      GPtrArray *paths, Error *error);
