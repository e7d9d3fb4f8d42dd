#include "sim/analysis/promises/witness.h"

Witness witness_from_job(const RecordIndex *record_index, JobId job, Interval interval)
{
    Witness witness = witness_from_team(record_index_get_job(record_index, job)->team, interval);
    witness.job = job;
    return witness;
}

void witness_add_blocking_job(Witness *witness, JobId job)
{
    if (job != NONE && witness->blocking_job_count < MAX_BLOCKING_JOBS)
        witness->blocking_jobs[witness->blocking_job_count++] = job;
}

static bool is_in_scope(const RecordIndex *record_index, JobFilter filter, BlockerScope scope,
                        const Witness *witness, JobId job)
{
    if (scope == BLOCKERS_SUBMITTED_LATER)
        return job > witness->job;
    if (scope == BLOCKERS_ANY_OTHER)
        return job != witness->job;
    bool is_covered =
        job_filter_matches(filter, record_index->scenario, record_index_get_job(record_index, job));
    return is_covered == (scope == BLOCKERS_COVERED);
}

/* An attempt without placements is assumed to run in every zone. */
static bool runs_in_team_zones(const RecordIndex *record_index, const Attempt *attempt,
                               int32_t team)
{
    int32_t placement_count;
    const Placement *placement =
        attempt_get_placements(record_index->record, attempt, &placement_count);
    FOR_EACH (zone, record_index->scenario->teams.data[team].zones)
        if (!placement || *zone == record_index->scenario->cluster.nodes.data[placement->node].zone)
            return true;
    return false;
}

/* Inserts `job` into the blocking jobs, which are sorted by the parallel array `gpu_times`, in
 * descending order. Replaces the last job if the list is full. */
static void insert_blocking_job(Witness *witness, double gpu_times[MAX_BLOCKING_JOBS], JobId job,
                                double gpu_time)
{
    int32_t i = MIN(witness->blocking_job_count, MAX_BLOCKING_JOBS - 1);
    witness->blocking_job_count = i + 1;
    for (; i > 0 && gpu_times[i - 1] < gpu_time; i--) {
        gpu_times[i] = gpu_times[i - 1];
        witness->blocking_jobs[i] = witness->blocking_jobs[i - 1];
    }
    gpu_times[i] = gpu_time;
    witness->blocking_jobs[i] = job;
}

void find_blocking_jobs(const RecordIndex *record_index, JobFilter filter, BlockerScope scope,
                        PromiseResult *result)
{
    if (result->verdict != VERDICT_BROKEN)
        return;
    Witness *witness = &result->witness;
    Interval interval = {witness->start_time, MAX(witness->end_time, witness->start_time + 1)};
    double gpu_times[MAX_BLOCKING_JOBS] = {};
    const Trace *trace = &record_index->scenario->trace;
    for (JobId job = 0; job < trace->jobs.count && trace->jobs.data[job].submit_time < interval.end;
         job++) {
        double gpu_time = 0;
        const Attempt *last_overlapping_attempt = nullptr;
        FOR_EACH_ATTEMPT (attempt, record_index, job) {
            Millis overlap_duration = interval_get_overlap(interval, attempt_get_interval(attempt));
            gpu_time += (double)overlap_duration * attempt->gpus;
            last_overlapping_attempt = overlap_duration ? attempt : last_overlapping_attempt;
        }
        if (gpu_time > gpu_times[MAX_BLOCKING_JOBS - 1] &&
            is_in_scope(record_index, filter, scope, witness, job) &&
            (witness->team == NONE ||
             runs_in_team_zones(record_index, last_overlapping_attempt, witness->team)))
            insert_blocking_job(witness, gpu_times, job, gpu_time);
    }
}
