#include "sim/analysis/promises/record_index.h"

typedef struct TeamIndexEntry {
    JobId first_job;                   /* or NONE */
    int32_t first_child, next_sibling; /* or NONE */
    StepFunction allocation;
} TeamIndexEntry;

typedef struct ZoneIndexEntry {
    StepFunction up_node_count;
    int64_t min_up_node_count; /* over all time */
} ZoneIndexEntry;

/* The lists are built backwards, so that they are in ascending order. */
static void link_teams_and_jobs(RecordIndex *record_index)
{
    const Scenario *scenario = record_index->scenario;
    for (int32_t team = 0; team < scenario->teams.count; team++)
        record_index->teams[team] =
            (TeamIndexEntry){.first_job = NONE, .first_child = NONE, .next_sibling = NONE};
    for (int32_t team = scenario->teams.count - 1; team >= 0; team--) {
        int32_t parent = scenario->teams.data[team].parent;
        if (parent != NONE) {
            record_index->teams[team].next_sibling = record_index->teams[parent].first_child;
            record_index->teams[parent].first_child = team;
        }
    }
    for (JobId job = scenario->trace.jobs.count - 1; job >= 0; job--) {
        JobId *first_job =
            &record_index->teams[record_index_get_job(record_index, job)->team].first_job;
        record_index->jobs[job] =
            (JobIndexEntry){.first_attempt_index = NONE, .next_job_in_team = *first_job};
        *first_job = job;
    }
}

static void link_attempts(RecordIndex *record_index)
{
    for (int32_t i = record_index->record->attempts.count - 1; i >= 0; i--) {
        const Attempt *attempt = &record_index->record->attempts.data[i];
        record_index->next_attempt_indices[i] =
            record_index->jobs[attempt->job].first_attempt_index;
        record_index->jobs[attempt->job].first_attempt_index = i;
        if (attempt->preemptor != NONE)
            record_index->jobs[attempt->preemptor].is_preemptor = true;
    }
}

void record_index_init(RecordIndex *record_index, const Scenario *scenario, const Record *record)
{
    *record_index = (RecordIndex){
        .scenario = scenario,
        .record = record,
        .horizon = record->stop_reason == STOP_UNTIL ? record->end : NEVER,
        .jobs = TRY_NEW(JobIndexEntry, scenario->trace.jobs.count),
        .next_attempt_indices = TRY_NEW(int32_t, record->attempts.count),
        .teams = NEW(TeamIndexEntry, scenario->teams.count),
        .class_allocations = NEW(StepFunction, scenario->classes.count),
    };
    if (!record_index->jobs || !record_index->next_attempt_indices) {
        set_out_of_memory_error(&record_index->error);
        return;
    }
    link_teams_and_jobs(record_index);
    link_attempts(record_index);
}

void record_index_clear(RecordIndex *record_index)
{
    const Scenario *scenario = record_index->scenario;
    for (int32_t team = 0; team < scenario->teams.count; team++)
        step_function_clear(&record_index->teams[team].allocation);
    for (int32_t job_class = 0; job_class < scenario->classes.count; job_class++)
        step_function_clear(&record_index->class_allocations[job_class]);
    for (int32_t zone = 0; record_index->zones && zone < scenario->cluster.zones.count; zone++)
        step_function_clear(&record_index->zones[zone].up_node_count);
    step_function_clear(&record_index->pending_job_count);
    g_free(record_index->jobs);
    g_free(record_index->next_attempt_indices);
    g_free(record_index->teams);
    g_free(record_index->zones);
    g_free(record_index->class_allocations);
}

/* Returns the successor of `team` in a preorder traversal of the subtree of `root`, or NONE. */
static int32_t get_next_team_in_subtree(const RecordIndex *record_index, int32_t root, int32_t team)
{
    if (record_index->teams[team].first_child != NONE)
        return record_index->teams[team].first_child;
    while (team != root && record_index->teams[team].next_sibling == NONE)
        team = record_index->scenario->teams.data[team].parent;
    return team == root ? NONE : record_index->teams[team].next_sibling;
}

IndexArray record_index_select_jobs(RecordIndex *record_index, JobFilter filter)
{
    const Scenario *scenario = record_index->scenario;
    IndexArray jobs = {};
    if (filter.team == NONE)
        for (JobId job = 0; job < scenario->trace.jobs.count; job++)
            if (job_filter_matches(filter, scenario, record_index_get_job(record_index, job)))
                PUSH_OR_SET_ERROR(record_index, jobs, job);
    for (int32_t team = filter.team; team != NONE;
         team = get_next_team_in_subtree(record_index, filter.team, team))
        for (JobId job = record_index->teams[team].first_job; job != NONE;
             job = record_index->jobs[job].next_job_in_team)
            if (job_filter_matches(filter, scenario, record_index_get_job(record_index, job)))
                PUSH_OR_SET_ERROR(record_index, jobs, job);
    return jobs;
}

IndexArray record_index_select_user_jobs(RecordIndex *record_index, int32_t team, int32_t user)
{
    IndexArray jobs = {};
    for (JobId job = record_index->teams[team].first_job; job != NONE;
         job = record_index->jobs[job].next_job_in_team)
        if (record_index_get_job(record_index, job)->user == user)
            PUSH_OR_SET_ERROR(record_index, jobs, job);
    return jobs;
}

StepFunction record_index_compute_allocation(RecordIndex *record_index, const IndexArray *jobs)
{
    StepFunction allocation = record_index_make_step_function(record_index);
    FOR_EACH (job, *jobs)
        FOR_EACH_ATTEMPT (attempt, record_index, *job)
            step_function_add(&allocation, attempt_get_interval(attempt), attempt->gpus);
    step_function_finalize(&allocation);
    return allocation;
}

static const StepFunction *get_cached_allocation(RecordIndex *record_index, StepFunction *cache,
                                                 JobFilter filter)
{
    if (!cache->error) {
        IndexArray jobs = record_index_select_jobs(record_index, filter);
        *cache = record_index_compute_allocation(record_index, &jobs);
        ARRAY_FREE(jobs);
    }
    return cache;
}

const StepFunction *record_index_get_team_allocation(RecordIndex *record_index, int32_t team)
{
    return get_cached_allocation(record_index, &record_index->teams[team].allocation,
                                 job_filter_from_team(team));
}

const StepFunction *record_index_get_class_allocation(RecordIndex *record_index, int32_t job_class)
{
    JobFilter filter = {.team = NONE, .job_class = job_class, .service = NONE};
    return get_cached_allocation(record_index, &record_index->class_allocations[job_class], filter);
}

/* Adds each interval in which a node is in service to the `up_node_count` of its zone. */
static void add_node_uptimes(RecordIndex *record_index)
{
    const Cluster *cluster = &record_index->scenario->cluster;
    /* By node: the latest end of any outage so far, because outages of one node may overlap. */
    g_autofree Millis *uptime_starts = NEW(Millis, cluster->nodes.count);
    for (int32_t node = 0; node < cluster->nodes.count; node++)
        uptime_starts[node] = cluster->nodes.data[node].join_time;
    FOR_EACH (outage, record_index->record->outages) {
        Millis *uptime_start = &uptime_starts[outage->node];
        step_function_add(
            &record_index->zones[cluster->nodes.data[outage->node].zone].up_node_count,
            (Interval){*uptime_start, outage->start}, 1);
        *uptime_start = MAX(*uptime_start, outage_get_interval(outage).end);
    }
    for (int32_t node = 0; node < cluster->nodes.count; node++)
        step_function_add(&record_index->zones[cluster->nodes.data[node].zone].up_node_count,
                          (Interval){uptime_starts[node], NEVER}, 1);
}

static void build_zone_entries(RecordIndex *record_index)
{
    int32_t zone_count = record_index->scenario->cluster.zones.count;
    record_index->zones = NEW(ZoneIndexEntry, zone_count);
    for (int32_t zone = 0; zone < zone_count; zone++)
        record_index->zones[zone].up_node_count = record_index_make_step_function(record_index);
    add_node_uptimes(record_index);
    for (ZoneIndexEntry *zone = record_index->zones; zone < record_index->zones + zone_count;
         zone++) {
        step_function_finalize(&zone->up_node_count);
        zone->min_up_node_count = step_function_get_value(&zone->up_node_count, 0, nullptr);
        FOR_EACH (step, zone->up_node_count.steps)
            zone->min_up_node_count = MIN(zone->min_up_node_count, step->value);
    }
}

bool record_index_has_nodes_up(RecordIndex *record_index, int32_t zone, int32_t node_count,
                               Millis time, Millis *next_change)
{
    if (!record_index->zones)
        build_zone_entries(record_index);
    /* The first test avoids lowering `*next_change` at every outage. */
    return node_count <= record_index->zones[zone].min_up_node_count ||
           node_count <=
               step_function_get_value(&record_index->zones[zone].up_node_count, time, next_change);
}
