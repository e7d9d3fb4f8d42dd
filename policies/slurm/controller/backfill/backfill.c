#include "policies/slurm/controller/backfill/backfill.h"

#include "policies/slurm/controller/backfill/backfill_usage.h"
#include "policies/slurm/controller/select/avail_node_cache.h"

struct SlurmBackfill {
    const SlurmConfig *config;
    const SlurmClock *clock;
    const Engine *engine;
    const SlurmNodeTable *nodes;
    const ReservationTable *reservations;
    const PreempteeCandidates *preemptee_candidates;
    const JobQueue *queue;
    SortedQueueCache *sorted_queue;
    const JobLimitChecker *limit_checker;
    NodeScheduler *node_scheduler;
    BackfillPlanner *planner;
    bool disable_optimizations;
    BackfillUsage *usage; /* nullptr if no bf_max_job_* limit is set */

    /* The cycle in progress. */
    int64_t cycle;
    ARRAY(BackfillJob) jobs; /* the jobs reached so far, in queue order */
    int32_t planned_count;   /* the remaining jobs are deferred */
    Bitstring *avail_bitmap; /* the nodes on which the last of `jobs` fits now, ignoring the plan */
    bool has_startable_job;  /* whether avail_bitmap had enough nodes for any job */
};

SlurmBackfill *backfill_new(const SlurmConfig *config, const SlurmClock *clock,
                            const Engine *engine, const SlurmNodeTable *nodes,
                            const ReservationTable *reservations,
                            const PreempteeCandidates *preemptee_candidates, const JobQueue *queue,
                            SortedQueueCache *sorted_queue, const JobLimitChecker *limit_checker,
                            NodeScheduler *node_scheduler, BackfillPlanner *planner,
                            bool disable_optimizations)
{
    SlurmBackfill *self = g_new(SlurmBackfill, 1);
    *self = (SlurmBackfill){.config = config,
                            .clock = clock,
                            .engine = engine,
                            .nodes = nodes,
                            .reservations = reservations,
                            .preemptee_candidates = preemptee_candidates,
                            .queue = queue,
                            .sorted_queue = sorted_queue,
                            .limit_checker = limit_checker,
                            .node_scheduler = node_scheduler,
                            .planner = planner,
                            .disable_optimizations = disable_optimizations,
                            .usage = backfill_usage_new(config)};
    self->avail_bitmap = bitstring_new(nodes->node_count);
    return self;
}

void backfill_free(SlurmBackfill *self)
{
    g_clear_pointer(&self->usage, backfill_usage_free);
    ARRAY_FREE(self->jobs);
    g_free(self->avail_bitmap);
    g_free(self);
}

/* Deferred planning */

/* Sets avail_bitmap for `job`. Returns false if the bitmap has fewer nodes than the job
 * requires. */
static bool build_avail_bitmap(SlurmBackfill *self, const BackfillJob *job)
{
    const JobDetails *details = job->request.details;
    AvailNodeCache *cache = avail_node_cache_get_preempting(details, job->request.priority);
    Bitstring *avail_bitmap = self->avail_bitmap;
    bitstring_and(avail_bitmap, avail_node_cache_get_bitmap(cache), details->eligible_bitmap);
    bitstring_and(avail_bitmap, avail_bitmap, self->nodes->up_bitmap);
    if (reservation_table_has_reservations(self->reservations))
        reservation_table_filter_nodes(self->reservations, details, self->clock->now,
                                       job->duration * SECOND, avail_bitmap);
    return bitstring_has_count(avail_bitmap, details->node_count);
}

/* Returns whether too few nodes of avail_bitmap are unplanned for the duration of `job`. If so,
 * caches `min_conflicting_duration` for the other jobs of the same list. */
static bool conflicts_with_plan(const SlurmBackfill *self, const BackfillJob *job)
{
    int32_t remaining_count = job->request.details->node_count;
    Seconds max_conflicting_gap = 0;
    FOR_EACH_BIT (node, self->avail_bitmap) {
        Seconds gap_duration = backfill_planner_get_unplanned_duration(self->planner, node);
        if (gap_duration <= job->duration)
            max_conflicting_gap = MAX(max_conflicting_gap, gap_duration);
        else if (--remaining_count == 0)
            return false;
    }
    /* With advance reservations, avail_bitmap itself depends on the duration. */
    if (!reservation_table_has_reservations(self->reservations))
        job->ranked_job.list->backfill_test.min_conflicting_duration = max_conflicting_gap;
    return true;
}

static bool has_deferred_jobs(const SlurmBackfill *self)
{
    return self->planned_count < self->jobs.count && !backfill_planner_is_exhausted(self->planner);
}

static void plan_all_deferred_jobs(SlurmBackfill *self)
{
    while (has_deferred_jobs(self))
        backfill_planner_plan_job(self->planner, &self->jobs.data[self->planned_count++]);
}

/* Plans deferred jobs until one of them reserves a node of avail_bitmap. */
static void plan_until_avail_node_reserved(SlurmBackfill *self)
{
    while (has_deferred_jobs(self)) {
        const BackfillJob *job = &self->jobs.data[self->planned_count++];
        bool is_last_job = self->planned_count == self->jobs.count;
        if (is_last_job && backfill_planner_try_start(self->planner, job, self->avail_bitmap))
            return;
        const IndexArray *reserved_nodes = backfill_planner_plan_job(self->planner, job);
        if (reserved_nodes)
            FOR_EACH (node, *reserved_nodes)
                if (bitstring_test_bit(self->avail_bitmap, *node))
                    return;
    }
}

/* Appends `job` to the deferred jobs. If `job` could start now, plans the deferred jobs until `job`
 * has started or conflicts with the plan. */
static void add_job(SlurmBackfill *self, BackfillJob job)
{
    JobList *list = job.ranked_job.list;
    ARRAY_PUSH(self->jobs, job);
    if (self->disable_optimizations) {
        plan_all_deferred_jobs(self);
        return;
    }
    if (job.is_held || list->backfill_test.lacks_avail_nodes)
        return;
    list->is_blocked_by_plan = job.duration >= list->backfill_test.min_conflicting_duration;
    if (list->is_blocked_by_plan || !build_avail_bitmap(self, &job))
        return;
    self->has_startable_job = true;
    while (has_deferred_jobs(self) && !(list->is_blocked_by_plan = conflicts_with_plan(self, &job)))
        plan_until_avail_node_reserved(self);
}

/* Queue scan */

static BackfillJob make_backfill_job(SlurmBackfill *self, RankedJob job, bool is_held)
{
    const Qos *qos = &self->config->qos.data[job.list->details->qos];
    /* Slurm tests a NoReserve job with a limit of one minute, assuming that it can be preempted
     * later. */
    Millis duration =
        qos->no_reserve && self->config->preemption.type != PREEMPT_TYPE_NONE
            ? MINUTE
            : get_planned_duration(job_queue_get_rec(self->queue, job.rec_index)->time_limit);
    return (BackfillJob){.ranked_job = job,
                         .request = node_scheduler_make_request(self->node_scheduler, job),
                         .duration = duration / SECOND,
                         .is_held = is_held,
                         .may_reserve = !qos->no_reserve && node_scheduler_may_reserve_nodes(
                                                                self->node_scheduler, job)};
}

static const BackfillTestCache *test_job_list(SlurmBackfill *self, JobList *list)
{
    int64_t generation = backfill_planner_get_generation(self->planner);
    if (list->backfill_test.generation == generation)
        return &list->backfill_test;
    const JobDetails *details = list->details;
    list->backfill_test = (BackfillTestCache){
        .generation = generation,
        .limit = job_limit_checker_find_limit(self->limit_checker, list),
        .min_conflicting_duration = NEVER_SECONDS,
        .lacks_up_nodes = !bitstring_has_overlap(details->eligible_bitmap, self->nodes->up_bitmap,
                                                 details->node_count),
        .lacks_avail_nodes =
            !details->preempt_avail_nodes &&
            !bitstring_has_overlap(details->eligible_bitmap,
                                   avail_node_cache_get_bitmap(details->avail_nodes),
                                   details->node_count)};
    return &list->backfill_test;
}

/* Counts a task that did not start. Returns whether this cycle may plan more tasks of its array. */
static bool count_planned_task(const SlurmBackfill *self, JobArray *array)
{
    array->planned_count = array->backfill_cycle == self->cycle ? array->planned_count + 1 : 1;
    array->backfill_cycle = self->cycle;
    return array->planned_count < self->config->backfill.max_job_array_resv &&
           array->planned_count < job_array_count_startable_tasks(array, self->clock->now);
}

/* Returns whether the job counts towards bf_max_job_test. */
static bool test_job(SlurmBackfill *self, RankedJob job)
{
    JobList *list = job.list;
    const BackfillTestCache *test_cache = test_job_list(self, list);
    const AcctPolicyLimit *limit = test_cache->limit;
    bool is_excluded = (limit && limit->is_pre_select) ||
                       (self->usage && !backfill_usage_try_add_job(self->usage, list->details));
    if (is_excluded || test_cache->lacks_up_nodes) {
        /* Each job that lacks nodes still counts towards the bf_max_job_* limits. */
        if (is_excluded || list->array || !self->usage)
            sorted_queue_cache_skip_list(self->sorted_queue);
        return false;
    }
    /* The wait for --switches begins at the first test, which Slurm never reaches if the preceding
     * jobs exhaust the plan. */
    if (list->details->max_switches &&
        job_queue_get_rec(self->queue, job.rec_index)->switch_wait_start_time == UNSET)
        plan_all_deferred_jobs(self);
    bool is_planned = !limit || self->config->assoc_limit_stop;
    if (is_planned && !backfill_planner_is_exhausted(self->planner))
        add_job(self, make_backfill_job(self, job, limit != nullptr));
    if (list->array && !job_queue_get_rec(self->queue, job.rec_index)->is_removed &&
        !(is_planned && count_planned_task(self, list->array)))
        sorted_queue_cache_skip_list(self->sorted_queue);
    return true;
}

/* Returns false if no job can start, preempt, or begin its wait for --switches. */
static bool can_cycle_have_effect(const SlurmBackfill *self)
{
    return engine_get_idle_gpus(self->engine) || job_queue_has_cpu_only_jobs(self->queue) ||
           self->preemptee_candidates->jobs.count || job_queue_has_switch_requests(self->queue) ||
           self->disable_optimizations;
}

bool backfill_run_cycle(SlurmBackfill *self)
{
    self->cycle++;
    self->jobs.count = self->planned_count = 0;
    self->has_startable_job = false;
    if (self->usage)
        backfill_usage_reset(self->usage);
    backfill_planner_begin_cycle(self->planner);

    sorted_queue_cache_begin(self->sorted_queue);
    int32_t remaining_test_count = self->config->backfill.max_job_test;
    for (RankedJob job; remaining_test_count > 0 && !backfill_planner_is_exhausted(self->planner) &&
                        can_cycle_have_effect(self) &&
                        sorted_queue_cache_next(self->sorted_queue, &job);)
        remaining_test_count -= test_job(self, job);
    sorted_queue_cache_end(self->sorted_queue);
    return self->has_startable_job;
}
