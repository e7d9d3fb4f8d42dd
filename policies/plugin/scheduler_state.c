#include "policies/plugin/scheduler_state.h"

#include "policies/common/node_pool.h"
#include "policies/common/warm_start.h"
#include "policies/plugin/job_set.h"

/* The allocation of a running or terminating job. Its address is the job's tag in the engine. */
typedef struct {
    JobId job;
    int32_t zone;
    Allocation nodes; /* with zone-local node indices */
    bool is_excluded; /* counted as free while scheduler_state_check_fit runs */
} ModuleJobAllocation;

struct ModuleSchedulerState {
    ModuleInstance *instance;
    const Scenario *scenario;
    Engine *engine;
    NodePool pool;
    LimitTracker limits;
    WaitTracker *wait_tracker;
    PlacementValidator placement_validator;
    JobSet jobs_by_phase[JOB_PHASE_TERMINATING + 1]; /* JOB_PHASE_INACTIVE is unused */
    ARRAY(ModuleJobAllocation *) all_allocations, free_allocations;

    /* Scratch buffers */
    ZoneRequests requests;
    Allocation selected_nodes; /* zone-local: the input of commit_allocation */
    Allocation cluster_nodes;
};

ModuleSchedulerState *scheduler_state_new(ModuleInstance *instance, JobId traced_job)
{
    const Scenario *scenario = instance->scenario;
    ModuleSchedulerState *state = g_new(ModuleSchedulerState, 1);
    *state = (ModuleSchedulerState){.instance = instance,
                                    .scenario = scenario,
                                    .engine = instance->engine,
                                    .wait_tracker =
                                        wait_tracker_new(scenario, instance->engine, traced_job)};
    node_pool_init(&state->pool, &scenario->cluster);
    limit_tracker_init(&state->limits, scenario, engine_get_limits(state->engine));
    placement_validator_init(&state->placement_validator, &scenario->cluster);
    bool is_allocated = state->wait_tracker;
    for (JobPhase phase = JOB_PHASE_PENDING; phase <= JOB_PHASE_TERMINATING; phase++)
        is_allocated &= job_set_init(&state->jobs_by_phase[phase], scenario->trace.jobs.count);
    if (!is_allocated)
        g_clear_pointer(&state, scheduler_state_free);
    return state;
}

void scheduler_state_free(ModuleSchedulerState *state)
{
    if (!state)
        return;
    node_pool_clear(&state->pool);
    limit_tracker_clear(&state->limits);
    wait_tracker_free(state->wait_tracker);
    placement_validator_clear(&state->placement_validator);
    for (JobPhase phase = JOB_PHASE_PENDING; phase <= JOB_PHASE_TERMINATING; phase++)
        job_set_clear(&state->jobs_by_phase[phase]);
    FOR_EACH (allocation, state->all_allocations) {
        ARRAY_FREE((*allocation)->nodes);
        g_free(*allocation);
    }
    ARRAY_FREE(state->all_allocations);
    ARRAY_FREE(state->free_allocations);
    ARRAY_FREE(state->requests);
    ARRAY_FREE(state->selected_nodes);
    ARRAY_FREE(state->cluster_nodes);
    g_free(state);
}

WaitTracker *scheduler_state_get_wait_tracker(ModuleSchedulerState *state)
{
    return state->wait_tracker;
}

PlacementValidator *scheduler_state_get_placement_validator(ModuleSchedulerState *state)
{
    return &state->placement_validator;
}

static ChargeKey make_charge_key(const ModuleSchedulerState *state, JobId job_id)
{
    const Job *job = &state->scenario->trace.jobs.data[job_id];
    return (ChargeKey){.team = job->team,
                       .job_class = job->job_class,
                       .team_user = team_users_find(&state->limits.users, job)};
}

static void charge_gpus(ModuleSchedulerState *state, JobId job, int32_t gpus)
{
    limit_tracker_charge(&state->limits, make_charge_key(state, job), gpus);
    module_instance_charge(state->instance, job, gpus);
}

/* Releases the resources of `allocation` if `sign` is 1, and allocates them if `sign` is -1. */
static void add_free_resources(ModuleSchedulerState *state, const ModuleJobAllocation *allocation,
                               int32_t sign)
{
    capacity_add(&state->pool.zones[allocation->zone], &allocation->nodes, sign);
}

/* Changes that the engine reports */

void scheduler_state_add_pending_job(ModuleSchedulerState *state, JobId job)
{
    job_set_add(&state->jobs_by_phase[JOB_PHASE_PENDING], job);
    wait_tracker_add_job(state->wait_tracker, job);
}

void scheduler_state_remove_pending_job(ModuleSchedulerState *state, JobId job)
{
    job_set_remove(&state->jobs_by_phase[JOB_PHASE_PENDING], job);
    wait_tracker_remove_job(state->wait_tracker, job);
}

JobId scheduler_state_mark_terminating(ModuleSchedulerState *state, const void *tag)
{
    const ModuleJobAllocation *allocation = tag;
    job_set_remove(&state->jobs_by_phase[JOB_PHASE_RUNNING], allocation->job);
    job_set_add(&state->jobs_by_phase[JOB_PHASE_TERMINATING], allocation->job);
    return allocation->job;
}

void scheduler_state_release_job(ModuleSchedulerState *state, void *tag)
{
    ModuleJobAllocation *allocation = tag;
    job_set_remove(&state->jobs_by_phase[JOB_PHASE_RUNNING], allocation->job);
    job_set_remove(&state->jobs_by_phase[JOB_PHASE_TERMINATING], allocation->job);
    add_free_resources(state, allocation, 1);
    ARRAY_PUSH(state->free_allocations, allocation);
    charge_gpus(state, allocation->job, -allocation_count_gpus(&allocation->nodes));
}

void scheduler_state_set_node_up(ModuleSchedulerState *state, int32_t node, bool is_up)
{
    node_pool_set_node_up(&state->pool, node, is_up);
}

/* Queries */

JobId scheduler_state_find_next_job(const ModuleSchedulerState *state, JobPhase phase,
                                    JobId previous_job)
{
    return job_set_find_next(&state->jobs_by_phase[phase], previous_job);
}

WaitReason scheduler_state_check_limits(const ModuleSchedulerState *state, JobId job, int32_t gpus)
{
    return limit_tracker_check(&state->limits, make_charge_key(state, job), gpus).reason;
}

/* Sets `state->requests`. A preferred locality is required until the job's locality timeout
 * expires, and a pass is requested for that time. */
static void build_zone_requests(ModuleSchedulerState *state, JobId job_id)
{
    const Job *job = &state->scenario->trace.jobs.data[job_id];
    zone_requests_build(&state->requests, state->scenario, job);
    Millis timeout = job_get_locality_timeout(state->scenario, job);
    if (!timeout || timeout == NEVER || !state->requests.count)
        return;
    Millis remaining_time = timeout - engine_get_job_view(state->engine, job_id).wait_time;
    if (remaining_time > 0) {
        zone_requests_require_locality(&state->requests, &state->scenario->cluster);
        ModuleInstance *instance = state->instance;
        instance->wakeup_time =
            MIN(instance->wakeup_time, engine_get_time(state->engine) + remaining_time);
    }
}

/* Returns the best-fit zone and sets `state->selected_nodes`, or returns NONE. */
static int32_t select_nodes(ModuleSchedulerState *state, const ZoneRequests *requests)
{
    return node_pool_pack_best_fit(&state->pool, requests, PREFER_LOWEST_NODE,
                                   &state->selected_nodes);
}

static void set_jobs_excluded(ModuleSchedulerState *state, const JobId *jobs, int32_t job_count,
                              bool is_excluded)
{
    for (int32_t i = 0; i < job_count; i++) {
        ModuleJobAllocation *allocation = engine_get_job_view(state->engine, jobs[i]).tag;
        if (allocation->is_excluded != is_excluded)
            add_free_resources(state, allocation, is_excluded ? 1 : -1);
        allocation->is_excluded = is_excluded;
    }
}

bool scheduler_state_check_fit(ModuleSchedulerState *state, JobId job, const JobId *excluded_jobs,
                               int32_t excluded_count)
{
    set_jobs_excluded(state, excluded_jobs, excluded_count, true);
    build_zone_requests(state, job);
    bool fits = select_nodes(state, &state->requests) != NONE;
    set_jobs_excluded(state, excluded_jobs, excluded_count, false);
    return fits;
}

/* Actions */

static ModuleJobAllocation *acquire_allocation(ModuleSchedulerState *state)
{
    if (state->free_allocations.count)
        return state->free_allocations.data[--state->free_allocations.count];
    ModuleJobAllocation *allocation = g_new0(ModuleJobAllocation, 1);
    ARRAY_PUSH(state->all_allocations, allocation);
    return allocation;
}

/* Starts or resizes `job` on `state->selected_nodes`, which are in `zone`. */
static void commit_allocation(ModuleSchedulerState *state, JobId job, int32_t zone)
{
    JobView previous_view = engine_get_job_view(state->engine, job);
    bool is_resize = previous_view.allocation;
    ModuleJobAllocation *allocation = is_resize ? previous_view.tag : acquire_allocation(state);
    if (is_resize)
        add_free_resources(state, allocation, 1);
    /* `allocation->nodes` and `state->selected_nodes` are swapped to avoid a copy. */
    Allocation unused_buffer = allocation->nodes;
    *allocation = (ModuleJobAllocation){.job = job, .zone = zone, .nodes = state->selected_nodes};
    state->selected_nodes = unused_buffer;
    add_free_resources(state, allocation, -1);

    node_pool_map_to_cluster(&state->pool, zone, &allocation->nodes, &state->cluster_nodes);
    if (is_resize) {
        engine_resize_job(state->engine, job, &state->cluster_nodes);
    } else {
        scheduler_state_remove_pending_job(state, job);
        job_set_add(&state->jobs_by_phase[JOB_PHASE_RUNNING], job);
        engine_start_job(state->engine, job, &state->cluster_nodes, allocation);
    }
    charge_gpus(state, job, allocation_count_gpus(&allocation->nodes) - previous_view.gpus);
}

bool scheduler_state_try_start_job(ModuleSchedulerState *state, JobId job)
{
    int32_t gpus = job_get_min_gpus(state->scenario, &state->scenario->trace.jobs.data[job]);
    WaitReason reason = scheduler_state_check_limits(state, job, gpus);
    if (reason == NOT_REJECTED) {
        build_zone_requests(state, job);
        int32_t zone = select_nodes(state, &state->requests);
        if (zone != NONE) {
            commit_allocation(state, job, zone);
            return true;
        }
        reason = node_pool_has_enough_gpus(&state->pool, &state->requests) ? REASON_FRAGMENTATION
                                                                           : REASON_CAPACITY;
    }
    wait_tracker_set_reason(state->wait_tracker, job, reason, NONE, nullptr);
    return false;
}

void scheduler_state_place_job(ModuleSchedulerState *state, JobId job, const Allocation *allocation)
{
    const NodeLocation *locations = state->pool.locations;
    state->selected_nodes.count = 0;
    FOR_EACH (node_allocation, *allocation)
        ARRAY_PUSH(state->selected_nodes,
                   ((NodeAllocation){locations[node_allocation->node].local_index,
                                     node_allocation->resources}));
    commit_allocation(state, job, locations[allocation->data[0].node].zone);
}

void scheduler_state_start_warm_start_jobs(ModuleSchedulerState *state)
{
    FOR_EACH (job, *engine_get_warm_start_jobs(state->engine)) {
        g_auto(ZoneRequests) feasible_requests = {};
        build_zone_requests(state, *job);
        if (!engine_has_stopped(state->engine) &&
            warm_start_find_feasible(&state->pool, &state->requests, WARM_START_PACK_OR_SCATTER,
                                     &feasible_requests))
            commit_allocation(state, *job, select_nodes(state, &feasible_requests));
    }
}
