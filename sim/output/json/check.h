/* The JSON output of `clustersim check`. */
#pragma once

#include "sim/analysis/effective_limits.h"
#include "sim/simulation/simulation.h"

#include <jansson.h>

/* `team_limits` has one element per team. Returns a new reference. */
json_t *check_to_json(const Simulation *simulation, const EffectiveLimits *team_limits);
