/* The nodes on which a NodeRequest fits now. Jobs with the same request share a cache, which is
 * updated lazily from the node table's change log. */
#pragma once

#include "policies/slurm/controller/preempt/preempt_rules.h"
#include "policies/slurm/controller/state/node_table.h"

/* Results of avail_node_cache_get_ready_key. */
constexpr EndKey READY_NOW = 0;
constexpr EndKey READY_NEVER = INT64_MAX;

typedef struct AvailNodeCacheTable AvailNodeCacheTable;

AvailNodeCacheTable *avail_node_cache_table_new(const SlurmConfig *config,
                                                const SlurmNodeTable *nodes,
                                                const PreemptRules *preempt_rules,
                                                bool disable_optimizations);
void avail_node_cache_table_free(AvailNodeCacheTable *self);
/* Sets details->avail_nodes and details->preempt_avail_nodes, from details->node_request. */
void avail_node_cache_table_attach(AvailNodeCacheTable *self, JobDetails *details);

/* Returns the cache that ignores every job that a job with `details` and `priority` may preempt, or
 * details->avail_nodes if the job cannot preempt. Under WITHIN, a call with another priority
 * changes the same cache. */
AvailNodeCache *avail_node_cache_get_preempting(const JobDetails *details, int64_t priority);

/* Returns the nodes, up or down, on which the request fits now. */
const Bitstring *avail_node_cache_get_bitmap(AvailNodeCache *cache);
/* Returns READY_NOW if the request fits on `node`; otherwise the key of the job after whose end it
 * fits, or READY_NEVER. */
EndKey avail_node_cache_get_ready_key(const AvailNodeCache *cache, int32_t node);

/* Caches are numbered consecutively from 0. */
int32_t avail_node_cache_get_id(const AvailNodeCache *cache);
/* Returns the preemptor's priority if the cache depends on the priority, or else 0. */
int64_t avail_node_cache_get_priority(const AvailNodeCache *cache);
/* Returns whether the cache counts the resources of `running_job` as available. */
bool avail_node_cache_ignores_job(const AvailNodeCache *cache, const RunningJobRec *running_job);
