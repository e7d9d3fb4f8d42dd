#include "policies/slurm/controller/jobs/job_runner.h"

#include "policies/slurm/controller/acct_policy/acct_policy.h"
#include "policies/slurm/controller/preempt/preempt_rules.h"
#include "sim/util/sorting.h"

struct JobRunner {
    const SlurmConfig *config;
    const SlurmClock *clock;
    SlurmJobTable *jobs;
    RunningJobTable *running_jobs;
    SlurmNodeTable *nodes;
    const ReservationTable *reservations;
    PreempteeCandidates *preemptee_candidates;
    PriorityDecay *priority_decay;
    SchedTimers *timers;
    JobDependTable *dependencies;
    Allocation allocation; /* scratch, for the engine */
};

JobRunner *job_runner_new(const SlurmConfig *config, const SlurmClock *clock, SlurmJobTable *jobs,
                          RunningJobTable *running_jobs, SlurmNodeTable *nodes,
                          const ReservationTable *reservations,
                          PreempteeCandidates *preemptee_candidates, PriorityDecay *priority_decay,
                          SchedTimers *timers, JobDependTable *dependencies)
{
    JobRunner *self = g_new(JobRunner, 1);
    *self = (JobRunner){.config = config,
                        .clock = clock,
                        .jobs = jobs,
                        .running_jobs = running_jobs,
                        .nodes = nodes,
                        .reservations = reservations,
                        .preemptee_candidates = preemptee_candidates,
                        .priority_decay = priority_decay,
                        .timers = timers,
                        .dependencies = dependencies};
    return self;
}

void job_runner_free(JobRunner *self)
{
    ARRAY_FREE(self->allocation);
    g_free(self);
}

/* Fills running_job->nodes and self->allocation. If the totals do not divide evenly, the last node
 * is allocated the remainder. */
static void distribute_resources(JobRunner *self, RunningJobRec *running_job,
                                 const IndexArray *selected_nodes)
{
    static_assert(offsetof(JobNodeResources, node) == 0, "required by compare_int32");
    FOR_EACH (node, *selected_nodes)
        ARRAY_PUSH(running_job->nodes, ((JobNodeResources){.node = *node}));
    if (running_job->nodes.count > 1)
        qsort(running_job->nodes.data, running_job->nodes.count, sizeof(JobNodeResources),
              compare_int32);

    const JobDetails *details = running_job->details;
    NodeResources per_node_resources = details->node_request.resources;
    int64_t remaining_gpus = details->gpus, remaining_cpus = details->cpus,
            remaining_memory_mib = details->memory_mib;
    self->allocation.count = 0;
    FOR_EACH (job_node, running_job->nodes) {
        NodeRequest request = details->node_request;
        request.resources =
            (NodeResources){(int32_t)MIN(per_node_resources.gpus, remaining_gpus),
                            (int32_t)CLAMP(remaining_cpus, 1, per_node_resources.cpus),
                            (int32_t)MIN(per_node_resources.memory_mib, remaining_memory_mib)};
        remaining_gpus -= request.resources.gpus;
        remaining_cpus -= request.resources.cpus;
        remaining_memory_mib -= request.resources.memory_mib;
        job_node->resources =
            node_request_resolve(request, self->nodes->records[job_node->node].capacity);
        ARRAY_PUSH(self->allocation,
                   ((NodeAllocation){job_node->node, {.gpus = request.resources.gpus}}));
    }
}

/* Returns the first periodic check after the time limit plus OverTimeLimit, or after the end of the
 * job's reservation. */
static Millis calc_timeout_time(const JobRunner *self, const JobDetails *details, Millis time_limit)
{
    Millis end_time = self->clock->now + time_limit + self->config->over_time_limit;
    const SlurmReservation *reservation =
        reservation_table_find_active_reservation(self->reservations, details);
    if (reservation)
        end_time = MIN(end_time, reservation->end_time + 1);
    return end_time >= NEVER ? NEVER
                             : slurm_clock_get_tick(self->clock, PERIODIC_TIMEOUT, end_time);
}

static void update_job_timer(JobRunner *self, const RunningJobRec *running_job)
{
    Millis due_time = running_job_get_kill_time(running_job, self->clock);
    if (!running_job->is_preemptable)
        due_time = MIN(due_time, running_job->preemptable_time);
    sched_timers_set_job_timer(self->timers, running_job->job, due_time);
}

void job_runner_start_job(JobRunner *self, JobId job, const JobDetails *details, int64_t priority,
                          const IndexArray *selected_nodes)
{
    Millis now = self->clock->now;
    Millis time_limit = job_details_get_time_limit(details, self->jobs->scenario, job);
    Millis limit_end_time = now + get_planned_duration(time_limit);
    RunningJobRec initial_rec = {
        .job = job,
        .details = details,
        .array = job_table_get_array(self->jobs, job),
        .start_time = now,
        .limit_end_time = limit_end_time,
        .charged_until = now,
        .end_key = end_key_make(slurm_clock_to_unix_time(self->clock, limit_end_time), job),
        .timeout_time = calc_timeout_time(self, details, time_limit),
        .preemptable_time = preempt_get_preemptable_time(self->config, details, now),
        .grace_end_time = NEVER,
        .preemptor = NONE,
        .priority = priority,
    };
    RunningJobRec *running_job = running_job_table_add(self->running_jobs, initial_rec);
    distribute_resources(self, running_job, selected_nodes);
    if (running_job->preemptable_time <= now)
        preemptee_candidates_add(self->preemptee_candidates, running_job);
    slurm_node_table_allocate(self->nodes, running_job);
    acct_policy_begin_job(running_job);
    if (running_job->array)
        running_job->array->running_count++;

    SlurmJobRecord *record = &self->jobs->records[job];
    bool is_first_start = record->start_or_requeue_time == UNSET;
    record->state = SLURM_JOB_RUNNING;
    record->start_or_requeue_time = now;
    record->start_priority = (uint32_t)MIN(priority, UINT32_MAX);
    update_job_timer(self, running_job);
    sched_timers_arm_periodic_passes(self->timers);
    if (is_first_start)
        job_depend_handle_start(self->dependencies, job);
    engine_start_job(self->jobs->engine, job, &self->allocation, running_job);
}

void job_runner_end_preempt_exemption(JobRunner *self, RunningJobRec *running_job)
{
    preemptee_candidates_add(self->preemptee_candidates, running_job);
    slurm_node_table_log_change(self->nodes, running_job);
    sched_timers_arm_periodic_passes(self->timers);
    update_job_timer(self, running_job);
}

void job_runner_lower_end_time(JobRunner *self, RunningJobRec *running_job, Millis end_time)
{
    EndKey end_key =
        end_key_make(slurm_clock_to_unix_time(self->clock, end_time), running_job->job);
    slurm_node_table_deallocate(self->nodes, running_job);
    running_job->end_key = MIN(running_job->end_key, end_key);
    slurm_node_table_allocate(self->nodes, running_job);
    update_job_timer(self, running_job);
    sched_timers_arm_periodic_passes(self->timers);
}

static void end_array_task(JobRunner *self, JobArray *array)
{
    array->running_count--;
    if (array->max_run_tasks == UNLIMITED)
        return;
    array->completing_count =
        self->clock->now < array->completion_time ? array->completing_count + 1 : 1;
    array->completion_time = slurm_clock_get_next_second(self->clock);
    sched_timers_set_array_timer(self->timers, array->completion_time);
}

void job_runner_end_job(JobRunner *self, RunningJobRec *running_job)
{
    preemptee_candidates_remove(self->preemptee_candidates, running_job);
    if (running_job->array)
        end_array_task(self, running_job->array);
    sched_timers_set_job_timer(self->timers, running_job->job, NEVER);
    running_job_table_mark_completing(self->running_jobs, running_job);
    self->jobs->records[running_job->job].state = SLURM_JOB_RELEASED;
    job_table_mark_dirty(self->jobs, running_job->job);
    sched_timers_arm_periodic_passes(self->timers);
}

void job_runner_complete_jobs(JobRunner *self)
{
    if (!self->running_jobs->completing_recs.count)
        return;
    FOR_EACH (running_job, self->running_jobs->completing_recs) {
        slurm_node_table_deallocate(self->nodes, *running_job);
        acct_policy_end_job(*running_job);
        priority_decay_end_job(self->priority_decay, *running_job);
    }
    running_job_table_recycle_completing(self->running_jobs);
    sched_timers_arm_budget_check(self->timers, self->clock->now + 1);
    sched_timers_request_immediate_pass(self->timers);
}
