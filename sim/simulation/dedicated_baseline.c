#include "sim/simulation/dedicated_baseline.h"

#include "sim/simulation/policy.h"

/* Selects the first nodes of `zone` that exist at time 0, until they have `gpus` GPUs. Returns the
 * GPUs that are still required, which may be negative. */
static int64_t select_nodes(const Cluster *cluster, int32_t zone, int64_t gpus, bool *is_selected)
{
    FOR_EACH (node, cluster->zones.data[zone].nodes)
        if (gpus > 0 && cluster->nodes.data[*node].join_time == 0) {
            is_selected[*node] = true;
            gpus -= cluster_get_node_size(cluster, *node).gpus;
        }
    return gpus;
}

/* Returns a permanent drain of every node except those of `zones` that supply `gpus` GPUs. A job
 * must fit in one zone, so nodes are selected from the largest zone first. */
static OutageEvent make_drain_event(const Cluster *cluster, const IndexArray *zones, int64_t gpus)
{
    bool *is_selected = g_new0(bool, cluster->nodes.count);
    int32_t largest_zone = NONE;
    FOR_EACH (zone, *zones)
        if (largest_zone == NONE ||
            cluster->zones.data[*zone].nodes.count > cluster->zones.data[largest_zone].nodes.count)
            largest_zone = *zone;
    if (largest_zone != NONE)
        gpus = select_nodes(cluster, largest_zone, gpus, is_selected);
    FOR_EACH (zone, *zones)
        if (*zone != largest_zone)
            gpus = select_nodes(cluster, *zone, gpus, is_selected);

    OutageEvent drain = {.kind = OUTAGE_DRAIN, .duration = NEVER, .notice = UNSET};
    for (int32_t node = 0; node < cluster->nodes.count; node++)
        if (!is_selected[node])
            ARRAY_PUSH(drain.nodes, node);
    g_free(is_selected);
    return drain;
}

/* Fills the teams and classes of `dedicated_scenario`. The quota and ceiling of `owner_team` are
 * `gpus`, the limits of its descendants are unchanged, and all other team limits and class floors
 * are 0. */
static void build_dedicated_limits(Scenario *dedicated_scenario, const Scenario *shared_scenario,
                                   int32_t owner_team, int32_t gpus)
{
    for (int32_t index = 0; index < shared_scenario->teams.count; index++) {
        const Team *team = &shared_scenario->teams.data[index];
        Team replacement_team = DEFAULT_TEAM;
        replacement_team.name = team->name;
        replacement_team.zones = team->zones;
        replacement_team.quota = index == owner_team ? gpus : 0;
        replacement_team.ceiling = replacement_team.quota;
        replacement_team.weight = index == owner_team;
        bool is_descendant =
            index != owner_team && team_is_in_subtree(shared_scenario, index, owner_team);
        ARRAY_PUSH(dedicated_scenario->teams, is_descendant ? *team : replacement_team);
    }
    FOR_EACH (job_class, shared_scenario->classes) {
        JobClass class_copy = *job_class;
        class_copy.floor = 0;
        class_copy.limit_schedules[LIMIT_FLOOR] = nullptr;
        ARRAY_PUSH(dedicated_scenario->classes, class_copy);
    }
}

/* Copies the jobs of `team` and its descendants from `shared_scenario` into `dedicated_run`, and
 * runs `dedicated_run`. */
static bool run_team_jobs(Simulation *dedicated_run, const Scenario *shared_scenario, int32_t team,
                          Millis *end_times, Error *error)
{
    Trace *trace = &dedicated_run->scenario.trace;
    FOR_EACH (job, shared_scenario->trace.jobs)
        if (team_is_in_subtree(shared_scenario, job->team, team) &&
            !ARRAY_TRY_PUSH(trace->jobs, *job))
            return set_out_of_memory_error(error);
    if (trace->jobs.count == 0)
        return true;
    if (!simulation_run(dedicated_run, error))
        return false;
    const JobResult *result = dedicated_run->record.job_results;
    for (JobId job = 0; job < shared_scenario->trace.jobs.count; job++) {
        if (!team_is_in_subtree(shared_scenario, shared_scenario->trace.jobs.data[job].team, team))
            continue;
        if (result->end != UNSET && result->state != JOB_CANCELLED)
            end_times[job] = result->end;
        else if (result->end == UNSET && result->obstacle == OBSTACLE_NONE &&
                 dedicated_run->record.stop_reason == STOP_UNTIL)
            end_times[job] = dedicated_run->record.end;
        result++;
    }
    return true;
}

bool run_dedicated_baseline(const void *simulation, int32_t team, Millis *end_times, Error *error)
{
    const Simulation *original_run = simulation;
    const Scenario *shared_scenario = &original_run->scenario;
    /* Shallow copies: only the four arrays that are zeroed below are rebuilt and freed. */
    Policy policy = *original_run->policy;
    if (!policy.active.family->supports_dedicated_cluster)
        policy.active = policy.fifo;
    Simulation dedicated_run = {
        .scenario = *shared_scenario, .policy = &policy, .traced_job = NONE};
    Scenario *scenario = &dedicated_run.scenario;
    scenario->warm_start_end = 0;
    memset(&scenario->teams, 0, sizeof scenario->teams);
    memset(&scenario->classes, 0, sizeof scenario->classes);
    memset(&scenario->outages, 0, sizeof scenario->outages);
    memset(&scenario->trace.jobs, 0, sizeof scenario->trace.jobs);

    int32_t gpus = (int32_t)team_get_max_limit(shared_scenario, team, LIMIT_QUOTA);
    build_dedicated_limits(scenario, shared_scenario, team, gpus);
    OutageEvent drain =
        make_drain_event(&shared_scenario->cluster, &shared_scenario->teams.data[team].zones, gpus);
    ARRAY_PUSH(scenario->outages, drain);
    FOR_EACH (outage, shared_scenario->outages)
        ARRAY_PUSH(scenario->outages, *outage);
    bool ok = run_team_jobs(&dedicated_run, shared_scenario, team, end_times, error);

    record_clear(&dedicated_run.record);
    ARRAY_FREE(drain.nodes);
    ARRAY_FREE(scenario->teams);
    ARRAY_FREE(scenario->classes);
    ARRAY_FREE(scenario->outages);
    ARRAY_FREE(scenario->trace.jobs);
    return ok;
}
