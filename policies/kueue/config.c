#include "policies/kueue/config.h"

const char *const KUEUE_RESOURCE_NAMES[KUEUE_RESOURCE_COUNT] = {
    [KUEUE_GPU] = GPU_RESOURCE_NAME,
    [KUEUE_CPU] = "cpu",
    [KUEUE_MEMORY] = "memory",
    [KUEUE_PODS] = "pods",
};

static void clear_resource_groups(KueueResourceGroups *groups)
{
    FOR_EACH (group, *groups)
        ARRAY_FREE(group->flavors);
    ARRAY_FREE(*groups);
}

static void clear_cohorts_and_queues(KueueConfig *config)
{
    FOR_EACH (cohort, config->cohorts) {
        g_free(cohort->name);
        clear_resource_groups(&cohort->resource_groups);
    }
    FOR_EACH (queue, config->cluster_queues) {
        g_free(queue->name);
        g_free(queue->inactive_reason);
        clear_resource_groups(&queue->resource_groups);
    }
    FOR_EACH (local_queue, config->local_queues) {
        g_free(local_queue->name);
        g_free(local_queue->namespace_name);
    }
    ARRAY_FREE(config->cohorts);
    ARRAY_FREE(config->cluster_queues);
    ARRAY_FREE(config->local_queues);
}

static void clear_flavors_and_nodes(KueueConfig *config)
{
    FOR_EACH (flavor, config->flavors) {
        g_free(flavor->name);
        g_free(flavor->untolerated_taint);
        g_free(flavor->gpu_type);
        ARRAY_FREE(flavor->zones);
        ARRAY_FREE(flavor->nodes);
    }
    FOR_EACH (topology, config->topologies) {
        g_free(topology->name);
        FOR_EACH (level, topology->levels)
            g_free(*level);
        ARRAY_FREE(topology->levels);
    }
    FOR_EACH (node, config->nodes) {
        FOR_EACH (label, node->labels) {
            g_free(label->key);
            g_free(label->value);
        }
        ARRAY_FREE(node->labels);
    }
    ARRAY_FREE(config->flavors);
    ARRAY_FREE(config->topologies);
    ARRAY_FREE(config->nodes);
}

void kueue_config_clear(KueueConfig *config)
{
    clear_cohorts_and_queues(config);
    clear_flavors_and_nodes(config);
    FOR_EACH (priority_class, config->priority_classes)
        g_free(priority_class->name);
    ARRAY_FREE(config->priority_classes);
}

int32_t kueue_find_resource(const char *name)
{
    for (int32_t resource = 0; resource < KUEUE_RESOURCE_COUNT; resource++)
        if (g_str_equal(name, KUEUE_RESOURCE_NAMES[resource]))
            return resource;
    return NONE;
}

bool kueue_queue_covers_resource(const KueueClusterQueue *queue, KueueResource resource)
{
    FOR_EACH (group, queue->resource_groups)
        if (group->covered_resources[resource])
            return true;
    return false;
}

int32_t kueue_get_root_cohort(const KueueConfig *config, const KueueClusterQueue *queue)
{
    int32_t root_cohort = queue->cohort;
    while (root_cohort != NONE && config->cohorts.data[root_cohort].parent != NONE)
        root_cohort = config->cohorts.data[root_cohort].parent;
    return root_cohort;
}

const KueueClusterQueue *kueue_find_preempting_queue(const KueueConfig *config)
{
    FOR_EACH (queue, config->cluster_queues)
        if (queue->reclaim_within_cohort != KUEUE_PREEMPT_NEVER ||
            queue->within_cluster_queue != KUEUE_PREEMPT_NEVER)
            return queue;
    return nullptr;
}
