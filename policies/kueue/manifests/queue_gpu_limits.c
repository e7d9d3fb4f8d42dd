#include "policies/kueue/manifests/queue_gpu_limits.h"

/* The GPU quota of one flavor at a ClusterQueue or a Cohort. */
typedef struct {
    KueueQuota quota;
    int64_t subtree_quota; /* the nominal quota, plus the quota that the child nodes lend */
    /* Only for a root Cohort: the borrowable quota, summed over the ClusterQueues in its tree. */
    int64_t total_borrowable_gpus;
} GpuQuotaNode;

static const KueueResourceGroup *find_gpu_group(const KueueResourceGroups *groups)
{
    FOR_EACH (group, *groups)
        if (group->covered_resources[KUEUE_GPU])
            return group;
    return nullptr;
}

static const KueueQuota *find_gpu_quota(const KueueResourceGroups *groups, int32_t flavor)
{
    const KueueResourceGroup *group = find_gpu_group(groups);
    for (int32_t i = 0; group && i < group->flavors.count; i++)
        if (group->flavors.data[i].flavor == flavor)
            return &group->flavors.data[i].quotas[KUEUE_GPU];
    return nullptr;
}

static void add_nominal_gpus(const KueueResourceGroups *groups, int64_t *gpus_by_flavor)
{
    const KueueResourceGroup *group = find_gpu_group(groups);
    if (group)
        FOR_EACH (quotas, group->flavors)
            gpus_by_flavor[quotas->flavor] += quotas->quotas[KUEUE_GPU].nominal_quota;
}

int64_t *sum_nominal_gpus_by_flavor(const KueueConfig *config)
{
    int64_t *gpus_by_flavor = NEW(int64_t, config->flavors.count);
    FOR_EACH (queue, config->cluster_queues)
        add_nominal_gpus(&queue->resource_groups, gpus_by_flavor);
    FOR_EACH (cohort, config->cohorts)
        add_nominal_gpus(&cohort->resource_groups, gpus_by_flavor);
    return gpus_by_flavor;
}

static int64_t apply_limit(int64_t gpus, int64_t limit)
{
    return limit == KUEUE_NO_LIMIT ? gpus : MIN(gpus, limit);
}

static int64_t get_lendable_quota(const GpuQuotaNode *node)
{
    return apply_limit(node->subtree_quota, node->quota.lending_limit);
}

/* Returns a node without children. `quota` is nullptr if the flavor is not listed. */
static GpuQuotaNode make_quota_node(const KueueQuota *quota)
{
    return quota ? (GpuQuotaNode){.quota = *quota, .subtree_quota = quota->nominal_quota}
                 : (GpuQuotaNode){.quota = {.borrowing_limit = KUEUE_NO_LIMIT,
                                            .lending_limit = KUEUE_NO_LIMIT}};
}

/* Adds `gpus` to the subtree quota of `cohort`, which may be NONE, and propagates the increase in
 * lendable quota to its ancestors. */
static void add_subtree_quota(const KueueConfig *config, GpuQuotaNode *cohort_nodes, int32_t cohort,
                              int64_t gpus)
{
    for (; cohort != NONE; cohort = config->cohorts.data[cohort].parent) {
        int64_t old_lendable_quota = get_lendable_quota(&cohort_nodes[cohort]);
        cohort_nodes[cohort].subtree_quota += gpus;
        gpus = get_lendable_quota(&cohort_nodes[cohort]) - old_lendable_quota;
    }
}

static void init_cohort_nodes(const KueueConfig *config, int32_t flavor, GpuQuotaNode *cohort_nodes)
{
    for (int32_t i = 0; i < config->cohorts.count; i++) {
        const KueueQuota *quota = find_gpu_quota(&config->cohorts.data[i].resource_groups, flavor);
        cohort_nodes[i] = (GpuQuotaNode){.quota = make_quota_node(quota).quota};
    }
    for (int32_t i = 0; i < config->cohorts.count; i++)
        add_subtree_quota(config, cohort_nodes, i, cohort_nodes[i].quota.nominal_quota);
    FOR_EACH (queue, config->cluster_queues) {
        GpuQuotaNode node = make_quota_node(find_gpu_quota(&queue->resource_groups, flavor));
        add_subtree_quota(config, cohort_nodes, queue->cohort, get_lendable_quota(&node));
    }
}

/* Kueue's potentialAvailable: the maximum usage of `node` if no other node has any usage. */
static int64_t compute_potential_available(const KueueConfig *config,
                                           const GpuQuotaNode *cohort_nodes,
                                           const GpuQuotaNode *node, int32_t parent)
{
    if (parent == NONE)
        return node->subtree_quota;
    int64_t parent_available_quota = compute_potential_available(
        config, cohort_nodes, &cohort_nodes[parent], config->cohorts.data[parent].parent);
    return node->subtree_quota + apply_limit(parent_available_quota - get_lendable_quota(node),
                                             node->quota.borrowing_limit);
}

static void add_gpus_saturating(int32_t *total_gpus, int64_t gpus)
{
    *total_gpus = (int32_t)MIN(*total_gpus + gpus, MAX_GPUS);
}

/* Adds the contribution of `flavor` to `limits`, which is indexed by ClusterQueue. */
static void add_flavor_limits(const KueueConfig *config, int32_t flavor, QueueGpuLimits *limits)
{
    g_autofree GpuQuotaNode *cohort_nodes = NEW(GpuQuotaNode, config->cohorts.count);
    g_autofree int64_t *borrowable_gpus = NEW(int64_t, config->cluster_queues.count);
    init_cohort_nodes(config, flavor, cohort_nodes);
    for (int32_t i = 0; i < config->cluster_queues.count; i++) {
        const KueueClusterQueue *queue = &config->cluster_queues.data[i];
        const KueueQuota *quota = find_gpu_quota(&queue->resource_groups, flavor);
        GpuQuotaNode node = make_quota_node(quota);
        add_gpus_saturating(&limits[i].nominal_quota, node.subtree_quota);
        if (!quota || queue->inactive_reason || config->flavors.data[flavor].untolerated_taint)
            continue;
        int64_t available_gpus =
            MIN(compute_potential_available(config, cohort_nodes, &node, queue->cohort), MAX_GPUS);
        borrowable_gpus[i] = MAX(available_gpus - node.subtree_quota, 0);
        add_gpus_saturating(&limits[i].max_usage, available_gpus);
        add_gpus_saturating(&limits[i].max_borrowed_gpus, borrowable_gpus[i]);
        limits[i].max_job_gpus = MAX(limits[i].max_job_gpus, (int32_t)available_gpus);
        limits[i].max_flavor_quota =
            MAX(limits[i].max_flavor_quota, (int32_t)(available_gpus - borrowable_gpus[i]));
        if (queue->cohort != NONE)
            cohort_nodes[kueue_get_root_cohort(config, queue)].total_borrowable_gpus +=
                borrowable_gpus[i];
    }
    for (int32_t i = 0; i < config->cluster_queues.count; i++) {
        const KueueClusterQueue *queue = &config->cluster_queues.data[i];
        if (queue->cohort == NONE)
            continue;
        GpuQuotaNode node = make_quota_node(find_gpu_quota(&queue->resource_groups, flavor));
        int64_t gpus_borrowable_by_others =
            cohort_nodes[kueue_get_root_cohort(config, queue)].total_borrowable_gpus -
            borrowable_gpus[i];
        add_gpus_saturating(&limits[i].max_lent_gpus,
                            MIN(get_lendable_quota(&node), gpus_borrowable_by_others));
    }
}

QueueGpuLimits *compute_queue_gpu_limits(const KueueConfig *config)
{
    QueueGpuLimits *limits = NEW(QueueGpuLimits, config->cluster_queues.count);
    g_autofree int64_t *gpus_by_flavor = sum_nominal_gpus_by_flavor(config);
    for (int32_t flavor = 0; flavor < config->flavors.count; flavor++)
        if (gpus_by_flavor[flavor] > 0)
            add_flavor_limits(config, flavor, limits);
    return limits;
}
