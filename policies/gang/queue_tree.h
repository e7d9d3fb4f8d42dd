/* The hierarchy of queues: one for each team, with that team's index, and a root above them. */
#pragma once

#include "policies/gang/gang_config.h"
#include "policies/gang/preemptible_list.h"

/* All amounts are in GPUs, and include those of the queue's descendants. */
typedef struct {
    int32_t parent;      /* the root for a top-level queue; NONE for the root */
    int32_t depth;       /* 0 for a top-level queue; NONE for the root */
    IndexArray children; /* by descending priority */
    GangQueueConfig config;

    /* The team's current limits. `guarantee` is its floor, and `capability` its ceiling. */
    double quota, guarantee, capability, weight;

    int64_t request;   /* of all jobs, pending or not, at their full size */
    int64_t allocated; /* to running and pipelined jobs */

    /* Set by GangPolicyOps.open_session. */
    double fair_share;     /* Volcano calls it `deserved` */
    int64_t min_allocated; /* no reclaim may reduce `allocated` below this value */

    PreemptibleList preemptible;
} GangQueue;

typedef struct {
    const Scenario *scenario;
    GangQueue *queues;
    int32_t root; /* an index in `queues`; equal to the number of teams */
    int32_t max_depth;
    bool is_flat;          /* see GangConfig.has_flat_queues */
    bool has_global_order; /* the root orders the jobs of all teams */
} QueueTree;

/* `configs` is indexed by team. */
void queue_tree_init(QueueTree *tree, const Scenario *scenario, const GangQueueConfig *configs,
                     bool is_flat, bool has_global_order);
void queue_tree_clear(QueueTree *tree);

void queue_tree_update_limits(QueueTree *tree, Millis now);
/* Both functions add `gpus`, which may be negative, to the queues of `team` and its ancestors. */
void queue_tree_add_request(QueueTree *tree, int32_t team, int64_t gpus);
void queue_tree_add_allocated(QueueTree *tree, int32_t team, int64_t gpus);

/* Replaces the queue indices `*a` and `*b` by their ancestors that have the same parent. */
static inline void queue_tree_ascend_to_siblings(const QueueTree *tree, int32_t *a, int32_t *b)
{
    const GangQueue *queues = tree->queues;
    while (queues[*a].parent != queues[*b].parent) {
        int32_t *deeper_queue = queues[*a].depth > queues[*b].depth ? a : b;
        *deeper_queue = queues[*deeper_queue].parent;
    }
}

/* Returns the index of the queue in which the jobs of `team` are ordered and preempted. */
static inline int32_t queue_tree_get_job_queue(const QueueTree *tree, int32_t team)
{
    return tree->has_global_order ? tree->root : team;
}

/* Returns the allocations that a job of `team` might preempt, in the order of PreemptibleList. */
static inline const GangAllocations *queue_tree_get_preemptees(const QueueTree *tree, int32_t team)
{
    return &tree->queues[queue_tree_get_job_queue(tree, team)].preemptible.allocations;
}

/* Returns whether `queue` stays within its quota if it is allocated `gpus` more GPUs. */
static inline bool gang_queue_fits_quota(const GangQueue *queue, int32_t gpus)
{
    return (double)(queue->allocated + gpus) <= queue->quota;
}

/* For GangPolicyOps.describe_job. `fair_share_label` precedes the queue's fair share. */
char *queue_tree_describe_job(const QueueTree *tree, const EquivalenceClass *pending_class,
                              const char *fair_share_label);
