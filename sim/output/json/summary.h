/* Converts run summaries to JSON. Each function returns a new reference. */
#pragma once

#include "sim/model/results.h"

#include <jansson.h>

json_t *summary_to_json(const Summary *summary);
/* Returns each run's summary, with the teams that gain and lose relative to runs[0]. */
json_t *comparison_to_json(const Summary *runs, int run_count);
