#include "policies/staged/jobs/allocation_manager.h"

struct AllocationManager {
    Engine *engine;
    const StagedClock *clock;
    const ZoneTable *zone_table;
    AllocationTable *allocation_table;
    JobScorer *scorer;
    AdmissionController *admission_controller;
    VictimProtection *victim_protection;
    StagedQueue *queue;
    AllocationTracker *tracker;
    ElasticScaler *elastic_scaler;
    Allocation cluster_nodes; /* scratch */
};

AllocationManager *allocation_manager_new(Engine *engine, const StagedClock *clock,
                                          const ZoneTable *zone_table,
                                          AllocationTable *allocation_table, JobScorer *scorer,
                                          AdmissionController *admission_controller,
                                          VictimProtection *victim_protection, StagedQueue *queue,
                                          AllocationTracker *tracker, ElasticScaler *elastic_scaler)
{
    AllocationManager *self = g_new(AllocationManager, 1);
    *self = (AllocationManager){.engine = engine,
                                .clock = clock,
                                .zone_table = zone_table,
                                .allocation_table = allocation_table,
                                .scorer = scorer,
                                .admission_controller = admission_controller,
                                .victim_protection = victim_protection,
                                .queue = queue,
                                .tracker = tracker,
                                .elastic_scaler = elastic_scaler};
    return self;
}

void allocation_manager_free(AllocationManager *self)
{
    ARRAY_FREE(self->cluster_nodes);
    g_free(self);
}

/* Counts `allocation` in its zone and its counters if `sign` is 1; removes it if `sign` is -1. */
static inline void count_resources(AllocationManager *self, JobAllocation *allocation, int32_t sign)
{
    zone_apply_allocation(&self->zone_table->zones[allocation->zone], allocation, sign);
    admission_controller_count_allocation(self->admission_controller, allocation, sign,
                                          self->clock->round);
}

/* Begins to count the GPUs of `allocation` as used if `sign` is 1; ends that if `sign` is -1. */
static inline void count_usage(AllocationManager *self, const JobAllocation *allocation,
                               int32_t sign)
{
    zone_update_idle_gpus(&self->zone_table->zones[allocation->zone], allocation, sign);
    job_scorer_charge_usage(self->scorer, allocation, sign * allocation->gpus);
}

JobAllocation *allocation_manager_create(AllocationManager *self, const StagedCandidate *job,
                                         int32_t zone, const Allocation *nodes)
{
    JobAllocation *allocation =
        allocation_table_acquire(self->allocation_table, job, zone, nodes, self->clock->now);
    staged_queue_remove_job(self->queue, job);
    allocation_tracker_add(self->tracker, allocation);
    return allocation;
}

void allocation_manager_nominate(AllocationManager *self, JobAllocation *allocation,
                                 Millis end_time)
{
    /* If another preemptor could revoke this nomination, the job might wait for several notice
     * periods to get its floor. */
    if (allocation->tier == WITHIN_FLOOR)
        allocation_tracker_set_preemptible(self->tracker, allocation, false);
    allocation->end_time = end_time;
    elastic_scaler_shrink_jobs(self->elastic_scaler, allocation, false);
    count_resources(self, allocation, 1);
    ARRAY_PUSH(self->allocation_table->nominated_allocations, allocation);
    engine_count_pending_jobs(self->engine, allocation->team, REASON_PREEMPTION, 1);
}

void allocation_manager_unnominate(AllocationManager *self, JobAllocation *allocation)
{
    count_resources(self, allocation, -1);
    job_allocations_remove(&self->allocation_table->nominated_allocations, allocation);
    engine_count_pending_jobs(self->engine, allocation->team, REASON_PREEMPTION, -1);
    allocation_tracker_set_preemptible(self->tracker, allocation,
                                       get_allocation_class(allocation)->is_preemptible);
}

void allocation_manager_start(AllocationManager *self, JobAllocation *allocation)
{
    elastic_scaler_shrink_jobs(self->elastic_scaler, allocation, true);
    node_pool_map_to_cluster(&self->zone_table->pool, allocation->zone, &allocation->nodes,
                             &self->cluster_nodes);
    allocation->state = ALLOCATION_RUNNING;
    allocation->end_time =
        engine_start_job(self->engine, allocation->job, &self->cluster_nodes, allocation);
    count_resources(self, allocation, 1);
    count_usage(self, allocation, 1);
    victim_protection_on_job_started(self->victim_protection, allocation);
    elastic_scaler_on_job_started(self->elastic_scaler, allocation);
}

void allocation_manager_terminate(AllocationManager *self, JobAllocation *allocation,
                                  Millis end_time)
{
    allocation_tracker_remove(self->tracker, allocation);
    count_resources(self, allocation, -1);
    elastic_scaler_on_job_terminating(self->elastic_scaler, allocation);
    allocation_table_mark_terminating(self->allocation_table, allocation);
    allocation->termination_time = self->clock->now;
    allocation->end_time = end_time;
    count_resources(self, allocation, 1);
}

void allocation_manager_release(AllocationManager *self, JobAllocation *allocation)
{
    if (allocation->state == ALLOCATION_NOMINATED) {
        allocation_manager_unnominate(self, allocation);
    } else {
        count_resources(self, allocation, -1);
        count_usage(self, allocation, -1);
        elastic_scaler_on_job_released(self->elastic_scaler, allocation);
    }
    if (allocation->state != ALLOCATION_TERMINATING)
        allocation_tracker_remove(self->tracker, allocation);
    victim_protection_on_job_released(self->victim_protection, allocation);
    allocation_table_release(self->allocation_table, allocation);
}
