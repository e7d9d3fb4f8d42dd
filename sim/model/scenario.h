/* The input of a run, apart from the policy: cluster, teams, jobs, events and promises. Fields
 * correspond to the keys in docs/scenario.md. */
#pragma once

#include "sim/model/cluster.h"
#include "sim/model/limits.h"
#include "sim/model/promise.h"
#include "sim/model/trace.h"
#include "sim/model/value_schedule.h"

constexpr int MAX_TEAM_DEPTH = 16;

/* The limits of one user within a team. */
typedef struct {
    int32_t user;    /* index in Trace.users */
    int32_t ceiling; /* GPUs, or UNLIMITED */
    double weight;   /* in fair-share, relative to the team's other users */
} UserLimits;

/* Properties of the policy's queue for a team that weaken a promise of the team's own floor or
 * quota. They do not apply to a promise that specifies a number of GPUs. */
typedef struct {
    bool is_strict; /* only the first pending job, by priority and then submit time, may start */
    /* The policy preempts for one job at a time, so each start resets the promise's deadline. */
    bool preempts_serially;
    int32_t split_quota; /* GPUs of the quota that no job can combine with the remainder */
    int32_t cohort_id;   /* only teams with the same id lend to each other */
} QueueDiscipline;

/* The limit fields of Team and JobClass are the values at time 0; see limits.h for other times. A
 * team's limits also cover its descendants. */
typedef struct {
    char *name;
    int32_t quota;    /* GPUs; by default, a share of the GPUs that no specified quota covers */
    int32_t floor;    /* GPUs; 0: none */
    int32_t ceiling;  /* GPUs, or UNLIMITED */
    double weight;    /* relative to its siblings, in fair-share and in `owed`; at least 0 */
    IndexArray zones; /* in which its jobs may run; ascending */
    int32_t parent;   /* or NONE */
    int32_t depth;    /* number of ancestors */
    bool has_children;
    int32_t lend;  /* GPUs, or UNLIMITED */
    double budget; /* GPU-hours per `budget_period`; negative: none */
    Period budget_period;
    bool budget_is_hard;
    int32_t user_ceiling;    /* default GPU ceiling per user, or UNLIMITED */
    ARRAY(UserLimits) users; /* overrides, only for users who have jobs */
    ValueSchedule *limit_schedules[LIMIT_KIND_COUNT]; /* nullptr for a constant limit */
    QueueDiscipline discipline;
} Team;

typedef struct {
    char *name;
    int32_t priority;
    bool preemptible;
    double communication;     /* see JobAttributes; defaults to `fabric.communication` */
    Locality locality;        /* never LOCALITY_UNSET */
    Millis locality_wait;     /* NEVER: `locality` is required */
    int32_t floor, ceiling;   /* GPUs; 0 and UNLIMITED if not set */
    Millis notice;            /* period before preemption; UNSET: the policy's default */
    Millis protected_runtime; /* or UNSET */
    bool *preemptible_by;     /* indexed by the preemptor's class; nullptr: any class */
    ValueSchedule *limit_schedules[LIMIT_KIND_COUNT]; /* nullptr for a constant limit */
} JobClass;

extern const Team DEFAULT_TEAM;
extern const JobClass DEFAULT_JOB_CLASS;

/* A long-running service. Each replica is a job with JobAttributes.service set, which is requested
 * from `submit` for `duration` and then cancelled, whether or not it ran. A replica becomes ready
 * `startup` after each start (Attempt.work_start), writes no checkpoints and loses no work. Its
 * final state is JOB_COMPLETED if it ever started and otherwise JOB_NEVER_STARTED; in both cases
 * JobResult.end is the cancellation time. */
typedef struct {
    char *name;
    int32_t team;
    int32_t gpus; /* per replica */
    Millis startup;
} Service;

/* An elastic job has JobAttributes.min_gpus > 0, and runs on between `min_gpus` and `gpus` GPUs,
 * in whole pods if it has pods. Each size is a separate attempt; all but the last end with
 * OUTCOME_RESIZED and retain their work. Work is measured as run time at full size. */
typedef struct {
    Millis resize_duration; /* pause that each resize causes */
    Millis cooldown;        /* minimum time from a resize to the next scale-up */
    double efficiency;      /* doubling the GPUs multiplies the speed by 2 * efficiency */
} ElasticConfig;

/* The defaults for jobs that do not specify their own checkpoint attributes. */
typedef struct {
    bool enabled;    /* false for `checkpoint: none` */
    Millis interval; /* work between periodic checkpoints; 0: never; or OPTIMAL_INTERVAL */
    Millis write, restore;
    /* If positive, Storage determines the write time, and adds a read time to `restore`. */
    double gb_per_gpu;
    double stall;        /* fraction of a periodic write during which the job makes no progress */
    double heeds_notice; /* fraction of jobs that checkpoint on the preemption signal */
} CheckpointConfig;

/* The notice period of an `evict` event under a policy that defines none. */
constexpr Millis DEFAULT_NOTICE = 180 * SECOND;

/* In increasing order of severity for the jobs on the node. */
typedef enum : uint8_t { OUTAGE_DRAIN, OUTAGE_EVICT, OUTAGE_FAIL } OutageKind;

/* Takes `nodes` out of service. Outages may overlap: a node returns when the last one ends. */
typedef struct {
    OutageKind kind;
    Millis start;
    Millis duration;      /* or NEVER */
    Millis repeat_period; /* 0: does not repeat */
    Millis notice;        /* for OUTAGE_EVICT; UNSET: the policy's default */
    IndexArray nodes;
} OutageEvent;

/* A default that affects the results, and is therefore reported with them. */
typedef struct {
    const char *topic; /* static: "quotas", "checkpoints", "time limits", ... */
    char *text;        /* one sentence */
} Assumption;

typedef ARRAY(Assumption) Assumptions;

/* The Assumption.topic for a setting that is specified but ignored. */
#define NOT_MODELLED "not modelled"

typedef struct {
    char *code; /* a stable identifier, such as "quota-above-ceiling" */
    char *message;
    FileLocation location;
} Warning;

/* The provenance of one input file. */
typedef struct {
    char *path; /* as specified in the input */
    uint32_t crc32;
} InputFile;

/* Copies `path`, and computes the checksum of `text`. */
InputFile input_file_make(const char *path, const char *text);

/* A callback that is invoked at the start of a run, and then periodically as jobs end. */
typedef struct {
    void (*report_progress)(void *context, int64_t ended_count, int64_t job_count); /* or nullptr */
    void *context;
} ProgressObserver;

struct Scenario {
    Cluster cluster;
    ARRAY(Team) teams;
    bool policy_defines_teams; /* the policy sets the quotas, and no other team can run jobs */
    ARRAY(JobClass) classes;
    CheckpointConfig checkpoint;
    ARRAY(OutageEvent) outages;
    ARRAY(Service) services;
    ElasticConfig elastic;
    bool *inflating_users; /* by user: whether the user inflates job priorities; or nullptr */
    char *arbiter;         /* name of the authority for conflicts between rules, or nullptr */
    Promises promises;

    /* All jobs, including bursts, sorted by submit time and then by input order. Each has a
     * duration, a priority, a user and, unless Trace.keeps_cpu_jobs is set, at least one GPU.
     * Job.team and Job.job_class are also valid indices in `teams` and `classes`. */
    Trace trace;
    bool skips_invalid_rows; /* invalid rows in trace files are skipped instead of being errors */
    bool allows_overrun;     /* jobs may exceed their time limits, as they did when recorded */

    /* Before this time, jobs start at their recorded start times and the policy only accounts for
     * their usage. 0: no warm start. */
    Millis warm_start_end;
    Millis measure_start;
    Millis measure_end;         /* NEVER: the end of the run */
    bool is_measure_to_default; /* if true, billing continues to the end of the run */
    Millis until;               /* time at which the run stops, or NEVER */
    GTimeZone *timezone;
    uint64_t seed;

    Assumptions assumptions;
    ARRAY(Warning) warnings;
    ARRAY(InputFile) inputs;

    ProgressObserver progress_observer;
};

static inline Calendar scenario_get_calendar(const Scenario *scenario)
{
    return (Calendar){scenario->timezone, scenario->trace.epoch};
}

static inline bool job_is_replica(const Scenario *scenario, const Job *job)
{
    return scenario->services.count > 0 && trace_is_replica(&scenario->trace, job);
}

/* Returns the time at which `job` is passed to the policy. During the warm start, an eligible job
 * is delayed until its recorded start or cancellation. */
static inline Millis scenario_get_arrival_time(const Scenario *scenario, const Job *job)
{
    if (job->eligible_time >= scenario->warm_start_end)
        return job->eligible_time;
    Millis cancel_after = trace_get_attributes(&scenario->trace, job)->cancel_after;
    Millis recorded_time =
        job->recorded_start != UNSET
            ? trace_get_replay_start(&scenario->trace, job, scenario->warm_start_end)
        : cancel_after != UNSET ? job->submit_time + cancel_after
                                : job->eligible_time;
    return CLAMP(recorded_time, job->eligible_time, scenario->warm_start_end);
}

/* Returns whether `team` is `ancestor` or one of its descendants. */
static inline bool team_is_in_subtree(const Scenario *scenario, int32_t team, int32_t ancestor)
{
    while (team != NONE && team != ancestor)
        team = scenario->teams.data[team].parent;
    return team != NONE;
}

static inline bool team_has_budget(const Scenario *scenario, int32_t team)
{
    return scenario->teams.data[team].budget >= 0 ||
           scenario->teams.data[team].limit_schedules[LIMIT_BUDGET];
}

/* Returns whether `team` runs on dedicated nodes instead of the shared ones. */
static inline bool team_owns_nodes(const Scenario *scenario, int32_t team)
{
    const IndexArray *zones = &scenario->teams.data[team].zones;
    return zones->count && scenario->cluster.zones.data[zones->data[0]].owner != NONE;
}

/* Returns the override for `user`, or else the team's `user_ceiling` with a weight of 1. */
UserLimits team_get_user_limits(const Team *team, int32_t user);

/* Declares `ancestor`, and sets it to `team` and then to each ancestor up to the root. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define FOR_EACH_TEAM_TO_ROOT(ancestor, scenario, team)                                            \
    for (int32_t ancestor = (team); ancestor != NONE;                                              \
         ancestor = (scenario)->teams.data[ancestor].parent)
// NOLINTEND(bugprone-macro-parentheses)

/* `topic` is not copied. */
void scenario_add_assumption(Scenario *scenario, const char *topic, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
void scenario_remove_assumptions(Scenario *scenario, const char *topic);
void scenario_add_warning(Scenario *scenario, const char *code, FileLocation location,
                          const char *format, ...) G_GNUC_PRINTF(4, 5);

/* Records a setting that affects real scheduling but is not modelled, both as a warning, which
 * `check` lists with its location, and as an assumption, which every output includes. `format`
 * must produce one sentence. */
void scenario_add_unmodelled_setting(Scenario *scenario, FileLocation location, const char *format,
                                     ...) G_GNUC_PRINTF(3, 4);

/* A policy is parsed before the scenario, so it collects its inputs, assumptions and warnings in a
 * temporary Scenario. scenario_move_diagnostics moves all three arrays from `source` to `scenario`,
 * and scenario_move_inputs only the inputs. */
void scenario_move_diagnostics(Scenario *scenario, Scenario *source);
void scenario_move_inputs(Scenario *scenario, Scenario *source);

/* `scenario` may be zero-initialized or partly built. */
void scenario_clear(Scenario *scenario);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scenario, scenario_clear)
