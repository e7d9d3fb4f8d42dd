#include "policies/kueue/scheduler/preemption/target_cache.h"

#include "policies/kueue/scheduler/cache/dominant_resource_share.h"
#include "policies/kueue/scheduler/preemption/preemption_policy.h"
#include "sim/util/hash.h"

constexpr int TARGET_CACHE_SIZE = 64;

/* All inputs of a cacheable search. It is hashed as bytes, so it has no padding. */
typedef struct {
    int64_t cache_version;
    uint64_t share_sort_key; /* including the requests; 0 if they are within nominal quota */
    int64_t amounts[KUEUE_RESOURCE_COUNT];
    int32_t flavor_resources[KUEUE_RESOURCE_COUNT];
    int32_t cohort_index, reclaim_policy, priority;
    ResourceSet resources_needing_preemption;
} TargetCacheKey;

typedef struct {
    TargetCacheKey key;
    PreemptionTargets targets;
} TargetCacheEntry;

struct TargetCache {
    const SchedulerCache *scheduler_cache;
    bool uses_fair_sharing;
    TargetCacheEntry *entry_to_fill; /* after a miss; nullptr if the search is not cacheable */
    TargetCacheEntry entries[TARGET_CACHE_SIZE]; /* direct-mapped */
};

TargetCache *target_cache_new(const SchedulerCache *scheduler_cache, bool uses_fair_sharing)
{
    TargetCache *cache = g_new(TargetCache, 1);
    *cache = (TargetCache){scheduler_cache, .uses_fair_sharing = uses_fair_sharing};
    return cache;
}

void target_cache_free(TargetCache *cache)
{
    for (int i = 0; i < TARGET_CACHE_SIZE; i++)
        ARRAY_FREE(cache->entries[i].targets);
    g_free(cache);
}

/* Returns false if the search also depends on the identity of the preemptor's ClusterQueue: on its
 * own workloads, on its lending or borrowing limit, or on its being a possible target of another
 * queue's search with the same key. */
static bool make_cache_key(const TargetCache *cache, const PreemptionContext *context,
                           TargetCacheKey *key)
{
    const ClusterQueue *queue = context->queue;
    const FlavorResourceQuantities *requests = &context->requests;
    ResourceNode *node = queue->node;
    KueuePreemptionPolicy policy = queue->spec->reclaim_within_cohort;
    if (context->tas_snapshot || !node->parent ||
        may_preempt_within_queue(queue, context->workload_info->priority))
        return false;
    *key = (TargetCacheKey){
        .cache_version = scheduler_cache_get_version(cache->scheduler_cache, queue->domain_index),
        .cohort_index = node->parent->index,
        .reclaim_policy = policy,
        .priority = policy == KUEUE_PREEMPT_ANY ? 0 : context->workload_info->priority,
        .resources_needing_preemption = context->resources_needing_preemption};
    ResourceSet borrowed_resources = 0;
    FOR_EACH_RESOURCE (resource, requests->resources) {
        const ResourceQuota *quota = &node->quotas[requests->flavor_resources[resource]];
        int64_t excess = resource_quota_get_excess(quota) + requests->amounts[resource];
        if (quota->local_quota || excess > (cache->uses_fair_sharing ? quota->borrowing_limit : 0))
            return false;
        key->flavor_resources[resource] = requests->flavor_resources[resource];
        key->amounts[resource] = requests->amounts[resource];
        borrowed_resources |= (ResourceSet)(excess > 0) << resource;
    }
    if (borrowed_resources & context->resources_needing_preemption)
        key->share_sort_key =
            get_share_sort_key(simulate_dominant_resource_share(node, node, requests, 1).value);
    return !preemption_is_node_borrowing(context, node) ||
           key->share_sort_key > get_share_sort_key(get_dominant_resource_share(node));
}

static void copy_targets(PreemptionTargets *destination, const PreemptionTargets *source)
{
    destination->count = 0;
    FOR_EACH (target, *source)
        ARRAY_PUSH(*destination, *target);
}

bool target_cache_lookup(TargetCache *cache, const PreemptionContext *context)
{
    TargetCacheKey key;
    cache->entry_to_fill = nullptr;
    if (!make_cache_key(cache, context, &key))
        return false;
    TargetCacheEntry *entry = &cache->entries[hash_words(&key, sizeof key) % TARGET_CACHE_SIZE];
    if (memcmp(&entry->key, &key, sizeof key) == 0) {
        copy_targets(context->targets, &entry->targets);
        return true;
    }
    entry->key = key;
    cache->entry_to_fill = entry;
    return false;
}

void target_cache_store(TargetCache *cache, const PreemptionTargets *targets)
{
    if (cache->entry_to_fill)
        copy_targets(&cache->entry_to_fill->targets, targets);
}
