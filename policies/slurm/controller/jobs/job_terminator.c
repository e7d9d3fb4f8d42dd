#include "policies/slurm/controller/jobs/job_terminator.h"

#include "policies/slurm/controller/acct_policy/acct_policy.h"
#include "policies/slurm/controller/preempt/preempt_rules.h"

struct JobTerminator {
    const SlurmConfig *config;
    const SlurmClock *clock;
    const SlurmJobTable *jobs;
    const RunningJobTable *running_jobs;
    JobRunner *runner;
};

JobTerminator *job_terminator_new(const SlurmConfig *config, const SlurmClock *clock,
                                  const SlurmJobTable *jobs, const RunningJobTable *running_jobs,
                                  JobRunner *runner)
{
    JobTerminator *self = g_new(JobTerminator, 1);
    *self = (JobTerminator){config, clock, jobs, running_jobs, runner};
    return self;
}

void job_terminator_free(JobTerminator *self)
{
    g_free(self);
}

static PreemptionRequest make_preemption_request(const JobTerminator *self,
                                                 const RunningJobRec *running_job,
                                                 Millis notice_duration)
{
    bool cancels_job =
        preempt_get_mode(self->config, running_job->details) == PREEMPT_MODE_CANCEL ||
        !slurm_job_is_requeueable(self->config, self->jobs->scenario, running_job->job);
    return (PreemptionRequest){running_job->preemptor, notice_duration, cancels_job};
}

static void kill_preemptee(JobTerminator *self, const RunningJobRec *running_job)
{
    engine_preempt_job(self->jobs->engine, running_job->job,
                       make_preemption_request(self, running_job, 0));
}

/* The job is killed at the first periodic check after its grace time, unless its preemptor retries
 * sooner. */
static void begin_grace_time(JobTerminator *self, RunningJobRec *running_job, Millis grace_time)
{
    Millis now = self->clock->now;
    running_job->grace_end_time = MAX(MIN(now + grace_time, running_job->limit_end_time), now + 1);
    job_runner_lower_end_time(self->runner, running_job, running_job->grace_end_time);
    Millis notice_duration = running_job_get_kill_time(running_job, self->clock) - now;
    engine_signal_job(self->jobs->engine, running_job->job,
                      make_preemption_request(self, running_job, notice_duration));
}

void job_terminator_preempt_job(JobTerminator *self, JobId job, JobId preemptor)
{
    if (self->jobs->records[job].state != SLURM_JOB_RUNNING)
        return;
    RunningJobRec *running_job = running_job_table_get(self->running_jobs, job);
    if (running_job->is_terminating)
        return;
    if (running_job->grace_end_time != NEVER) {
        if (self->clock->now >= running_job->grace_end_time)
            kill_preemptee(self, running_job);
        return;
    }
    running_job->preemptor = preemptor;
    Millis grace_time = preempt_get_grace_time(self->config, running_job->details);
    if (!grace_time)
        kill_preemptee(self, running_job);
    else if (slurm_get_job_attributes(self->jobs->scenario, job)->options.exits_on_notice)
        engine_preempt_job(self->jobs->engine, job,
                           (PreemptionRequest){.preemptor = preemptor, .cancels_job = true});
    else
        begin_grace_time(self, running_job, grace_time);
}

void job_terminator_handle_timer(JobTerminator *self, JobId job)
{
    RunningJobRec *running_job = running_job_table_get(self->running_jobs, job);
    if (self->clock->now < running_job_get_kill_time(running_job, self->clock))
        job_runner_end_preempt_exemption(self->runner, running_job);
    else if (running_job->grace_end_time != NEVER)
        kill_preemptee(self, running_job);
    else
        engine_time_out_job(self->jobs->engine, job);
}

void job_terminator_enforce_budgets(JobTerminator *self)
{
    /* Iterates in reverse, because a job that times out is swap-removed from the array. */
    for (int32_t index = self->running_jobs->running_recs.count - 1; index >= 0; index--) {
        const RunningJobRec *running_job = self->running_jobs->running_recs.data[index];
        if (!running_job->is_terminating && acct_policy_is_budget_exhausted(running_job->details))
            engine_time_out_job(self->jobs->engine, running_job->job);
    }
}
