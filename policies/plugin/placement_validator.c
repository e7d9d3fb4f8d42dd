#include "policies/plugin/placement_validator.h"

#include "policies/plugin/host_queries.h"

#include <inttypes.h>

void placement_validator_init(PlacementValidator *validator, const Cluster *cluster)
{
    *validator = (PlacementValidator){.last_placement_ids = NEW(int64_t, cluster->nodes.count)};
}

void placement_validator_clear(PlacementValidator *validator)
{
    ARRAY_FREE(validator->allocation);
    g_free(validator->last_placement_ids);
}

/* Returns the error text, or nullptr if `node` may be in the same placement as `first_node`. */
static const char *find_topology_error(const Scenario *scenario, const Job *job, int32_t first_node,
                                       int32_t node)
{
    const Node *nodes = scenario->cluster.nodes.data;
    int32_t level = job_get_locality_level(scenario, job);
    if (nodes[node].zone != nodes[first_node].zone)
        return "the node is not in the same zone as the first node";
    if (job_get_locality_timeout(scenario, job) == NEVER &&
        nodes[node].switches[level] != nodes[first_node].switches[level])
        return "the job requires its nodes to share a switch";
    return nullptr;
}

/* A job with a node count has exactly one chunk on each node; a job with pods may have several. */
static bool matches_chunk_size(const Trace *trace, const Job *job, int32_t gpus)
{
    const JobAttributes *attributes = trace_get_attributes(trace, job);
    int32_t chunk_count = attributes->node_count ? attributes->node_count : attributes->pod_count;
    int32_t chunk_gpus = chunk_count ? job->gpus / chunk_count : 1;
    return attributes->node_count || !chunk_gpus ? gpus == chunk_gpus : gpus % chunk_gpus == 0;
}

/* Returns the error text, or nullptr if `node_allocation` fits on its node once
 * `current_allocation` is released. `current_allocation` is nullptr for a pending job. A running
 * job may remain on a node that is down, but may not grow there. */
static const char *find_capacity_error(const Engine *engine, const Allocation *current_allocation,
                                       NodeAllocation node_allocation)
{
    Resources allocated_resources = {};
    for (int32_t i = 0; current_allocation && i < current_allocation->count; i++)
        if (current_allocation->data[i].node == node_allocation.node)
            allocated_resources = current_allocation->data[i].resources;
    if (!engine_is_node_up(engine, node_allocation.node) &&
        (!current_allocation || node_allocation.resources.gpus > allocated_resources.gpus))
        return "the node is out of service";
    Resources available_resources = resources_add(
        engine_get_free_resources(engine, node_allocation.node), allocated_resources, 1);
    return resources_cover(available_resources, node_allocation.resources)
               ? nullptr
               : "the node has insufficient free resources";
}

/* Validates one node of a placement, and appends it to `validator->allocation`. */
static bool append_node(PlacementValidator *validator, ModuleInstance *instance, JobId job,
                        int32_t first_node, int32_t node, int32_t gpus)
{
    const Scenario *scenario = instance->scenario;
    const Job *job_spec = &scenario->trace.jobs.data[job];
    bool is_eligible;
    if (!host_is_node_eligible(instance, job, node, &is_eligible) ||
        !host_validate_gpus(instance, "csim_place", gpus, job_spec->gpus ? 1 : 0))
        return false;
    NodeAllocation node_allocation = {
        node, job_spec->gpus ? job_get_chunk_resources(scenario, job_spec, gpus, node)
                             : (Resources){.gpus = gpus}};
    const char *error_text = find_topology_error(scenario, job_spec, first_node, node);
    if (!error_text && validator->last_placement_ids[node] == validator->placement_id)
        error_text = "the node is listed twice";
    if (!error_text && !is_eligible)
        error_text = "the job is not eligible for the node";
    if (!error_text &&
        !matches_chunk_size(&scenario->trace, job_spec, node_allocation.resources.gpus))
        error_text = "the GPU count does not match the job's per-node or per-pod request";
    if (!error_text)
        error_text = find_capacity_error(instance->engine,
                                         engine_get_job_view(instance->engine, job).allocation,
                                         node_allocation);
    if (error_text)
        return report_module_error(instance, "csim_place: job %s cannot use %d GPUs on %s: %s",
                                   module_format_job_name(instance, job), gpus,
                                   scenario->cluster.nodes.data[node].name, error_text);
    validator->last_placement_ids[node] = validator->placement_id;
    ARRAY_PUSH(validator->allocation, node_allocation);
    return true;
}

static bool validate_total_gpus(ModuleInstance *instance, JobId job, int64_t total_gpus)
{
    const Job *job_spec = &instance->scenario->trace.jobs.data[job];
    int32_t min_gpus = job_get_min_gpus(instance->scenario, job_spec);
    bool is_below_minimum = total_gpus < min_gpus;
    return (!is_below_minimum && total_gpus <= job_spec->gpus) ||
           report_module_error(instance,
                               "csim_place: job %s was assigned %" PRId64 " GPUs, but its %s is %d",
                               module_format_job_name(instance, job), total_gpus,
                               is_below_minimum ? "minimum" : "maximum",
                               is_below_minimum ? min_gpus : job_spec->gpus);
}

const Allocation *validate_placement(PlacementValidator *validator, ModuleInstance *instance,
                                     JobId job, const int32_t *nodes, const int32_t *gpus,
                                     int32_t node_count)
{
    if (node_count < 1 || !nodes || !gpus) {
        report_module_error(instance, "csim_place: the node list for job %s is empty",
                            module_format_job_name(instance, job));
        return nullptr;
    }
    validator->allocation.count = 0;
    validator->placement_id++;
    int64_t total_gpus = 0;
    for (int32_t i = 0; i < node_count; i++) {
        if (!append_node(validator, instance, job, nodes[0], nodes[i], gpus[i]))
            return nullptr;
        total_gpus += gpus[i];
    }
    return validate_total_gpus(instance, job, total_gpus) ? &validator->allocation : nullptr;
}
