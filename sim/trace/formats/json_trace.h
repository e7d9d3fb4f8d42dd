/* Reads JSON Lines and JSON arrays in which each object is a job, and each key a native column. */
#pragma once

#include "sim/trace/formats/trace_input.h"

bool json_trace_detect(const char *prefix);
[[nodiscard]] bool json_trace_read(const TraceInput *input, Error *error);
