/* The JSON output of one run: its summary and the result of each promise. */
#pragma once

#include "sim/model/results.h"

#include <jansson.h>

/* Returns a new reference. The key "promises" is present only if promises were checked. */
json_t *results_to_json(const Scenario *scenario, const Results *results);
