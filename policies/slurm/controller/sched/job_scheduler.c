#include "policies/slurm/controller/sched/job_scheduler.h"

typedef enum {
    SCHED_RESULT_STARTED,
    SCHED_RESULT_SKIP_JOB,  /* the job cannot start, but later jobs of its list might */
    SCHED_RESULT_SKIP_LIST, /* no job of the list can start */
    SCHED_RESULT_BLOCKED    /* the job blocks its partition or reservation */
} SchedResult;

struct JobScheduler {
    const SlurmConfig *config;
    const SlurmClock *clock;
    const Engine *engine;
    const SlurmNodeTable *nodes;
    const ReservationTable *reservations;
    const JobQueue *queue;
    JobQueueIterator *iterator;
    const JobLimitChecker *limit_checker;
    SchedTimers *timers;
    NodeScheduler *node_scheduler;

    /* The pass in progress. */
    int64_t pass_id;
    bool are_all_jobs_held;
    Bitstring *unblocked_bitmap; /* the nodes that are up and in no blocked partition */
    Bitstring *allowed_bitmap;   /* scratch */
    int32_t *partition_depths;   /* the jobs reached in each partition, for partition_job_depth */
    /* For each partition and then each reservation: the last pass in which it was blocked. */
    int64_t *blocked_pass_ids;
};

JobScheduler *job_scheduler_new(const SlurmConfig *config, const SlurmClock *clock,
                                const Engine *engine, const SlurmNodeTable *nodes,
                                const ReservationTable *reservations, const JobQueue *queue,
                                JobQueueIterator *iterator, const JobLimitChecker *limit_checker,
                                SchedTimers *timers, NodeScheduler *node_scheduler)
{
    JobScheduler *self = g_new(JobScheduler, 1);
    *self = (JobScheduler){.config = config,
                           .clock = clock,
                           .engine = engine,
                           .nodes = nodes,
                           .reservations = reservations,
                           .queue = queue,
                           .iterator = iterator,
                           .limit_checker = limit_checker,
                           .timers = timers,
                           .node_scheduler = node_scheduler};
    self->unblocked_bitmap = bitstring_new(nodes->node_count);
    self->allowed_bitmap = bitstring_new(nodes->node_count);
    self->partition_depths = NEW(int32_t, config->partitions.count);
    self->blocked_pass_ids = NEW(int64_t, config->partitions.count + config->reservations.count);
    return self;
}

void job_scheduler_free(JobScheduler *self)
{
    g_free(self->unblocked_bitmap);
    g_free(self->allowed_bitmap);
    g_free(self->partition_depths);
    g_free(self->blocked_pass_ids);
    g_free(self);
}

/* A job in a reservation blocks, and is blocked by, only the jobs in that reservation. */
static int64_t *get_blocked_pass_id(const JobScheduler *self, const JobDetails *details)
{
    return &self->blocked_pass_ids[details->reservation == NONE
                                       ? details->partition
                                       : self->nodes->partition_count + details->reservation];
}

static bool is_subqueue_blocked(const JobScheduler *self, const JobDetails *details)
{
    return *get_blocked_pass_id(self, details) == self->pass_id;
}

/* Blocks the partition or reservation of `details`. Returns false if every subqueue is
 * now blocked. */
static bool block_subqueues(JobScheduler *self, const JobDetails *details, SchedPass pass)
{
    *get_blocked_pass_id(self, details) = self->pass_id;
    if (details->reservation == NONE)
        bitstring_and_not(self->unblocked_bitmap, self->unblocked_bitmap,
                          self->nodes->partitions[details->partition].node_bitmap);
    bool has_unblocked_subqueue = false;
    FOR_EACH (subqueue, *job_queue_iterator_get_subqueues(self->iterator)) {
        if (!is_subqueue_blocked(self, (*subqueue)->sample_details))
            has_unblocked_subqueue = true;
        /* In a quick pass, blocked jobs still count towards default_queue_depth. */
        else if (pass == SCHED_PASS_FULL)
            job_queue_iterator_skip_subqueue(self->iterator, *subqueue);
    }
    return has_unblocked_subqueue;
}

/* Handles a job that cannot start and may not reserve nodes, and therefore does not block its
 * partition. */
static SchedResult skip_non_reserving_job(JobScheduler *self, RankedJob job, bool is_preempting)
{
    /* From reserve_time, the job blocks its partition. Another job may then lack unblocked nodes
     * and stop blocking its own partition. */
    Millis min_age_reserve = self->config->backfill.min_age_reserve;
    Millis reserve_time =
        job_queue_get_rec(self->queue, job.rec_index)->eligible_time + min_age_reserve;
    if (reserve_time > self->clock->now)
        sched_timers_set_earliest_job_timer(self->timers, job.job, reserve_time);
    const JobDetails *details = job.list->details;
    bool depends_on_job = is_preempting || details->max_switches || details->preempt_avail_nodes ||
                          reservation_table_has_reservations(self->reservations) || min_age_reserve;
    return depends_on_job ? SCHED_RESULT_SKIP_JOB : SCHED_RESULT_SKIP_LIST;
}

static SchedResult schedule_job(JobScheduler *self, RankedJob job)
{
    const AcctPolicyLimit *limit = job_limit_checker_find_limit(self->limit_checker, job.list);
    if (limit)
        return self->config->assoc_limit_stop && !limit->is_pre_select ? SCHED_RESULT_BLOCKED
                                                                       : SCHED_RESULT_SKIP_LIST;
    self->are_all_jobs_held = false;

    const JobDetails *details = job.list->details;
    Bitstring *allowed_bitmap = self->allowed_bitmap;
    bitstring_and(allowed_bitmap, details->eligible_bitmap, self->unblocked_bitmap);
    if (!bitstring_has_count(allowed_bitmap, details->node_count)) {
        const Bitstring *partition_bitmap = self->nodes->partitions[details->partition].node_bitmap;
        return bitstring_has_overlap(partition_bitmap, self->unblocked_bitmap, details->node_count)
                   ? SCHED_RESULT_SKIP_LIST
                   : SCHED_RESULT_BLOCKED;
    }
    Millis duration =
        get_planned_duration(job_queue_get_rec(self->queue, job.rec_index)->time_limit);
    if (reservation_table_filter_nodes(self->reservations, details, self->clock->now, duration,
                                       allowed_bitmap) != NEVER &&
        !bitstring_has_count(allowed_bitmap, details->node_count))
        return SCHED_RESULT_SKIP_JOB;

    SelectRequest request = node_scheduler_make_request(self->node_scheduler, job);
    if (node_scheduler_try_start(self->node_scheduler, job, request, allowed_bitmap))
        return SCHED_RESULT_STARTED;
    bool is_preempting =
        node_scheduler_try_preempt(self->node_scheduler, job, request, allowed_bitmap);
    return node_scheduler_may_reserve_nodes(self->node_scheduler, job)
               ? SCHED_RESULT_BLOCKED
               : skip_non_reserving_job(self, job, is_preempting);
}

static void begin_pass(JobScheduler *self)
{
    self->pass_id++;
    self->are_all_jobs_held = true;
    bitstring_copy(self->unblocked_bitmap, self->nodes->up_bitmap);
    if (self->config->partition_job_depth)
        memset(self->partition_depths, 0, self->nodes->partition_count * sizeof(int32_t));
    job_queue_iterator_begin(self->iterator);
}

void job_scheduler_run_pass(JobScheduler *self, SchedPass pass)
{
    const SlurmConfig *config = self->config;
    /* With a depth limit, each job must be visited, even in a list that cannot start. */
    bool has_depth_limit = pass == SCHED_PASS_QUICK || config->partition_job_depth;
    int32_t queue_depth = 0, started_count = 0;
    begin_pass(self);
    for (RankedJob job;
         job_queue_iterator_next(self->iterator, &job) && !engine_has_stopped(self->engine);) {
        const JobDetails *details = job.list->details;
        if (config->partition_job_depth &&
            self->partition_depths[details->partition]++ >= config->partition_job_depth) {
            self->are_all_jobs_held = false;
            job_queue_iterator_skip_subqueue(self->iterator, job.list->subqueue);
            continue;
        }
        if (pass == SCHED_PASS_QUICK && queue_depth++ > config->default_queue_depth)
            break;
        SchedResult result =
            is_subqueue_blocked(self, details) ? SCHED_RESULT_SKIP_LIST : schedule_job(self, job);
        /* Once an array task fails to start, Slurm skips the other tasks without counting them. */
        if ((result == SCHED_RESULT_SKIP_LIST && !has_depth_limit) ||
            (result != SCHED_RESULT_STARTED && job.list->array))
            job_queue_iterator_skip_list(self->iterator);
        if (result == SCHED_RESULT_STARTED && ++started_count == config->sched_max_job_start)
            break;
        if (result == SCHED_RESULT_BLOCKED) {
            self->are_all_jobs_held = false;
            if (!block_subqueues(self, details, pass))
                break;
        }
    }
    sched_timers_end_main_pass(self->timers, pass, self->are_all_jobs_held);
}
