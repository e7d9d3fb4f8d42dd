/* The job controller: creates the pods that a job's quota admits, starts the job when all its pods
 * are bound, and deletes the pods when the job ends or its gang timeout expires. */
#pragma once

#include "policies/kubernetes/pod_binder.h"
#include "policies/kubernetes/resource_quota.h"
#include "policies/kubernetes/scheduling_queue.h"

typedef struct JobController JobController;

JobController *job_controller_new(const PodBinder *binder, QuotaAdmission *quota_admission,
                                  SchedulingQueue *queue, bool interleaves_pods);
/* Also deletes the remaining jobs. */
void job_controller_free(JobController *controller);

/* The job's pods are created in the next pass. Returns false if out of memory. */
[[nodiscard]] bool job_controller_add_job(JobController *controller, JobId job_id);
/* Frees `job`, which may be in any state, and deletes its pods. */
void job_controller_delete_job(JobController *controller, KubeJob *job);

/* Starts the bound jobs that limits now allow, restarts the jobs whose gang timeout has expired,
 * and starts the warm-start jobs. */
void job_controller_begin_pass(JobController *controller);
/* Jobs that were rejected earlier create their pods first, one job at a time and oldest first. The
 * jobs that arrived at the current timestamp follow. */
void job_controller_create_pods(JobController *controller);

/* Returns the scenario limit that prevents `job` from starting on its bound pods, or
 * NOT_REJECTED. */
WaitReason job_controller_check_start(const JobController *controller, const KubeJob *job);
/* Starts `job` if all of its pods are bound and job_controller_check_start allows it. */
void job_controller_try_start(JobController *controller, KubeJob *job);

/* Returns the expiry time of the next gang timeout, or NEVER. */
Millis job_controller_get_next_timeout_time(const JobController *controller);
