/* The log of a run. The analysis reads only the Record and the Scenario. */
#pragma once

#include "sim/model/scenario.h"

/* Result files store the values of the enumerations in this file: only append to them. */

typedef enum : uint8_t {
    JOB_COMPLETED,
    JOB_TIMEOUT,
    JOB_CANCELLED,
    JOB_NEVER_STARTED,
    JOB_UNFINISHED,
    JOB_STATE_COUNT
} JobState;

/* How an attempt ended. */
typedef enum : uint8_t {
    OUTCOME_COMPLETED,
    OUTCOME_PREEMPTED, /* by the policy, and requeued */
    OUTCOME_NODE_FAILED,
    OUTCOME_TIMEOUT,
    OUTCOME_CANCELLED,  /* by the policy, and not requeued */
    OUTCOME_DRAINED,    /* by an `evict` event */
    OUTCOME_UNFINISHED, /* still running when the run stopped */
    OUTCOME_RESIZED,    /* the elastic job continues immediately in its next attempt */
    OUTCOME_WITHDRAWN,  /* cancelled by the user */
    OUTCOME_COUNT
} Outcome;

/* Why a job is unschedulable. */
typedef enum : uint8_t {
    OBSTACLE_NONE,
    OBSTACLE_NODES,   /* the job does not fit its team's nodes, even if all are empty */
    OBSTACLE_CEILING, /* the job exceeds a ceiling */
    OBSTACLE_QUOTA,   /* the job exceeds the maximum that the policy can allocate to its team */
    OBSTACLE_COUNT
} Obstacle;

typedef enum {
    STOP_DRAINED,  /* no job can start or finish */
    STOP_UNTIL,    /* Scenario.until or MAX_SIM_TIME was reached */
    STOP_LIVELOCK, /* jobs start and are preempted repeatedly, and none makes progress */
    STOP_DEADLOCK, /* jobs hold partial allocations, and each waits for the others' resources */
    STOP_REASON_COUNT
} StopReason;

typedef struct {
    Millis end; /* UNSET if the job is unfinished, or was still pending when the run stopped */
    JobState state;
    /* OBSTACLE_NODES and OBSTACLE_CEILING apply under every policy, so a job with either is never
     * counted as pending. */
    Obstacle obstacle;
    bool has_policy_cause;
    int32_t policy_cause; /* if `has_policy_cause`: an index in Record.obstacle_causes */
} JobResult;

/* One interval in which a job held GPUs. It has three phases:
 *   - from `start` to `work_start`, the job restores its checkpoint;
 *   - until attempt_get_work_end(), the job makes progress;
 *   - until `end`, the job writes a checkpoint, or is idle for the remainder of its notice period.
 */
typedef struct {
    Millis start, work_start, end;
    /* The time of the preemption signal, or UNSET. Equal to `end` without a notice period. */
    Millis notice_time;
    Millis work;                  /* progress in this attempt, in the units of Job.duration */
    Millis retained_work;         /* the initial part of `work` that was not lost */
    Millis checkpoint_stall_time; /* part of the work phase spent on periodic checkpoints */
    Millis slowdown_time;         /* part of the work phase lost to suboptimal placement */
    JobId job;
    JobId preemptor; /* or NONE */
    int32_t gpus;
    Outcome outcome;
    bool wrote_checkpoint;  /* completed a checkpoint within the notice period */
    bool ran_during_notice; /* continued working until `end` */
} Attempt;

/* The policy's annotations of an attempt. */
typedef struct {
    int32_t flavor; /* the resource flavor used: index in Record.flavors, or NONE */
    int32_t cause;  /* the reason for preemption: index in Record.causes, or NONE */
} AttemptLabels;

#define NO_ATTEMPT_LABELS ((AttemptLabels){NONE, NONE})

/* The GPUs that one attempt held on one node. */
typedef struct {
    int32_t attempt, node, gpus;
} Placement;

/* Unallocated GPUs by cause, from `time` until the next step. All counts are 0 before the first
 * step. Any other unallocated GPUs are idle for lack of demand. */
typedef struct {
    Millis time;
    int32_t down_gpus;       /* on nodes that have joined the cluster and are out of service */
    int32_t held_gpus;       /* reserved for a pending job, or too few to start that job */
    int32_t fragmented_gpus; /* requested, but no pending job has a valid placement */
    int32_t quota_gpus;      /* requested only by jobs that a limit blocks */
} IdleStep;

typedef struct {
    Millis start, end; /* `end` is UNSET if the node was still down when the run stopped */
    int32_t node;
    OutageKind kind;
} Outage;

/* An interval in which a pending job held quota, or a partial allocation, without running. The GPUs
 * count as idle. */
typedef struct {
    Millis start, end;
    JobId job;
    int32_t gpus;
} Standby;

/* Why a job is pending. */
typedef enum : uint8_t {
    REASON_QUOTA,
    REASON_CEILING,
    REASON_BUDGET,
    REASON_WINDOW,
    REASON_FLOORS,        /* the free GPUs are reserved for other floors, or may not be lent */
    REASON_ORDER,         /* the job fits, but may not overtake a blocked job */
    REASON_RESERVED,      /* the job fits, but would delay a reservation */
    REASON_CAPACITY,      /* too few GPUs are free */
    REASON_FRAGMENTATION, /* enough GPUs are free, but there is no valid placement */
    REASON_PREEMPTION,    /* the job's victims are terminating */
    REASON_HELD,          /* a dependency or a requeue delay blocks the job */
    REASON_COUNT
} WaitReason;

/* The traced job was pending for `reason`, from this event until its next event or start. */
typedef struct {
    Millis start;
    WaitReason reason;
    /* The first pending job that competes for the same nodes, if it ranks higher; or NONE. */
    JobId blocking_job;
    char *detail; /* the policy's explanation, such as the limit or the two jobs' scores */
    /* The modelled scheduler's own name for the reason, such as Slurm's MaxGRESPerAccount: a static
     * string, or nullptr. */
    const char *cause;
} WaitEvent;

/* A conflict between a job's entitlement to its floor or quota and another rule. */
typedef enum : uint8_t {
    CONFLICT_CEILING,         /* a ceiling overrode a floor */
    CONFLICT_BUDGET,          /* a hard budget overrode a floor */
    CONFLICT_WINDOW,          /* a closed time window overrode a floor */
    CONFLICT_NON_PREEMPTIBLE, /* the other job is not preemptible, at least by this job's class */
    CONFLICT_PROTECTED,       /* the other job is within its protected run time */
    CONFLICT_CASCADE,         /* the required preemptions exceed a preemption limit */
    CONFLICT_FLOORS,          /* the other job is covered by another floor */
    CONFLICT_RESERVATION, /* the other job, covered by its floor, overtook this job's reservation */
    CONFLICT_STARVATION_GUARD, /* this job yields to a guarded job of its own team */
    CONFLICT_KIND_COUNT
} ConflictKind;

typedef struct {
    Millis time;
    JobId job;          /* the job that was blocked */
    JobId blocking_job; /* the job that took precedence, or NONE */
    ConflictKind kind;
} Conflict;

/* For a policy with `warn_only`: a preemption in the same run with preemption enabled. */
typedef struct {
    Millis time;
    JobId job, preemptor;
    double lost_gpu_seconds;
    double checkpoint_gpu_seconds; /* the notice period plus the subsequent restore */
} DryRunPreemption;

typedef struct {
    JobResult *job_results;              /* by JobId */
    ARRAY(Attempt) attempts;             /* in start order */
    ARRAY(Placement) placements;         /* sorted by attempt */
    ARRAY(AttemptLabels) attempt_labels; /* by attempt, up to the last one that has labels */
    StringTable flavors, causes;
    StringTable obstacle_causes; /* see engine_record_obstacle_cause */
    ARRAY(IdleStep) idle_steps;  /* sorted by time; the last step has no end */
    ARRAY(Outage) outages;       /* sorted by start */
    ARRAY(Standby) standbys;     /* sorted by end */
    IndexArray stuck_jobs;       /* the jobs in a livelock or a deadlock, ascending */
    ARRAY(Conflict) conflicts;   /* sorted by time */
    ARRAY(DryRunPreemption) dry_run_preemptions; /* sorted by time */
    double (*team_waits)[REASON_COUNT]; /* by team and reason: seconds pending, up to `end` */
    ARRAY(WaitEvent) traced_waits;      /* of the one job that is traced for `explain` */
    Millis end; /* Scenario.until if that stopped the run, or else the last job state change */
    StopReason stop_reason;
} Record;

static inline Millis attempt_get_work_end(const Attempt *attempt)
{
    return attempt->notice_time != UNSET && !attempt->ran_during_notice ? attempt->notice_time
                                                                        : attempt->end;
}

/* Returns the time from the preemption signal to the end of `attempt`, or 0 without a signal. */
static inline Millis attempt_get_notice_duration(const Attempt *attempt)
{
    return attempt->notice_time != UNSET ? attempt->end - attempt->notice_time : 0;
}

static inline AttemptLabels record_get_attempt_labels(const Record *record, int64_t attempt_index)
{
    return attempt_index < record->attempt_labels.count ? record->attempt_labels.data[attempt_index]
                                                        : NO_ATTEMPT_LABELS;
}

/* Return nullptr if the label is not set. `attempt` must point into `record->attempts`. */
const char *attempt_get_flavor(const Record *record, const Attempt *attempt);
const char *attempt_get_cause(const Record *record, const Attempt *attempt);

/* Returns the GPU-milliseconds that `attempt` spent on work that was later lost. */
double attempt_get_lost_gpu_time(const Attempt *attempt);

void record_clear(Record *record);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Record, record_clear)
