/* Writes and reads the HDF5 result file of one run. docs/results.md specifies the layout. */
#pragma once

#include "sim/model/results.h"
#include "sim/util/file.h"

constexpr int RESULT_FORMAT_VERSION = 1;

/* `scenario_yaml` is the scenario with all defaults filled in. The directory of `path` must exist.
 * On failure, an existing file at `path` is unchanged. */
[[nodiscard]] bool result_file_write(const char *path, const Scenario *scenario,
                                     const char *scenario_yaml, const Record *record,
                                     const Results *results, AccessLimit limit, Error *error);

/* Distinguishes a result from a scenario file. Any HDF5 file counts as a result. */
bool is_result_file(const char *path);

/* Call summary_clear even if this fails. */
[[nodiscard]] bool result_file_read(const char *path, Summary *summary, Error *error);
