/* Assigns pods to nodes and unassigns them, and updates the node cache and each job's pod
 * counts. */
#pragma once

#include "policies/kubernetes/job_registry.h"
#include "policies/kubernetes/node_cache.h"
#include "policies/kubernetes/pod_pool.h"

typedef struct {
    Engine *engine;
    KubeNodeCache *cache;
    JobRegistry *registry;
    PodPool *pod_pool;
} PodBinder;

/* Binding and nominating require a pending pod; unassigning makes a bound or nominated pod pending.
 * None of the three operations changes KubeJob.state. */
void pod_binder_bind(const PodBinder *binder, Pod *pod, int32_t node);
void pod_binder_nominate(const PodBinder *binder, Pod *pod, int32_t node);
void pod_binder_unassign(const PodBinder *binder, Pod *pod);

/* Unassigns `pod`, whose job has not started, and updates that job. A bound pod counts as deleted
 * and recreated, so it moves behind the other pods of its priority. */
void pod_binder_requeue(const PodBinder *binder, Pod *pod);

/* For SchedulerOps.on_node_changed. If `is_up` is false, the pods of unstarted jobs on `node` are
 * requeued immediately, without a grace period. */
void pod_binder_set_node_up(const PodBinder *binder, int32_t node, bool is_up);

/* Records the GPUs of the bound pods as standby up to now, if `job` has not started. */
void pod_binder_flush_standby(const PodBinder *binder, KubeJob *job);
