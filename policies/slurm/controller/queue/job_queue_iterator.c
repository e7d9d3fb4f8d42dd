/* A k-way merge of the lists. The head of a list enters its subqueue's frontier once its parent in
 * `ranked_heap` has been returned, and any other job enters once its predecessor in the list
 * has been returned. */
#include "policies/slurm/controller/queue/job_queue_iterator.h"

#include "policies/slurm/controller/queue/ranked_job_heap.h"

struct JobQueueIterator {
    const SlurmConfig *config;
    JobQueue *queue;
    const PreemptRules *preempt_rules;
    JobSubqueueArray subqueues;
    /* The last job returned, still at the top of its frontier; `list` is nullptr if unset. */
    RankedJob current_job;
    bool skips_current_list;
};

JobQueueIterator *job_queue_iterator_new(const SlurmConfig *config, JobQueue *queue,
                                         const PreemptRules *preempt_rules)
{
    JobQueueIterator *self = g_new(JobQueueIterator, 1);
    *self = (JobQueueIterator){config, queue, .preempt_rules = preempt_rules};
    return self;
}

void job_queue_iterator_free(JobQueueIterator *self)
{
    ARRAY_FREE(self->subqueues);
    g_free(self);
}

static void push_to_frontier(JobSubqueue *subqueue, RankedJob job)
{
    ranked_job_heap_sift_up(&subqueue->frontier, subqueue->frontier.count++, job, false);
}

/* Ranks each unranked list whose head could precede the first job of the frontier. */
static void rank_reachable_lists(JobQueueIterator *self, JobSubqueue *subqueue)
{
    while (subqueue->unranked_heap.count &&
           (!subqueue->frontier.count ||
            ranked_job_precedes(subqueue->unranked_heap.data, subqueue->frontier.data)))
        push_to_frontier(subqueue, job_queue_rank_next_list(self->queue, subqueue));
}

void job_queue_iterator_begin(JobQueueIterator *self)
{
    self->subqueues.count = 0;
    self->current_job.list = nullptr;
    FOR_EACH (subqueue_pointer, *job_queue_get_subqueues(self->queue)) {
        JobSubqueue *subqueue = *subqueue_pointer;
        subqueue->frontier.count = 0;
        if (subqueue->ranked_heap.count)
            push_to_frontier(subqueue, subqueue->ranked_heap.data[0]);
        rank_reachable_lists(self, subqueue);
        if (subqueue->frontier.count)
            ARRAY_PUSH(self->subqueues, subqueue);
    }
}

void job_queue_iterator_skip_list(JobQueueIterator *self)
{
    self->skips_current_list = true;
}

void job_queue_iterator_skip_subqueue(JobQueueIterator *self, JobSubqueue *subqueue)
{
    subqueue->frontier.count = 0;
    if (self->current_job.list && self->current_job.list->subqueue == subqueue)
        self->current_job.list = nullptr;
}

const JobSubqueueArray *job_queue_iterator_get_subqueues(const JobQueueIterator *self)
{
    return &self->subqueues;
}

/* Prefetches because the records of a long queue do not fit in the CPU caches. */
static void prefetch_successor(const JobQueue *queue, int32_t rec_index)
{
    int32_t successor_index = job_queue_get_rec(queue, rec_index)->next_index;
    if (successor_index != NONE) {
        __builtin_prefetch(job_queue_get_rec(queue, successor_index));
        __builtin_prefetch(&job_queue_get_rec(queue, successor_index)->is_removed);
    }
}

/* Replaces the current job in its frontier with its successors. */
static void pop_current_job(JobQueueIterator *self)
{
    const JobList *list = self->current_job.list;
    JobSubqueue *subqueue = list->subqueue;
    RankedJobHeap *frontier = &subqueue->frontier;
    int32_t next_index =
        self->skips_current_list
            ? NONE
            : job_queue_get_rec(self->queue, self->current_job.rec_index)->next_index;
    if (next_index != NONE)
        prefetch_successor(self->queue, next_index);
    RankedJob replacement_job = next_index != NONE ? job_queue_rank_rec(self->queue, next_index)
                                                   : frontier->data[--frontier->count];
    ranked_job_heap_sift_down(frontier, 0, replacement_job, false);
    if (self->current_job.rec_index == list->head_index && list->heap_index != NONE)
        for (int32_t child_index = 2 * list->heap_index + 1;
             child_index <= 2 * list->heap_index + 2 && child_index < subqueue->ranked_heap.count;
             child_index++)
            push_to_frontier(subqueue, subqueue->ranked_heap.data[child_index]);
    rank_reachable_lists(self, subqueue);
}

/* Returns whether the next job of `left` precedes the next job of `right`, ignoring preemption
 * between different QOS or partitions. */
static bool is_subqueue_before(const SlurmConfig *config, const JobSubqueue *left,
                               const JobSubqueue *right)
{
    /* Under WITHIN, a job may preempt jobs of lower priority, so priority takes precedence over the
     * tier. */
    int32_t qos = left->sample_details->qos;
    bool preempts_within = config->preemption.type == PREEMPT_TYPE_QOS &&
                           qos == right->sample_details->qos &&
                           config->qos.data[qos].preempt_within &&
                           left->frontier.data->priority != right->frontier.data->priority;
    return left->tier != right->tier && !preempts_within
               ? left->tier > right->tier
               : ranked_job_precedes(left->frontier.data, right->frontier.data);
}

/* Returns the first of the subqueues with jobs that may preempt `preemptee`, or the first nonempty
 * subqueue if `preemptee` is nullptr. Returns nullptr if no subqueue qualifies. */
static const JobSubqueue *find_first_subqueue(const JobQueueIterator *self,
                                              const JobSubqueue *preemptee)
{
    const JobSubqueue *first_subqueue = nullptr;
    FOR_EACH (subqueue, self->subqueues)
        if ((*subqueue)->frontier.count &&
            (!first_subqueue || is_subqueue_before(self->config, *subqueue, first_subqueue)) &&
            (!preemptee ||
             preempt_rules_check_details(self->preempt_rules, (*subqueue)->sample_details,
                                         preemptee->sample_details)))
            first_subqueue = *subqueue;
    return first_subqueue;
}

/* A job precedes the jobs that it may preempt. The iteration count is bounded because the
 * preemption relation may have cycles. */
static const JobSubqueue *find_next_subqueue(const JobQueueIterator *self)
{
    const JobSubqueue *subqueue = find_first_subqueue(self, nullptr);
    if (self->config->preemption.type == PREEMPT_TYPE_NONE)
        return subqueue;
    for (int32_t iteration = 1; subqueue && iteration < self->subqueues.count; iteration++) {
        const JobSubqueue *preemptor = find_first_subqueue(self, subqueue);
        if (!preemptor)
            break;
        subqueue = preemptor;
    }
    return subqueue;
}

bool job_queue_iterator_next(JobQueueIterator *self, RankedJob *job)
{
    do {
        if (self->current_job.list)
            pop_current_job(self);
        self->current_job.list = nullptr;
        const JobSubqueue *subqueue = find_next_subqueue(self);
        if (!subqueue)
            return false;
        *job = self->current_job = subqueue->frontier.data[0];
        self->skips_current_list = false;
    } while (job_queue_get_rec(self->queue, job->rec_index)->is_removed);
    return true;
}
