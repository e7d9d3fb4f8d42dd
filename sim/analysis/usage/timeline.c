#include "sim/analysis/usage/timeline.h"

#include "sim/analysis/common/record_queries.h"

/* A GPU count that changes over time. */
typedef struct {
    int64_t gpus;    /* at the end of the current segment */
    double gpu_time; /* the integral over the current segment, in GPU-milliseconds */
} Gauge;

typedef enum { GAUGE_DEMAND, GAUGE_ALLOCATED, TEAM_GAUGE_COUNT } TeamGauge;

/* A gauge change in a future step, as a node of a singly linked list. A link is an index in
 * Timeline.deferred_changes plus 1, so that zero-initialized lists are empty. */
typedef struct {
    Millis time;
    int32_t gauge_index, delta_gpus;
    int32_t next_link;
} DeferredChange;

struct Timeline {
    const Scenario *scenario;
    const Record *record;
    const int32_t *team_overrides;
    Interval range, segment;
    Millis step_duration;

    Gauge *gauges; /* the ClusterGauges, followed by the TeamGauges of each team */
    IndexArray active_teams;
    bool *is_team_active; /* by team: whether it is in `active_teams` */

    /* The first unread index in the trace's jobs and in the record's attempts and idle steps. */
    int32_t next_job, next_attempt_index, next_idle_step_index;

    ARRAY(DeferredChange) deferred_changes;
    int32_t *first_links; /* by step: the head of its list of deferred changes */
    int32_t free_link;    /* the head of the free list */
    bool is_out_of_memory;
};

static inline int32_t get_team_gauge_index(int32_t team, TeamGauge gauge)
{
    return CLUSTER_GAUGE_COUNT + team * TEAM_GAUGE_COUNT + (int32_t)gauge;
}

static int64_t get_step_index(const Timeline *timeline, Millis time)
{
    return (time - timeline->range.start) / timeline->step_duration;
}

/* `time` must precede the end of the current segment. */
static void add_to_gauge(Timeline *timeline, int32_t gauge_index, Millis time, int32_t delta_gpus)
{
    Millis remaining_duration = timeline->segment.end - MAX(time, timeline->segment.start);
    timeline->gauges[gauge_index].gpus += delta_gpus;
    timeline->gauges[gauge_index].gpu_time += (double)delta_gpus * (double)remaining_duration;
}

/* Like add_to_gauge(), but also marks the gauge's team as active. */
static inline void apply_change(Timeline *timeline, int32_t gauge_index, Millis time,
                                int32_t delta_gpus)
{
    add_to_gauge(timeline, gauge_index, time, delta_gpus);
    if (gauge_index < CLUSTER_GAUGE_COUNT)
        return;
    int32_t team = (gauge_index - CLUSTER_GAUGE_COUNT) / TEAM_GAUGE_COUNT;
    if (!timeline->is_team_active[team]) {
        timeline->is_team_active[team] = true;
        timeline->active_teams.data[timeline->active_teams.count++] = team;
    }
}

static void defer_change(Timeline *timeline, int32_t gauge_index, Millis time, int32_t delta_gpus)
{
    int32_t link = timeline->free_link;
    if (link) {
        timeline->free_link = timeline->deferred_changes.data[link - 1].next_link;
    } else if (ARRAY_TRY_RESERVE(timeline->deferred_changes,
                                 timeline->deferred_changes.count + 1)) {
        link = ++timeline->deferred_changes.count;
    } else {
        timeline->is_out_of_memory = true;
        return;
    }
    int32_t *head = &timeline->first_links[get_step_index(timeline, time)];
    timeline->deferred_changes.data[link - 1] =
        (DeferredChange){time, gauge_index, delta_gpus, *head};
    *head = link;
}

static inline void schedule_change(Timeline *timeline, int32_t gauge_index, Millis time,
                                   int32_t delta_gpus)
{
    if (time < timeline->segment.end)
        apply_change(timeline, gauge_index, time, delta_gpus);
    else if (time < timeline->range.end)
        defer_change(timeline, gauge_index, time, delta_gpus);
}

Timeline *timeline_new(const Scenario *scenario, const Record *record, Interval range,
                       Millis step_duration, const int32_t *team_overrides)
{
    int32_t team_count = scenario->teams.count;
    Timeline *timeline = g_new(Timeline, 1);
    *timeline = (Timeline){
        .scenario = scenario,
        .record = record,
        .team_overrides = team_overrides,
        .range = range,
        .segment = {range.start, range.start},
        .step_duration = step_duration,
        .gauges = NEW(Gauge, CLUSTER_GAUGE_COUNT + (int64_t)team_count * TEAM_GAUGE_COUNT),
        .is_team_active = NEW(bool, team_count),
        .first_links = TRY_NEW(int32_t, interval_get_duration(range) / step_duration + 1),
    };
    ARRAY_RESERVE(timeline->active_teams, team_count);
    timeline->is_out_of_memory = !timeline->first_links;
    const Cluster *cluster = &scenario->cluster;
    for (int32_t node = 0; node < cluster->nodes.count && !timeline->is_out_of_memory; node++)
        schedule_change(timeline, GAUGE_CAPACITY, cluster->nodes.data[node].join_time,
                        cluster_get_node_size(cluster, node).gpus);
    return timeline;
}

void timeline_free(Timeline *timeline)
{
    g_free(timeline->gauges);
    g_free(timeline->is_team_active);
    g_free(timeline->first_links);
    ARRAY_FREE(timeline->active_teams);
    ARRAY_FREE(timeline->deferred_changes);
    g_free(timeline);
}

/* Returns the time of the earliest unread job, attempt or idle step, or NEVER. */
static Millis get_next_input_time(const Timeline *timeline)
{
    const Trace *trace = &timeline->scenario->trace;
    const Record *record = timeline->record;
    Millis time = NEVER;
    if (timeline->next_job < trace->jobs.count)
        time = MIN(time, trace->jobs.data[timeline->next_job].submit_time);
    if (timeline->next_attempt_index < record->attempts.count)
        time = MIN(time, record->attempts.data[timeline->next_attempt_index].start);
    if (timeline->next_idle_step_index < record->idle_steps.count)
        time = MIN(time, record->idle_steps.data[timeline->next_idle_step_index].time);
    return time;
}

/* Extends the segment that begins at `start_time` over all consecutive steps without changes. */
static Millis find_segment_end(const Timeline *timeline, Millis start_time, Millis max_end_time)
{
    Millis next_input_time = get_next_input_time(timeline);
    max_end_time = MIN(max_end_time, timeline->range.end);
    const int32_t *first_link = &timeline->first_links[get_step_index(timeline, start_time)];
    Interval first_step = timeline_get_step(timeline, start_time);
    Millis end_time = first_step.start;
    for (; end_time < max_end_time && end_time + timeline->step_duration <= next_input_time &&
           !*first_link;
         first_link++)
        end_time += timeline->step_duration;
    end_time = MAX(end_time, first_step.end);
    return MIN(end_time, max_end_time);
}

/* Sets each integral as if its gauge were constant throughout the new segment, and deactivates the
 * teams whose gauges are zero. */
static void reset_integrals(Timeline *timeline)
{
    double duration = (double)interval_get_duration(timeline->segment);
    for (ClusterGauge gauge = 0; gauge < CLUSTER_GAUGE_COUNT; gauge++)
        timeline->gauges[gauge].gpu_time = (double)timeline->gauges[gauge].gpus * duration;

    int32_t active_count = 0;
    FOR_EACH (team, timeline->active_teams) {
        Gauge *demand_gauge = &timeline->gauges[get_team_gauge_index(*team, GAUGE_DEMAND)];
        Gauge *allocation_gauge = &timeline->gauges[get_team_gauge_index(*team, GAUGE_ALLOCATED)];
        demand_gauge->gpu_time = (double)demand_gauge->gpus * duration;
        allocation_gauge->gpu_time = (double)allocation_gauge->gpus * duration;
        timeline->is_team_active[*team] = demand_gauge->gpus || allocation_gauge->gpus;
        if (timeline->is_team_active[*team])
            timeline->active_teams.data[active_count++] = *team;
    }
    timeline->active_teams.count = active_count;
}

/* A segment of several steps has no deferred changes, so only the first step's list is read.
 * If the segment ends within that step, the later changes remain in the list. */
static void apply_deferred_changes(Timeline *timeline)
{
    int32_t *head = &timeline->first_links[get_step_index(timeline, timeline->segment.start)];
    int32_t link = *head;
    *head = 0;
    while (link) {
        DeferredChange *change = &timeline->deferred_changes.data[link - 1];
        bool is_due = change->time < timeline->segment.end;
        if (is_due)
            apply_change(timeline, change->gauge_index, change->time, change->delta_gpus);
        int32_t next_link = change->next_link,
                *destination_head = is_due ? &timeline->free_link : head;
        change->next_link = *destination_head;
        *destination_head = link;
        link = next_link;
    }
}

static inline int32_t get_attributed_team(const Timeline *timeline, const Job *job)
{
    int32_t team = timeline->team_overrides ? timeline->team_overrides[job->attributes] : NONE;
    return team == NONE ? job->team : team;
}

static void read_jobs(Timeline *timeline)
{
    const Trace *trace = &timeline->scenario->trace;
    for (; timeline->next_job < trace->jobs.count; timeline->next_job++) {
        const Job *job = &trace->jobs.data[timeline->next_job];
        if (job->submit_time >= timeline->segment.end)
            break;
        if (job_is_infeasible(timeline->record, timeline->next_job))
            continue;
        Millis end_time = job_get_end(timeline->record, timeline->next_job, NEVER);
        int32_t demand_index =
            get_team_gauge_index(get_attributed_team(timeline, job), GAUGE_DEMAND);
        schedule_change(timeline, demand_index, job->eligible_time, job->gpus);
        schedule_change(timeline, demand_index, end_time, -job->gpus);
    }
}

static void read_attempts(Timeline *timeline)
{
    const Record *record = timeline->record;
    for (; timeline->next_attempt_index < record->attempts.count; timeline->next_attempt_index++) {
        const Attempt *attempt = &record->attempts.data[timeline->next_attempt_index];
        if (attempt->start >= timeline->segment.end)
            break;
        const Job *job = &timeline->scenario->trace.jobs.data[attempt->job];
        int32_t team = get_attributed_team(timeline, job);
        int32_t allocated_index = get_team_gauge_index(team, GAUGE_ALLOCATED);
        apply_change(timeline, allocated_index, attempt->start, attempt->gpus);
        schedule_change(timeline, allocated_index, attempt->end, -attempt->gpus);
        /* While an elastic job runs below its full size, the difference is not demand. */
        int32_t unallocated_gpus = job->gpus - attempt->gpus;
        if (unallocated_gpus > 0) {
            int32_t demand_index = get_team_gauge_index(team, GAUGE_DEMAND);
            apply_change(timeline, demand_index, attempt->start, -unallocated_gpus);
            schedule_change(timeline, demand_index, attempt->end, unallocated_gpus);
        }
    }
}

static void set_gauge(Timeline *timeline, ClusterGauge gauge, Millis time, int32_t gpus)
{
    add_to_gauge(timeline, gauge, time, gpus - (int32_t)timeline->gauges[gauge].gpus);
}

static void read_idle_steps(Timeline *timeline)
{
    const Record *record = timeline->record;
    for (; timeline->next_idle_step_index < record->idle_steps.count;
         timeline->next_idle_step_index++) {
        const IdleStep *idle_step = &record->idle_steps.data[timeline->next_idle_step_index];
        if (idle_step->time >= timeline->segment.end)
            break;
        set_gauge(timeline, GAUGE_DOWN, idle_step->time, idle_step->down_gpus);
        set_gauge(timeline, GAUGE_IDLE_HELD, idle_step->time, idle_step->held_gpus);
        set_gauge(timeline, GAUGE_IDLE_FRAGMENTED, idle_step->time, idle_step->fragmented_gpus);
        set_gauge(timeline, GAUGE_IDLE_QUOTA, idle_step->time, idle_step->quota_gpus);
    }
}

bool timeline_advance(Timeline *timeline, Millis max_end_time)
{
    Millis start_time = timeline->segment.end;
    if (timeline->is_out_of_memory || start_time >= timeline->range.end)
        return false;
    timeline->segment =
        (Interval){start_time, find_segment_end(timeline, start_time, max_end_time)};
    reset_integrals(timeline);
    apply_deferred_changes(timeline);
    read_jobs(timeline);
    read_attempts(timeline);
    read_idle_steps(timeline);
    return !timeline->is_out_of_memory;
}

bool timeline_is_out_of_memory(const Timeline *timeline)
{
    return timeline->is_out_of_memory;
}

Interval timeline_get_step(const Timeline *timeline, Millis time)
{
    Millis start_time =
        timeline->range.start + get_step_index(timeline, time) * timeline->step_duration;
    return (Interval){start_time, start_time + timeline->step_duration};
}

Interval timeline_get_segment(const Timeline *timeline)
{
    return timeline->segment;
}

const IndexArray *timeline_get_active_teams(const Timeline *timeline)
{
    return &timeline->active_teams;
}

double timeline_get_cluster_gpu_time(const Timeline *timeline, ClusterGauge gauge)
{
    return timeline->gauges[gauge].gpu_time;
}

double timeline_get_available_gpu_time(const Timeline *timeline)
{
    return timeline->gauges[GAUGE_CAPACITY].gpu_time - timeline->gauges[GAUGE_DOWN].gpu_time;
}

double timeline_get_demand_gpu_time(const Timeline *timeline, int32_t team)
{
    return timeline->gauges[get_team_gauge_index(team, GAUGE_DEMAND)].gpu_time;
}

double timeline_get_allocated_gpu_time(const Timeline *timeline, int32_t team)
{
    return timeline->gauges[get_team_gauge_index(team, GAUGE_ALLOCATED)].gpu_time;
}

double timeline_get_queued_gpu_time(const Timeline *timeline, int32_t team)
{
    double queued_gpu_time = timeline_get_demand_gpu_time(timeline, team) -
                             timeline_get_allocated_gpu_time(timeline, team);
    return MAX(queued_gpu_time, 0);
}
