/* The free resources of the nodes and the usage of the limits, each in two views. The future view
 * applies once all releasing jobs have ended and all pipelined jobs have started. A job is
 * pipelined if it fits only that view, and starts if it also fits the current view. */
#pragma once

#include "policies/gang/gang_allocation.h"

/* A sum of Resources over many nodes. */
typedef struct {
    int64_t gpus, millicpus, memory_mib;
} ResourceTotals;

static inline void resource_totals_add(ResourceTotals *totals, Resources delta, int64_t factor)
{
    totals->gpus += factor * delta.gpus;
    totals->millicpus += factor * delta.millicpus;
    totals->memory_mib += factor * delta.memory_mib;
}

static inline ResourceTotals resource_totals_subtract(ResourceTotals a, ResourceTotals b)
{
    return (ResourceTotals){a.gpus - b.gpus, a.millicpus - b.millicpus,
                            a.memory_mib - b.memory_mib};
}

static inline bool resource_totals_has_deficit(ResourceTotals totals)
{
    return totals.gpus < 0 || totals.millicpus < 0 || totals.memory_mib < 0;
}

typedef struct {
    NodePool future_idle;
    ResourceTotals *future_idle_totals; /* by zone, over the nodes that are in service */
    NodePool idle;                      /* free both now and in the future */
    LimitTracker future_usage, current_usage;
    Resources *net_releasing; /* by node: releasing minus pipelined resources */
    int64_t release_count;    /* incremented whenever `future_idle` may increase on a node */
} GangResources;

void gang_resources_init(GangResources *resources, const Scenario *scenario,
                         const ActiveLimits *limits);
void gang_resources_clear(GangResources *resources);

void gang_resources_set_node_up(GangResources *resources, int32_t node, bool is_up);
/* Adds `allocation` to the views that correspond to its status if `sign` is 1, and removes it from
 * them if `sign` is -1. */
void gang_resources_charge(GangResources *resources, const GangAllocation *allocation,
                           int32_t sign);

/* Charges `allocation` to the future limit usage only, or releases it if `sign` is -1. */
static inline void gang_resources_charge_limits(GangResources *resources,
                                                const GangAllocation *allocation, int32_t sign)
{
    limit_tracker_charge(&resources->future_usage, allocation->pending_class->key.charge,
                         (int64_t)sign * allocation->gpus);
}

/* Returns whether the future limit usage admits one more job of `pending_class`. */
static inline bool gang_resources_admit_class(const GangResources *resources,
                                              const EquivalenceClass *pending_class)
{
    return limit_tracker_admits(&resources->future_usage, pending_class->key.charge,
                                get_class_min_gpus(pending_class));
}
