#include "policies/gang/candidate_set.h"

void candidate_set_init(CandidateSet *set, PendingQueue *pending_queue, const NodePool *future_idle,
                        const VictimFilter *filter, const EvictionBounds *bounds,
                        const EvictionFailureCache *failure_cache)
{
    *set = (CandidateSet){.pending_queue = pending_queue,
                          .future_idle = future_idle,
                          .filter = filter,
                          .bounds = bounds,
                          .failure_cache = failure_cache};
}

void candidate_set_clear(CandidateSet *set)
{
    ARRAY_FREE(set->classes);
}

static bool fits_without_eviction(const CandidateSet *set, const EquivalenceClass *pending_class)
{
    return pending_class->rejection.reason == NOT_REJECTED &&
           node_pool_find_first_fit(set->future_idle, &pending_class->request->zones);
}

static void collect_fitting_classes(CandidateSet *set)
{
    FOR_EACH (request, set->pending_queue->requests)
        if ((*request)->admitted_count &&
            node_pool_find_first_fit(set->future_idle, &(*request)->zones))
            FOR_EACH (pending_class, (*request)->classes)
                if ((*pending_class)->rejection.reason == NOT_REJECTED)
                    ARRAY_PUSH(set->classes, *pending_class);
}

/* A constant-time test that eliminates most classes from the preempt action. */
static bool has_higher_ranked_preemptee(const VictimFilter *filter,
                                        const EquivalenceClass *pending_class)
{
    const GangAllocations *preemptees =
        queue_tree_get_preemptees(filter->tree, get_class_team(pending_class));
    return preemptees->count &&
           preemptees->data[preemptees->count - 1]->rank >
               victim_filter_make_preemptor(filter, GANG_ACTION_PREEMPT, pending_class).rank;
}

/* A class that fits without eviction is also a candidate, because an earlier eviction may have
 * freed more than its preemptor needed. `any_class_fits` avoids that test in the common case. */
static void add_class_if_feasible(CandidateSet *set, GangAction action,
                                  EquivalenceClass *pending_class, bool any_class_fits)
{
    if (get_gang_class(pending_class)->failed_round == set->round)
        return;
    if ((any_class_fits && fits_without_eviction(set, pending_class)) ||
        ((action == GANG_ACTION_RECLAIM ||
          has_higher_ranked_preemptee(set->filter, pending_class)) &&
         eviction_bounds_check_gpus(set->bounds, action, pending_class)))
        ARRAY_PUSH(set->classes, pending_class);
}

static void collect_classes_by_queue(CandidateSet *set, GangAction action, bool any_class_fits)
{
    const QueueTree *tree = set->filter->tree;
    const GangPolicyOps *policy = set->filter->policy.ops;
    for (int32_t team = 0; team < tree->root; team++) {
        const GangQueue *queue = &tree->queues[team];
        double max_gpus = action == GANG_ACTION_RECLAIM          ? policy->get_unused_share(queue)
                          : queue->preemptible.allocations.count ? INT32_MAX
                                                                 : 0;
        if (max_gpus >= 1)
            FOR_EACH (pending_class, set->pending_queue->team_classes[team])
                if (get_class_min_gpus(*pending_class) <= max_gpus)
                    add_class_if_feasible(set, action, *pending_class, any_class_fits);
    }
}

void candidate_set_collect(CandidateSet *set, GangAction action)
{
    pending_queue_check_limits(set->pending_queue);
    set->classes.count = 0;
    collect_fitting_classes(set);
    if (action == GANG_ACTION_ALLOCATE)
        return;
    bool any_class_fits = set->classes.count > 0;
    set->classes.count = 0;

    collect_classes_by_queue(set, action, any_class_fits);
}

void candidate_set_remove_failed_classes(CandidateSet *set, GangAction action,
                                         const EquivalenceClass *failed_class)
{
    const EvictionFailureCache *failure_cache = set->failure_cache;
    int32_t retained_count = 0;
    FOR_EACH (other_class, set->classes) {
        if (*other_class == failed_class ||
            (action == GANG_ACTION_RECLAIM &&
             failure_cache_excludes_reclaim(failure_cache, failed_class, *other_class)) ||
            (action == GANG_ACTION_PREEMPT &&
             failure_cache_excludes_preempt(failure_cache, *other_class)))
            get_gang_class(*other_class)->failed_round = set->round;
        else
            set->classes.data[retained_count++] = *other_class;
    }
    set->classes.count = retained_count;
}
