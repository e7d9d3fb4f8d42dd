/* Decides which allocations and queues are eligible as victims of a pending job. */
#pragma once

#include "policies/gang/gang_policy.h"

typedef enum : uint8_t {
    GANG_ACTION_ALLOCATE, /* evicts nothing */
    GANG_ACTION_RECLAIM,  /* evicts from other queues */
    GANG_ACTION_PREEMPT,  /* evicts higher ranks from the job's queue */
} GangAction;

typedef struct {
    const GangConfig *config;
    const JobClass *job_classes;
    bool has_class_restrictions; /* some job class sets `preemptible_by` */
    GangPolicy policy;
    QueueTree *tree;
    GangClock *clock;
} VictimFilter;

/* A pending job for which an action seeks victims. */
typedef struct {
    GangAction action;
    const EquivalenceClass *pending_class;
    int64_t rank; /* only higher ranks may be evicted; INT64_MIN for a reclaim */
} GangPreemptor;

void victim_filter_init(VictimFilter *filter, const Scenario *scenario, const GangConfig *config,
                        GangPolicy policy, QueueTree *tree, GangClock *clock);

/* Returns the GangPreemptor for the first job of `pending_class`. */
static inline GangPreemptor victim_filter_make_preemptor(const VictimFilter *filter,
                                                         GangAction action,
                                                         const EquivalenceClass *pending_class)
{
    int64_t rank = action == GANG_ACTION_PREEMPT
                       ? gang_policy_get_rank(filter->policy, pending_class,
                                              pending_class->jobs.head.key, filter->clock->now)
                       : INT64_MIN;
    return (GangPreemptor){action, pending_class, rank};
}

/* Checks the eviction scope, the job classes and the minimum run time, but neither ranks nor
 * shares. If only the minimum run time fails, requests a wake-up at the end of that run time. */
bool victim_filter_may_evict(const VictimFilter *filter, const GangPreemptor *preemptor,
                             const GangAllocation *allocation);

/* Returns GangPolicyOps.get_excess_gpus, or 0 if `reclaimer` cannot reclaim from `team`. */
static inline double victim_filter_get_excess_gpus(const VictimFilter *filter,
                                                   const EquivalenceClass *reclaimer, int32_t team)
{
    const GangQueue *queue = &filter->tree->queues[team];
    if (team == get_class_team(reclaimer) || !queue->preemptible.allocations.count ||
        !queue->config.is_reclaimable)
        return 0;
    return filter->policy.ops->get_excess_gpus(filter->tree, reclaimer, team);
}
