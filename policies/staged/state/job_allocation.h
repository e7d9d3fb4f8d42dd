/* A scheduler's record of the resources allocated to one job. */
#pragma once

#include "policies/common/job_signature.h"
#include "sim/model/placement_request.h"

/* Which guarantee covers a job's GPUs. A lower value takes precedence. */
typedef enum {
    WITHIN_FLOOR,
    WITHIN_QUOTA,
    WITHIN_PARENT_QUOTA, /* exceeds its team's quota, but not that of an ancestor */
    BORROWING
} QuotaTier;

constexpr int QUOTA_TIER_COUNT = BORROWING + 1;

typedef enum { COVERAGE_QUOTA, COVERAGE_FLOOR, COVERAGE_TYPE_COUNT } CoverageType;

typedef enum {
    ALLOCATION_NOMINATED, /* reserved for a pending job whose victims are still terminating */
    ALLOCATION_RUNNING,
    ALLOCATION_TERMINATING,
} AllocationState;

typedef struct {
    JobId job; /* NONE if the allocation belongs to no job */
    int32_t team, priority, gpus;
    int32_t down_gpus; /* on nodes that are out of service; see limit_counter_get_allocation_gpus */
    bool is_preemptible;
    /* For a nomination. Both are initialised from the AdmissionResult of the job. */
    bool claims_floor, ignores_lending_limits;
    bool is_covered[COVERAGE_TYPE_COUNT]; /* by the quota and the floor of `team` itself */
    AllocationState state;
    QuotaTier tier;
    QuotaTier team_tier; /* ignoring the limits of ancestors and of the job class */
    int32_t zone;
    int32_t terminating_index; /* in the scheduler's list of terminating allocations */
    int64_t serial;            /* increases in order of creation */
    Millis end_time;           /* expected */
    Allocation nodes;          /* with zone-local node indices */
    Millis nomination_time;    /* at which it was created */
    Millis termination_time;   /* at which it began to terminate */
    Millis protected_until;    /* the end of its protected run time, or 0 */
    int64_t victim_search_id;  /* of the last node-by-node search that selected it as a victim */
    const JobSignature *signature;
    struct EquivalenceClass *pending_class; /* in which the job was pending */
} JobAllocation;

/* Accepts nullptr. */
void job_allocation_free(JobAllocation *allocation);

typedef ARRAY(JobAllocation *) JobAllocations;

/* Removes `allocation`, which must be in `allocations`, and preserves the order of the others. */
void job_allocations_remove(JobAllocations *allocations, const JobAllocation *allocation);
