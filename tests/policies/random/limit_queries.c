#include "tests/policies/random/limit_queries.h"

#include "policies/staged/modules.h"
#include "tests/policies/random/record_queries.h"

#include <math.h>

static bool is_hard_budget_exhausted(const SimFixture *fixture, int32_t team, Millis time)
{
    const Scenario *scenario = &fixture->scenario;
    if (!scenario->teams.data[team].budget_is_hard)
        return false;
    Millis period_start, period_end, used_gpu_time = 0;
    period_get_bounds(scenario, scenario->teams.data[team].budget_period, time, &period_start,
                      &period_end);
    FOR_EACH (attempt, fixture->record.attempts)
        if (is_job_in_subtree(fixture, attempt->job, team))
            used_gpu_time +=
                attempt->gpus * MAX(0, MIN(attempt->end, time) - MAX(attempt->start, period_start));
    return (double)used_gpu_time >=
           team_get_limit(scenario, team, LIMIT_BUDGET, time, nullptr) * HOUR;
}

/* Returns the GPUs of the team's share under fair-share with `exceed_share: false`, or else
 * UNLIMITED. */
static double get_share_cap(const SimFixture *fixture, int32_t team, Millis time)
{
    const ConfigNode *fair_share =
        config_get(config_get(config_get(fixture->config, "policy"), "order"), "fair-share");
    if (!fair_share || g_str_equal(config_get(fair_share, "exceed_share")->text, "true"))
        return UNLIMITED;
    g_autofree double *fractions = g_new(double, fixture->scenario.teams.count);
    compute_team_fractions(&fixture->scenario, time, fractions);
    return fractions[team] * (double)fixture->scenario.cluster.gpus + 1e-6;
}

static const char *find_violated_team_limit(const SimFixture *fixture, int32_t team, Millis time,
                                            int32_t extra_gpus)
{
    int32_t gpus = count_subtree_gpus(fixture, team, time) + extra_gpus;
    if (gpus > team_get_limit(&fixture->scenario, team, LIMIT_CEILING, time, nullptr))
        return "a team exceeds its ceiling";
    if (get_staged_policy(fixture)->admission == &ADMIT_STATIC_QUOTA &&
        gpus > team_get_limit(&fixture->scenario, team, LIMIT_QUOTA, time, nullptr))
        return "a team exceeds its static quota";
    if (gpus > get_share_cap(fixture, team, time))
        return "a team exceeds its share despite exceed_share: false";
    return is_hard_budget_exhausted(fixture, team, time) ? "a team has exhausted its hard budget"
                                                         : nullptr;
}

static bool uses_shared_nodes(const SimFixture *fixture, int32_t team)
{
    FOR_EACH (zone, fixture->scenario.cluster.zones)
        if (zone->owner == team)
            return false;
    return true;
}

/* Counts the GPUs of the nodes that are up at `time` and have no owner. */
static double count_shared_gpus(const SimFixture *fixture, Millis time)
{
    const Cluster *cluster = &fixture->scenario.cluster;
    double gpus = 0;
    for (int32_t node = 0; node < cluster->nodes.count; node++)
        if (cluster->zones.data[cluster->nodes.data[node].zone].owner == NONE &&
            !is_node_down(fixture, node, time))
            gpus += cluster_get_node_size(cluster, node).gpus;
    return gpus;
}

/* A request by `team` for `extra_gpus`, to be tested against the GPUs reserved for all teams. */
typedef struct {
    const SimFixture *fixture;
    bool reserves_floors, reserves_unlent_quota;
    Millis time;
    int32_t team, extra_gpus;
} ReservationQuery;

static double get_reserved_gpus(const ReservationQuery *query, int32_t team)
{
    const Scenario *scenario = &query->fixture->scenario;
    double floor_gpus = team_get_limit(scenario, team, LIMIT_FLOOR, query->time, nullptr);
    double unlent_gpus = team_get_limit(scenario, team, LIMIT_QUOTA, query->time, nullptr) -
                         team_get_limit(scenario, team, LIMIT_LEND, query->time, nullptr);
    return fmax(query->reserves_floors ? floor_gpus : 0,
                query->reserves_unlent_quota ? unlent_gpus : 0);
}

/* Counts the GPUs that are in use on nodes in service. A `team` or `job_class` of NONE matches
 * every job. */
static double count_gpus_in_service(const SimFixture *fixture, int32_t team, int32_t job_class,
                                    Millis time)
{
    double gpus = 0;
    FOR_EACH (placement, fixture->record.placements) {
        const Attempt *attempt = &fixture->record.attempts.data[placement->attempt];
        const Job *job = get_job(fixture, attempt->job);
        if (is_attempt_running(attempt, time) && (team == NONE || job->team == team) &&
            (job_class == NONE || job->job_class == job_class) &&
            uses_shared_nodes(fixture, job->team) && !is_node_down(fixture, placement->node, time))
            gpus += placement->gpus;
    }
    return gpus;
}

/* Sums the greater of usage and reservation over the children of `parent` on the shared nodes. Sets
 * `*is_within_reservation` if the reservation of the query's team or an ancestor covers it. */
static double sum_committed_gpus(const ReservationQuery *query, int32_t parent,
                                 bool *is_within_reservation)
{
    const SimFixture *fixture = query->fixture;
    double committed_gpus = 0;
    for (int32_t team = 0; team < fixture->scenario.teams.count; team++) {
        if (fixture->scenario.teams.data[team].parent != parent ||
            !uses_shared_nodes(fixture, team))
            continue;
        double used_gpus = fixture->scenario.teams.data[team].has_children
                               ? sum_committed_gpus(query, team, is_within_reservation)
                               : count_gpus_in_service(fixture, team, NONE, query->time);
        used_gpus += team == query->team ? query->extra_gpus : 0;
        double reserved_gpus = get_reserved_gpus(query, team);
        *is_within_reservation |=
            used_gpus <= reserved_gpus && team_is_in_subtree(&fixture->scenario, query->team, team);
        committed_gpus += MAX(used_gpus, reserved_gpus);
    }
    return committed_gpus;
}

/* Returns whether the request needs GPUs that are reserved for other teams. */
static bool needs_reserved_gpus(ReservationQuery query)
{
    const SimFixture *fixture = query.fixture;
    bool has_reservations = false, is_within_reservation = false;
    for (int32_t team = 0; team < fixture->scenario.teams.count; team++)
        has_reservations |= uses_shared_nodes(fixture, team) && get_reserved_gpus(&query, team) > 0;
    if (!has_reservations || !uses_shared_nodes(fixture, query.team))
        return false;
    double committed_gpus = sum_committed_gpus(&query, NONE, &is_within_reservation);
    return committed_gpus > count_shared_gpus(fixture, query.time) && !is_within_reservation;
}

const char *find_violated_limit(const SimFixture *fixture, JobId id, Millis time,
                                int32_t extra_gpus)
{
    const Scenario *scenario = &fixture->scenario;
    const Job *job = get_job(fixture, id);
    int32_t class_gpus = extra_gpus, user_gpus = extra_gpus;
    FOR_EACH (attempt, fixture->record.attempts) {
        const Job *other_job = get_job(fixture, attempt->job);
        int32_t gpus = is_attempt_running(attempt, time) ? attempt->gpus : 0;
        class_gpus += other_job->job_class == job->job_class ? gpus : 0;
        user_gpus += other_job->team == job->team && other_job->user == job->user ? gpus : 0;
    }
    if (class_get_limit(scenario, job->job_class, LIMIT_WINDOW, time, nullptr) == 0)
        return "a job started outside its class's time window";
    if (class_gpus > class_get_limit(scenario, job->job_class, LIMIT_CEILING, time, nullptr))
        return "a class exceeds its ceiling";
    if (user_gpus > team_get_user_limits(&scenario->teams.data[job->team], job->user).ceiling)
        return "a user exceeds their ceiling";
    FOR_EACH_TEAM_TO_ROOT (team, scenario, job->team) {
        const char *violation = find_violated_team_limit(fixture, team, time, extra_gpus);
        if (violation)
            return violation;
    }
    return nullptr;
}

bool exceeds_lending_limits(const SimFixture *fixture, JobId job, Millis time, int32_t extra_gpus)
{
    const StagedPolicy *policy = get_staged_policy(fixture);
    ReservationQuery query = {.fixture = fixture,
                              .reserves_unlent_quota = true,
                              .time = time,
                              .team = get_job(fixture, job)->team,
                              .extra_gpus = extra_gpus};
    /* Without preemption, a pending job must also fit beside the unused floors and the unlent quota
     * together. */
    ReservationQuery combined_query = query;
    combined_query.reserves_floors = extra_gpus && !policy->preemption->preempts;
    return policy->admission->lends &&
           (needs_reserved_gpus(query) || needs_reserved_gpus(combined_query));
}

/* An elastic job counts at its minimum size, because it can always be shrunk to that. */
static int32_t count_non_preemptible_gpus(const SimFixture *fixture, int32_t team, Millis time)
{
    int32_t gpus = 0;
    FOR_EACH (attempt, fixture->record.attempts)
        if (is_attempt_running(attempt, time) &&
            !get_job_class(fixture, attempt->job)->preemptible &&
            is_job_in_subtree(fixture, attempt->job, team))
            gpus += get_min_gpus(fixture, attempt->job);
    return gpus;
}

bool exceeds_non_preemptible_quota(const SimFixture *fixture, JobId job, Millis time,
                                   int32_t extra_gpus)
{
    if (get_staged_policy(fixture)->admission != &ADMIT_COHORT ||
        get_job_class(fixture, job)->preemptible)
        return false;
    FOR_EACH_TEAM_TO_ROOT (team, &fixture->scenario, get_job(fixture, job)->team)
        if (count_non_preemptible_gpus(fixture, team, time) + extra_gpus >
            team_get_limit(&fixture->scenario, team, LIMIT_QUOTA, time, nullptr))
            return true;
    return false;
}

bool may_be_within_floor(const SimFixture *fixture, JobId id, Millis time)
{
    const Job *job = get_job(fixture, id);
    double max_floor =
        class_get_limit(&fixture->scenario, job->job_class, LIMIT_FLOOR, time, nullptr);
    FOR_EACH_TEAM_TO_ROOT (team, &fixture->scenario, job->team)
        max_floor =
            fmax(max_floor, team_get_limit(&fixture->scenario, team, LIMIT_FLOOR, time, nullptr));
    return get_min_gpus(fixture, id) <= max_floor;
}

static bool needs_class_floor_gpus(const SimFixture *fixture, JobId id, Millis time)
{
    double committed_gpus = 0, total_floor_gpus = 0;
    for (int32_t job_class = 0; job_class < fixture->scenario.classes.count; job_class++) {
        bool is_own_class = job_class == get_job(fixture, id)->job_class;
        double floor_gpus =
            class_get_limit(&fixture->scenario, job_class, LIMIT_FLOOR, time, nullptr);
        double gpus = count_gpus_in_service(fixture, NONE, job_class, time) +
                      (is_own_class ? get_min_gpus(fixture, id) : 0);
        if (is_own_class && gpus <= floor_gpus)
            return false;
        committed_gpus += fmax(gpus, floor_gpus);
        total_floor_gpus += floor_gpus;
    }
    return total_floor_gpus > 0 && committed_gpus > count_shared_gpus(fixture, time);
}

bool is_blocked_by_floors(const SimFixture *fixture, JobId id, Millis time)
{
    int32_t team = get_job(fixture, id)->team;
    if ((get_staged_policy(fixture)->preemption->preempts &&
         get_job_class(fixture, id)->preemptible) ||
        !uses_shared_nodes(fixture, team))
        return false;
    return needs_class_floor_gpus(fixture, id, time) ||
           needs_reserved_gpus((ReservationQuery){.fixture = fixture,
                                                  .reserves_floors = true,
                                                  .time = time,
                                                  .team = team,
                                                  .extra_gpus = get_min_gpus(fixture, id)});
}
