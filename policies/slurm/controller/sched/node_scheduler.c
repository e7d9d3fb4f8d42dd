#include "policies/slurm/controller/sched/node_scheduler.h"

#include "policies/slurm/controller/select/avail_node_cache.h"

typedef struct {
    JobId job, preemptor;
} SelectedPreemptee;

struct NodeScheduler {
    const SlurmConfig *config;
    const SlurmClock *clock;
    const RunningJobTable *running_jobs;
    JobQueue *queue;
    SchedTimers *timers;
    NodeSelector *node_selector;
    PreempteeSelector *preemptee_selector;
    JobRunner *runner;
    JobTerminator *terminator;
    Bitstring *avail_bitmap; /* scratch */
    ARRAY(SelectedPreemptee) preemptees;
};

NodeScheduler *node_scheduler_new(const SlurmConfig *config, const SlurmClock *clock,
                                  const RunningJobTable *running_jobs, JobQueue *queue,
                                  SchedTimers *timers, NodeSelector *node_selector,
                                  PreempteeSelector *preemptee_selector, JobRunner *runner,
                                  JobTerminator *terminator)
{
    NodeScheduler *self = g_new(NodeScheduler, 1);
    *self = (NodeScheduler){.config = config,
                            .clock = clock,
                            .running_jobs = running_jobs,
                            .queue = queue,
                            .timers = timers,
                            .node_selector = node_selector,
                            .preemptee_selector = preemptee_selector,
                            .runner = runner,
                            .terminator = terminator,
                            .avail_bitmap = bitstring_new(config->nodes.count)};
    return self;
}

void node_scheduler_free(NodeScheduler *self)
{
    g_free(self->avail_bitmap);
    ARRAY_FREE(self->preemptees);
    g_free(self);
}

SelectRequest node_scheduler_make_request(NodeScheduler *self, RankedJob job)
{
    const JobDetails *details = job.list->details;
    SelectRequest request = {.details = details, .priority = job.priority};
    if (!details->max_switches)
        return request;
    JobQueueRec *rec = job_queue_get_rec(self->queue, job.rec_index);
    if (rec->switch_wait_start_time == UNSET)
        rec->switch_wait_start_time = self->clock->now;
    Millis wait_end_time = rec->switch_wait_start_time + details->max_switch_wait;
    if (self->clock->now < wait_end_time) {
        request.max_switches = details->max_switches;
        sched_timers_set_earliest_job_timer(self->timers, job.job, wait_end_time);
    }
    return request;
}

bool node_scheduler_may_reserve_nodes(const NodeScheduler *self, RankedJob job)
{
    const BackfillSettings *settings = &self->config->backfill;
    return job.priority >= settings->min_prio_reserve &&
           (!settings->min_age_reserve ||
            self->clock->now - job_queue_get_rec(self->queue, job.rec_index)->eligible_time >=
                settings->min_age_reserve);
}

bool node_scheduler_try_start(NodeScheduler *self, RankedJob job, SelectRequest request,
                              const Bitstring *allowed_bitmap)
{
    bitstring_and(self->avail_bitmap, allowed_bitmap,
                  avail_node_cache_get_bitmap(request.details->avail_nodes));
    if (!node_selector_test_job(self->node_selector, request, self->avail_bitmap))
        return false;
    /* The passes are armed before the job is removed, because the next backfill time depends on
     * whether the queue is empty. */
    sched_timers_arm_periodic_passes(self->timers);
    job_queue_remove_job(self->queue, job.job);
    job_runner_start_job(self->runner, job.job, request.details, job.priority,
                         node_selector_get_selected_nodes(self->node_selector));
    return true;
}

static void record_preemptees(NodeScheduler *self, JobId preemptor, const IndexArray *preemptees)
{
    FOR_EACH (preemptee, *preemptees)
        ARRAY_PUSH(self->preemptees, ((SelectedPreemptee){*preemptee, preemptor}));
    for (int32_t rec_index = job_queue_get_first_sibling(self->queue, preemptor);
         rec_index != NONE;) {
        JobQueueRec *rec = job_queue_get_rec(self->queue, rec_index);
        rec->preempt_start_time = self->clock->now;
        rec_index = rec->sibling_index;
    }
    sched_timers_set_earliest_job_timer(self->timers, preemptor,
                                        self->clock->now +
                                            MAX(self->config->preemption.kill_timeout, SECOND));
}

bool node_scheduler_try_preempt(NodeScheduler *self, RankedJob job, SelectRequest request,
                                const Bitstring *allowed_bitmap)
{
    const JobDetails *details = request.details;
    if (!details->preempt_avail_nodes || self->running_jobs->completing_recs.count)
        return false;
    JobQueueRec *rec = job_queue_get_rec(self->queue, job.rec_index);
    AvailNodeCache *cache = avail_node_cache_get_preempting(details, request.priority);
    bool has_enough_nodes = bitstring_has_overlap(
        allowed_bitmap, avail_node_cache_get_bitmap(cache), details->node_count);
    Millis retry_time = rec->preempt_start_time + self->config->preemption.kill_timeout;
    if (has_enough_nodes && rec->preempt_start_time != UNSET && self->clock->now < retry_time) {
        sched_timers_set_earliest_job_timer(self->timers, job.job, retry_time);
        return true;
    }
    const IndexArray *preemptees =
        has_enough_nodes
            ? preemptee_selector_select_jobs(self->preemptee_selector, request, allowed_bitmap)
            : nullptr;
    job_queue_set_preempt_in_progress(self->queue, rec, preemptees != nullptr);
    if (preemptees)
        record_preemptees(self, job.job, preemptees);
    return preemptees != nullptr;
}

void node_scheduler_preempt_jobs(NodeScheduler *self)
{
    FOR_EACH (preemptee, self->preemptees)
        job_terminator_preempt_job(self->terminator, preemptee->job, preemptee->preemptor);
    self->preemptees.count = 0;
}
