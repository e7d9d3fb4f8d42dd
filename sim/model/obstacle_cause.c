#include "sim/model/obstacle_cause.h"

#include "sim/model/limits.h"
#include "sim/model/placement_request.h"

/* The conditions for a job to fit an empty zone, in the order in which they are tested. */
typedef enum {
    ZONE_LACKS_GPU_TYPE,
    ZONE_LACKS_GPUS_PER_NODE,
    ZONE_LACKS_CPUS_PER_NODE,
    ZONE_LACKS_MEMORY_PER_NODE,
    ZONE_LACKS_NODES,
    ZONE_LACKS_LOCALITY,
} ZoneCondition;

typedef struct {
    ZoneCondition condition;                   /* the first condition that fails */
    double requested_amount, available_amount; /* GPUs, CPUs, GiB or nodes, by `condition` */
    int32_t chunk_gpus;
} ZoneMismatch;

static char *format_gpu_amount(int32_t gpus)
{
    return g_strdup_printf("%d GPU%s", gpus, gpus == 1 ? "" : "s");
}

/* `job` must not fit the zone. */
static ZoneMismatch find_zone_mismatch(const Scenario *scenario, const Job *job, int32_t zone_index)
{
    const Zone *zone = &scenario->cluster.zones.data[zone_index];
    const JobAttributes *attributes = trace_get_attributes(&scenario->trace, job);
    Resources node_size = scenario->cluster.pools.data[zone->pool].node_size;
    if (!node_size.gpus || !pool_accepts_job_gpu_type(scenario, zone->pool, job))
        return (ZoneMismatch){.condition = ZONE_LACKS_GPU_TYPE};

    int32_t chunk_count = attributes->node_count ? attributes->node_count : attributes->pod_count;
    int32_t min_chunk_gpus = chunk_count ? job->gpus / chunk_count : 1;
    double chunk_fraction = (double)min_chunk_gpus / job->gpus;
    double millicpus = (double)attributes->millicpus * chunk_fraction;
    double memory_mib = (double)attributes->memory_mib * chunk_fraction;
    if (min_chunk_gpus > node_size.gpus)
        return (ZoneMismatch){ZONE_LACKS_GPUS_PER_NODE, min_chunk_gpus, node_size.gpus,
                              min_chunk_gpus};
    if (node_size.millicpus && millicpus > node_size.millicpus)
        return (ZoneMismatch){ZONE_LACKS_CPUS_PER_NODE, millicpus / 1000,
                              node_size.millicpus / 1000.0, min_chunk_gpus};
    if (node_size.memory_mib && memory_mib > node_size.memory_mib)
        return (ZoneMismatch){ZONE_LACKS_MEMORY_PER_NODE, memory_mib / 1024,
                              node_size.memory_mib / 1024.0, min_chunk_gpus};

    PlacementRequest request = {};
    placement_request_init(scenario, job, zone_index, &request);
    int32_t node_count = placement_get_min_nodes(&request, node_size);
    if (node_count > zone->nodes.count)
        return (ZoneMismatch){ZONE_LACKS_NODES, node_count, zone->nodes.count, request.chunk.gpus};
    return (ZoneMismatch){ZONE_LACKS_LOCALITY, node_count,
                          zone->max_nodes_per_switch[request.locality_level], request.chunk.gpus};
}

/* Returns the mismatch of the team's zone that is closest to fitting `job`. */
static ZoneMismatch find_closest_mismatch(const Scenario *scenario, const Job *job)
{
    ZoneMismatch closest_mismatch = {};
    FOR_EACH (zone, scenario->teams.data[job->team].zones) {
        ZoneMismatch mismatch = find_zone_mismatch(scenario, job, *zone);
        if (mismatch.condition > closest_mismatch.condition ||
            (mismatch.condition == closest_mismatch.condition &&
             mismatch.requested_amount - mismatch.available_amount <
                 closest_mismatch.requested_amount - closest_mismatch.available_amount))
            closest_mismatch = mismatch;
    }
    return closest_mismatch;
}

/* `scope` names the cluster or the team. */
static char *describe_missing_gpu_type(const Scenario *scenario, const Job *job, const char *scope)
{
    const Cluster *cluster = &scenario->cluster;
    g_auto(StringTable) gpu_types = {};
    FOR_EACH (zone, scenario->teams.data[job->team].zones) {
        const Pool *pool = &cluster->pools.data[cluster->zones.data[*zone].pool];
        if (pool->node_size.gpus)
            string_table_intern(&gpu_types, pool->is_untyped ? pool->name : pool->gpu_type);
    }
    if (!gpu_types.strings.count)
        return g_strdup_printf("requests GPUs, but %s has no node with GPUs", scope);
    int32_t gpu_type_label = trace_get_attributes(&scenario->trace, job)->gpu_type;
    GString *text = g_string_new(nullptr);
    g_string_printf(text, "requests GPU type %s, but %s has only ",
                    scenario->trace.labels.strings.data[gpu_type_label], scope);
    for (int32_t i = 0; i < gpu_types.strings.count; i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "", gpu_types.strings.data[i]);
    return g_string_free(text, FALSE);
}

char *describe_node_obstacle(const Scenario *scenario, const Job *job)
{
    const Team *team = &scenario->teams.data[job->team];
    g_autofree char *scope = team->zones.count == scenario->cluster.zones.count
                                 ? g_strdup("the cluster")
                                 : g_strdup_printf("team '%s'", team->name);
    ZoneMismatch mismatch = find_closest_mismatch(scenario, job);
    g_autofree char *chunk_text = format_gpu_amount(mismatch.chunk_gpus);
    switch (mismatch.condition) {
    case ZONE_LACKS_GPU_TYPE:
        return describe_missing_gpu_type(scenario, job, scope);
    case ZONE_LACKS_GPUS_PER_NODE:
        return g_strdup_printf("requests %s on one node, but %s has at most %g per node",
                               chunk_text, scope, mismatch.available_amount);
    case ZONE_LACKS_CPUS_PER_NODE:
    case ZONE_LACKS_MEMORY_PER_NODE:
        return g_strdup_printf("requests %.10g %s for %s, but %s has at most %.10g per node",
                               mismatch.requested_amount,
                               mismatch.condition == ZONE_LACKS_CPUS_PER_NODE ? "CPUs"
                                                                              : "GiB of memory",
                               chunk_text, scope, mismatch.available_amount);
    case ZONE_LACKS_NODES: {
        const JobAttributes *attributes = trace_get_attributes(&scenario->trace, job);
        return g_strdup_printf(
            "needs %.0f nodes for %d GPUs%s, but %s has %s%.0f%s", mismatch.requested_amount,
            job_get_min_gpus(scenario, job),
            attributes->millicpus || attributes->memory_mib ? " with their CPUs and memory" : "",
            scope, team->zones.count > 1 ? "at most " : "", mismatch.available_amount,
            team->zones.count > 1 ? " with the same pool, owner and network" : "");
    }
    case ZONE_LACKS_LOCALITY:
        return g_strdup_printf(
            "requires %.0f nodes under one %s switch, but %s has at most %.0f",
            mismatch.requested_amount,
            LOCALITY_NAMES[LOCALITY_LEAF + job_get_locality_level(scenario, job)], scope,
            mismatch.available_amount);
    }
    g_assert_not_reached();
}

static char *describe_ceiling_obstacle(const Scenario *scenario, const Job *job)
{
    const Team *job_team = &scenario->teams.data[job->team];
    const char *owner_kind = "user", *owner_name = scenario->trace.users.strings.data[job->user];
    double min_ceiling = team_get_user_limits(job_team, job->user).ceiling;
    double class_ceiling = class_get_max_limit(scenario, job->job_class, LIMIT_CEILING);
    if (class_ceiling <= min_ceiling) {
        min_ceiling = class_ceiling;
        owner_kind = "class";
        owner_name = scenario->classes.data[job->job_class].name;
    }
    FOR_EACH_TEAM_TO_ROOT (team, scenario, job->team) {
        double team_ceiling = team_get_max_limit(scenario, team, LIMIT_CEILING);
        if (team_ceiling < min_ceiling) {
            min_ceiling = team_ceiling;
            owner_kind = "team";
            owner_name = scenario->teams.data[team].name;
        }
    }
    g_autofree char *gpus_text = format_gpu_amount(job->gpus);
    return g_strdup_printf("requests %s, but the ceiling of %s '%s' is %.0f", gpus_text, owner_kind,
                           owner_name, min_ceiling);
}

char *describe_obstacle_cause(const Scenario *scenario, const Record *record, JobId id)
{
    const Job *job = &scenario->trace.jobs.data[id];
    const JobResult *result = &record->job_results[id];
    if (result->obstacle == OBSTACLE_CEILING)
        return describe_ceiling_obstacle(scenario, job);
    if (job->gpus && !job_fits_empty_cluster(scenario, job) &&
        (result->obstacle == OBSTACLE_NODES || !result->has_policy_cause))
        return describe_node_obstacle(scenario, job);
    if (result->has_policy_cause)
        return g_strdup(record->obstacle_causes.strings.data[result->policy_cause]);
    if (result->obstacle == OBSTACLE_NODES)
        return g_strdup("does not fit the nodes that the policy lets it use");
    g_autofree char *gpus_text = format_gpu_amount(job->gpus);
    return g_strdup_printf("requests %s, more than the policy can ever allocate to team '%s'",
                           gpus_text, scenario->teams.data[job->team].name);
}
