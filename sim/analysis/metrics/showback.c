#include "sim/analysis/metrics/showback.h"

#include "sim/analysis/common/ratio.h"
#include "sim/analysis/common/sample.h"
#include "sim/analysis/usage/entitlement.h"
#include "sim/analysis/usage/limit_averages.h"

/* An attempt, with the pool in which it ran. */
typedef struct {
    int32_t attempt_index, pool;
} PoolAttempt;

/* The consecutive periods of one kind. */
typedef struct {
    const AnalysisContext *context;
    PeriodKind period_kind;
    Interval period;             /* the open period */
    TeamGpuTime *team_gpu_times; /* by team, in the open period */
    /* The first unread index in the trace's jobs and in the record's attempts and placements. */
    int32_t next_job, next_attempt_index, next_placement_index;
    ARRAY(PoolAttempt) running_attempts; /* attempts that continue from the previous period */
} Showback;

/* The state for closing one period. */
typedef struct {
    /* The exclusive upper bound for event times. An event at the end of a period counts in the next
     * period, unless the run ends then. */
    Millis event_end_time;
    TeamPeriod *rows;          /* by team */
    GHashTable *usage_indices; /* (team, pool, class) -> index in Results.usage, plus 1 */
} PeriodAccumulator;

static void open_period(Showback *showback, Millis start_time)
{
    Calendar calendar = scenario_get_calendar(showback->context->scenario);
    Millis end_time = showback->period_kind == PERIOD_WEEK
                          ? calendar_get_week_start(calendar, start_time, 1)
                          : calendar_get_month_start(calendar, start_time, 1, 1);
    showback->period =
        (Interval){start_time, MIN(end_time, showback->context->billing_interval.end)};
}

static bool add_usage(const Showback *showback, GHashTable *usage_indices, const Job *job,
                      int32_t pool, double gpu_hours)
{
    const Scenario *scenario = showback->context->scenario;
    Results *results = showback->context->results;
    gsize team_pool_index = (gsize)job->team * scenario->cluster.pools.count + pool;
    gpointer key = GSIZE_TO_POINTER(team_pool_index * scenario->classes.count + job->job_class);
    int32_t usage_index = GPOINTER_TO_INT(g_hash_table_lookup(usage_indices, key)) - 1;
    if (usage_index == NONE) {
        PeriodUsage usage = {.start = showback->period.start,
                             .team = job->team,
                             .pool = pool,
                             .job_class = job->job_class,
                             .kind = showback->period_kind};
        if (!ARRAY_TRY_PUSH(results->usage, usage))
            return false;
        usage_index = results->usage.count - 1;
        g_hash_table_insert(usage_indices, key, GINT_TO_POINTER(usage_index + 1));
    }
    results->usage.data[usage_index].gpu_hours += gpu_hours;
    return true;
}

static bool accumulate_attempt(Showback *showback, const PeriodAccumulator *accumulator,
                               PoolAttempt pool_attempt)
{
    const Attempt *attempt = &showback->context->record->attempts.data[pool_attempt.attempt_index];
    const Job *job = &showback->context->scenario->trace.jobs.data[attempt->job];
    double gpu_time = attempt_get_gpu_time(attempt, showback->period);
    if (gpu_time > 0 &&
        !add_usage(showback, accumulator->usage_indices, job, pool_attempt.pool, gpu_time / HOUR))
        return false;
    if (attempt->end >= accumulator->event_end_time)
        return ARRAY_TRY_PUSH(showback->running_attempts, pool_attempt);
    if (attempt->end >= showback->period.start && attempt->outcome != OUTCOME_COMPLETED) {
        TeamPeriod *row = &accumulator->rows[job->team];
        row->preemption_count += attempt_was_preempted(attempt);
        row->lost_gpu_hours += attempt_get_lost_gpu_time(attempt) / HOUR;
    }
    return true;
}

/* An attempt runs in a single pool, so its first placement identifies the pool. `attempt_index`
 * must increase between calls. */
static int32_t find_attempt_pool(Showback *showback, int32_t attempt_index)
{
    const Record *record = showback->context->record;
    const Cluster *cluster = &showback->context->scenario->cluster;
    for (; cluster->pools.count > 1 && showback->next_placement_index < record->placements.count;
         showback->next_placement_index++) {
        const Placement *placement = &record->placements.data[showback->next_placement_index];
        if (placement->attempt == attempt_index)
            return cluster->nodes.data[placement->node].pool;
    }
    return 0;
}

static bool accumulate_attempts(Showback *showback, const PeriodAccumulator *accumulator)
{
    /* This filters `running_attempts` in place: a push overwrites only elements already read. */
    int32_t running_count = showback->running_attempts.count;
    showback->running_attempts.count = 0;
    for (int32_t i = 0; i < running_count; i++)
        if (!accumulate_attempt(showback, accumulator, showback->running_attempts.data[i]))
            return false;

    const Record *record = showback->context->record;
    while (showback->next_attempt_index < record->attempts.count &&
           record->attempts.data[showback->next_attempt_index].start <
               accumulator->event_end_time) {
        int32_t attempt_index = showback->next_attempt_index++;
        PoolAttempt pool_attempt = {attempt_index, find_attempt_pool(showback, attempt_index)};
        if (!accumulate_attempt(showback, accumulator, pool_attempt))
            return false;
    }
    return true;
}

/* Sets the wait metrics in `rows` from the jobs in [first_job, end_job), which TeamPeriod.job_count
 * must already include. */
static bool compute_wait_metrics(const AnalysisContext *context, JobId first_job, JobId end_job,
                                 TeamPeriod *rows)
{
    const Scenario *scenario = context->scenario;
    g_autofree Millis *sample_buffer = TRY_NEW(Millis, end_job - first_job);
    if (!sample_buffer)
        return false;
    g_autofree Sample *samples = NEW(Sample, scenario->teams.count);
    g_autofree double *wait_sums = NEW(double, scenario->teams.count);
    for (int32_t team = 0, buffer_offset = 0; team < scenario->teams.count; team++) {
        samples[team].data = sample_buffer + buffer_offset;
        buffer_offset += rows[team].job_count;
    }
    for (JobId id = first_job; id < end_job; id++) {
        const Job *job = &scenario->trace.jobs.data[id];
        const JobStats *stats = &context->results->jobs[id];
        if (stats->first_attempt_index == NONE || !job_is_counted(scenario, job))
            continue;
        samples[job->team].data[samples[job->team].count++] = stats->wait_time;
        wait_sums[job->team] += (double)stats->wait_time;
    }
    for (int32_t team = 0; team < scenario->teams.count; team++) {
        rows[team].never_started_count = rows[team].job_count - samples[team].count;
        rows[team].wait_mean = compute_ratio(wait_sums[team] / SECOND, samples[team].count);
        rows[team].wait_p95 = sample_get_percentile(&samples[team], 0.95);
    }
    return true;
}

static bool accumulate_jobs(Showback *showback, const PeriodAccumulator *accumulator)
{
    const Scenario *scenario = showback->context->scenario;
    const Job *jobs = scenario->trace.jobs.data;
    JobId first_job = showback->next_job;
    while (first_job < scenario->trace.jobs.count &&
           jobs[first_job].submit_time < showback->period.start)
        first_job++;
    JobId end_job = first_job;
    for (; end_job < scenario->trace.jobs.count &&
           jobs[end_job].submit_time < accumulator->event_end_time;
         end_job++)
        accumulator->rows[jobs[end_job].team].job_count += job_is_counted(scenario, &jobs[end_job]);
    showback->next_job = end_job;
    return compute_wait_metrics(showback->context, first_job, end_job, accumulator->rows);
}

/* Adds the GPU times and budgets to `rows`, and appends the rows of the teams that were active or
 * have a budget to the results. */
static bool append_rows(const Showback *showback, TeamPeriod *rows)
{
    const Scenario *scenario = showback->context->scenario;
    for (int32_t team = 0; team < scenario->teams.count; team++)
        FOR_EACH_TEAM_TO_ROOT (ancestor, scenario, team)
            rows[ancestor].tree_gpu_hours += showback->team_gpu_times[team].allocated_time / HOUR;
    for (int32_t team = 0; team < scenario->teams.count; team++) {
        TeamGpuTime gpu_time = showback->team_gpu_times[team];
        TeamPeriod *row = &rows[team];
        row->team = team;
        row->kind = showback->period_kind;
        row->start = showback->period.start;
        row->end = showback->period.end;
        row->gpu_hours = gpu_time.allocated_time / HOUR;
        row->queued_gpu_hours = gpu_time.queued_time / HOUR;
        row->owed_gpu_hours = gpu_time.owed_time / HOUR;
        row->delivered_gpu_hours = team_gpu_time_get_delivered(gpu_time) / HOUR;
        row->budget_gpu_hours = compute_prorated_budget(scenario, team, showback->period);
        double activity_sum = gpu_time.allocated_time + gpu_time.queued_time + row->job_count +
                              row->preemption_count + row->lost_gpu_hours;
        if ((activity_sum > 0 || !isnan(row->budget_gpu_hours)) &&
            !ARRAY_TRY_PUSH(showback->context->results->periods, *row))
            return false;
    }
    return true;
}

/* Appends the rows of the open period to the results, and opens the next period. */
static bool close_period(Showback *showback)
{
    const AnalysisContext *context = showback->context;
    int32_t team_count = context->scenario->teams.count;
    Millis end_time = showback->period.end;
    bool is_end_of_run =
        end_time == context->billing_interval.end && end_time >= context->record->end;
    g_autofree TeamPeriod *rows = NEW(TeamPeriod, team_count);
    g_autoptr(GHashTable) usage_indices = g_hash_table_new(nullptr, nullptr);
    PeriodAccumulator accumulator = {
        .event_end_time = end_time + is_end_of_run, .rows = rows, .usage_indices = usage_indices};
    if (!accumulate_attempts(showback, &accumulator) || !accumulate_jobs(showback, &accumulator) ||
        !append_rows(showback, rows))
        return false;
    memset(showback->team_gpu_times, 0, team_count * sizeof *showback->team_gpu_times);
    open_period(showback, end_time);
    return true;
}

/* An empty billing interval has one empty period of each kind, which counts its jobs. */
static bool accumulate_periods(const AnalysisContext *context, Showback *showbacks, int kind_count)
{
    g_autoptr(Timeline) timeline =
        timeline_new(context->scenario, context->record, context->billing_interval, HOUR, nullptr);
    g_autoptr(EntitlementCalculator) entitlement = entitlement_new(context->scenario, timeline);
    Millis next_period_end;
    do {
        next_period_end = NEVER;
        for (int i = 0; i < kind_count; i++)
            next_period_end = MIN(next_period_end, showbacks[i].period.end);
        while (timeline_get_segment(timeline).end < next_period_end) {
            if (!entitlement_advance(entitlement, next_period_end))
                return false;
            for (int i = 0; i < kind_count; i++)
                entitlement_add_gpu_times(entitlement, showbacks[i].team_gpu_times);
        }
        for (int i = 0; i < kind_count; i++)
            if (showbacks[i].period.end == next_period_end && !close_period(&showbacks[i]))
                return false;
    } while (next_period_end < context->billing_interval.end);
    return true;
}

bool analyse_showback(const AnalysisContext *context)
{
    static_assert(PERIOD_MONTH == PERIOD_KIND_COUNT - 1,
                  "a trace without dates omits the last kind");
    int kind_count = context->scenario->trace.epoch == UNSET ? PERIOD_MONTH : PERIOD_KIND_COUNT;
    Showback showbacks[PERIOD_KIND_COUNT];
    for (int i = 0; i < kind_count; i++) {
        showbacks[i] =
            (Showback){.context = context,
                       .period_kind = i,
                       .team_gpu_times = NEW(TeamGpuTime, context->scenario->teams.count)};
        open_period(&showbacks[i], context->billing_interval.start);
    }
    bool ok = accumulate_periods(context, showbacks, kind_count);
    for (int i = 0; i < kind_count; i++) {
        ARRAY_FREE(showbacks[i].running_attempts);
        g_free(showbacks[i].team_gpu_times);
    }
    return ok;
}
