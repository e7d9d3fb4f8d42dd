#include "policies/kubernetes/node_scoring.h"

#include "policies/kubernetes/node_filter.h"

#include <math.h>

constexpr int MAX_NODE_SCORE = 100;

/* The requests that the LeastAllocated strategy assumes for a pod that does not request the
 * resource. */
constexpr int DEFAULT_MILLICPU_REQUEST = 100;
constexpr int DEFAULT_MEMORY_MIB_REQUEST = 200;

/* One resource of a node, including the pod that is being scored. */
typedef struct {
    int64_t requested_amount;
    int64_t non_zero_requested_amount; /* a request of 0 counts as the default request */
    int64_t allocatable_amount;
} ResourceUtilization;

static int64_t compute_least_allocated_score(ResourceUtilization utilization)
{
    return MAX(utilization.allocatable_amount - utilization.non_zero_requested_amount, 0) *
           MAX_NODE_SCORE / utilization.allocatable_amount;
}

static int64_t compute_most_allocated_score(ResourceUtilization utilization)
{
    return utilization.requested_amount * MAX_NODE_SCORE / utilization.allocatable_amount;
}

static int64_t compute_balanced_allocation_score(ResourceUtilization cpu_utilization,
                                                 ResourceUtilization memory_utilization)
{
    double cpu_fraction =
        (double)cpu_utilization.requested_amount / (double)cpu_utilization.allocatable_amount;
    double memory_fraction =
        (double)memory_utilization.requested_amount / (double)memory_utilization.allocatable_amount;
    return (int64_t)((1 - fabs(cpu_fraction - memory_fraction) / 2) * MAX_NODE_SCORE);
}

/* A resource that the node does not limit is assumed to be requested in proportion to GPUs. */
static int64_t score_node(const KubeNodeCache *cache, int32_t node, Resources pod_requests,
                          ScoringStrategy strategy)
{
    const KubeNodeInfo *node_info = &cache->nodes[node];
    Resources allocatable_resources = cluster_get_node_size(cache->node_pool.cluster, node);
    Resources allocated_resources =
        resources_add(allocatable_resources, node_pool_get_free(&cache->node_pool, node), -1);
    Resources requested_resources = resources_add(allocated_resources, pod_requests, 1);
    ResourceUtilization gpu_utilization = {requested_resources.gpus, requested_resources.gpus,
                                           allocatable_resources.gpus};
    ResourceUtilization cpu_utilization = gpu_utilization, memory_utilization = gpu_utilization;
    if (allocatable_resources.millicpus) {
        int32_t zero_request_count = node_info->zero_cpu_pod_count + !pod_requests.millicpus;
        cpu_utilization = (ResourceUtilization){requested_resources.millicpus,
                                                requested_resources.millicpus +
                                                    zero_request_count * DEFAULT_MILLICPU_REQUEST,
                                                allocatable_resources.millicpus};
    }
    if (allocatable_resources.memory_mib) {
        int32_t zero_request_count = node_info->zero_memory_pod_count + !pod_requests.memory_mib;
        memory_utilization = (ResourceUtilization){
            requested_resources.memory_mib,
            requested_resources.memory_mib + zero_request_count * DEFAULT_MEMORY_MIB_REQUEST,
            allocatable_resources.memory_mib};
    }
    int64_t fit_score = strategy == MOST_ALLOCATED
                            ? compute_most_allocated_score(gpu_utilization)
                            : (compute_least_allocated_score(cpu_utilization) +
                               compute_least_allocated_score(memory_utilization)) /
                                  2;
    bool is_best_effort = allocatable_resources.millicpus && allocatable_resources.memory_mib &&
                          !pod_requests.millicpus && !pod_requests.memory_mib;
    return fit_score + (is_best_effort ? 0
                                       : compute_balanced_allocation_score(cpu_utilization,
                                                                           memory_utilization));
}

typedef struct {
    int32_t node;
    int64_t score;
} NodeScore;

/* Updates `best_node_score` with the feasible nodes of the bucket `bucket_index`. If the zone's
 * buckets are exact, all nodes of a bucket have the same score, so the search stops at the first
 * feasible node and returns true. */
static bool score_bucket(const KubeNodeCache *cache, const Pod *pod, ScoringStrategy strategy,
                         const ZoneRequest *zone_request, int32_t bucket_index,
                         NodeScore *best_node_score)
{
    const Capacity *capacity = &cache->node_pool.zones[zone_request->zone];
    const uint64_t *words = capacity_get_bucket_nodes(capacity, bucket_index);
    for (int32_t word_index = 0;
         capacity->bucket_sizes[bucket_index] && word_index < capacity->word_count; word_index++) {
        for (uint64_t bits = words[word_index]; bits; bits &= bits - 1) {
            int32_t node = capacity->zone->nodes.data[word_index * 64 + __builtin_ctzll(bits)];
            if (!node_filter_passes_in_zone(cache, pod, zone_request, node, FILTER_WITH_ALL_PODS))
                continue;
            int64_t score = score_node(cache, node, pod_get_requests(pod, zone_request), strategy);
            if (score > best_node_score->score ||
                (score == best_node_score->score && node < best_node_score->node))
                *best_node_score = (NodeScore){node, score};
            if (capacity->buckets_are_exact)
                return true;
        }
    }
    return false;
}

int32_t node_scoring_select_node(const KubeNodeCache *cache, const Pod *pod,
                                 ScoringStrategy strategy)
{
    NodeScore best_node_score = {NONE, -1};
    FOR_EACH (zone_request, pod->job->admission_class->request->zones) {
        if (!kube_job_find_zone_request(pod->job, zone_request->zone))
            continue;
        const Capacity *capacity = &cache->node_pool.zones[zone_request->zone];
        int32_t min_bucket_index = capacity_get_bucket(capacity, pod->requests.gpus);
        /* Exact buckets are visited by descending score, so the first feasible node has the highest
         * score. */
        for (int32_t i = 0; min_bucket_index + i <= capacity->last_bucket; i++) {
            int32_t bucket_index =
                strategy == MOST_ALLOCATED ? min_bucket_index + i : capacity->last_bucket - i;
            if (score_bucket(cache, pod, strategy, zone_request, bucket_index, &best_node_score))
                break;
        }
    }
    return best_node_score.node;
}
