/* Caches when the request of an AvailNodeCache will fit on each node, if running jobs end at their
 * time limits. The cache is updated lazily from the node table's change log. */
#pragma once

#include "policies/slurm/controller/select/avail_node_cache.h"
#include "sim/util/deque.h"

typedef struct {
    EndKey key; /* the key of the job after whose end the request fits */
    int32_t node;
} NodeReadyTime;

typedef struct {
    AvailNodeCache *avail_nodes;
    int32_t id;      /* numbered consecutively from 0 */
    int64_t version; /* increases whenever the contents may have changed */
    /* The nodes on which the request will fit but does not fit now, ascending by key. */
    DEQUE(NodeReadyTime) ready_times;

    /* Private to will_run_cache.c. */
    EndKey *ready_keys;        /* by node: the result of avail_node_cache_get_ready_key */
    int64_t priority;          /* the priority of `avail_nodes` at the last update */
    int64_t next_change_index; /* the first node change that is not applied; NONE if invalid */
} WillRunCache;

typedef struct WillRunCachePool WillRunCachePool;

WillRunCachePool *will_run_cache_pool_new(const SlurmNodeTable *nodes, bool disable_optimizations);
void will_run_cache_pool_free(WillRunCachePool *self);

/* The result is valid until a job starts or ends, or until the next call, which may reassign the
 * cache. No job may be completing. */
const WillRunCache *will_run_cache_pool_get(WillRunCachePool *self, AvailNodeCache *avail_nodes);

/* `bitmap` has been updated for the first `*ready_count` elements of cache->ready_times. Sets or
 * clears the bits of further elements, and updates `*ready_count`, so that `bitmap` covers the keys
 * up to `max_key`. */
static inline void will_run_cache_update_bitmap(const WillRunCache *cache, Bitstring *bitmap,
                                                int32_t *ready_count, EndKey max_key)
{
    const NodeReadyTime *ready_times = cache->ready_times.data;
    int32_t node_count = *ready_count;
    for (; node_count > 0 && ready_times[node_count - 1].key > max_key; node_count--)
        bitstring_clear_bit(bitmap, ready_times[node_count - 1].node);
    for (; node_count < cache->ready_times.count && ready_times[node_count].key <= max_key;
         node_count++)
        bitstring_set_bit(bitmap, ready_times[node_count].node);
    *ready_count = node_count;
}
