#include "policies/slurm/controller/backfill/will_run_cache.h"

/* Once the pool has both MAX_POOL_BYTES and MIN_POOL_CACHES, its caches are reassigned
 * round-robin. */
constexpr size_t MAX_POOL_BYTES = 64 << 20;
constexpr int MIN_POOL_CACHES = 8;

struct WillRunCachePool {
    const SlurmNodeTable *nodes;
    bool disable_optimizations;
    ARRAY(WillRunCache *) caches;
    ARRAY(WillRunCache *) assignments; /* by id of AvailNodeCache; an element may be nullptr */
    int32_t next_reassigned_index;
};

WillRunCachePool *will_run_cache_pool_new(const SlurmNodeTable *nodes, bool disable_optimizations)
{
    WillRunCachePool *self = g_new(WillRunCachePool, 1);
    *self = (WillRunCachePool){.nodes = nodes, .disable_optimizations = disable_optimizations};
    return self;
}

void will_run_cache_pool_free(WillRunCachePool *self)
{
    FOR_EACH (cache, self->caches) {
        DEQUE_FREE((*cache)->ready_times);
        g_free((*cache)->ready_keys);
        g_free(*cache);
    }
    ARRAY_FREE(self->caches);
    ARRAY_FREE(self->assignments);
    g_free(self);
}

static WillRunCache *acquire_cache(WillRunCachePool *self, AvailNodeCache *avail_nodes)
{
    size_t cache_bytes = self->nodes->node_count * (sizeof(EndKey) + sizeof(NodeReadyTime));
    WillRunCache *cache;
    if (self->caches.count < MIN_POOL_CACHES || self->caches.count * cache_bytes < MAX_POOL_BYTES) {
        cache = g_new(WillRunCache, 1);
        *cache = (WillRunCache){.id = self->caches.count,
                                .ready_keys = g_new(EndKey, self->nodes->node_count)};
        ARRAY_PUSH(self->caches, cache);
    } else {
        cache = self->caches.data[self->next_reassigned_index];
        self->assignments.data[avail_node_cache_get_id(cache->avail_nodes)] = nullptr;
        self->next_reassigned_index = (self->next_reassigned_index + 1) % self->caches.count;
    }
    cache->avail_nodes = avail_nodes;
    cache->next_change_index = NONE;
    return cache;
}

static void rebuild_cache(WillRunCache *cache, const SlurmNodeTable *nodes)
{
    for (int32_t node = 0; node < nodes->node_count; node++)
        cache->ready_keys[node] = avail_node_cache_get_ready_key(cache->avail_nodes, node);
    DEQUE_REMOVE_ALL(cache->ready_times);
    const EndTimeEntry *entries_end = end_time_index_get_end(nodes->end_times);
    for (const EndTimeEntry *entry = end_time_index_get_begin(nodes->end_times);
         entry != entries_end; entry++) {
        for (int32_t i = 0; i < entry->node_count; i++) {
            int32_t node = end_time_index_get_node(nodes->end_times, entry, i);
            if (cache->ready_keys[node] == entry->key)
                DEQUE_PUSH(cache->ready_times, ((NodeReadyTime){entry->key, node}));
        }
    }
}

static int32_t count_nodes_ready_before(const WillRunCache *cache, EndKey key)
{
    return LOWER_BOUND(i, 0, cache->ready_times.count, cache->ready_times.data[i].key < key);
}

static bool is_ready_later(EndKey ready_key)
{
    return ready_key != READY_NOW && ready_key != READY_NEVER;
}

static void update_node(WillRunCache *cache, int32_t node)
{
    EndKey old_key = cache->ready_keys[node];
    EndKey new_key = avail_node_cache_get_ready_key(cache->avail_nodes, node);
    if (new_key == old_key)
        return;
    cache->ready_keys[node] = new_key;
    if (is_ready_later(old_key)) {
        int32_t index = count_nodes_ready_before(cache, old_key);
        while (cache->ready_times.data[index].node != node)
            index++;
        DEQUE_REMOVE(cache->ready_times, index);
    }
    if (is_ready_later(new_key)) {
        int32_t index = count_nodes_ready_before(cache, new_key);
        DEQUE_INSERT(cache->ready_times, index, ((NodeReadyTime){new_key, node}));
    }
}

const WillRunCache *will_run_cache_pool_get(WillRunCachePool *self, AvailNodeCache *avail_nodes)
{
    int32_t id = avail_node_cache_get_id(avail_nodes);
    while (self->assignments.count <= id)
        ARRAY_PUSH(self->assignments, nullptr);
    if (!self->assignments.data[id])
        self->assignments.data[id] = acquire_cache(self, avail_nodes);
    WillRunCache *cache = self->assignments.data[id];

    const SlurmNodeTable *nodes = self->nodes;
    int64_t priority = avail_node_cache_get_priority(avail_nodes);
    bool is_reusable = cache->priority == priority && !self->disable_optimizations;
    if (is_reusable && cache->next_change_index == nodes->change_count)
        return cache;
    if (is_reusable && slurm_node_table_has_logged_changes(nodes, cache->next_change_index))
        for (int64_t change_index = cache->next_change_index; change_index < nodes->change_count;
             change_index++)
            update_node(cache, slurm_node_table_get_changed_node(nodes, change_index));
    else
        rebuild_cache(cache, nodes);
    cache->version++;
    cache->priority = priority;
    cache->next_change_index = nodes->change_count;
    return cache;
}
