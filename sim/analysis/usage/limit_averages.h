/* Averages of a team's time-dependent limits over an interval. */
#pragma once

#include "sim/analysis/common/interval.h"
#include "sim/model/scenario.h"

/* Returns the time-weighted mean of the limit, or NaN if it is UNLIMITED anywhere in `interval`.
 * `interval` must not be empty. */
double compute_mean_limit(const Scenario *scenario, int32_t team, LimitKind limit_kind,
                          Interval interval);

/* Returns the GPU-hours of budget that fall in `interval`, with each budget spread evenly over its
 * period; or NaN if the team has no budget in some part of `interval`. */
double compute_prorated_budget(const Scenario *scenario, int32_t team, Interval interval);
