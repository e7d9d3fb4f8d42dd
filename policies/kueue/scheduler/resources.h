/* Sets and quantities of resources, which all components of the Kueue scheduler use. */
#pragma once

#include "policies/kueue/config.h"

/* Quotas are clamped to this value, so that no sum of quotas overflows. */
constexpr int64_t MAX_QUOTA = INT64_C(1) << 56;
/* Exceeds every quota. Represents an absent limit, or a request that can never fit. */
constexpr int64_t INFINITE_QUANTITY = 4 * MAX_QUOTA;

/* A bit mask indexed by KueueResource. */
typedef unsigned ResourceSet;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define FOR_EACH_RESOURCE(resource, set)                                                           \
    for (unsigned resource##_remaining = (set), resource;                                          \
         resource##_remaining && (resource = __builtin_ctz(resource##_remaining), true);           \
         resource##_remaining &= resource##_remaining - 1)
// NOLINTEND(bugprone-macro-parentheses)

static inline bool resource_set_has_multiple(ResourceSet set)
{
    return set & (set - 1);
}

/* The quota that a workload requests or uses. A flavor resource is a pair of a ResourceFlavor and
 * a resource, identified by its index in the CohortTree. */
typedef struct {
    ResourceSet resources; /* the valid indices of both arrays */
    int32_t flavor_resources[KUEUE_RESOURCE_COUNT];
    int64_t amounts[KUEUE_RESOURCE_COUNT];
} FlavorResourceQuantities;

/* A bound on a set of workloads: the minimum request for each resource and the maximum priority.
 * If a workload with these values cannot be admitted, no workload of the set can. */
typedef struct {
    int64_t amounts[KUEUE_RESOURCE_COUNT];
    int32_t priority;
} MinRequests;

static inline void min_requests_merge(MinRequests *bound, const MinRequests *requests)
{
    for (int resource = 0; resource < KUEUE_RESOURCE_COUNT; resource++)
        bound->amounts[resource] = MIN(bound->amounts[resource], requests->amounts[resource]);
    bound->priority = MAX(bound->priority, requests->priority);
}
