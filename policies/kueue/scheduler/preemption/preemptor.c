#include "policies/kueue/scheduler/preemption/preemptor.h"

#include "policies/kueue/scheduler/cache/dominant_resource_share.h"
#include "policies/kueue/scheduler/preemption/classical_preemption.h"
#include "policies/kueue/scheduler/preemption/fair_preemption.h"
#include "policies/kueue/scheduler/preemption/preemption_policy.h"
#include "policies/kueue/scheduler/preemption/target_cache.h"

struct KueuePreemptor {
    const PreemptionBounds *bounds;
    ClassicalPreemption *classical_preemption;
    FairPreemption *fair_preemption;
    TargetCache *target_cache;
    bool uses_fair_sharing, disable_optimizations;
};

KueuePreemptor *preemptor_new(const KueueConfig *config, const SchedulerCache *cache,
                              const PreemptionBounds *bounds)
{
    bool uses_fair_sharing = is_fair_sharing_enabled(&config->fair_sharing);
    KueuePreemptor *preemptor = g_new(KueuePreemptor, 1);
    *preemptor = (KueuePreemptor){.bounds = bounds,
                                  .classical_preemption = classical_preemption_new(cache),
                                  .fair_preemption = fair_preemption_new(config, cache),
                                  .target_cache = target_cache_new(cache, uses_fair_sharing),
                                  .uses_fair_sharing = uses_fair_sharing,
                                  .disable_optimizations = config->disable_optimizations};
    return preemptor;
}

void preemptor_free(KueuePreemptor *preemptor)
{
    classical_preemption_free(preemptor->classical_preemption);
    fair_preemption_free(preemptor->fair_preemption);
    target_cache_free(preemptor->target_cache);
    g_free(preemptor);
}

static bool may_have_targets(const PreemptionBounds *bounds, const PreemptionContext *context)
{
    const ClusterQueue *queue = context->queue;
    MinRequests net_requests = {.priority = context->workload_info->priority};
    const int64_t *preemptible_usage =
        get_preemptible_usage(queue, queue->spec->within_cluster_queue, net_requests.priority);
    FOR_EACH_RESOURCE (resource, context->requests.resources)
        net_requests.amounts[resource] = context->requests.amounts[resource] -
                                         (preemptible_usage ? preemptible_usage[resource] : 0);
    FOR_EACH_RESOURCE (resource, context->resources_needing_preemption) {
        ReclaimRequest request;
        preemption_bounds_init_request(bounds, queue, &net_requests, resource,
                                       context->requests.flavor_resources[resource], &request);
        if (!preemption_bounds_may_satisfy_request(bounds, queue, &request))
            return false;
    }
    return true;
}

static void search_for_targets(KueuePreemptor *preemptor, const PreemptionContext *context)
{
    if (preemptor->uses_fair_sharing)
        fair_preemption_find_targets(preemptor->fair_preemption, context);
    else
        classical_preemption_find_targets(preemptor->classical_preemption, context);
}

void preemptor_get_targets(KueuePreemptor *preemptor, const PreemptionContext *context)
{
    context->targets->count = 0;
    if (preemptor->disable_optimizations || context->has_simulated_usage) {
        search_for_targets(preemptor, context);
    } else if (!target_cache_lookup(preemptor->target_cache, context)) {
        if (may_have_targets(preemptor->bounds, context))
            search_for_targets(preemptor, context);
        target_cache_store(preemptor->target_cache, context->targets);
    }
}
