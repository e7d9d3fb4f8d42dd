#include "policies/staged/reasons/staged_tracer.h"

#include "sim/util/units.h"

struct StagedTracer {
    JobId traced_job;
    const StagedClock *clock;
    const PendingQueue *pending_queue;
    const AllocationTable *allocation_table;
    JobScorer *scorer;
    const LimitTable *limit_table;
    AdmissionController *admission_controller;
    const StagedQueue *queue;
};

StagedTracer *staged_tracer_new(JobId traced_job, const StagedClock *clock,
                                const PendingQueue *pending_queue,
                                const AllocationTable *allocation_table, JobScorer *scorer,
                                const LimitTable *limit_table,
                                AdmissionController *admission_controller, const StagedQueue *queue)
{
    StagedTracer *self = g_new(StagedTracer, 1);
    *self = (StagedTracer){.traced_job = traced_job,
                           .clock = clock,
                           .pending_queue = pending_queue,
                           .allocation_table = allocation_table,
                           .scorer = scorer,
                           .limit_table = limit_table,
                           .admission_controller = admission_controller,
                           .queue = queue};
    return self;
}

void staged_tracer_free(StagedTracer *self)
{
    g_free(self);
}

/* If `counter` is not nullptr, the competitors are the classes that it rejects. Otherwise they are
 * the classes that lack nodes in a zone of `traced_class`. */
static bool is_competitor(const StagedClass *pending_class, const StagedClass *traced_class,
                          const LimitCounter *counter)
{
    if (pending_class->admission.is_inadmissible)
        return false;
    if (counter)
        return pending_class->admission.rejecting_counter == counter;
    return !staged_class_get_blocking_counter(pending_class) &&
           zone_requests_overlap(&pending_class->base.request->zones,
                                 &traced_class->base.request->zones);
}

/* Returns `traced_candidate` if no competitor ranks before it. */
static StagedCandidate find_first_competitor(StagedTracer *self,
                                             const StagedCandidate *traced_candidate,
                                             const LimitCounter *counter)
{
    StagedCandidate first_competitor = *traced_candidate;
    FOR_EACH (request, self->pending_queue->requests) {
        FOR_EACH (class_entry, (*request)->classes) {
            StagedCandidate head = {get_staged_class(*class_entry), (*class_entry)->jobs.head};
            if (is_competitor(head.pending_class, traced_candidate->pending_class, counter) &&
                job_rank_precedes(job_scorer_get_rank(self->scorer, &head),
                                  job_scorer_get_rank(self->scorer, &first_competitor)))
                first_competitor = head;
        }
    }
    return first_competitor;
}

static char *describe_rank(const StagedTracer *self, const StagedCandidate *job)
{
    static const char *const TIER_PREFIXES[] = {
        [WITHIN_FLOOR] = "within floor, ",
        [WITHIN_QUOTA] = "within quota, ",
        [WITHIN_PARENT_QUOTA] = "within parent quota, ",
        [BORROWING] = "",
    };
    static const char *const URGENCY_PREFIXES[] = {
        [URGENCY_OVERDUE] = "past max_wait, ",
        [URGENCY_DRAINING] = "in a drain window, ",
        [URGENCY_NORMAL] = "",
    };
    g_autofree char *score = job_scorer_describe_score(self->scorer, job);
    if (!score) {
        Millis submit_time =
            self->pending_queue->scenario->trace.jobs.data[job->pending_job.job].submit_time;
        score = g_strdup_printf("submitted at %s", format_duration(to_seconds(submit_time)).text);
    }
    return g_strconcat(
        TIER_PREFIXES[job->pending_class->tier],
        job->pending_class->admission.is_yielding ? "yielding to its team's guarded job, " : "",
        URGENCY_PREFIXES[staged_class_get_urgency(job->pending_class)], score, nullptr);
}

/* Returns nullptr if the wait reason needs no detail. */
static char *describe_wait(const StagedTracer *self, const StagedCandidate *traced_candidate,
                           const StagedCandidate *competitor, const LimitCounter *counter)
{
    const StagedClass *traced_class = traced_candidate->pending_class;
    if (limit_table_never_admits(self->limit_table, traced_class)) {
        const LimitCounter *exceeded_counter = limit_counters_find_idle_rejection(
            &traced_class->counters, &traced_class->signature, false);
        return exceeded_counter->reserves || exceeded_counter->is_boolean
                   ? g_strdup("the request exceeds the policy's maximum for the team")
                   : g_strdup_printf("the request exceeds a limit of %.0f GPUs",
                                     (double)exceeded_counter->limit);
    }
    if (counter && !counter->is_boolean)
        return g_strdup_printf("%.0f of the limit's %.0f GPUs are %s", (double)counter->used_gpus,
                               (double)counter->limit,
                               counter->reserves ? "in use or reserved" : "in use");
    if (competitor->pending_job.job == traced_candidate->pending_job.job)
        return nullptr;
    g_autofree char *competitor_rank = describe_rank(self, competitor);
    g_autofree char *traced_rank = describe_rank(self, traced_candidate);
    return g_strdup_printf("blocking job: %s; this job: %s", competitor_rank, traced_rank);
}

/* Returns the first counter of the class whose headroom is reserved for a job that it rejects. */
static const LimitCounter *find_reserved_counter(const StagedClass *pending_class, int64_t round)
{
    FOR_EACH (counter, pending_class->counters)
        if ((*counter)->reservations[RESERVATION_FOR_LIMIT].round == round)
            return *counter;
    return nullptr;
}

static void record_queued_event(StagedTracer *self, const StagedCandidate *traced_candidate)
{
    StagedClass *traced_class = traced_candidate->pending_class;
    admission_controller_evaluate_inactive_class(self->admission_controller, traced_class);
    const LimitCounter *counter = staged_class_get_blocking_counter(traced_class);
    WaitReason reason = counter ? counter->reason : traced_class->base.request->clock.reason;
    if (!counter && reason == REASON_QUOTA)
        counter = find_reserved_counter(traced_class, self->clock->round);
    StagedCandidate competitor = find_first_competitor(self, traced_candidate, counter);
    WaitEvent event = {.start = self->clock->now,
                       .reason = reason,
                       .blocking_job = competitor.pending_job.job != self->traced_job
                                           ? competitor.pending_job.job
                                           : NONE,
                       .detail = describe_wait(self, traced_candidate, &competitor, counter)};
    engine_record_wait_event(self->pending_queue->engine, self->traced_job, event);
}

void staged_tracer_record_event(StagedTracer *self)
{
    StagedCandidate traced_candidate = staged_queue_find_job(self->queue, self->traced_job);
    if (traced_candidate.pending_class) {
        record_queued_event(self, &traced_candidate);
        return;
    }
    WaitEvent event = {
        .start = self->clock->now, .reason = REASON_PREEMPTION, .blocking_job = NONE};
    FOR_EACH (nomination, self->allocation_table->nominated_allocations)
        if ((*nomination)->job == self->traced_job)
            engine_record_wait_event(self->pending_queue->engine, self->traced_job, event);
}
