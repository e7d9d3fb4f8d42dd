#include "policies/slurm/controller/reasons/wait_tracer.h"

struct WaitTracer {
    const SlurmClock *clock;
    const SlurmJobTable *jobs;
    const SlurmNodeTable *nodes;
    const PriorityMultifactor *multifactor;
    JobQueue *queue;
    JobQueueIterator *iterator;
    const JobLimitChecker *limit_checker;
    WaitClassifier *classifier;
};

WaitTracer *wait_tracer_new(const SlurmClock *clock, const SlurmJobTable *jobs,
                            const SlurmNodeTable *nodes, const PriorityMultifactor *multifactor,
                            JobQueue *queue, JobQueueIterator *iterator,
                            const JobLimitChecker *limit_checker, WaitClassifier *classifier)
{
    WaitTracer *self = g_new(WaitTracer, 1);
    *self =
        (WaitTracer){clock, jobs, nodes, multifactor, queue, iterator, limit_checker, classifier};
    return self;
}

void wait_tracer_free(WaitTracer *self)
{
    g_free(self);
}

/* Returns nullptr for a limit that has no state_reason. */
static char *format_limit(const AcctPolicyLimit *limit)
{
    if (limit->type == ACCT_LIMIT_UNCONDITIONAL)
        return g_strdup(limit->state_reason);
    return g_strdup_printf("%s: %" G_GINT64_FORMAT " of %" G_GINT64_FORMAT
                           "%s in use, and the job requests %" G_GINT64_FORMAT,
                           limit->state_reason, acct_policy_get_usage(limit), limit->max_amount,
                           limit->type == ACCT_LIMIT_TRES ? "" : " minutes",
                           limit->requested_amount);
}

static char *format_priority(const WaitTracer *self, RankedJob job)
{
    g_autofree char *explanation =
        job.list->retained_priority
            ? g_strdup(", retained from before the requeue")
            : priority_format_factors(self->multifactor, job.list->details,
                                      job_queue_get_rec(self->queue, job.rec_index)->accrue_key);
    return g_strdup_printf("priority %" G_GINT64_FORMAT "%s", job.priority, explanation);
}

/* Returns the first queued job that no limit holds and whose partition overlaps the partition of
 * `traced_job`. The result may be `traced_job` itself. The caller must flush the queue. */
static RankedJob find_first_competitor(WaitTracer *self, RankedJob traced_job)
{
    const PartitionRecord *partitions = self->nodes->partitions;
    const Bitstring *node_bitmap = partitions[traced_job.list->details->partition].node_bitmap;
    job_queue_iterator_begin(self->iterator);
    for (RankedJob job; job_queue_iterator_next(self->iterator, &job);) {
        if (!bitstring_overlaps(partitions[job.list->details->partition].node_bitmap, node_bitmap))
            job_queue_iterator_skip_subqueue(self->iterator, job.list->subqueue);
        else if (job_limit_checker_find_limit(self->limit_checker, job.list))
            job_queue_iterator_skip_list(self->iterator);
        else
            return job;
    }
    return traced_job;
}

static void describe_queued_job(WaitTracer *self, JobId job, WaitEvent *event)
{
    RankedJob traced_job =
        job_queue_rank_rec(self->queue, job_queue_find_primary_rec(self->queue, job));
    wait_classifier_update_list(self->classifier, traced_job.list);
    event->reason = job_queue_get_rec(self->queue, traced_job.rec_index)->is_preempt_in_progress
                        ? REASON_PREEMPTION
                        : traced_job.list->wait_reason;
    const AcctPolicyLimit *limit =
        job_limit_checker_find_limit(self->limit_checker, traced_job.list);
    if (limit) {
        event->cause = limit->state_reason;
        event->detail = format_limit(limit);
        return;
    }
    RankedJob competing_job = find_first_competitor(self, traced_job);
    job_queue_flush(self->queue);
    g_autofree char *traced_priority_text = format_priority(self, traced_job);
    if (competing_job.job == job) {
        event->detail = g_strdup_printf("Resources: the job is first in the queue, with %s",
                                        traced_priority_text);
        return;
    }
    g_autofree char *competitor_priority_text = format_priority(self, competing_job);
    const char *precedence_text =
        competing_job.priority >= traced_job.priority ? ""
        : competing_job.list->subqueue->tier > traced_job.list->subqueue->tier
            ? "a higher PriorityTier or a reservation, and "
            : "a preemptor QOS, and ";
    event->blocking_job = competing_job.job;
    event->detail =
        g_strdup_printf("Priority: the blocking job has %s%s; this job has %s", precedence_text,
                        competitor_priority_text, traced_priority_text);
}

void wait_tracer_record_event(WaitTracer *self, JobId job)
{
    const SlurmJobRecord *record = &self->jobs->records[job];
    if (record->fits_no_nodes)
        return;
    WaitEvent event = {.start = self->clock->now, .reason = REASON_HELD, .blocking_job = NONE};
    switch (record->state) {
    case SLURM_JOB_QUEUED:
        describe_queued_job(self, job, &event);
        break;
    case SLURM_JOB_INVALID:
        event.reason = job_record_get_invalid_wait_reason(record);
        event.cause = job_record_get_invalid_reason(record);
        event.detail = g_strdup(event.cause);
        break;
    case SLURM_JOB_DEPENDENT:
    case SLURM_JOB_DELAYED:
        event.detail = g_strdup(
            record->start_or_requeue_time == UNSET ? "Dependency" : "BeginTime, after a requeue");
        break;
    default:
        return;
    }
    engine_record_wait_event(self->jobs->engine, job, event);
}
