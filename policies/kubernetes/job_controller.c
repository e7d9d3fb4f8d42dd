#include "policies/kubernetes/job_controller.h"

#include "policies/common/domains.h"
#include "policies/common/warm_start.h"

/* After this many restarts per partial job without progress, timeouts request no further passes. */
constexpr int64_t MAX_RESTARTS_WITHOUT_PROGRESS = 20;

struct JobController {
    Engine *engine;
    JobRegistry *registry;
    const PodBinder *binder;
    QuotaAdmission *quota_admission;
    SchedulingQueue *queue;
    bool interleaves_pods;

    KubeJobs arrived_jobs;      /* since the last pass, in order */
    LimitTracker running_usage; /* of the jobs that have started */
    int32_t running_job_count;
    int64_t restart_count; /* since a job last ran or arrived, or a node or limit changed */
    Allocation allocation; /* scratch buffer for starting a job */
};

JobController *job_controller_new(const PodBinder *binder, QuotaAdmission *quota_admission,
                                  SchedulingQueue *queue, bool interleaves_pods)
{
    JobController *controller = g_new(JobController, 1);
    *controller = (JobController){.engine = binder->engine,
                                  .registry = binder->registry,
                                  .binder = binder,
                                  .quota_admission = quota_admission,
                                  .queue = queue,
                                  .interleaves_pods = interleaves_pods};
    limit_tracker_init(&controller->running_usage, binder->registry->scenario,
                       engine_get_limits(binder->engine));
    return controller;
}

void job_controller_free(JobController *controller)
{
    const JobRegistry *registry = controller->registry;
    ARRAY_FREE(controller->arrived_jobs);
    for (JobId job_id = 0; registry->jobs && job_id < registry->scenario->trace.jobs.count;
         job_id++)
        if (registry->jobs[job_id])
            job_controller_delete_job(controller, registry->jobs[job_id]);
    limit_tracker_clear(&controller->running_usage);
    ARRAY_FREE(controller->allocation);
    g_free(controller);
}

bool job_controller_add_job(JobController *controller, JobId job_id)
{
    JobRegistry *registry = controller->registry;
    KubeJob *job = job_registry_add(registry, job_id,
                                    registry->scenario->trace.jobs.data[job_id].eligible_time);
    return job && ARRAY_TRY_PUSH(controller->arrived_jobs, job);
}

void job_controller_delete_job(JobController *controller, KubeJob *job)
{
    const PodBinder *binder = controller->binder;
    for (int32_t i = 0; job->state == KUBE_JOB_NEW && i < controller->arrived_jobs.count; i++)
        if (controller->arrived_jobs.data[i] == job)
            ARRAY_REMOVE(controller->arrived_jobs, i);
    if (kube_job_has_started(job)) {
        limit_tracker_charge(&controller->running_usage, kube_job_get_charge_key(job),
                             -job->bound_gpus);
        controller->running_job_count--;
    }
    FOR_EACH (pod_pointer, job->pods) {
        Pod *pod = *pod_pointer;
        if (pod->state != POD_PENDING) {
            node_cache_mark_node_released(binder->cache, pod->node);
            pod_binder_unassign(binder, pod);
        }
        scheduling_queue_remove_pod(controller->queue, pod);
        pod_pool_release(binder->pod_pool, pod);
    }
    quota_admission_charge(controller->quota_admission, job, -job->pending_gpus);
    job_registry_remove(controller->registry, job);
}

/* Pod creation */

static bool may_create_pod(const JobController *controller, const KubeJob *job)
{
    return !kube_job_has_all_pods(job) && !job->admission_class->exceeds_max_cap &&
           !engine_has_stopped(controller->engine) &&
           quota_admission_check(controller->quota_admission, job,
                                 kube_job_get_next_pod_gpus(job)) == NOT_REJECTED;
}

static void create_pod(JobController *controller, KubeJob *job)
{
    PodPool *pod_pool = controller->binder->pod_pool;
    int32_t pod_gpus = kube_job_get_next_pod_gpus(job);
    Pod *pod = pod_pool_allocate(pod_pool);
    if (!pod || !ARRAY_TRY_PUSH(job->pods, pod)) {
        engine_fail_out_of_memory(controller->engine);
        return;
    }
    *pod = (Pod){.job = job,
                 .id = pod->id,
                 .priority = job->admission_class->key.priority,
                 .sequence_number = pod_pool->next_sequence_number++,
                 .is_remainder = pod_gpus < job->admission_class->request->chunk_gpus,
                 .requests.gpus = pod_gpus};
    job->pending_gpus += pod_gpus;
    job->has_untried_pods = true;
    quota_admission_charge(controller->quota_admission, job, pod_gpus);
}

/* `a` may be nullptr. */
static KubeJob *select_older_job(KubeJob *a, KubeJob *b)
{
    if (!a)
        return b;
    return (a->queue_time != b->queue_time ? a->queue_time < b->queue_time : a->id < b->id) ? a : b;
}

/* Returns the oldest rejected or partial job that may create a pod, or nullptr. */
static KubeJob *find_oldest_admissible_job(JobController *controller)
{
    JobRegistry *registry = controller->registry;
    KubeJob *oldest_job = nullptr;
    pending_queue_check_limits(&registry->rejected_jobs);
    FOR_EACH (request, registry->rejected_jobs.requests)
        if ((*request)->admitted_count)
            FOR_EACH (admission_class, (*request)->classes)
                if ((*admission_class)->rejection.reason == NOT_REJECTED)
                    oldest_job = select_older_job(
                        oldest_job, job_registry_get_head(registry, *admission_class));
    FOR_EACH (job, registry->partial_jobs)
        if (may_create_pod(controller, *job))
            oldest_job = select_older_job(oldest_job, *job);
    return oldest_job;
}

/* With `interleaves_pods`, the arrived jobs create their pods round-robin. */
static void create_pods_for_arrived_jobs(JobController *controller)
{
    KubeJobs *arrived_jobs = &controller->arrived_jobs;
    while (arrived_jobs->count) {
        int32_t unfinished_count = 0;
        FOR_EACH (job, *arrived_jobs) {
            int32_t batch_size = controller->interleaves_pods ? 1 : (*job)->required_pod_count;
            for (int32_t i = 0; i < batch_size && may_create_pod(controller, *job); i++)
                create_pod(controller, *job);
            if (may_create_pod(controller, *job))
                arrived_jobs->data[unfinished_count++] = *job;
            else
                job_registry_update_state(controller->registry, *job);
        }
        arrived_jobs->count = unfinished_count;
    }
}

void job_controller_create_pods(JobController *controller)
{
    for (KubeJob *job; !engine_has_stopped(controller->engine) &&
                       (job = find_oldest_admissible_job(controller));) {
        while (may_create_pod(controller, job))
            create_pod(controller, job);
        job_registry_update_state(controller->registry, job);
    }
    create_pods_for_arrived_jobs(controller);
}

/* Job start */

static void start_job(JobController *controller, KubeJob *job)
{
    pod_binder_flush_standby(controller->binder, job);
    job_registry_set_running(controller->registry, job);
    controller->running_job_count++;
    limit_tracker_charge(&controller->running_usage, kube_job_get_charge_key(job), job->bound_gpus);
    controller->allocation.count = 0;
    FOR_EACH (pod, job->pods) {
        NodeAllocation node_allocation = {(*pod)->node, (*pod)->requests};
        if (job->zone_request->placement.may_share_nodes)
            allocation_add(&controller->allocation, node_allocation);
        else
            ARRAY_PUSH(controller->allocation, node_allocation);
    }
    engine_start_job(controller->engine, job->id, &controller->allocation, job);
}

WaitReason job_controller_check_start(const JobController *controller, const KubeJob *job)
{
    ChargeKey charge_key = kube_job_get_charge_key(job);
    return limit_tracker_check(&controller->running_usage, charge_key, job->bound_gpus).reason;
}

void job_controller_try_start(JobController *controller, KubeJob *job)
{
    if (job->bound_pod_count == job->required_pod_count &&
        job_controller_check_start(controller, job) == NOT_REJECTED)
        start_job(controller, job);
}

/* Starts the new `job` regardless of limits, and returns false if it does not fit on the nodes.
 *
 * The pods are packed regardless of the scoring strategy, since spreading them would block large
 * jobs that ran concurrently in the trace. WARM_START_PACK_ONLY applies because a pod cannot be
 * split across nodes. */
static bool try_warm_start(JobController *controller, KubeJob *job)
{
    NodePool *node_pool = &controller->binder->cache->node_pool;
    g_auto(ZoneRequests) feasible_requests = {};
    if (!warm_start_find_feasible(node_pool, &job->admission_class->request->zones,
                                  WARM_START_PACK_ONLY, &feasible_requests))
        return false;
    const ZoneRequest *request = nullptr;
    for (int32_t i = 0; i < feasible_requests.count && !request; i++)
        request = kube_job_find_zone_request(job, feasible_requests.data[i].zone);
    if (!request)
        return false;
    pack_in_topology_domain(&node_pool->zones[request->zone], &request->placement,
                            &controller->allocation);
    while (!kube_job_has_all_pods(job) && !engine_has_stopped(controller->engine))
        create_pod(controller, job);
    FOR_EACH (pod, job->pods) {
        NodeAllocation *node_allocation = controller->allocation.data;
        while (node_allocation->resources.gpus < (*pod)->requests.gpus)
            node_allocation++;
        node_allocation->resources.gpus -= (*pod)->requests.gpus;
        pod_binder_bind(
            controller->binder, *pod,
            node_pool_get_cluster_index(node_pool, request->zone, node_allocation->node));
    }
    if (job->bound_pod_count == job->required_pod_count)
        start_job(controller, job);
    return true;
}

static void start_warm_start_jobs(JobController *controller)
{
    /* The warm-start jobs are a subsequence of `controller->arrived_jobs`. */
    const IndexArray *warm_start_ids = engine_get_warm_start_jobs(controller->engine);
    int32_t next_index = 0, retained_count = 0;
    FOR_EACH (job, controller->arrived_jobs) {
        bool is_warm_start =
            next_index < warm_start_ids->count && warm_start_ids->data[next_index] == (*job)->id;
        next_index += is_warm_start;
        if (!is_warm_start || !try_warm_start(controller, *job))
            controller->arrived_jobs.data[retained_count++] = *job;
    }
    controller->arrived_jobs.count = retained_count;
}

/* Gang timeouts */

/* Deletes the pods of each timed-out job, and requeues the job with the current time as its
 * `queue_time`. */
static void restart_timed_out_jobs(JobController *controller)
{
    JobRegistry *registry = controller->registry;
    Millis now = engine_get_time(controller->engine);
    while (timer_queue_peek_time(&registry->timeouts) <= now) {
        JobId job_id = timer_queue_pop(&registry->timeouts);
        controller->restart_count++;
        job_controller_delete_job(controller, registry->jobs[job_id]);
        KubeJob *job = job_registry_add(registry, job_id, now);
        if (job)
            job_registry_update_state(registry, job);
    }
}

Millis job_controller_get_next_timeout_time(const JobController *controller)
{
    const JobRegistry *registry = controller->registry;
    bool is_livelocked =
        !controller->running_job_count &&
        controller->restart_count > MAX_RESTARTS_WITHOUT_PROGRESS * registry->partial_jobs.count;
    return is_livelocked ? NEVER : timer_queue_peek_time(&registry->timeouts);
}

void job_controller_begin_pass(JobController *controller)
{
    const KubeJobs *partial_jobs = &controller->registry->partial_jobs;
    /* Iterates in reverse, because starting a job moves the last job to its index. */
    for (int32_t i = partial_jobs->count - 1; i >= 0; i--)
        job_controller_try_start(controller, partial_jobs->data[i]);
    if (controller->running_job_count || controller->arrived_jobs.count ||
        controller->binder->cache->released_nodes.count ||
        controller->quota_admission->usage.have_all_teams_changed)
        controller->restart_count = 0;
    restart_timed_out_jobs(controller);
    start_warm_start_jobs(controller);
}
