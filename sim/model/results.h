/* The results of analysing a run. docs/results.md defines each metric.
 *
 * All metrics are doubles, including counts. Times are in seconds, and an undefined value is NaN.
 * The names of the fields that a MetricTable lists are public JSON and HDF5 keys. */
#pragma once

#include "sim/model/record.h"

/* Describes one double field of a struct, for both HDF5 and JSON output. */
typedef struct {
    const char *name, *units, *long_name;
    size_t offset;
    bool is_count;    /* an integer, never NaN */
    bool is_optional; /* read as 0 from older files that lack it; must be last in its table */
} MetricDescriptor;

typedef struct {
    const MetricDescriptor *data;
    int32_t count;
} MetricTable;

static inline double metric_get(const MetricDescriptor *metric, const void *object)
{
    return *(const double *)((const char *)object + metric->offset);
}

static inline void metric_set(const MetricDescriptor *metric, void *object, double value)
{
    *(double *)((char *)object + metric->offset) = value;
}

/* The metrics of a set of jobs. */
typedef struct {
    double jobs, completed, never_started, preemptions, lost_gpu_hours; /* over the whole run */
    double gpu_hours; /* within the billing interval */
    /* Over the jobs submitted within the measurement window. */
    double wait_mean, wait_p50, wait_p95, wait_p99, wait_max, wait_weighted;
    double jct_mean, jct_p99, slowdown_mean;
} JobMetrics;

typedef struct {
    JobMetrics job_metrics;
    double window_start, window_end, makespan;
    double offered_load, utilization, goodput, backlog_gpu_hours, unserved_gpu_hours;
    double fairness, fairness_worst, jain;
    double node_failures, drains; /* attempt counts, by outcome */
    double lost_preempted_gpu_hours, lost_failed_gpu_hours, lost_drained_gpu_hours;
    double lost_timeout_gpu_hours;
    double lost_knock_on_gpu_hours; /* included in lost_preempted_gpu_hours */
    double resizes, conflicts;
    double would_evict, would_cost_gpu_hours; /* under a policy with `warn_only` */
    double held_idle_gpu_hours;
    /* NaN unless a job is billed to another team, or a user inflates priorities. */
    double true_fairness, true_fairness_worst;
    double honest_wait_mean, honest_wait_p95, inflating_wait_mean, inflating_wait_p95;
    double standby_gpu_hours;
} RunMetrics;

typedef struct {
    double wanted_replica_hours, unserved_replica_hours, unserved_gpu_hours, served;
    double longest_shortfall, shortfall_start;
} ServiceMetrics;

/* The metrics of a team's subtree, a user, a class, a range of job sizes or a service. */
typedef struct {
    JobMetrics job_metrics;
    char *name;
    /* For teams only. `ceiling` is NaN if unlimited. */
    double quota, floor, ceiling, weight;
    double owed_gpu_hours, delivered_gpu_hours, fairness;
    double parent; /* index in Summary.teams, or NONE */
    double held_idle_gpu_hours, true_gpu_hours, true_fairness;
    double wait_seconds[REASON_COUNT]; /* seconds, over the whole run; excludes descendants */
    double inflates;                   /* for users only: 1 or 0 */
    ServiceMetrics service;            /* for services only, which set no other metric */
} GroupMetrics;

typedef ARRAY(GroupMetrics) GroupMetricsArray;

extern const MetricTable RUN_METRICS;     /* fields of RunMetrics */
extern const MetricTable GROUP_METRICS;   /* fields of GroupMetrics, for any group */
extern const MetricTable TEAM_METRICS;    /* GROUP_METRICS plus those for teams */
extern const MetricTable USER_METRICS;    /* GROUP_METRICS plus those for users */
extern const MetricTable SERVICE_METRICS; /* fields of GroupMetrics.service */

/* Categories of GPU time. Each GPU-second of the measurement window is in exactly one. */
typedef enum {
    BIN_KEPT,
    BIN_LOST,
    BIN_CHECKPOINT,
    BIN_SLOWDOWN,
    BIN_DOWN,
    BIN_IDLE_HELD,
    BIN_IDLE_FRAGMENTED,
    BIN_IDLE_QUOTA,
    BIN_IDLE_NO_DEMAND,
    BIN_COUNT
} Bin;

/* The public names of enumerators, for HDF5 and JSON output. */
extern const char *const BIN_NAMES[BIN_COUNT];
extern const char *const JOB_STATE_NAMES[JOB_STATE_COUNT];
extern const char *const OUTCOME_NAMES[OUTCOME_COUNT];
extern const char *const OBSTACLE_NAMES[OBSTACLE_COUNT];
extern const char *const STOP_REASON_NAMES[STOP_REASON_COUNT];
extern const char *const REASON_NAMES[REASON_COUNT];
extern const char *const CONFLICT_NAMES[CONFLICT_KIND_COUNT];

constexpr int MAX_LISTED_JOBS = 5;

/* The jobs that can never finish, for one cause. */
typedef struct {
    int64_t count;
    ARRAY(char *) first_ids; /* at most MAX_LISTED_JOBS */
    ARRAY(char *) causes;    /* at most MAX_LISTED_JOBS sentences, each about one job */
} UnschedulableJobs;

/* The input of terminal output, JSON output and comparisons. It owns its strings, so it can outlive
 * the scenario, and it can be read back completely from a result file. */
typedef struct {
    char *name, *policy;
    int64_t node_count, gpus;
    Millis epoch; /* or UNSET */
    StopReason stop_reason;
    RunMetrics metrics;
    double bin_gpu_seconds[BIN_COUNT];
    GroupMetricsArray teams, classes, services;      /* in the scenario's order */
    Assumptions assumptions;                         /* their topics are interned */
    UnschedulableJobs unschedulable[OBSTACLE_COUNT]; /* empty for OBSTACLE_NONE */
    UnschedulableJobs stuck;                         /* in a livelock or a deadlock */
    int64_t conflict_counts[CONFLICT_KIND_COUNT];
    char *arbiter; /* empty if the scenario specifies none */
} Summary;

/* Returns the total GPU-seconds in the measurement window. */
static inline double summary_get_capacity(const Summary *summary)
{
    double total_gpu_seconds = 0;
    for (int bin = 0; bin < BIN_COUNT; bin++)
        total_gpu_seconds += summary->bin_gpu_seconds[bin];
    return total_gpu_seconds;
}

typedef struct {
    Millis wait_time;
    double lost_gpu_seconds;     /* over the whole run */
    int32_t first_attempt_index; /* or NONE */
    int32_t preemption_count;
} JobStats;

/* Series.team_limits covers the first LimitKinds: quota, floor and ceiling. */
constexpr int SERIES_LIMIT_COUNT = LIMIT_CEILING + 1;

/* Mean GPU counts over one time step. */
typedef struct {
    Millis time; /* start of the step */
    double available, allocated, queued, down, fragmented;
} SeriesPoint;

typedef struct {
    Millis step; /* duration of each step; the last may be shorter */
    ARRAY(SeriesPoint) points;
    double *team_allocated, *team_queued;    /* matrices of points x teams */
    double *team_limits[SERIES_LIMIT_COUNT]; /* the same shape; nullptr if constant for all teams */
} Series;

typedef enum : uint8_t { PERIOD_WEEK, PERIOD_MONTH, PERIOD_KIND_COUNT } PeriodKind;

extern const char *const PERIOD_KIND_NAMES[PERIOD_KIND_COUNT];

/* The usage of one team in a week or month, clipped to the billing interval. */
typedef struct {
    Millis start, end;
    double gpu_hours, queued_gpu_hours, owed_gpu_hours, delivered_gpu_hours;
    double budget_gpu_hours; /* NaN if the team has no budget */
    double tree_gpu_hours;   /* including its descendants, which its budget also covers */
    /* Over the jobs submitted in the period. */
    double wait_mean, wait_p95;
    int32_t job_count, never_started_count;
    /* Over the attempts that ended in the period. */
    double lost_gpu_hours;
    int32_t preemption_count;

    int32_t team;
    PeriodKind kind;
} TeamPeriod;

typedef ARRAY(TeamPeriod) TeamPeriods;

/* The part of a TeamPeriod's GPU-hours that one class used in one pool. */
typedef struct {
    Millis start;
    double gpu_hours;
    int32_t team, pool, job_class;
    PeriodKind kind;
} PeriodUsage;

typedef struct {
    Summary summary;
    JobStats *jobs; /* by JobId */
    GroupMetricsArray users, sizes;
    Series series;
    TeamPeriods periods; /* sorted by end; omits teams with no usage and no budget */
    ARRAY(PeriodUsage) usage;
    /* Set by the caller of analyse_run, because checking a promise may require further runs. */
    PromiseResults promise_results;
} Results;

/* The two clear functions accept a zero-initialized or partly built argument. */
void summary_clear(Summary *summary);
void results_clear(Results *results);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Results, results_clear)

/* Clears `results`, except for the summary, whose ownership passes to the caller. */
Summary results_take_summary(Results *results);
