#include "policies/gang/queue_tree.h"

static void attach_to_parent(QueueTree *tree, int32_t team)
{
    const GangQueue *queue = &tree->queues[team];
    IndexArray *siblings = &tree->queues[queue->parent].children;
    int32_t index =
        LOWER_BOUND(i, 0, siblings->count,
                    tree->queues[siblings->data[i]].config.priority >= queue->config.priority);
    ARRAY_INSERT(*siblings, index, team);
    tree->max_depth = MAX(tree->max_depth, queue->depth);
}

void queue_tree_init(QueueTree *tree, const Scenario *scenario, const GangQueueConfig *configs,
                     bool is_flat, bool has_global_order)
{
    const Team *teams = scenario->teams.data;
    *tree = (QueueTree){.scenario = scenario,
                        .queues = g_new(GangQueue, scenario->teams.count + 1),
                        .root = scenario->teams.count,
                        .is_flat = is_flat,
                        .has_global_order = has_global_order};
    tree->queues[tree->root] = (GangQueue){.parent = NONE, .depth = NONE};
    for (int32_t team = 0; team < tree->root; team++) {
        bool is_top_level = is_flat || teams[team].parent == NONE;
        tree->queues[team] = (GangQueue){.parent = is_top_level ? tree->root : teams[team].parent,
                                         .depth = is_top_level ? 0 : teams[team].depth,
                                         .config = configs[team]};
    }
    for (int32_t team = 0; team < tree->root; team++)
        if (!is_flat || !teams[team].has_children)
            attach_to_parent(tree, team);
    queue_tree_update_limits(tree, 0);
}

void queue_tree_clear(QueueTree *tree)
{
    for (int32_t i = 0; i <= tree->root; i++) {
        ARRAY_FREE(tree->queues[i].children);
        ARRAY_FREE(tree->queues[i].preemptible.allocations);
    }
    g_free(tree->queues);
}

void queue_tree_update_limits(QueueTree *tree, Millis now)
{
    const Scenario *scenario = tree->scenario;
    g_autofree double *cluster_fractions = g_new(double, scenario->teams.count);
    compute_team_fractions(scenario, now, cluster_fractions);
    for (int32_t team = 0; team < tree->root; team++) {
        GangQueue *queue = &tree->queues[team];
        queue->quota = team_get_limit(scenario, team, LIMIT_QUOTA, now, nullptr);
        queue->guarantee = team_get_limit(scenario, team, LIMIT_FLOOR, now, nullptr);
        queue->capability = team_get_limit(scenario, team, LIMIT_CEILING, now, nullptr);
        queue->weight = tree->is_flat ? cluster_fractions[team]
                                      : team_get_limit(scenario, team, LIMIT_WEIGHT, now, nullptr);
    }
}

void queue_tree_add_request(QueueTree *tree, int32_t team, int64_t gpus)
{
    FOR_EACH_TEAM_TO_ROOT (ancestor, tree->scenario, team)
        tree->queues[ancestor].request += gpus;
}

void queue_tree_add_allocated(QueueTree *tree, int32_t team, int64_t gpus)
{
    FOR_EACH_TEAM_TO_ROOT (ancestor, tree->scenario, team)
        tree->queues[ancestor].allocated += gpus;
}

char *queue_tree_describe_job(const QueueTree *tree, const EquivalenceClass *pending_class,
                              const char *fair_share_label)
{
    const GangQueue *queue = &tree->queues[get_class_team(pending_class)];
    return g_strdup_printf("priority %d, team allocation %.0f GPUs, %s %.4g",
                           (int)pending_class->key.priority, (double)queue->allocated,
                           fair_share_label, queue->fair_share);
}
