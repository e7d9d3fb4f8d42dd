#include "policies/kueue/scheduler/pods/pod_placer.h"

#include "policies/common/domains.h"
#include "policies/common/node_pool.h"

struct PodPlacer {
    const KueueConfig *config;
    const Scenario *scenario;
    const Engine *engine;
    SchedulerCache *cache;
    NodePool node_pool;
};

PodPlacer *pod_placer_new(const KueueConfig *config, const Scenario *scenario, const Engine *engine,
                          SchedulerCache *cache)
{
    PodPlacer *placer = g_new(PodPlacer, 1);
    *placer = (PodPlacer){config, scenario, engine, .cache = cache};
    node_pool_init(&placer->node_pool, &scenario->cluster);
    return placer;
}

void pod_placer_free(PodPlacer *placer)
{
    node_pool_clear(&placer->node_pool);
    g_free(placer);
}

void pod_placer_set_node_up(PodPlacer *placer, int32_t node, bool is_up)
{
    node_pool_set_node_up(&placer->node_pool, node, is_up);
}

bool pod_placer_update_usage(PodPlacer *placer, const AdmittedWorkload *workload,
                             const Allocation *allocation, int32_t sign)
{
    bool uses_tas = scheduler_cache_uses_tas(placer->cache);
    if (placer->config->is_quota_only && !uses_tas)
        return false;
    FOR_EACH (node_allocation, *allocation)
        node_pool_add_free(&placer->node_pool, node_allocation->node, node_allocation->resources,
                           -sign);
    if (uses_tas && !workload->admission.topology.count)
        scheduler_cache_update_non_tas_usage(placer->cache, allocation, sign);
    return allocation->count > 0;
}

static bool apply_topology_assignment(const PodPlacer *placer, const AdmittedWorkload *workload,
                                      Allocation *allocation)
{
    const int64_t *requests = workload->pod_set.requests;
    FOR_EACH (node_assignment, workload->admission.topology) {
        int32_t node = node_assignment->node->index;
        Resources node_size = cluster_get_node_size(&placer->scenario->cluster, node);
        int64_t millicpus = requests[KUEUE_CPU] * node_assignment->pod_count;
        int64_t memory_mib = requests[KUEUE_MEMORY] * node_assignment->pod_count >> 20;
        Resources resources = {(int32_t)requests[KUEUE_GPU] * node_assignment->pod_count,
                               (int32_t)MIN(millicpus, node_size.millicpus),
                               (int32_t)MIN(memory_mib, node_size.memory_mib)};
        if (node_assignment->node->is_down ||
            !resources_cover(node_pool_get_free(&placer->node_pool, node), resources))
            return false;
        ARRAY_PUSH(*allocation, ((NodeAllocation){node, resources}));
    }
    return true;
}

/* If the scenario specifies no cluster, a job runs on the first node of its GPU flavor without a
 * capacity check. Kueue counts the quota of a cycle's targets as free for later entries, and so may
 * admit more than the total quota until the targets terminate; the excess jobs also run. */
static bool place_pods_without_cluster(const PodPlacer *placer, const AdmittedWorkload *workload,
                                       int32_t gpus, Allocation *allocation)
{
    const KueueFlavor *flavor = workload->admission.flavors[KUEUE_GPU]->spec;
    int32_t zone = flavor->zones.count ? flavor->zones.data[0] : 0;
    int32_t node = placer->scenario->cluster.zones.data[zone].nodes.data[0];
    ARRAY_PUSH(*allocation, ((NodeAllocation){node, {.gpus = gpus}}));
    return engine_is_node_up(placer->engine, node);
}

static bool do_flavors_allow_zone(const WorkloadAdmission *admission, int32_t zone)
{
    FOR_EACH_RESOURCE (resource, admission->usage.resources) {
        const IndexArray *allowed_zones = &admission->flavors[resource]->spec->zones;
        bool is_allowed = !allowed_zones->count;
        FOR_EACH (allowed_zone, *allowed_zones)
            is_allowed |= *allowed_zone == zone;
        if (!is_allowed)
            return false;
    }
    return true;
}

/* Packs the pods on the fullest nodes of the first zone in which they fit. */
static PodPlacementResult place_pods_in_zones(PodPlacer *placer, const AdmittedWorkload *workload,
                                              const Job *job, Allocation *allocation)
{
    PodPlacementResult result = PODS_NEVER_FIT;
    FOR_EACH (zone, placer->scenario->teams.data[job->team].zones) {
        Capacity *capacity = &placer->node_pool.zones[*zone];
        PlacementRequest request;
        if (!do_flavors_allow_zone(&workload->admission, *zone) ||
            !placement_request_init(placer->scenario, job, *zone, &request))
            continue;
        if (!capacity_fits(capacity, &request)) {
            bool is_fragmented = result == PODS_FRAGMENTED || capacity->free_gpus >= job->gpus;
            result = is_fragmented ? PODS_FRAGMENTED : PODS_LACK_CAPACITY;
            continue;
        }
        /* Without TAS, a locality that is only preferred has no effect. */
        TopologyDomain domain =
            request.requires_locality ? select_topology_domain(capacity, &request) : WHOLE_ZONE;
        capacity_pack(capacity, &request, domain, allocation);
        node_pool_map_to_cluster(&placer->node_pool, *zone, allocation, allocation);
        return PODS_PLACED;
    }
    return result;
}

PodPlacementResult pod_placer_find_nodes(PodPlacer *placer, const AdmittedWorkload *workload,
                                         Allocation *allocation)
{
    const Job *job = &placer->scenario->trace.jobs.data[workload->job];
    bool is_placed;
    if (workload->admission.topology.count || !job->gpus)
        is_placed = apply_topology_assignment(placer, workload, allocation);
    else if (placer->config->is_quota_only)
        is_placed = place_pods_without_cluster(placer, workload, job->gpus, allocation);
    else
        return place_pods_in_zones(placer, workload, job, allocation);
    return is_placed ? PODS_PLACED : PODS_LACK_CAPACITY;
}
