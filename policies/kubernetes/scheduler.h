/* Kubernetes without a batch scheduler. This is the composition root, which receives the engine's
 * callbacks. In each pass the job controller creates pods, and kube-scheduler schedules them one at
 * a time. */
#pragma once

#include "policies/kubernetes/kube_settings.h"
#include "sim/engine/scheduler.h"

typedef struct {
    const KubeSettings *settings;
    JobId traced_job; /* the job whose wait events are recorded, or NONE */
} KubeRunOptions;

/* The `settings` argument of `create` is a KubeRunOptions. */
extern const SchedulerOps KUBE_SCHEDULER;
