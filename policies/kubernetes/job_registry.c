#include "policies/kubernetes/job_registry.h"

/* A class of JobRegistry.pending_jobs. */
typedef struct {
    EquivalenceClass base;
    int64_t untried_pass_index; /* the pass that must try the class's first job on all nodes */
} KubePendingClass;

void job_registry_init(JobRegistry *registry, const Scenario *scenario, Engine *engine,
                       LimitTracker *pod_usage, Millis gang_timeout)
{
    *registry = (JobRegistry){.scenario = scenario,
                              .engine = engine,
                              .gang_timeout = gang_timeout,
                              .jobs = TRY_NEW(KubeJob *, scenario->trace.jobs.count)};
    if (!registry->jobs)
        engine_fail_out_of_memory(engine);
    PendingQueueOptions rejected_options = {
        .keys = {.users = &pod_usage->users, .min_non_preemptible_priority = INT64_MAX},
        .indexes_jobs = true,
        .tracker = pod_usage,
        .checks_one_chunk = true};
    PendingQueueOptions pending_options = {.keys.min_non_preemptible_priority = INT64_MAX,
                                           .indexes_jobs = true,
                                           .class_size = sizeof(KubePendingClass)};
    pending_queue_init(&registry->rejected_jobs, scenario, engine, rejected_options);
    pending_queue_init(&registry->pending_jobs, scenario, engine, pending_options);
}

void job_registry_clear(JobRegistry *registry)
{
    g_free(registry->jobs);
    pending_queue_clear(&registry->rejected_jobs);
    pending_queue_clear(&registry->pending_jobs);
    ARRAY_FREE(registry->partial_jobs);
    timer_queue_clear(&registry->timeouts);
}

KubeJob *job_registry_add(JobRegistry *registry, JobId job_id, Millis queue_time)
{
    EquivalenceClass *admission_class = pending_queue_get_class(&registry->rejected_jobs, job_id);
    KubeJob *job = admission_class ? g_try_new(KubeJob, 1) : nullptr;
    if (!job) {
        engine_fail_out_of_memory(registry->engine);
        return nullptr;
    }
    int32_t job_gpus = admission_class->key.request.min_gpus;
    int32_t pod_gpus = admission_class->request->chunk_gpus;
    *job = (KubeJob){.id = job_id,
                     .admission_class = admission_class,
                     .queue_time = queue_time,
                     .required_pod_count = (job_gpus + pod_gpus - 1) / pod_gpus};
    registry->jobs[job_id] = job;
    return job;
}

/* Adds (`sign` 1) or removes (`sign` -1) `job` in the engine's pending job counts. Rejected and
 * pending jobs are counted by their PendingQueues. */
static void count_partial_job(const JobRegistry *registry, const KubeJob *job, int32_t sign)
{
    engine_count_pending_jobs(registry->engine, kube_job_get_charge_key(job).team, job->wait_reason,
                              sign);
}

void job_registry_set_wait_reason(JobRegistry *registry, KubeJob *job, WaitReason reason)
{
    if (reason == job->wait_reason)
        return;
    count_partial_job(registry, job, -1);
    job->wait_reason = reason;
    count_partial_job(registry, job, 1);
}

/* Removes `job` from the collection for its state. */
static void unlink_job(JobRegistry *registry, const KubeJob *job)
{
    if (job->state == KUBE_JOB_REJECTED) {
        pending_queue_remove_job(&registry->rejected_jobs, job->id);
    } else if (job->state == KUBE_JOB_PENDING) {
        pending_queue_remove_job(&registry->pending_jobs, job->id);
    } else if (job->state == KUBE_JOB_PARTIAL) {
        count_partial_job(registry, job, -1);
        int32_t index = job->partial_index;
        ARRAY_SWAP_REMOVE(registry->partial_jobs, index)->partial_index = index;
        timer_queue_cancel(&registry->timeouts, job->id);
    }
}

void job_registry_remove(JobRegistry *registry, KubeJob *job)
{
    unlink_job(registry, job);
    registry->jobs[job->id] = nullptr;
    ARRAY_FREE(job->pods);
    g_free(job);
}

static void link_partial_job(JobRegistry *registry, KubeJob *job)
{
    job->partial_index = registry->partial_jobs.count;
    job->has_untried_pods = true;
    count_partial_job(registry, job, 1);
    ARRAY_PUSH(registry->partial_jobs, job);
    if (registry->gang_timeout) {
        Millis deadline = engine_get_time(registry->engine) + registry->gang_timeout;
        timer_queue_set(&registry->timeouts, (Timer){deadline, job->id, job->id});
    }
}

static void mark_class_untried(const JobRegistry *registry, EquivalenceClass *pending_class)
{
    ((KubePendingClass *)pending_class)->untried_pass_index = registry->pass_index;
}

static void link_pending_job(JobRegistry *registry, KubeJob *job)
{
    EquivalenceClass *pending_class = pending_queue_get_class(&registry->pending_jobs, job->id);
    if (!pending_class) {
        job->state = KUBE_JOB_NEW;
        return;
    }
    if (!pending_class->jobs.count)
        mark_class_untried(registry, pending_class);
    pending_queue_add_job(&registry->pending_jobs, pending_class, job->id,
                          job->pods.data[0]->sequence_number);
}

void job_registry_update_state(JobRegistry *registry, KubeJob *job)
{
    KubeJobState state = !job->pods.count                                   ? KUBE_JOB_REJECTED
                         : kube_job_has_all_pods(job) && !job->zone_request ? KUBE_JOB_PENDING
                                                                            : KUBE_JOB_PARTIAL;
    if (state == job->state)
        return;
    unlink_job(registry, job);
    job->state = state;
    if (state == KUBE_JOB_REJECTED)
        pending_queue_add_job(&registry->rejected_jobs, job->admission_class, job->id,
                              job->queue_time);
    else if (state == KUBE_JOB_PENDING)
        link_pending_job(registry, job);
    else
        link_partial_job(registry, job);
}

void job_registry_set_running(JobRegistry *registry, KubeJob *job)
{
    unlink_job(registry, job);
    job->state = KUBE_JOB_RUNNING;
}

void job_registry_mark_untried(JobRegistry *registry, KubeJob *job)
{
    job->has_untried_pods = true;
    if (job->state == KUBE_JOB_PENDING)
        mark_class_untried(registry, registry->pending_jobs.entries[job->id].pending_class);
}

bool job_registry_is_class_untried(const JobRegistry *registry,
                                   const EquivalenceClass *pending_class)
{
    return ((const KubePendingClass *)pending_class)->untried_pass_index == registry->pass_index;
}

void job_registry_end_pass(JobRegistry *registry)
{
    FOR_EACH (job, registry->partial_jobs)
        (*job)->has_untried_pods = false;
    registry->pass_index++;
}
