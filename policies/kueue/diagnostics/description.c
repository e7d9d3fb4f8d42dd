#include "policies/kueue/diagnostics/description.h"

#include "policies/diagnostics/description.h"
#include "policies/kueue/manifests/fields.h"
#include "sim/config/tree/config_builder.h"

static void describe_flavors(const KueuePolicy *policy, ConfigNode *tables)
{
    const KueueConfig *config = &policy->config;
    g_autofree int64_t *gpus_by_flavor = sum_nominal_gpus_by_flavor(config);
    for (int32_t i = 0; i < manifest_get_items(policy->objects, "ResourceFlavor").count; i++) {
        const KueueFlavor *flavor = &config->flavors.data[i];
        ConfigNode *row = description_add_row(tables, "ResourceFlavor", flavor->name);
        config_set_int(row, "quota", gpus_by_flavor[i]);
        description_set_text(row, "gpu_type", flavor->gpu_type);
        description_set_text(row, "topologyName",
                             config_get_text(kueue_get_flavor_spec(policy, i), "topologyName"));
    }
}

static void describe_cohorts(const KueueConfig *config, ConfigNode *tables)
{
    g_autofree int32_t *queue_counts = NEW(int32_t, config->cohorts.count);
    FOR_EACH (queue, config->cluster_queues)
        if (queue->cohort != NONE)
            queue_counts[queue->cohort]++;
    for (int32_t i = 0; i < config->cohorts.count; i++) {
        const KueueCohort *cohort = &config->cohorts.data[i];
        ConfigNode *row = description_add_row(tables, "Cohort", cohort->name);
        config_set_int(row, "queues", queue_counts[i]);
        if (cohort->parent != NONE)
            description_set_text(row, "parentName", config->cohorts.data[cohort->parent].name);
    }
}

ConfigNode *kueue_describe_objects(const KueuePolicy *policy)
{
    ConfigNode *tables = config_new(CONFIG_MAP, policy->objects->location);
    describe_cohorts(&policy->config, tables);
    describe_flavors(policy, tables);
    FOR_EACH (topology, policy->config.topologies)
        config_set_int(description_add_row(tables, "Topology", topology->name), "levels",
                       topology->levels.count);
    FOR_EACH (object, manifest_get_items(policy->objects, "LocalQueue"))
        description_set_text(description_add_row(tables, "LocalQueue", (*object)->key),
                             "clusterQueue",
                             config_get_text(config_get(*object, "spec"), "clusterQueue"));
    FOR_EACH (priority_class, policy->config.priority_classes)
        config_set_int(description_add_row(tables, "WorkloadPriorityClass", priority_class->name),
                       "value", priority_class->value);
    return tables;
}

ConfigNode *kueue_describe_team(const KueuePolicy *policy, int32_t team)
{
    int32_t queue_index = policy->routes.cluster_queue_by_team.data[team];
    if (queue_index == NONE)
        return nullptr;
    const KueueClusterQueue *queue = &policy->config.cluster_queues.data[queue_index];
    const ConfigNode *preemption =
        config_get(kueue_get_queue_spec(policy, queue_index), "preemption");
    ConfigNode *row = config_new(CONFIG_MAP, queue->location);
    config_set_int(row, "borrow", policy->gpu_limits[queue_index].max_borrowed_gpus);
    config_set_int(row, "lend", policy->gpu_limits[queue_index].max_lent_gpus);
    config_set(row, "reclaim", config_copy(config_get(preemption, "reclaimWithinCohort")));
    if (queue->cohort == NONE)
        config_set(row, "cohort", config_new(CONFIG_NULL, queue->location));
    else
        config_set_text(row, "cohort", policy->config.cohorts.data[queue->cohort].name);
    return row;
}
