/* Fits a workload spec to a trace. */
#pragma once

#include "sim/config/tree/config_tree.h"
#include "sim/model/scenario.h"

/* The scenario's trace must be sorted, and every job must have a team, a user and a class.
 * `location` is used for the nodes of the result and for errors. Returns nullptr on error. */
[[nodiscard]] ConfigNode *workload_spec_fit(const Scenario *scenario, FileLocation location,
                                            Error *error);
