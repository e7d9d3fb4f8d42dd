/* Assigns jobs to ClusterQueues, each of which becomes a team of the scenario. */
#pragma once

#include "policies/kueue/manifests/queue_name_index.h"

/* Finds each job's queue from its `queue` label, else its team, else its account, and sets the
 * job's team to the name of the ClusterQueue. Jobs without a ClusterQueue cause a warning at
 * `trace_location`, or an error if there are no other jobs. */
[[nodiscard]] bool kueue_route_jobs(const KueueConfig *config, const QueueNameIndex *queue_names,
                                    FileLocation trace_location, Scenario *scenario, Error *error);

/* `scenario` must be completely parsed. The caller owns the arrays of the result. */
KueueRoutes kueue_build_routes(const QueueNameIndex *queue_names, const Scenario *scenario);
