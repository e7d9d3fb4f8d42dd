/* The reference scheduler's limits, and its reservations of headroom under them. A parameter `time`
 * excludes the allocations that end by then. */
#pragma once

#include "tests/reference/state.h"

/* In the order in which they are checked, and terminated by RULE_NONE. */
typedef struct {
    ReferenceLimit items[3 * MAX_TEAM_DEPTH + 7];
} ReferenceLimits;

static inline bool is_lending_limit(ReferenceLimit limit)
{
    return limit.rule == RULE_UNLENT_QUOTA || limit.rule == RULE_UNLENT_QUOTA_OR_FLOORS;
}

ReferenceLimits reference_list_limits(const ReferenceScheduler *scheduler, JobId job);
bool reference_limit_applies(const ReferenceScheduler *scheduler, ReferenceLimit limit, JobId job);
/* Whether `limit` counts the GPUs on `node`, which is a zone-local index. */
bool reference_limit_covers_node(const ReferenceScheduler *scheduler, ReferenceLimit limit,
                                 int32_t zone, int32_t node);
bool reference_job_ignores_limit(const ReferenceScheduler *scheduler, JobId job,
                                 ReferenceLimit limit);
/* Whether `job` could take `gpus` more GPUs. */
bool reference_limit_admits(const ReferenceScheduler *scheduler, ReferenceLimit limit, JobId job,
                            int32_t gpus, Millis time);
/* Returns the first limit that does not let `job` start, or one with RULE_NONE. */
ReferenceLimit reference_find_rejection(const ReferenceScheduler *scheduler, JobId job,
                                        Millis time);
bool reference_is_rejected(const ReferenceScheduler *scheduler, JobId job, Millis time);

/* Returns false if `limit` already has a reservation with this value of `is_for_nodes`. */
bool reference_reserve_limit(ReferenceScheduler *scheduler, ReferenceLimit limit, JobId job,
                             bool is_for_nodes, Millis min_start_time);
/* In both functions, `job` runs from now until `end_time`. */
bool reference_delays_limit_reservation(const ReferenceScheduler *scheduler, JobId job,
                                        Millis end_time);
void reference_charge_limit_reservations(ReferenceScheduler *scheduler, JobId job, Millis end_time);
