/* The callbacks that a scheduler implements, and the types that it exchanges with the engine. */
#pragma once

#include "sim/model/placement_request.h"
#include "sim/model/record.h"

typedef struct Engine Engine;

/* `self` is the result of `create`, and `tag` is the value passed to engine_start_job.
 * engine_preempt_job may call `on_job_terminating`, `on_job_released` and `on_job_queued` before it
 * returns. */
typedef struct {
    void *(*create)(const void *settings, const Scenario *scenario, Engine *engine);
    void (*destroy)(void *self);
    /* `job` has arrived or has been requeued. Returns false if out of memory. */
    bool (*on_job_queued)(void *self, JobId job);
    /* Optional. The job has stopped working, and releases its resources by `end_time`. */
    void (*on_job_terminating)(void *self, void *tag, Millis end_time);
    void (*on_job_released)(void *self, void *tag);
    /* The pending `job` was cancelled by its user, or is a replica that is no longer needed. */
    void (*on_job_cancelled)(void *self, JobId job);
    /* Optional. A limit, weight or window has changed, or a hard budget was exhausted or renewed.
     */
    void (*on_limits_changed)(void *self);
    /* No job may start on a node that is down, but running jobs may remain there. */
    void (*on_node_changed)(void *self, int32_t node, bool is_up);
    /* Optional. The notice for jobs that an outage event evicts, if neither the event nor the job
     * specifies one. The default is DEFAULT_NOTICE. */
    Millis (*get_default_notice)(const void *self);
    /* The scheduling pass. Called last in each instant that has an event or a wake-up. */
    void (*schedule)(void *self);
    /* If false, the engine withholds jobs that would not fit even in an empty cluster. Set this
     * flag for a scheduler under which an oversized job blocks the queue. */
    bool checks_fit;
    /* If true, a job runs past its time limit until the scheduler calls engine_time_out_job. */
    bool enforces_time_limits;
    /* If false, the engine ends the run after MAX_FAILED_ATTEMPTS attempts that retain no work.
     */
    bool detects_livelock;
} SchedulerOps;

typedef enum {
    JOB_PHASE_INACTIVE,
    JOB_PHASE_PENDING,
    JOB_PHASE_RUNNING,
    JOB_PHASE_TERMINATING
} JobPhase;

/* A snapshot of one job. */
typedef struct {
    JobPhase phase;
    JobResult result;
    Millis wait_time; /* the total time spent pending */

    /* The remaining fields are zero unless the job is running or terminating. */
    int32_t gpus;
    Millis start_time;
    Millis end_time; /* the end of its notice or time limit, or else its projected completion */
    const Allocation *allocation; /* valid until the scheduler's next action */
    void *tag;
} JobView;

typedef struct {
    JobId preemptor;
    Millis notice_duration;
    bool cancels_job; /* the preempted job is not requeued */
} PreemptionRequest;

/* The GPUs that pending jobs request, by the reason why those jobs do not use the idle GPUs. The
 * engine attributes idle GPUs to these categories in the order of the fields; see IdleStep. */
typedef struct {
    int64_t held_gpus;       /* the policy keeps the GPUs idle, or too few of them are idle */
    int64_t fragmented_gpus; /* enough GPUs are idle, but not on suitable nodes */
    int64_t quota_gpus;      /* a limit rejects the jobs */
} PendingGpuDemand;
