/* A job and its pods. Each chunk of the job is one pod, and the job runs once all its pods are
 * bound. */
#pragma once

#include "policies/common/pending_queue.h"

typedef struct KubeJob KubeJob;

typedef enum : uint8_t {
    POD_PENDING,
    POD_NOMINATED, /* not bound, but has a nominated node on which its victims are terminating */
    POD_BOUND,
} PodState;

typedef struct {
    KubeJob *job;
    int32_t id; /* see PodPool */
    int32_t priority;
    uint32_t sequence_number; /* the queue order among pods of equal priority */
    bool is_remainder;        /* the job's last pod, if it is smaller than the other pods */
    PodState state;
    Resources requests; /* while the pod is pending, only `gpus` is valid */
    int32_t node;       /* invalid while the pod is pending */
    Millis bind_time;
} Pod;

typedef ARRAY(Pod *) Pods;

typedef enum : uint8_t {
    KUBE_JOB_NEW,      /* in none of the collections of JobRegistry */
    KUBE_JOB_REJECTED, /* has no pods */
    KUBE_JOB_PENDING,  /* has all of its pods, and each is pending */
    KUBE_JOB_PARTIAL,  /* any other job that has not started */
    KUBE_JOB_RUNNING,
    KUBE_JOB_TERMINATING,
} KubeJobState;

/* Exists from when the job is queued until it releases its resources. */
struct KubeJob {
    JobId id;
    KubeJobState state;
    EquivalenceClass *admission_class; /* its class in JobRegistry.rejected_jobs, in any state */
    Millis queue_time;
    Pods pods;
    int32_t required_pod_count, nominated_pod_count, bound_pod_count;
    int32_t bound_gpus, pending_gpus;
    const ZoneRequest *zone_request; /* of its bound and nominated pods; nullptr if it has none */
    Millis standby_start_time;       /* when `bound_gpus` last changed */
    /* Indexed by Pod.is_remainder: the last SchedulingQueue.round_index at which a pod of that size
     * was unschedulable. */
    int64_t failed_round_indices[2];

    /* Only for a partial job. */
    int32_t partial_index; /* in JobRegistry.partial_jobs */
    bool has_untried_pods; /* untried pods are tried on all nodes, not only on released nodes */
    WaitReason wait_reason;
};

typedef ARRAY(KubeJob *) KubeJobs;

static inline bool kube_job_has_started(const KubeJob *job)
{
    return job->state >= KUBE_JOB_RUNNING;
}

static inline bool kube_job_has_all_pods(const KubeJob *job)
{
    return job->pods.count == job->required_pod_count;
}

static inline ChargeKey kube_job_get_charge_key(const KubeJob *job)
{
    return job->admission_class->key.charge;
}

/* Returns the GPUs of the pods that have not been created yet. */
static inline int32_t kube_job_get_uncreated_gpus(const KubeJob *job)
{
    if (kube_job_has_all_pods(job))
        return 0;
    const EquivalenceClass *admission_class = job->admission_class;
    return admission_class->key.request.min_gpus -
           job->pods.count * admission_class->request->chunk_gpus;
}

static inline int32_t kube_job_get_next_pod_gpus(const KubeJob *job)
{
    int32_t uncreated_gpus = kube_job_get_uncreated_gpus(job);
    return MIN(job->admission_class->request->chunk_gpus, uncreated_gpus);
}

/* Returns the job's request for `zone`, or nullptr if its pods may not run there. All pods of a job
 * are in one zone, and their size is that of the largest chunk in any zone. */
static inline const ZoneRequest *kube_job_find_zone_request(const KubeJob *job, int32_t zone)
{
    if (job->zone_request)
        return job->zone_request->zone == zone ? job->zone_request : nullptr;
    const ResourceRequest *request = job->admission_class->request;
    FOR_EACH (zone_request, request->zones)
        if (zone_request->zone == zone && zone_request->placement.chunk.gpus == request->chunk_gpus)
            return zone_request;
    return nullptr;
}

/* Returns the resources that `pod` requests in the zone of `zone_request`. */
static inline Resources pod_get_requests(const Pod *pod, const ZoneRequest *zone_request)
{
    return pod->is_remainder ? zone_request->placement.remainder : zone_request->placement.chunk;
}
