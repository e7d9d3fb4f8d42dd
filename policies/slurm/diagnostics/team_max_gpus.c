#include "policies/slurm/diagnostics/team_max_gpus.h"

#include "policies/diagnostics/policy_capabilities.h"
#include "policies/diagnostics/policy_lint.h"
#include "policies/slurm/config/access_rules.h"
#include "policies/slurm/config/gpu_limits.h"
#include "policies/slurm/diagnostics/site_queries.h"

/* Returns one flag per association, set for `root` and its descendants. Free it with g_free. */
static bool *mark_subtree(const SlurmConfig *config, int32_t root)
{
    bool *is_in_subtree = NEW(bool, config->associations.count);
    is_in_subtree[root] = true;
    for (int32_t i = root + 1; i < config->associations.count; i++)
        is_in_subtree[i] = is_in_subtree[config->associations.data[i].parent];
    return is_in_subtree;
}

/* Counts the GPUs in the union of the partitions that any account of the subtree can use. */
static int64_t count_accessible_gpus(const SlurmSite *site, const Cluster *cluster,
                                     const bool *is_in_subtree)
{
    const SlurmConfig *config = &site->config;
    g_autofree bool *is_counted = NEW(bool, cluster->nodes.count);
    int64_t gpus = 0;
    for (int32_t partition = 0; partition < config->partitions.count && gpus < cluster->gpus;
         partition++) {
        bool is_accessible = false;
        for (int32_t i = 0; !is_accessible && i < config->associations.count; i++)
            is_accessible = is_in_subtree[i] && !config->associations.data[i].is_user &&
                            slurm_can_run_gpu_jobs(site, partition, i);
        if (!is_accessible)
            continue;
        FOR_EACH (node, config->partitions.data[partition].nodes) {
            gpus += is_counted[*node] ? 0 : cluster_get_node_size(cluster, *node).gpus;
            is_counted[*node] = true;
        }
    }
    return gpus;
}

/* Sums the GPU limits of the QOS that the subtree may use. There is no bound if any partition has a
 * QOS, because a partition QOS may override the limits. */
static int64_t sum_qos_gpu_limits(const SlurmSite *site, const bool *is_in_subtree,
                                  bool is_single_account)
{
    const SlurmConfig *config = &site->config;
    FOR_EACH (partition, config->partitions)
        if (partition->qos != NONE)
            return UNLIMITED;
    int64_t gpus = 0;
    for (int32_t qos = 0; qos < config->qos.count && gpus < UNLIMITED; qos++) {
        const SlurmLimits *limits = &config->qos.data[qos].limits;
        int64_t limit = slurm_get_gpu_limit(limits, SCOPE_GROUP);
        if (is_single_account)
            limit = slurm_combine_limits(limit, slurm_get_gpu_limit(limits, SCOPE_ACCOUNT));
        bool is_usable = false;
        for (int32_t i = 0; !is_usable && i < config->associations.count; i++)
            is_usable = is_in_subtree[i] && slurm_association_allows_qos(&site->rules, i, qos);
        if (is_usable)
            gpus += limit == NO_LIMIT ? UNLIMITED : limit;
    }
    return gpus;
}

int32_t slurm_get_team_max_gpus(const SlurmSite *site, const Scenario *scenario, int32_t team)
{
    int32_t account = site->account_by_team.data[team];
    if (account == NONE)
        return 0;
    g_autofree bool *is_in_subtree = mark_subtree(&site->config, account);
    int64_t max_gpus =
        slurm_combine_limits(compute_team_max_gpus(&(PolicyCapabilities){}, scenario, team),
                             count_accessible_gpus(site, &scenario->cluster, is_in_subtree));
    if (!site->config.enforces_limits)
        return (int32_t)max_gpus;
    bool is_single_account = !scenario->teams.data[team].has_children;
    max_gpus =
        slurm_combine_limits(max_gpus, sum_qos_gpu_limits(site, is_in_subtree, is_single_account));
    /* The root account has no team, so no team's ceiling represents its limit. */
    if (site->overriding_qos[account] == NONE)
        max_gpus = slurm_combine_limits(max_gpus, slurm_get_association_grp_gpus(&site->config, 0));
    return (int32_t)max_gpus;
}
