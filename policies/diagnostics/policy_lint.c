#include "policies/diagnostics/policy_lint.h"

#include "sim/engine/checkpoint.h"
#include "sim/model/obstacle_cause.h"
#include "sim/util/units.h"

#include <math.h>

typedef struct {
    const PolicyCapabilities *capabilities;
    const ConfigNode *root;
    Scenario *scenario;
    bool can_preempt;
} PolicyLinter;

static FileLocation get_policy_key_location(const PolicyLinter *linter, const char *key)
{
    return config_get_location(linter->root, "policy", key, nullptr);
}

static int64_t count_zone_gpus(const Cluster *cluster, const Zone *zone)
{
    return (int64_t)zone->nodes.count * cluster->pools.data[zone->pool].node_size.gpus;
}

/* Returns the minimum, over `team` and its ancestors, of the peak value of the limit `limit_kind`.
 */
static double get_effective_limit(const Scenario *scenario, int32_t team, LimitKind limit_kind)
{
    double limit = UNLIMITED;
    for (; team != NONE; team = scenario->teams.data[team].parent)
        limit = fmin(limit, team_get_max_limit(scenario, team, limit_kind));
    return limit;
}

int32_t compute_team_max_gpus(const PolicyCapabilities *capabilities, const Scenario *scenario,
                              int32_t team)
{
    double gpus = 0;
    FOR_EACH (zone, scenario->teams.data[team].zones)
        gpus += (double)count_zone_gpus(&scenario->cluster, &scenario->cluster.zones.data[*zone]);
    if (capabilities->quota_enforcement == QUOTA_ON_ALL_JOBS)
        gpus = fmin(gpus, get_effective_limit(scenario, team, LIMIT_QUOTA));
    return (int32_t)fmin(gpus, get_effective_limit(scenario, team, LIMIT_CEILING));
}

/* Floors and quotas */

/* `team_counts` is the number of teams that may use each zone. */
static bool team_shares_nodes(const Scenario *scenario, const int32_t *team_counts, int32_t team)
{
    FOR_EACH (zone, scenario->teams.data[team].zones)
        if (team_counts[*zone] > 1)
            return true;
    return false;
}

static void warn_unreclaimable_floor(const PolicyLinter *linter, const char *section,
                                     const char *name)
{
    scenario_add_warning(linter->scenario, "floor-not-reclaimable",
                         config_get_location(linter->root, section, name, "floor", nullptr),
                         "the floor of '%s' cannot be reclaimed, because no job can be preempted%s",
                         name,
                         linter->capabilities->lends_floors
                             ? ""
                             : "; GPUs kept free for the floor can be fragmented or drained");
}

/* For a policy that cannot preempt: warns about the floors and quota that other teams may occupy.
 */
static void lint_unreclaimable_limits(const PolicyLinter *linter)
{
    Scenario *scenario = linter->scenario;
    int32_t *team_counts = g_new0(int32_t, scenario->cluster.zones.count);
    for (int32_t team = 0; team < scenario->teams.count; team++)
        FOR_EACH (zone, scenario->teams.data[team].zones)
            team_counts[*zone]++;
    const char *lender_name = nullptr;
    for (int32_t team = 0; team < scenario->teams.count; team++) {
        if (!team_shares_nodes(scenario, team_counts, team))
            continue;
        double floor = team_get_max_limit(scenario, team, LIMIT_FLOOR);
        if (floor > 0)
            warn_unreclaimable_floor(linter, "teams", scenario->teams.data[team].name);
        if (!lender_name && team_get_max_limit(scenario, team, LIMIT_QUOTA) > floor &&
            team_get_max_limit(scenario, team, LIMIT_LEND) > 0)
            lender_name = scenario->teams.data[team].name;
    }
    g_free(team_counts);
    for (int32_t job_class = 0; job_class < scenario->classes.count; job_class++)
        if (class_get_max_limit(scenario, job_class, LIMIT_FLOOR) > 0)
            warn_unreclaimable_floor(linter, "classes", scenario->classes.data[job_class].name);
    if (lender_name && linter->capabilities->lends_quota)
        scenario_add_warning(scenario, "quota-not-reclaimable",
                             get_policy_key_location(linter, linter->capabilities->quota_key),
                             "idle quota is lent but no job can be preempted, so a team such as "
                             "'%s' regains its quota only when the borrowing jobs end",
                             lender_name);
}

/* Warns if preempting a job of any class can take longer than the floor `promise` allows. */
static void lint_floor_promise(const PolicyLinter *linter, const Promise *promise)
{
    const Scenario *scenario = linter->scenario;
    for (int32_t i = 0; i < scenario->classes.count; i++) {
        const JobClass *victim_class = &scenario->classes.data[i];
        Millis notice = policy_get_notice(linter->capabilities, scenario, &(Job){.job_class = i});
        Millis write_time =
            checkpoint_resolve_params(scenario, &(Job){.gpus = 1}, 1).write_duration;
        bool all_checkpoint_on_notice =
            scenario->checkpoint.enabled && scenario->checkpoint.heeds_notice == 1;
        Millis reclaim_delay =
            MAX(victim_class->protected_runtime, linter->capabilities->max_protected_runtime) +
            (all_checkpoint_on_notice ? MIN(notice, write_time) : notice);
        if (!victim_class->preemptible || i == promise->job_class ||
            reclaim_delay <= promise->within)
            continue;
        scenario_add_warning(linter->scenario, "floor-slower-than-promised", promise->location,
                             "the floor of %s is promised within %s, but is lent to %s jobs, whose "
                             "protected time plus notice can reach %s",
                             promise->subject, format_duration(to_seconds(promise->within)).text,
                             victim_class->name, format_duration(to_seconds(reclaim_delay)).text);
        return;
    }
}

/* Work lost to preemption */

/* Returns whether priorities, borrowing or floors can cause a preemption. Returns true for an empty
 * trace, whose jobs are unknown. */
static bool can_trigger_preemption(const PolicyLinter *linter)
{
    const Scenario *scenario = linter->scenario;
    const Trace *trace = &scenario->trace;
    FOR_EACH (job, trace->jobs)
        if (job->priority != trace->jobs.data[0].priority ||
            (job->team != trace->jobs.data[0].team && linter->capabilities->lends_quota) ||
            team_get_max_limit(scenario, job->team, LIMIT_FLOOR) > 0 ||
            class_get_max_limit(scenario, job->job_class, LIMIT_FLOOR) > 0)
            return true;
    return trace->jobs.count == 0;
}

typedef struct {
    /* The values of the job that maximises `write_time` - `notice`. */
    Millis notice, write_time;
    /* The values of the job that maximises `interval` - `protected_runtime`. */
    Millis protected_runtime, interval;
    bool has_job_without_checkpoints; /* a preemptible job never writes a checkpoint */
} CheckpointRisk;

static void update_checkpoint_risk(const PolicyLinter *linter, const Job *job,
                                   CheckpointRisk *checkpoint_risk)
{
    const Scenario *scenario = linter->scenario;
    const JobClass *job_class = &scenario->classes.data[job->job_class];
    const JobAttributes *attributes = trace_get_attributes(&scenario->trace, job);
    if (!job_class->preemptible || attributes->service != NONE)
        return;
    int32_t node_gpus = cluster_get_default_node_size(&scenario->cluster).gpus;
    CheckpointParams checkpoint_params =
        checkpoint_resolve_params(scenario, job, (job->gpus + node_gpus - 1) / node_gpus);
    Millis notice = policy_get_notice(linter->capabilities, scenario, job);
    if (notice > 0 && checkpoint_params.write_duration - notice >
                          checkpoint_risk->write_time - checkpoint_risk->notice) {
        checkpoint_risk->notice = notice;
        checkpoint_risk->write_time = checkpoint_params.write_duration;
    }
    if (checkpoint_params.is_enabled && notice > 0 && scenario->checkpoint.heeds_notice == 1)
        return;
    Millis protected_runtime =
        MAX(job_get_protected_runtime(scenario, job), linter->capabilities->max_protected_runtime);
    if (protected_runtime >= job->duration)
        return;
    checkpoint_risk->has_job_without_checkpoints |= checkpoint_params.interval == 0;
    if (checkpoint_params.interval - protected_runtime >
        checkpoint_risk->interval - checkpoint_risk->protected_runtime) {
        checkpoint_risk->protected_runtime = protected_runtime;
        checkpoint_risk->interval = checkpoint_params.interval;
    }
}

static void lint_lost_work(const PolicyLinter *linter)
{
    Scenario *scenario = linter->scenario;
    CheckpointRisk checkpoint_risk = {};
    FOR_EACH (job, scenario->trace.jobs)
        update_checkpoint_risk(linter, job, &checkpoint_risk);
    for (int32_t i = 0; scenario->trace.jobs.count == 0 && i < scenario->classes.count; i++) {
        int32_t gpus = cluster_get_default_node_size(&scenario->cluster).gpus;
        update_checkpoint_risk(linter, &(Job){.job_class = i, .gpus = gpus, .duration = NEVER},
                               &checkpoint_risk);
    }
    FileLocation location = get_policy_key_location(linter, linter->capabilities->preemption_key);
    if (checkpoint_risk.write_time > checkpoint_risk.notice)
        scenario_add_warning(
            scenario, "notice-shorter-than-write", location,
            "the notice (%.10g s) is shorter than the checkpoint write time (%.10g s), so a victim "
            "holds its GPUs for the whole notice and still loses its work",
            to_seconds(checkpoint_risk.notice), to_seconds(checkpoint_risk.write_time));
    if (checkpoint_risk.has_job_without_checkpoints)
        scenario_add_warning(
            scenario, "eviction-without-checkpoints", location,
            "jobs without checkpoints can be preempted, and then restart from the beginning");
    if (checkpoint_risk.interval > checkpoint_risk.protected_runtime)
        scenario_add_warning(
            scenario, "eviction-before-checkpoint", location,
            "a job can be preempted after %s without writing a checkpoint, but its checkpoint "
            "interval is %s, so it may never make progress; set a notice or a protected time",
            format_duration(to_seconds(checkpoint_risk.protected_runtime)).text,
            format_duration(to_seconds(checkpoint_risk.interval)).text);
}

/* Jobs that can never run */

typedef enum {
    SCHEDULABLE,
    EXCEEDS_NODES,
    EXCEEDS_CEILING,
    EXCEEDS_QUOTA,
    EXCEEDS_UNRESERVED_GPUS,
    UNSCHEDULABLE_REASON_COUNT
} UnschedulableReason;

/* Returns the GPUs of the shared zones minus the constant floors of the top-level teams that use
 * them. A job may use the returned GPU count plus the floor of its own top-level team. */
static int64_t count_unreserved_gpus(const Scenario *scenario)
{
    int64_t gpus = 0;
    FOR_EACH (zone, scenario->cluster.zones)
        gpus += zone->owner == NONE ? count_zone_gpus(&scenario->cluster, zone) : 0;
    FOR_EACH (team, scenario->teams)
        if (team->parent == NONE && !team->limit_schedules[LIMIT_FLOOR] &&
            !team_owns_nodes(scenario, (int32_t)(team - scenario->teams.data)))
            gpus -= team->floor;
    return gpus;
}

static UnschedulableReason find_unschedulable_reason(const PolicyLinter *linter, const Job *job,
                                                     int64_t unreserved_gpus)
{
    const Scenario *scenario = linter->scenario;
    const Team *team = &scenario->teams.data[job->team];
    int32_t gpus = job_get_min_gpus(scenario, job);
    if (job->gpus && !job_fits_empty_cluster(scenario, job))
        return EXCEEDS_NODES;
    if (gpus > get_effective_limit(scenario, job->team, LIMIT_CEILING) ||
        gpus > class_get_max_limit(scenario, job->job_class, LIMIT_CEILING) ||
        gpus > team_get_user_limits(team, job->user).ceiling)
        return EXCEEDS_CEILING;
    bool is_preemptible = scenario->classes.data[job->job_class].preemptible;
    QuotaEnforcement enforcement = linter->capabilities->quota_enforcement;
    if ((enforcement == QUOTA_ON_ALL_JOBS ||
         (enforcement == QUOTA_ON_NON_PREEMPTIBLE && !is_preemptible)) &&
        gpus > get_effective_limit(scenario, job->team, LIMIT_QUOTA))
        return EXCEEDS_QUOTA;
    if (linter->capabilities->lends_floors || (linter->can_preempt && is_preemptible) ||
        team_owns_nodes(scenario, job->team))
        return SCHEDULABLE;
    while (team->parent != NONE)
        team = &scenario->teams.data[team->parent];
    return gpus > MAX(unreserved_gpus, 0) + team->floor ? EXCEEDS_UNRESERVED_GPUS : SCHEDULABLE;
}

static void lint_unschedulable_jobs(const PolicyLinter *linter)
{
    static const char *const REASON_TEXTS[UNSCHEDULABLE_REASON_COUNT] = {
        [EXCEEDS_NODES] = "the nodes available to the team",
        [EXCEEDS_CEILING] = "a ceiling",
        [EXCEEDS_QUOTA] = "the enforced quota",
        [EXCEEDS_UNRESERVED_GPUS] =
            "the capacity outside other teams' floors, which only preemptible jobs can use",
    };
    const Trace *trace = &linter->scenario->trace;
    int64_t unreserved_gpus = count_unreserved_gpus(linter->scenario);
    int32_t job_counts[UNSCHEDULABLE_REASON_COUNT] = {};
    JobId first_job_ids[UNSCHEDULABLE_REASON_COUNT] = {};
    for (JobId job = trace->jobs.count - 1; job >= 0; job--) {
        UnschedulableReason reason =
            find_unschedulable_reason(linter, &trace->jobs.data[job], unreserved_gpus);
        job_counts[reason]++;
        first_job_ids[reason] = job;
    }
    for (UnschedulableReason reason = EXCEEDS_NODES; reason < UNSCHEDULABLE_REASON_COUNT;
         reason++) {
        if (job_counts[reason] == 0)
            continue;
        const Job *first_job = &trace->jobs.data[first_job_ids[reason]];
        g_autofree char *cause = reason == EXCEEDS_NODES
                                     ? describe_node_obstacle(linter->scenario, first_job)
                                     : g_strdup_printf("requests %d GPUs", first_job->gpus);
        IdBuffer id_buffer;
        scenario_add_warning(
            linter->scenario, "job-never-runs", config_get_location(linter->root, "trace", nullptr),
            "%s job%s can never run: the request exceeds %s; the first is job %s, which %s",
            format_count(job_counts[reason]).text, job_counts[reason] == 1 ? "" : "s",
            REASON_TEXTS[reason], trace_format_job_id(trace, first_job_ids[reason], &id_buffer),
            cause);
    }
}

void lint_policy(const PolicyCapabilities *capabilities, const ConfigNode *root, Scenario *scenario)
{
    PolicyLinter linter = {capabilities, root, scenario,
                           policy_can_preempt(capabilities, scenario)};
    if (!linter.can_preempt)
        lint_unreclaimable_limits(&linter);
    FOR_EACH (promise, scenario->promises)
        if (linter.can_preempt && promise->kind == PROMISE_FLOOR && !promise->is_implied)
            lint_floor_promise(&linter, promise);
    if (linter.can_preempt && !capabilities->cancels_preempted_jobs &&
        can_trigger_preemption(&linter))
        lint_lost_work(&linter);
    lint_unschedulable_jobs(&linter);
}
