#include "policies/staged/jobs/elastic_scaler.h"

typedef struct {
    JobAllocation *base;
    PlacementRequest step; /* the unit of resizing */
    Allocation extra_nodes;
    int32_t extra_gpus, max_extra_gpus;
    int32_t committed_extra_gpus; /* as of the last engine_resize_job */
    Millis cooldown_end_time;
} ScalableJob;

struct ElasticScaler {
    const Scenario *scenario;
    Engine *engine;
    const StagedClock *clock;
    const ZoneTable *zone_table;
    const AllocationTable *allocation_table;
    JobScorer *scorer;
    ARRAY(ScalableJob) jobs;  /* in order of start */
    Allocation cluster_nodes; /* scratch */
};

ElasticScaler *elastic_scaler_new(const Scenario *scenario, Engine *engine,
                                  const StagedClock *clock, const ZoneTable *zone_table,
                                  const AllocationTable *allocation_table, JobScorer *scorer)
{
    ElasticScaler *self = g_new(ElasticScaler, 1);
    *self = (ElasticScaler){.scenario = scenario,
                            .engine = engine,
                            .clock = clock,
                            .zone_table = zone_table,
                            .allocation_table = allocation_table,
                            .scorer = scorer};
    return self;
}

void elastic_scaler_free(ElasticScaler *self)
{
    FOR_EACH (job, self->jobs)
        ARRAY_FREE(job->extra_nodes);
    ARRAY_FREE(self->jobs);
    ARRAY_FREE(self->cluster_nodes);
    g_free(self);
}

/* The set of elastic jobs */

void elastic_scaler_on_job_started(ElasticScaler *self, JobAllocation *allocation)
{
    int32_t max_gpus = allocation->pending_class->key.request.shape.gpus;
    if (max_gpus <= allocation->gpus)
        return;
    const Job *spec = &self->scenario->trace.jobs.data[allocation->job];
    ScalableJob job = {.base = allocation,
                       .step = placement_get_resize_step(self->scenario, spec, allocation->zone),
                       .max_extra_gpus = spec->gpus - allocation->gpus,
                       .cooldown_end_time = self->clock->now};
    ARRAY_PUSH(self->jobs, job);
}

/* Returns nullptr if the job of `allocation` is not elastic, or is terminating. */
static ScalableJob *find_job(const ElasticScaler *self, const JobAllocation *allocation)
{
    FOR_EACH (job, self->jobs)
        if (job->base == allocation)
            return job;
    return nullptr;
}

static void remove_job(ElasticScaler *self, ScalableJob *job)
{
    ARRAY_FREE(job->extra_nodes);
    int32_t index = (int32_t)(job - self->jobs.data);
    ARRAY_REMOVE(self->jobs, index);
}

void elastic_scaler_on_job_terminating(ElasticScaler *self, JobAllocation *allocation)
{
    ScalableJob *job = find_job(self, allocation);
    if (!job)
        return;
    StagedZone *zone = &self->zone_table->zones[allocation->zone];
    zone_update_idle_gpus(zone, allocation, -1);
    FOR_EACH (node_allocation, job->extra_nodes)
        allocation_add(&allocation->nodes, *node_allocation);
    allocation->gpus += job->extra_gpus;
    allocation->down_gpus = zone_count_down_gpus(zone, &allocation->nodes);
    zone_update_idle_gpus(zone, allocation, 1);
    remove_job(self, job);
}

void elastic_scaler_on_job_released(ElasticScaler *self, const JobAllocation *allocation)
{
    ScalableJob *job = find_job(self, allocation);
    if (!job)
        return;
    job_scorer_charge_usage(self->scorer, allocation, -job->extra_gpus);
    remove_job(self, job);
}

bool elastic_scaler_has_jobs(const ElasticScaler *self)
{
    return self->jobs.count > 0;
}

/* Extra GPUs */

static Capacity *get_zone_capacity(const ElasticScaler *self, const JobAllocation *allocation)
{
    return self->zone_table->zones[allocation->zone].free_capacity;
}

/* Extra GPUs can be reclaimed at any time, so only the counters of reclaimable GPUs count them. */
static void charge_counters(const ElasticScaler *self, const ScalableJob *job,
                            const Allocation *nodes, int32_t sign)
{
    JobAllocation extra_allocation = {
        .gpus = allocation_count_gpus(nodes),
        .down_gpus = zone_count_down_gpus(&self->zone_table->zones[job->base->zone], nodes)};
    FOR_EACH (counter, get_allocation_class(job->base)->counters)
        if ((*counter)->is_reclaimable)
            limit_counter_charge(
                *counter, job->base->signature,
                sign * limit_counter_get_allocation_gpus(*counter, &extra_allocation));
}

void elastic_scaler_subtract_extra_gpus(const ElasticScaler *self, int32_t zone, Capacity *capacity,
                                        int32_t sign)
{
    FOR_EACH (job, self->jobs)
        if (job->base->zone == zone)
            capacity_add(capacity, &job->extra_nodes, -sign);
}

/* Charges all extra GPUs to the zones and counters if `sign` is 1; reverts that if it is -1. */
static void charge_extra_gpus(ElasticScaler *self, int32_t sign)
{
    FOR_EACH (job, self->jobs) {
        capacity_add(get_zone_capacity(self, job->base), &job->extra_nodes, -sign);
        charge_counters(self, job, &job->extra_nodes, sign);
    }
}

/* Adds one step on `node` if `sign` is 1, or removes one if it is -1. The extra GPUs of all jobs
 * must be charged. */
static void apply_step(ElasticScaler *self, ScalableJob *job, int32_t node, int32_t sign)
{
    Resources change = resources_add((Resources){}, job->step.chunk, sign);
    Capacity *free_capacity = get_zone_capacity(self, job->base);
    capacity_set(free_capacity, node,
                 resources_add(free_capacity->free_resources[node], change, -1));
    charge_counters(self, job,
                    &(Allocation){.data = &(NodeAllocation){node, job->step.chunk}, .count = 1},
                    sign);
    allocation_add(&job->extra_nodes, (NodeAllocation){node, change});
    job->extra_gpus += change.gpus;
}

/* Returns all nodes of `job`, with cluster indices. The result is valid until the next call. */
static const Allocation *get_cluster_nodes(ElasticScaler *self, const ScalableJob *job)
{
    const NodePool *pool = &self->zone_table->pool;
    int32_t zone = job->base->zone;
    node_pool_map_to_cluster(pool, zone, &job->base->nodes, &self->cluster_nodes);
    FOR_EACH (node_allocation, job->extra_nodes) {
        int32_t node = node_pool_get_cluster_index(pool, zone, node_allocation->node);
        allocation_add(&self->cluster_nodes, (NodeAllocation){node, node_allocation->resources});
    }
    return &self->cluster_nodes;
}

static void commit_size(ElasticScaler *self, ScalableJob *job)
{
    if (job->extra_gpus == job->committed_extra_gpus)
        return;
    engine_resize_job(self->engine, job->base->job, get_cluster_nodes(self, job));
    job_scorer_charge_usage(self->scorer, job->base, job->extra_gpus - job->committed_extra_gpus);
    job->committed_extra_gpus = job->extra_gpus;
    job->cooldown_end_time = self->clock->now + self->scenario->elastic.cooldown;
}

/* Shrinking */

static bool is_counted_by(const ScalableJob *job, const LimitCounter *counter)
{
    FOR_EACH (counter_entry, get_allocation_class(job->base)->counters)
        if (*counter_entry == counter)
            return true;
    return false;
}

/* Returns the last node on which `counter` counts extra GPUs of `job`, or NONE. */
static int32_t find_counted_node(const ElasticScaler *self, const ScalableJob *job,
                                 const LimitCounter *counter)
{
    if (!counter->is_reclaimable || !is_counted_by(job, counter))
        return NONE;
    for (int32_t i = job->extra_nodes.count - 1; i >= 0; i--) {
        int32_t node = job->extra_nodes.data[i].node;
        if (!counter->reserves ||
            !zone_is_node_down(&self->zone_table->zones[job->base->zone], node))
            return node;
    }
    return NONE;
}

/* Shrinks the newest jobs first, until `allocation` would fit and be admitted without
 * `ignored_allocations`. */
static void shrink_until_fit(ElasticScaler *self, const JobAllocation *allocation,
                             const JobAllocations *ignored_allocations)
{
    const Capacity *free_capacity = get_zone_capacity(self, allocation);
    FOR_EACH (other_allocation, *ignored_allocations)
        charge_allocation(self->zone_table, *other_allocation, -1);
    for (int32_t i = self->jobs.count - 1; i >= 0; i--) {
        ScalableJob *job = &self->jobs.data[i];
        FOR_EACH (node_allocation, allocation->nodes)
            while (job->base->zone == allocation->zone &&
                   allocation_count_gpus_on_node(&job->extra_nodes, node_allocation->node) &&
                   !resources_cover(free_capacity->free_resources[node_allocation->node],
                                    node_allocation->resources))
                apply_step(self, job, node_allocation->node, -1);
    }
    for (int32_t i = self->jobs.count - 1; i >= 0; i--) {
        ScalableJob *job = &self->jobs.data[i];
        FOR_EACH (counter, get_allocation_class(allocation)->counters)
            for (int32_t node;
                 !limit_counter_admits(*counter, allocation->signature, allocation->gpus) &&
                 (node = find_counted_node(self, job, *counter)) != NONE;)
                apply_step(self, job, node, -1);
    }
    FOR_EACH (other_allocation, *ignored_allocations)
        charge_allocation(self->zone_table, *other_allocation, 1);
}

void elastic_scaler_shrink_jobs(ElasticScaler *self, const JobAllocation *allocation,
                                bool starts_now)
{
    if (!self->jobs.count)
        return;
    /* Nominated allocations overlap terminating ones, so counting both would shrink too much. */
    charge_extra_gpus(self, 1);
    shrink_until_fit(self, allocation, &self->allocation_table->terminating_allocations);
    if (starts_now)
        shrink_until_fit(self, allocation, &self->allocation_table->nominated_allocations);
    for (int32_t i = self->jobs.count - 1; i >= 0; i--)
        commit_size(self, &self->jobs.data[i]);
    charge_extra_gpus(self, -1);
}

/* Growing */

/* Prefers a node that `job` already uses, and then the best fit. Returns NONE if no node fits. */
static int32_t select_growth_node(const ElasticScaler *self, const ScalableJob *job)
{
    const Allocation *base_nodes = &job->base->nodes;
    const Capacity *free_capacity = get_zone_capacity(self, job->base);
    TopologyDomain domain = WHOLE_ZONE;
    if (job->step.locality_level != NONE) {
        domain.level = job->step.locality_level;
        domain.switch_index =
            capacity_get_switch(free_capacity, base_nodes->data[0].node, domain.level);
    }
    int32_t best_node = NONE;
    for (int32_t node = 0; node < free_capacity->node_count; node++) {
        if (!resources_cover(free_capacity->free_resources[node], job->step.chunk) ||
            !capacity_is_in_domain(free_capacity, node, domain))
            continue;
        bool is_used = allocation_count_gpus_on_node(base_nodes, node) ||
                       allocation_count_gpus_on_node(&job->extra_nodes, node);
        if (is_used && job->step.may_share_nodes)
            return node;
        if (!is_used && (best_node == NONE || free_capacity->free_resources[node].gpus <
                                                  free_capacity->free_resources[best_node].gpus))
            best_node = node;
    }
    return best_node;
}

static bool limits_allow_step(const ScalableJob *job)
{
    FOR_EACH (counter, get_allocation_class(job->base)->counters)
        if (((*counter)->is_reclaimable || (*counter)->is_boolean) &&
            !limit_counter_admits(*counter, job->base->signature, job->step.gpus))
            return false;
    return job->extra_gpus + job->step.gpus <= job->max_extra_gpus;
}

static double get_work_rate(ElasticScaler *self, const ScalableJob *job)
{
    return engine_get_work_rate(self->engine, job->base->job, get_cluster_nodes(self, job));
}

/* A few GPUs on an additional node can slow a job down, so it grows to its fastest size. */
static void grow_job(ElasticScaler *self, ScalableJob *job)
{
    double best_rate = get_work_rate(self, job);
    int32_t best_step_count = 0;
    IndexArray step_nodes = {};
    for (int32_t node; limits_allow_step(job) && (node = select_growth_node(self, job)) != NONE;) {
        apply_step(self, job, node, 1);
        ARRAY_PUSH(step_nodes, node);
        double rate = get_work_rate(self, job);
        if (rate > best_rate) {
            best_rate = rate;
            best_step_count = step_nodes.count;
        }
    }
    while (step_nodes.count > best_step_count)
        apply_step(self, job, step_nodes.data[--step_nodes.count], -1);
    ARRAY_FREE(step_nodes);
    commit_size(self, job);
}

static bool might_grow(const ElasticScaler *self, const ScalableJob *job)
{
    return job->extra_gpus < job->max_extra_gpus && get_zone_capacity(self, job->base)->free_gpus;
}

Millis elastic_scaler_grow_jobs(ElasticScaler *self)
{
    Millis now = self->clock->now, next_time = NEVER;
    charge_extra_gpus(self, 1);
    FOR_EACH (job, self->jobs)
        if (might_grow(self, job) && job->cooldown_end_time <= now)
            grow_job(self, job);
    FOR_EACH (job, self->jobs)
        if (might_grow(self, job) && job->cooldown_end_time > now)
            next_time = MIN(next_time, job->cooldown_end_time);
    charge_extra_gpus(self, -1);
    return next_time;
}
