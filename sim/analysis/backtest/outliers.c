#include "sim/analysis/backtest/outliers.h"

#include "sim/analysis/common/interval.h"

#include <stdlib.h>

/* The outlier count is at most the compared job count / JOBS_PER_OUTLIER, clamped to
 * [MIN_OUTLIER_LIMIT, MAX_OUTLIER_LIMIT], plus the jobs that never start. The maximum exists
 * because inferring each cause scans the trace. */
constexpr int JOBS_PER_OUTLIER = 20;
constexpr int MIN_OUTLIER_LIMIT = 10;
constexpr int MAX_OUTLIER_LIMIT = 2000;

static Millis get_absolute_error(const Outlier *outlier)
{
    return outlier->simulated_start == NEVER
               ? NEVER
               : ABS(outlier->simulated_start - outlier->recorded_start);
}

static int compare_by_descending_error(const void *left, const void *right)
{
    const Outlier *a = left, *b = right;
    int order = compare_millis(get_absolute_error(b), get_absolute_error(a));
    return order ? order : a->job - b->job;
}

bool find_outliers(const BacktestContext *context, const Standstills *standstills,
                   Outliers *outliers)
{
    int32_t never_started_count = 0;
    FOR_EACH (job, context->compared_jobs) {
        Outlier candidate = {
            .job = *job,
            .recorded_start = context->schedules[SCHEDULE_RECORDED].first_starts[*job],
            .simulated_start = context->schedules[SCHEDULE_SIMULATED].first_starts[*job],
        };
        never_started_count += candidate.simulated_start == NEVER;
        if (get_absolute_error(&candidate) > MAX_SCHEDULER_LATENCY &&
            !ARRAY_TRY_PUSH(*outliers, candidate))
            return false;
    }
    if (outliers->count > 0)
        qsort(outliers->data, outliers->count, sizeof *outliers->data, compare_by_descending_error);
    int32_t max_outlier_count = CLAMP(context->compared_jobs.count / JOBS_PER_OUTLIER,
                                      MIN_OUTLIER_LIMIT, MAX_OUTLIER_LIMIT);
    outliers->count = MIN(outliers->count, never_started_count + max_outlier_count);
    FOR_EACH (outlier, *outliers)
        outlier->cause = infer_outlier_cause(context, standstills, outlier->job);
    return true;
}
