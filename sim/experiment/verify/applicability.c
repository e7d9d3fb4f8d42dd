#include "sim/experiment/verify/applicability.h"

TestTier get_last_applicable_tier(PromiseKind promise_kind)
{
    static const TestTier LAST_TIER[PROMISE_KIND_COUNT] = {
        [PROMISE_FLOOR] = TIER_RANDOM,       [PROMISE_SERVED] = TIER_DIRECTED,
        [PROMISE_CEILING] = TIER_RANDOM,     [PROMISE_WAIT] = TIER_TRACE,
        [PROMISE_OVERTAKEN] = TIER_RANDOM,   [PROMISE_NOTICE] = TIER_RANDOM,
        [PROMISE_RESUME] = TIER_RANDOM,      [PROMISE_EVICTIONS] = TIER_RANDOM,
        [PROMISE_DELIVERED] = TIER_DIRECTED, [PROMISE_BUDGET] = TIER_DIRECTED,
        [PROMISE_BEATS_OWNING] = TIER_TRACE, [PROMISE_METRIC] = TIER_TRACE,
    };
    return LAST_TIER[promise_kind];
}

/* Returns one flag per zone: whether a team that `promise` covers can use the zone. Free the result
 * with g_free. */
static bool *find_subject_zones(const Scenario *scenario, const Promise *promise)
{
    bool *is_subject_zone = g_new0(bool, scenario->cluster.zones.count);
    for (int32_t team = 0; team < scenario->teams.count; team++)
        if (promise_covers_team(scenario, promise, team))
            FOR_EACH (zone, scenario->teams.data[team].zones)
                is_subject_zone[*zone] = true;
    return is_subject_zone;
}

/* Sums the floors or quotas of the teams that can use the subject's zones, and for LIMIT_FLOOR also
 * the floors of the classes. A parent's limit includes its children's limits, which are counted
 * once. */
static int64_t sum_guarantees(const Scenario *scenario, const bool *is_subject_zone,
                              LimitKind limit_kind)
{
    int32_t team_count = scenario->teams.count;
    double *children_gpus = g_new0(double, (uint32_t)team_count);
    double total_gpus = 0;
    for (int32_t team = 0; team < team_count; team++) {
        int32_t parent_team = scenario->teams.data[team].parent;
        if (parent_team != NONE)
            children_gpus[parent_team] += team_get_max_limit(scenario, team, limit_kind);
    }
    for (int32_t team = 0; team < team_count; team++) {
        bool shares_zone = false;
        FOR_EACH (zone, scenario->teams.data[team].zones)
            shares_zone |= is_subject_zone[*zone];
        if (shares_zone)
            total_gpus +=
                MAX(team_get_max_limit(scenario, team, limit_kind) - children_gpus[team], 0);
    }
    if (limit_kind == LIMIT_FLOOR)
        for (int32_t job_class = 0; job_class < scenario->classes.count; job_class++)
            total_gpus += class_get_max_limit(scenario, job_class, limit_kind);
    g_free(children_gpus);
    return (int64_t)total_gpus;
}

static bool promise_relies_on_quota(const Scenario *scenario, const Promise *promise)
{
    if (promise->team == NONE || promise->gpus == GPUS_OF_FLOOR)
        return false;
    return promise->gpus == GPUS_OF_QUOTA ||
           promise->gpus > team_get_max_limit(scenario, promise->team, LIMIT_FLOOR);
}

int64_t count_spare_gpus(const Scenario *scenario, const Promise *promise)
{
    const Cluster *cluster = &scenario->cluster;
    bool *is_subject_zone = find_subject_zones(scenario, promise);
    int64_t total_gpus = 0;
    FOR_EACH (node, cluster->nodes)
        if (is_subject_zone[node->zone] && node->join_time == 0)
            total_gpus += cluster->pools.data[node->pool].node_size.gpus;
    int64_t guaranteed_gpus =
        MAX(sum_guarantees(scenario, is_subject_zone, LIMIT_FLOOR), promise->gpus);
    if (promise_relies_on_quota(scenario, promise))
        guaranteed_gpus =
            MAX(guaranteed_gpus, sum_guarantees(scenario, is_subject_zone, LIMIT_QUOTA));
    g_free(is_subject_zone);
    return MAX(total_gpus - guaranteed_gpus, 0);
}

static bool outages_preserve_guarantees(const Scenario *scenario, const TestCase *test_case,
                                        const Promise *promise)
{
    int64_t removed_gpus = 0;
    FOR_EACH (outage, test_case->outages)
        for (int32_t i = 0; i < outage->node_count; i++)
            removed_gpus +=
                cluster_get_node_size(&scenario->cluster, outage->first_node_index + i).gpus;
    return removed_gpus == 0 || removed_gpus <= count_spare_gpus(scenario, promise);
}

static bool has_covered_job(const Scenario *scenario, const TestCase *test_case,
                            const Promise *promise)
{
    FOR_EACH (template, test_case->templates)
        if (promise_covers_team(scenario, promise, template->team) &&
            (promise->job_class == NONE || promise->job_class == template->job_class))
            return true;
    return false;
}

Millis get_max_generated_duration(const Promise *promise)
{
    return promise->kind == PROMISE_OVERTAKEN ? MAX(promise->max_overtaken_time / 2, MINUTE)
                                              : NEVER;
}

/* A job that is pending behind an outage or one long job is delayed, but not starved. */
static bool long_wait_implies_starvation(const TestCase *test_case, const Promise *promise)
{
    FOR_EACH (template, test_case->templates)
        if ((template->time_limit != NEVER ? template->time_limit : template->duration) >
            get_max_generated_duration(promise))
            return false;
    return test_case->outages.count == 0;
}

bool test_case_applies(const Scenario *scenario, const TestCase *test_case, const Promise *promise)
{
    if (test_case->source == SOURCE_TRACE)
        return true;
    if (test_case->includes_services || promise->kind == PROMISE_SERVED)
        return test_case->includes_services && promise->kind == PROMISE_SERVED;
    if (get_test_tier(test_case->source) > get_last_applicable_tier(promise->kind) ||
        !has_covered_job(scenario, test_case, promise))
        return false;
    switch (promise->kind) {
    case PROMISE_FLOOR:
        return outages_preserve_guarantees(scenario, test_case, promise);
    case PROMISE_OVERTAKEN:
        return long_wait_implies_starvation(test_case, promise);
    case PROMISE_DELIVERED:
    case PROMISE_BUDGET:
        return test_case->source == SOURCE_AUDIT && test_case->stop_time;
    default:
        return true;
    }
}

void discard_inapplicable_results(const Scenario *scenario, const Record *record,
                                  const TestCase *test_case, PromiseResults *promise_results)
{
    if (test_case->source == SOURCE_TRACE)
        return;
    for (int32_t i = 0; i < promise_results->count; i++) {
        JobId job = promise_results->data[i].witness.job;
        if (scenario->promises.data[i].kind == PROMISE_OVERTAKEN && job != NONE &&
            record->job_results[job].obstacle != OBSTACLE_NONE)
            promise_results->data[i] = (PromiseResult){};
    }
}
