/* An ordered set of pending jobs, stored as a treap that tracks the minimum duration in each
 * subtree. Backfill finds the first job within a maximum duration in O(log n) time. */
#pragma once

#include "sim/model/job.h"
#include "sim/util/array.h"

/* Ordered by `key` and then by `job`, both ascending. No field may change while the job is in a
 * JobTree. */
typedef struct {
    int64_t key;
    JobId job;
    Millis duration;
} PendingJob;

/* Sorts before every job. */
constexpr PendingJob NO_PENDING_JOB = {INT64_MIN, NONE, NEVER};

static inline bool pending_job_precedes(PendingJob a, PendingJob b)
{
    return a.key != b.key ? a.key < b.key : a.job < b.job;
}

typedef struct {
    int64_t key;
    Millis duration;
    Millis min_duration;      /* in this subtree */
    Millis left_min_duration; /* a copy from the left child, so that a search reads fewer nodes */
    JobId job;
    int32_t left, right;
    uint32_t heap_priority;
} JobTreeNode;

/* Node storage that many trees share. Index 0 represents an empty subtree. Zero-initialised memory
 * is an empty pool. */
typedef struct {
    ARRAY(JobTreeNode) nodes;
    int32_t free_list; /* linked through JobTreeNode.left */
} JobTreePool;

/* Zero-initialised memory is an empty tree. */
typedef struct {
    int32_t root, count;
    Millis min_duration;
    /* The last result of job_tree_find_first, and a lower bound on the durations of the jobs that
     * precede that result. A bound of 0 invalidates the cache. */
    Millis min_duration_before_cached;
    PendingJob cached_job;
    PendingJob head; /* the first job, if `count` is positive */
} JobTree;

/* Returns false if out of memory. */
[[nodiscard]] bool job_tree_add(JobTreePool *pool, JobTree *tree, PendingJob job);
/* `job` must be in `tree`. */
void job_tree_remove(JobTreePool *pool, JobTree *tree, PendingJob job);

/* Returns the first job whose duration is at most `max_duration`. Requires `tree->min_duration` <=
 * `max_duration`. */
PendingJob job_tree_find_first(const JobTreePool *pool, JobTree *tree, Millis max_duration);
/* Returns the first job after `previous_job` whose duration is at most `max_duration`, or
 * NO_PENDING_JOB. */
PendingJob job_tree_find_next(const JobTreePool *pool, const JobTree *tree, PendingJob previous_job,
                              Millis max_duration);
