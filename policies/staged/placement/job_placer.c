#include "policies/staged/placement/job_placer.h"

#include "policies/common/domains.h"

struct JobPlacer {
    const PlacementStage *stage;
    ModuleInstance *plugin; /* or nullptr */

    /* Scratch for the plugin. */
    IndexArray feasible_nodes;       /* cluster indices */
    Allocation subtracted_resources; /* from the capacity, for the chunks that are already placed */
};

JobPlacer *job_placer_new(const PlacementStage *stage, PluginStages *plugin_stages)
{
    JobPlacer *self = g_new0(JobPlacer, 1);
    self->stage = stage;
    if (stage->module.plugin)
        self->plugin = plugin_stages_get_instance(plugin_stages, STAGE_PLACEMENT);
    return self;
}

void job_placer_free(JobPlacer *self)
{
    ARRAY_FREE(self->feasible_nodes);
    ARRAY_FREE(self->subtracted_resources);
    g_free(self);
}

/* Lists the nodes of `domain` on which `chunk` fits. If `selects_switch` is true, they may be under
 * any switch of `domain.level` under which all of `request` fits. */
static void list_feasible_nodes(IndexArray *result, const Capacity *free_capacity,
                                const PlacementRequest *request, Resources chunk,
                                TopologyDomain domain, bool selects_switch)
{
    const FitCounts *switches =
        selects_switch ? capacity_count_fits_by_switch(free_capacity, request, domain.level)
                       : nullptr;
    result->count = 0;
    ARRAY_RESERVE(*result, free_capacity->node_count);
    /* Skips the nodes in bucket 0, which are full and usually the majority. */
    const uint64_t *full_nodes = capacity_get_bucket_nodes(free_capacity, 0);
    for (int32_t word_index = 0; word_index < free_capacity->word_count; word_index++) {
        for (uint64_t bits = ~full_nodes[word_index]; bits; bits &= bits - 1) {
            int32_t node = word_index * 64 + __builtin_ctzll(bits);
            if (node >= free_capacity->node_count)
                break;
            if (resources_cover(free_capacity->free_resources[node], chunk) &&
                (switches
                     ? fit_count_suffices(
                           switches->data[capacity_get_switch(free_capacity, node, domain.level)],
                           request)
                     : capacity_is_in_domain(free_capacity, node, domain)))
                result->data[result->count++] = free_capacity->zone->nodes.data[node];
        }
    }
}

/* Returns an element of `self->feasible_nodes`. */
static int32_t query_node(JobPlacer *self, JobId job, int32_t chunk_index)
{
    ModuleCall call = {CALL_CHOOSE, job, .integer = chunk_index, .nodes = &self->feasible_nodes};
    module_instance_call(self->plugin, &call);
    int32_t selected_node = (int32_t)call.integer;
    FOR_EACH (node, self->feasible_nodes)
        if (*node == selected_node)
            return selected_node;
    report_module_error(self->plugin,
                        ".choose returned node %d for job %s, which is not a candidate node",
                        selected_node, module_format_job_name(self->plugin, job));
    return self->feasible_nodes.data[0];
}

/* The default cost is the cluster index `first_node`, so that the lowest node is selected. */
static int32_t query_pool_cost(ModuleInstance *plugin, JobId job, int32_t first_node)
{
    ModuleCall call = {CALL_POOL_COST, job, .integer = first_node};
    if (plugin->descriptor->pool_cost)
        module_instance_call(plugin, &call);
    return (int32_t)call.integer;
}

static int64_t select_nodes_with_plugin(JobPlacer *self, JobId job, Capacity *free_capacity,
                                        const PlacementRequest *request, Allocation *nodes)
{
    self->plugin->placement_capacity = free_capacity;
    nodes->count = self->subtracted_resources.count = 0;
    TopologyDomain domain = select_topology_domain(free_capacity, request);
    for (int32_t i = 0; i < request->chunk_count + (request->remainder.gpus > 0); i++) {
        Resources chunk = i < request->chunk_count ? request->chunk : request->remainder;
        /* For a job with a locality, the node of the first chunk determines the switch. */
        bool selects_switch = i == 0 && domain.level != NONE;
        list_feasible_nodes(&self->feasible_nodes, free_capacity, request, chunk, domain,
                            selects_switch);
        int32_t node = cluster_get_index_in_zone(free_capacity->cluster, query_node(self, job, i));
        if (selects_switch)
            domain.switch_index = capacity_get_switch(free_capacity, node, domain.level);
        allocation_add(nodes, (NodeAllocation){node, chunk});
        Resources remaining_resources =
            request->may_share_nodes ? resources_add(free_capacity->free_resources[node], chunk, -1)
                                     : (Resources){};
        capacity_clamp_node(free_capacity, node, remaining_resources, &self->subtracted_resources);
    }
    capacity_add(free_capacity, &self->subtracted_resources, 1);
    int32_t cost =
        query_pool_cost(self->plugin, job, free_capacity->zone->nodes.data[nodes->data[0].node]);
    self->plugin->placement_capacity = nullptr;
    return cost;
}

int64_t job_placer_select_nodes(JobPlacer *self, JobId job, Capacity *free_capacity,
                                const PlacementRequest *request, Allocation *nodes)
{
    return self->plugin ? select_nodes_with_plugin(self, job, free_capacity, request, nodes)
                        : self->stage->place_job(free_capacity, request, nodes);
}
