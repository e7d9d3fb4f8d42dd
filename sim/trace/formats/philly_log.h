/* Reads the Philly trace's cluster_job_log, a JSON file in which each job lists its attempts. */
#pragma once

#include "sim/trace/formats/trace_input.h"

bool philly_log_detect(const char *prefix);
[[nodiscard]] bool philly_log_read(const TraceInput *input, Error *error);
