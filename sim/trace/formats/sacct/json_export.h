/* Reads the output of `sacct --json`, by converting each job to the fields of the text output. */
#pragma once

#include "sim/trace/formats/sacct/records.h"

bool sacct_detect_json(const char *prefix);
/* Adds every job in the input file to `export`. */
[[nodiscard]] bool sacct_read_json(SacctExport *export, Error *error);
