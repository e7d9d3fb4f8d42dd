#include "sim/analysis/backtest/backtest.h"

#include "sim/analysis/analysis.h"
#include "sim/analysis/backtest/recorded_schedule.h"
#include "sim/analysis/common/record_queries.h"

/* A job that starts during the warm start is excluded, because its error is 0 by construction. A
 * job that is still pending at the end of the warm start counts as queued at that time. */
static bool is_job_compared(const Scenario *scenario, const Job *job)
{
    Millis queue_time = MAX(job->submit_time, scenario->warm_start_end);
    Millis start_time = MAX(job->recorded_start, job->eligible_time);
    return job->recorded_start != UNSET && job_is_counted(scenario, job) &&
           scenario->measure_start <= queue_time && queue_time <= scenario->measure_end &&
           scenario->warm_start_end <= start_time && start_time <= scenario->until;
}

bool backtest_is_possible(const Scenario *scenario)
{
    FOR_EACH (job, scenario->trace.jobs)
        if (is_job_compared(scenario, job))
            return true;
    return false;
}

static bool select_compared_jobs(const Scenario *scenario, IndexArray *jobs)
{
    for (JobId job = 0; job < scenario->trace.jobs.count; job++)
        if (is_job_compared(scenario, &scenario->trace.jobs.data[job]) &&
            !ARRAY_TRY_PUSH(*jobs, job))
            return false;
    return true;
}

/* Fills the zero-initialized `trace_record`, and initializes `context->schedules`. */
static bool build_schedules(BacktestContext *context, Record *trace_record,
                            const Record *simulated_record, const Record *fifo_record)
{
    const Scenario *scenario = context->scenario;
    const Trace *trace = &scenario->trace;
    ScheduleTimeline *schedules = context->schedules;
    return build_record_from_trace(scenario, trace_record) &&
           schedule_timeline_init(&schedules[SCHEDULE_RECORDED], trace, trace_record) &&
           schedule_timeline_init(&schedules[SCHEDULE_SIMULATED], trace, simulated_record) &&
           schedule_timeline_init(&schedules[SCHEDULE_FIFO], trace, fifo_record) &&
           schedule_timeline_compute_steps(&schedules[SCHEDULE_RECORDED], trace) &&
           schedule_timeline_compute_steps(&schedules[SCHEDULE_SIMULATED], trace) &&
           derive_idle_steps(&scenario->cluster, &schedules[SCHEDULE_RECORDED].steps, trace_record);
}

/* Fills `summaries`, and the `waits` of each schedule. */
static bool analyse_schedules(BacktestContext *context, const char *policy_name,
                              Summary summaries[SCHEDULE_SOURCE_COUNT], Error *error)
{
    static const char *const SOURCE_NAMES[SCHEDULE_SOURCE_COUNT] = {"recorded", "simulated",
                                                                    "fifo"};
    for (ScheduleSource source = 0; source < SCHEDULE_SOURCE_COUNT; source++) {
        ScheduleTimeline *schedule = &context->schedules[source];
        g_auto(Results) results = {};
        if (!analyse_run(context->scenario, schedule->record, SOURCE_NAMES[source],
                         source == SCHEDULE_SIMULATED ? policy_name : SOURCE_NAMES[source],
                         &results, error))
            return false;
        for (JobId job = 0; job < context->scenario->trace.jobs.count; job++)
            schedule->waits[job] = results.jobs[job].wait_time;
        summaries[source] = results_take_summary(&results);
    }
    return true;
}

static int64_t find_peak_gpus(const OccupancySteps *steps)
{
    int64_t peak_gpus = 0;
    FOR_EACH (step, *steps)
        peak_gpus = MAX(peak_gpus, step->allocated_gpus);
    return peak_gpus;
}

static int64_t count_overrun_jobs(const BacktestContext *context)
{
    const Record *simulated_record = context->schedules[SCHEDULE_SIMULATED].record;
    int64_t overrun_count = 0;
    FOR_EACH (id, context->compared_jobs) {
        const Job *job = &context->scenario->trace.jobs.data[*id];
        overrun_count += simulated_record->job_results[*id].state == JOB_TIMEOUT &&
                         job->duration - job->time_limit > MAX_SCHEDULER_LATENCY;
    }
    return overrun_count;
}

static bool compare_schedules(const BacktestContext *context, Backtest *backtest)
{
    const OccupancySteps *recorded_steps = &context->schedules[SCHEDULE_RECORDED].steps;
    backtest->peak_gpus = find_peak_gpus(recorded_steps);
    backtest->overrun_job_count = count_overrun_jobs(context);
    return compute_error_stats(context, &backtest->overall_errors, backtest->errors_by_group) &&
           find_standstills(context->scenario, recorded_steps, &backtest->standstills) &&
           find_outliers(context, &backtest->standstills, &backtest->outliers);
}

bool backtest_compute(const Scenario *scenario, const char *policy_name,
                      const Record *simulated_record, const Record *fifo_record, Backtest *backtest,
                      Error *error)
{
    *backtest = (Backtest){};
    g_auto(Record) trace_record = {};
    BacktestContext context = {.scenario = scenario};
    bool ok = select_compared_jobs(scenario, &context.compared_jobs) &&
              build_schedules(&context, &trace_record, simulated_record, fifo_record) &&
              analyse_schedules(&context, policy_name, backtest->summaries, error) &&
              compare_schedules(&context, backtest);
    for (ScheduleSource source = 0; source < SCHEDULE_SOURCE_COUNT; source++)
        schedule_timeline_clear(&context.schedules[source]);
    ARRAY_FREE(context.compared_jobs);
    return ok || set_out_of_memory_error(error);
}

void backtest_clear(Backtest *backtest)
{
    for (ScheduleSource source = 0; source < SCHEDULE_SOURCE_COUNT; source++)
        summary_clear(&backtest->summaries[source]);
    for (JobGrouping grouping = 0; grouping < GROUPING_COUNT; grouping++) {
        FOR_EACH (stats, backtest->errors_by_group[grouping])
            g_free(stats->name);
        ARRAY_FREE(backtest->errors_by_group[grouping]);
    }
    ARRAY_FREE(backtest->outliers);
    ARRAY_FREE(backtest->standstills);
}
