/* Models kube-scheduler, which places the pods of admitted workloads. All pods of a workload start
 * together. Until they all fit, the workload is unscheduled and holds its quota. */
#pragma once

#include "policies/kueue/scheduler/cache/scheduler_cache.h"
#include "policies/kueue/scheduler/pending_job_counter.h"
#include "policies/kueue/scheduler/scenario_limits.h"

typedef struct PodScheduler PodScheduler;

/* `limits` may be nullptr. */
PodScheduler *pod_scheduler_new(const KueueConfig *config, const Scenario *scenario, Engine *engine,
                                SchedulerCache *cache, PendingJobCounter *job_counter,
                                const ScenarioLimits *limits);
/* Also reports the standby time of the workloads that are still unscheduled. */
void pod_scheduler_free(PodScheduler *pod_scheduler);

/* Starts the job of a newly admitted workload, with `workload` as its tag in the engine, or leaves
 * it unscheduled. */
void pod_scheduler_add_workload(PodScheduler *pod_scheduler, AdmittedWorkload *workload);
/* Deletes the pods of `workload`, whether or not they have started. */
void pod_scheduler_delete_workload(PodScheduler *pod_scheduler, const AdmittedWorkload *workload);

void pod_scheduler_set_node_up(PodScheduler *pod_scheduler, int32_t node, bool is_up);
/* Reports a change, other than in the nodes, that may let an unscheduled workload start. */
void pod_scheduler_request_retry(PodScheduler *pod_scheduler);
/* Starts the unscheduled workloads that now fit, in order of admission. */
void pod_scheduler_retry_unscheduled_workloads(PodScheduler *pod_scheduler);

bool pod_scheduler_is_unscheduled(const PodScheduler *pod_scheduler,
                                  const AdmittedWorkload *workload);
/* Returns nullptr unless `job` is admitted and unscheduled. */
AdmittedWorkload *pod_scheduler_find_unscheduled_workload(const PodScheduler *pod_scheduler,
                                                          JobId job);
/* `workload` must be unscheduled. */
WaitReason pod_scheduler_get_wait_reason(const PodScheduler *pod_scheduler,
                                         const AdmittedWorkload *workload);
/* Empty while `workload` is unscheduled. */
const Allocation *pod_scheduler_get_allocation(const PodScheduler *pod_scheduler,
                                               const AdmittedWorkload *workload);

/* The engine cannot preempt a job that has not started, so the pod scheduler times the evictions of
 * unscheduled workloads. Sets the termination time of `workload`, which must be unscheduled and
 * marked as evicted. */
void pod_scheduler_evict_unscheduled_workload(PodScheduler *pod_scheduler,
                                              AdmittedWorkload *workload, Millis grace_period);
/* The earliest termination time of an evicted, unscheduled workload, or NEVER. */
Millis pod_scheduler_get_next_termination_time(const PodScheduler *pod_scheduler);
/* Returns an evicted, unscheduled workload whose termination time is at most `now`, or nullptr. The
 * caller deletes the workload. */
AdmittedWorkload *pod_scheduler_pop_terminated_workload(PodScheduler *pod_scheduler, Millis now);
