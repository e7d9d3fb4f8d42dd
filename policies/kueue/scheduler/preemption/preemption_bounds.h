/* Upper bounds on the quota that preemption in other ClusterQueues can free. The bounds prove,
 * without a search, that most requests have no targets. Kueue has no counterpart: the bounds only
 * skip searches that would fail. */
#pragma once

#include "policies/kueue/scheduler/cache/scheduler_cache.h"

/* A request for one flavor resource, propagated from the preemptor's ClusterQueue towards the root.
 * The fields describe the last node that it has been propagated through. */
typedef struct {
    int64_t min_usage_delta; /* a lower bound on the increase in the usage of that node's parent */
    int64_t max_local_available; /* an upper bound on the unused local quota up to that node */
    double min_share; /* a lower bound on that node's share; 0 if shares protect no workload */
    KueueResource resource;
    int32_t flavor_resource, priority;
    KueuePreemptionPolicy policy; /* towards the workloads under that node's siblings */
    bool is_share_exact;          /* `min_share` is the actual share throughout the search */
    bool compares_shares;
    bool exceeds_borrowing_limit;
} ReclaimRequest;

typedef struct PreemptionBounds PreemptionBounds;

PreemptionBounds *preemption_bounds_new(const KueueFairSharing *fair_sharing,
                                        const SchedulerCache *cache);
void preemption_bounds_free(PreemptionBounds *bounds);

/* `net_requests` excludes the usage that can be preempted within `queue`. The resulting `request`
 * is valid until the usage of `queue` changes. */
void preemption_bounds_init_request(const PreemptionBounds *bounds, const ClusterQueue *queue,
                                    const MinRequests *net_requests, KueueResource resource,
                                    int32_t flavor_resource, ReclaimRequest *request);
/* False if no preemption in other ClusterQueues can make `request` fit. */
bool preemption_bounds_may_satisfy_request(const PreemptionBounds *bounds,
                                           const ClusterQueue *queue,
                                           const ReclaimRequest *request);
