#include "policies/slurm/controller/queue/job_queue.h"

#include "policies/slurm/controller/queue/ranked_job_heap.h"

/* The number of newest lists of a JobDetails that are searched before a new list is created. */
constexpr int MAX_LISTS_SEARCHED = 4;
constexpr int LIST_PREFETCH_DISTANCE = 6;

/* The queue's state for one JobDetails. */
typedef struct {
    JobSubqueue *subqueue;
    JobList *newest_list; /* or nullptr */
} JobListChain;

struct JobQueue {
    const SlurmConfig *config;
    SlurmJobTable *jobs;
    PriorityMultifactor *multifactor;
    PendingCounts *pending_counts;
    bool disable_optimizations;
    JobQueueObserver observer;

    ARRAY(JobQueueRec) recs;
    int32_t first_free_index; /* a free list through JobQueueRec.next_index, or NONE */
    JobListArray lists;
    JobSubqueueArray subqueues;
    ARRAY(JobListChain) chains; /* by JobDetails.queue_index */
    IndexArray new_list_jobs;
    int32_t job_count, cpu_only_job_count;
    bool has_switch_requests;

    /* Deferred until job_queue_flush. */
    JobListArray newly_ranked_lists;
    IndexArray removed_recs;
};

JobQueue *job_queue_new(const SlurmConfig *config, SlurmJobTable *jobs,
                        PriorityMultifactor *multifactor, PendingCounts *pending_counts,
                        bool disable_optimizations)
{
    JobQueue *self = g_new(JobQueue, 1);
    *self = (JobQueue){.config = config,
                       .jobs = jobs,
                       .multifactor = multifactor,
                       .pending_counts = pending_counts,
                       .disable_optimizations = disable_optimizations,
                       .first_free_index = NONE};
    return self;
}

void job_queue_free(JobQueue *self)
{
    FOR_EACH (list, self->lists)
        g_free(*list);
    FOR_EACH (subqueue, self->subqueues) {
        ARRAY_FREE((*subqueue)->ranked_heap);
        ARRAY_FREE((*subqueue)->unranked_heap);
        ARRAY_FREE((*subqueue)->frontier);
        g_free(*subqueue);
    }
    ARRAY_FREE(self->recs);
    ARRAY_FREE(self->lists);
    ARRAY_FREE(self->subqueues);
    ARRAY_FREE(self->chains);
    ARRAY_FREE(self->new_list_jobs);
    ARRAY_FREE(self->newly_ranked_lists);
    ARRAY_FREE(self->removed_recs);
    g_free(self);
}

void job_queue_set_observer(JobQueue *self, JobQueueObserver observer)
{
    self->observer = observer;
}

static JobSubqueue *get_or_create_subqueue(JobQueue *self, const JobDetails *details)
{
    bool is_split_by_qos = self->config->preemption.type == PREEMPT_TYPE_QOS;
    FOR_EACH (subqueue, self->subqueues) {
        const JobDetails *sample_details = (*subqueue)->sample_details;
        if (sample_details->partition == details->partition &&
            sample_details->reservation == details->reservation &&
            (!is_split_by_qos || sample_details->qos == details->qos))
            return *subqueue;
    }
    JobSubqueue *subqueue = g_new0(JobSubqueue, 1);
    subqueue->sample_details = details;
    subqueue->tier = self->config->partitions.data[details->partition].priority_tier +
                     (details->reservation != NONE ? (int64_t)INT32_MAX + 1 : 0);
    ARRAY_PUSH(self->subqueues, subqueue);
    return subqueue;
}

void job_queue_register_details(JobQueue *self, JobDetails *details)
{
    details->queue_index = self->chains.count;
    ARRAY_PUSH(self->chains, ((JobListChain){.subqueue = get_or_create_subqueue(self, details)}));
    self->has_switch_requests |= details->max_switches > 0;
}

/* Queries */

JobQueueRec *job_queue_get_rec(const JobQueue *self, int32_t rec_index)
{
    return &self->recs.data[rec_index];
}

int32_t job_queue_get_first_sibling(const JobQueue *self, JobId job)
{
    return self->jobs->records[job].queue_rec_index;
}

int32_t job_queue_find_primary_rec(const JobQueue *self, JobId job)
{
    int32_t rec_index = job_queue_get_first_sibling(self, job);
    while (!self->recs.data[rec_index].is_primary)
        rec_index = self->recs.data[rec_index].sibling_index;
    return rec_index;
}

RankedJob job_queue_rank_rec(const JobQueue *self, int32_t rec_index)
{
    const JobQueueRec *rec = &self->recs.data[rec_index];
    JobList *list = rec->list;
    int64_t priority =
        list->retained_priority
            ? list->retained_priority
            : priority_calc_job_priority(self->multifactor, list->details, rec->accrue_key);
    return (RankedJob){priority, rec->submit_time, rec->job, rec_index, list};
}

const JobSubqueueArray *job_queue_get_subqueues(const JobQueue *self)
{
    return &self->subqueues;
}

const JobListArray *job_queue_get_lists(const JobQueue *self)
{
    return &self->lists;
}

IndexArray job_queue_take_new_list_jobs(JobQueue *self)
{
    IndexArray jobs = self->new_list_jobs;
    self->new_list_jobs.count = 0;
    return jobs;
}

bool job_queue_is_empty(const JobQueue *self)
{
    return !self->job_count;
}

bool job_queue_has_cpu_only_jobs(const JobQueue *self)
{
    return self->cpu_only_job_count;
}

bool job_queue_has_switch_requests(const JobQueue *self)
{
    return self->has_switch_requests;
}

/* Wait reasons */

/* Adds `rec` to the pending counts or, if `sign` is -1, removes it. */
static void adjust_pending_counts(JobQueue *self, const JobQueueRec *rec, int32_t sign)
{
    JobList *list = rec->list;
    if (!rec->is_primary)
        return;
    pending_counts_add_jobs(self->pending_counts, list->details,
                            rec->is_preempt_in_progress ? REASON_PREEMPTION : list->wait_reason,
                            sign);
    list->reason_count += rec->is_preempt_in_progress ? 0 : sign;
}

void job_queue_set_wait_reason(JobQueue *self, JobList *list, WaitReason reason)
{
    if (reason == list->wait_reason)
        return;
    pending_counts_add_jobs(self->pending_counts, list->details, list->wait_reason,
                            -list->reason_count);
    pending_counts_add_jobs(self->pending_counts, list->details, reason, list->reason_count);
    list->wait_reason = reason;
}

void job_queue_set_preempt_in_progress(JobQueue *self, JobQueueRec *rec, bool is_in_progress)
{
    if (rec->is_preempt_in_progress == is_in_progress)
        return;
    adjust_pending_counts(self, rec, -1);
    rec->is_preempt_in_progress = is_in_progress;
    adjust_pending_counts(self, rec, 1);
}

/* Lists */

static RankedJobHeap *get_list_heap(const JobList *list)
{
    return list->is_unranked ? &list->subqueue->unranked_heap : &list->subqueue->ranked_heap;
}

static void insert_into_heap(const JobQueue *self, JobList *list)
{
    RankedJobHeap *heap = get_list_heap(list);
    RankedJob head = job_queue_rank_rec(self, list->head_index);
    if (list->is_unranked)
        head.priority = priority_calc_max_priority(self->multifactor, list->details);
    ranked_job_heap_sift_up(heap, heap->count++, head, true);
}

static void remove_from_heap(const JobList *list)
{
    RankedJobHeap *heap = get_list_heap(list);
    RankedJob last_job = heap->data[--heap->count];
    if (last_job.list != list) {
        ranked_job_heap_sift_up(heap, list->heap_index, last_job, true);
        ranked_job_heap_sift_down(heap, last_job.list->heap_index, last_job, true);
    }
}

RankedJob job_queue_rank_next_list(JobQueue *self, JobSubqueue *subqueue)
{
    JobList *list = subqueue->unranked_heap.data[0].list;
    remove_from_heap(list);
    list->is_unranked = false;
    list->heap_index = NONE;
    ARRAY_PUSH(self->newly_ranked_lists, list);
    return job_queue_rank_rec(self, list->head_index);
}

/* The properties that all jobs of a list share. */
typedef struct {
    const JobDetails *details;
    JobArray *array;
    int64_t retained_priority;
} JobListKey;

/* Returns a list with `key` whose tail precedes `rec` at any time, or nullptr. */
static JobList *find_list(const JobQueue *self, JobListKey key, const JobQueueRec *rec)
{
    /* Array tasks share a list even without optimisations, because Slurm skips them together. */
    if (self->disable_optimizations && !key.array)
        return nullptr;
    JobList *list = self->chains.data[key.details->queue_index].newest_list;
    for (int i = 0; list && i < MAX_LISTS_SEARCHED; list = list->older_list, i++) {
        const JobQueueRec *tail_rec = &self->recs.data[list->tail_index];
        if (tail_rec->submit_time <= rec->submit_time && tail_rec->job < rec->job &&
            tail_rec->accrue_key <= rec->accrue_key && list->array == key.array &&
            list->retained_priority == key.retained_priority)
            return list;
    }
    return nullptr;
}

/* Creates a list with the record at `rec_index`, and reserves the memory for ranking and iterating
 * over the list. Returns false if allocation fails. */
static bool create_list(JobQueue *self, JobListKey key, int32_t rec_index)
{
    JobListChain *chain = &self->chains.data[key.details->queue_index];
    JobSubqueue *subqueue = chain->subqueue;
    JobList *list = g_try_new(JobList, 1);
    if (!list || !ARRAY_TRY_RESERVE(subqueue->ranked_heap, subqueue->list_count + 1) ||
        !ARRAY_TRY_RESERVE(subqueue->unranked_heap, subqueue->unranked_heap.count + 1) ||
        !ARRAY_TRY_RESERVE(subqueue->frontier, subqueue->list_count + 1) ||
        !ARRAY_TRY_RESERVE(self->newly_ranked_lists, self->lists.count + 1) ||
        !ARRAY_TRY_PUSH(self->new_list_jobs, self->recs.data[rec_index].job) ||
        !ARRAY_TRY_PUSH(self->lists, list)) {
        g_free(list);
        return false;
    }
    *list = (JobList){.details = key.details,
                      .subqueue = subqueue,
                      .array = key.array,
                      .head_index = rec_index,
                      .tail_index = rec_index,
                      .retained_priority = key.retained_priority,
                      .older_list = chain->newest_list,
                      .is_unranked = self->config->priority.is_multifactor &&
                                     !key.retained_priority && !self->disable_optimizations,
                      .index = self->lists.count - 1,
                      .wait_reason = REASON_ORDER};
    if (list->older_list)
        list->older_list->newer_list = list;
    chain->newest_list = self->recs.data[rec_index].list = list;
    subqueue->list_count++;
    priority_prepare_details(self->multifactor, key.details);
    insert_into_heap(self, list);
    return true;
}

static void destroy_list(JobQueue *self, JobList *list)
{
    remove_from_heap(list);
    list->subqueue->list_count--;
    if (list->older_list)
        list->older_list->newer_list = list->newer_list;
    if (list->newer_list)
        list->newer_list->older_list = list->older_list;
    else
        self->chains.data[list->details->queue_index].newest_list = list->older_list;
    JobList *moved_list = ARRAY_SWAP_REMOVE(self->lists, list->index);
    moved_list->index = list->index;
    g_free(list);
}

/* Jobs */

/* Returns the index of the new record, or NONE if allocation fails. */
static int32_t add_rec(JobQueue *self, JobListKey key, JobQueueRec rec)
{
    int32_t rec_index = self->first_free_index;
    if (rec_index != NONE)
        self->first_free_index = self->recs.data[rec_index].next_index;
    else if (ARRAY_TRY_RESERVE(self->recs, self->recs.count + 1))
        rec_index = self->recs.count++;
    else
        return NONE;
    JobList *list = rec.list = find_list(self, key, &rec);
    rec.previous_index = list ? list->tail_index : NONE;
    self->recs.data[rec_index] = rec;
    if (list)
        list->tail_index = self->recs.data[rec.previous_index].next_index = rec_index;
    else if (!create_list(self, key, rec_index))
        return NONE;
    adjust_pending_counts(self, &self->recs.data[rec_index], 1);
    self->observer.on_rec_added(self->observer.context, rec_index);
    return rec_index;
}

bool job_queue_add_job(JobQueue *self, JobId job, Millis submit_time, Millis eligible_time,
                       int64_t retained_priority)
{
    SlurmJobRecord *record = &self->jobs->records[job];
    JobQueueRec rec = {
        .submit_time = submit_time,
        .accrue_key = priority_get_accrue_key(self->multifactor, job, submit_time, eligible_time),
        .job = job,
        .next_index = NONE,
        .is_primary = true,
        .sibling_index = NONE,
        .eligible_time = eligible_time,
        .switch_wait_start_time = UNSET,
        .preempt_start_time = UNSET};
    for (int32_t i = 0; i < record->request->partition_count; i++) {
        JobListKey key = {record->request->details[i], job_table_get_array(self->jobs, job),
                          retained_priority};
        rec.time_limit = job_details_get_time_limit(key.details, self->jobs->scenario, job);
        if (!job_details_is_queueable(key.details, rec.time_limit))
            continue;
        if ((rec.sibling_index = add_rec(self, key, rec)) == NONE)
            return false;
        rec.is_primary = false;
    }
    record->queue_rec_index = rec.sibling_index;
    self->job_count++;
    self->cpu_only_job_count += !slurm_get_job(self->jobs->scenario, job)->gpus;
    return true;
}

void job_queue_remove_job(JobQueue *self, JobId job)
{
    for (int32_t rec_index = job_queue_get_first_sibling(self, job); rec_index != NONE;
         rec_index = self->recs.data[rec_index].sibling_index) {
        self->recs.data[rec_index].is_removed = true;
        ARRAY_PUSH(self->removed_recs, rec_index);
        self->observer.on_rec_removed(self->observer.context, rec_index);
    }
    self->job_count--;
    self->cpu_only_job_count -= !slurm_get_job(self->jobs->scenario, job)->gpus;
}

static void unlink_rec(JobQueue *self, int32_t rec_index)
{
    JobQueueRec *recs = self->recs.data, *rec = &recs[rec_index];
    JobList *list = rec->list;
    adjust_pending_counts(self, rec, -1);
    *(rec->previous_index != NONE ? &recs[rec->previous_index].next_index : &list->head_index) =
        rec->next_index;
    *(rec->next_index != NONE ? &recs[rec->next_index].previous_index : &list->tail_index) =
        rec->previous_index;
    if (list->head_index == NONE)
        destroy_list(self, list);
    else if (rec->previous_index == NONE && !list->is_unranked)
        ranked_job_heap_sift_down(&list->subqueue->ranked_heap, list->heap_index,
                                  job_queue_rank_rec(self, list->head_index), true);
    rec->next_index = self->first_free_index;
    self->first_free_index = rec_index;
}

void job_queue_flush(JobQueue *self)
{
    FOR_EACH (list, self->newly_ranked_lists)
        insert_into_heap(self, *list);
    self->newly_ranked_lists.count = 0;
    FOR_EACH (rec_index, self->removed_recs)
        unlink_rec(self, *rec_index);
    self->removed_recs.count = 0;
}

/* Prefetches the lists that precede `head` in the heap, which is traversed backwards. The data of
 * many lists does not fit in the CPU caches. */
static void prefetch_lists(const JobQueue *self, const RankedJob *head)
{
    __builtin_prefetch(head[-2 * LIST_PREFETCH_DISTANCE].list);
    const RankedJob *upcoming_head = &head[-LIST_PREFETCH_DISTANCE];
    __builtin_prefetch(&self->recs.data[upcoming_head->rec_index]);
    __builtin_prefetch(&upcoming_head->list->details->association);
    __builtin_prefetch(&upcoming_head->list->details->priority_factors[PRIORITY_FACTOR_JOB_SIZE]);
}

void job_queue_update_priorities(JobQueue *self)
{
    self->observer.on_priorities_changed(self->observer.context);
    FOR_EACH (subqueue, self->subqueues) {
        RankedJobHeap *heap = &(*subqueue)->ranked_heap;
        for (int32_t index = heap->count - 1; index >= 0; index--) {
            JobList *list = heap->data[index].list;
            if (index >= 2 * LIST_PREFETCH_DISTANCE)
                prefetch_lists(self, &heap->data[index]);
            list->retained_priority = 0;
            ranked_job_heap_sift_down(heap, index, job_queue_rank_rec(self, list->head_index),
                                      true);
        }
    }
}
