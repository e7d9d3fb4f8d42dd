#include "policies/staged/run.h"

#include <stdlib.h>

static int compare_preemptions(const void *left, const void *right)
{
    const DryRunPreemption *a = left, *b = right;
    return a->time != b->time ? (a->time > b->time) - (a->time < b->time) : a->job - b->job;
}

/* Appends the preemptions in `source` to `record->dry_run_preemptions`, sorted by time. */
static bool copy_preemptions(const Scenario *scenario, const Record *source, Record *record,
                             Error *error)
{
    auto preemptions = &record->dry_run_preemptions;
    /* By job: 1 plus the index of the preemption from which it has not yet resumed, or 0. */
    g_autofree int32_t *last_preemption_ids = TRY_NEW(int32_t, scenario->trace.jobs.count);
    if (!last_preemption_ids)
        return set_out_of_memory_error(error);
    FOR_EACH (attempt, source->attempts) {
        if (last_preemption_ids[attempt->job])
            preemptions->data[last_preemption_ids[attempt->job] - 1].checkpoint_gpu_seconds +=
                attempt->gpus * to_seconds(attempt->work_start - attempt->start);
        last_preemption_ids[attempt->job] = 0;
        if (attempt->preemptor == NONE)
            continue;
        DryRunPreemption preemption = {attempt->notice_time, attempt->job, attempt->preemptor,
                                       attempt_get_lost_gpu_time(attempt) / SECOND,
                                       attempt->gpus *
                                           to_seconds(attempt->end - attempt->notice_time)};
        if (!ARRAY_TRY_PUSH(*preemptions, preemption))
            return set_out_of_memory_error(error);
        last_preemption_ids[attempt->job] = preemptions->count;
    }
    if (preemptions->count)
        qsort(preemptions->data, preemptions->count, sizeof(DryRunPreemption), compare_preemptions);
    return true;
}

bool run_staged_policy(const StagedPolicy *policy, const Scenario *scenario, JobId traced_job,
                       Record *record, Error *error)
{
    StagedRun run = {*policy, traced_job};
    if (!engine_run(scenario, &STAGED_SCHEDULER, &run, record, error))
        return false;
    if (!policy->warn_only_preemption)
        return true;
    run.policy.preemption = policy->warn_only_preemption;
    Record dry_run_record;
    bool ok = engine_run(scenario, &STAGED_SCHEDULER, &run, &dry_run_record, error) &&
              copy_preemptions(scenario, &dry_run_record, record, error);
    record_clear(&dry_run_record);
    return ok;
}
