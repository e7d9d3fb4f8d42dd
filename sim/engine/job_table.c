#include "sim/engine/job_table.h"

constexpr int JOBS_PER_PROGRESS_REPORT = 32;

bool job_table_init(JobTable *jobs, RunState *run)
{
    int32_t job_count = run->scenario->trace.jobs.count;
    *jobs = (JobTable){.run = run, .statuses = TRY_NEW(JobStatus, job_count)};
    JobResult *results = run->record->job_results = TRY_NEW(JobResult, job_count);
    if (!jobs->statuses || !results)
        return false;
    for (JobId job = 0; job < job_count; job++) {
        jobs->statuses[job] = (JobStatus){.slot = SLOT_INACTIVE};
        results[job] = (JobResult){.end = UNSET, .state = JOB_NEVER_STARTED};
    }
    return true;
}

void job_table_clear(JobTable *jobs)
{
    g_free(jobs->statuses);
    timer_queue_clear(&jobs->cancellations);
}

void job_table_enqueue(JobTable *jobs, JobId job)
{
    RunState *run = jobs->run;
    JobStatus *status = &jobs->statuses[job];
    status->slot = SLOT_PENDING;
    status->wait_clock = run->now - status->wait_clock;
    jobs->pending_count++;
    if (!run->ops->on_job_queued(run->scheduler, job))
        run_state_fail_out_of_memory(run);
}

void job_table_dequeue(JobTable *jobs, JobId job)
{
    JobStatus *status = &jobs->statuses[job];
    status->slot = SLOT_INACTIVE;
    status->wait_clock = jobs->run->now - status->wait_clock;
    jobs->pending_count--;
    jobs->unschedulable_count -= jobs->run->record->job_results[job].obstacle != OBSTACLE_NONE;
}

void job_table_retire(JobTable *jobs, JobId job, JobState state)
{
    Record *record = jobs->run->record;
    JobResult *result = &record->job_results[job];
    result->end = record->end = jobs->run->now;
    if (result->state != JOB_NEVER_STARTED)
        result->state = state;
    jobs->retired_count++;
    job_table_report_progress(jobs);
    job_table_count_progress(jobs);
    if (jobs->cancellations.timers.count)
        timer_queue_cancel(&jobs->cancellations, job);
}

JobState job_table_get_cancelled_state(const JobTable *jobs, JobId job)
{
    return job_is_replica(jobs->run->scenario, run_state_get_job(jobs->run, job)) ? JOB_COMPLETED
                                                                                  : JOB_CANCELLED;
}

void job_table_cancel(JobTable *jobs, JobId job)
{
    if (jobs->statuses[job].slot == SLOT_PENDING) {
        jobs->run->ops->on_job_cancelled(jobs->run->scheduler, job);
        job_table_dequeue(jobs, job);
    }
    job_table_retire(jobs, job, job_table_get_cancelled_state(jobs, job));
}

void job_table_reject(JobTable *jobs, JobId job)
{
    if (!jobs->run->has_stopped && jobs->statuses[job].slot != SLOT_PENDING)
        run_state_reject_action(jobs->run, job, "reject a job that is not pending");
    if (jobs->run->has_stopped)
        return;
    job_table_dequeue(jobs, job);
    job_table_retire(jobs, job, JOB_CANCELLED);
}

void job_table_set_obstacle(JobTable *jobs, JobId job, Obstacle obstacle)
{
    JobResult *result = &jobs->run->record->job_results[job];
    jobs->unschedulable_count += (obstacle != OBSTACLE_NONE) - (result->obstacle != OBSTACLE_NONE);
    result->obstacle = obstacle;
}

void job_table_report_progress(const JobTable *jobs)
{
    const Scenario *scenario = jobs->run->scenario;
    const ProgressObserver *observer = &scenario->progress_observer;
    if (observer->report_progress && jobs->retired_count % JOBS_PER_PROGRESS_REPORT == 0)
        observer->report_progress(observer->context, jobs->retired_count,
                                  scenario->trace.jobs.count);
}
