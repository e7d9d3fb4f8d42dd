/* Reads the accounting logs (server_priv/accounting) of OpenPBS, PBS Professional and Torque. */
#pragma once

#include "sim/trace/formats/trace_input.h"

bool pbs_log_detect(const char *prefix);
[[nodiscard]] bool pbs_log_read(const TraceInput *input, Error *error);
