/* Explains why a job can never be scheduled. */
#pragma once

#include "sim/model/record.h"
#include "sim/model/scenario.h"

/* Returns the cause of the obstacle of job `id` as a verb phrase, such as "requests GPU type a100,
 * but the cluster has only h100". Free the result with g_free. */
char *describe_obstacle_cause(const Scenario *scenario, const Record *record, JobId id);
/* Returns the cause, in the same form, for a `job` that requests GPUs and fails
 * job_fits_empty_cluster. Requires no run. */
char *describe_node_obstacle(const Scenario *scenario, const Job *job);
