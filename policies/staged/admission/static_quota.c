/* Static quota: a team and its descendants may never have more GPUs allocated than the team's
 * quota, even if the rest of the cluster is idle.
 *
 * A job that would exceed the quota of its team or of an ancestor stays pending with REASON_QUOTA.
 * No team borrows, so the quota affects neither the order of jobs nor preemption. If a scheduled
 * quota falls below a team's allocation, its running jobs continue. */
#include "policies/staged/builtin_modules.h"

static int32_t get_max_gpus(const Scenario *scenario, int32_t team, Millis now)
{
    return (int32_t)team_get_limit(scenario, team, LIMIT_QUOTA, now, nullptr);
}

const AdmissionStage ADMIT_STATIC_QUOTA = {
    .module = {.name = "static-quota", .help = "no team exceeds its quota"},
    .get_max_gpus = get_max_gpus,
};
