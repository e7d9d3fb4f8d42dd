/* A job as submitted; immutable during a run. Most fields correspond to the trace columns in
 * docs/traces.md. A "label" is an index in Trace.labels. */
#pragma once

#include "sim/util/sim_time.h"

/* An index in Trace.jobs. It is distinct from Job.id, which appears in input and output. */
typedef int32_t JobId;

constexpr int MAX_JOBS = 50000000;
#define MAX_GPUS 10000000
/* The sentinel for an unspecified priority. */
constexpr int NO_PRIORITY = INT32_MIN;
/* The sentinel for a checkpoint interval computed from the write time and the failure rate. */
constexpr Millis OPTIMAL_INTERVAL = -1;

/* The level of the switch under which all of a job's nodes should be. */
typedef enum { LOCALITY_UNSET = -1, LOCALITY_ANY, LOCALITY_LEAF, LOCALITY_SPINE } Locality;

/* Indexed by Locality, and nullptr-terminated. */
extern const char *const LOCALITY_NAMES[];

/* Submission options for Slurm and Kueue. Other policies ignore them. */
typedef struct {
    int32_t topology;             /* label of a Kueue topology level, or NONE */
    int32_t topology_is_required; /* 1: required; 0: preferred */
    int32_t array_id;             /* id of the job array that contains this task, or 0 */
    int32_t array_limit;          /* maximum number of concurrent tasks in the array; 0: no limit */
    int32_t dependency, reservation, constraint; /* labels in sbatch's syntax, or NONE */
    int32_t nice;
    int32_t max_switches; /* leaf switch limit until `locality_wait` expires; 0: none */
    int8_t exclusive, requeue, fails, exits_on_notice; /* 0 or 1; `requeue` may also be NONE */
} JobOptions;

/* The optional fields of a job. Few distinct combinations occur, so a trace interns them. They are
 * compared as bytes, and some fields are wider than necessary so that there is no padding. */
typedef struct {
    /* The number of equal chunks: one per node, or pods that may share a node. 0: unspecified. */
    int32_t node_count, pod_count;
    int32_t min_gpus;                                 /* of an elastic job; 0: not elastic */
    int32_t gpu_type, queue, account, partition, qos; /* labels, or NONE */
    int64_t millicpus, memory_mib;                    /* totals; 0: unspecified */
    Millis checkpoint_interval, checkpoint_write, checkpoint_restore; /* or UNSET */
    Millis grace;                 /* notice period before preemption, or UNSET */
    double checkpoint_gb_per_gpu; /* negative: unspecified */
    /* The fraction of run time spent communicating, if optimally placed. Negative: unspecified. */
    double communication;
    int64_t locality;         /* a Locality */
    Millis protected_runtime; /* minimum run time before preemption, or UNSET */
    int64_t service;          /* for a replica, the index in Scenario.services; otherwise NONE */
    Millis locality_wait;     /* timeout after which `locality` is relaxed, or UNSET */
    Millis idle_duration;     /* time at the end of Job.duration with idle GPUs, or UNSET */
    int64_t true_team;   /* label of the job's actual team, if Job.team is only billed; or NONE */
    Millis cancel_after; /* time from submission until the user cancels the job, or UNSET */
    /* `restart_delay` and `earlier_run_time` are 0 unless the trace records that the job was
     * requeued.
     */
    Millis restart_delay;    /* time from Job.recorded_start to the start of the last attempt */
    Millis earlier_run_time; /* total run time of the attempts before the last */
    JobOptions options;
} JobAttributes;

typedef struct {
    Millis submit_time;
    Millis eligible_time;  /* earliest start time; at least `submit_time` */
    Millis duration;       /* run time with optimal placement and no interruptions */
    Millis time_limit;     /* per attempt, or NEVER */
    Millis recorded_start; /* start time according to the trace, or UNSET */
    int64_t id;            /* the numeric id; if negative, it is Trace.id_strings[-1 - id] */
    int32_t gpus;
    int32_t priority;
    int32_t team, user, job_class; /* indices in Trace.teams, Trace.users and Trace.classes */
    int32_t attributes;            /* index in Trace.attributes */
} Job;
