#include "policies/staged/preemption/preemption_search.h"

struct PreemptionSearch {
    int32_t max_victim_count; /* 0: no limit */
    const StagedClock *clock;
    JobPlacer *placer;
    VictimSelector *selector;
    NodeVictimIndex *node_index;
    PreemptionFilter *filter;
    PreemptionDryRun *dry_run;

    JobAllocations victims; /* removed in the current dry run */
    PreemptionPlan best_plan;
};

PreemptionSearch *preemption_search_new(const PreemptionSettings *settings,
                                        const StagedClock *clock, JobPlacer *placer,
                                        VictimSelector *selector, NodeVictimIndex *node_index,
                                        PreemptionFilter *filter, PreemptionDryRun *dry_run)
{
    PreemptionSearch *self = g_new(PreemptionSearch, 1);
    *self = (PreemptionSearch){.max_victim_count = settings->max_victims,
                               .clock = clock,
                               .placer = placer,
                               .selector = selector,
                               .node_index = node_index,
                               .filter = filter,
                               .dry_run = dry_run};
    return self;
}

void preemption_search_free(PreemptionSearch *self)
{
    ARRAY_FREE(self->victims);
    ARRAY_FREE(self->best_plan.victims);
    ARRAY_FREE(self->best_plan.nodes);
    g_free(self);
}

static bool remove_victims_by_node(PreemptionSearch *self, const StagedClass *preemptor,
                                   int32_t zone)
{
    JobAllocations *victims = &self->victims;
    int32_t removed_count = 0;
    while (node_victim_index_append_victims(self->node_index, preemptor, zone, victims)) {
        while (removed_count < victims->count)
            preemption_dry_run_remove_victim(self->dry_run, victims->data[removed_count++]);
        if (preemption_dry_run_can_start(self->dry_run)) {
            sort_victims_by_priority(victims);
            return true;
        }
    }
    return false;
}

static bool remove_victims_by_tier(PreemptionSearch *self, const StagedClass *preemptor,
                                   int32_t zone)
{
    for (int tier = BORROWING; tier >= (int)preemptor->admission.tier; tier--) {
        VictimIterator iterator = victim_selector_iterate(self->selector, preemptor, zone, tier);
        for (JobAllocation *victim;
             (victim = victim_selector_next_victim(self->selector, &iterator));) {
            ARRAY_PUSH(self->victims, victim);
            if (preemption_dry_run_remove_victim(self->dry_run, victim) &&
                preemption_dry_run_can_start(self->dry_run))
                return true;
        }
    }
    return false;
}

/* Fills `self->victims` until `preemptor` can start, and returns whether it can. */
static bool remove_victims(PreemptionSearch *self, const StagedClass *preemptor, const ZoneFit *fit)
{
    self->victims.count = 0;
    if (preemption_dry_run_can_start(self->dry_run))
        return true;
    return node_victim_index_try_begin_search(self->node_index, preemptor, fit)
               ? remove_victims_by_node(self, preemptor, fit->zone->index)
               : remove_victims_by_tier(self, preemptor, fit->zone->index);
}

/* Returns the GPUs of the remaining victims. The last victim is always needed, because the
 * preemptor could not start before it was removed. */
static int64_t reprieve_unneeded_victims(PreemptionSearch *self)
{
    JobAllocations *victims = &self->victims;
    int64_t gpus = 0;
    for (int32_t last_index = victims->count - 1, i = last_index; i >= 0; i--) {
        const JobAllocation *victim = victims->data[i];
        if (i < last_index) {
            if (!preemption_dry_run_restore_victim(self->dry_run, victim) ||
                preemption_dry_run_can_start(self->dry_run)) {
                ARRAY_REMOVE(*victims, i);
                continue;
            }
            preemption_dry_run_remove_victim(self->dry_run, victim);
        }
        gpus += victim->gpus;
    }
    return gpus;
}

/* Replaces the best plan and lowers `*min_victim_gpus` if the zone of `fit` has a better plan. */
static void search_zone(PreemptionSearch *self, const StagedCandidate *preemptor,
                        const ZoneFit *fit, int64_t *min_victim_gpus)
{
    StagedClass *pending_class = preemptor->pending_class;
    preemption_dry_run_begin(self->dry_run, pending_class, fit);
    bool can_start = remove_victims(self, pending_class, fit);
    int64_t victim_gpus = can_start ? reprieve_unneeded_victims(self) : INT64_MAX;
    pending_class->exceeded_max_victims =
        can_start && self->max_victim_count &&
        pending_class->variant.victim_count + self->victims.count > self->max_victim_count;
    /* A borrower is not nominated for GPUs that terminating jobs will release in any case. */
    bool is_best =
        victim_gpus < *min_victim_gpus && !pending_class->exceeded_max_victims &&
        (victim_gpus > 0 || pending_class->admission.tier != BORROWING) &&
        victim_selector_is_preemption_stable(self->selector, pending_class, &self->victims);
    if (is_best) {
        Capacity *free_capacity =
            preemption_dry_run_get_exact_capacity(self->dry_run, &self->victims);
        job_placer_select_nodes(self->placer, preemptor->pending_job.job, free_capacity,
                                fit->placement, &self->best_plan.nodes);
    }
    preemption_dry_run_end(self->dry_run, &self->victims);
    if (!is_best)
        return;
    *min_victim_gpus = victim_gpus;
    self->best_plan.zone = fit->zone->index;
    JobAllocations old_victims = self->best_plan.victims;
    self->best_plan.victims = self->victims;
    self->victims = old_victims;
}

const PreemptionPlan *preemption_search_find_plan(PreemptionSearch *self,
                                                  const StagedCandidate *preemptor)
{
    StagedClass *pending_class = preemptor->pending_class;
    if (!preemption_filter_check_class(self->filter, pending_class))
        return nullptr;
    int64_t min_victim_gpus = INT64_MAX;
    FOR_EACH (fit, pending_class->request->zone_fits)
        if (preemption_filter_check_zone(self->filter, pending_class, fit))
            search_zone(self, preemptor, fit, &min_victim_gpus);
    if (min_victim_gpus != INT64_MAX)
        return &self->best_plan;
    pending_class->failed_preemption_round = self->clock->round;
    return nullptr;
}
