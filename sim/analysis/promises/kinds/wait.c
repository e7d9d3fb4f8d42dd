/* Property: each percentile that Promise.max_waits specifies is within its bound, over the total
 * waits of the covered jobs submitted in the measurement window. Replicas are excluded. A job's
 * total includes waits after preemptions, and time in which it was ineligible. It is infinite if a
 * wait never ends, or if the job is unschedulable and never started.
 *
 * Exercised: has_contended_job() is true for the measured jobs. */
#include "sim/analysis/promises/kinds/wait.h"

#include "sim/analysis/common/sample.h"
#include "sim/analysis/common/window.h"
#include "sim/analysis/event_format.h"
#include "sim/analysis/promises/waits.h"

static constexpr double PERCENTILE_FRACTIONS[WAIT_BOUND_COUNT] = {0.5, 0.95, 0.99, 1};
static const char *const PERCENTILE_NAMES[WAIT_BOUND_COUNT] = {"median", "p95", "p99", "maximum"};

static void remove_unmeasured_jobs(const RecordIndex *record_index, IndexArray *jobs)
{
    Interval window = get_measurement_window(record_index->scenario, record_index->record);
    int32_t measured_count = 0;
    FOR_EACH (job, *jobs)
        if (window_contains_submit(window, record_index_get_job(record_index, *job)) &&
            !record_index_is_replica(record_index, *job))
            jobs->data[measured_count++] = *job;
    jobs->count = measured_count;
}

/* Returns NEVER for an infinite total. */
static Millis compute_total_wait(const RecordIndex *record_index, JobId job, Interval *longest_wait)
{
    Millis total_wait_time = 0,
           eligible_time = record_index_get_job(record_index, job)->eligible_time;
    *longest_wait = (Interval){eligible_time, eligible_time};
    if (record_index->record->job_results[job].obstacle != OBSTACLE_NONE &&
        record_index->jobs[job].first_attempt_index == NONE) {
        longest_wait->end = NEVER;
        return NEVER;
    }
    for (WaitIterator iterator = {.record_index = record_index, .job = job};
         wait_iterator_advance(&iterator);) {
        if (interval_to_seconds(iterator.wait) > interval_to_seconds(*longest_wait))
            *longest_wait = iterator.wait;
        total_wait_time += interval_get_duration(iterator.wait);
    }
    return longest_wait->end == NEVER ? NEVER : total_wait_time;
}

/* Returns the bound with the highest closeness. */
static WaitBound observe_percentiles(const PromiseCheck *check, Sample waits)
{
    int32_t finite_count = 0;
    for (int32_t i = 0; i < waits.count; i++)
        finite_count += waits.data[i] < NEVER;
    WaitBound worst_bound = WAIT_MAX;
    for (WaitBound bound = 0; bound < WAIT_BOUND_COUNT; bound++) {
        Millis max_wait_time = check->promise->max_waits[bound];
        if (max_wait_time == UNSET)
            continue;
        /* Interpolating between a finite and an infinite wait yields an infinite wait. */
        bool is_infinite = PERCENTILE_FRACTIONS[bound] * (waits.count - 1) > finite_count - 1;
        double wait_seconds =
            is_infinite ? INFINITY : sample_get_percentile(&waits, PERCENTILE_FRACTIONS[bound]);
        if (promise_result_observe_value(check->result, MAX_SECONDS_BOUND, wait_seconds,
                                         to_seconds(max_wait_time)))
            worst_bound = bound;
    }
    return worst_bound;
}

void check_wait_promise(PromiseCheck *check)
{
    RecordIndex *record_index = check->record_index;
    PromiseResult *result = check->result;
    IndexArray *jobs = &check->jobs;
    for (WaitBound bound = 0; bound < WAIT_BOUND_COUNT; bound++)
        if (check->promise->max_waits[bound] != UNSET)
            promise_result_set_bound(result, MAX_SECONDS_BOUND,
                                     to_seconds(check->promise->max_waits[bound]));
    remove_unmeasured_jobs(record_index, jobs);
    if (!has_contended_job(record_index, jobs)) {
        promise_result_set_sentence(
            result, jobs->count ? "No covered job competed for GPUs."
                                : "No covered job was submitted in the measurement window.");
        return;
    }
    g_autofree Millis *waits = TRY_NEW(Millis, jobs->count);
    if (!waits) {
        set_out_of_memory_error(&record_index->error);
        return;
    }
    Millis max_total_wait = -1;
    for (int32_t i = 0; i < jobs->count; i++) {
        Interval longest_wait;
        waits[i] = compute_total_wait(record_index, jobs->data[i], &longest_wait);
        if (waits[i] > max_total_wait) {
            max_total_wait = waits[i];
            result->witness = witness_from_job(record_index, jobs->data[i], longest_wait);
        }
    }
    WaitBound worst_bound =
        observe_percentiles(check, (Sample){.data = waits, .count = jobs->count});
    find_blocking_jobs(record_index, check->filter, BLOCKERS_ANY_OTHER, result);
    g_autofree char *max_wait_text =
        max_total_wait >= NEVER
            ? g_strdup("was never scheduled")
            : g_strconcat("was pending for ", format_wait_duration(max_total_wait).text, nullptr);
    promise_result_set_sentence(
        result, "The %s wait was %s, and the promise allows %s; %s %s.",
        PERCENTILE_NAMES[worst_bound], format_unbounded_duration(result->worst_value).text,
        format_duration(result->bound).text,
        format_job_label(check->scenario, result->witness.job).text, max_wait_text);
}
