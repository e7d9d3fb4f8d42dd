/* The `time_limits` setting of a source, which replaces the time limits of its jobs. */
#pragma once

#include "sim/config/settings.h"
#include "sim/model/scenario.h"

extern const Setting TIME_LIMIT_SETTINGS[];

/* Applies to the jobs from `first_job` onwards. `node` is none, exact, realistic, or a map of
 * TIME_LIMIT_SETTINGS. */
[[nodiscard]] bool jobs_set_time_limits(Scenario *scenario, JobId first_job, ConfigNode *node,
                                        uint64_t seed, Error *error);
