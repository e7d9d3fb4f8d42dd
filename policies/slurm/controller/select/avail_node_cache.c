#include "policies/slurm/controller/select/avail_node_cache.h"

#include "sim/util/hash.h"

struct AvailNodeCacheTable {
    const SlurmConfig *config;
    const SlurmNodeTable *nodes;
    const PreemptRules *preempt_rules;
    bool disable_optimizations;
    GHashTable *caches; /* AvailNodeCache by AvailNodeCacheKey */
};

struct AvailNodeCache {
    const AvailNodeCacheTable *table;
    NodeRequest request;
    const JobDetails *preemptor; /* its potential preemptees are ignored; or nullptr */
    int64_t priority;            /* the preemptor's priority, under WITHIN */
    int64_t next_change_index;   /* the first change not applied to `bitmap`; NONE if invalid */
    int32_t id;
    Bitstring *bitmap;
};

typedef struct {
    NodeResources resources;
    int32_t is_whole_node, uses_all_memory;
    int32_t preemptor_class; /* or NONE */
} AvailNodeCacheKey;

DEFINE_HASH_TABLE(create_cache_table, AvailNodeCacheKey)

static void free_cache(void *cache)
{
    g_free(((AvailNodeCache *)cache)->bitmap);
    g_free(cache);
}

AvailNodeCacheTable *avail_node_cache_table_new(const SlurmConfig *config,
                                                const SlurmNodeTable *nodes,
                                                const PreemptRules *preempt_rules,
                                                bool disable_optimizations)
{
    AvailNodeCacheTable *self = g_new(AvailNodeCacheTable, 1);
    *self = (AvailNodeCacheTable){.config = config,
                                  .nodes = nodes,
                                  .preempt_rules = preempt_rules,
                                  .disable_optimizations = disable_optimizations,
                                  .caches = create_cache_table(g_free, free_cache)};
    return self;
}

void avail_node_cache_table_free(AvailNodeCacheTable *self)
{
    g_hash_table_destroy(self->caches);
    g_free(self);
}

static AvailNodeCache *get_or_create_cache(AvailNodeCacheTable *self, NodeRequest request,
                                           const JobDetails *preemptor)
{
    AvailNodeCacheKey key = {request.resources, request.is_whole_node, request.uses_all_memory,
                             preemptor ? preempt_get_preemptor_class(self->config, preemptor)
                                       : NONE};
    AvailNodeCache *cache = g_hash_table_lookup(self->caches, &key);
    if (!cache) {
        cache = g_new(AvailNodeCache, 1);
        *cache = (AvailNodeCache){.table = self,
                                  .request = request,
                                  .preemptor = preemptor,
                                  .next_change_index = NONE,
                                  .id = (int32_t)g_hash_table_size(self->caches),
                                  .bitmap = bitstring_new(self->nodes->node_count)};
        g_hash_table_insert(self->caches, g_memdup2(&key, sizeof key), cache);
    }
    return cache;
}

void avail_node_cache_table_attach(AvailNodeCacheTable *self, JobDetails *details)
{
    details->avail_nodes = get_or_create_cache(self, details->node_request, nullptr);
    if (preempt_is_preemptor(self->config, details))
        details->preempt_avail_nodes = get_or_create_cache(self, details->node_request, details);
}

AvailNodeCache *avail_node_cache_get_preempting(const JobDetails *details, int64_t priority)
{
    AvailNodeCache *cache = details->preempt_avail_nodes;
    if (!cache)
        return details->avail_nodes;
    if (cache->table->config->qos.data[details->qos].preempt_within &&
        cache->priority != priority) {
        cache->priority = priority;
        cache->next_change_index = NONE;
    }
    return cache;
}

int32_t avail_node_cache_get_id(const AvailNodeCache *cache)
{
    return cache->id;
}

int64_t avail_node_cache_get_priority(const AvailNodeCache *cache)
{
    return cache->priority;
}

bool avail_node_cache_ignores_job(const AvailNodeCache *cache, const RunningJobRec *running_job)
{
    return cache->preemptor &&
           preempt_rules_check_job(cache->table->preempt_rules, cache->preemptor, cache->priority,
                                   running_job);
}

static NodeResources get_avail_resources(const AvailNodeCache *cache, const SlurmNodeRecord *record)
{
    NodeResources available_resources = record->idle_resources;
    if (cache->preemptor)
        FOR_EACH (node_job, record->jobs)
            if (avail_node_cache_ignores_job(cache, node_job->running_job))
                available_resources =
                    node_resources_add(available_resources, node_job->resources, 1);
    return available_resources;
}

EndKey avail_node_cache_get_ready_key(const AvailNodeCache *cache, int32_t node)
{
    const SlurmNodeRecord *record = &cache->table->nodes->records[node];
    NodeResources available_resources = get_avail_resources(cache, record);
    NodeResources required_resources = node_request_resolve(cache->request, record->capacity);
    if (node_resources_cover(available_resources, required_resources))
        return READY_NOW;
    FOR_EACH (node_job, record->jobs) {
        if (avail_node_cache_ignores_job(cache, node_job->running_job))
            continue;
        available_resources = node_resources_add(available_resources, node_job->resources, 1);
        if (node_resources_cover(available_resources, required_resources))
            return node_job->end_key;
    }
    return READY_NEVER;
}

static void update_node(AvailNodeCache *cache, const SlurmNodeTable *nodes, int32_t node)
{
    const SlurmNodeRecord *record = &nodes->records[node];
    bitstring_assign_bit(
        cache->bitmap, node,
        node_resources_cover(get_avail_resources(cache, record),
                             node_request_resolve(cache->request, record->capacity)));
}

const Bitstring *avail_node_cache_get_bitmap(AvailNodeCache *cache)
{
    const SlurmNodeTable *nodes = cache->table->nodes;
    if (slurm_node_table_has_logged_changes(nodes, cache->next_change_index) &&
        !cache->table->disable_optimizations)
        for (int64_t change_index = cache->next_change_index; change_index < nodes->change_count;
             change_index++)
            update_node(cache, nodes, slurm_node_table_get_changed_node(nodes, change_index));
    else
        for (int32_t node = 0; node < nodes->node_count; node++)
            update_node(cache, nodes, node);
    cache->next_change_index = nodes->change_count;
    return cache->bitmap;
}
