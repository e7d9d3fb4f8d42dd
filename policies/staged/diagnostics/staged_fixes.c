#include "policies/staged/diagnostics/staged_fixes.h"

#include "policies/diagnostics/fix_suggestions.h"
#include "policies/staged/modules.h"

/* Suggestions for one setting */

/* Does nothing if the policy already uses the module `name`. */
static void suggest_module(const FixContext *context, Stage stage, const char *name,
                           const char *reason)
{
    if (!g_str_equal(staged_policy_get_module(context->policy, stage)->name, name))
        add_fix_suggestion(context, g_strconcat("policy.", STAGE_REGISTRIES[stage].key, nullptr),
                           name, reason);
}

static void suggest_notice(const FixContext *context, Millis notice, const char *reason)
{
    const StagedPolicy *policy = context->policy;
    if (policy->preemption == &PREEMPT_CHECKPOINT) {
        add_fix_suggestion(context, g_strdup("policy.preemption.checkpoint.notice"),
                           serialize_duration(notice).text, reason);
        return;
    }
    g_autofree char *value =
        g_strdup_printf("{checkpoint: {notice: %s}}", serialize_duration(notice).text);
    add_fix_suggestion(context, g_strdup("policy.preemption"),
                       notice == DEFAULT_NOTICE ? "checkpoint" : value, reason);
}

static char *format_preemption_key(const StagedPolicy *policy, const char *setting)
{
    const PreemptionStage *configured_stage =
        policy->warn_only_preemption ? policy->warn_only_preemption : policy->preemption;
    return format_setting_key("policy.preemption", configured_stage->module.name, setting);
}

/* Does nothing if the policy already preempts. */
static void suggest_preemption(const FixContext *context, Millis max_notice, const char *reason)
{
    const StagedPolicy *policy = context->policy;
    if (policy->preemption->preempts)
        return;
    if (policy->warn_only_preemption) {
        add_fix_suggestion(context, format_preemption_key(policy, "warn_only"), "false", reason);
        return;
    }
    if (max_notice > 0)
        suggest_notice(context, MIN(max_notice, DEFAULT_NOTICE), reason);
    suggest_module(context, STAGE_PREEMPTION, "requeue", reason);
}

static void suggest_removing_preemption_limits(const FixContext *context)
{
    const PreemptionSettings *settings = staged_policy_get_preemption_settings(context->policy);
    const struct {
        const char *key;
        int32_t value;
    } limits[] = {{"max_victims", settings->max_victims},
                  {"max_evictions", settings->max_evictions},
                  {"max_cascade", settings->max_cascade}};
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++)
        if (limits[i].value > 0)
            add_fix_suggestion(context, format_preemption_key(context->policy, limits[i].key),
                               "null", "this limit prevents the required preemptions");
}

/* Suggestions for each kind of promise */

static void suggest_floor_fixes(const FixContext *context)
{
    const StagedPolicy *policy = context->policy;
    int32_t gpus = get_promised_floor(context);
    suggest_preemption(
        context, context->promise->within,
        "preemption is disabled, so GPUs allocated to other jobs cannot be reclaimed");
    if (policy->preemption->preempts) {
        suggest_blocking_job_fixes(context);
        suggest_removing_preemption_limits(context);
    }
    suggest_limit_fixes(context, gpus);
    if (policy->admission->lends && context->promise->team != NONE)
        add_fix_suggestion(context, format_subject_key(context, "lend"), "0",
                           "the team's quota is lent to jobs that it cannot preempt");
    if (context->capabilities.quota_enforcement == QUOTA_NOT_ENFORCED)
        suggest_module(context, STAGE_ADMISSION, "cohort", "quotas are not enforced");
    if (policy->backfill->is_strict)
        suggest_module(context, STAGE_BACKFILL, "easy", "a blocked job blocks all jobs behind it");
    suggest_module(context, STAGE_ADMISSION, "static-quota", "other teams can exceed their quotas");
    suggest_module(context, STAGE_BACKFILL, "greedy",
                   "GPUs are reserved for a job ahead in the queue");
    suggest_dedicated_nodes(context, gpus);
}

static void suggest_overtaking_fixes(const FixContext *context)
{
    const StagedPolicy *policy = context->policy;
    if (!policy->backfill->is_strict && !policy->backfill->planner)
        suggest_module(context, STAGE_BACKFILL, "easy",
                       "a job that does not fit gets no reservation, so smaller jobs overtake it "
                       "indefinitely");
    Millis max_wait = context->promise->max_overtaken_time / 2;
    if (max_wait >= SECOND)
        add_fix_suggestion(context, g_strdup("policy.starvation.max_wait"),
                           serialize_duration(max_wait).text,
                           "later jobs keep starting first, and no starvation guard promotes the "
                           "pending job in time");
    suggest_module(context, STAGE_ORDER, "fifo",
                   "later jobs keep ranking above the pending job, regardless of its wait");
    if (policy->admission->lends)
        suggest_module(context, STAGE_ADMISSION, "static-quota",
                       "a borrower ranks below all jobs within quota, regardless of its wait");
    suggest_module(context, STAGE_BACKFILL, "conservative",
                   "only the first blocked job has a reservation");
}

static void suggest_share_fixes(const FixContext *context)
{
    suggest_hard_budget(context);
    suggest_module(context, STAGE_ORDER, "time-budget",
                   "the order gives too little weight to teams' past usage");
    suggest_module(context, STAGE_ORDER, "fair-share",
                   "the order gives too little weight to teams' past usage");
    suggest_module(context, STAGE_ADMISSION, "cohort", "quotas are not both lent and reclaimed");
    suggest_preemption(context, DEFAULT_NOTICE, "preemption is disabled");
}

static void suggest_workload_fixes(const FixContext *context)
{
    const StagedPolicy *policy = context->policy;
    if (policy->backfill->is_strict)
        suggest_module(context, STAGE_BACKFILL, "easy", "a blocked job blocks all jobs behind it");
    suggest_module(context, STAGE_ADMISSION, "cohort", "quotas are not both lent and reclaimed");
    suggest_module(context, STAGE_ORDER, "priority", "jobs are not ordered by priority");
    suggest_preemption(context, DEFAULT_NOTICE, "preemption is disabled");
    suggest_module(context, STAGE_ORDER, "fair-share", "jobs are not ordered by fair-share");
    suggest_module(context, STAGE_PLACEMENT, "pack", "small jobs are spread across nodes");
    suggest_module(context, STAGE_ADMISSION, "none", "quotas block pending jobs");
    suggest_module(context, STAGE_BACKFILL, "greedy", "GPUs are reserved for blocked jobs");
    suggest_module(context, STAGE_ORDER, "sjf", "short jobs are queued behind long jobs");
}

void suggest_staged_fixes(const void *policy, const Scenario *scenario, const Record *record,
                          const Promise *promise, const PromiseResult *promise_result,
                          FixSuggestions *suggestions)
{
    const FixContext context = {.policy = policy,
                                .capabilities = staged_policy_get_capabilities(policy),
                                .suggest_notice = suggest_notice,
                                .scenario = scenario,
                                .record = record,
                                .promise = promise,
                                .witness = &promise_result->witness,
                                .suggestions = suggestions};
    switch (promise->kind) {
    case PROMISE_FLOOR:
        suggest_floor_fixes(&context);
        break;
    case PROMISE_SERVED:
        suggest_preemption(&context, DEFAULT_NOTICE,
                           "preemption is disabled, so replicas stay pending until other jobs end");
        suggest_service_limit_fixes(&context);
        break;
    case PROMISE_CEILING:
        suggest_ceiling_fixes(&context);
        break;
    case PROMISE_OVERTAKEN:
        suggest_overtaking_fixes(&context);
        break;
    case PROMISE_NOTICE:
        suggest_notice_fixes(&context);
        break;
    case PROMISE_RESUME:
        suggest_resume_fixes(&context);
        break;
    case PROMISE_EVICTIONS:
        add_fix_suggestion(&context, format_preemption_key(policy, "max_evictions"),
                           format_integer(MAX(promise->max_per_job, 1)).text,
                           "a job can be preempted repeatedly");
        break;
    case PROMISE_DELIVERED:
    case PROMISE_BUDGET:
        suggest_share_fixes(&context);
        break;
    default:
        suggest_workload_fixes(&context);
    }
}
