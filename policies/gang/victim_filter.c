#include "policies/gang/victim_filter.h"

void victim_filter_init(VictimFilter *filter, const Scenario *scenario, const GangConfig *config,
                        GangPolicy policy, QueueTree *tree, GangClock *clock)
{
    *filter = (VictimFilter){.config = config,
                             .job_classes = scenario->classes.data,
                             .policy = policy,
                             .tree = tree,
                             .clock = clock};
    FOR_EACH (job_class, scenario->classes)
        filter->has_class_restrictions |= job_class->preemptible_by != nullptr;
}

/* A reclaim uses the setting of the victim's ancestor that is a sibling of the reclaimer's. */
static Millis get_queue_min_runtime(const QueueTree *tree, const GangPreemptor *preemptor,
                                    int32_t victim_queue)
{
    if (preemptor->action == GANG_ACTION_PREEMPT)
        return tree->queues[victim_queue].config.preempt_min_runtime;
    int32_t reclaimer_queue = get_class_team(preemptor->pending_class);
    queue_tree_ascend_to_siblings(tree, &victim_queue, &reclaimer_queue);
    return tree->queues[victim_queue].config.reclaim_min_runtime;
}

bool victim_filter_may_evict(const VictimFilter *filter, const GangPreemptor *preemptor,
                             const GangAllocation *allocation)
{
    if (allocation->owner)
        return true;
    EvictionScope scope = preemptor->action == GANG_ACTION_RECLAIM ? filter->config->reclaim_scope
                                                                   : filter->config->preempt_scope;
    const ChargeKey *victim_charge_key = &allocation->pending_class->key.charge;
    const bool *preemptible_by =
        filter->has_class_restrictions
            ? filter->job_classes[victim_charge_key->job_class].preemptible_by
            : nullptr;
    if (scope != EVICT_GANGS ||
        (preemptible_by && !preemptible_by[preemptor->pending_class->key.charge.job_class]))
        return false;
    Millis min_runtime = get_queue_min_runtime(filter->tree, preemptor, victim_charge_key->team);
    Millis protection_end =
        allocation->start_time + MAX(allocation->protected_runtime, min_runtime);
    if (protection_end <= filter->clock->now)
        return true;
    gang_clock_request_wakeup(filter->clock, protection_end);
    return false;
}
