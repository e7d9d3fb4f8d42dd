#include "policies/slurm/controller/state/running_job_table.h"

RunningJobTable *running_job_table_new(SlurmJobRecord *records)
{
    RunningJobTable *self = g_new0(RunningJobTable, 1);
    self->records = records;
    return self;
}

static void free_running_jobs(RunningJobRecArray *running_jobs)
{
    FOR_EACH (running_job, *running_jobs) {
        ARRAY_FREE((*running_job)->nodes);
        g_free(*running_job);
    }
    ARRAY_FREE(*running_jobs);
}

void running_job_table_free(RunningJobTable *self)
{
    free_running_jobs(&self->running_recs);
    free_running_jobs(&self->completing_recs);
    free_running_jobs(&self->free_list);
    g_free(self);
}

RunningJobRec *running_job_table_add(RunningJobTable *self, RunningJobRec initial_rec)
{
    RunningJobRec *running_job = self->free_list.count
                                     ? self->free_list.data[--self->free_list.count]
                                     : g_new0(RunningJobRec, 1);
    initial_rec.nodes = running_job->nodes;
    initial_rec.nodes.count = 0;
    *running_job = initial_rec;
    self->records[initial_rec.job].running_index = self->running_recs.count;
    ARRAY_PUSH(self->running_recs, running_job);
    return running_job;
}

void running_job_table_mark_completing(RunningJobTable *self, RunningJobRec *running_job)
{
    int32_t index = self->records[running_job->job].running_index;
    self->records[ARRAY_SWAP_REMOVE(self->running_recs, index)->job].running_index = index;
    ARRAY_PUSH(self->completing_recs, running_job);
}

void running_job_table_recycle_completing(RunningJobTable *self)
{
    FOR_EACH (running_job, self->completing_recs)
        ARRAY_PUSH(self->free_list, *running_job);
    self->completing_recs.count = 0;
}

Millis running_job_get_kill_time(const RunningJobRec *running_job, const SlurmClock *clock)
{
    if (running_job->is_terminating)
        return NEVER;
    return running_job->grace_end_time != NEVER
               ? slurm_clock_get_tick(clock, PERIODIC_TIMEOUT, running_job->grace_end_time)
               : running_job->timeout_time;
}
