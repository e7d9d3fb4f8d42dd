#include "policies/kubernetes/family.h"

#include "policies/diagnostics/implied_promises.h"
#include "policies/diagnostics/policy_lint.h"
#include "policies/diagnostics/preset.h"
#include "policies/kubernetes/scheduler.h"
#include "sim/engine/engine.h"

#define PRESET_NAME "kubernetes"

#define FLAG_SETTING(name, field, help_text)                                                       \
    {.key = (name),                                                                                \
     .type = SETTING_BOOL,                                                                         \
     .offset = offsetof(KubeSettings, field),                                                      \
     .default_value = "true",                                                                      \
     .help = (help_text)}

static const char *const SCORING_STRATEGY_NAMES[] = {"least-allocated", "most-allocated", nullptr};

static const Setting SETTINGS[] = {
    FLAG_SETTING("quotas", enforces_quotas,
                 "enforce each team's quota as a namespace ResourceQuota"),
    FLAG_SETTING("preemption", enables_preemption,
                 "an unschedulable pod preempts lower-priority pods"),
    {FIELD_SETTING(KubeSettings, scoring, SETTING_CHOICE), .default_value = "least-allocated",
     .help = "least-allocated spreads pods; most-allocated packs by GPUs",
     .choices = SCORING_STRATEGY_NAMES},
    FLAG_SETTING("interleave", interleaves_pods,
                 "jobs that arrive together create pods round-robin"),
    {FIELD_SETTING(KubeSettings, gang_timeout, SETTING_DURATION),
     .help = "time after which a partially placed job deletes its pods and retries", .min = 1},
    NOTICE_SETTING(KubeSettings, "30s"),
    {},
};

static const Preset PRESET = {PRESET_NAME, "the default scheduler, which places one pod at a time",
                              SETTINGS};

static char *format_help()
{
    GString *text = g_string_new(nullptr);
    preset_append_help(&PRESET, text);
    return g_string_free(text, FALSE);
}

static void list_keys(SettingList *keys)
{
    ARRAY_PUSH(*keys, preset_to_setting(&PRESET));
}

static bool matches_policy(const ConfigNode *policy)
{
    return preset_matches(&PRESET, policy);
}

static bool read_policy(void *self, ConfigNode *root, ScenarioOptions *, char **name, Error *error)
{
    *name = g_strdup(PRESET_NAME);
    return preset_read(&PRESET, root, self, error);
}

static bool prepare_policy(void *self, const ConfigNode *root, Scenario *scenario, Error *)
{
    const KubeSettings *settings = self;
    unsigned unsupported_features = UNSUPPORTED_TEAM_FLOORS | UNSUPPORTED_PARENT_FLOORS |
                                    UNSUPPORTED_CLASS_FLOORS | UNSUPPORTED_LOCALITY |
                                    UNSUPPORTED_ELASTIC_JOBS;
    if (settings->enables_preemption)
        unsupported_features |= UNSUPPORTED_PREEMPTION_PROTECTION;
    if (!settings->enforces_quotas)
        unsupported_features |= UNSUPPORTED_LENDING_LIMITS;
    preset_report_unsupported(&PRESET, unsupported_features, root, scenario);
    /* kube-scheduler does not use time limits for scheduling. */
    scenario_remove_assumptions(scenario, "time limits");
    Resources node_size = cluster_get_default_node_size(&scenario->cluster);
    if (settings->scoring == LEAST_ALLOCATED && !node_size.millicpus && !node_size.memory_mib)
        scenario_add_assumption(scenario, "requests",
                                "Kubernetes scores nodes by CPUs and memory; pods are assumed to "
                                "request both in proportion to their GPUs.");
    return true;
}

static bool run_policy(const void *self, const Scenario *scenario, JobId traced_job, Record *record,
                       Error *error)
{
    if (!engine_run(scenario, &KUBE_SCHEDULER, &(KubeRunOptions){self, traced_job}, record, error))
        return false;
    /* A deadlock does not stop the other jobs, so it is detected only at the end of the run. */
    if (record->stuck_jobs.count && record->stop_reason == STOP_DRAINED)
        record->stop_reason = STOP_DEADLOCK;
    return true;
}

/* The wasted GPU time is that of each deadlocked job's final standby interval. */
static void add_deadlock_warning(Scenario *scenario, const Record *record)
{
    g_autoptr(GHashTable) uncounted_jobs = g_hash_table_new(nullptr, nullptr);
    FOR_EACH (job, record->stuck_jobs)
        g_hash_table_add(uncounted_jobs, GINT_TO_POINTER(*job));
    Millis run_end_time =
        MAX(record->end, scenario->measure_end != NEVER ? scenario->measure_end : 0);
    Millis last_standby_end_time = 0;
    FOR_EACH (standby, record->standbys)
        last_standby_end_time = MAX(last_standby_end_time, standby->end);

    Millis deadlock_start_time = 0;
    int64_t deadlocked_gpus = 0;
    double wasted_gpu_hours = 0;
    FOR_EACH (standby, record->standbys) {
        if (standby->end < last_standby_end_time ||
            !g_hash_table_remove(uncounted_jobs, GINT_TO_POINTER(standby->job)))
            continue;
        Millis standby_duration = MAX(MIN(standby->end, run_end_time) - standby->start, 0);
        deadlock_start_time = MAX(deadlock_start_time, standby->start);
        deadlocked_gpus += standby->gpus;
        wasted_gpu_hours += standby->gpus * (double)standby_duration / HOUR;
    }
    if (wasted_gpu_hours > 0)
        scenario_add_warning(scenario, "gang-deadlock", (FileLocation){},
                             "under " PRESET_NAME
                             ", partially placed jobs are deadlocked: from %s, they hold %s "
                             "GPUs, wasting %s GPU-hours by the end of the run",
                             format_duration(to_seconds(deadlock_start_time)).text,
                             format_count(deadlocked_gpus).text,
                             format_count((int64_t)(wasted_gpu_hours + 0.5)).text);
}

static bool report_run(const void *, const Record *record, Scenario *scenario, Error *)
{
    if (record->stuck_jobs.count && record->stop_reason != STOP_LIVELOCK)
        add_deadlock_warning(scenario, record);
    return true;
}

static PolicyCapabilities get_capabilities(const KubeSettings *settings)
{
    return (PolicyCapabilities){.quota_enforcement = settings->enforces_quotas ? QUOTA_ON_ALL_JOBS
                                                                               : QUOTA_NOT_ENFORCED,
                                .lends_floors = true,
                                .preempts_jobs = settings->enables_preemption,
                                .has_notice_period = settings->notice > 0,
                                .notice = settings->notice,
                                .quota_key = PRESET_NAME,
                                .preemption_key = PRESET_NAME,
                                .order_key = PRESET_NAME};
}

static void derive_implied_promises(const void *self, const ConfigNode *root, Scenario *scenario)
{
    PolicyCapabilities capabilities = get_capabilities(self);
    add_implied_promises(&capabilities, root, scenario);
}

static bool has_multiple_pods(const Scenario *scenario, const Job *job)
{
    PlacementRequest request;
    FOR_EACH (zone, scenario->teams.data[job->team].zones)
        if (placement_request_init(scenario, job, *zone, &request))
            return request.chunk.gpus < request.gpus;
    return false;
}

static void lint_scenario(const void *self, const ConfigNode *root, Scenario *scenario)
{
    const KubeSettings *settings = self;
    PolicyCapabilities capabilities = get_capabilities(settings);
    lint_policy(&capabilities, root, scenario);
    int64_t gang_count = 0;
    FOR_EACH (job, scenario->trace.jobs)
        gang_count += has_multiple_pods(scenario, job);
    if (gang_count > 1 && !settings->gang_timeout)
        scenario_add_warning(scenario, "gangs-can-deadlock",
                             config_get_location(root, "policy", nullptr),
                             "%s jobs have multiple pods, which are placed one at a time, so "
                             "partially placed jobs can deadlock; set gang_timeout to recover",
                             format_count(gang_count).text);
}

static int32_t get_team_max_gpus(const void *self, const Scenario *scenario, int32_t team)
{
    PolicyCapabilities capabilities = get_capabilities(self);
    return compute_team_max_gpus(&capabilities, scenario, team);
}

static void suggest_gang_timeout(const FixContext *context)
{
    const KubeSettings *settings = context->policy;
    if (context->record->standbys.count && !settings->gang_timeout)
        preset_suggest_setting(
            context, "gang_timeout", "5m",
            "a partially placed job holds its GPUs for as long as it is pending");
}

static void suggest_setting_changes(const FixContext *context)
{
    const KubeSettings *settings = context->policy;
    suggest_gang_timeout(context);
    if (settings->scoring == LEAST_ALLOCATED)
        preset_suggest_setting(context, "scoring", "most-allocated",
                               "small pods are spread across all nodes, so no whole node is free");
    if (!settings->enables_preemption)
        preset_suggest_setting(context, "preemption", "true", "preemption is disabled");
    if (settings->enforces_quotas)
        preset_suggest_setting(context, "quotas", "false",
                               "an exhausted ResourceQuota rejects pods regardless of priority");
    else
        preset_suggest_setting(context, "quotas", "true", "other teams can use all GPUs");
}

static void suggest_fixes(const void *self, const Scenario *scenario, const Record *record,
                          const Promise *promise, const PromiseResult *promise_result,
                          FixSuggestions *suggestions)
{
    const FixContext context = {.policy = self,
                                .capabilities = get_capabilities(self),
                                .suggest_notice = preset_suggest_notice,
                                .scenario = scenario,
                                .record = record,
                                .promise = promise,
                                .witness = &promise_result->witness,
                                .suggestions = suggestions};
    PromiseKind promise_kind = promise->kind;
    if (promise_kind == PROMISE_EVICTIONS)
        preset_suggest_setting(&context, "preemption", "false",
                               "a job can be preempted repeatedly");
    else if (promise_kind == PROMISE_OVERTAKEN && record->stuck_jobs.count)
        suggest_gang_timeout(&context);
    else if (promise_kind != PROMISE_OVERTAKEN && promise_kind != PROMISE_CEILING &&
             promise_kind != PROMISE_NOTICE && promise_kind != PROMISE_RESUME)
        suggest_setting_changes(&context);
    preset_suggest_scenario_fixes(&context);
}

const PolicyFamily KUBERNETES_FAMILY = {
    .parser = {.state_size = sizeof(KubeSettings),
               .names = (const char *const[]){PRESET_NAME, nullptr},
               .format_help = format_help,
               .matches = matches_policy,
               .list_keys = list_keys,
               .read = read_policy,
               .prepare = prepare_policy},
    .run = run_policy,
    .diagnostics = {.report_run = report_run,
                    .derive_implied_promises = derive_implied_promises,
                    .lint_scenario = lint_scenario,
                    .get_team_max_gpus = get_team_max_gpus,
                    .suggest_fixes = suggest_fixes},
};
