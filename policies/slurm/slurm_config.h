/* The configuration that the controller runs, with all names resolved to indices and all defaults
 * applied. The configuration is immutable during a run. Node indices refer to the scenario's
 * cluster. A field with no comment holds the Slurm key or flag of the same name. */
#pragma once

#include "sim/model/record.h"

/* Indices of trackable resources (TRES). Memory is in MiB. TRES_TYPED + t is gres/gpu:TYPE, where
 * TYPE is entry t of SlurmConfig.gpu_types. */
enum { TRES_CPU, TRES_MEM, TRES_NODE, TRES_BILLING, TRES_GPU, TRES_TYPED, MAX_TRES = 16 };

/* The value of an unset limit. A limit of 0 is valid, and blocks all use of the resource. */
constexpr int NO_LIMIT = -1;

/* The set of jobs that a limit applies to: Grp*, Max*PerJob, Max*PerUser or Max*PerAccount. An
 * association's TRES and wall limits have only SCOPE_GROUP and SCOPE_JOB. */
typedef enum { SCOPE_GROUP, SCOPE_JOB, SCOPE_USER, SCOPE_ACCOUNT, SCOPE_COUNT } LimitScope;

/* The limits specified on one association or QOS; the controller applies inheritance. An
 * association's MaxJobs and MaxSubmitJobs have SCOPE_USER. Every field must be an int64_t, so that
 * filling the struct with 0xff sets each to NO_LIMIT. The comments list the keys in scope order. */
typedef struct {
    int64_t tres[SCOPE_COUNT][MAX_TRES];             /* GrpTRES, MaxTRES, MaxTRESPU, MaxTRESPA */
    int64_t tres_minutes[SCOPE_COUNT][MAX_TRES];     /* GrpTRESMins, MaxTRESMins */
    int64_t tres_run_minutes[SCOPE_COUNT][MAX_TRES]; /* GrpTRESRunMins, -, ...PU, ...PA */
    int64_t max_jobs[SCOPE_COUNT];                   /* GrpJobs, -, MaxJobsPU, MaxJobsPA */
    int64_t max_submit_jobs[SCOPE_COUNT];            /* GrpSubmit, -, MaxSubmitPU, MaxSubmitPA */
    int64_t wall_minutes[SCOPE_COUNT];               /* GrpWall, MaxWall */
    int64_t tres_per_node[MAX_TRES];                 /* MaxTRESPerNode */
    int64_t min_tres[MAX_TRES];                      /* MinTRES */
} SlurmLimits;

/* Usage accrued before time zero, decayed to time zero. */
typedef struct {
    double usage_raw; /* sshare's RawUsage */
    double tres_seconds[MAX_TRES];
    double wall_seconds;
} SlurmUsage;

/* The value of Association.shares for Fairshare=parent. */
constexpr int FS_USE_PARENT = -1;

/* An account, or a user in an account. The root account has index 0, and a parent's index is lower
 * than its children's indices. */
typedef struct {
    char *name;        /* the account name or the user name */
    bool is_user;      /* Fair Tree ranks all users, so the user root must be present */
    int32_t parent;    /* NONE for root */
    int32_t partition; /* the partition of a partition-specific association, or NONE */
    int32_t team;      /* the team of the account or of the user's account, or NONE */
    int64_t shares;    /* Fairshare, or FS_USE_PARENT */
    int64_t priority;  /* specified or inherited; 0 by default */
    SlurmLimits limits;
    SlurmUsage usage; /* excludes descendants; the controller adds it to the ancestors */
} Association;

/* SUSPEND and GANG release no GPUs, so they are represented as OFF. */
typedef enum { PREEMPT_MODE_OFF, PREEMPT_MODE_REQUEUE, PREEMPT_MODE_CANCEL } PreemptMode;

typedef struct {
    char *name;
    int64_t priority;
    double usage_factor;
    IndexArray preemptee_qos; /* Preempt: the QOS whose jobs this QOS may preempt */
    PreemptMode preempt_mode; /* the value `cluster` is replaced by the cluster's mode */
    bool preempt_within;      /* the PreemptMode of the QOS or the cluster has WITHIN */
    Millis grace_time;
    Millis preempt_exempt_time; /* UNSET if the cluster's value applies */
    bool deny_on_limit, no_reserve, no_decay, over_partition_qos;
    /* The flags PartitionTimeLimit, PartitionMaxNodes and PartitionMinNodes. */
    bool overrides_partition_time_limit, overrides_partition_max_nodes,
        overrides_partition_min_nodes;
    SlurmLimits limits;
    SlurmUsage usage;
} Qos;

/* DefMemPerCPU, DefMemPerGPU and DefMemPerNode in MiB, or 0 if unset. If all are unset, a job that
 * requests no memory is allocated all the memory of its nodes. */
typedef struct {
    int64_t per_cpu, per_gpu, per_node;
} DefaultMemory;

typedef struct {
    char *name;
    IndexArray nodes; /* ascending */
    bool is_up;       /* State=UP or DRAIN; otherwise its jobs are never scheduled */
    int32_t priority_tier, priority_job_factor;
    int32_t qos;                   /* or NONE */
    Millis max_time, default_time; /* if unset, NEVER and UNSET respectively */
    int32_t min_nodes, max_nodes;  /* if unset, 0 and UNLIMITED respectively */
    PreemptMode preempt_mode;      /* the partition's, or else the cluster's */
    Millis grace_time;
    bool is_exclusive;       /* OverSubscribe=EXCLUSIVE or Exclusive=NODE */
    bool uses_lln;           /* LLN, or the cluster's CR_LLN */
    int32_t def_cpu_per_gpu; /* the partition's value, else the cluster's, else 0 */
    DefaultMemory def_mem;   /* the partition's, or else the cluster's */
    bool has_billing_weights;
    double billing_weights[MAX_TRES]; /* the memory weight is per MiB */
} Partition;

/* The node's GPU count is in the scenario's cluster. */
typedef struct {
    int32_t cpus; /* at least 1 */
    int32_t threads_per_core;
    int64_t real_memory_mib;
    int64_t weight;
    int32_t gpu_type; /* an index into SlurmConfig.gpu_types, or NONE */
} SlurmNode;

typedef enum { TOPOLOGY_NONE, TOPOLOGY_TREE, TOPOLOGY_BLOCK } TopologyKind;

/* A switch under topology/tree, or a base block under topology/block. */
typedef struct {
    IndexArray nodes; /* ascending; includes the nodes of all descendant switches */
    int32_t level;    /* 0 for a leaf or a block */
    int32_t parent;   /* the first switch that lists this switch as a child, or NONE */
} SwitchRecord;

typedef struct {
    TopologyKind kind;
    ARRAY(SwitchRecord) switches; /* in the order of topology.conf */
    IndexArray block_sizes;       /* in nodes, ascending; not empty under TOPOLOGY_BLOCK */
} SlurmTopology;

/* An advance reservation, visible to the controller from `create_time`. Only jobs that request the
 * reservation by name can use its nodes. */
typedef struct {
    char *name;
    IndexArray nodes; /* ascending */
    Millis create_time, start_time, end_time;
} SlurmReservation;

typedef enum {
    RESET_NEVER,
    RESET_DAILY,
    RESET_WEEKLY,
    RESET_MONTHLY,
    RESET_QUARTERLY,
    RESET_YEARLY
} UsageResetPeriod;

typedef struct {
    bool is_multifactor; /* PriorityType=priority/multifactor */
    double weight_age, weight_fairshare, weight_job_size, weight_partition, weight_qos,
        weight_assoc, weight_tres[MAX_TRES];
    Millis decay_half_life; /* 0 disables decay */
    Millis max_age, calc_period;
    UsageResetPeriod usage_reset_period;
    double dampening_factor;
    bool favor_small, small_relative_to_time, accrue_always, max_tres;
    bool no_fair_tree, depth_oblivious; /* DEPTH_OBLIVIOUS implies NO_FAIR_TREE */
    bool no_normal_assoc, no_normal_part, no_normal_qos, no_normal_tres;
} PrioritySettings;

/* The bf_* options of SchedulerParameters. */
typedef struct {
    bool is_enabled; /* sched/backfill, unless bf_interval=-1 */
    Millis interval, resolution, window;
    int32_t max_job_test, node_space_size;
    /* For max_job_start through min_age_reserve, 0 means unset. */
    int32_t max_job_start, max_job_user, max_job_part, max_job_user_part, max_job_assoc;
    int32_t job_part_count_reserve;
    int64_t min_prio_reserve;
    Millis min_age_reserve;
    int32_t max_job_array_resv;
} BackfillSettings;

typedef enum { PREEMPT_TYPE_NONE, PREEMPT_TYPE_QOS, PREEMPT_TYPE_PARTITION_PRIO } PreemptType;

typedef struct {
    PreemptType type;           /* PREEMPT_TYPE_NONE if the cluster's PreemptMode is OFF */
    Millis preempt_exempt_time; /* 0 if unset */
    bool youngest_first, strict_order;
    int32_t reorder_count;
    Millis kill_timeout; /* KillWait + MessageTimeout */
} PreemptSettings;

typedef struct {
    /* Every periodic timer fires at this time plus a multiple of its period. */
    Millis controller_start;
    Millis sched_interval, batch_sched_delay;
    int32_t default_queue_depth;
    int32_t partition_job_depth, sched_max_job_start; /* 0 if unset */
    bool defer, assoc_limit_stop;
    Millis max_switch_wait;
    Millis over_time_limit; /* NEVER for UNLIMITED */
    Millis requeue_delay;   /* cred_expire + 1 s */
    bool job_requeue;
    bool kill_invalid_depend;
    bool enforces_limits, enforces_safe_limits; /* AccountingStorageEnforce */
    bool enforces_part_limits;
    bool is_select_linear; /* select/linear */
    bool cr_memory;        /* CR_*_Memory */
    bool cr_core;          /* CR_Core*, CR_Socket* */

    PrioritySettings priority;
    BackfillSettings backfill;
    PreemptSettings preemption;

    StringTable gpu_types;  /* in lower case; at most MAX_TRES - TRES_TYPED */
    ARRAY(SlurmNode) nodes; /* one for each node of the scenario */
    ARRAY(Partition) partitions;
    ARRAY(Association) associations;
    ARRAY(Qos) qos; /* never empty */
    SlurmTopology topology;
    ARRAY(SlurmReservation) reservations;
} SlurmConfig;

void slurm_config_clear(SlurmConfig *config);

constexpr int MAX_JOB_PARTITIONS = 8;

/* The association, QOS and partitions of a submitted job. */
typedef struct {
    int32_t association; /* always a user's association */
    int32_t qos;
    int32_t partition_count; /* 0 if Slurm would reject the job */
    int32_t partitions[MAX_JOB_PARTITIONS];
    const char *rejection; /* the reason, as a static string; nullptr if accepted */
} SubmitTarget;

/* Resolves `job` to its SubmitTarget. The result depends only on the job's team, user, class and
 * attributes, and on whether it requests GPUs. The controller applies the default CPUs, memory and
 * time limit, and rejects jobs that exceed the cluster's capacity. */
typedef SubmitTarget (*ResolveSubmitTargetFn)(const void *context, const Scenario *scenario,
                                              const Job *job);
