/* Determines which association and QOS limits apply to a JobDetails. For each limit and TRES, the
 * first owner that sets a value overrides the later owners, in the order: JobDetails.qos_order,
 * then the job's association and its ancestors. A group limit of an association does not override
 * the group limits of its ancestors. */
#pragma once

#include "policies/slurm/controller/acct_policy/used_limits.h"

typedef struct LimitResolver LimitResolver;

LimitResolver *limit_resolver_new(const SlurmConfig *config, const Scenario *scenario,
                                  UsedLimitsTable *used_limits);
void limit_resolver_free(LimitResolver *self);

/* Returns whether the result of limit_resolver_add_limits depends on its `time_limit`. */
bool limit_resolver_depends_on_time_limit(const LimitResolver *self);

/* Both functions below require `details->tres_alloc` to be set. */

/* Lowers details->max_time_limit to the maximum that MaxWall and MaxTRESMins allow. */
void limit_resolver_apply_time_limits(const LimitResolver *self, JobDetails *details);
/* Adds all other limits, for jobs with `time_limit`, to details->limits, and their counters to
 * details->used_limits. If a limit can never be met, sets `obstacle` and, under DenyOnLimit,
 * `is_rejected`. */
void limit_resolver_add_limits(const LimitResolver *self, JobDetails *details, Millis time_limit);
