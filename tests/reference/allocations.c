#include "tests/reference/allocations.h"

#include "tests/reference/capacity.h"
#include "tests/reference/elastic.h"
#include "tests/reference/limits.h"
#include "tests/reference/order.h"
#include "tests/reference/tiers.h"

void reference_remove_pending_job(ReferenceScheduler *scheduler, JobId job)
{
    for (int32_t i = 0; i < scheduler->pending_jobs.count; i++)
        if (scheduler->pending_jobs.data[i] == job)
            ARRAY_REMOVE(scheduler->pending_jobs, i);
}

ReferenceAllocation *reference_create_allocation(ReferenceScheduler *scheduler, JobId job,
                                                 int32_t zone, Allocation nodes)
{
    const Job *spec = reference_get_job(scheduler, job);
    ReferenceAllocation *allocation = g_new(ReferenceAllocation, 1);
    *allocation =
        (ReferenceAllocation){.is_excluded = true,
                              .base = {.job = job,
                                       .team = spec->team,
                                       .priority = spec->priority,
                                       .gpus = reference_get_min_gpus(scheduler, job),
                                       .is_preemptible = reference_is_preemptible(scheduler, job),
                                       .state = ALLOCATION_NOMINATED,
                                       .tier = reference_get_tier(scheduler, job),
                                       .zone = zone,
                                       .nomination_time = engine_get_time(scheduler->engine),
                                       .nodes = nodes}};
    ARRAY_PUSH(scheduler->allocations, allocation);
    reference_remove_pending_job(scheduler, job);
    return allocation;
}

void reference_destroy_allocation(ReferenceScheduler *scheduler, ReferenceAllocation *allocation)
{
    reference_freeze_size(scheduler, allocation);
    int32_t index = 0;
    while (scheduler->allocations.data[index] != allocation)
        index++;
    ARRAY_REMOVE(scheduler->allocations, index);
    ARRAY_FREE(allocation->base.nodes);
    g_free(allocation);
}

void reference_start_job(ReferenceScheduler *scheduler, ReferenceAllocation *allocation)
{
    JobAllocation *base = &allocation->base;
    const Job *spec = reference_get_job(scheduler, base->job);
    allocation->is_excluded = true;
    reference_shrink_jobs(scheduler, allocation, true);
    Allocation nodes = reference_get_cluster_nodes(scheduler, allocation);
    base->state = ALLOCATION_RUNNING;
    base->is_preemptible = reference_is_preemptible(scheduler, base->job);
    base->end_time = engine_start_job(scheduler->engine, base->job, &nodes, allocation);
    ARRAY_FREE(nodes);
    reference_charge_limit_reservations(scheduler, base->job, base->end_time);
    allocation->is_excluded = false;
    reference_charge_usage(scheduler, base->job, base->gpus);
    if (base->is_preemptible)
        base->protected_until = engine_get_time(scheduler->engine) +
                                MAX(0, job_get_protected_runtime(scheduler->scenario, spec));
    scheduler->job_counters[base->job].cascade_depth =
        scheduler->job_counters[base->job].victim_count = 0;
    if (base->gpus < spec->gpus)
        ARRAY_PUSH(scheduler->elastic_jobs, allocation);
}

void reference_revoke_nomination(ReferenceScheduler *scheduler, ReferenceAllocation *allocation)
{
    ARRAY_PUSH(scheduler->pending_jobs, allocation->base.job);
    reference_destroy_allocation(scheduler, allocation);
}

static bool can_start(const ReferenceScheduler *scheduler, const JobAllocation *nomination)
{
    Capacity free_capacity = reference_get_dry_run_capacity(scheduler, nomination->zone, false);
    bool is_ready = !reference_is_rejected(scheduler, nomination->job, BEFORE_ANY_END);
    FOR_EACH (node_allocation, nomination->nodes)
        is_ready &= resources_cover(free_capacity.free_resources[node_allocation->node],
                                    node_allocation->resources);
    capacity_clear(&free_capacity);
    return is_ready;
}

void reference_start_nominated_jobs(ReferenceScheduler *scheduler)
{
    ReferenceAllocations ready_allocations = {};
    Millis first_termination_time = NEVER;
    FOR_EACH (allocation, scheduler->allocations) {
        (*allocation)->is_excluded = (*allocation)->base.state == ALLOCATION_NOMINATED;
        if ((*allocation)->base.state == ALLOCATION_TERMINATING)
            first_termination_time =
                MIN(first_termination_time, (*allocation)->base.termination_time);
    }
    /* Once its victims have ended, no lending limit delays a job within its floor. */
    FOR_EACH (allocation, scheduler->allocations) {
        ReferenceAdmission *admission = &scheduler->admissions[(*allocation)->base.job];
        admission->ignores_lending_limits |=
            admission->tier == WITHIN_FLOOR &&
            (*allocation)->base.nomination_time < first_termination_time;
    }
    /* Each nomination is checked with only the older nominations counted. */
    FOR_EACH (allocation, scheduler->allocations) {
        if ((*allocation)->is_excluded && can_start(scheduler, &(*allocation)->base))
            ARRAY_PUSH(ready_allocations, *allocation);
        (*allocation)->is_excluded = false;
    }
    FOR_EACH (allocation, ready_allocations)
        reference_start_job(scheduler, *allocation);
    ARRAY_FREE(ready_allocations);
    for (int32_t i = scheduler->allocations.count - 1; i >= 0; i--) {
        ReferenceAllocation *allocation = scheduler->allocations.data[i];
        if (allocation->base.state == ALLOCATION_NOMINATED &&
            (first_termination_time == NEVER ||
             reference_is_rejected(scheduler, allocation->base.job, NEVER)))
            reference_revoke_nomination(scheduler, allocation);
    }
}
