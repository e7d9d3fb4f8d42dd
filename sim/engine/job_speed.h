/* How a job's speed depends on its allocation. docs/model.md describes the all-reduce model. */
#pragma once

#include "sim/model/placement_request.h"

/* Returns the speed of `job` on `gpus` GPUs, relative to its speed at full size. */
double job_get_scaling_speed(const Scenario *scenario, const Job *job, int32_t gpus);
/* Returns the speed of `job` on the number and type of GPUs in `allocation`, if they were placed
 * optimally. */
double job_get_ideal_speed(const Scenario *scenario, const Job *job, const Allocation *allocation);
/* Returns the step time of `job` on `allocation`, relative to the step time of an optimal placement
 * of the same GPU count. The result is at least 1. */
double job_get_placement_slowdown(const Scenario *scenario, const Job *job,
                                  const Allocation *allocation);
