/* Kueue's scheduler cache: the ClusterQueues and Cohorts with their usage, the admitted workloads,
 * and the node capacity for topology-aware scheduling. */
#pragma once

#include "policies/kueue/scheduler/cache/borrower_ranking.h"
#include "policies/kueue/scheduler/cache/workload_info.h"

typedef struct SchedulerCache SchedulerCache;

/* `labels` is Trace.labels. `engine` provides only the time. */
SchedulerCache *scheduler_cache_new(const KueueConfig *config, const StringTable *labels,
                                    const Engine *engine, bool has_scenario_limits);
void scheduler_cache_free(SchedulerCache *cache);

const CohortHierarchy *scheduler_cache_get_hierarchy(const SchedulerCache *cache);
/* The ranking reflects the admitted workloads only, not simulated changes of usage. */
const BorrowerRanking *scheduler_cache_get_ranking(const SchedulerCache *cache);
int32_t scheduler_cache_get_queue_count(const SchedulerCache *cache);
/* `node_index` is a ResourceNode.index. Returns nullptr if that node is a cohort. */
ClusterQueue *scheduler_cache_find_queue(const SchedulerCache *cache, int32_t node_index);
/* The ClusterQueue that admitted `workload`. */
ClusterQueue *scheduler_cache_get_workload_queue(const SchedulerCache *cache,
                                                 const AdmittedWorkload *workload);
/* Whether any flavor has a topology. */
bool scheduler_cache_uses_tas(const SchedulerCache *cache);
/* The maximum number of workloads that have held quota at the same time. */
int32_t scheduler_cache_get_peak_workload_count(const SchedulerCache *cache);

/* A scheduling domain is a set of ClusterQueues that can affect each other: one cohort tree or,
 * with TAS, all ClusterQueues, because they may share nodes. */
int32_t scheduler_cache_get_domain_count(const SchedulerCache *cache);
/* Increases with every change that could alter a flavor assignment in the domain. */
int64_t scheduler_cache_get_version(const SchedulerCache *cache, int32_t domain_index);
void scheduler_cache_increment_version(SchedulerCache *cache, int32_t domain_index);

/* Reserves quota for `job`. The result is valid until scheduler_cache_delete_workload(). */
AdmittedWorkload *scheduler_cache_add_workload(SchedulerCache *cache, JobId job,
                                               const WorkloadInfo *workload_info,
                                               int32_t afs_slot_index,
                                               const WorkloadAdmission *admission);
void scheduler_cache_mark_evicted(SchedulerCache *cache, AdmittedWorkload *workload);
void scheduler_cache_delete_workload(SchedulerCache *cache, AdmittedWorkload *workload);

/* Does nothing without TAS. */
void scheduler_cache_set_node_up(SchedulerCache *cache, int32_t node_index, bool is_up);
/* Adds (`sign` 1) or removes (`sign` -1) the usage of pods that have no topology assignment. Does
 * nothing without TAS. */
void scheduler_cache_update_non_tas_usage(SchedulerCache *cache, const Allocation *allocation,
                                          int32_t sign);
