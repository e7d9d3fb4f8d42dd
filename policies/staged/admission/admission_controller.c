#include "policies/staged/admission/admission_controller.h"

#include "policies/staged/admission/lending_override.h"

/* The minimum priority of a team's preemptible allocations in each tier, or INT32_MAX. */
typedef struct {
    int32_t by_tier[QUOTA_TIER_COUNT];
} MinPriorities;

struct AdmissionController {
    PendingQueue *pending_queue;
    TeamTable *team_table;
    const StarvationGuard *starvation_guard;
    RankIndex *rank_index;
    LimitTable *limit_table;
    QuotaTiers *quota_tiers;
    const AllocationTable *allocation_table;
    const VictimProtection *victim_protection;
    GuardedClasses *guarded_classes; /* or nullptr */

    bool preempts, order_scores_victims, has_starvation_guards;
    bool teams_interact;           /* a start in one team can change the results of another */
    MinPriorities *min_priorities; /* by team, as of its last update */
};

AdmissionController *
admission_controller_new(const StagedPolicy *policy, PendingQueue *pending_queue,
                         TeamTable *team_table, const StarvationGuard *starvation_guard,
                         RankIndex *rank_index, LimitTable *limit_table, QuotaTiers *quota_tiers,
                         const AllocationTable *allocation_table,
                         const VictimProtection *victim_protection, GuardedClasses *guarded_classes)
{
    AdmissionController *self = g_new(AdmissionController, 1);
    *self = (AdmissionController){
        .pending_queue = pending_queue,
        .team_table = team_table,
        .starvation_guard = starvation_guard,
        .rank_index = rank_index,
        .limit_table = limit_table,
        .quota_tiers = quota_tiers,
        .allocation_table = allocation_table,
        .victim_protection = victim_protection,
        .guarded_classes = guarded_classes,
        .preempts = policy->preemption->preempts,
        .order_scores_victims = policy->order->get_victim_score != nullptr,
        .has_starvation_guards = staged_policy_has_starvation_guards(policy),
        .teams_interact = limit_table_has_shared_counters(limit_table) ||
                          quota_tiers_has_shared_guarantees(quota_tiers) || guarded_classes,
        .min_priorities = NEW(MinPriorities, team_table->team_count)};
    admission_controller_update_limits(self, 0);
    return self;
}

void admission_controller_free(AdmissionController *self)
{
    g_free(self->min_priorities);
    g_free(self);
}

/* Changes of limits and usage */

void admission_controller_update_limits(AdmissionController *self, Millis now)
{
    limit_table_update(self->limit_table, now);
    quota_tiers_update_limits(self->quota_tiers, now);
    for (int32_t team = 0; team < self->team_table->team_count; team++)
        team_table_mark_stale(self->team_table, &self->team_table->teams[team]);
}

static void update_down_gpus(const AdmissionController *self, const StagedZone *zone)
{
    FOR_EACH (slot, self->allocation_table->slots) {
        JobAllocation *allocation = *slot;
        if (allocation->job == NONE || allocation->zone != zone->index)
            continue;
        int32_t down_gpus = zone_count_down_gpus(zone, &allocation->nodes);
        if (down_gpus == allocation->down_gpus)
            continue;
        const LimitCounters *counters = &get_allocation_class(allocation)->counters;
        limit_counters_charge(counters, allocation, -1);
        allocation->down_gpus = down_gpus;
        limit_counters_charge(counters, allocation, 1);
    }
}

void admission_controller_resize_zone(AdmissionController *self, const StagedZone *zone,
                                      int32_t gpus)
{
    bool has_limit_changed = limit_table_resize_zone(self->limit_table, zone->index, gpus);
    if (has_limit_changed)
        update_down_gpus(self, zone);
    if (has_limit_changed || self->guarded_classes)
        team_table_mark_active_teams_stale(self->team_table);
}

void admission_controller_on_protection_expired(AdmissionController *self)
{
    /* A new victim can end an override of the lending limits. */
    if (limit_table_has_reserves(self->limit_table))
        team_table_mark_active_teams_stale(self->team_table);
}

void admission_controller_count_allocation(AdmissionController *self, JobAllocation *allocation,
                                           int32_t sign, int64_t round)
{
    const StagedClass *pending_class = get_allocation_class(allocation);
    if (!pending_class->counters.count)
        return;
    bool has_shared_counter = false;
    FOR_EACH (counter, pending_class->counters) {
        limit_counter_count_allocation(*counter, allocation, sign, round);
        has_shared_counter |= (*counter)->is_shared;
    }
    team_table_mark_stale(self->team_table, pending_class->team);
    if (has_shared_counter)
        team_table_mark_active_teams_stale(self->team_table);
}

/* Evaluation */

/* Whether the class's team has an allocation that the class might preempt. If `is_rejected` is
 * false, ignores the team's allocations of worse tiers, because ReclaimableCapacity already
 * includes them as victims. */
static bool has_team_victim(const AdmissionController *self, const StagedClass *pending_class,
                            QuotaTier min_tier, bool is_rejected)
{
    const int32_t *min_priorities = self->min_priorities[pending_class->signature.team].by_tier;
    /* If the order scores victims, a borrower of any priority may be a victim. */
    if (self->order_scores_victims && min_tier == BORROWING)
        return min_priorities[BORROWING] != INT32_MAX;
    QuotaTier max_tier = is_rejected ? BORROWING : min_tier;
    for (QuotaTier tier = min_tier; tier <= max_tier; tier++)
        if (min_priorities[tier] < pending_class->signature.priority)
            return true;
    return false;
}

static inline AdmissionResult evaluate_class(const AdmissionController *self,
                                             const StagedClass *pending_class)
{
    const JobSignature *job = &pending_class->signature;
    const StagedClass *guarded_class =
        self->guarded_classes
            ? guarded_classes_find_blocking_class(self->guarded_classes, pending_class)
            : nullptr;
    QuotaTier tier = guarded_class ? MAX(pending_class->tier, WITHIN_QUOTA) : pending_class->tier;
    QuotaTier rank_tier = guarded_class ? MAX(tier, guarded_class->tier) : tier;

    LimitCounter *counter = limit_counters_find_rejection(&pending_class->counters, job, false);
    bool ignores_lending_limits =
        counter && tier == WITHIN_FLOOR &&
        must_override_lending_limits(pending_class, self->pending_queue->scenario,
                                     self->allocation_table, self->victim_protection);
    if (ignores_lending_limits)
        counter = limit_counters_find_rejection(&pending_class->counters, job, true);

    Urgency urgency = starvation_guard_get_urgency(self->starvation_guard, pending_class);
    AdmissionResult result = {.precedence = make_precedence(rank_tier, urgency),
                              .tier = tier,
                              .rejecting_counter = counter,
                              .reason = counter ? counter->reason : NOT_REJECTED,
                              .has_team_victim =
                                  has_team_victim(self, pending_class, tier, counter),
                              .is_yielding = guarded_class,
                              .ignores_lending_limits = ignores_lending_limits};
    if (counter) {
        result.is_inadmissible = limit_counters_find_idle_rejection(&pending_class->counters, job,
                                                                    ignores_lending_limits);
        result.is_deferred =
            result.is_inadmissible ||
            (!counter->is_shared && !(self->preempts && is_rejection_resolvable(&result)));
    }
    return result;
}

/* Adds `job_count`, which may be negative, to the request's counts for the class's result. */
static void update_request_counts(const StagedClass *pending_class, int32_t job_count)
{
    const AdmissionResult *result = &pending_class->admission;
    StagedRequest *request = pending_class->request;
    if (result->rejecting_counter) {
        request->rejected_within_floor_count += result->tier == WITHIN_FLOOR ? job_count : 0;
        return;
    }
    request->admitted_counts[result->tier] += job_count;
    if (result->has_team_victim && result->tier != BORROWING)
        request->team_preemptor_count += job_count;
}

static void store_result(AdmissionController *self, StagedClass *pending_class,
                         const AdmissionResult *result)
{
    update_request_counts(pending_class, -pending_class->base.counted_job_count);
    pending_class->admission = *result;
    update_request_counts(pending_class, pending_class->base.counted_job_count);
    pending_queue_set_rejection(self->pending_queue, &pending_class->base,
                                (Rejection){.reason = result->reason});
}

static inline bool are_results_equal(const AdmissionResult *a, const AdmissionResult *b)
{
    return a->rejecting_counter == b->rejecting_counter && a->precedence == b->precedence &&
           a->reason == b->reason && a->has_team_victim == b->has_team_victim &&
           a->is_inadmissible == b->is_inadmissible && a->is_deferred == b->is_deferred &&
           a->tier == b->tier && a->is_yielding == b->is_yielding &&
           a->ignores_lending_limits == b->ignores_lending_limits;
}

/* For an active class. If `may_defer` is false, only an inadmissible class is deferred. */
static inline void update_result(AdmissionController *self, StagedClass *pending_class,
                                 bool may_defer)
{
    AdmissionResult result = evaluate_class(self, pending_class);
    result.is_deferred &= may_defer || result.is_inadmissible;
    if (are_results_equal(&result, &pending_class->admission))
        return;
    AdmissionResult old_result = pending_class->admission;
    store_result(self, pending_class, &result);
    rank_index_update_admission(self->rank_index, pending_class, &old_result);
}

/* Whether the stored result still admits the class. Valid only if the class's urgency and its
 * team's MinPriorities are unchanged. */
static bool is_still_admitted(const StagedClass *pending_class)
{
    return pending_class->tier == pending_class->admission.tier &&
           !pending_class->admission.rejecting_counter && !pending_class->needs_evaluation &&
           !pending_class->admission.ignores_lending_limits &&
           !limit_counters_find_rejection(&pending_class->counters, &pending_class->signature,
                                          false);
}

static bool can_defer_all_classes(const AdmissionController *self, const StagedTeam *team)
{
    FOR_EACH (class_entry, *team->classes)
        if (!evaluate_class(self, get_staged_class(*class_entry)).is_deferred)
            return false;
    return true;
}

static void update_team_results(AdmissionController *self, const StagedTeam *team)
{
    MinPriorities *stored_priorities = &self->min_priorities[team->index], current_priorities;
    quota_coverage_get_min_priorities(quota_tiers_get_coverage(self->quota_tiers, team->index),
                                      current_priorities.by_tier);
    bool may_skip_admitted =
        !self->has_starvation_guards &&
        memcmp(&current_priorities, stored_priorities, sizeof current_priorities) == 0;
    *stored_priorities = current_priorities;
    /* If teams interact, a rejected job must be processed in rank order, because a start in another
     * team could change its effect on the other jobs of its own team. */
    bool may_defer = !self->teams_interact || can_defer_all_classes(self, team);
    FOR_EACH (class_entry, *team->classes) {
        StagedClass *pending_class = get_staged_class(*class_entry);
        if (may_skip_admitted && is_still_admitted(pending_class))
            continue;
        pending_class->needs_evaluation = false;
        update_result(self, pending_class, may_defer);
    }
}

void admission_controller_update_stale_teams(AdmissionController *self, TierChanges *changes)
{
    TeamTable *team_table = self->team_table;
    FOR_EACH (team, team_table->stale_teams)
        quota_tiers_update_team(self->quota_tiers, *team, changes);
    if (quota_tiers_has_shared_guarantees(self->quota_tiers)) {
        quota_tiers_apply_shared_guarantees(self->quota_tiers, &team_table->active_teams, changes);
        team_table_mark_active_teams_stale(team_table);
    }
    if (self->guarded_classes)
        guarded_classes_update(self->guarded_classes);
    while (team_table->stale_teams.count)
        update_team_results(self, team_table_pop_stale_team(team_table));
}

/* Classes of pending jobs */

void admission_controller_init_class(const AdmissionController *self, StagedClass *pending_class)
{
    limit_table_attach_counters(self->limit_table, pending_class);
    quota_tiers_classify(self->quota_tiers, pending_class);
}

void admission_controller_on_class_activated(AdmissionController *self, StagedClass *pending_class)
{
    if (pending_class->team->is_stale || self->teams_interact) {
        team_table_mark_stale(self->team_table, pending_class->team);
        pending_class->needs_evaluation = true;
        return;
    }
    quota_tiers_classify(self->quota_tiers, pending_class);
    update_result(self, pending_class, true);
}

void admission_controller_evaluate_inactive_class(AdmissionController *self,
                                                  StagedClass *pending_class)
{
    if (pending_class->is_active)
        return;
    quota_tiers_classify(self->quota_tiers, pending_class);
    AdmissionResult result = evaluate_class(self, pending_class);
    store_result(self, pending_class, &result);
}

void admission_controller_count_jobs(AdmissionController *self, StagedClass *pending_class,
                                     int32_t job_count)
{
    pending_queue_count_jobs(self->pending_queue, &pending_class->base, job_count);
    update_request_counts(pending_class, job_count);
    /* The selection of guarded classes depends on the first job of every class. */
    if (self->guarded_classes)
        team_table_mark_stale(self->team_table, pending_class->team);
}
