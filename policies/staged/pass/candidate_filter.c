#include "policies/staged/pass/candidate_filter.h"

struct CandidateFilter {
    const StagedClock *clock;
    const PendingQueue *pending_queue;
    const StagedBackfill *backfill;
    PreemptionFilter *preemption_filter;
    bool preempts, borrowers_preempt;
    /* There are no preemptions and no limits, so a request without candidates that does not fit
     * cannot get a candidate later in the same round. */
    bool may_skip_requests;
    bool accepts_all_requests;
};

CandidateFilter *candidate_filter_new(const PreemptionStage *preemption, const StagedClock *clock,
                                      const PendingQueue *pending_queue,
                                      const LimitTable *limit_table, const StagedBackfill *backfill,
                                      PreemptionFilter *preemption_filter)
{
    CandidateFilter *self = g_new(CandidateFilter, 1);
    *self = (CandidateFilter){
        .clock = clock,
        .pending_queue = pending_queue,
        .backfill = backfill,
        .preemption_filter = preemption_filter,
        .preempts = preemption->preempts,
        .borrowers_preempt = preemption_filter_allows_borrowers(preemption_filter),
        .may_skip_requests = !preemption->preempts && limit_table_is_empty(limit_table)};
    return self;
}

void candidate_filter_free(CandidateFilter *self)
{
    g_free(self);
}

/* Requests */

static inline void update_zone_fit(ZoneFit *fit)
{
    const StagedZone *zone = fit->zone;
    fit->version = zone->version;
    /* The comparison avoids the call in the most frequent case. */
    fit->fits = zone->free_capacity->free_gpus >= fit->placement->gpus &&
                capacity_fits(zone->free_capacity, fit->placement);
    fit->fits_if_empty = !zone->down_node_count || fit->fits ||
                         capacity_fits(zone->in_service_capacity, fit->placement);
    if (!fit->fits || zone->is_closed)
        fit->deadline = IMPOSSIBLE_DEADLINE;
    else if (zone_has_reservations(zone))
        fit->deadline = zone->planner->get_deadline(zone->plan, fit->placement);
    else
        fit->deadline = NEVER;
}

static inline void update_request_fit(StagedRequest *request)
{
    bool fits = false, fits_if_empty = false, can_block = false;
    Millis deadline = IMPOSSIBLE_DEADLINE;
    FOR_EACH (fit, request->zone_fits) {
        if (fit->version != fit->zone->version)
            update_zone_fit(fit);
        fits |= fit->fits;
        fits_if_empty |= fit->fits_if_empty;
        can_block |= fit->fits_if_empty & !fit->zone->ignores_blocked_jobs;
        deadline = MAX(deadline, fit->deadline);
    }
    request->fits = fits;
    request->fits_if_empty = fits_if_empty;
    request->can_block = can_block;
    request->deadline = deadline;
}

static bool might_start_job(const StagedRequest *request, Millis now)
{
    if (!request->fits)
        return false;
    if (request->admitted_counts[WITHIN_FLOOR])
        return true;
    return request->deadline != IMPOSSIBLE_DEADLINE &&
           staged_request_get_summary(request)->min_duration <= request->deadline - now;
}

static inline Schedulability update_request(const CandidateFilter *self, StagedRequest *request,
                                            StagedClock clock)
{
    update_request_fit(request);
    bool might_preempt =
        self->preempts && preemption_filter_check_request(self->preemption_filter, request);
    bool is_schedulable = might_preempt || might_start_job(request, clock.now);
    request->may_have_candidate =
        is_schedulable || request->can_block || staged_request_get_summary(request)->flags;
    if (!request->may_have_candidate) {
        if (!request->fits && self->may_skip_requests)
            request->skipped_round = clock.round;
        return NOTHING_SCHEDULABLE;
    }
    request->max_duration = request->can_block ? NEVER : request->deadline - clock.now;
    QuotaTier min_limited_tier = might_preempt   ? BORROWING
                                 : request->fits ? WITHIN_QUOTA
                                                 : WITHIN_FLOOR;
    request->min_limited_precedence = min_limited_tier * PRECEDENCES_PER_TIER;
    if (is_schedulable)
        return JOB_MAY_START_OR_PREEMPT;
    return self->borrowers_preempt && request->can_block ? BORROWER_MAY_PREEMPT
                                                         : NOTHING_SCHEDULABLE;
}

Schedulability candidate_filter_update_requests(CandidateFilter *self)
{
    StagedClock clock = *self->clock;
    Schedulability result = NOTHING_SCHEDULABLE;
    bool accepts_all_requests = true;
    FOR_EACH (request_entry, self->pending_queue->requests) {
        StagedRequest *request = get_staged_request(*request_entry);
        if (request->skipped_round != clock.round) {
            Schedulability schedulability = update_request(self, request, clock);
            result = MAX(result, schedulability);
        }
        accepts_all_requests &= request->may_have_candidate;
    }
    self->accepts_all_requests = accepts_all_requests;
    return result;
}

bool candidate_filter_accepts_all_requests(const CandidateFilter *self)
{
    return self->accepts_all_requests;
}

/* Classes */

/* For a class that no counter blocks: the maximum duration of its candidates. */
static Millis get_max_duration(CandidateFilter *self, StagedClass *pending_class)
{
    const StagedRequest *request = pending_class->request;
    bool is_within_floor = pending_class->admission.tier == WITHIN_FLOOR;
    Millis deadline = is_within_floor && request->fits ? NEVER : request->deadline;
    if (staged_backfill_can_block_on_nodes(self->backfill, pending_class) ||
        (self->preempts &&
         preemption_filter_check_class_strictly(self->preemption_filter, pending_class)))
        deadline = NEVER;
    Millis now = self->clock->now;
    if (pending_class->counters.count && !is_within_floor &&
        deadline - now >= pending_class->base.jobs.min_duration) {
        Millis limit_deadline = limit_counters_get_deadline(
            &pending_class->counters, &pending_class->signature, self->clock->round);
        deadline = MIN(deadline, limit_deadline);
    }
    return deadline - now;
}

PendingJob candidate_filter_find_first_job(CandidateFilter *self, StagedClass *pending_class)
{
    JobTree *jobs = &pending_class->base.jobs;
    int64_t round = self->clock->round;
    if (pending_class->team->fully_blocked_round == round &&
        pending_class->admission.tier != WITHIN_FLOOR)
        return NO_PENDING_JOB;

    const LimitCounter *counter = staged_class_get_blocking_counter(pending_class);
    if (counter) {
        bool is_candidate =
            pending_class->request->fits_if_empty &&
            (staged_backfill_can_block_on_limit(self->backfill, pending_class, counter) ||
             (self->preempts &&
              preemption_filter_check_class(self->preemption_filter, pending_class)));
        return is_candidate ? jobs->head : NO_PENDING_JOB;
    }

    Millis max_duration = get_max_duration(self, pending_class);
    if (max_duration < jobs->min_duration)
        return NO_PENDING_JOB;
    const JobTreePool *pool = &self->pending_queue->tree_pool;
    return pending_class->blocked_round == round
               ? job_tree_find_next(pool, jobs, pending_class->last_blocked_job, max_duration)
               : job_tree_find_first(pool, jobs, max_duration);
}
