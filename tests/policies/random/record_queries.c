#include "tests/policies/random/record_queries.h"

/* In millicpus or MiB. A scheduler rounds each chunk's request up, so a node may have slightly less
 * free than the exact usage implies. */
constexpr int32_t ROUNDING_MARGIN = 50;

bool is_job_running(const SimFixture *fixture, JobId job, Millis time)
{
    FOR_EACH (attempt, fixture->record.attempts)
        if (attempt->job == job && is_attempt_running(attempt, time))
            return true;
    return false;
}

bool is_job_pending(const SimFixture *fixture, JobId job, Millis time)
{
    JobResult result = fixture->record.job_results[job];
    return get_job(fixture, job)->eligible_time <= time &&
           (result.end == UNSET || time < result.end) && result.obstacle == OBSTACLE_NONE &&
           !is_job_running(fixture, job, time);
}

Millis get_total_wait_time(const SimFixture *fixture, JobId job, Millis time)
{
    Millis wait_time = time - get_job(fixture, job)->eligible_time;
    FOR_EACH (attempt, fixture->record.attempts)
        if (attempt->job == job && attempt->end <= time)
            wait_time -= attempt->end - attempt->start;
    return wait_time;
}

bool is_preemptible_by(const SimFixture *fixture, JobId victim, JobId preemptor)
{
    const JobClass *victim_class = get_job_class(fixture, victim);
    return victim_class->preemptible &&
           (!victim_class->preemptible_by ||
            victim_class->preemptible_by[get_job(fixture, preemptor)->job_class]);
}

bool was_preempted_while_protected(const SimFixture *fixture, const Attempt *victim)
{
    return victim->notice_time - get_continuous_start_time(fixture, victim) <
           job_get_protected_runtime(&fixture->scenario, get_job(fixture, victim->job));
}

const Attempt *find_attempt_before_resize(const SimFixture *fixture, const Attempt *attempt)
{
    for (const Attempt *previous_attempt = attempt;
         previous_attempt > fixture->record.attempts.data;)
        if ((--previous_attempt)->job == attempt->job)
            return previous_attempt->outcome == OUTCOME_RESIZED ? previous_attempt : nullptr;
    return nullptr;
}

Millis get_continuous_start_time(const SimFixture *fixture, const Attempt *attempt)
{
    const Attempt *previous_attempt = find_attempt_before_resize(fixture, attempt);
    return previous_attempt ? get_continuous_start_time(fixture, previous_attempt) : attempt->start;
}

int32_t count_subtree_gpus(const SimFixture *fixture, int32_t team, Millis time)
{
    int32_t gpus = 0;
    FOR_EACH (attempt, fixture->record.attempts)
        if (is_attempt_running(attempt, time) && is_job_in_subtree(fixture, attempt->job, team))
            gpus += attempt->gpus;
    return gpus;
}

bool is_node_down(const SimFixture *fixture, int32_t node, Millis time)
{
    FOR_EACH (outage, fixture->record.outages)
        if (outage->node == node && outage->start <= time &&
            (outage->end == UNSET || time < outage->end))
            return true;
    return time < fixture->scenario.cluster.nodes.data[node].join_time;
}

NodeUsage get_node_usage(const SimFixture *fixture, int32_t node, Millis time,
                         BlockerFilter *is_blocker, JobId pending_job)
{
    NodeUsage usage = {};
    FOR_EACH (placement, fixture->record.placements) {
        const Attempt *attempt = &fixture->record.attempts.data[placement->attempt];
        if (placement->node != node || !is_attempt_running(attempt, time) ||
            (is_blocker && !is_blocker(fixture, attempt, pending_job, time)))
            continue;
        const Job *job = get_job(fixture, attempt->job);
        const JobAttributes *attributes = trace_get_attributes(&fixture->scenario.trace, job);
        double fraction = (double)placement->gpus / job->gpus;
        usage.gpus += placement->gpus;
        usage.millicpus += fraction * (double)attributes->millicpus;
        usage.memory_mib += fraction * (double)attributes->memory_mib;
    }
    return usage;
}

/* A CPU or memory size of 0 means that the node does not limit that resource. */
static Resources get_free_resources(Resources size, NodeUsage usage)
{
    Resources free_resources = size;
    free_resources.gpus -= (int32_t)usage.gpus;
    if (size.millicpus && usage.millicpus > 0)
        free_resources.millicpus -= (int32_t)usage.millicpus + ROUNDING_MARGIN;
    if (size.memory_mib && usage.memory_mib > 0)
        free_resources.memory_mib -= (int32_t)usage.memory_mib + ROUNDING_MARGIN;
    return free_resources;
}

/* `leaf_switch` is NONE for the whole zone. */
static bool fits_under_switch(const SimFixture *fixture, JobId job, Millis time,
                              BlockerFilter *is_blocker, int32_t zone, int32_t leaf_switch)
{
    const Cluster *cluster = &fixture->scenario.cluster;
    PlacementRequest request;
    if (!placement_request_init(&fixture->scenario, get_job(fixture, job), zone, &request))
        return false;
    FitCount fit_count = {};
    FOR_EACH (node, cluster->zones.data[zone].nodes) {
        if (is_node_down(fixture, *node, time) ||
            (leaf_switch != NONE && cluster->nodes.data[*node].switches[0] != leaf_switch))
            continue;
        NodeUsage usage = get_node_usage(fixture, *node, time, is_blocker, job);
        fit_count_add_node(&fit_count, &request,
                           get_free_resources(cluster_get_node_size(cluster, *node), usage));
    }
    return fit_count_suffices(fit_count, &request);
}

/* The generated jobs use only leaf locality. */
bool job_fits_nodes(const SimFixture *fixture, JobId job, Millis time, BlockerFilter *is_blocker)
{
    const Scenario *scenario = &fixture->scenario;
    bool requires_locality = get_total_wait_time(fixture, job, time) <
                             job_get_locality_timeout(scenario, get_job(fixture, job));
    FOR_EACH (zone, scenario->teams.data[get_job(fixture, job)->team].zones) {
        if (!requires_locality && fits_under_switch(fixture, job, time, is_blocker, *zone, NONE))
            return true;
        FOR_EACH (node, scenario->cluster.zones.data[*zone].nodes)
            if (requires_locality &&
                fits_under_switch(fixture, job, time, is_blocker, *zone,
                                  scenario->cluster.nodes.data[*node].switches[0]))
                return true;
    }
    return false;
}

Millis find_next_node_or_limit_change(const SimFixture *fixture, Millis time)
{
    Millis next_time = NEVER;
    FOR_EACH (outage, fixture->record.outages)
        if (outage->start > time || outage->end > time)
            next_time = MIN(next_time, outage->start > time ? outage->start : outage->end);
    FOR_EACH (node, fixture->scenario.cluster.nodes)
        if (node->join_time > time)
            next_time = MIN(next_time, node->join_time);
    for (LimitKind limit_kind = 0; limit_kind < LIMIT_KIND_COUNT; limit_kind++) {
        for (int32_t team = 0; team < fixture->scenario.teams.count; team++)
            team_get_limit(&fixture->scenario, team, limit_kind, time, &next_time);
        for (int32_t job_class = 0; job_class < fixture->scenario.classes.count; job_class++)
            class_get_limit(&fixture->scenario, job_class, limit_kind, time, &next_time);
    }
    return next_time;
}

bool have_nodes_or_limits_changed(const SimFixture *fixture, Millis start_time, Millis end_time)
{
    return find_next_node_or_limit_change(fixture, start_time) <= end_time;
}
