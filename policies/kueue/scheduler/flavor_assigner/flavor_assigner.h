/* Kueue's flavor assigner: chooses a flavor in each resource group of a workload, and with the
 * flavors its borrowing level, preemption targets and topology assignment. */
#pragma once

#include "policies/kueue/scheduler/flavor_assigner/flavor_assignment.h"
#include "policies/kueue/scheduler/preemption/preemptor.h"

typedef struct FlavorAssigner FlavorAssigner;

FlavorAssigner *flavor_assigner_new(const KueueConfig *config, const Trace *trace,
                                    KueuePreemptor *preemptor);
void flavor_assigner_free(FlavorAssigner *assigner);

/* Scans the flavors of each resource group, beginning at `initial_scan`. */
void flavor_assigner_assign(FlavorAssigner *assigner, JobId job, const WorkloadInfo *workload_info,
                            FlavorScanState initial_scan, FlavorAssignment *assignment);
/* Recomputes `assignment` on the same flavors in the middle of a scheduling cycle, when the usage
 * includes the earlier entries. */
void flavor_assigner_reassign(FlavorAssigner *assigner, JobId job,
                              const WorkloadInfo *workload_info, FlavorAssignment *assignment);

/* Assigns in each resource group the first matching flavor with enough quota or, if there is none,
 * the first matching flavor. Returns false if the workload can never be admitted or, with TAS, its
 * pods do not fit now. */
bool assign_flavors_ignoring_quota(const WorkloadInfo *workload_info, FlavorAssignment *assignment);
