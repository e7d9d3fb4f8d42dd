/* Owns the jobs, and indexes the unstarted jobs by state. Rejected and pending jobs are grouped
 * into equivalence classes, so a pass visits only the first job of each class. */
#pragma once

#include "policies/kubernetes/kube_job.h"
#include "sim/util/timer_queue.h"

typedef struct {
    const Scenario *scenario;
    Engine *engine;
    Millis gang_timeout; /* see KubeSettings */

    KubeJob **jobs;             /* by id; nullptr for a job that is not queued or running */
    PendingQueue rejected_jobs; /* keyed by KubeJob.queue_time */
    PendingQueue pending_jobs;  /* keyed by the sequence number of the first pod */
    KubeJobs partial_jobs;
    TimerQueue timeouts; /* of the partial jobs, by id */
    int64_t pass_index;
} JobRegistry;

/* `pod_usage` decides which classes of `registry->rejected_jobs` may create a pod. */
void job_registry_init(JobRegistry *registry, const Scenario *scenario, Engine *engine,
                       LimitTracker *pod_usage, Millis gang_timeout);
/* Every job must have been removed. */
void job_registry_clear(JobRegistry *registry);

/* Returns a job in the state KUBE_JOB_NEW. If out of memory, stops the run and returns nullptr. */
KubeJob *job_registry_add(JobRegistry *registry, JobId job_id, Millis queue_time);
/* Frees `job`, but not its pods. */
void job_registry_remove(JobRegistry *registry, KubeJob *job);

/* Derives the state of `job`, which has not started, from its pods. */
void job_registry_update_state(JobRegistry *registry, KubeJob *job);
void job_registry_set_running(JobRegistry *registry, KubeJob *job);
/* `job` must be partial. */
void job_registry_set_wait_reason(JobRegistry *registry, KubeJob *job, WaitReason reason);

/* Marks `job` to be tried on all nodes in the current pass. For a pending job, the mark applies to
 * the first job of its class. */
void job_registry_mark_untried(JobRegistry *registry, KubeJob *job);
/* `pending_class` must belong to `registry->pending_jobs`. */
bool job_registry_is_class_untried(const JobRegistry *registry,
                                   const EquivalenceClass *pending_class);
/* Marks all jobs and classes as tried. */
void job_registry_end_pass(JobRegistry *registry);

/* `pending_class` must not be empty. */
static inline KubeJob *job_registry_get_head(const JobRegistry *registry,
                                             const EquivalenceClass *pending_class)
{
    return registry->jobs[pending_class->jobs.head.job];
}
