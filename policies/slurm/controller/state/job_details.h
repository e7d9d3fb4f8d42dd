/* The values derived from a job's request in one partition. Jobs that differ only in their times
 * share one JobDetails. jobs/job_request_table.c builds the struct, which is then immutable. */
#pragma once

#include "policies/slurm/controller/state/node_resources.h"
#include "policies/slurm/slurm_config.h"
#include "sim/util/bitstring.h"

typedef struct AcctPolicyLimit AcctPolicyLimit;
typedef struct AvailNodeCache AvailNodeCache;
typedef struct UsedLimits UsedLimits;

/* Limits count jobs as one more TRES, whose minutes are wall time. */
constexpr int PSEUDO_TRES_JOBS = MAX_TRES;
constexpr int LIMIT_TRES_COUNT = MAX_TRES + 1;

/* The duration for which a job with no time limit is planned. */
constexpr Millis UNLIMITED_JOB_DURATION = 365 * DAY;

/* The columns of sprio. */
typedef enum {
    PRIORITY_FACTOR_AGE,
    PRIORITY_FACTOR_ASSOC,
    PRIORITY_FACTOR_FAIRSHARE,
    PRIORITY_FACTOR_JOB_SIZE,
    PRIORITY_FACTOR_PARTITION,
    PRIORITY_FACTOR_QOS,
    PRIORITY_FACTOR_TRES,
    PRIORITY_FACTOR_NICE,
    PRIORITY_FACTOR_COUNT
} PriorityFactor;

typedef struct {
    /* Node selection */
    AvailNodeCache *avail_nodes;
    /* `avail_nodes` with the preemptable jobs removed, or nullptr if the jobs cannot preempt. */
    AvailNodeCache *preempt_avail_nodes;
    const Bitstring *eligible_bitmap; /* the nodes that fit `node_request` when idle; interned */
    int32_t node_count;
    int32_t gpus; /* the total over all nodes */
    NodeRequest node_request;
    int32_t max_switches; /* --switches, or 0 for no limit */
    Millis max_switch_wait;
    int64_t cpus, memory_mib; /* the totals over all nodes */

    /* Identity */
    JobId sample_job; /* the first job with these details */
    int32_t team, association, qos, partition;
    int32_t user_id;     /* equal for associations with the same user name */
    int32_t reservation; /* the first entry of SlurmConfig.reservations with its name, or NONE */
    int32_t queue_index; /* assigned by job_queue_register_details */

    /* The weighted factors. The age and fair-share entries are 0, because both vary over time. */
    double priority_factors[PRIORITY_FACTOR_COUNT];

    /* Accounting */
    ARRAY(AcctPolicyLimit) limits;   /* the pre-select limits come first */
    ARRAY(UsedLimits *) used_limits; /* the counters to which the jobs are added */
    bool has_scenario_limits;        /* a ceiling, hard budget or window of the scenario applies */
    /* The job's QOS and its partition's, in order of precedence. The second may be NONE. */
    int32_t qos_order[2];
    int64_t tres_alloc[LIMIT_TRES_COUNT];
    double billable_tres, usage_factor;

    /* Admission. A job that is accepted although it has an `invalid_reason`, or a time limit above
     * `max_time_limit`, stays pending forever outside the queue. */
    Millis default_time_limit, max_time_limit;
    const char *invalid_reason, *time_limit_reason; /* squeue's Reason, or nullptr */
    bool is_rejected, rejects_excess_time_limit;
    Obstacle obstacle; /* why the jobs can never start, or OBSTACLE_NONE */
} JobDetails;

/* A job's details in each partition that it is submitted to. */
typedef struct {
    int32_t partition_count; /* 0 if the submission is rejected */
    const JobDetails *details[];
} SlurmJobRequest;

static inline const Job *slurm_get_job(const Scenario *scenario, JobId job)
{
    return &scenario->trace.jobs.data[job];
}

static inline const JobAttributes *slurm_get_job_attributes(const Scenario *scenario, JobId job)
{
    return trace_get_attributes(&scenario->trace, slurm_get_job(scenario, job));
}

static inline bool slurm_job_is_requeueable(const SlurmConfig *config, const Scenario *scenario,
                                            JobId job)
{
    const JobAttributes *attributes = slurm_get_job_attributes(scenario, job);
    return attributes->service != NONE ||
           (attributes->options.requeue == NONE ? config->job_requeue
                                                : attributes->options.requeue);
}

/* Returns --time rounded up to whole minutes, or NEVER if the job does not specify it. */
static inline Millis slurm_get_requested_time_limit(const Scenario *scenario, JobId job)
{
    const Job *trace_job = slurm_get_job(scenario, job);
    Millis time_limit = job_is_replica(scenario, trace_job) ? NEVER : trace_job->time_limit;
    return time_limit == NEVER ? NEVER : MAX((time_limit + MINUTE - 1) / MINUTE, 1) * MINUTE;
}

/* Returns the time limit of `job` in the partition of `details`, or NEVER. */
static inline Millis job_details_get_time_limit(const JobDetails *details, const Scenario *scenario,
                                                JobId job)
{
    Millis time_limit = slurm_get_requested_time_limit(scenario, job);
    return time_limit != NEVER ? time_limit : details->default_time_limit;
}

static inline bool job_details_is_queueable(const JobDetails *details, Millis time_limit)
{
    return !details->invalid_reason && !details->is_rejected &&
           time_limit <= details->max_time_limit;
}

static inline Millis get_planned_duration(Millis time_limit)
{
    return time_limit == NEVER ? UNLIMITED_JOB_DURATION : time_limit;
}
