#include "policies/kueue/diagnostics/team_max_gpus.h"

int32_t kueue_get_team_max_gpus(const KueuePolicy *policy, const Scenario *scenario, int32_t team)
{
    double max_gpus = 0;
    for (int32_t i = 0; i < scenario->teams.count; i++) {
        int32_t queue_index = policy->routes.cluster_queue_by_team.data[i];
        if (queue_index != NONE && team_is_in_subtree(scenario, i, team))
            max_gpus += policy->gpu_limits[queue_index].max_usage;
    }
    FOR_EACH_TEAM_TO_ROOT (ancestor, scenario, team)
        max_gpus = MIN(max_gpus, team_get_max_limit(scenario, ancestor, LIMIT_CEILING));
    return (int32_t)MIN(max_gpus, (double)scenario->cluster.gpus);
}
