#include "policies/staged/jobs/job_starter.h"

#include "policies/common/warm_start.h"

struct JobStarter {
    Engine *engine;
    const StagedClock *clock;
    const ZoneTable *zone_table;
    JobPlacer *placer;
    AdmissionController *admission_controller;
    StagedQueue *queue;
    AllocationTracker *tracker;
    const ElasticScaler *elastic_scaler;
    AllocationManager *allocation_manager;
    Allocation nodes, best_nodes; /* scratch */
};

JobStarter *job_starter_new(Engine *engine, const StagedClock *clock, const ZoneTable *zone_table,
                            JobPlacer *placer, AdmissionController *admission_controller,
                            StagedQueue *queue, AllocationTracker *tracker,
                            const ElasticScaler *elastic_scaler,
                            AllocationManager *allocation_manager)
{
    JobStarter *self = g_new(JobStarter, 1);
    *self = (JobStarter){.engine = engine,
                         .clock = clock,
                         .zone_table = zone_table,
                         .placer = placer,
                         .admission_controller = admission_controller,
                         .queue = queue,
                         .tracker = tracker,
                         .elastic_scaler = elastic_scaler,
                         .allocation_manager = allocation_manager};
    return self;
}

void job_starter_free(JobStarter *self)
{
    ARRAY_FREE(self->nodes);
    ARRAY_FREE(self->best_nodes);
    g_free(self);
}

/* Sets `self->nodes`, and returns the cost of that placement. It prefers idle GPUs to the extra
 * GPUs of elastic jobs. */
static int64_t select_nodes(JobStarter *self, JobId job, const ZoneFit *fit,
                            Capacity *usable_capacity)
{
    /* Exceeds the cost of any placement. */
    constexpr int64_t SHRINK_PENALTY = INT64_C(1) << 48;
    if (!elastic_scaler_has_jobs(self->elastic_scaler))
        return job_placer_select_nodes(self->placer, job, usable_capacity, fit->placement,
                                       &self->nodes);

    elastic_scaler_subtract_extra_gpus(self->elastic_scaler, fit->zone->index, usable_capacity, 1);
    bool fits_on_idle_gpus = capacity_fits(usable_capacity, fit->placement);
    int64_t cost = 0;
    if (fits_on_idle_gpus)
        cost = job_placer_select_nodes(self->placer, job, usable_capacity, fit->placement,
                                       &self->nodes);
    elastic_scaler_subtract_extra_gpus(self->elastic_scaler, fit->zone->index, usable_capacity, -1);
    if (fits_on_idle_gpus)
        return cost;
    return SHRINK_PENALTY + job_placer_select_nodes(self->placer, job, usable_capacity,
                                                    fit->placement, &self->nodes);
}

static void start_on_best_nodes(JobStarter *self, const StagedCandidate *job, int32_t zone)
{
    JobAllocation *allocation =
        allocation_manager_create(self->allocation_manager, job, zone, &self->best_nodes);
    allocation_manager_start(self->allocation_manager, allocation);
}

bool job_starter_try_start(JobStarter *self, const StagedCandidate *job)
{
    /* A floor is guaranteed at all times, so a job within its floor ignores reservations. */
    bool is_within_floor = job->pending_class->admission.tier == WITHIN_FLOOR;
    Millis end_time = self->clock->now + job->pending_job.duration;
    const ZoneFit *best_fit = nullptr;
    int32_t best_first_node = 0;
    int64_t min_cost = INT64_MAX;
    FOR_EACH (fit, job->pending_class->request->zone_fits) {
        if (is_within_floor ? !fit->fits : end_time > fit->deadline)
            continue;
        const StagedZone *zone = fit->zone;
        Capacity *usable_capacity = zone_has_reservations(zone) && !is_within_floor
                                        ? zone->planner->get_usable_capacity(zone->plan, end_time)
                                        : zone->free_capacity;
        int64_t cost = select_nodes(self, job->pending_job.job, fit, usable_capacity);
        int32_t first_node = node_pool_get_cluster_index(&self->zone_table->pool, zone->index,
                                                         self->nodes.data[0].node);
        if (cost < min_cost || (cost == min_cost && first_node < best_first_node)) {
            best_fit = fit;
            best_first_node = first_node;
            min_cost = cost;
            Allocation old_best_nodes = self->best_nodes;
            self->best_nodes = self->nodes;
            self->nodes = old_best_nodes;
        }
    }
    if (!best_fit)
        return false;
    if (end_time > best_fit->deadline)
        engine_record_conflict(self->engine,
                               (Conflict){self->clock->now, best_fit->zone->first_blocked_job,
                                          job->pending_job.job, CONFLICT_RESERVATION});
    start_on_best_nodes(self, job, best_fit->zone->index);
    return true;
}

void job_starter_start_warm_start_jobs(JobStarter *self)
{
    g_auto(ZoneRequests) feasible_requests = {};
    FOR_EACH (id, *engine_get_warm_start_jobs(self->engine)) {
        if (engine_has_stopped(self->engine))
            return;
        StagedCandidate job = staged_queue_find_job(self->queue, *id);
        if (!warm_start_find_feasible(&self->zone_table->pool,
                                      &job.pending_class->base.request->zones,
                                      WARM_START_PACK_OR_SCATTER, &feasible_requests))
            continue;
        /* The allocation takes its initial tier from the admission result. */
        allocation_tracker_update_tiers(self->tracker);
        admission_controller_evaluate_inactive_class(self->admission_controller, job.pending_class);
        const ZoneRequest *request = &feasible_requests.data[0];
        job_placer_select_nodes(self->placer, *id,
                                self->zone_table->zones[request->zone].free_capacity,
                                &request->placement, &self->best_nodes);
        start_on_best_nodes(self, &job, request->zone);
    }
}
