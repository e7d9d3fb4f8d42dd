/* The JSON output of `clustersim backtest`. */
#pragma once

#include "sim/analysis/backtest/backtest.h"

#include <jansson.h>

/* Returns a new reference. */
json_t *backtest_to_json(const Scenario *scenario, const Backtest *backtest);
