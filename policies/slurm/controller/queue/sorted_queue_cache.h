/* An iterator over the queue that caches the jobs that it returns. Between two priority
 * calculations, each backfill cycle visits mostly the same jobs in the same order, so the iterator
 * replays the cached prefix and merges the lists only beyond the prefix. */
#pragma once

#include "policies/slurm/controller/queue/job_queue_iterator.h"

typedef struct SortedQueueCache SortedQueueCache;

/* The cache becomes the observer of `queue`. */
SortedQueueCache *sorted_queue_cache_new(const SlurmConfig *config, JobQueue *queue,
                                         JobQueueIterator *iterator, bool disable_optimizations);
void sorted_queue_cache_free(SortedQueueCache *self);

/* The functions below behave like the JobQueueIterator functions, but a list may be skipped only
 * while the last returned job is still queued. */
void sorted_queue_cache_begin(SortedQueueCache *self);
bool sorted_queue_cache_next(SortedQueueCache *self, RankedJob *job);
void sorted_queue_cache_skip_list(SortedQueueCache *self);
void sorted_queue_cache_end(SortedQueueCache *self);
