#include "sim/analysis/metrics/groups.h"

#include "sim/analysis/common/ratio.h"
#include "sim/analysis/common/sample.h"
#include "sim/analysis/common/size_bucket.h"

/* The minimum denominator of the bounded slowdown, so that very short jobs do not dominate the
 * mean. */
constexpr Millis MIN_SLOWDOWN_DURATION = 10 * SECOND;

/* A job attribute by which jobs are partitioned into groups. */
typedef enum {
    DIMENSION_TEAM,
    DIMENSION_USER,
    DIMENSION_CLASS,
    DIMENSION_SIZE,
    DIMENSION_COUNT
} GroupDimension;

/* Sums over the jobs of one group. Times are in milliseconds. */
typedef struct {
    int32_t job_count, completed_count, never_started_count, preemption_count;
    int32_t wait_count, jct_count; /* the number of terms in the wait and JCT sums */
    double wait_sum, weighted_wait_sum, weight_sum, jct_sum, slowdown_sum;
    Millis max_wait;
    double allocated_gpu_time, lost_gpu_seconds;
    Sample waits, jcts;
} GroupTotals;

typedef struct {
    const AnalysisContext *context;
    GroupMetricsArray *groups[DIMENSION_COUNT]; /* the output */
    GroupTotals *totals[DIMENSION_COUNT];       /* parallel to `groups` */
    GroupTotals overall_totals;
} GroupAccumulator;

static inline GroupTotals *get_group_totals(const GroupAccumulator *accumulator,
                                            GroupDimension dimension, const Job *job)
{
    const int32_t group_indices[DIMENSION_COUNT] = {job->team, job->user, job->job_class,
                                                    get_size_bucket(job->gpus)};
    return &accumulator->totals[dimension][group_indices[dimension]];
}

/* Takes ownership of `name`. `groups` must have spare capacity. */
static GroupMetrics *add_group(GroupMetricsArray *groups, char *name)
{
    groups->data[groups->count] = (GroupMetrics){.name = name};
    return &groups->data[groups->count++];
}

static bool create_groups(const Scenario *scenario,
                          GroupMetricsArray *const groups[DIMENSION_COUNT])
{
    const Trace *trace = &scenario->trace;
    int32_t max_job_gpus = 1;
    FOR_EACH (job, trace->jobs)
        max_job_gpus = MAX(max_job_gpus, job->gpus);
    int32_t bucket_count = get_size_bucket(max_job_gpus) + 1;
    if (!ARRAY_TRY_RESERVE(*groups[DIMENSION_TEAM], scenario->teams.count) ||
        !ARRAY_TRY_RESERVE(*groups[DIMENSION_USER], trace->users.strings.count) ||
        !ARRAY_TRY_RESERVE(*groups[DIMENSION_CLASS], scenario->classes.count) ||
        !ARRAY_TRY_RESERVE(*groups[DIMENSION_SIZE], bucket_count))
        return false;

    FOR_EACH (team, scenario->teams) {
        GroupMetrics *group = add_group(groups[DIMENSION_TEAM], g_strdup(team->name));
        group->quota = team->quota;
        group->floor = team->floor;
        group->ceiling = team->ceiling == UNLIMITED ? NAN : (double)team->ceiling;
        group->weight = team->weight;
        group->parent = team->parent;
    }
    FOR_EACH (user, trace->users.strings)
        add_group(groups[DIMENSION_USER], g_strdup(*user));
    FOR_EACH (job_class, scenario->classes)
        add_group(groups[DIMENSION_CLASS], g_strdup(job_class->name));
    for (int32_t bucket = 0; bucket < bucket_count; bucket++)
        add_group(groups[DIMENSION_SIZE], format_size_bucket(bucket));
    return true;
}

/* Returns the totals of a group that contains only job `id`, without its GPU time and samples. */
static inline GroupTotals compute_single_job_totals(const AnalysisContext *context, JobId id)
{
    const Job *job = &context->scenario->trace.jobs.data[id];
    const JobResult *result = &context->record->job_results[id];
    const JobStats *stats = &context->results->jobs[id];
    if (!job_is_counted(context->scenario, job))
        return (GroupTotals){.preemption_count = stats->preemption_count};
    GroupTotals totals = {
        .job_count = 1,
        .completed_count = result->state == JOB_COMPLETED,
        .never_started_count = stats->first_attempt_index == NONE,
        .preemption_count = stats->preemption_count,
        .lost_gpu_seconds = stats->lost_gpu_seconds,
    };
    if (!is_wait_measured(context, id))
        return totals;
    totals.wait_count = 1;
    totals.max_wait = stats->wait_time;
    totals.wait_sum = (double)stats->wait_time;
    totals.weight_sum = (double)job->duration * job->gpus;
    totals.weighted_wait_sum = totals.wait_sum * totals.weight_sum;
    if (result->end == UNSET)
        return totals;
    totals.jct_count = 1;
    totals.jct_sum = (double)(result->end - job->submit_time);
    double slowdown = totals.jct_sum / (double)MAX(job->duration, MIN_SLOWDOWN_DURATION);
    totals.slowdown_sum = MAX(slowdown, 1);
    return totals;
}

/* Does not merge the samples. */
static inline void add_totals(GroupTotals *sum, const GroupTotals *addend)
{
    sum->job_count += addend->job_count;
    sum->completed_count += addend->completed_count;
    sum->never_started_count += addend->never_started_count;
    sum->preemption_count += addend->preemption_count;
    sum->wait_count += addend->wait_count;
    sum->jct_count += addend->jct_count;
    sum->wait_sum += addend->wait_sum;
    sum->weighted_wait_sum += addend->weighted_wait_sum;
    sum->weight_sum += addend->weight_sum;
    sum->jct_sum += addend->jct_sum;
    sum->slowdown_sum += addend->slowdown_sum;
    sum->max_wait = MAX(sum->max_wait, addend->max_wait);
    sum->allocated_gpu_time += addend->allocated_gpu_time;
    sum->lost_gpu_seconds += addend->lost_gpu_seconds;
}

static void accumulate_totals(GroupAccumulator *accumulator)
{
    const AnalysisContext *context = accumulator->context;
    const Trace *trace = &context->scenario->trace;
    for (JobId id = 0; id < trace->jobs.count; id++) {
        GroupTotals job_totals = compute_single_job_totals(context, id);
#pragma GCC unroll 8
        for (int dimension = 0; dimension < DIMENSION_COUNT; dimension++)
            add_totals(get_group_totals(accumulator, dimension, &trace->jobs.data[id]),
                       &job_totals);
    }
    FOR_EACH (attempt, context->record->attempts) {
        const Job *job = &trace->jobs.data[attempt->job];
        double gpu_time = attempt_get_gpu_time(attempt, context->billing_interval);
#pragma GCC unroll 8
        for (int dimension = 0; dimension < DIMENSION_COUNT; dimension++)
            get_group_totals(accumulator, dimension, job)->allocated_gpu_time += gpu_time;
    }
    for (int32_t bucket = 0; bucket < accumulator->groups[DIMENSION_SIZE]->count; bucket++)
        add_totals(&accumulator->overall_totals, &accumulator->totals[DIMENSION_SIZE][bucket]);
}

/* Points the samples of the groups at consecutive slices of the buffers `waits` and `jcts`. */
static void assign_sample_slices(GroupTotals *groups, int32_t group_count, Millis *waits,
                                 Millis *jcts)
{
    for (GroupTotals *group = groups; group < groups + group_count; group++) {
        group->waits.data = waits;
        group->jcts.data = jcts;
        waits += group->wait_count;
        jcts += group->jct_count;
    }
}

/* Refills the overall samples in group order, so that each group's sample is a slice of them. */
static void collect_samples(const GroupAccumulator *accumulator, GroupDimension dimension)
{
    assign_sample_slices(accumulator->totals[dimension], accumulator->groups[dimension]->count,
                         accumulator->overall_totals.waits.data,
                         accumulator->overall_totals.jcts.data);
    const AnalysisContext *context = accumulator->context;
    const Trace *trace = &context->scenario->trace;
    for (JobId id = 0; id < trace->jobs.count; id++) {
        if (!is_wait_measured(context, id))
            continue;
        const Job *job = &trace->jobs.data[id];
        GroupTotals *group = get_group_totals(accumulator, dimension, job);
        group->waits.data[group->waits.count++] = context->results->jobs[id].wait_time;
        Millis end_time = context->record->job_results[id].end;
        if (end_time != UNSET)
            group->jcts.data[group->jcts.count++] = end_time - job->submit_time;
    }
}

static JobMetrics compute_job_metrics(GroupTotals *totals)
{
    JobMetrics metrics = {
        .jobs = totals->job_count,
        .completed = totals->completed_count,
        .never_started = totals->never_started_count,
        .preemptions = totals->preemption_count,
        .gpu_hours = totals->allocated_gpu_time / HOUR,
        .lost_gpu_hours = totals->lost_gpu_seconds / to_seconds(HOUR),
        .wait_mean = compute_ratio(totals->wait_sum / SECOND, totals->wait_count),
        .wait_max = totals->wait_count ? to_seconds(totals->max_wait) : NAN,
        .wait_weighted = compute_ratio(totals->weighted_wait_sum / SECOND, totals->weight_sum),
        .jct_mean = compute_ratio(totals->jct_sum / SECOND, totals->jct_count),
        .jct_p99 = sample_get_percentile(&totals->jcts, 0.99),
        .slowdown_mean = compute_ratio(totals->slowdown_sum, totals->jct_count),
    };
    /* Percentiles must be queried in ascending order, which an initializer does not guarantee. */
    metrics.wait_p50 = sample_get_percentile(&totals->waits, 0.50);
    metrics.wait_p95 = sample_get_percentile(&totals->waits, 0.95);
    metrics.wait_p99 = sample_get_percentile(&totals->waits, 0.99);
    return metrics;
}

static void append_sample(Sample *destination, const Sample *source)
{
    memcpy(destination->data + destination->count, source->data,
           source->count * sizeof *source->data);
    destination->count += source->count;
}

/* Replaces the JobMetrics of each parent team with those of its subtree. The samples must currently
 * be ordered by team. */
static bool compute_subtree_metrics(const GroupAccumulator *accumulator)
{
    const Scenario *scenario = accumulator->context->scenario;
    const Team *teams = scenario->teams.data;
    const GroupTotals *team_totals = accumulator->totals[DIMENSION_TEAM];
    g_autofree GroupTotals *subtree_totals = NEW(GroupTotals, scenario->teams.count);
    int64_t wait_count = 0; /* also an upper bound on the number of JCTs */
    for (int32_t team = 0; team < scenario->teams.count; team++)
        FOR_EACH_TEAM_TO_ROOT (ancestor, scenario, team)
            if (teams[ancestor].has_children) {
                add_totals(&subtree_totals[ancestor], &team_totals[team]);
                wait_count += team_totals[team].wait_count;
            }
    g_autofree Millis *sample_buffer = TRY_NEW(Millis, 2 * wait_count);
    if (!sample_buffer)
        return false;
    assign_sample_slices(subtree_totals, scenario->teams.count, sample_buffer,
                         sample_buffer + wait_count);
    for (int32_t team = 0; team < scenario->teams.count; team++)
        FOR_EACH_TEAM_TO_ROOT (ancestor, scenario, team)
            if (teams[ancestor].has_children) {
                append_sample(&subtree_totals[ancestor].waits, &team_totals[team].waits);
                append_sample(&subtree_totals[ancestor].jcts, &team_totals[team].jcts);
            }
    for (int32_t team = 0; team < scenario->teams.count; team++)
        if (teams[team].has_children)
            accumulator->groups[DIMENSION_TEAM]->data[team].job_metrics =
                compute_job_metrics(&subtree_totals[team]);
    return true;
}

static bool compute_group_metrics(GroupAccumulator *accumulator)
{
    for (GroupDimension dimension = 0; dimension < DIMENSION_COUNT; dimension++) {
        accumulator->totals[dimension] =
            TRY_NEW(GroupTotals, accumulator->groups[dimension]->count);
        if (!accumulator->totals[dimension])
            return false;
    }
    accumulate_totals(accumulator);

    GroupTotals *overall_totals = &accumulator->overall_totals;
    g_autofree Millis *sample_buffer =
        TRY_NEW(Millis, overall_totals->wait_count + overall_totals->jct_count);
    if (!sample_buffer)
        return false;
    overall_totals->waits = (Sample){.data = sample_buffer, .count = overall_totals->wait_count};
    overall_totals->jcts = (Sample){.data = sample_buffer + overall_totals->wait_count,
                                    .count = overall_totals->jct_count};
    for (GroupDimension dimension = 0; dimension < DIMENSION_COUNT; dimension++) {
        GroupMetricsArray *groups = accumulator->groups[dimension];
        GroupTotals *totals = accumulator->totals[dimension];
        /* A single group can reuse the samples of the previous dimension in any order. */
        if (dimension > 0 && groups->count == 1) {
            totals->waits = overall_totals->waits;
            totals->jcts = overall_totals->jcts;
        } else {
            collect_samples(accumulator, dimension);
        }
        for (int32_t group = 0; group < groups->count; group++)
            groups->data[group].job_metrics = compute_job_metrics(&totals[group]);
        if (dimension == DIMENSION_TEAM && !compute_subtree_metrics(accumulator))
            return false;
    }
    accumulator->context->results->summary.metrics.job_metrics =
        compute_job_metrics(overall_totals);
    return true;
}

bool analyse_groups(const AnalysisContext *context)
{
    Results *results = context->results;
    GroupAccumulator accumulator = {
        .context = context,
        .groups = {[DIMENSION_TEAM] = &results->summary.teams,
                   [DIMENSION_USER] = &results->users,
                   [DIMENSION_CLASS] = &results->summary.classes,
                   [DIMENSION_SIZE] = &results->sizes},
    };
    bool ok =
        create_groups(context->scenario, accumulator.groups) && compute_group_metrics(&accumulator);
    for (GroupDimension dimension = 0; dimension < DIMENSION_COUNT; dimension++)
        g_free(accumulator.totals[dimension]);
    return ok;
}
