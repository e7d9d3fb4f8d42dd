/* The admitted workloads of one ClusterQueue, sorted as preemption candidates, with their usage
 * summed by priority. */
#pragma once

#include "policies/kueue/scheduler/cache/admission_fair_sharing.h"
#include "policies/kueue/scheduler/cache/admitted_workload.h"

typedef struct WorkloadList WorkloadList;

WorkloadList *workload_list_new();
/* Does not free the workloads. */
void workload_list_free(WorkloadList *list);

/* Sets the sort key and the links of `workload`. */
void workload_list_add(WorkloadList *list, AdmittedWorkload *workload);
void workload_list_remove(WorkloadList *list, const AdmittedWorkload *workload);
/* Sets `is_evicted`, which moves `workload` ahead of all workloads that are not evicted. */
void workload_list_mark_evicted(WorkloadList *list, AdmittedWorkload *workload);

/* The head of the `next_workload` list, or nullptr if the list is empty. */
AdmittedWorkload *workload_list_get_first_workload(const WorkloadList *list);
/* Updates the `next_candidate` links, in which the LocalQueue with the highest score takes
 * precedence over priority, and returns the first candidate. */
AdmittedWorkload *workload_list_sort_by_afs_score(WorkloadList *list, AdmissionFairSharing *afs);

bool workload_list_has_priority_below(const WorkloadList *list, int64_t priority);
/* The total usage, by resource, of the workloads whose priority is below `priority`. The list must
 * not be empty. The result is valid until the next call on `list`. */
const int64_t *workload_list_sum_usage_below(WorkloadList *list, int64_t priority);
/* The maximum amount of `resource` that a single workload uses. */
int64_t workload_list_get_max_usage(WorkloadList *list, KueueResource resource);
