/* The part of a gang preset's settings that does not depend on the preset. */
#pragma once

#include "policies/diagnostics/policy_capabilities.h"

/* The allocations that an action may evict. As in Volcano and KAI, "evict" covers both reclaiming
 * from another queue and preempting within a queue. */
typedef enum {
    EVICT_NOTHING,
    EVICT_ELASTIC_PODS, /* only the pods above a job's minimum size */
    EVICT_GANGS,        /* elastic pods and entire jobs */
} EvictionScope;

typedef struct {
    EvictionScope reclaim_scope, preempt_scope;
    Millis notice;                        /* the default, if a victim specifies no notice */
    int64_t min_non_preemptible_priority; /* or INT64_MAX */
    bool has_flat_queues;                 /* leaf teams are siblings, and parents have no queue */

    /* Used only by the diagnostics. */
    QuotaEnforcement quota_enforcement;
    bool lends_quota, reserves_floors;
} GangConfig;

/* A team's entry in the `queues` setting. */
typedef struct {
    int32_t priority;
    bool is_reclaimable;
    Millis reclaim_min_runtime, preempt_min_runtime;
} GangQueueConfig;
