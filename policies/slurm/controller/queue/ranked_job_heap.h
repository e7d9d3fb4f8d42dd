/* The order of jobs within a subqueue, and heap operations in that order. */
#pragma once

#include "policies/slurm/controller/queue/job_list.h"

/* Descending by priority, then ascending by submit time and JobId. The comparison is branch-free,
 * because frequent ties would cause branch mispredictions. */
static inline bool ranked_job_precedes(const RankedJob *left, const RankedJob *right)
{
    bool is_earlier = left->submit_time < right->submit_time + (left->job < right->job);
    return left->priority + is_earlier > right->priority;
}

/* Both functions overwrite the element at `index` with `job`, and restore the heap order in one
 * direction. With `updates_lists`, they set the heap_index of the list of each job that they
 * move. */
void ranked_job_heap_sift_up(RankedJobHeap *heap, int32_t index, RankedJob job, bool updates_lists);
void ranked_job_heap_sift_down(RankedJobHeap *heap, int32_t index, RankedJob job,
                               bool updates_lists);
