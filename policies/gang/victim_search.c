#include "policies/gang/victim_search.h"

#include "policies/common/domains.h"

typedef struct {
    int32_t index;           /* in QueueTree.queues */
    int32_t unvisited_count; /* the length of the prefix of its PreemptibleList not yet visited */
} VictimQueue;

/* A node under the preemptor's tentative placement. */
typedef struct {
    bool hosts_preemptor;
    Resources slack; /* free after placing the preemptor; valid only if `hosts_preemptor` */
} NodeSlack;

struct GangVictimSearch {
    const VictimFilter *filter;
    QueueTree *tree;
    GangResources *resources;

    /* The state of one search. */
    GangPreemptor preemptor;
    bool exceeds_limits; /* before any eviction */
    ARRAY(VictimQueue) victim_queues;
    GangAllocations statement; /* the tentative evictions, which the future view reflects */
    GangAllocations victims;   /* the elements of `statement` that were not reprieved */
    Allocation placement;
    NodeSlack *nodes; /* by cluster index */
};

GangVictimSearch *gang_victim_search_new(const VictimFilter *filter, GangResources *resources)
{
    GangVictimSearch *search = g_new(GangVictimSearch, 1);
    *search = (GangVictimSearch){.filter = filter,
                                 .tree = filter->tree,
                                 .resources = resources,
                                 .nodes = g_new0(NodeSlack, resources->idle.cluster->nodes.count)};
    return search;
}

void gang_victim_search_free(GangVictimSearch *search)
{
    ARRAY_FREE(search->victim_queues);
    ARRAY_FREE(search->statement);
    ARRAY_FREE(search->victims);
    ARRAY_FREE(search->placement);
    g_free(search->nodes);
    g_free(search);
}

/* Eviction order */

static void add_victim_queue(GangVictimSearch *search, int32_t index)
{
    VictimQueue queue = {index, search->tree->queues[index].preemptible.allocations.count};
    ARRAY_PUSH(search->victim_queues, queue);
}

static void collect_victim_queues(GangVictimSearch *search)
{
    const EquivalenceClass *pending_class = search->preemptor.pending_class;
    search->victim_queues.count = 0;
    if (search->preemptor.action == GANG_ACTION_PREEMPT) {
        add_victim_queue(search, get_class_team(pending_class));
        return;
    }
    for (int32_t team = 0; team < search->tree->root; team++)
        if (victim_filter_get_excess_gpus(search->filter, pending_class, team) > 0)
            add_victim_queue(search, team);
}

/* A queue that still exceeds its fair share is first, then the lower priority, and then the higher
 * ratio of usage to fair share. The usage excludes the tentative evictions. */
static bool is_reclaimed_earlier(const GangVictimSearch *search, int32_t a, int32_t b)
{
    queue_tree_ascend_to_siblings(search->tree, &a, &b);
    const GangQueue *a_queue = &search->tree->queues[a], *b_queue = &search->tree->queues[b];
    const TeamLimitUsage *usage = search->resources->future_usage.teams;
    double a_gpus = (double)usage[a].gpus, b_gpus = (double)usage[b].gpus;
    if ((a_gpus > a_queue->fair_share) != (b_gpus > b_queue->fair_share))
        return a_gpus > a_queue->fair_share;
    if (a_queue->config.priority != b_queue->config.priority)
        return a_queue->config.priority < b_queue->config.priority;
    return a_gpus * b_queue->fair_share >= b_gpus * a_queue->fair_share;
}

/* Returns the next eligible allocation, or nullptr. */
static GangAllocation *pop_potential_victim(GangVictimSearch *search)
{
    const GangQueue *queues = search->tree->queues;
    VictimQueue *best_queue = nullptr;
    FOR_EACH (queue, search->victim_queues) {
        GangAllocation *const *allocations = queues[queue->index].preemptible.allocations.data;
        for (; queue->unvisited_count; queue->unvisited_count--) {
            const GangAllocation *allocation = allocations[queue->unvisited_count - 1];
            if (allocation->rank <= search->preemptor.rank)
                return nullptr;
            if (victim_filter_may_evict(search->filter, &search->preemptor, allocation))
                break;
        }
        if (queue->unvisited_count &&
            (!best_queue || is_reclaimed_earlier(search, queue->index, best_queue->index)))
            best_queue = queue;
    }
    return best_queue ? queues[best_queue->index]
                            .preemptible.allocations.data[--best_queue->unvisited_count]
                      : nullptr;
}

/* Tentative evictions. A `sign` of 1 releases `allocation`, and -1 reverts the release. */

static void release_nodes_and_limits(GangResources *resources, const GangAllocation *allocation,
                                     int32_t sign)
{
    capacity_add(&resources->future_idle.zones[allocation->zone], &allocation->nodes, sign);
    gang_resources_charge_limits(resources, allocation, -sign);
}

/* Victim selection */

/* Returns whether the preemptor still fits if `allocation` keeps running. If so, subtracts
 * `allocation` from the slack and, if `search->exceeds_limits`, charges it to the limits again. */
static bool try_reprieve_allocation(GangVictimSearch *search, const GangAllocation *allocation)
{
    GangResources *resources = search->resources;
    const int32_t *cluster_indices =
        resources->future_idle.zones[allocation->zone].zone->nodes.data;
    if (allocation->owner && allocation->owner->is_victim)
        return false;
    FOR_EACH (node_allocation, allocation->nodes) {
        const NodeSlack *node = &search->nodes[cluster_indices[node_allocation->node]];
        if (node->hosts_preemptor && !resources_cover(node->slack, node_allocation->resources))
            return false;
    }
    if (search->exceeds_limits) {
        gang_resources_charge_limits(resources, allocation, 1);
        if (!gang_resources_admit_class(search->resources, search->preemptor.pending_class)) {
            gang_resources_charge_limits(resources, allocation, -1);
            return false;
        }
    }
    FOR_EACH (node_allocation, allocation->nodes) {
        NodeSlack *node = &search->nodes[cluster_indices[node_allocation->node]];
        if (node->hosts_preemptor)
            node->slack = resources_add(node->slack, node_allocation->resources, -1);
    }
    return true;
}

/* Places `request`, which must fit, and sets `search->victims`. Allocations are reprieved in
 * reverse eviction order. */
static void select_victims(GangVictimSearch *search, const ZoneRequest *request)
{
    Capacity *capacity = &search->resources->future_idle.zones[request->zone];
    const int32_t *cluster_indices = capacity->zone->nodes.data;
    pack_in_topology_domain(capacity, &request->placement, &search->placement);
    FOR_EACH (node_allocation, search->placement)
        search->nodes[cluster_indices[node_allocation->node]] =
            (NodeSlack){.hosts_preemptor = true,
                        .slack = resources_add(capacity->free_resources[node_allocation->node],
                                               node_allocation->resources, -1)};
    for (int32_t i = search->statement.count - 1; i >= 0; i--)
        search->statement.data[i]->is_victim =
            !try_reprieve_allocation(search, search->statement.data[i]);
    search->victims.count = 0;
    FOR_EACH (allocation, search->statement) {
        if ((*allocation)->is_victim)
            ARRAY_PUSH(search->victims, *allocation);
        else if (search->exceeds_limits)
            gang_resources_charge_limits(search->resources, *allocation, -1);
    }
    FOR_EACH (node_allocation, search->placement)
        search->nodes[cluster_indices[node_allocation->node]].hosts_preemptor = false;
}

/* Returns the first victim that may not be reclaimed after the preceding victims, or else the last
 * victim that fails GangPolicyOps.validate_reclaim, or else nullptr. */
static GangAllocation *find_invalid_victim(const GangVictimSearch *search)
{
    QueueTree *tree = search->tree;
    const GangPolicyOps *policy = search->filter->policy.ops;
    const EquivalenceClass *reclaimer = search->preemptor.pending_class;
    GangAllocation *invalid_victim = nullptr;
    FOR_EACH (victim, search->victims) {
        int32_t team = get_class_team((*victim)->pending_class);
        const GangQueue *queue = &tree->queues[team];
        if (!invalid_victim &&
            (victim_filter_get_excess_gpus(search->filter, reclaimer, team) <= 0 ||
             queue->allocated - (*victim)->gpus < queue->min_allocated))
            invalid_victim = *victim;
        queue_tree_add_allocated(tree, team, -(*victim)->gpus);
    }
    for (int32_t i = search->victims.count - 1;
         i >= 0 && !invalid_victim && policy->validate_reclaim; i--) {
        GangAllocation *victim = search->victims.data[i];
        if (!policy->validate_reclaim(tree, reclaimer, get_class_team(victim->pending_class)))
            invalid_victim = victim;
    }
    FOR_EACH (victim, search->victims)
        queue_tree_add_allocated(tree, get_class_team((*victim)->pending_class), (*victim)->gpus);
    return invalid_victim;
}

/* Extends the statement until it contains a valid set of victims. Returns false if none exists. */
static bool build_statement(GangVictimSearch *search)
{
    GangResources *resources = search->resources;
    const ZoneRequests *requests = &search->preemptor.pending_class->request->zones;
    for (GangAllocation *allocation; (allocation = pop_potential_victim(search));) {
        release_nodes_and_limits(resources, allocation, 1);
        ARRAY_PUSH(search->statement, allocation);
        for (const ZoneRequest *request;
             (request = node_pool_find_first_fit(&resources->future_idle, requests)) &&
             gang_resources_admit_class(search->resources, search->preemptor.pending_class);) {
            select_victims(search, request);
            GangAllocation *invalid_victim = search->preemptor.action == GANG_ACTION_RECLAIM
                                                 ? find_invalid_victim(search)
                                                 : nullptr;
            if (!invalid_victim)
                return true;
            invalid_victim->is_victim = false;
            gang_allocations_remove(&search->statement, invalid_victim);
            release_nodes_and_limits(resources, invalid_victim, -1);
        }
    }
    return false;
}

const GangAllocations *gang_victim_search_run(GangVictimSearch *search, GangAction action,
                                              const EquivalenceClass *pending_class)
{
    search->preemptor = victim_filter_make_preemptor(search->filter, action, pending_class);
    search->exceeds_limits =
        !gang_resources_admit_class(search->resources, search->preemptor.pending_class);
    search->statement.count = 0;
    collect_victim_queues(search);
    bool is_found = build_statement(search);
    FOR_EACH (allocation, search->statement) {
        release_nodes_and_limits(search->resources, *allocation, -1);
        (*allocation)->is_victim &= is_found;
    }
    return is_found ? &search->victims : nullptr;
}
