#include "sim/analysis/promises/preemption_loop.h"

#include "sim/analysis/promises/witness.h"

#include <stdlib.h>

/* A longer loop that persists is still detected, because the run stops as a livelock. */
constexpr int MAX_LOOP_LENGTH = 64;

typedef ARRAY(const Attempt *) PreemptedAttempts;

/* The unproductive preemptions of one job so far. */
typedef struct {
    const Attempt *last_preemption;
    int64_t epoch;            /* the number of external events up to `last_preemption` */
    int32_t preemption_count; /* in that epoch */
    bool is_covered;          /* whether the job is in the `jobs` of find_preemption_loop() */
} VictimHistory;

/* Time-slicing, in which each job retains most of its work, is intentional and not a loop. */
static bool is_unproductive_preemption(const Attempt *attempt)
{
    return attempt_was_preempted(attempt) && attempt->preemptor != NONE &&
           2 * attempt->retained_work <= attempt->end - attempt->start;
}

static int compare_by_work_end(const void *left, const void *right)
{
    const Attempt *a = *(const Attempt *const *)left, *b = *(const Attempt *const *)right;
    int order = compare_millis(attempt_get_work_end(a), attempt_get_work_end(b));
    return order ? order : (a > b) - (a < b);
}

/* Returns the cumulative number of external events over time. The caller clears the result. */
static StepFunction count_external_events(RecordIndex *record_index)
{
    StepFunction event_count = record_index_make_step_function(record_index);
    for (JobId job = 0; job < record_index->scenario->trace.jobs.count; job++) {
        step_function_add(&event_count,
                          (Interval){record_index_get_job(record_index, job)->eligible_time, NEVER},
                          1);
        step_function_add(&event_count,
                          (Interval){job_get_end(record_index->record, job, NEVER), NEVER}, 1);
    }
    FOR_EACH (outage, record_index->record->outages) {
        step_function_add(&event_count, (Interval){outage->start, NEVER}, 1);
        step_function_add(&event_count, (Interval){outage_get_interval(outage).end, NEVER}, 1);
    }
    step_function_finalize(&event_count);
    return event_count;
}

/* Follows the chain of preemptors from the victim of `preemption`. Returns true, and sets
 * `*witness`, if the chain is a loop that contains a covered job. `histories` is indexed by job. */
static bool completes_loop(const RecordIndex *record_index, const VictimHistory *histories,
                           const Attempt *preemption, Witness *witness)
{
    Witness loop_witness =
        witness_from_job(record_index, preemption->job, attempt_get_interval(preemption));
    bool has_covered_job = false;
    JobId job = preemption->job;
    for (int chain_length = 0; chain_length < MAX_LOOP_LENGTH; chain_length++) {
        const VictimHistory *history = &histories[job];
        if (history->preemption_count < 2 || history->epoch != histories[preemption->job].epoch)
            return false;
        has_covered_job |= history->is_covered;
        loop_witness.start_time = MIN(loop_witness.start_time, history->last_preemption->start);
        job = history->last_preemption->preemptor;
        if (job == preemption->job) {
            if (has_covered_job)
                *witness = loop_witness;
            return has_covered_job;
        }
        witness_add_blocking_job(&loop_witness, job);
    }
    return false;
}

/* `preemptions` must be sorted by time. */
static bool find_first_loop(RecordIndex *record_index, const IndexArray *jobs,
                            const PreemptedAttempts *preemptions, Witness *witness)
{
    g_autofree VictimHistory *histories =
        TRY_NEW(VictimHistory, record_index->scenario->trace.jobs.count);
    if (!histories)
        return set_out_of_memory_error(&record_index->error);
    FOR_EACH (job, *jobs)
        histories[*job].is_covered = true;
    g_auto(StepFunction) event_count = count_external_events(record_index);
    FOR_EACH (preemption, *preemptions) {
        VictimHistory *history = &histories[(*preemption)->job];
        int64_t epoch =
            step_function_get_value(&event_count, attempt_get_work_end(*preemption), nullptr);
        history->preemption_count = epoch == history->epoch ? history->preemption_count + 1 : 1;
        history->epoch = epoch;
        history->last_preemption = *preemption;
        if (completes_loop(record_index, histories, *preemption, witness))
            return true;
    }
    return false;
}

/* Node failures can also cause a livelock, so the run must have stopped at `last_preemption`. */
static bool find_preemption_livelock(const RecordIndex *record_index,
                                     const Attempt *last_preemption, Witness *witness)
{
    if (record_index->record->stop_reason != STOP_LIVELOCK ||
        last_preemption->end != record_index->record->end)
        return false;
    *witness =
        witness_from_job(record_index, last_preemption->job, attempt_get_interval(last_preemption));
    witness_add_blocking_job(witness, last_preemption->preemptor);
    return true;
}

bool find_preemption_loop(RecordIndex *record_index, const IndexArray *jobs, Witness *witness)
{
    PreemptedAttempts preemptions = {};
    bool is_loop_possible = record_index->record->stop_reason == STOP_LIVELOCK;
    FOR_EACH (attempt, record_index->record->attempts)
        if (is_unproductive_preemption(attempt)) {
            PUSH_OR_SET_ERROR(record_index, preemptions, attempt);
            is_loop_possible |= record_index->jobs[attempt->job].is_preemptor;
        }
    bool is_found = false;
    if (is_loop_possible && preemptions.count > 0) {
        qsort((void *)preemptions.data, preemptions.count, sizeof *preemptions.data,
              compare_by_work_end);
        is_found = find_first_loop(record_index, jobs, &preemptions, witness) ||
                   find_preemption_livelock(record_index, preemptions.data[preemptions.count - 1],
                                            witness);
    }
    ARRAY_FREE(preemptions);
    return is_found;
}
