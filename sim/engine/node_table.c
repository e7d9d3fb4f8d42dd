#include "sim/engine/node_table.h"

void node_table_init(NodeTable *nodes, RunState *run)
{
    const Cluster *cluster = &run->scenario->cluster;
    *nodes = (NodeTable){.run = run,
                         .statuses = g_new0(NodeStatus, cluster->nodes.count),
                         .idle_gpus = cluster->gpus};
    for (int32_t node = 0; node < cluster->nodes.count; node++)
        nodes->statuses[node].free_resources = cluster_get_node_size(cluster, node);
}

void node_table_clear(NodeTable *nodes)
{
    g_free(nodes->statuses);
}

void node_table_allocate(NodeTable *nodes, const Allocation *allocation, int32_t sign)
{
    FOR_EACH (entry, *allocation) {
        NodeStatus *status = &nodes->statuses[entry->node];
        status->free_resources = resources_add(status->free_resources, entry->resources, -sign);
        *(status->outage_count ? &nodes->unavailable_gpus : &nodes->idle_gpus) -=
            sign * entry->resources.gpus;
    }
}

static void change_outage_count(NodeTable *nodes, int32_t node, int32_t delta)
{
    NodeStatus *status = &nodes->statuses[node];
    bool was_up = node_table_is_up(nodes, node);
    status->outage_count += delta;
    if (was_up == node_table_is_up(nodes, node))
        return;
    int32_t lost_gpus = was_up ? status->free_resources.gpus : -status->free_resources.gpus;
    nodes->idle_gpus -= lost_gpus;
    nodes->unavailable_gpus += lost_gpus;
    nodes->run->ops->on_node_changed(nodes->run->scheduler, node, !was_up);
}

void node_table_disable_unjoined(NodeTable *nodes)
{
    const Cluster *cluster = &nodes->run->scenario->cluster;
    for (int32_t node = 0; node < cluster->nodes.count; node++)
        if (cluster->nodes.data[node].join_time) {
            nodes->unjoined_gpus += nodes->statuses[node].free_resources.gpus;
            change_outage_count(nodes, node, 1);
        }
}

static void record_outage(RunState *run, int32_t node, const NodeTransition *transition)
{
    Millis end_time = transition->duration == NEVER ? UNSET : run->now + transition->duration;
    Outage outage = {run->now, end_time, node, transition->kind};
    if (!ARRAY_TRY_PUSH(run->record->outages, outage))
        run_state_fail_out_of_memory(run);
}

void node_table_apply_transition(NodeTable *nodes, const NodeTransition *transition)
{
    FOR_EACH (node, *transition->nodes) {
        if (transition->type == TRANSITION_JOIN)
            nodes->unjoined_gpus -= nodes->statuses[*node].free_resources.gpus;
        change_outage_count(nodes, *node, transition->type == TRANSITION_OUTAGE_START ? 1 : -1);
        if (transition->type == TRANSITION_OUTAGE_START)
            record_outage(nodes->run, *node, transition);
    }
}
