/* One scheduling cycle of Kueue: nominate the head of each ClusterQueue, process the entries in
 * order, and then admit, preempt or requeue. */
#pragma once

#include "policies/kueue/scheduler/cycle/scheduling_domain.h"
#include "policies/kueue/scheduler/flavor_assigner/flavor_assigner.h"
#include "policies/kueue/scheduler/pods/pod_scheduler.h"
#include "policies/kueue/scheduler/queue/inadmissible_requeuer.h"

/* In ascending order of significance. */
typedef enum {
    CYCLE_NO_CHANGE,
    CYCLE_FLAVOR_SCAN_ADVANCED, /* only LastAssignments changed */
    CYCLE_STATE_CHANGED, /* a workload was admitted, evicted, rejected or made inadmissible */
} CycleResult;

/* The components that a cycle uses. The pointers are not owned. */
typedef struct {
    SchedulerCache *cache;
    QueueManager *queue_manager;
    InadmissibleRequeuer *requeuer;
    FlavorAssigner *assigner;
    PodScheduler *pod_scheduler;
    ScenarioLimits *limits;      /* nullptr if there are none */
    PendingEvictions *evictions; /* receives each newly evicted workload */
} CycleDependencies;

typedef struct SchedulingCycle SchedulingCycle;

SchedulingCycle *scheduling_cycle_new(const KueueConfig *config, CycleDependencies dependencies);
void scheduling_cycle_free(SchedulingCycle *cycle);

/* `entries` holds the due queues of `domain` and, on return, the queues whose heads were
 * evaluated. */
CycleResult scheduling_cycle_run(SchedulingCycle *cycle, SchedulingDomain *domain,
                                 SchedulerEntries *entries);
/* For a warm start: admits the pending `job` outside any cycle, regardless of order and quota. */
void scheduling_cycle_force_admission(SchedulingCycle *cycle, JobId job);
