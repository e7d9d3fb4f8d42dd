#include "tests/reference/elastic.h"

#include "tests/reference/capacity.h"
#include "tests/reference/limits.h"
#include "tests/reference/order.h"

Allocation reference_get_cluster_nodes(const ReferenceScheduler *scheduler,
                                       const ReferenceAllocation *allocation)
{
    const int32_t *indices =
        scheduler->scenario->cluster.zones.data[allocation->base.zone].nodes.data;
    Allocation nodes = {};
    FOR_EACH (node_allocation, allocation->base.nodes)
        allocation_add(
            &nodes, (NodeAllocation){indices[node_allocation->node], node_allocation->resources});
    FOR_EACH (node_allocation, allocation->extra_nodes)
        allocation_add(
            &nodes, (NodeAllocation){indices[node_allocation->node], node_allocation->resources});
    return nodes;
}

static PlacementRequest get_resize_step(const ReferenceScheduler *scheduler,
                                        const ReferenceAllocation *job)
{
    return placement_get_resize_step(scheduler->scenario,
                                     reference_get_job(scheduler, job->base.job), job->base.zone);
}

/* Adds one step on `node` if `sign` is 1, or removes one if it is -1. */
static void apply_step(const ReferenceScheduler *scheduler, ReferenceAllocation *job, int32_t node,
                       int32_t sign)
{
    Resources change = resources_add((Resources){}, get_resize_step(scheduler, job).chunk, sign);
    allocation_add(&job->extra_nodes, (NodeAllocation){node, change});
}

static void commit_size(ReferenceScheduler *scheduler, ReferenceAllocation *job)
{
    int32_t added_gpus = allocation_count_gpus(&job->extra_nodes) - job->committed_extra_gpus;
    if (!added_gpus)
        return;
    Allocation nodes = reference_get_cluster_nodes(scheduler, job);
    engine_resize_job(scheduler->engine, job->base.job, &nodes);
    ARRAY_FREE(nodes);
    reference_charge_usage(scheduler, job->base.job, added_gpus);
    job->committed_extra_gpus += added_gpus;
    job->cooldown_end_time =
        engine_get_time(scheduler->engine) + scheduler->scenario->elastic.cooldown;
}

/* The other rules count only GPUs that cannot be reclaimed. */
static bool applies_to_extra_gpus(ReferenceLimit limit)
{
    return limit.rule != RULE_NON_PREEMPTIBLE_QUOTA && limit.rule <= RULE_UNLENT_QUOTA;
}

/* Shrinking */

static bool fits_on_node(const ReferenceScheduler *scheduler, int32_t zone,
                         const NodeAllocation *node_allocation)
{
    Capacity free_capacity = reference_get_dry_run_capacity(scheduler, zone, false);
    bool fits = resources_cover(free_capacity.free_resources[node_allocation->node],
                                node_allocation->resources);
    capacity_clear(&free_capacity);
    return fits;
}

/* Returns the last node on which `limit` would count extra GPUs of `job`, or NONE. */
static int32_t find_last_covered_node(const ReferenceScheduler *scheduler,
                                      const ReferenceAllocation *job, ReferenceLimit limit)
{
    int32_t last_node = NONE;
    FOR_EACH (node_allocation, job->extra_nodes)
        if (reference_limit_covers_node(scheduler, limit, job->base.zone, node_allocation->node))
            last_node = node_allocation->node;
    return last_node;
}

/* Shrinks the newest jobs first: for nodes, and then for limits. The allocations in `ignored_state`
 * are not counted. */
static void shrink_until_fit(ReferenceScheduler *scheduler, const ReferenceAllocation *allocation,
                             AllocationState ignored_state)
{
    const JobAllocation *base = &allocation->base;
    FOR_EACH (other_allocation, scheduler->allocations)
        (*other_allocation)->is_excluded =
            *other_allocation == allocation || (*other_allocation)->base.state == ignored_state;
    for (int32_t i = scheduler->elastic_jobs.count - 1; i >= 0; i--) {
        ReferenceAllocation *job = scheduler->elastic_jobs.data[i];
        FOR_EACH (node_allocation, base->nodes)
            while (job->base.zone == base->zone &&
                   allocation_count_gpus_on_node(&job->extra_nodes, node_allocation->node) &&
                   !fits_on_node(scheduler, base->zone, node_allocation))
                apply_step(scheduler, job, node_allocation->node, -1);
    }
    ReferenceLimits limits = reference_list_limits(scheduler, base->job);
    for (int32_t i = scheduler->elastic_jobs.count - 1; i >= 0; i--) {
        ReferenceAllocation *job = scheduler->elastic_jobs.data[i];
        for (const ReferenceLimit *limit = limits.items; limit->rule != RULE_NONE; limit++)
            for (int32_t node;
                 (node = find_last_covered_node(scheduler, job, *limit)) != NONE &&
                 applies_to_extra_gpus(*limit) &&
                 reference_limit_applies(scheduler, *limit, job->base.job) &&
                 !reference_limit_admits(scheduler, *limit, base->job, base->gpus, BEFORE_ANY_END);)
                apply_step(scheduler, job, node, -1);
    }
    FOR_EACH (other_allocation, scheduler->allocations)
        (*other_allocation)->is_excluded = *other_allocation == allocation;
}

void reference_shrink_jobs(ReferenceScheduler *scheduler, const ReferenceAllocation *allocation,
                           bool starts_now)
{
    scheduler->counts_extra_gpus = true;
    shrink_until_fit(scheduler, allocation, ALLOCATION_TERMINATING);
    if (starts_now)
        shrink_until_fit(scheduler, allocation, ALLOCATION_NOMINATED);
    scheduler->counts_extra_gpus = false;
    for (int32_t i = scheduler->elastic_jobs.count - 1; i >= 0; i--)
        commit_size(scheduler, scheduler->elastic_jobs.data[i]);
}

/* Growing */

/* Prefers the first node that `job` already uses, and then the best fit. Returns NONE if the job
 * cannot grow. */
static int32_t select_growth_node(const ReferenceScheduler *scheduler,
                                  const ReferenceAllocation *job)
{
    const JobAllocation *base = &job->base;
    PlacementRequest step = get_resize_step(scheduler, job);
    if (base->gpus + allocation_count_gpus(&job->extra_nodes) + step.gpus >
        reference_get_job(scheduler, base->job)->gpus)
        return NONE;
    ReferenceLimits limits = reference_list_limits(scheduler, base->job);
    for (const ReferenceLimit *limit = limits.items; limit->rule != RULE_NONE; limit++)
        if (applies_to_extra_gpus(*limit) &&
            !reference_limit_admits(scheduler, *limit, base->job, step.gpus, BEFORE_ANY_END))
            return NONE;
    Capacity free_capacity = reference_get_current_capacity(scheduler, base->zone);
    int32_t best_node = NONE, min_cost = INT32_MAX;
    for (int32_t node = 0; node < free_capacity.node_count; node++) {
        bool is_used = allocation_count_gpus_on_node(&base->nodes, node) ||
                       allocation_count_gpus_on_node(&job->extra_nodes, node);
        bool satisfies_locality =
            step.locality_level == NONE ||
            capacity_get_switch(&free_capacity, node, step.locality_level) ==
                capacity_get_switch(&free_capacity, base->nodes.data[0].node, step.locality_level);
        int32_t cost = is_used ? 0 : free_capacity.free_resources[node].gpus;
        if (satisfies_locality && (step.may_share_nodes || !is_used) &&
            resources_cover(free_capacity.free_resources[node], step.chunk) && cost < min_cost) {
            best_node = node;
            min_cost = cost;
        }
    }
    capacity_clear(&free_capacity);
    return best_node;
}

static double get_work_rate(const ReferenceScheduler *scheduler, const ReferenceAllocation *job)
{
    Allocation nodes = reference_get_cluster_nodes(scheduler, job);
    double rate = engine_get_work_rate(scheduler->engine, job->base.job, &nodes);
    ARRAY_FREE(nodes);
    return rate;
}

/* Applies the next step only if that step or a later step makes `job` faster than `best_rate`.
 * Returns whether the step was applied. */
static bool try_grow_job(ReferenceScheduler *scheduler, ReferenceAllocation *job, double best_rate)
{
    int32_t node = select_growth_node(scheduler, job);
    if (node == NONE)
        return false;
    apply_step(scheduler, job, node, 1);
    double rate = get_work_rate(scheduler, job);
    if (try_grow_job(scheduler, job, MAX(rate, best_rate)) || rate > best_rate)
        return true;
    apply_step(scheduler, job, node, -1);
    return false;
}

Millis reference_grow_jobs(ReferenceScheduler *scheduler)
{
    Millis now = engine_get_time(scheduler->engine), next_time = NEVER;
    scheduler->counts_extra_gpus = true;
    FOR_EACH (job, scheduler->elastic_jobs) {
        if ((*job)->cooldown_end_time <= now) {
            try_grow_job(scheduler, *job, get_work_rate(scheduler, *job));
            commit_size(scheduler, *job);
        }
    }
    FOR_EACH (allocation_entry, scheduler->elastic_jobs) {
        const ReferenceAllocation *job = *allocation_entry;
        Capacity free_capacity = reference_get_current_capacity(scheduler, job->base.zone);
        int32_t max_gpus = reference_get_job(scheduler, job->base.job)->gpus;
        if (free_capacity.free_gpus && job->cooldown_end_time > now &&
            job->base.gpus + job->committed_extra_gpus < max_gpus)
            next_time = MIN(next_time, job->cooldown_end_time);
        capacity_clear(&free_capacity);
    }
    scheduler->counts_extra_gpus = false;
    return next_time;
}

void reference_freeze_size(ReferenceScheduler *scheduler, ReferenceAllocation *allocation)
{
    FOR_EACH (node_allocation, allocation->extra_nodes)
        allocation_add(&allocation->base.nodes, *node_allocation);
    allocation->base.gpus = allocation_count_gpus(&allocation->base.nodes);
    ARRAY_FREE(allocation->extra_nodes);
    for (int32_t i = 0; i < scheduler->elastic_jobs.count; i++)
        if (scheduler->elastic_jobs.data[i] == allocation)
            ARRAY_REMOVE(scheduler->elastic_jobs, i);
}
