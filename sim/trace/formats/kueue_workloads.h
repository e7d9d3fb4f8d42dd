/* Reads the output of `kubectl get workloads -A -o json`, for Kueue's v1beta1 and v1beta2 APIs. */
#pragma once

#include "sim/trace/formats/trace_input.h"

bool kueue_workloads_detect(const char *prefix);
[[nodiscard]] bool kueue_workloads_read(const TraceInput *input, Error *error);
