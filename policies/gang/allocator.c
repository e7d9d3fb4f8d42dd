#include "policies/gang/allocator.h"

#include "policies/common/warm_start.h"

struct GangAllocator {
    const Scenario *scenario;
    Engine *engine;
    GangPolicy policy;
    GangResources *resources;
    QueueTree *tree;
    PendingGangs *pending_gangs;

    GangAllocations allocations; /* by id, including those in `free_list` */
    GangAllocations free_list, pipelined_gangs, elastic_gangs;
    TimerQueue rank_expiries; /* by allocation id */

    Allocation packed_nodes;  /* the result of pack_job */
    Allocation cluster_nodes; /* the result of list_job_nodes */
};

GangAllocator *gang_allocator_new(const Scenario *scenario, Engine *engine, GangPolicy policy,
                                  GangResources *resources, QueueTree *tree,
                                  PendingGangs *pending_gangs)
{
    GangAllocator *allocator = g_new(GangAllocator, 1);
    *allocator = (GangAllocator){.scenario = scenario,
                                 .engine = engine,
                                 .policy = policy,
                                 .resources = resources,
                                 .tree = tree,
                                 .pending_gangs = pending_gangs};
    return allocator;
}

void gang_allocator_free(GangAllocator *allocator)
{
    FOR_EACH (allocation, allocator->allocations) {
        ARRAY_FREE((*allocation)->nodes);
        ARRAY_FREE((*allocation)->elastic_pods);
        g_free(*allocation);
    }
    ARRAY_FREE(allocator->allocations);
    ARRAY_FREE(allocator->free_list);
    ARRAY_FREE(allocator->pipelined_gangs);
    ARRAY_FREE(allocator->elastic_gangs);
    ARRAY_FREE(allocator->packed_nodes);
    ARRAY_FREE(allocator->cluster_nodes);
    timer_queue_clear(&allocator->rank_expiries);
    g_free(allocator);
}

const GangAllocations *gang_allocator_get_pipelined_gangs(const GangAllocator *allocator)
{
    return &allocator->pipelined_gangs;
}

const GangAllocations *gang_allocator_get_elastic_gangs(const GangAllocator *allocator)
{
    return &allocator->elastic_gangs;
}

bool gang_allocator_is_empty(const GangAllocator *allocator)
{
    return allocator->allocations.count == allocator->free_list.count;
}

/* Accounting */

/* Adds `allocation` to the resource views and the queues if `sign` is 1, and removes it if `sign`
 * is -1. `allocation->status` and `allocation->rank` may change only while `allocation` is removed.
 */
static void charge_allocation(GangAllocator *allocator, GangAllocation *allocation, int32_t sign)
{
    QueueTree *tree = allocator->tree;
    ChargeKey charge_key = allocation->pending_class->key.charge;
    gang_resources_charge(allocator->resources, allocation, sign);
    if (allocation->status != GANG_RELEASING)
        queue_tree_add_allocated(tree, charge_key.team, (int64_t)sign * allocation->gpus);
    if (allocation->status != GANG_RUNNING || charge_key.is_non_preemptible)
        return;
    PreemptibleList *preemptible_list =
        &tree->queues[queue_tree_get_job_queue(tree, charge_key.team)].preemptible;
    if (sign > 0)
        preemptible_list_add(preemptible_list, allocation);
    else
        preemptible_list_remove(preemptible_list, allocation);
}

static void charge_policy(GangAllocator *allocator, const GangAllocation *allocation, int32_t sign)
{
    GangPolicy policy = allocator->policy;
    if (policy.ops->charge_job)
        policy.ops->charge_job(policy.self, allocation->job, sign * allocation->gpus,
                               engine_get_time(allocator->engine));
}

/* The result has no nodes, and has not been charged. */
static GangAllocation *create_allocation(GangAllocator *allocator, JobId job,
                                         EquivalenceClass *pending_class, int32_t zone,
                                         GangStatus status)
{
    GangAllocation *allocation;
    if (allocator->free_list.count) {
        allocation = allocator->free_list.data[--allocator->free_list.count];
    } else {
        allocation = g_new0(GangAllocation, 1);
        allocation->id = allocator->allocations.count;
        ARRAY_PUSH(allocator->allocations, allocation);
    }
    Millis now = engine_get_time(allocator->engine);
    *allocation = (GangAllocation){
        .job = job,
        .id = allocation->id,
        .pending_class = pending_class,
        .zone = zone,
        .nodes = {allocation->nodes.data, 0, allocation->nodes.capacity},
        .start_time = now,
        .status = status,
        .elastic_pods = {allocation->elastic_pods.data, 0, allocation->elastic_pods.capacity},
        .next_scale_up_time = now};
    return allocation;
}

/* The fields of `allocation` remain valid until the next create_allocation. */
static void delete_allocation(GangAllocator *allocator, GangAllocation *allocation)
{
    charge_allocation(allocator, allocation, -1);
    if (allocation->status != GANG_PIPELINED)
        charge_policy(allocator, allocation, -1);
    ARRAY_PUSH(allocator->free_list, allocation);
}

/* Returns the resources of `gang` and its elastic pods, with cluster node indices. */
static const Allocation *list_job_nodes(GangAllocator *allocator, const GangAllocation *gang)
{
    const NodePool *pool = &allocator->resources->idle;
    node_pool_map_to_cluster(pool, gang->zone, &gang->nodes, &allocator->cluster_nodes);
    FOR_EACH (pod, gang->elastic_pods) {
        NodeAllocation node_allocation = (*pod)->nodes.data[0];
        node_allocation.node = node_pool_get_cluster_index(pool, gang->zone, node_allocation.node);
        allocation_add(&allocator->cluster_nodes, node_allocation);
    }
    return &allocator->cluster_nodes;
}

static bool is_elastic(const GangAllocation *gang)
{
    return gang->pending_class->key.request.shape.gpus > gang->gpus;
}

/* Ranks */

static void assign_rank(GangAllocator *allocator, GangAllocation *gang)
{
    Millis now = engine_get_time(allocator->engine), expiry_time;
    int64_t key = gang_policy_get_sort_key(allocator->policy, gang->job, now, &expiry_time);
    gang->rank = gang_policy_get_rank(allocator->policy, gang->pending_class, key, now);
    if (expiry_time != NEVER)
        timer_queue_set(&allocator->rank_expiries, (Timer){expiry_time, gang->job, gang->id});
    else
        timer_queue_cancel(&allocator->rank_expiries, gang->id);
}

static void update_rank(GangAllocator *allocator, GangAllocation *gang)
{
    charge_allocation(allocator, gang, -1);
    assign_rank(allocator, gang);
    charge_allocation(allocator, gang, 1);
    FOR_EACH (pod, gang->elastic_pods) {
        charge_allocation(allocator, *pod, -1);
        (*pod)->rank = gang->rank;
        charge_allocation(allocator, *pod, 1);
    }
}

void gang_allocator_update_ranks(GangAllocator *allocator)
{
    TimerQueue *expiries = &allocator->rank_expiries;
    while (timer_queue_peek_time(expiries) <= engine_get_time(allocator->engine))
        update_rank(allocator, allocator->allocations.data[timer_queue_pop(expiries)]);
}

Millis gang_allocator_get_next_rank_expiry(const GangAllocator *allocator)
{
    return timer_queue_peek_time(&allocator->rank_expiries);
}

/* Placement */

/* Sets `allocator->packed_nodes` and returns its zone, or returns NONE if no request fits. */
static int32_t pack_job(GangAllocator *allocator, NodePool *pool, const ZoneRequests *requests)
{
    return node_pool_pack_best_fit(pool, requests, PREFER_LOWEST_ZONE, &allocator->packed_nodes);
}

/* Starts or pipelines the pending `job` on `allocator->packed_nodes`. */
static GangAllocation *allocate_gang(GangAllocator *allocator, JobId job,
                                     EquivalenceClass *pending_class, int32_t zone,
                                     GangStatus status)
{
    const Scenario *scenario = allocator->scenario;
    pending_gangs_remove(allocator->pending_gangs, job);
    GangAllocation *gang = create_allocation(allocator, job, pending_class, zone, status);
    gang->gpus = get_class_min_gpus(pending_class);
    gang->protected_runtime = job_get_protected_runtime(scenario, &scenario->trace.jobs.data[job]);
    FOR_EACH (node_allocation, allocator->packed_nodes)
        ARRAY_PUSH(gang->nodes, *node_allocation);
    if (status == GANG_PIPELINED) {
        ARRAY_PUSH(allocator->pipelined_gangs, gang);
        engine_count_pending_jobs(allocator->engine, get_class_team(pending_class),
                                  REASON_PREEMPTION, 1);
    } else {
        charge_policy(allocator, gang, 1);
        assign_rank(allocator, gang);
        engine_start_job(allocator->engine, job, list_job_nodes(allocator, gang), gang);
        if (is_elastic(gang))
            ARRAY_PUSH(allocator->elastic_gangs, gang);
    }
    charge_allocation(allocator, gang, 1);
    return gang;
}

GangAllocation *gang_allocator_place_in_zones(GangAllocator *allocator, GangCandidate candidate,
                                              const ZoneRequests *requests)
{
    GangResources *resources = allocator->resources;
    EquivalenceClass *pending_class = candidate.pending_class;
    int32_t gpus = get_class_min_gpus(pending_class);
    if (!gang_resources_admit_class(resources, pending_class))
        return nullptr;
    int32_t zone = limit_tracker_admits(&resources->current_usage, pending_class->key.charge, gpus)
                       ? pack_job(allocator, &resources->idle, requests)
                       : NONE;
    GangStatus status = zone != NONE ? GANG_RUNNING : GANG_PIPELINED;
    if (status == GANG_PIPELINED)
        zone = pack_job(allocator, &resources->future_idle, requests);
    if (zone == NONE)
        return nullptr;
    return allocate_gang(allocator, candidate.pending.job, pending_class, zone, status);
}

bool gang_allocator_place_job(GangAllocator *allocator, GangCandidate candidate, bool is_preemptor)
{
    GangAllocation *gang = gang_allocator_place_in_zones(allocator, candidate,
                                                         &candidate.pending_class->request->zones);
    if (gang)
        gang->is_preemptor = is_preemptor;
    return gang != nullptr;
}

void gang_allocator_start_warm_start_jobs(GangAllocator *allocator)
{
    NodePool *idle = &allocator->resources->idle;
    g_auto(ZoneRequests) feasible_requests = {};
    FOR_EACH (job, *engine_get_warm_start_jobs(allocator->engine)) {
        EquivalenceClass *pending_class =
            pending_gangs_find(allocator->pending_gangs, *job).pending_class;
        if (pending_class && !engine_has_stopped(allocator->engine) &&
            warm_start_find_feasible(idle, &pending_class->request->zones,
                                     WARM_START_PACK_OR_SCATTER, &feasible_requests))
            allocate_gang(allocator, *job, pending_class,
                          pack_job(allocator, idle, &feasible_requests), GANG_RUNNING);
    }
}

/* The caller removes `gang` from `allocator->pipelined_gangs`. */
static void unpipeline_gang(GangAllocator *allocator, GangAllocation *gang)
{
    engine_count_pending_jobs(allocator->engine, get_class_team(gang->pending_class),
                              REASON_PREEMPTION, -1);
    delete_allocation(allocator, gang);
    pending_gangs_add(allocator->pending_gangs, gang->job, engine_get_time(allocator->engine));
}

void gang_allocator_unpipeline_job(GangAllocator *allocator, JobId job)
{
    for (int32_t i = 0; i < allocator->pipelined_gangs.count; i++) {
        if (allocator->pipelined_gangs.data[i]->job == job) {
            unpipeline_gang(allocator, allocator->pipelined_gangs.data[i]);
            ARRAY_REMOVE(allocator->pipelined_gangs, i);
            return;
        }
    }
}

void gang_allocator_reset_pipelined_gangs(GangAllocator *allocator)
{
    IndexArray preemptors = {};
    FOR_EACH (gang, allocator->pipelined_gangs) {
        if ((*gang)->is_preemptor)
            ARRAY_PUSH(preemptors, (*gang)->job);
        unpipeline_gang(allocator, *gang);
    }
    allocator->pipelined_gangs.count = 0;
    FOR_EACH (job, preemptors) {
        GangCandidate candidate = pending_gangs_find(allocator->pending_gangs, *job);
        if (candidate.pending_class)
            gang_allocator_place_job(allocator, candidate, true);
    }
    ARRAY_FREE(preemptors);
}

/* Resizing */

void gang_allocator_add_pod(GangAllocator *allocator, GangAllocation *gang, NodeAllocation pod)
{
    GangAllocation *allocation =
        create_allocation(allocator, gang->job, gang->pending_class, gang->zone, GANG_RUNNING);
    allocation->owner = gang;
    allocation->rank = gang->rank;
    allocation->gpus = pod.resources.gpus;
    ARRAY_PUSH(allocation->nodes, pod);
    ARRAY_PUSH(gang->elastic_pods, allocation);
    gang->elastic_gpus += allocation->gpus;
    charge_allocation(allocator, allocation, 1);
    charge_policy(allocator, allocation, 1);
}

void gang_allocator_commit_resize(GangAllocator *allocator, GangAllocation *gang)
{
    engine_resize_job(allocator->engine, gang->job, list_job_nodes(allocator, gang));
    gang->next_scale_up_time =
        engine_get_time(allocator->engine) + allocator->scenario->elastic.cooldown;
    /* The expiry time of a sort key can depend on the job's size. */
    if (timer_queue_contains(&allocator->rank_expiries, gang->id))
        update_rank(allocator, gang);
}

/* Eviction and release */

/* Resizes each job once, regardless of how many of its pods are in `victims`. */
static void evict_elastic_pods(GangAllocator *allocator, const GangAllocations *victims)
{
    FOR_EACH (victim, *victims) {
        GangAllocation *gang = (*victim)->owner;
        if (gang && !gang->is_victim) {
            gang->has_shrunk = true;
            gang->elastic_gpus -= (*victim)->gpus;
            gang_allocations_remove(&gang->elastic_pods, *victim);
            delete_allocation(allocator, *victim);
        }
    }
    FOR_EACH (victim, *victims) {
        GangAllocation *gang = (*victim)->owner;
        if (gang && gang->has_shrunk) {
            gang->has_shrunk = false;
            gang_allocator_commit_resize(allocator, gang);
        }
    }
}

void gang_allocator_evict(GangAllocator *allocator, const GangAllocations *victims, JobId preemptor,
                          const char *cause, Millis default_notice)
{
    const Scenario *scenario = allocator->scenario;
    evict_elastic_pods(allocator, victims);
    FOR_EACH (victim, *victims) {
        if ((*victim)->owner)
            continue;
        JobId job = (*victim)->job;
        if (cause)
            engine_record_preemption_cause(allocator->engine, job, cause);
        Millis notice = job_get_notice(scenario, &scenario->trace.jobs.data[job], default_notice);
        engine_preempt_job(allocator->engine, job,
                           (PreemptionRequest){.preemptor = preemptor, .notice_duration = notice});
    }
}

static void unregister_running_gang(GangAllocator *allocator, const GangAllocation *gang)
{
    timer_queue_cancel(&allocator->rank_expiries, gang->id);
    if (is_elastic(gang))
        gang_allocations_remove(&allocator->elastic_gangs, gang);
}

static void mark_allocation_releasing(GangAllocator *allocator, GangAllocation *allocation)
{
    charge_allocation(allocator, allocation, -1);
    allocation->status = GANG_RELEASING;
    charge_allocation(allocator, allocation, 1);
}

void gang_allocator_set_releasing(GangAllocator *allocator, GangAllocation *gang)
{
    unregister_running_gang(allocator, gang);
    mark_allocation_releasing(allocator, gang);
    FOR_EACH (pod, gang->elastic_pods)
        mark_allocation_releasing(allocator, *pod);
}

void gang_allocator_release(GangAllocator *allocator, GangAllocation *gang)
{
    if (gang->status == GANG_RUNNING)
        unregister_running_gang(allocator, gang);
    FOR_EACH (pod, gang->elastic_pods)
        delete_allocation(allocator, *pod);
    delete_allocation(allocator, gang);
}
