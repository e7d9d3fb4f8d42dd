#include "sim/model/placement_request.h"

int32_t allocation_count_gpus_on_node(const Allocation *allocation, int32_t node)
{
    FOR_EACH (entry, *allocation)
        if (entry->node == node)
            return entry->resources.gpus;
    return 0;
}

void allocation_add(Allocation *allocation, NodeAllocation delta)
{
    for (int32_t i = 0; i < allocation->count; i++) {
        if (allocation->data[i].node != delta.node)
            continue;
        allocation->data[i].resources =
            resources_add(allocation->data[i].resources, delta.resources, 1);
        if (!allocation->data[i].resources.gpus)
            ARRAY_REMOVE(*allocation, i);
        return;
    }
    ARRAY_PUSH(*allocation, delta);
}

int32_t placement_count_chunks(const PlacementRequest *request, Resources available)
{
    Resources chunk = request->chunk;
    if (!resources_cover(available, chunk))
        return 0;
    if (!request->may_share_nodes)
        return 1;
    int32_t chunk_count = available.gpus / chunk.gpus;
    if (chunk.millicpus)
        chunk_count = MIN(chunk_count, available.millicpus / chunk.millicpus);
    if (chunk.memory_mib)
        chunk_count = MIN(chunk_count, available.memory_mib / chunk.memory_mib);
    return chunk_count;
}

int32_t placement_get_min_nodes(const PlacementRequest *request, Resources node_size)
{
    int32_t chunks_per_node = placement_count_chunks(request, node_size);
    if (chunks_per_node == 0)
        return UNLIMITED;
    return (request->chunk_count + chunks_per_node - 1) / chunks_per_node +
           (request->remainder.gpus > 0);
}

/* Returns the part of `total` that corresponds to `gpus` of `job_gpus`, rounded up; or 0 if the
 * node does not constrain the resource. Saturates at `node_capacity` + 1, which does not fit. */
static int32_t prorate_resource(int64_t total, int32_t gpus, int32_t job_gpus,
                                int32_t node_capacity)
{
    if (!node_capacity || !total)
        return 0;
    __int128 amount = ((__int128)total * gpus + job_gpus - 1) / job_gpus;
    return (int32_t)MIN(amount, (__int128)node_capacity + 1);
}

static inline Resources make_chunk(const Job *job, const JobAttributes *attributes, int32_t gpus,
                                   Resources node_size)
{
    return (Resources){
        gpus, prorate_resource(attributes->millicpus, gpus, job->gpus, node_size.millicpus),
        prorate_resource(attributes->memory_mib, gpus, job->gpus, node_size.memory_mib)};
}

Resources job_get_chunk_resources(const Scenario *scenario, const Job *job, int32_t gpus,
                                  int32_t node)
{
    return make_chunk(job, trace_get_attributes(&scenario->trace, job), gpus,
                      cluster_get_node_size(&scenario->cluster, node));
}

/* Returns how many of the job's GPUs fit on one node together with their CPUs and memory. */
static int32_t get_max_gpus_per_node(const Job *job, const JobAttributes *attributes,
                                     Resources node_size)
{
    int64_t gpus = MIN(job->gpus, node_size.gpus);
    if (node_size.millicpus && attributes->millicpus)
        gpus = MIN(gpus, (int64_t)node_size.millicpus * job->gpus / attributes->millicpus);
    if (node_size.memory_mib && attributes->memory_mib)
        gpus = MIN(gpus, (int64_t)node_size.memory_mib * job->gpus / attributes->memory_mib);
    return (int32_t)gpus;
}

int32_t job_get_locality_level(const Scenario *scenario, const Job *job)
{
    int64_t job_value = trace_get_attributes(&scenario->trace, job)->locality;
    int64_t locality =
        job_value != LOCALITY_UNSET ? job_value : scenario->classes.data[job->job_class].locality;
    return locality == LOCALITY_ANY ? NONE : (int32_t)locality - LOCALITY_LEAF;
}

Millis job_get_locality_timeout(const Scenario *scenario, const Job *job)
{
    if (job_get_locality_level(scenario, job) == NONE)
        return 0;
    Millis job_value = trace_get_attributes(&scenario->trace, job)->locality_wait;
    return job_value != UNSET ? job_value : scenario->classes.data[job->job_class].locality_wait;
}

Millis job_get_protected_runtime(const Scenario *scenario, const Job *job)
{
    Millis job_value = trace_get_attributes(&scenario->trace, job)->protected_runtime;
    return job_value != UNSET ? job_value
                              : scenario->classes.data[job->job_class].protected_runtime;
}

Millis job_get_notice(const Scenario *scenario, const Job *job, Millis default_notice)
{
    Millis job_value = trace_get_attributes(&scenario->trace, job)->grace;
    Millis class_value = scenario->classes.data[job->job_class].notice;
    return job_value != UNSET ? job_value : class_value != UNSET ? class_value : default_notice;
}

static bool pool_matches_gpu_type(const Pool *pool, const char *gpu_type)
{
    return g_ascii_strcasecmp(pool->is_untyped ? pool->name : pool->gpu_type, gpu_type) == 0;
}

bool cluster_has_gpu_type(const Cluster *cluster, const char *gpu_type)
{
    FOR_EACH (pool, cluster->pools)
        if (pool_matches_gpu_type(pool, gpu_type))
            return true;
    return false;
}

bool pool_accepts_job_gpu_type(const Scenario *scenario, int32_t pool_index, const Job *job)
{
    int32_t gpu_type_label = trace_get_attributes(&scenario->trace, job)->gpu_type;
    if (gpu_type_label == NONE)
        return true;
    const char *gpu_type = scenario->trace.labels.strings.data[gpu_type_label];
    const Pool *pool = &scenario->cluster.pools.data[pool_index];
    return pool_matches_gpu_type(pool, gpu_type) ||
           (pool->is_untyped && !cluster_has_gpu_type(&scenario->cluster, gpu_type));
}

bool placement_request_init(const Scenario *scenario, const Job *job, int32_t zone,
                            PlacementRequest *request)
{
    const Zone *zone_spec = &scenario->cluster.zones.data[zone];
    const Pool *pool = &scenario->cluster.pools.data[zone_spec->pool];
    const JobAttributes *attributes = trace_get_attributes(&scenario->trace, job);

    if (!pool_accepts_job_gpu_type(scenario, zone_spec->pool, job))
        return false;
    int32_t specified_chunk_count =
        attributes->node_count ? attributes->node_count : attributes->pod_count;
    int32_t chunk_gpus = specified_chunk_count
                             ? job->gpus / specified_chunk_count
                             : get_max_gpus_per_node(job, attributes, pool->node_size);
    if (chunk_gpus == 0)
        return false;
    int32_t min_gpus = job_get_min_gpus(scenario, job);
    chunk_gpus = MIN(chunk_gpus, min_gpus);
    *request = (PlacementRequest){
        .gpus = min_gpus,
        .chunk_count = min_gpus / chunk_gpus,
        .chunk = make_chunk(job, attributes, chunk_gpus, pool->node_size),
        .remainder = make_chunk(job, attributes, min_gpus % chunk_gpus, pool->node_size),
        .may_share_nodes = !attributes->node_count && attributes->pod_count,
        .locality_level = job_get_locality_level(scenario, job),
    };
    request->requires_locality =
        request->locality_level != NONE && job_get_locality_timeout(scenario, job) == NEVER;
    return placement_get_min_nodes(request, pool->node_size) <=
           (request->requires_locality ? zone_spec->max_nodes_per_switch[request->locality_level]
                                       : zone_spec->nodes.count);
}

bool job_fits_empty_cluster(const Scenario *scenario, const Job *job)
{
    const Cluster *cluster = &scenario->cluster;
    bool requests_only_gpus =
        !job->attributes && job->gpus > 0 && job_get_locality_level(scenario, job) == NONE;
    PlacementRequest request;
    FOR_EACH (zone_index, scenario->teams.data[job->team].zones) {
        const Zone *zone = &cluster->zones.data[*zone_index];
        int64_t zone_gpus =
            (int64_t)zone->nodes.count * cluster->pools.data[zone->pool].node_size.gpus;
        if (requests_only_gpus ? job->gpus <= zone_gpus
                               : placement_request_init(scenario, job, *zone_index, &request))
            return true;
    }
    return false;
}

PlacementRequest placement_get_resize_step(const Scenario *scenario, const Job *job, int32_t zone)
{
    const JobAttributes *attributes = trace_get_attributes(&scenario->trace, job);
    int32_t specified_chunk_count =
        attributes->node_count ? attributes->node_count : attributes->pod_count;
    int32_t chunk_gpus = specified_chunk_count ? job->gpus / specified_chunk_count : 1;
    Resources node_size =
        scenario->cluster.pools.data[scenario->cluster.zones.data[zone].pool].node_size;
    return (PlacementRequest){.gpus = chunk_gpus,
                              .chunk_count = 1,
                              .chunk = make_chunk(job, attributes, chunk_gpus, node_size),
                              .may_share_nodes = !attributes->node_count,
                              .locality_level = job_get_locality_level(scenario, job)};
}

void placement_require_locality(PlacementRequest *request, const Cluster *cluster, int32_t zone)
{
    const Zone *zone_spec = &cluster->zones.data[zone];
    request->requires_locality =
        placement_get_min_nodes(request, cluster->pools.data[zone_spec->pool].node_size) <=
        zone_spec->max_nodes_per_switch[request->locality_level];
}
