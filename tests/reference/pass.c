#include "tests/reference/pass.h"

#include "tests/reference/admission.h"
#include "tests/reference/allocations.h"
#include "tests/reference/capacity.h"
#include "tests/reference/elastic.h"
#include "tests/reference/limits.h"
#include "tests/reference/order.h"
#include "tests/reference/tiers.h"
#include "tests/reference/victims.h"

static void end_round(ReferenceScheduler *scheduler)
{
    FOR_EACH (reservation, scheduler->node_reservations)
        ARRAY_FREE(reservation->nodes);
    ARRAY_FREE(scheduler->node_reservations);
    ARRAY_FREE(scheduler->limit_reservations);
    ARRAY_FREE(scheduler->contended_zones);
    ARRAY_FREE(scheduler->closed_zones);
    ARRAY_FREE(scheduler->limit_blocked_teams);
    ARRAY_FREE(scheduler->fully_blocked_teams);
    ARRAY_FREE(scheduler->blocked_jobs);
}

/* Starting and preempting */

/* If `avoids_extra_gpus` is true, the job may not shrink elastic jobs to fit. */
static bool try_start_job(ReferenceScheduler *scheduler, JobId job, bool is_within_floor,
                          Millis end_time, bool avoids_extra_gpus)
{
    Allocation best_nodes = {};
    int32_t best_zone = NONE;
    int64_t min_cost = INT64_MAX;
    FOR_EACH (zone, *reference_get_zones(scheduler, job)) {
        if (!is_within_floor && contains_index(&scheduler->closed_zones, *zone))
            continue;
        Allocation nodes = {};
        int64_t cost;
        scheduler->counts_extra_gpus = avoids_extra_gpus;
        Capacity free_capacity =
            is_within_floor
                ? reference_get_current_capacity(scheduler, *zone)
                : reference_get_min_capacity(scheduler, *zone, BEFORE_ANY_END, end_time);
        scheduler->counts_extra_gpus = false;
        if (!reference_job_fits(scheduler, job, *zone, free_capacity, &nodes, &cost))
            continue;
        /* The cluster index of the first node breaks ties. */
        cost = cost * MAX_NODES +
               scheduler->scenario->cluster.zones.data[*zone].nodes.data[nodes.data[0].node];
        if (cost < min_cost) {
            ARRAY_FREE(best_nodes);
            best_nodes = nodes;
            min_cost = cost;
            best_zone = *zone;
        } else {
            ARRAY_FREE(nodes);
        }
    }
    if (best_zone == NONE)
        return false;
    reference_start_job(scheduler,
                        reference_create_allocation(scheduler, job, best_zone, best_nodes));
    /* Under an order that counts demand, a start can create victims for jobs that are blocked. It
     * can also lift the restriction by a guarded job. */
    if (scheduler->policy->order->count_demand || scheduler->has_guarded_team)
        end_round(scheduler);
    return true;
}

/* Returns the duration of the notice period of `victim`. */
static Millis preempt_running_job(ReferenceScheduler *scheduler, JobId preemptor, JobId victim)
{
    const StagedPolicy *policy = scheduler->policy;
    Millis notice = 0;
    if (policy->preemption == &PREEMPT_CHECKPOINT)
        notice = job_get_notice(scheduler->scenario, reference_get_job(scheduler, victim),
                                staged_policy_get_preemption_settings(policy)->notice);
    scheduler->job_counters[preemptor].victim_count++;
    scheduler->job_counters[victim].preemption_count++;
    scheduler->job_counters[victim].cascade_depth =
        scheduler->job_counters[preemptor].cascade_depth + 1;
    engine_preempt_job(
        scheduler->engine, victim,
        (PreemptionRequest){preemptor, notice, policy->preemption == &PREEMPT_CANCEL});
    return notice;
}

static bool try_preempt_for_job(ReferenceScheduler *scheduler, JobId job, Millis duration)
{
    ReferenceAllocations victims = {};
    Allocation nodes = {};
    int32_t zone = reference_find_victims(scheduler, job, &victims, &nodes);
    if (zone == NONE) {
        ARRAY_FREE(nodes);
        ARRAY_FREE(victims);
        return false;
    }
    end_round(scheduler);
    ReferenceAllocation *nomination = reference_create_allocation(scheduler, job, zone, nodes);
    nomination->base.is_preemptible &= nomination->base.tier != WITHIN_FLOOR;
    Millis max_notice = staged_policy_get_preemption_settings(scheduler->policy)->notice;
    FOR_EACH (victim, victims) {
        if ((*victim)->base.state == ALLOCATION_NOMINATED) {
            reference_revoke_nomination(scheduler, *victim);
            continue;
        }
        Millis notice = preempt_running_job(scheduler, job, (*victim)->base.job);
        max_notice = MAX(max_notice, notice);
    }
    ARRAY_FREE(victims);
    nomination->base.end_time = engine_get_time(scheduler->engine) + max_notice + duration;
    reference_shrink_jobs(scheduler, nomination, false);
    reference_start_nominated_jobs(scheduler);
    return true;
}

/* Blocking */

static bool accepts_blocked_job(const ReferenceScheduler *scheduler, int32_t zone)
{
    if (!contains_index(&scheduler->contended_zones, zone))
        return true;
    if (scheduler->policy->backfill != &BACKFILL_CONSERVATIVE ||
        contains_index(&scheduler->closed_zones, zone))
        return false;
    /* `depth` is the only setting of that module. */
    int32_t depth = *(const int32_t *)scheduler->policy->settings[STAGE_BACKFILL];
    int32_t reservation_count = 0;
    FOR_EACH (reservation, scheduler->node_reservations)
        reservation_count += reservation->zone == zone;
    return depth == 0 || reservation_count < depth;
}

/* Returns whether blocking `job` has changed the state of the round. */
static bool block_on_nodes(ReferenceScheduler *scheduler, JobId job, Millis duration,
                           bool closes_zones)
{
    ReferenceNodeReservation best_reservation = {.start_time = NEVER};
    bool has_changed = false;
    FOR_EACH (zone, *reference_get_zones(scheduler, job)) {
        Allocation nodes = {};
        bool accepts_reservation = accepts_blocked_job(scheduler, *zone);
        if (!accepts_reservation &&
            (!closes_zones || contains_index(&scheduler->closed_zones, *zone)))
            continue;
        Millis start_time = reference_find_start_time(scheduler, job, *zone, duration, &nodes);
        if (start_time == NEVER)
            continue;
        has_changed = true;
        ARRAY_PUSH(scheduler->contended_zones, *zone);
        if (closes_zones)
            ARRAY_PUSH(scheduler->closed_zones, *zone);
        if (accepts_reservation && start_time < best_reservation.start_time &&
            scheduler->policy->backfill->planner) {
            ARRAY_FREE(best_reservation.nodes);
            best_reservation =
                (ReferenceNodeReservation){*zone, start_time, start_time + duration, nodes};
        } else {
            ARRAY_FREE(nodes);
        }
    }
    if (best_reservation.start_time != NEVER) {
        ARRAY_PUSH(scheduler->node_reservations, best_reservation);
        ReferenceLimits limits = reference_list_limits(scheduler, job);
        for (const ReferenceLimit *limit = limits.items; limit->rule != RULE_NONE; limit++)
            if (!reference_job_ignores_limit(scheduler, job, *limit))
                reference_reserve_limit(scheduler, *limit, job, true, best_reservation.start_time);
    }
    if (has_changed)
        ARRAY_PUSH(scheduler->blocked_jobs, job);
    return has_changed;
}

/* Returns whether `job` has received a reservation, or is the first of its team that a limit
 * blocks. */
static bool block_on_limit(ReferenceScheduler *scheduler, JobId job, ReferenceLimit limit,
                           bool forbids_overtaking)
{
    const BackfillStage *backfill = scheduler->policy->backfill;
    int32_t team = reference_get_job(scheduler, job)->team;
    bool is_first_in_team = !contains_index(&scheduler->limit_blocked_teams, team);
    ARRAY_PUSH(scheduler->limit_blocked_teams, team);
    if (backfill == &BACKFILL_NONE && limit.rule != RULE_USER_CEILING &&
        limit.rule != RULE_CLASS_CEILING)
        ARRAY_PUSH(scheduler->fully_blocked_teams, team);
    bool has_reserved =
        (forbids_overtaking || backfill != &BACKFILL_GREEDY) &&
        reference_reserve_limit(scheduler, limit, job, false, engine_get_time(scheduler->engine));
    return has_reserved || is_first_in_team;
}

/* The main loop */

static bool fits_in_any_zone(const ReferenceScheduler *scheduler, JobId job,
                             Capacity (*get_capacity)(const ReferenceScheduler *, int32_t))
{
    FOR_EACH (zone, *reference_get_zones(scheduler, job))
        if (reference_job_fits(scheduler, job, *zone, get_capacity(scheduler, *zone), nullptr,
                               nullptr))
            return true;
    return false;
}

/* Starts the job, preempts for it or blocks it. Returns whether that has changed any state. */
static bool process_job(ReferenceScheduler *scheduler, ReferenceRank rank)
{
    JobId job = rank.job;
    const BackfillStage *backfill = scheduler->policy->backfill;
    bool is_within_floor = scheduler->admissions[job].tier == WITHIN_FLOOR;
    bool forbids_overtaking = backfill == &BACKFILL_NONE || rank.urgency == URGENCY_DRAINING ||
                              (rank.urgency == URGENCY_OVERDUE && backfill == &BACKFILL_GREEDY);
    Millis duration = engine_get_expected_duration(scheduler->engine, job);
    Millis end_time = engine_get_time(scheduler->engine) + duration;
    if (reference_is_rejected(scheduler, job, NEVER) ||
        !fits_in_any_zone(scheduler, job, reference_get_in_service_capacity) ||
        (!is_within_floor &&
         contains_index(&scheduler->fully_blocked_teams, reference_get_job(scheduler, job)->team)))
        return false;

    /* A rule with reserves also rejects jobs when the cluster is full, which is a lack of nodes. */
    ReferenceLimit limit = reference_find_rejection(scheduler, job, BEFORE_ANY_END);
    if (limit.rule != RULE_NONE &&
        (limit.rule < RULE_UNLENT_QUOTA ||
         fits_in_any_zone(scheduler, job, reference_get_current_capacity)))
        return try_preempt_for_job(scheduler, job, duration) ||
               block_on_limit(scheduler, job, limit, forbids_overtaking);

    if (contains_index(&scheduler->blocked_jobs, job) ||
        (!is_within_floor && reference_delays_limit_reservation(scheduler, job, end_time)))
        return false;
    return try_start_job(scheduler, job, is_within_floor, end_time, true) ||
           try_start_job(scheduler, job, is_within_floor, end_time, false) ||
           try_preempt_for_job(scheduler, job, duration) ||
           block_on_nodes(scheduler, job, duration,
                          forbids_overtaking || reference_is_waiting_for_expiry(scheduler, job));
}

static void update_tiers(ReferenceScheduler *scheduler)
{
    FOR_EACH (allocation, scheduler->allocations) {
        JobAllocation *base = &(*allocation)->base;
        if (base->state == ALLOCATION_TERMINATING)
            continue;
        QuotaTier tier = reference_get_tier(scheduler, base->job);
        if (tier != base->tier)
            end_round(scheduler);
        base->tier = tier;
    }
}

/* Processes jobs in rank order until one changes any state. Returns false if none does. */
static bool process_next_job(ReferenceScheduler *scheduler)
{
    update_tiers(scheduler);
    reference_update_admissions(scheduler);
    g_autofree ReferenceRank *ranks = reference_sort_pending_jobs(scheduler);
    for (int32_t i = 0; i < scheduler->pending_jobs.count; i++)
        if (process_job(scheduler, ranks[i]))
            return true;
    return false;
}

/* Lowers `*next_time` to `time` if that is after `now`. */
static void include_future_time(Millis *next_time, Millis time, Millis now)
{
    if (time > now)
        *next_time = MIN(*next_time, time);
}

/* Returns the next time at which a pending job may become schedulable without an event. */
static Millis get_next_retry_time(const ReferenceScheduler *scheduler)
{
    const StagedPolicy *policy = scheduler->policy;
    Millis now = engine_get_time(scheduler->engine), next_time = NEVER;
    if (!scheduler->pending_jobs.count)
        return NEVER;
    if (policy->starvation.drain)
        value_schedule_evaluate(policy->starvation.drain, scheduler->scenario, now, &next_time);
    FOR_EACH (job, scheduler->pending_jobs) {
        Millis timeout =
            job_get_locality_timeout(scheduler->scenario, reference_get_job(scheduler, *job));
        if (timeout != NEVER)
            include_future_time(&next_time,
                                engine_get_pending_since(scheduler->engine, *job) + timeout, now);
        include_future_time(&next_time, reference_get_overdue_time(scheduler, *job), now);
    }
    if (!policy->preemption->preempts)
        return next_time;
    FOR_EACH (allocation, scheduler->allocations)
        include_future_time(&next_time, (*allocation)->base.protected_until, now);
    if (policy->order->get_reevaluation_interval) {
        Millis interval = policy->order->get_reevaluation_interval(scheduler->order_state);
        include_future_time(&next_time, now - now % interval + interval, now);
    }
    return next_time;
}

void reference_run_pass(ReferenceScheduler *scheduler)
{
    reference_start_nominated_jobs(scheduler);
    while (!engine_has_stopped(scheduler->engine) && process_next_job(scheduler))
        continue;
    end_round(scheduler);
    Millis next_growth_time = reference_grow_jobs(scheduler);
    Millis next_retry_time = get_next_retry_time(scheduler);
    engine_set_wakeup(scheduler->engine, MIN(next_growth_time, next_retry_time));
}
