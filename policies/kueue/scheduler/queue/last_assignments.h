/* Kueue's LastAssignment for the workloads of one ClusterQueue: where the flavor scan resumes for a
 * workload that was not admitted and has flavors that are still untried. */
#pragma once

#include "policies/kueue/scheduler/cache/cluster_queue.h"

typedef struct {
    JobId job;
    FlavorScanState scan;
    int64_t cycle_index; /* the scheduling cycle that stored the scan state */
    int64_t generation;  /* ClusterQueue.generation in that cycle */
} LastAssignment;

typedef ARRAY(LastAssignment) LastAssignments;

/* Returns nullptr if `job` has no LastAssignment. */
const LastAssignment *last_assignments_find(const LastAssignments *assignments, JobId job);
/* Replaces the job's previous LastAssignment. Returns whether the scan state is new or
 * different. */
bool last_assignments_store(LastAssignments *assignments, LastAssignment assignment);
/* Returns whether `job` had a LastAssignment. */
bool last_assignments_remove(LastAssignments *assignments, JobId job);
/* Removes the LastAssignments that predate the previous cycle and belong to an earlier
 * generation. */
void last_assignments_remove_outdated(LastAssignments *assignments, int64_t cycle_index,
                                      int64_t generation);
/* The hash does not depend on the order of the elements, and is 0 for an empty array. */
uint64_t last_assignments_hash_state(const LastAssignments *assignments);
