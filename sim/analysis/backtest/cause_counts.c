#include "sim/analysis/backtest/cause_counts.h"

static_assert(CAUSE_UNKNOWN == CAUSE_COUNT - 1, "ordering by cause must put CAUSE_UNKNOWN last");

static int compare_cause_counts(const void *left, const void *right)
{
    const CauseCount *a = left, *b = right;
    if (a->job_count != b->job_count && a->cause != CAUSE_UNKNOWN && b->cause != CAUSE_UNKNOWN)
        return (int)(b->job_count - a->job_count);
    return (int)a->cause - (int)b->cause;
}

CauseCounts count_outliers_by_cause(const Backtest *backtest)
{
    int64_t job_counts[CAUSE_COUNT] = {};
    FOR_EACH (outlier, backtest->outliers)
        job_counts[outlier->cause]++;
    CauseCounts counts = {};
    for (OutlierCause cause = 0; cause < CAUSE_COUNT; cause++)
        if (job_counts[cause] > 0)
            counts.data[counts.count++] = (CauseCount){cause, job_counts[cause]};
    qsort(counts.data, counts.count, sizeof *counts.data, compare_cause_counts);
    return counts;
}
