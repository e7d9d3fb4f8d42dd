#include "policies/slurm/diagnostics/fix_suggestions.h"

#include "policies/diagnostics/fix_suggestions.h"
#include "policies/slurm/diagnostics/preemptee_classes.h"
#include "policies/slurm/diagnostics/site_queries.h"
#include "policies/slurm/parser/token_list.h"
#include "policies/slurm/parser/values.h"

#define CONF_PREFIX "policy.slurm.conf."
/* The priority weight to suggest if all weights are 0. */
constexpr int DEFAULT_SUGGESTED_WEIGHT = 100000;
constexpr double MAX_SUGGESTED_WEIGHT = 1e9;

static const SlurmSite *get_site(const FixContext *context)
{
    return context->policy;
}

/* Takes ownership of `key`. `conf_assignment` is a "Key=value" of slurm.conf without which the
 * change would have no effect, or nullptr. */
static void suggest_with_prerequisite(const FixContext *context, char *key, const char *value,
                                      const char *reason, const char *conf_assignment)
{
    FixSuggestions *suggestions = context->suggestions;
    int32_t old_count = suggestions->count;
    add_fix_suggestion(context, key, value, reason);
    if (conf_assignment && suggestions->count > old_count)
        suggestions->data[suggestions->count - 1].extra_assignment =
            g_strconcat(CONF_PREFIX, conf_assignment, nullptr);
}

static char *format_conf_key(const char *key)
{
    return g_strconcat(CONF_PREFIX, key, nullptr);
}

static void suggest_conf_value(const FixContext *context, const char *key, const char *value,
                               const char *reason)
{
    add_fix_suggestion(context, format_conf_key(key), value, reason);
}

/* Limits */

/* Returns the site's AccountingStorageEnforce with `limits` added. Free it with g_free. */
static char *format_enforce_options_with_limits(const SlurmSite *site)
{
    const char *options = config_get_text(site->sources.conf, "AccountingStorageEnforce");
    return g_strconcat(options ? options : "associations", ",limits", nullptr);
}

/* Suggests a GrpTRES, or a ceiling if the site's files do not define the team's account. */
static void suggest_gpu_limit(const FixContext *context, int32_t team, int64_t gpus,
                              const char *reason)
{
    const SlurmSite *site = get_site(context);
    int32_t account = site->account_by_team.data[team];
    if (account == NONE || !site->sources.associations.data[account]) {
        add_fix_suggestion(context, format_team_key(context, team, "ceiling"),
                           format_integer(gpus).text, reason);
        return;
    }
    g_autofree char *enforce_options = format_enforce_options_with_limits(site);
    g_autofree char *assignment =
        g_strconcat("AccountingStorageEnforce=", enforce_options, nullptr);
    char *key = format_setting_key(
        "policy.slurm.accounts", site->config.associations.data[account].name, "GrpTRES.gres/gpu");
    suggest_with_prerequisite(context, key, format_integer(gpus).text, reason,
                              site->config.enforces_limits ? nullptr : assignment);
}

static void suggest_limit_enforcement(const FixContext *context)
{
    const SlurmSite *site = get_site(context);
    const Promise *promise = context->promise;
    g_autofree char *enforce_options = format_enforce_options_with_limits(site);
    if (!site->config.enforces_limits && site->sources.first_limit_record)
        suggest_conf_value(context, "AccountingStorageEnforce", enforce_options,
                           "Slurm enforces limits only with the limits or safe option");
    int32_t account = promise->team == NONE ? NONE : site->account_by_team.data[promise->team];
    if (account == NONE)
        return;
    int32_t qos = site->overriding_qos[account];
    if (qos != NONE)
        add_fix_suggestion(context,
                           format_setting_key("policy.slurm.qos", site->config.qos.data[qos].name,
                                              "GrpTRES.gres/gpu"),
                           "-1", "the QOS limit overrides the account limit");
    if (promise->gpus >= 0)
        suggest_gpu_limit(context, promise->team, promise->gpus,
                          "no limit enforces the promised ceiling");
}

/* Suggests limits that make `gpus` available to the promise's team: higher limits for the team and
 * its ancestors, then lower limits for the accounts of the blocking jobs. */
static void suggest_limits_for_floor(const FixContext *context, int32_t gpus)
{
    const Scenario *scenario = context->scenario;
    int32_t team = context->promise->team;
    if (team == NONE || gpus <= 0)
        return;
    FOR_EACH_TEAM_TO_ROOT (ancestor, scenario, team)
        if (scenario->teams.data[ancestor].ceiling < gpus)
            suggest_gpu_limit(context, ancestor, gpus, "the limit is below the promised GPU count");
    for (int32_t i = 0; i < context->witness->blocking_job_count; i++) {
        const Job *blocking_job = &scenario->trace.jobs.data[context->witness->blocking_jobs[i]];
        /* The highest ancestor of the blocking job's team that does not contain `team`. */
        int32_t competing_team = NONE;
        FOR_EACH_TEAM_TO_ROOT (ancestor, scenario, blocking_job->team)
            if (!team_is_in_subtree(scenario, team, ancestor))
                competing_team = ancestor;
        if (competing_team != NONE && scenario->cluster.gpus > gpus &&
            scenario->teams.data[competing_team].ceiling > scenario->cluster.gpus - gpus)
            suggest_gpu_limit(context, competing_team, scenario->cluster.gpus - gpus,
                              "another account can use the promised GPUs");
    }
}

/* Suggests fixes for a job that starves because smaller jobs saturate its account's limit. */
static void suggest_limit_starvation_fixes(const FixContext *context)
{
    const SlurmConfig *config = &get_site(context)->config;
    const Scenario *scenario = context->scenario;
    if (context->witness->job == NONE)
        return;
    int32_t team = scenario->trace.jobs.data[context->witness->job].team;
    const double *wait_by_reason = context->record->team_waits[team];
    if (wait_by_reason[REASON_QUOTA] + wait_by_reason[REASON_CEILING] == 0)
        return;
    const char *reason =
        "a job blocked by a limit reserves none of that limit, so smaller jobs keep it full";
    /* Backfill would start the smaller jobs on other nodes despite assoc_limit_stop. */
    if (!config->assoc_limit_stop && !config->backfill.is_enabled)
        suggest_conf_value(context, "SchedulerParameters.assoc_limit_stop", "true", reason);
    /* Slurm tests limits before it selects nodes, so a limit equal to the cluster's size still
     * blocks jobs. Running plus requested GPUs never exceed twice the cluster's size. */
    int64_t unreachable_limit = 2 * (int64_t)scenario->cluster.gpus;
    FOR_EACH_TEAM_TO_ROOT (ancestor, scenario, team)
        if (scenario->teams.data[ancestor].ceiling < unreachable_limit)
            suggest_gpu_limit(context, ancestor, unreachable_limit, reason);
}

/* Preemption */

static char *format_preemptee_key(const SlurmSite *site, const PreempteeClass *preemptee,
                                  const char *key)
{
    return format_setting_key(site->config.preemption.type == PREEMPT_TYPE_QOS ? "policy.slurm.qos"
                                                                               : CONF_PREFIX
                                  "PartitionName",
                              preemptee->name, key);
}

static void suggest_grace_time(const FixContext *context, Millis notice_duration,
                               const char *reason)
{
    const SlurmSite *site = get_site(context);
    PreempteeClasses preemptee_classes = slurm_list_preemptee_classes(site);
    FOR_EACH (preemptee, preemptee_classes)
        if (preemptee->grace_time < notice_duration)
            add_fix_suggestion(context, format_preemptee_key(site, preemptee, "GraceTime"),
                               format_integer((notice_duration + SECOND - 1) / SECOND).text,
                               reason);
    ARRAY_FREE(preemptee_classes);
}

static void suggest_requeue(const FixContext *context)
{
    const SlurmSite *site = get_site(context);
    const char *reason = "a preempted job is cancelled";
    if (!site->config.job_requeue)
        suggest_conf_value(context, "JobRequeue", "1", reason);
    PreempteeClasses preemptee_classes = slurm_list_preemptee_classes(site);
    FOR_EACH (preemptee, preemptee_classes)
        if (preemptee->mode == PREEMPT_MODE_CANCEL)
            add_fix_suggestion(
                context,
                token_list_contains(config_get_text(preemptee->record, "PreemptMode"), "CANCEL")
                    ? format_preemptee_key(site, preemptee, "PreemptMode")
                    : format_conf_key("PreemptMode"),
                "REQUEUE", reason);
    ARRAY_FREE(preemptee_classes);
}

/* Suggests a PreemptType if preemption is disabled but the QOS have Preempt lists or the partitions
 * have different PriorityTiers. */
static void suggest_preempt_type(const FixContext *context)
{
    const SlurmConfig *config = &get_site(context)->config;
    bool has_preempt_lists = false, has_tiers = false;
    FOR_EACH (qos, config->qos)
        has_preempt_lists |= qos->preemptee_qos.count > 0;
    FOR_EACH (partition, config->partitions)
        has_tiers |= partition->priority_tier != config->partitions.data[0].priority_tier;
    if (config->preemption.type == PREEMPT_TYPE_NONE && (has_preempt_lists || has_tiers))
        suggest_with_prerequisite(context, format_conf_key("PreemptType"),
                                  has_preempt_lists ? "preempt/qos" : "preempt/partition_prio",
                                  "preemption is disabled", "PreemptMode=REQUEUE");
}

/* Suggests changes that let preemption free GPUs within `max_delay`. */
static void suggest_faster_preemption(const FixContext *context, Millis max_delay)
{
    const SlurmSite *site = get_site(context);
    PreempteeClasses preemptee_classes = slurm_list_preemptee_classes(site);
    FOR_EACH (preemptee, preemptee_classes) {
        if (preemptee->exempt_time > 0)
            add_fix_suggestion(
                context,
                config_get(preemptee->record, "PreemptExemptTime")
                    ? format_preemptee_key(site, preemptee, "PreemptExemptTime")
                    : format_conf_key("PreemptExemptTime"),
                "0", "jobs are exempt from preemption for longer than the promise allows");
        if (preemptee->grace_time > max_delay / 2)
            add_fix_suggestion(context, format_preemptee_key(site, preemptee, "GraceTime"),
                               format_integer(max_delay / 2 / SECOND).text,
                               "the grace time is longer than the promise allows");
    }
    ARRAY_FREE(preemptee_classes);
    suggest_preempt_type(context);
}

/* Backfill and priority */

static void suggest_backfill_fixes(const FixContext *context)
{
    const SlurmSite *site = get_site(context);
    const BackfillSettings *backfill = &site->config.backfill;
    if (!backfill->is_enabled) {
        suggest_conf_value(context, "SchedulerType", "sched/backfill",
                           "without backfill, no job can start ahead of a blocked job");
        return;
    }
    Millis max_time = slurm_find_max_gpu_partition_time(site);
    Millis window = max_time ? MIN(max_time, MAX_BF_WINDOW) : MAX_BF_WINDOW;
    if (backfill->window < window)
        suggest_conf_value(
            context, "SchedulerParameters.bf_window", format_integer(window / MINUTE).text,
            "a job that cannot start within the backfill window gets no reservation");
    if (backfill->min_prio_reserve > 0)
        suggest_conf_value(context, "SchedulerParameters.bf_min_prio_reserve", "null",
                           "a job below this priority gets no backfill reservation");
    if (backfill->min_age_reserve > 0)
        suggest_conf_value(context, "SchedulerParameters.bf_min_age_reserve", "null",
                           "a job pending for less than this time gets no backfill reservation");
    if (context->scenario->trace.jobs.count > backfill->max_job_test)
        suggest_conf_value(context, "SchedulerParameters.bf_max_job_test",
                           format_integer(10 * (int64_t)MIN(backfill->max_job_test, 100000)).text,
                           "backfill stops before it tests the pending job");
    FOR_EACH (qos, site->config.qos)
        if (qos->no_reserve)
            add_fix_suggestion(context, format_setting_key("policy.slurm.qos", qos->name, "Flags"),
                               "null", "under NoReserve, a job gets no backfill reservation");
}

/* Suggests removing the settings that order a newer job first regardless of the older job's age. */
static void suggest_fifo_order(const FixContext *context)
{
    const SlurmConfig *config = &get_site(context)->config;
    if (config->preemption.type == PREEMPT_TYPE_QOS)
        suggest_with_prerequisite(
            context, format_conf_key("PreemptType"), "preempt/none",
            "a potential preemptor sorts ahead of its potential victims, regardless of priority",
            "PreemptMode=OFF");
    if (config->priority.is_multifactor)
        suggest_conf_value(context, "PriorityType", "priority/basic",
                           "other priority factors outweigh a small difference in age");
}

/* Suggests a value for the priority weight `key` that dominates all the other factors. */
static void suggest_dominant_weight(const FixContext *context, const char *key, const char *reason)
{
    const PrioritySettings *priority = &get_site(context)->config.priority;
    double total_weight = slurm_sum_priority_weights(priority);
    int64_t weight = total_weight > 0 ? (int64_t)MIN(10 * total_weight, MAX_SUGGESTED_WEIGHT)
                                      : DEFAULT_SUGGESTED_WEIGHT;
    suggest_with_prerequisite(context, format_conf_key(key), format_integer(weight).text, reason,
                              priority->is_multifactor ? nullptr
                                                       : "PriorityType=priority/multifactor");
}

static void suggest_fairshare_fixes(const FixContext *context)
{
    const SlurmSite *site = get_site(context);
    for (int32_t i = 0; i < site->config.partitions.count; i++) {
        const Partition *partition = &site->config.partitions.data[i];
        if (site->config.priority.weight_fairshare > 0 && slurm_is_conf_gpu_partition(site, i) &&
            !slurm_partition_bills_gpus(partition))
            add_fix_suggestion(context,
                               format_setting_key(CONF_PREFIX "PartitionName", partition->name,
                                                  "TRESBillingWeights"),
                               "GRES/gpu=1", "GPU usage is not billed in fair-share");
    }
    suggest_dominant_weight(context, "PriorityWeightFairshare",
                            "the fair-share factor has too little weight");
}

static void suggest_age_factor_fixes(const FixContext *context)
{
    const PrioritySettings *priority = &get_site(context)->config.priority;
    const Promise *promise = context->promise;
    if (!priority->is_multifactor)
        return;
    suggest_dominant_weight(context, "PriorityWeightAge", "the age factor has too little weight");
    if (promise->kind == PROMISE_OVERTAKEN && priority->max_age > promise->max_overtaken_time) {
        g_autofree char *max_age = slurm_format_time(MAX(promise->max_overtaken_time / 2, HOUR));
        suggest_conf_value(context, "PriorityMaxAge", max_age,
                           "jobs accrue age priority too slowly");
    }
}

void slurm_suggest_fixes(const SlurmSite *site, const Scenario *scenario, const Record *record,
                         const Promise *promise, const PromiseResult *promise_result,
                         FixSuggestions *suggestions)
{
    FixContext context = {.policy = site,
                          .capabilities = slurm_get_capabilities(site),
                          .suggest_notice = suggest_grace_time,
                          .scenario = scenario,
                          .record = record,
                          .promise = promise,
                          .witness = &promise_result->witness,
                          .suggestions = suggestions};
    switch (promise->kind) {
    case PROMISE_CEILING:
        suggest_limit_enforcement(&context);
        suggest_ceiling_fixes(&context);
        break;
    case PROMISE_NOTICE:
        suggest_grace_time(&context, promise->min_notice,
                           "the grace time is shorter than the promised notice");
        break;
    case PROMISE_RESUME:
        suggest_requeue(&context);
        suggest_resume_fixes(&context);
        break;
    case PROMISE_EVICTIONS:
        suggest_conf_value(&context, "PreemptExemptTime", "1:00:00",
                           "a job may be preempted as soon as it starts");
        suggest_conf_value(&context, "PreemptExemptTime", "1-00:00:00",
                           "a job may be preempted as soon as it starts");
        break;
    case PROMISE_FLOOR:
    case PROMISE_SERVED:
        suggest_faster_preemption(&context, promise->within);
        if (promise->kind == PROMISE_FLOOR)
            suggest_limits_for_floor(&context, get_promised_floor(&context));
        suggest_dominant_weight(&context, "PriorityWeightQOS",
                                "the QOS factor has too little weight");
        break;
    case PROMISE_OVERTAKEN:
        suggest_limit_starvation_fixes(&context);
        suggest_backfill_fixes(&context);
        suggest_age_factor_fixes(&context);
        suggest_fifo_order(&context);
        break;
    default:
        suggest_hard_budget(&context);
        suggest_backfill_fixes(&context);
        suggest_fairshare_fixes(&context);
        suggest_age_factor_fixes(&context);
        suggest_faster_preemption(&context, MAX_SIM_TIME);
    }
}
