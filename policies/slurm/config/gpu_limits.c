#include "policies/slurm/config/gpu_limits.h"

#include "policies/slurm/config/access_rules.h"

int64_t slurm_get_gpu_limit(const SlurmLimits *limits, LimitScope scope)
{
    return limits->tres[scope][TRES_GPU];
}

int64_t slurm_get_association_grp_gpus(const SlurmConfig *config, int32_t association)
{
    return slurm_get_gpu_limit(&config->associations.data[association].limits, SCOPE_GROUP);
}

FileLocation slurm_locate_association_grp_gpus(const SiteSources *sources, int32_t association)
{
    return config_get_location(sources->associations.data[association], "GrpTRES", "gres/gpu",
                               nullptr);
}

static bool qos_has_grp_gpus(const SlurmConfig *config, int32_t qos)
{
    return qos != NONE &&
           slurm_get_gpu_limit(&config->qos.data[qos].limits, SCOPE_GROUP) != NO_LIMIT;
}

int32_t *slurm_find_overriding_qos(const SlurmSite *site)
{
    const SlurmConfig *config = &site->config;
    IndexArray candidates = {};
    for (int32_t qos = 0; qos < config->qos.count; qos++)
        if (qos_has_grp_gpus(config, qos))
            ARRAY_PUSH(candidates, qos);
    /* A partition's QOS applies to the jobs of every association. */
    int32_t partition_qos = NONE;
    FOR_EACH (partition, config->partitions)
        if (qos_has_grp_gpus(config, partition->qos))
            partition_qos = partition->qos;
    int32_t *overriding_qos = NEW(int32_t, config->associations.count);
    for (int32_t i = 0; i < config->associations.count; i++) {
        overriding_qos[i] = partition_qos;
        for (int32_t j = 0; overriding_qos[i] == NONE && j < candidates.count; j++)
            if (slurm_association_allows_qos(&site->rules, i, candidates.data[j]))
                overriding_qos[i] = candidates.data[j];
    }
    for (int32_t i = config->associations.count - 1; i > 0; i--) {
        int32_t parent = config->associations.data[i].parent;
        if (overriding_qos[parent] == NONE)
            overriding_qos[parent] = overriding_qos[i];
    }
    ARRAY_FREE(candidates);
    return overriding_qos;
}
