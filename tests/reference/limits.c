#include "tests/reference/limits.h"

#include <math.h>

/* Which limits apply */

static bool uses_shared_nodes(const ReferenceScheduler *scheduler, int32_t team)
{
    FOR_EACH (zone, scheduler->scenario->cluster.zones)
        if (zone->owner == team)
            return false;
    return true;
}

/* Whether the team ever has a reserve under `rule`. */
static bool team_has_reserve(const ReferenceScheduler *scheduler, LimitRule rule,
                             int32_t team_index)
{
    const Team *team = &scheduler->scenario->teams.data[team_index];
    bool has_reserve = rule == RULE_TEAM_FLOORS
                           ? team_get_max_limit(scheduler->scenario, team_index, LIMIT_FLOOR) > 0
                           : team->lend < UNLIMITED || team->limit_schedules[LIMIT_LEND];
    return has_reserve && uses_shared_nodes(scheduler, team_index);
}

static bool has_any_reserve(const ReferenceScheduler *scheduler, LimitRule rule)
{
    if (rule == RULE_UNLENT_QUOTA_OR_FLOORS)
        return has_any_reserve(scheduler, RULE_UNLENT_QUOTA) &&
               has_any_reserve(scheduler, RULE_TEAM_FLOORS);
    const Scenario *scenario = scheduler->scenario;
    for (int32_t team = 0; rule != RULE_CLASS_FLOORS && team < scenario->teams.count; team++)
        if (team_has_reserve(scheduler, rule, team))
            return true;
    for (int32_t index = 0; rule == RULE_CLASS_FLOORS && index < scenario->classes.count; index++)
        if (class_get_max_limit(scenario, index, LIMIT_FLOOR) > 0)
            return true;
    return false;
}

bool reference_limit_applies(const ReferenceScheduler *scheduler, ReferenceLimit limit, JobId job)
{
    const StagedPolicy *policy = scheduler->policy;
    const Job *spec = reference_get_job(scheduler, job);
    switch (limit.rule) {
    case RULE_WINDOW:
    case RULE_CLASS_CEILING:
        return spec->job_class == limit.owner;
    case RULE_USER_CEILING:
        return spec->team == limit.owner && spec->user == limit.user;
    case RULE_NON_PREEMPTIBLE_QUOTA:
        return policy->admission == &ADMIT_COHORT && !reference_is_preemptible(scheduler, job) &&
               team_is_in_subtree(scheduler->scenario, spec->team, limit.owner);
    case RULE_BUDGET:
    case RULE_TEAM_TOTAL:
        return team_is_in_subtree(scheduler->scenario, spec->team, limit.owner);
    case RULE_UNLENT_QUOTA_OR_FLOORS:
        return policy->admission == &ADMIT_COHORT && policy->preemption == &PREEMPT_NONE &&
               uses_shared_nodes(scheduler, spec->team);
    case RULE_UNLENT_QUOTA:
        return policy->admission == &ADMIT_COHORT && uses_shared_nodes(scheduler, spec->team);
    default:
        return (policy->preemption == &PREEMPT_NONE || !reference_is_preemptible(scheduler, job)) &&
               uses_shared_nodes(scheduler, spec->team);
    }
}

ReferenceLimits reference_list_limits(const ReferenceScheduler *scheduler, JobId job)
{
    const Job *spec = reference_get_job(scheduler, job);
    ReferenceLimits limits = {};
    ReferenceLimit *next_limit = limits.items;
    *next_limit++ = (ReferenceLimit){RULE_WINDOW, spec->job_class, 0};
    FOR_EACH_TEAM_TO_ROOT (team, scheduler->scenario, spec->team)
        *next_limit++ = (ReferenceLimit){RULE_BUDGET, team, 0};
    *next_limit++ = (ReferenceLimit){RULE_USER_CEILING, spec->team, spec->user};
    FOR_EACH_TEAM_TO_ROOT (team, scheduler->scenario, spec->team) {
        ReferenceLimit quota = {RULE_NON_PREEMPTIBLE_QUOTA, team, 0};
        if (reference_limit_applies(scheduler, quota, job))
            *next_limit++ = quota;
        *next_limit++ = (ReferenceLimit){RULE_TEAM_TOTAL, team, 0};
    }
    *next_limit++ = (ReferenceLimit){RULE_CLASS_CEILING, spec->job_class, 0};
    for (LimitRule rule = RULE_UNLENT_QUOTA; rule <= RULE_CLASS_FLOORS; rule++) {
        ReferenceLimit reserve_limit = {rule, 0, 0};
        if (reference_limit_applies(scheduler, reserve_limit, job) &&
            has_any_reserve(scheduler, rule))
            *next_limit++ = reserve_limit;
    }
    return limits;
}

/* The values of limits */

static double get_team_max_gpus(const ReferenceScheduler *scheduler, int32_t team)
{
    const OrderStage *order = scheduler->policy->order;
    double max_gpus = reference_get_team_limit(scheduler, team, LIMIT_CEILING);
    if (scheduler->policy->admission == &ADMIT_STATIC_QUOTA)
        max_gpus = MIN(max_gpus, reference_get_team_limit(scheduler, team, LIMIT_QUOTA));
    return order->get_team_cap ? MIN(max_gpus, order->get_team_cap(scheduler->order_state, team))
                               : max_gpus;
}

static double count_shared_gpus(const ReferenceScheduler *scheduler)
{
    const Cluster *cluster = &scheduler->scenario->cluster;
    double gpus = 0;
    for (int32_t node = 0; node < cluster->nodes.count; node++)
        if (cluster->zones.data[cluster->nodes.data[node].zone].owner == NONE &&
            !scheduler->is_node_down[node])
            gpus += cluster_get_node_size(cluster, node).gpus;
    return gpus;
}

static double get_limit_value(const ReferenceScheduler *scheduler, ReferenceLimit limit)
{
    switch (limit.rule) {
    case RULE_WINDOW:
        return reference_get_class_limit(scheduler, limit.owner, LIMIT_WINDOW) ? UNLIMITED : 0;
    case RULE_BUDGET:
        return engine_is_budget_exhausted(scheduler->engine, limit.owner) ? 0 : UNLIMITED;
    case RULE_USER_CEILING:
        return team_get_user_limits(&scheduler->scenario->teams.data[limit.owner], limit.user)
            .ceiling;
    case RULE_NON_PREEMPTIBLE_QUOTA:
        return reference_get_team_limit(scheduler, limit.owner, LIMIT_QUOTA);
    case RULE_TEAM_TOTAL:
        return get_team_max_gpus(scheduler, limit.owner);
    case RULE_CLASS_CEILING:
        return reference_get_class_limit(scheduler, limit.owner, LIMIT_CEILING);
    default:
        return count_shared_gpus(scheduler);
    }
}

static double get_team_reserve(const ReferenceScheduler *scheduler, LimitRule rule, int32_t team)
{
    if (!uses_shared_nodes(scheduler, team))
        return 0;
    if (rule == RULE_UNLENT_QUOTA_OR_FLOORS)
        return fmax(get_team_reserve(scheduler, RULE_UNLENT_QUOTA, team),
                    get_team_reserve(scheduler, RULE_TEAM_FLOORS, team));
    return rule == RULE_TEAM_FLOORS
               ? reference_get_team_limit(scheduler, team, LIMIT_FLOOR)
               : MAX(0, reference_get_team_limit(scheduler, team, LIMIT_QUOTA) -
                            reference_get_team_limit(scheduler, team, LIMIT_LEND));
}

/* Usage */

/* The usage under `limit` at `time`, if `job` took `added_gpus` more GPUs. */
typedef struct {
    ReferenceLimit limit;
    JobId job;
    int32_t added_gpus;
    Millis time;
} LimitUsageQuery;

/* A `team` or `job_class` of NONE matches every job. */
static bool matches_job(const ReferenceScheduler *scheduler, ReferenceLimit limit, JobId job,
                        int32_t team, int32_t job_class)
{
    const Job *spec = reference_get_job(scheduler, job);
    return (team == NONE || spec->team == team) &&
           (job_class == NONE || spec->job_class == job_class) &&
           reference_limit_applies(scheduler, limit, job);
}

bool reference_limit_covers_node(const ReferenceScheduler *scheduler, ReferenceLimit limit,
                                 int32_t zone, int32_t node)
{
    return limit.rule < RULE_UNLENT_QUOTA ||
           !scheduler->is_node_down[scheduler->scenario->cluster.zones.data[zone].nodes.data[node]];
}

static int32_t count_covered_gpus(const ReferenceScheduler *scheduler, ReferenceLimit limit,
                                  int32_t zone, const Allocation *nodes)
{
    int32_t gpus = 0;
    FOR_EACH (node_allocation, *nodes)
        if (reference_limit_covers_node(scheduler, limit, zone, node_allocation->node))
            gpus += node_allocation->resources.gpus;
    return gpus;
}

static double count_used_gpus(const ReferenceScheduler *scheduler, const LimitUsageQuery *query,
                              int32_t team, int32_t job_class)
{
    double gpus =
        matches_job(scheduler, query->limit, query->job, team, job_class) ? query->added_gpus : 0;
    FOR_EACH (allocation_entry, scheduler->allocations) {
        const ReferenceAllocation *allocation = *allocation_entry;
        if (!allocation->is_excluded && allocation->base.end_time > query->time &&
            matches_job(scheduler, query->limit, allocation->base.job, team, job_class))
            gpus += count_covered_gpus(scheduler, query->limit, allocation->base.zone,
                                       &allocation->base.nodes) +
                    (scheduler->counts_extra_gpus
                         ? count_covered_gpus(scheduler, query->limit, allocation->base.zone,
                                              &allocation->extra_nodes)
                         : 0);
    }
    return gpus;
}

/* Each child of `parent` counts with the maximum of its reserve and its subtree's usage. */
static double count_children_gpus(const ReferenceScheduler *scheduler, const LimitUsageQuery *query,
                                  int32_t parent)
{
    double gpus = 0;
    for (int32_t team = 0; team < scheduler->scenario->teams.count; team++)
        if (scheduler->scenario->teams.data[team].parent == parent)
            gpus += fmax(get_team_reserve(scheduler, query->limit.rule, team),
                         count_used_gpus(scheduler, query, team, NONE) +
                             count_children_gpus(scheduler, query, team));
    return gpus;
}

/* Returns what would remain of `limit` if `job` took `gpus` more GPUs. */
static int64_t get_headroom(const ReferenceScheduler *scheduler, ReferenceLimit limit, JobId job,
                            int32_t gpus, Millis time)
{
    LimitUsageQuery query = {limit, job, gpus, time};
    double headroom = get_limit_value(scheduler, limit);
    if (limit.rule < RULE_UNLENT_QUOTA)
        return headroom < UNLIMITED
                   ? (int64_t)(headroom - count_used_gpus(scheduler, &query, NONE, NONE))
                   : UNLIMITED;
    if (limit.rule != RULE_CLASS_FLOORS)
        return (int64_t)(headroom - count_children_gpus(scheduler, &query, NONE));
    for (int32_t job_class = 0; job_class < scheduler->scenario->classes.count; job_class++)
        headroom -= fmax(reference_get_class_limit(scheduler, job_class, LIMIT_FLOOR),
                         count_used_gpus(scheduler, &query, NONE, job_class));
    return (int64_t)headroom;
}

static int64_t get_headroom_cost(const ReferenceScheduler *scheduler, ReferenceLimit limit,
                                 JobId job, int32_t gpus, Millis time)
{
    return get_headroom(scheduler, limit, job, 0, time) -
           get_headroom(scheduler, limit, job, gpus, time);
}

bool reference_limit_admits(const ReferenceScheduler *scheduler, ReferenceLimit limit, JobId job,
                            int32_t gpus, Millis time)
{
    return get_headroom(scheduler, limit, job, gpus, time) >= 0 ||
           get_headroom_cost(scheduler, limit, job, gpus, time) == 0;
}

bool reference_job_ignores_limit(const ReferenceScheduler *scheduler, JobId job,
                                 ReferenceLimit limit)
{
    return scheduler->admissions[job].ignores_lending_limits && is_lending_limit(limit);
}

ReferenceLimit reference_find_rejection(const ReferenceScheduler *scheduler, JobId job, Millis time)
{
    ReferenceLimits limits = reference_list_limits(scheduler, job);
    const ReferenceLimit *limit = limits.items;
    while (limit->rule != RULE_NONE &&
           (reference_job_ignores_limit(scheduler, job, *limit) ||
            reference_limit_admits(scheduler, *limit, job, reference_get_min_gpus(scheduler, job),
                                   time)))
        limit++;
    return *limit;
}

bool reference_is_rejected(const ReferenceScheduler *scheduler, JobId job, Millis time)
{
    return reference_find_rejection(scheduler, job, time).rule != RULE_NONE;
}

/* Reservations */

bool reference_reserve_limit(ReferenceScheduler *scheduler, ReferenceLimit limit, JobId job,
                             bool is_for_nodes, Millis min_start_time)
{
    FOR_EACH (reservation, scheduler->limit_reservations)
        if (memcmp(&reservation->limit, &limit, sizeof limit) == 0 &&
            reservation->is_for_nodes == is_for_nodes)
            return false;
    int32_t gpus = reference_get_min_gpus(scheduler, job);
    Millis start_time = reference_limit_admits(scheduler, limit, job, gpus, min_start_time)
                            ? min_start_time
                            : NEVER;
    FOR_EACH (allocation, scheduler->allocations) {
        Millis end_time = (*allocation)->base.end_time;
        if (min_start_time < end_time && end_time < start_time &&
            reference_limit_admits(scheduler, limit, job, gpus, end_time))
            start_time = end_time;
    }
    ReferenceLimitReservation reservation = {limit, is_for_nodes, start_time,
                                             get_headroom(scheduler, limit, job, gpus, start_time)};
    ARRAY_PUSH(scheduler->limit_reservations, reservation);
    return true;
}

/* Returns how many of the reservation's spare GPUs `job` uses if it runs until `end_time`. */
static int64_t get_spare_gpu_cost(const ReferenceScheduler *scheduler,
                                  const ReferenceLimitReservation *reservation, JobId job,
                                  Millis end_time)
{
    if (end_time <= reservation->start_time ||
        !reference_limit_applies(scheduler, reservation->limit, job))
        return 0;
    return get_headroom_cost(scheduler, reservation->limit, job,
                             reference_get_min_gpus(scheduler, job), BEFORE_ANY_END);
}

bool reference_delays_limit_reservation(const ReferenceScheduler *scheduler, JobId job,
                                        Millis end_time)
{
    FOR_EACH (reservation, scheduler->limit_reservations)
        if (get_spare_gpu_cost(scheduler, reservation, job, end_time) >
            MAX(reservation->spare_gpus, 0))
            return true;
    return false;
}

void reference_charge_limit_reservations(ReferenceScheduler *scheduler, JobId job, Millis end_time)
{
    FOR_EACH (reservation, scheduler->limit_reservations)
        reservation->spare_gpus -= get_spare_gpu_cost(scheduler, reservation, job, end_time);
}
