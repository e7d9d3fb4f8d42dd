/* Caches, for each NodeSpaceEntry, recent jobs that could not start at the entry's begin_time. The
 * cache rejects most of the start times that backfill tests. */
#pragma once

#include "policies/slurm/controller/backfill/node_space.h"
#include "policies/slurm/controller/backfill/will_run_test.h"

/* From the beginning of an entry, only `node_count` nodes were unplanned for `duration` and ready
 * within `bound`. `node_count` remains an upper bound for the rest of the cycle, also for a longer
 * `duration` or a lower `bound`. */
typedef struct {
    const AvailNodeCache *avail_nodes; /* the job's cache; nullptr if the slot is empty */
    const Bitstring *eligible_bitmap;  /* the job's eligible nodes */
    WillRunBound bound;
    Seconds duration;
    int32_t node_count;
} FailedFit;

constexpr int FAILED_FIT_SLOT_COUNT = 8;

typedef struct {
    FailedFit slots[FAILED_FIT_SLOT_COUNT];
} FailedFitRow;

/* By NodeSpaceEntry.id. */
typedef ARRAY(FailedFitRow) FailedFitCache;

/* Adds an empty row for each new entry of `map`. Setting the cache's count to 0 invalidates all
 * rows. */
static inline void failed_fit_cache_add_rows(FailedFitCache *cache, const NodeSpaceMap *map)
{
    ARRAY_RESERVE(*cache, map->created_count);
    for (; cache->count < map->created_count; cache->count++)
        for (int slot_index = 0; slot_index < FAILED_FIT_SLOT_COUNT; slot_index++)
            cache->data[cache->count].slots[slot_index].avail_nodes = nullptr;
}

/* Returns the slot index for a job. Different node requests usually map to different slots, as do
 * single-node and multi-node jobs. */
static inline int32_t failed_fit_get_slot_index(const AvailNodeCache *avail_nodes,
                                                const JobDetails *details)
{
    return (2 * avail_node_cache_get_id(avail_nodes) + (details->node_count > 1)) %
           FAILED_FIT_SLOT_COUNT;
}

/* Returns whether `fit` proves that too few nodes are available for a job. The caller must check
 * that `fit->bound` applies. */
static inline bool failed_fit_excludes_job(const FailedFit *fit, const AvailNodeCache *avail_nodes,
                                           const JobDetails *details, Seconds duration)
{
    return fit->avail_nodes == avail_nodes && fit->eligible_bitmap == details->eligible_bitmap &&
           fit->duration <= duration && fit->node_count < details->node_count;
}
