#include "policies/staged/preemption/preemption_filter.h"

struct PreemptionFilter {
    const StagedClock *clock;
    const VictimProtection *victim_protection;
    const VictimSelector *selector;
    ReclaimableCapacity *reclaimable_capacity;
    bool preempts, allows_borrowers, order_scores_victims;
};

static bool has_different_priorities(const Trace *trace)
{
    FOR_EACH (job, trace->jobs)
        if (job->priority != trace->jobs.data[0].priority)
            return true;
    return false;
}

PreemptionFilter *preemption_filter_new(const StagedPolicy *policy, const Trace *trace,
                                        const StagedClock *clock,
                                        const VictimProtection *victim_protection,
                                        const VictimSelector *selector,
                                        ReclaimableCapacity *reclaimable_capacity)
{
    bool preempts = policy->preemption->preempts;
    bool order_scores_victims = policy->order->get_victim_score != nullptr;
    PreemptionFilter *self = g_new(PreemptionFilter, 1);
    *self = (PreemptionFilter){
        .clock = clock,
        .victim_protection = victim_protection,
        .selector = selector,
        .reclaimable_capacity = reclaimable_capacity,
        .preempts = preempts,
        .allows_borrowers = preempts && (order_scores_victims || has_different_priorities(trace)),
        .order_scores_victims = order_scores_victims};
    return self;
}

void preemption_filter_free(PreemptionFilter *self)
{
    g_free(self);
}

bool preemption_filter_allows_borrowers(const PreemptionFilter *self)
{
    return self->allows_borrowers;
}

bool preemption_filter_check_request(PreemptionFilter *self, const StagedRequest *request)
{
    if ((staged_request_get_summary(request)->flags & HAS_REJECTED_CLASS) ||
        request->team_preemptor_count)
        return true;
    bool has_job_within_floor = request->admitted_counts[WITHIN_FLOOR] > 0;
    bool has_job_within_quota =
        request->admitted_counts[WITHIN_QUOTA] || request->admitted_counts[WITHIN_PARENT_QUOTA];
    if (!has_job_within_floor && !has_job_within_quota)
        return false;
    FOR_EACH (fit, request->zone_fits)
        if ((has_job_within_floor &&
             reclaimable_capacity_fits_tier(self->reclaimable_capacity, fit, WITHIN_FLOOR)) ||
            (has_job_within_quota &&
             reclaimable_capacity_fits_tier(self->reclaimable_capacity, fit, WITHIN_QUOTA)))
            return true;
    return false;
}

static bool has_lower_priority_borrower(const PreemptionFilter *self, const StagedZone *zone,
                                        int32_t priority)
{
    const IndexEntry *last_entry = allocation_index_get_last_entry(
        victim_selector_get_allocations(self->selector, zone->index, BORROWING));
    return last_entry && last_entry->allocation->priority < priority;
}

static bool might_preempt_in_zone(PreemptionFilter *self, const StagedClass *preemptor,
                                  ZoneFit *fit)
{
    const AdmissionResult *admission = &preemptor->admission;
    int32_t priority = preemptor->signature.priority;
    if (!zone_allows_preemption(fit->zone, admission->tier))
        return false;
    if (admission->rejecting_counter)
        return true;
    if (admission->tier == BORROWING && !self->order_scores_victims)
        return has_lower_priority_borrower(self, fit->zone, priority) &&
               reclaimable_capacity_fits_borrower(self->reclaimable_capacity, fit, priority);
    if (admission->tier > WITHIN_QUOTA)
        return reclaimable_capacity_fits_tier(self->reclaimable_capacity, fit, WITHIN_QUOTA);
    return admission->has_team_victim ||
           reclaimable_capacity_fits_tier(self->reclaimable_capacity, fit, admission->tier);
}

bool preemption_filter_check_class(PreemptionFilter *self, const StagedClass *preemptor)
{
    if (!self->preempts || preemptor->failed_preemption_round == self->clock->round ||
        preemptor->variant.may_not_preempt)
        return false;
    const AdmissionResult *admission = &preemptor->admission;
    if (admission->tier == BORROWING &&
        (!self->allows_borrowers || preemptor->team->limit_blocked_round == self->clock->round))
        return false;
    if (admission->rejecting_counter && !is_rejection_resolvable(admission))
        return false;
    FOR_EACH (fit, preemptor->request->zone_fits)
        if (might_preempt_in_zone(self, preemptor, fit))
            return true;
    return false;
}

bool preemption_filter_check_class_strictly(PreemptionFilter *self, StagedClass *preemptor)
{
    if (!preemption_filter_check_class(self, preemptor))
        return false;
    if (!preemptor->admission.has_team_victim || preemptor->admission.tier > WITHIN_QUOTA)
        return true;
    FOR_EACH (fit, preemptor->request->zone_fits)
        if (reclaimable_capacity_fits_class(self->reclaimable_capacity, fit, preemptor))
            return true;
    preemptor->failed_preemption_round = self->clock->round;
    return false;
}

bool preemption_filter_check_zone(PreemptionFilter *self, const StagedClass *preemptor,
                                  ZoneFit *fit)
{
    if (!might_preempt_in_zone(self, preemptor, fit))
        return false;
    return preemptor->admission.tier > WITHIN_QUOTA
               ? reclaimable_capacity_fits_tier(self->reclaimable_capacity, fit, WITHIN_QUOTA)
               : reclaimable_capacity_fits_class(self->reclaimable_capacity, fit, preemptor);
}

/* Ignores the jobs that were allocated in the current instant. */
static bool has_protected_victim(const PreemptionFilter *self, const StagedClass *preemptor,
                                 int32_t zone)
{
    Millis now = self->clock->now;
    const JobAllocation *victim;
    for (QuotaTier tier = preemptor->admission.tier + 1; tier <= BORROWING; tier++)
        FOR_EACH_ALLOCATION_REVERSE (victim,
                                     victim_selector_get_allocations(self->selector, zone, tier))
            if (victim->nomination_time < now && now < victim->protected_until &&
                victim_selector_get_score(self->selector, preemptor, victim) > 0)
                return true;
    return false;
}

bool preemption_filter_is_waiting_for_expiry(PreemptionFilter *self, const StagedClass *preemptor)
{
    if (!victim_protection_is_enabled(self->victim_protection) ||
        preemptor->admission.tier > WITHIN_QUOTA || preemptor->variant.may_not_preempt)
        return false;
    /* A lending limit rejects a job within its floor only until its victims are preempted. */
    const LimitCounter *counter = preemptor->admission.rejecting_counter;
    if (counter && !(counter->is_lending_limit && preemptor->admission.tier == WITHIN_FLOOR))
        return false;
    FOR_EACH (fit, preemptor->request->zone_fits)
        if (has_protected_victim(self, preemptor, fit->zone->index) &&
            reclaimable_capacity_fits_class(self->reclaimable_capacity, fit, preemptor))
            return true;
    return false;
}
