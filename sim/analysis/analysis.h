/* Computes the metrics of a run, from its scenario and record only. */
#pragma once

#include "sim/model/results.h"

/* `run_name` and `policy_name` are copied into the summary. Fails only when out of memory. Call
 * results_clear() even if this fails. */
[[nodiscard]] bool analyse_run(const Scenario *scenario, const Record *record, const char *run_name,
                               const char *policy_name, Results *results, Error *error);
