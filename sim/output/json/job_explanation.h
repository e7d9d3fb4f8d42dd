/* The JSON output of `clustersim explain`. */
#pragma once

#include "sim/analysis/job_history.h"

#include <jansson.h>

/* Returns a new reference. */
json_t *job_explanation_to_json(const Scenario *scenario, const Record *record,
                                const JobHistory *history);
