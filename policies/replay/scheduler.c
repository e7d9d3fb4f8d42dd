#include "policies/replay/scheduler.h"

#include "policies/common/domains.h"
#include "policies/common/warm_start.h"
#include "sim/engine/engine.h"
#include "sim/util/timer_queue.h"

typedef struct {
    int32_t zone;
    Allocation nodes; /* with zone-local node indices */
} ReplayAllocation;

typedef struct {
    const Scenario *scenario;
    Engine *engine;
    JobId traced_job;
    NodePool node_pool;
    TimerQueue upcoming_jobs; /* key: the recorded start time */
    TimerQueue delayed_jobs;  /* key: the time of the first failed start */
    int64_t pending_gpus;     /* the sum over the jobs in both queues */
    GHashTable *allocations;  /* a set that owns the ReplayAllocation of each running job */

    /* Scratch buffers */
    ZoneRequests requests, feasible_requests;
    Allocation cluster_nodes;
} ReplayScheduler;

static void free_allocation(gpointer pointer)
{
    ReplayAllocation *allocation = pointer;
    ARRAY_FREE(allocation->nodes);
    g_free(allocation);
}

static void *create_scheduler(const void *traced_job, const Scenario *scenario, Engine *engine)
{
    ReplayScheduler *scheduler = g_new(ReplayScheduler, 1);
    *scheduler = (ReplayScheduler){
        .scenario = scenario,
        .engine = engine,
        .traced_job = *(const JobId *)traced_job,
        .allocations = g_hash_table_new_full(nullptr, nullptr, free_allocation, nullptr)};
    node_pool_init(&scheduler->node_pool, &scenario->cluster);
    return scheduler;
}

static void destroy_scheduler(void *self)
{
    ReplayScheduler *scheduler = self;
    node_pool_clear(&scheduler->node_pool);
    timer_queue_clear(&scheduler->upcoming_jobs);
    timer_queue_clear(&scheduler->delayed_jobs);
    g_hash_table_destroy(scheduler->allocations);
    ARRAY_FREE(scheduler->requests);
    ARRAY_FREE(scheduler->feasible_requests);
    ARRAY_FREE(scheduler->cluster_nodes);
    g_free(scheduler);
}

/* Reports `job` as pending for `reason` if `sign` is 1, and as no longer pending if `sign` is -1.
 */
static void count_pending_job(ReplayScheduler *scheduler, JobId job, WaitReason reason,
                              int32_t sign)
{
    const Job *job_spec = &scheduler->scenario->trace.jobs.data[job];
    scheduler->pending_gpus += sign * job_spec->gpus;
    engine_count_pending_jobs(scheduler->engine, job_spec->team, reason, sign);
    if (sign > 0 && job == scheduler->traced_job)
        engine_record_wait_event(scheduler->engine, job,
                                 (WaitEvent){.start = engine_get_time(scheduler->engine),
                                             .reason = reason,
                                             .blocking_job = NONE});
}

static bool on_job_queued(void *self, JobId job)
{
    ReplayScheduler *scheduler = self;
    const Trace *trace = &scheduler->scenario->trace;
    Millis start_time = trace_get_last_start(trace, &trace->jobs.data[job]);
    start_time = MAX(start_time, engine_get_time(scheduler->engine));
    timer_queue_set(&scheduler->upcoming_jobs, (Timer){start_time, job, job});
    count_pending_job(scheduler, job, REASON_ORDER, 1);
    return true;
}

static void on_job_released(void *self, void *tag)
{
    ReplayScheduler *scheduler = self;
    const ReplayAllocation *allocation = tag;
    capacity_add(&scheduler->node_pool.zones[allocation->zone], &allocation->nodes, 1);
    g_hash_table_remove(scheduler->allocations, allocation);
}

static void on_job_cancelled(void *self, JobId job)
{
    ReplayScheduler *scheduler = self;
    bool is_delayed = timer_queue_contains(&scheduler->delayed_jobs, job);
    timer_queue_cancel(is_delayed ? &scheduler->delayed_jobs : &scheduler->upcoming_jobs, job);
    count_pending_job(scheduler, job, is_delayed ? REASON_CAPACITY : REASON_ORDER, -1);
}

static void on_node_changed(void *self, int32_t node, bool is_up)
{
    ReplayScheduler *scheduler = self;
    node_pool_set_node_up(&scheduler->node_pool, node, is_up);
}

/* An elastic job is replayed at its full size `gpus`, with the locality of `min_placement`. */
static PlacementRequest make_full_size_placement(const PlacementRequest *min_placement,
                                                 int32_t gpus)
{
    PlacementRequest placement = placement_make_scattered(gpus);
    placement.locality_level = min_placement->locality_level;
    placement.requires_locality = min_placement->requires_locality;
    return placement;
}

static bool try_start_job(ReplayScheduler *scheduler, JobId job)
{
    if (!engine_limits_allow_job(scheduler->engine, job))
        return false;
    const Job *job_spec = &scheduler->scenario->trace.jobs.data[job];
    zone_requests_build(&scheduler->requests, scheduler->scenario, job_spec);
    FOR_EACH (request, scheduler->requests)
        if (request->placement.gpus < job_spec->gpus)
            request->placement = make_full_size_placement(&request->placement, job_spec->gpus);
    if (!warm_start_find_feasible(&scheduler->node_pool, &scheduler->requests,
                                  WARM_START_PACK_OR_SCATTER, &scheduler->feasible_requests))
        return false;

    const ZoneRequest *request = &scheduler->feasible_requests.data[0];
    Capacity *capacity = &scheduler->node_pool.zones[request->zone];
    ReplayAllocation *allocation = g_new0(ReplayAllocation, 1);
    allocation->zone = request->zone;
    g_hash_table_add(scheduler->allocations, allocation);
    pack_in_topology_domain(capacity, &request->placement, &allocation->nodes);
    capacity_add(capacity, &allocation->nodes, -1);
    node_pool_map_to_cluster(&scheduler->node_pool, request->zone, &allocation->nodes,
                             &scheduler->cluster_nodes);
    engine_start_job(scheduler->engine, job, &scheduler->cluster_nodes, allocation);
    return true;
}

static void run_scheduling_pass(void *self)
{
    ReplayScheduler *scheduler = self;
    TimerQueue *upcoming_jobs = &scheduler->upcoming_jobs, *delayed_jobs = &scheduler->delayed_jobs;
    Millis now = engine_get_time(scheduler->engine);
    while (timer_queue_peek_time(upcoming_jobs) <= now) {
        JobId job = timer_queue_pop(upcoming_jobs);
        count_pending_job(scheduler, job, REASON_ORDER, -1);
        if (!try_start_job(scheduler, job)) {
            timer_queue_set(delayed_jobs, (Timer){now, job, job});
            count_pending_job(scheduler, job, REASON_CAPACITY, 1);
        }
    }
    while (delayed_jobs->timers.count && try_start_job(scheduler, delayed_jobs->timers.data[0].id))
        count_pending_job(scheduler, timer_queue_pop(delayed_jobs), REASON_CAPACITY, -1);
    engine_set_wakeup(scheduler->engine, timer_queue_peek_time(upcoming_jobs));
    engine_set_pending_demand(scheduler->engine,
                              (PendingGpuDemand){.held_gpus = scheduler->pending_gpus});
}

const SchedulerOps REPLAY_SCHEDULER = {.create = create_scheduler,
                                       .destroy = destroy_scheduler,
                                       .on_job_queued = on_job_queued,
                                       .on_job_released = on_job_released,
                                       .on_job_cancelled = on_job_cancelled,
                                       .on_node_changed = on_node_changed,
                                       .schedule = run_scheduling_pass};
