#include "sim/engine/running_jobs.h"

#include "sim/engine/job_speed.h"

#include <math.h>

void running_jobs_init(RunningJobs *running_jobs, RunState *run)
{
    const Storage *storage = &run->scenario->cluster.storage;
    *running_jobs = (RunningJobs){
        .run = run,
        .write_channel = {.gb_s = storage->write_gb_s, .node_gb_s = storage->node_write_gb_s},
        .read_channel = {.gb_s = storage->read_gb_s, .node_gb_s = storage->node_read_gb_s}};
}

void running_jobs_clear(RunningJobs *running_jobs)
{
    FOR_EACH (running_job, running_jobs->slots)
        ARRAY_FREE(running_job->allocation);
    ARRAY_FREE(running_jobs->slots);
    ARRAY_FREE(running_jobs->free_slots);
    timer_queue_clear(&running_jobs->timers);
    ARRAY_FREE(running_jobs->write_channel.transfers);
    ARRAY_FREE(running_jobs->read_channel.transfers);
}

static int32_t allocate_slot(RunningJobs *running_jobs)
{
    if (running_jobs->free_slots.count)
        return running_jobs->free_slots.data[--running_jobs->free_slots.count];
    ARRAY_PUSH(running_jobs->slots, (RunningJob){});
    return running_jobs->slots.count - 1;
}

int32_t running_jobs_add(RunningJobs *running_jobs, JobId job, int32_t node_count, void *tag)
{
    const Scenario *scenario = running_jobs->run->scenario;
    const Job *spec = run_state_get_job(running_jobs->run, job);
    int32_t slot = allocate_slot(running_jobs);
    RunningJob *running_job = &running_jobs->slots.data[slot];
    running_job->job = job;
    running_job->tag = tag;
    running_job->signal_time = UNSET;
    running_job->is_replica = job_is_replica(scenario, spec);
    running_job->checkpoint = checkpoint_resolve_params(scenario, spec, node_count);
    return slot;
}

void running_jobs_remove(RunningJobs *running_jobs, int32_t slot)
{
    running_jobs_end_transfer(running_jobs, slot);
    timer_queue_cancel(&running_jobs->timers, slot);
    running_jobs->slots.data[slot].job = NONE;
    ARRAY_PUSH(running_jobs->free_slots, slot);
}

static ProgressModel make_progress_model(const CheckpointParams *checkpoint, Millis saved_work,
                                         double work_rate)
{
    return (ProgressModel){saved_work, checkpoint->interval, checkpoint->stall_duration, work_rate};
}

void running_jobs_set_allocation(RunningJobs *running_jobs, RunningJob *running_job,
                                 const Allocation *allocation, Millis saved_work)
{
    const RunState *run = running_jobs->run;
    const Job *job = run_state_get_job(run, running_job->job);
    running_job->attempt_index = run->record->attempts.count - 1;
    running_job->gpus = running_jobs_get_attempt(running_jobs, running_job)->gpus;
    running_job->allocation.count = 0;
    FOR_EACH (entry, *allocation)
        ARRAY_PUSH(running_job->allocation, *entry);
    running_job->slowdown = job_get_placement_slowdown(run->scenario, job, allocation);
    double work_rate = job_get_ideal_speed(run->scenario, job, allocation) / running_job->slowdown;
    running_job->progress_model =
        make_progress_model(&running_job->checkpoint, saved_work, work_rate);
}

/* Returns the time from a start to the end of the work, without contention for the storage. */
static Millis get_uncontended_duration(const CheckpointParams *checkpoint,
                                       const ProgressModel *model, const Job *job)
{
    return (model->initial_work ? checkpoint->read_duration + checkpoint->restore_duration : 0) +
           progress_model_get_duration(model, job->duration);
}

/* A replica serves from the end of its startup to its scale-down time, and never checkpoints. */
static Millis start_replica(RunningJobs *running_jobs, int32_t slot, const Job *job)
{
    const RunState *run = running_jobs->run;
    RunningJob *running_job = &running_jobs->slots.data[slot];
    int64_t service_index = trace_get_attributes(&run->scenario->trace, job)->service;
    running_jobs_get_attempt(running_jobs, running_job)->work_start =
        run->now + run->scenario->services.data[service_index].startup;
    running_job->phase = ATTEMPT_WORKING;
    running_job->checkpoint = (CheckpointParams){};
    running_job->deadline = NEVER;
    running_job->finish_time = job->submit_time + job->duration;
    running_jobs_update_timer(running_jobs, slot);
    return running_job->finish_time;
}

Millis running_jobs_start(RunningJobs *running_jobs, int32_t slot)
{
    const RunState *run = running_jobs->run;
    RunningJob *running_job = &running_jobs->slots.data[slot];
    const Job *job = run_state_get_job(run, running_job->job);
    if (running_job->is_replica)
        return start_replica(running_jobs, slot, job);

    bool has_deadline = job->time_limit != NEVER && !run->ops->enforces_time_limits;
    running_job->deadline = has_deadline ? run->now + job->time_limit : NEVER;
    bool is_resuming = running_job->progress_model.initial_work != 0;
    if (is_resuming && running_job->checkpoint.size_gb > 0) {
        running_job->phase = ATTEMPT_READING;
        running_jobs_begin_transfer(running_jobs, slot, &running_jobs->read_channel);
    } else {
        running_jobs_begin_work(running_jobs, slot,
                                is_resuming ? running_job->checkpoint.restore_duration : 0);
    }
    if (has_deadline)
        return running_job->deadline;
    if (running_job->phase == ATTEMPT_WORKING)
        return running_job->finish_time;
    return run->now +
           get_uncontended_duration(&running_job->checkpoint, &running_job->progress_model, job);
}

void running_jobs_begin_work(RunningJobs *running_jobs, int32_t slot, Millis delay)
{
    RunningJob *running_job = &running_jobs->slots.data[slot];
    Millis work_start = running_jobs->run->now + delay;
    Millis total_work = run_state_get_job(running_jobs->run, running_job->job)->duration;
    running_job->phase = ATTEMPT_WORKING;
    running_jobs_get_attempt(running_jobs, running_job)->work_start = work_start;
    running_job->finish_time =
        work_start + progress_model_get_duration(&running_job->progress_model, total_work);
    running_jobs_update_timer(running_jobs, slot);
}

void running_jobs_stop_work(const RunningJobs *running_jobs, RunningJob *running_job)
{
    Millis now = running_jobs->run->now;
    Millis total_work = run_state_get_job(running_jobs->run, running_job->job)->duration;
    const ProgressModel *model = &running_job->progress_model;
    Attempt *attempt = running_jobs_get_attempt(running_jobs, running_job);
    attempt->work_start = MIN(attempt->work_start, now);
    Millis elapsed_time = now - attempt->work_start;
    WorkProgress progress;
    if (running_job->is_replica) {
        progress = (WorkProgress){model->initial_work + elapsed_time,
                                  model->initial_work + elapsed_time, 0};
    } else if (running_job->phase == ATTEMPT_WORKING && now >= running_job->finish_time) {
        progress = (WorkProgress){total_work, total_work,
                                  progress_model_get_stall_time(model, total_work)};
    } else {
        progress = progress_model_evaluate(model, elapsed_time);
        /* Rounding must not complete a job that was interrupted. */
        progress.work = MIN(progress.work, total_work - 1);
        progress.saved_work = MIN(progress.saved_work, progress.work);
    }
    running_job->final_progress = progress;
    attempt->work = progress.work - model->initial_work;
    attempt->checkpoint_stall_time = progress.stall_time;
    if (running_job->slowdown > 1)
        attempt->slowdown_time =
            llround((double)(elapsed_time - progress.stall_time) * (1 - 1 / running_job->slowdown));
}

void running_jobs_update_timer(RunningJobs *running_jobs, int32_t slot)
{
    const RunningJob *running_job = &running_jobs->slots.data[slot];
    /* At equal timestamps, completions are processed before the ends of terminating jobs. */
    uint32_t tie_breaker =
        running_job->job + (running_job->phase == ATTEMPT_TERMINATING ? MAX_JOBS : 0);
    timer_queue_set(
        &running_jobs->timers,
        (Timer){MIN(running_job->finish_time, running_job->deadline), tie_breaker, slot});
}

static void update_transfer_timers(RunningJobs *running_jobs, const StorageChannel *channel)
{
    FOR_EACH (transfer, channel->transfers) {
        running_jobs->slots.data[transfer->id].finish_time =
            storage_channel_get_end_time(channel, transfer);
        running_jobs_update_timer(running_jobs, transfer->id);
    }
}

void running_jobs_begin_transfer(RunningJobs *running_jobs, int32_t slot, StorageChannel *channel)
{
    RunningJob *running_job = &running_jobs->slots.data[slot];
    running_job->channel = channel;
    storage_channel_add(channel, slot, running_job->checkpoint.size_gb,
                        running_job->allocation.count, running_jobs->run->now);
    update_transfer_timers(running_jobs, channel);
}

void running_jobs_end_transfer(RunningJobs *running_jobs, int32_t slot)
{
    StorageChannel *channel = running_jobs->slots.data[slot].channel;
    if (!channel)
        return;
    running_jobs->slots.data[slot].channel = nullptr;
    storage_channel_remove(channel, slot, running_jobs->run->now);
    update_transfer_timers(running_jobs, channel);
}

Millis running_jobs_get_expected_end(const RunningJobs *running_jobs, const RunningJob *running_job)
{
    const Job *job = run_state_get_job(running_jobs->run, running_job->job);
    if (running_job->deadline != NEVER)
        return running_job->deadline;
    if (job->time_limit != NEVER && !running_job->is_replica)
        return running_jobs_get_attempt(running_jobs, running_job)->start + job->time_limit;
    if (running_job->phase != ATTEMPT_READING)
        return running_job->finish_time;
    return running_job->finish_time + running_job->checkpoint.restore_duration +
           progress_model_get_duration(&running_job->progress_model, job->duration);
}

Millis running_jobs_get_unsaved_work(const RunningJobs *running_jobs, const RunningJob *running_job)
{
    Millis elapsed_time =
        running_jobs->run->now - running_jobs_get_attempt(running_jobs, running_job)->work_start;
    WorkProgress progress =
        progress_model_evaluate(&running_job->progress_model, MAX(elapsed_time, 0));
    return running_job->is_replica ? 0 : progress.work - progress.saved_work;
}

Millis estimate_attempt_duration(const Scenario *scenario, const Job *job, Millis saved_work)
{
    if (job_is_replica(scenario, job))
        return job->duration;
    if (job->time_limit != NEVER)
        return job->time_limit;
    if (!saved_work && scenario->checkpoint.stall == 0 && !job->attributes)
        return job->duration;
    int32_t node_gpus = cluster_get_default_node_size(&scenario->cluster).gpus;
    CheckpointParams checkpoint =
        checkpoint_resolve_params(scenario, job, (job->gpus + node_gpus - 1) / node_gpus);
    double work_rate = job_get_scaling_speed(scenario, job, job_get_min_gpus(scenario, job));
    ProgressModel model = make_progress_model(&checkpoint, saved_work, work_rate);
    return get_uncontended_duration(&checkpoint, &model, job);
}
