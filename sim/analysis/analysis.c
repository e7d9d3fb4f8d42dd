#include "sim/analysis/analysis.h"

#include "sim/analysis/metrics/attempts.h"
#include "sim/analysis/metrics/fairness.h"
#include "sim/analysis/metrics/groups.h"
#include "sim/analysis/metrics/hourly.h"
#include "sim/analysis/metrics/knock_on.h"
#include "sim/analysis/metrics/series.h"
#include "sim/analysis/metrics/services.h"
#include "sim/analysis/metrics/showback.h"
#include "sim/analysis/metrics/user_behavior.h"
#include "sim/model/obstacle_cause.h"

static void add_unschedulable_job(UnschedulableJobs *jobs, const Trace *trace, JobId job)
{
    IdBuffer id_buffer;
    if (jobs->count++ < MAX_LISTED_JOBS)
        ARRAY_PUSH(jobs->first_ids, g_strdup(trace_format_job_id(trace, job, &id_buffer)));
}

/* Adds the cause of the obstacle of `job` to `jobs`, unless `known_causes` contains that cause. */
static void add_obstacle_cause(UnschedulableJobs *jobs, StringTable *known_causes,
                               const Scenario *scenario, const Record *record, JobId job)
{
    /* Bounds the time spent on formatting if most jobs have the same cause. */
    constexpr int MAX_EXAMINED_JOBS = 10000;
    if (jobs->causes.count == MAX_LISTED_JOBS || jobs->count > MAX_EXAMINED_JOBS)
        return;
    g_autofree char *cause = describe_obstacle_cause(scenario, record, job);
    if (string_table_find(known_causes, cause) != NONE)
        return;
    string_table_intern(known_causes, cause);
    IdBuffer id_buffer;
    ARRAY_PUSH(jobs->causes,
               g_strdup_printf("Job %s %s.", trace_format_job_id(&scenario->trace, job, &id_buffer),
                               cause));
}

static void summarize_unschedulable_jobs(Summary *summary, const Scenario *scenario,
                                         const Record *record)
{
    const Trace *trace = &scenario->trace;
    g_auto(StringTable) known_causes = {};
    for (JobId job = 0; job < trace->jobs.count; job++) {
        Obstacle obstacle = record->job_results[job].obstacle;
        if (obstacle == OBSTACLE_NONE)
            continue;
        add_unschedulable_job(&summary->unschedulable[obstacle], trace, job);
        add_obstacle_cause(&summary->unschedulable[obstacle], &known_causes, scenario, record, job);
    }
    FOR_EACH (job, record->stuck_jobs)
        add_unschedulable_job(&summary->stuck, trace, *job);
}

static void summarize_conflicts(Summary *summary, const Record *record)
{
    summary->metrics.conflicts = record->conflicts.count;
    FOR_EACH (conflict, record->conflicts)
        summary->conflict_counts[conflict->kind]++;
}

static void summarize_dry_run_preemptions(RunMetrics *metrics, const Record *record)
{
    metrics->would_evict = record->dry_run_preemptions.count;
    FOR_EACH (preemption, record->dry_run_preemptions)
        metrics->would_cost_gpu_hours +=
            (preemption->lost_gpu_seconds + preemption->checkpoint_gpu_seconds) / to_seconds(HOUR);
}

static void summarize_standbys(RunMetrics *metrics, const Record *record, Interval billing_interval)
{
    FOR_EACH (standby, record->standbys) {
        Millis overlap_duration =
            interval_get_overlap(billing_interval, (Interval){standby->start, standby->end});
        metrics->standby_gpu_hours += (double)overlap_duration * standby->gpus / HOUR;
    }
}

/* A record that was not produced by the engine has no `team_waits`. */
static void copy_team_waits(Summary *summary, const Record *record)
{
    for (int32_t team = 0; record->team_waits && team < summary->teams.count; team++)
        memcpy(summary->teams.data[team].wait_seconds, record->team_waits[team],
               sizeof *record->team_waits);
}

bool analyse_run(const Scenario *scenario, const Record *record, const char *run_name,
                 const char *policy_name, Results *results, Error *error)
{
    AnalysisContext context = {.scenario = scenario,
                               .record = record,
                               .window = get_measurement_window(scenario, record),
                               .billing_interval = get_billing_interval(scenario, record),
                               .results = results};
    *results = (Results){};
    Summary *summary = &results->summary;
    *summary = (Summary){
        .name = g_utf8_make_valid(run_name, -1),
        .policy = g_utf8_make_valid(policy_name, -1),
        .arbiter = g_utf8_make_valid(scenario->arbiter ? scenario->arbiter : "", -1),
        .node_count = scenario->cluster.nodes.count,
        .gpus = scenario->cluster.gpus,
        .epoch = scenario->trace.epoch,
        .stop_reason = record->stop_reason,
        .metrics.window_start = to_seconds(context.window.start),
        .metrics.window_end = to_seconds(context.window.end),
    };
    FOR_EACH (assumption, scenario->assumptions) {
        Assumption assumption_copy = {g_intern_string(assumption->topic),
                                      g_utf8_make_valid(assumption->text, -1)};
        ARRAY_PUSH(summary->assumptions, assumption_copy);
    }
    summarize_unschedulable_jobs(summary, scenario, record);
    summarize_conflicts(summary, record);
    summarize_dry_run_preemptions(&summary->metrics, record);
    summarize_standbys(&summary->metrics, record, context.billing_interval);

    /* The passes run in dependency order; each header names the prerequisite passes. */
    bool ok = analyse_attempts(&context) && analyse_knock_on(&context) &&
              analyse_groups(&context) && analyse_hourly_usage(&context) &&
              analyse_showback(&context) && analyse_true_fairness(&context) &&
              analyse_services(&context) && analyse_idle_jobs(&context) &&
              analyse_priority_inflation(&context) && analyse_series(&context);
    if (!ok)
        return set_out_of_memory_error(error);
    copy_team_waits(summary, record);
    return true;
}
