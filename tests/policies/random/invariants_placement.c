#include "tests/policies/random/invariants_placement.h"

#include "tests/policies/random/record_queries.h"

/* Returns whether the job held at least the GPUs of `placement` on that node before a resize. */
static bool is_retained_across_resize(const SimFixture *fixture, const Placement *placement)
{
    const Attempt *attempts = fixture->record.attempts.data;
    const Attempt *before_resize =
        find_attempt_before_resize(fixture, &attempts[placement->attempt]);
    FOR_EACH (previous_placement, fixture->record.placements)
        if (&attempts[previous_placement->attempt] == before_resize &&
            previous_placement->node == placement->node)
            return previous_placement->gpus >= placement->gpus;
    return false;
}

static bool is_node_oversubscribed(const SimFixture *fixture, int32_t node, Millis time)
{
    Resources size = cluster_get_node_size(&fixture->scenario.cluster, node);
    NodeUsage usage = get_node_usage(fixture, node, time, nullptr, NONE);
    return usage.gpus > size.gpus || (size.millicpus && usage.millicpus > size.millicpus + 1e-6) ||
           (size.memory_mib && usage.memory_mib > size.memory_mib + 1e-6);
}

static bool team_has_zone(const Team *team, int32_t zone)
{
    FOR_EACH (team_zone, team->zones)
        if (*team_zone == zone)
            return true;
    return false;
}

static const char *check_placement(const SimFixture *fixture, const Placement *placement)
{
    const Scenario *scenario = &fixture->scenario;
    const Attempt *attempt = &fixture->record.attempts.data[placement->attempt];
    const Job *job = get_job(fixture, attempt->job);
    const Node *node = &scenario->cluster.nodes.data[placement->node];
    if (is_node_oversubscribed(fixture, placement->node, attempt->start))
        return "a node is oversubscribed";
    if (!team_has_zone(&scenario->teams.data[job->team], node->zone))
        return "a job ran outside its team's zones";
    if (is_node_down(fixture, placement->node, attempt->start) &&
        !is_retained_across_resize(fixture, placement))
        return "a job acquired GPUs on a node that was down";
    FOR_EACH (outage, fixture->record.outages)
        if (outage->node == placement->node && outage->kind == OUTAGE_FAIL &&
            is_attempt_running(attempt, outage->start))
            return "a job continued after its node failed";
    int32_t gpu_type = trace_get_attributes(&scenario->trace, job)->gpu_type;
    if (gpu_type != NONE && !g_str_equal(scenario->trace.labels.strings.data[gpu_type],
                                         scenario->cluster.pools.data[node->pool].gpu_type))
        return "a job ran on a GPU type other than the requested one";
    /* The placements of one attempt are adjacent. The generated jobs use only leaf locality. */
    if (placement > fixture->record.placements.data &&
        placement[-1].attempt == placement->attempt &&
        job_get_locality_timeout(scenario, job) == NEVER &&
        scenario->cluster.nodes.data[placement[-1].node].switches[0] != node->switches[0])
        return "a job that requires leaf locality spans two leaf switches";
    return nullptr;
}

const char *check_placement_invariants(const SimFixture *fixture)
{
    FOR_EACH (placement, fixture->record.placements) {
        const char *violation = check_placement(fixture, placement);
        if (violation)
            return violation;
    }
    return nullptr;
}
