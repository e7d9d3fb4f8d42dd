/* The free resources and the node reservations of each zone.
 *
 * A node that is down has an allocation of its whole size that never ends. No reservation relies
 * on its return, because a scheduler does not know when that will be. */
#pragma once

#include "policies/common/node_pool.h"
#include "policies/staged/staged_policy.h"

typedef struct {
    int32_t index;
    Capacity *free_capacity; /* less all allocations, even if nominated or terminating */
    const Capacity *in_service_capacity; /* as if there were no jobs */
    int64_t idle_gpus; /* in service, and not used by a running or terminating job */
    int32_t down_node_count;
    int64_t version; /* increases with every change that can affect a ZoneFit */

    const ReservationPlanner *planner; /* or nullptr */
    void *plan;                        /* the state of `planner` */

    /* The remaining fields are reset at the end of each round. */
    bool is_contended;         /* a job that can use the zone is blocked */
    bool is_closed;            /* and no job may overtake it */
    bool ignores_blocked_jobs; /* a further blocked job would get no reservation */
    JobId first_blocked_job;   /* valid if `is_contended` */
} StagedZone;

static inline bool zone_has_reservations(const StagedZone *zone)
{
    return zone->is_contended && zone->planner;
}

/* Whether the jobs that are blocked in `zone` still let a job of `tier` preempt there. */
static inline bool zone_allows_preemption(const StagedZone *zone, QuotaTier tier)
{
    if (!zone->is_contended || tier == WITHIN_FLOOR)
        return true;
    return tier != BORROWING && !zone->is_closed;
}

/* `node` is a zone-local index. */
static inline bool zone_is_node_down(const StagedZone *zone, int32_t node)
{
    return !zone->in_service_capacity->free_resources[node].gpus;
}

/* Returns the GPUs of `nodes` that are out of service. */
int32_t zone_count_down_gpus(const StagedZone *zone, const Allocation *nodes);

/* Occupies the nodes of `allocation` until its `end_time` if `sign` is 1; releases them if `sign`
 * is -1. */
void zone_apply_allocation(StagedZone *zone, JobAllocation *allocation, int32_t sign);
/* Subtracts `allocation` from `zone->idle_gpus` if `sign` is 1; adds it back if it is -1. */
void zone_update_idle_gpus(StagedZone *zone, const JobAllocation *allocation, int32_t sign);

typedef struct {
    StagedZone *zones;
    int32_t zone_count;
    NodePool pool;           /* owns each StagedZone.free_capacity */
    NodePool empty_pool;     /* owns each StagedZone.in_service_capacity */
    JobAllocation **outages; /* by node; nullptr until the node first goes down */
} ZoneTable;

ZoneTable *zone_table_new(const StagedPolicy *policy, const Cluster *cluster);
void zone_table_free(ZoneTable *self);

/* Returns the allocation that represents the outage of `node`, which is a cluster index. */
const JobAllocation *zone_table_set_node_up(ZoneTable *self, int32_t node, bool is_up);
