#include "policies/staged/queue/staged_queue.h"

#include "sim/util/timer_queue.h"

struct StagedQueue {
    Engine *engine;
    const Job *jobs;
    const StagedClock *clock;
    PendingQueue *pending_queue;
    TeamTable *team_table;
    JobScorer *scorer;
    RankIndex *rank_index;
    const LimitTable *limit_table;
    AdmissionController *admission_controller;
    PriorityGroups *priority_groups;
    JobClassifier *classifier;
    TimerQueue reclassification_timers; /* by job */
};

StagedQueue *staged_queue_new(const StagedClock *clock, PendingQueue *pending_queue,
                              TeamTable *team_table, JobScorer *scorer, RankIndex *rank_index,
                              const LimitTable *limit_table,
                              AdmissionController *admission_controller,
                              PriorityGroups *priority_groups, JobClassifier *classifier)
{
    StagedQueue *self = g_new(StagedQueue, 1);
    *self = (StagedQueue){.engine = pending_queue->engine,
                          .jobs = pending_queue->scenario->trace.jobs.data,
                          .clock = clock,
                          .pending_queue = pending_queue,
                          .team_table = team_table,
                          .scorer = scorer,
                          .rank_index = rank_index,
                          .limit_table = limit_table,
                          .admission_controller = admission_controller,
                          .priority_groups = priority_groups,
                          .classifier = classifier};
    return self;
}

void staged_queue_free(StagedQueue *self)
{
    timer_queue_clear(&self->reclassification_timers);
    g_free(self);
}

/* Classes */

static void activate_class(StagedQueue *self, StagedClass *pending_class)
{
    if (!pending_class->team->classes->count)
        team_table_activate(self->team_table, pending_class->team);
    pending_class->is_active = true;
    pending_queue_activate_class(self->pending_queue, &pending_class->base);
    rank_index_add_class(self->rank_index, pending_class);
    admission_controller_on_class_activated(self->admission_controller, pending_class);
    rank_index_update_class(self->rank_index, pending_class);
}

static void deactivate_class(StagedQueue *self, StagedClass *pending_class)
{
    rank_index_remove_class(self->rank_index, pending_class);
    pending_class->is_active = false;
    pending_queue_deactivate_class(self->pending_queue, &pending_class->base);
    if (!pending_class->team->classes->count)
        team_table_deactivate(self->team_table, pending_class->team);
}

/* The active class with the highest priority counts the jobs of the whole group. */
static void update_priority_group(StagedQueue *self, StagedClass *pending_class,
                                  int32_t job_count_delta)
{
    const StagedClasses *non_dominated_classes =
        priority_groups_get_non_dominated_classes(pending_class);
    int32_t job_count =
        non_dominated_classes->count ? non_dominated_classes->data[0]->base.counted_job_count : 0;
    if (job_count)
        admission_controller_count_jobs(self->admission_controller, non_dominated_classes->data[0],
                                        -job_count);
    const StagedClasses *removed_classes =
        priority_groups_update_class(self->priority_groups, pending_class);
    FOR_EACH (class_entry, *removed_classes)
        deactivate_class(self, *class_entry);
    FOR_EACH (class_entry, *non_dominated_classes)
        if (!(*class_entry)->is_active)
            activate_class(self, *class_entry);
    if (non_dominated_classes->count)
        admission_controller_count_jobs(self->admission_controller, non_dominated_classes->data[0],
                                        job_count + job_count_delta);
}

/* Called after `job_count_delta` jobs were inserted into `pending_class`, or erased if it is
 * negative. */
static inline void update_job_count(StagedQueue *self, StagedClass *pending_class,
                                    int32_t job_count_delta)
{
    if (pending_class->priority_group) {
        update_priority_group(self, pending_class, job_count_delta);
        return;
    }
    if (!pending_class->is_active)
        activate_class(self, pending_class);
    admission_controller_count_jobs(self->admission_controller, pending_class, job_count_delta);
    if (!pending_class->base.jobs.count)
        deactivate_class(self, pending_class);
}

/* Jobs */

static void schedule_reclassification(StagedQueue *self, JobId id, Millis pending_since)
{
    Millis threshold = job_classifier_get_next_threshold(self->classifier, &self->jobs[id],
                                                         self->clock->now - pending_since);
    if (threshold != NEVER)
        timer_queue_set(&self->reclassification_timers, (Timer){pending_since + threshold, id, id});
}

StagedCandidate staged_queue_add_job(StagedQueue *self, JobId id)
{
    Millis pending_since = engine_get_pending_since(self->engine, id);
    StagedClass *pending_class = job_classifier_get_class(self->classifier, &self->jobs[id], id,
                                                          self->clock->now - pending_since);
    if (!pending_class)
        return (StagedCandidate){};
    PendingJob pending_job = {
        .key = job_scorer_get_sort_key(self->scorer, pending_class, &self->jobs[id], pending_since),
        .job = id,
        .duration = engine_get_expected_duration(self->engine, id)};
    if (!pending_queue_insert_job(self->pending_queue, &pending_class->base, pending_job))
        return (StagedCandidate){};

    const JobSignature *signature = &pending_class->signature;
    job_scorer_count_demand(self->scorer, signature, signature->gpus, 0);
    if (self->pending_queue->entries)
        schedule_reclassification(self, id, pending_since);
    const JobTree *jobs = &pending_class->base.jobs;
    if (pending_class->is_active) {
        if (jobs->head.job == id)
            rank_index_update_head(self->rank_index, pending_class);
        else if (jobs->min_duration == pending_job.duration || pending_class->is_advanced)
            rank_index_update_class(self->rank_index, pending_class);
    }
    update_job_count(self, pending_class, 1);
    if (pending_class->counters.count && limit_table_never_admits(self->limit_table, pending_class))
        engine_record_obstacle(self->engine, id, OBSTACLE_QUOTA);
    return (StagedCandidate){pending_class, pending_job};
}

void staged_queue_remove_job(StagedQueue *self, const StagedCandidate *job)
{
    StagedClass *pending_class = job->pending_class;
    const JobSignature *signature = &pending_class->signature;
    const JobTree *jobs = &pending_class->base.jobs;
    bool was_head = jobs->head.job == job->pending_job.job;
    job_scorer_count_demand(self->scorer, signature, -signature->gpus, 0);
    pending_queue_erase_job(self->pending_queue, &pending_class->base, job->pending_job);
    if (self->pending_queue->entries)
        timer_queue_cancel(&self->reclassification_timers, job->pending_job.job);
    if (pending_class->is_active && jobs->count) {
        if (was_head)
            rank_index_update_head(self->rank_index, pending_class);
        else if (jobs->min_duration > job->pending_job.duration)
            rank_index_update_class(self->rank_index, pending_class);
    }
    update_job_count(self, pending_class, -1);
}

StagedCandidate staged_queue_find_job(const StagedQueue *self, JobId id)
{
    QueueEntry queue_entry = self->pending_queue->entries[id];
    if (!queue_entry.pending_class)
        return (StagedCandidate){};
    return (StagedCandidate){get_staged_class(queue_entry.pending_class),
                             {queue_entry.key, id, engine_get_expected_duration(self->engine, id)}};
}

void staged_queue_reclassify_jobs(StagedQueue *self)
{
    while (timer_queue_peek_time(&self->reclassification_timers) <= self->clock->now) {
        JobId id = timer_queue_pop(&self->reclassification_timers);
        StagedCandidate job = staged_queue_find_job(self, id);
        g_assert(job.pending_class); /* removing a job cancels its timer */
        staged_queue_remove_job(self, &job);
        staged_queue_add_job(self, id);
    }
}

Millis staged_queue_get_next_reclassification_time(const StagedQueue *self)
{
    return timer_queue_peek_time(&self->reclassification_timers);
}
