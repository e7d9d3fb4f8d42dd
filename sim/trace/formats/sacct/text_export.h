/* Reads sacct's text output, delimited or fixed-width, with or without a header. */
#pragma once

#include "sim/trace/formats/sacct/records.h"

bool sacct_detect_text(const char *prefix);
/* Adds every row of the input file to `export`. */
[[nodiscard]] bool sacct_read_text(SacctExport *export, Error *error);
