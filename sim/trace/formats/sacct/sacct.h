/* Reads Slurm accounting data as sacct prints it: delimited, fixed-width or JSON. */
#pragma once

#include "sim/trace/formats/trace_input.h"

bool sacct_detect(const char *prefix);
[[nodiscard]] bool sacct_read(const TraceInput *input, Error *error);
