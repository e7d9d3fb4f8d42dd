/* The scheduling cycle for one pod: filter, score and bind, or else preempt and nominate. */
#pragma once

#include "policies/kubernetes/job_controller.h"
#include "policies/kubernetes/kube_settings.h"

typedef struct PodSchedulingCycle PodSchedulingCycle;

PodSchedulingCycle *pod_cycle_new(const KubeSettings *settings, const PodBinder *binder,
                                  SchedulingQueue *queue, JobController *controller);
void pod_cycle_free(PodSchedulingCycle *cycle);

/* `pod` is pending or nominated. Returns true if the cycle may have released resources or quota, in
 * which case the caller must begin a new round. */
bool pod_cycle_schedule_one(PodSchedulingCycle *cycle, Pod *pod);
