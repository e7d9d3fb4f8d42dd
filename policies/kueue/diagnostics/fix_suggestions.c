#include "policies/kueue/diagnostics/fix_suggestions.h"

#include "policies/diagnostics/fix_suggestions.h"
#include "policies/kueue/diagnostics/capabilities.h"
#include "policies/kueue/manifests/api_constants.h"
#include "policies/kueue/manifests/fields.h"

static const KueuePolicy *get_policy(const FixContext *context)
{
    return context->policy;
}

/* Returns nullptr if `team` is NONE or has no ClusterQueue. */
static const KueueClusterQueue *find_team_queue(const FixContext *context, int32_t team)
{
    const KueuePolicy *policy = get_policy(context);
    int32_t queue_index = team == NONE ? NONE : policy->routes.cluster_queue_by_team.data[team];
    return queue_index == NONE ? nullptr : &policy->config.cluster_queues.data[queue_index];
}

/* Returns nullptr if `job` is NONE or has no ClusterQueue. */
static const KueueClusterQueue *find_job_queue(const FixContext *context, JobId job)
{
    return job == NONE ? nullptr
                       : find_team_queue(context, context->scenario->trace.jobs.data[job].team);
}

static int32_t get_queue_index(const FixContext *context, const KueueClusterQueue *queue)
{
    return (int32_t)(queue - get_policy(context)->config.cluster_queues.data);
}

static const QueueGpuLimits *get_gpu_limits(const FixContext *context,
                                            const KueueClusterQueue *queue)
{
    return &get_policy(context)->gpu_limits[get_queue_index(context, queue)];
}

/* `field_path` is a dotted path within the spec of `queue`. */
static void suggest_queue_field(const FixContext *context, const KueueClusterQueue *queue,
                                const char *field_path, const char *value, const char *reason)
{
    g_autofree char *path = g_strconcat("spec.", field_path, nullptr);
    add_fix_suggestion(context, format_setting_key("policy.kueue.ClusterQueue", queue->name, path),
                       value, reason);
}

/* For each GPU flavor, suggests setting `limit_key` (borrowingLimit or lendingLimit) to the amount
 * by which `gpus` exceeds the nominal quota, or to 0. Both limits require a Cohort. */
static void suggest_gpu_limit(const FixContext *context, const KueueClusterQueue *queue,
                              const char *limit_key, int64_t gpus, const char *reason)
{
    if (queue->cohort == NONE)
        return;
    for (int32_t i = 0; i < queue->resource_groups.count; i++) {
        const KueueResourceGroup *group = &queue->resource_groups.data[i];
        if (!group->covered_resources[KUEUE_GPU])
            continue;
        FOR_EACH (quotas, group->flavors) {
            const char *flavor_name = get_policy(context)->config.flavors.data[quotas->flavor].name;
            const char *quote = strchr(flavor_name, '.') ? "\"" : "";
            g_autofree char *field_path = g_strdup_printf(
                "resourceGroups.%d.flavors.%s%s%s.resources.\"" GPU_RESOURCE_NAME "\".%s", i, quote,
                flavor_name, quote, limit_key);
            int64_t limit = MAX(gpus - quotas->quotas[KUEUE_GPU].nominal_quota, 0);
            suggest_queue_field(context, queue, field_path, format_integer(limit).text, reason);
        }
    }
}

static void suggest_activation_fixes(const FixContext *context, const KueueClusterQueue *queue)
{
    const KueuePolicy *policy = get_policy(context);
    const ConfigNode *spec = kueue_get_queue_spec(policy, get_queue_index(context, queue));
    if (!config_get(spec, "namespaceSelector"))
        suggest_queue_field(context, queue, "namespaceSelector", "{}",
                            "a ClusterQueue without a namespaceSelector matches no namespace");
    if (!manifest_field_equals(spec, "stopPolicy", "None"))
        suggest_queue_field(context, queue, "stopPolicy", "None",
                            "a stopped ClusterQueue admits no workloads");
    /* Setting the apiVersion of a missing ResourceFlavor creates the object. */
    FOR_EACH (group, queue->resource_groups)
        FOR_EACH (quotas, group->flavors)
            if (!kueue_get_flavor_spec(policy, quotas->flavor))
                add_fix_suggestion(
                    context,
                    format_setting_key("policy.kueue.ResourceFlavor",
                                       policy->config.flavors.data[quotas->flavor].name,
                                       "apiVersion"),
                    KUEUE_API_GROUP "/v1beta2",
                    "the ClusterQueue is inactive because it references a missing ResourceFlavor");
}

static void suggest_reclaim_fixes(const FixContext *context, const KueueClusterQueue *queue)
{
    if (get_gpu_limits(context, queue)->max_lent_gpus == 0)
        return;
    if (queue->reclaim_within_cohort != KUEUE_PREEMPT_ANY)
        suggest_queue_field(context, queue, "preemption.reclaimWithinCohort", "Any",
                            queue->reclaim_within_cohort == KUEUE_PREEMPT_NEVER
                                ? "the ClusterQueue cannot reclaim lent quota"
                                : "the ClusterQueue reclaims quota only from lower-priority jobs");
    suggest_gpu_limit(context, queue, "lendingLimit", 0,
                      "other ClusterQueues can borrow this ClusterQueue's unused quota");
}

/* The blocked head of another ClusterQueue reserves unused quota in the Cohort tree, unless its
 * reclaimWithinCohort is Any. The reservation persists only under StrictFIFO, where a blocked
 * workload remains the head. */
static void suggest_reservation_fixes(const FixContext *context, const KueueClusterQueue *queue)
{
    const KueueConfig *config = &get_policy(context)->config;
    if (queue->cohort == NONE)
        return;
    FOR_EACH (job, context->scenario->trace.jobs) {
        const KueueClusterQueue *competing_queue = find_team_queue(context, job->team);
        if (competing_queue && competing_queue != queue && competing_queue->is_strict_fifo &&
            competing_queue->reclaim_within_cohort != KUEUE_PREEMPT_ANY &&
            kueue_get_root_cohort(config, competing_queue) == kueue_get_root_cohort(config, queue))
            suggest_queue_field(context, competing_queue, "preemption.reclaimWithinCohort", "Any",
                                "this ClusterQueue's blocked head reserves the cohort's unused "
                                "quota while pending");
    }
}

/* Returns whether the witness job broke a floor promise after its admission, while its pods were
 * unschedulable. No Kueue field can fix that violation. */
static bool is_caused_by_unschedulable_pods(const FixContext *context)
{
    const Witness *witness = context->witness;
    if (context->promise->kind != PROMISE_FLOOR)
        return false;
    FOR_EACH (standby, context->record->standbys)
        if (standby->job == witness->job &&
            MIN(standby->end, witness->end_time) - MAX(standby->start, witness->start_time) >
                context->promise->within)
            return true;
    return false;
}

static void suggest_wait_time_fixes(const FixContext *context, const KueueClusterQueue *queue)
{
    const KueuePolicy *policy = get_policy(context);
    if (queue->inactive_reason) {
        suggest_activation_fixes(context, queue);
        return;
    }
    if (is_caused_by_unschedulable_pods(context)) {
        suggest_dedicated_nodes(context, get_promised_floor(context));
        return;
    }
    suggest_reclaim_fixes(context, queue);
    suggest_reservation_fixes(context, queue);
    bool needs_strict_fifo = context->promise->kind == PROMISE_OVERTAKEN;
    if (queue->is_strict_fifo != needs_strict_fifo)
        suggest_queue_field(
            context, queue, "queueingStrategy", needs_strict_fifo ? "StrictFIFO" : "BestEffortFIFO",
            needs_strict_fifo ? "smaller jobs can be admitted ahead of a job that does not fit"
                              : "a job that does not fit blocks all jobs behind it");
    if (queue->within_cluster_queue == KUEUE_PREEMPT_NEVER)
        suggest_queue_field(context, queue, "preemption.withinClusterQueue", "LowerPriority",
                            "a job cannot preempt lower-priority jobs in its ClusterQueue");
    if (queue->cohort != NONE && !config_get(policy->objects, "Configuration"))
        add_fix_suggestion(
            context, g_strdup("policy.kueue.Configuration.fairSharing.preemptionStrategies"),
            "[LessThanOrEqualToFinalShare, LessThanInitialShare]",
            "without fair sharing, unused quota is assigned to the first job that requests it");
    for (int32_t i = 0; i < context->witness->blocking_job_count; i++) {
        const KueueClusterQueue *competing_queue =
            find_job_queue(context, context->witness->blocking_jobs[i]);
        if (competing_queue && competing_queue != queue &&
            get_gpu_limits(context, competing_queue)->max_borrowed_gpus > 0)
            suggest_gpu_limit(context, competing_queue, "borrowingLimit", 0,
                              "this ClusterQueue can borrow quota that the pending job requires");
    }
}

/* Suggests changes to the ClusterQueues whose jobs preempted other jobs, starting with the change
 * that restricts preemption least. */
static void suggest_preemption_fixes(const FixContext *context)
{
    const KueueConfig *config = &get_policy(context)->config;
    g_autofree bool *has_preempted = NEW(bool, config->cluster_queues.count);
    FOR_EACH (attempt, context->record->attempts) {
        const KueueClusterQueue *queue = find_job_queue(context, attempt->preemptor);
        if (queue)
            has_preempted[get_queue_index(context, queue)] = true;
    }
    ARRAY(const KueueClusterQueue *) preempting_queues = {};
    for (int32_t i = 0; i < config->cluster_queues.count; i++)
        if (has_preempted[i])
            ARRAY_PUSH(preempting_queues, &config->cluster_queues.data[i]);

    FOR_EACH (queue, preempting_queues)
        if ((*queue)->within_cluster_queue == KUEUE_PREEMPT_LOWER_OR_NEWER_EQUAL_PRIORITY)
            suggest_queue_field(context, *queue, "preemption.withinClusterQueue", "LowerPriority",
                                "a job can preempt newer jobs of equal priority");
    FOR_EACH (queue, preempting_queues)
        if ((*queue)->within_cluster_queue != KUEUE_PREEMPT_NEVER)
            suggest_queue_field(context, *queue, "preemption.withinClusterQueue", "Never",
                                "a job can preempt within its ClusterQueue and then lose the freed "
                                "quota to a borrower");
    FOR_EACH (queue, preempting_queues)
        if ((*queue)->borrow_within_cohort != KUEUE_PREEMPT_NEVER)
            suggest_queue_field(context, *queue, "preemption.borrowWithinCohort.policy", "Never",
                                "a job can preempt other jobs in order to borrow");
    FOR_EACH (queue, preempting_queues)
        if ((*queue)->reclaim_within_cohort != KUEUE_PREEMPT_NEVER)
            suggest_gpu_limit(context, *queue, "lendingLimit", 0,
                              "the ClusterQueue lends quota and then reclaims it by preemption");
    ARRAY_FREE(preempting_queues);
}

/* The manifests do not contain a pod's terminationGracePeriodSeconds, so the suggestion is the
 * equivalent setting: the `notice` of the witness job's class. */
static void suggest_grace_period(const FixContext *context, Millis grace_period, const char *reason)
{
    if (context->witness->job == NONE)
        return;
    const Job *job = &context->scenario->trace.jobs.data[context->witness->job];
    const char *class_name = context->scenario->classes.data[job->job_class].name;
    add_fix_suggestion(context, format_setting_key("classes", class_name, "notice"),
                       serialize_duration(grace_period).text, reason);
}

void kueue_suggest_fixes(const KueuePolicy *policy, const Scenario *scenario, const Record *record,
                         const Promise *promise, const PromiseResult *promise_result,
                         FixSuggestions *suggestions)
{
    const Witness *witness = &promise_result->witness;
    FixContext context = {.policy = policy,
                          .capabilities = KUEUE_CAPABILITIES,
                          .suggest_notice = suggest_grace_period,
                          .scenario = scenario,
                          .record = record,
                          .promise = promise,
                          .witness = witness,
                          .suggestions = suggestions};
    const KueueClusterQueue *queue = find_job_queue(&context, witness->job);
    if (!queue)
        queue = find_team_queue(&context, witness->team != NONE ? witness->team : promise->team);
    switch (promise->kind) {
    case PROMISE_NOTICE:
        suggest_notice_fixes(&context);
        break;
    case PROMISE_RESUME:
        suggest_resume_fixes(&context);
        suggest_preemption_fixes(&context);
        break;
    case PROMISE_EVICTIONS:
        suggest_preemption_fixes(&context);
        break;
    case PROMISE_BUDGET:
        suggest_hard_budget(&context);
        break;
    case PROMISE_CEILING:
        if (queue)
            suggest_gpu_limit(&context, queue, "borrowingLimit", promise->gpus,
                              "the ClusterQueue can borrow beyond the promised ceiling");
        suggest_ceiling_fixes(&context);
        break;
    default:
        if (queue)
            suggest_wait_time_fixes(&context, queue);
    }
}
