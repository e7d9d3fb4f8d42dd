#include "sim/model/results.h"

#include <stddef.h>

/* Initializers of MetricDescriptor. METRIC_STRUCT is defined before each table that uses it. */
// clang-format off
#define METRIC(member, units, long_name)                                                           \
    {#member, units, long_name, offsetof(METRIC_STRUCT, member), false, false}
#define COUNT_METRIC(member, long_name)                                                            \
    {#member, "1", long_name, offsetof(METRIC_STRUCT, member), true, false}
#define OPTIONAL_METRIC(member, units, long_name)                                                  \
    {#member, units, long_name, offsetof(METRIC_STRUCT, member), false, true}
#define JOB_METRIC(member, units, long_name, is_count)                                             \
    {#member, units, long_name, offsetof(JobMetrics, member), is_count, false}
#define SERVICE_METRIC(member, units, long_name)                                                   \
    {#member, units, long_name, offsetof(GroupMetrics, service.member), false, false}
// clang-format on

/* JOB_METRIC's offsets are valid in both structs. */
static_assert(offsetof(RunMetrics, job_metrics) == 0 && offsetof(GroupMetrics, job_metrics) == 0);

// clang-format off
#define JOB_DESCRIPTORS                                                                            \
    JOB_METRIC(jobs, "1", "jobs submitted", true),                                                 \
    JOB_METRIC(completed, "1", "jobs that completed", true),                                       \
    JOB_METRIC(never_started, "1", "jobs that never started", true),                               \
    JOB_METRIC(preemptions, "1", "preemptions by the policy", true),                                 \
    JOB_METRIC(gpu_hours, "GPU h", "billed GPU time", false),                          \
    JOB_METRIC(lost_gpu_hours, "GPU h", "GPU time spent on discarded work", false),                       \
    JOB_METRIC(wait_mean, "s", "mean wait", false),                                                \
    JOB_METRIC(wait_p50, "s", "median wait", false),                                               \
    JOB_METRIC(wait_p95, "s", "95th percentile wait", false),                                  \
    JOB_METRIC(wait_p99, "s", "99th percentile wait", false),                                  \
    JOB_METRIC(wait_max, "s", "maximum wait", false),                                              \
    JOB_METRIC(wait_weighted, "s", "mean wait, weighted by GPU-hours", false),                     \
    JOB_METRIC(jct_mean, "s", "mean job completion time", false),                              \
    JOB_METRIC(jct_p99, "s", "99th percentile job completion time", false),                \
    JOB_METRIC(slowdown_mean, "1", "mean bounded slowdown", false)
// clang-format on

#define METRIC_STRUCT RunMetrics
static const MetricDescriptor RUN_DESCRIPTORS[] = {
    JOB_DESCRIPTORS,
    METRIC(window_start, "s", "start of the measurement window"),
    METRIC(window_end, "s", "end of the measurement window"),
    METRIC(makespan, "s", "time from the first submit to the last GPU release"),
    METRIC(offered_load, "1", "submitted work / capacity"),
    METRIC(utilization, "1", "allocated / available GPU time"),
    METRIC(goodput, "1", "useful work / available GPU time"),
    METRIC(backlog_gpu_hours, "GPU h", "submitted work unfinished at the end of the window"),
    METRIC(unserved_gpu_hours, "GPU h", "GPU time of replicas requested but not ready"),
    METRIC(fairness, "1", "delivered / entitled GPU time, over all teams"),
    METRIC(fairness_worst, "1", "lowest fairness of any team"),
    METRIC(jain, "1", "Jain's index of the teams' fairness"),
    COUNT_METRIC(node_failures, "attempts ended by a node failure"),
    COUNT_METRIC(drains, "attempts ended by an evict event"),
    METRIC(lost_preempted_gpu_hours, "GPU h", "work lost to preemptions"),
    METRIC(lost_failed_gpu_hours, "GPU h", "work lost to node failures"),
    METRIC(lost_drained_gpu_hours, "GPU h", "work lost to evict events"),
    METRIC(lost_timeout_gpu_hours, "GPU h", "work lost to time limits"),
    METRIC(lost_knock_on_gpu_hours, "GPU h",
           "work lost to preemptions caused indirectly by node failures"),
    COUNT_METRIC(resizes, "size changes of elastic jobs"),
    COUNT_METRIC(conflicts, "conflicts between policy rules"),
    COUNT_METRIC(would_evict, "would-be preemptions under warn_only"),
    METRIC(would_cost_gpu_hours, "GPU h", "lost work, notice and restores of would-be preemptions"),
    METRIC(held_idle_gpu_hours, "GPU h", "GPU time allocated to idle jobs"),
    METRIC(true_fairness, "1", "fairness, attributing each job to its true team"),
    METRIC(true_fairness_worst, "1", "lowest true fairness of any team"),
    METRIC(honest_wait_mean, "s", "mean wait of users who do not inflate their priority"),
    METRIC(honest_wait_p95, "s", "95th percentile wait of users who do not inflate their priority"),
    METRIC(inflating_wait_mean, "s", "mean wait of users who inflate their priority"),
    METRIC(inflating_wait_p95, "s", "95th percentile wait of users who inflate their priority"),
    OPTIONAL_METRIC(standby_gpu_hours, "GPU h", "quota or GPUs held by pending jobs"),
};
#undef METRIC_STRUCT

#define METRIC_STRUCT GroupMetrics
static const MetricDescriptor GROUP_DESCRIPTORS[] = {JOB_DESCRIPTORS};

static const MetricDescriptor TEAM_DESCRIPTORS[] = {
    JOB_DESCRIPTORS,
    COUNT_METRIC(quota, "quota, in GPUs"),
    COUNT_METRIC(floor, "floor, in GPUs"),
    METRIC(ceiling, "1", "ceiling, in GPUs"),
    METRIC(weight, "1", "weight for the entitlement"),
    METRIC(owed_gpu_hours, "GPU h", "entitlement: weighted max-min share, capped at demand"),
    METRIC(delivered_gpu_hours, "GPU h", "allocated GPU time, capped at the entitlement"),
    METRIC(fairness, "1", "delivered / entitled GPU time"),
    COUNT_METRIC(parent, "row of /teams of the parent team, or -1"),
    METRIC(held_idle_gpu_hours, "GPU h", "GPU time allocated to the team's idle jobs"),
    METRIC(true_gpu_hours, "GPU h", "allocated GPU time, attributing each job to its true team"),
    METRIC(true_fairness, "1", "fairness, attributing each job to its true team"),
};

static const MetricDescriptor USER_DESCRIPTORS[] = {
    JOB_DESCRIPTORS, COUNT_METRIC(inflates, "1 if the user inflates priority")};

static const MetricDescriptor SERVICE_DESCRIPTORS[] = {
    SERVICE_METRIC(wanted_replica_hours, "h", "requested replica time"),
    SERVICE_METRIC(unserved_replica_hours, "h", "replica time requested but not ready"),
    SERVICE_METRIC(unserved_gpu_hours, "GPU h", "GPU time of replicas requested but not ready"),
    SERVICE_METRIC(served, "1", "ready / requested replica time"),
    SERVICE_METRIC(longest_shortfall, "s", "longest interval with too few ready replicas"),
    SERVICE_METRIC(shortfall_start, "s", "start of the longest shortfall"),
};

const MetricTable RUN_METRICS = {RUN_DESCRIPTORS, G_N_ELEMENTS(RUN_DESCRIPTORS)};
const MetricTable GROUP_METRICS = {GROUP_DESCRIPTORS, G_N_ELEMENTS(GROUP_DESCRIPTORS)};
const MetricTable TEAM_METRICS = {TEAM_DESCRIPTORS, G_N_ELEMENTS(TEAM_DESCRIPTORS)};
const MetricTable USER_METRICS = {USER_DESCRIPTORS, G_N_ELEMENTS(USER_DESCRIPTORS)};
const MetricTable SERVICE_METRICS = {SERVICE_DESCRIPTORS, G_N_ELEMENTS(SERVICE_DESCRIPTORS)};

const char *const BIN_NAMES[BIN_COUNT] = {
    "kept",       "lost",          "checkpoint", "slowdown", "down", "idle_held", "idle_fragmented",
    "idle_quota", "idle_no_demand"};
const char *const JOB_STATE_NAMES[JOB_STATE_COUNT] = {"completed", "timeout", "cancelled",
                                                      "never_started", "unfinished"};
const char *const OUTCOME_NAMES[OUTCOME_COUNT] = {"completed",  "preempted", "node_failed",
                                                  "timeout",    "cancelled", "drained",
                                                  "unfinished", "resized",   "withdrawn"};
const char *const OBSTACLE_NAMES[OBSTACLE_COUNT] = {"none", "nodes", "ceiling", "quota"};
const char *const REASON_NAMES[REASON_COUNT] = {"quota",         "ceiling",  "budget",   "window",
                                                "floors",        "order",    "reserved", "capacity",
                                                "fragmentation", "eviction", "held"};
const char *const STOP_REASON_NAMES[STOP_REASON_COUNT] = {"drained", "until", "livelock",
                                                          "deadlock"};
const char *const CONFLICT_NAMES[CONFLICT_KIND_COUNT] = {
    "ceiling", "budget", "window",      "unpreemptible", "protected",
    "cascade", "floors", "reservation", "starvation"};
const char *const PERIOD_KIND_NAMES[PERIOD_KIND_COUNT] = {"week", "month"};

static void clear_groups(GroupMetricsArray *groups)
{
    FOR_EACH (group, *groups)
        g_free(group->name);
    ARRAY_FREE(*groups);
}

static void clear_unschedulable_jobs(UnschedulableJobs *jobs)
{
    FOR_EACH (id, jobs->first_ids)
        g_free(*id);
    ARRAY_FREE(jobs->first_ids);
    FOR_EACH (cause, jobs->causes)
        g_free(*cause);
    ARRAY_FREE(jobs->causes);
}

void summary_clear(Summary *summary)
{
    g_free(summary->name);
    g_free(summary->policy);
    clear_groups(&summary->teams);
    clear_groups(&summary->classes);
    clear_groups(&summary->services);
    g_free(summary->arbiter);
    FOR_EACH (assumption, summary->assumptions)
        g_free(assumption->text);
    ARRAY_FREE(summary->assumptions);
    for (int obstacle = 0; obstacle < OBSTACLE_COUNT; obstacle++)
        clear_unschedulable_jobs(&summary->unschedulable[obstacle]);
    clear_unschedulable_jobs(&summary->stuck);
    *summary = (Summary){};
}

Summary results_take_summary(Results *results)
{
    Summary summary = results->summary;
    g_free(results->jobs);
    clear_groups(&results->users);
    clear_groups(&results->sizes);
    ARRAY_FREE(results->series.points);
    g_free(results->series.team_allocated);
    g_free(results->series.team_queued);
    for (int kind = 0; kind < SERIES_LIMIT_COUNT; kind++)
        g_free(results->series.team_limits[kind]);
    ARRAY_FREE(results->periods);
    ARRAY_FREE(results->usage);
    ARRAY_FREE(results->promise_results);
    *results = (Results){};
    return summary;
}

void results_clear(Results *results)
{
    Summary summary = results_take_summary(results);
    summary_clear(&summary);
}
