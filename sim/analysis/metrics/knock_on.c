#include "sim/analysis/metrics/knock_on.h"

#include <stdlib.h>

/* A node failure, preemption or eviction, at the time when `attempt` stopped working. */
typedef struct {
    Millis time;
    const Attempt *attempt;
} Interruption;

typedef ARRAY(Interruption) Interruptions;

static int compare_interruptions(const void *left, const void *right)
{
    const Interruption *a = left, *b = right;
    return a->time != b->time ? compare_millis(a->time, b->time)
                              : (a->attempt > b->attempt) - (a->attempt < b->attempt);
}

/* The result is sorted by time. */
static bool collect_interruptions(const Record *record, Interruptions *interruptions)
{
    FOR_EACH (attempt, record->attempts) {
        bool is_failure = attempt->outcome == OUTCOME_NODE_FAILED;
        if (!is_failure && !attempt_was_preempted(attempt) && attempt->outcome != OUTCOME_DRAINED)
            continue;
        Millis time = is_failure ? attempt->end : attempt_get_work_end(attempt);
        if (!ARRAY_TRY_PUSH(*interruptions, ((Interruption){time, attempt})))
            return false;
    }
    if (interruptions->count > 0)
        qsort(interruptions->data, interruptions->count, sizeof *interruptions->data,
              compare_interruptions);
    return true;
}

/* Processes the simultaneous interruptions in [interruptions, interruptions_end), and returns their
 * knock-on loss in GPU-milliseconds. `is_displaced_by_failure` is indexed by job, and is true if
 * the job's latest interruption was caused by a failure, directly or indirectly. */
static double propagate_failures(const Interruption *interruptions,
                                 const Interruption *interruptions_end,
                                 bool *is_displaced_by_failure)
{
    for (const Interruption *interruption = interruptions; interruption < interruptions_end;
         interruption++)
        is_displaced_by_failure[interruption->attempt->job] =
            interruption->attempt->outcome == OUTCOME_NODE_FAILED;

    /* The record does not order simultaneous preemptions, so iterate to a fixed point. */
    double lost_gpu_time = 0;
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (const Interruption *interruption = interruptions; interruption < interruptions_end;
             interruption++) {
            const Attempt *victim = interruption->attempt;
            if (attempt_was_preempted(victim) && victim->preemptor != NONE &&
                is_displaced_by_failure[victim->preemptor] &&
                !is_displaced_by_failure[victim->job]) {
                is_displaced_by_failure[victim->job] = has_changed = true;
                lost_gpu_time += attempt_get_lost_gpu_time(victim);
            }
        }
    }
    return lost_gpu_time;
}

bool analyse_knock_on(const AnalysisContext *context)
{
    RunMetrics *metrics = &context->results->summary.metrics;
    if (metrics->node_failures == 0 || metrics->lost_preempted_gpu_hours == 0)
        return true;

    g_autofree bool *is_displaced_by_failure = TRY_NEW(bool, context->scenario->trace.jobs.count);
    Interruptions interruptions = {};
    bool ok = is_displaced_by_failure && collect_interruptions(context->record, &interruptions);
    const Interruption *sorted_interruptions = interruptions.data;
    for (int32_t first_index = 0, end_index = 0; ok && first_index < interruptions.count;
         first_index = end_index) {
        while (end_index < interruptions.count &&
               sorted_interruptions[end_index].time == sorted_interruptions[first_index].time)
            end_index++;
        metrics->lost_knock_on_gpu_hours +=
            propagate_failures(sorted_interruptions + first_index, sorted_interruptions + end_index,
                               is_displaced_by_failure) /
            HOUR;
    }
    ARRAY_FREE(interruptions);
    return ok;
}
