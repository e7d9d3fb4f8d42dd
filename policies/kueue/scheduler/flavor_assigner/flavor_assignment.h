/* The result of flavor assignment for one workload. */
#pragma once

#include "policies/kueue/scheduler/cache/cluster_queue.h"
#include "policies/kueue/scheduler/preemption/preemption_target.h"

typedef enum { ASSIGNMENT_NO_FIT, ASSIGNMENT_PREEMPT, ASSIGNMENT_FIT } FlavorAssignmentMode;

typedef struct {
    FlavorAssignmentMode mode;
    int32_t borrowing_level; /* the height of the lending cohort; 0 without borrowing */
    WorkloadAdmission admission;
    ResourceSet resources_needing_preemption;
    FlavorScanState scan;
    PreemptionTargets targets; /* may be empty under ASSIGNMENT_PREEMPT */
    WaitReason wait_reason;    /* applies if the workload can neither be admitted nor preempt */
} FlavorAssignment;

static inline bool flavor_assignment_is_feasible(const FlavorAssignment *assignment)
{
    return assignment->mode == ASSIGNMENT_FIT || assignment->targets.count > 0;
}

/* Under PreemptionOverBorrowing, a resource that fits by borrowing ranks below a resource that
 * requires preemption. Kueue then reports the mode Fit for a workload that does not fit. */
static inline bool flavor_assignment_is_false_fit(const FlavorAssignment *assignment)
{
    return assignment->mode == ASSIGNMENT_FIT && assignment->resources_needing_preemption;
}

static inline void flavor_assignment_set_no_fit(FlavorAssignment *assignment, WaitReason reason)
{
    assignment->mode = ASSIGNMENT_NO_FIT;
    assignment->wait_reason = reason;
    assignment->admission.usage.resources = 0;
    assignment->scan = (FlavorScanState){};
    assignment->targets.count = assignment->admission.topology.count = 0;
}

static inline void flavor_assignment_clear(FlavorAssignment *assignment)
{
    ARRAY_FREE(assignment->targets);
    ARRAY_FREE(assignment->admission.topology);
}
