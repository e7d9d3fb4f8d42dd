#include "policies/slurm/controller/queue/sorted_queue_cache.h"

#include "policies/slurm/controller/queue/ranked_job_heap.h"

constexpr int REC_PREFETCH_DISTANCE = 8;

struct SortedQueueCache {
    JobQueue *queue;
    JobQueueIterator *iterator;
    bool is_enabled;
    ARRAY(RankedJob) jobs; /* a prefix of the sorted queue; `list` is nullptr for a removed job */
    int64_t last_tier;     /* the subqueue tier of the last entry of `jobs` */

    /* The iteration in progress. */
    int32_t next_index;
    bool is_iterator_synced; /* `iterator` has been advanced to the same position */
    bool is_recording;
};

static void invalidate_cache(void *context)
{
    SortedQueueCache *self = context;
    self->jobs.count = 0;
}

static void handle_rec_added(void *context, int32_t rec_index)
{
    SortedQueueCache *self = context;
    if (!self->jobs.count)
        return;
    RankedJob job = job_queue_rank_rec(self->queue, rec_index);
    int64_t tier = job.list->subqueue->tier;
    if (tier != self->last_tier ? tier > self->last_tier
                                : ranked_job_precedes(&job, &self->jobs.data[self->jobs.count - 1]))
        invalidate_cache(self);
}

static void handle_rec_removed(void *context, int32_t rec_index)
{
    SortedQueueCache *self = context;
    int32_t index = job_queue_get_rec(self->queue, rec_index)->sorted_cache_index;
    if (index < self->jobs.count && self->jobs.data[index].rec_index == rec_index)
        self->jobs.data[index].list = nullptr;
}

SortedQueueCache *sorted_queue_cache_new(const SlurmConfig *config, JobQueue *queue,
                                         JobQueueIterator *iterator, bool disable_optimizations)
{
    SortedQueueCache *self = g_new(SortedQueueCache, 1);
    /* The preemption relation is not a total order, so removing one job can reorder the others. */
    bool is_enabled = !disable_optimizations && config->preemption.type == PREEMPT_TYPE_NONE;
    *self = (SortedQueueCache){queue, iterator, .is_enabled = is_enabled};
    job_queue_set_observer(queue, (JobQueueObserver){.context = self,
                                                     .on_rec_added = handle_rec_added,
                                                     .on_rec_removed = handle_rec_removed,
                                                     .on_priorities_changed = invalidate_cache});
    return self;
}

void sorted_queue_cache_free(SortedQueueCache *self)
{
    ARRAY_FREE(self->jobs);
    g_free(self);
}

void sorted_queue_cache_begin(SortedQueueCache *self)
{
    self->next_index = 0;
    self->is_iterator_synced = false;
    self->is_recording = self->is_enabled;
}

static void sync_iterator(SortedQueueCache *self)
{
    if (self->is_iterator_synced)
        return;
    self->is_iterator_synced = true;
    job_queue_iterator_begin(self->iterator);
    RankedJob job;
    for (int32_t index = 0; index < self->next_index; index++)
        if (self->jobs.data[index].list)
            job_queue_iterator_next(self->iterator, &job);
}

bool sorted_queue_cache_next(SortedQueueCache *self, RankedJob *job)
{
    while (self->next_index < self->jobs.count) {
        /* Prefetches because the records of a long queue do not fit in the CPU caches. */
        int32_t prefetch_index =
            MIN(self->next_index + REC_PREFETCH_DISTANCE, self->jobs.count - 1);
        __builtin_prefetch(
            &job_queue_get_rec(self->queue, self->jobs.data[prefetch_index].rec_index)->time_limit);
        *job = self->jobs.data[self->next_index++];
        if (job->list)
            return true;
    }
    sync_iterator(self);
    if (!job_queue_iterator_next(self->iterator, job))
        return false;
    if (self->is_recording) {
        job_queue_get_rec(self->queue, job->rec_index)->sorted_cache_index = self->next_index++;
        self->last_tier = job->list->subqueue->tier;
        ARRAY_PUSH(self->jobs, *job);
    }
    return true;
}

void sorted_queue_cache_skip_list(SortedQueueCache *self)
{
    sync_iterator(self);
    job_queue_iterator_skip_list(self->iterator);
    invalidate_cache(self);
    self->is_recording = false;
}

void sorted_queue_cache_end(SortedQueueCache *self)
{
    /* Read ahead, because later cycles reach further as the cached jobs start. */
    int32_t read_ahead_count =
        self->is_iterator_synced && self->is_recording ? self->jobs.count / 4 : 0;
    for (RankedJob job; read_ahead_count > 0 && sorted_queue_cache_next(self, &job);)
        read_ahead_count--;
}
