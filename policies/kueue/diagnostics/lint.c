#include "policies/kueue/diagnostics/lint.h"

#include "policies/kueue/manifests/fields.h"
#include "policies/kueue/scheduler.h"
#include "sim/model/placement_request.h"
#include "sim/util/edit_distance.h"
#include "sim/util/units.h"

static void lint_reclaim_policy(const KueuePolicy *policy, int32_t queue_index, Scenario *scenario)
{
    const KueueClusterQueue *queue = &policy->config.cluster_queues.data[queue_index];
    int32_t max_lent_gpus = policy->gpu_limits[queue_index].max_lent_gpus;
    FileLocation location = config_get_location(kueue_get_queue_spec(policy, queue_index),
                                                "preemption", "reclaimWithinCohort", nullptr);
    if (max_lent_gpus > 0 && queue->reclaim_within_cohort == KUEUE_PREEMPT_NEVER)
        scenario_add_warning(scenario, "no-reclaim", location,
                             "ClusterQueue '%s' lends up to %d GPUs and cannot reclaim them; set "
                             "preemption.reclaimWithinCohort to Any, or set a lendingLimit",
                             queue->name, max_lent_gpus);
    else if (max_lent_gpus > 0 && queue->reclaim_within_cohort == KUEUE_PREEMPT_LOWER_PRIORITY)
        scenario_add_warning(
            scenario, "reclaim-lower-only", location,
            "ClusterQueue '%s' lends up to %d GPUs and, with reclaimWithinCohort LowerPriority, "
            "cannot reclaim them from jobs of equal or higher priority",
            queue->name, max_lent_gpus);
}

static void lint_cluster_queue(const KueuePolicy *policy, int32_t queue_index, bool has_local_queue,
                               Scenario *scenario)
{
    const KueueConfig *config = &policy->config;
    const KueueClusterQueue *queue = &config->cluster_queues.data[queue_index];
    const QueueGpuLimits *limits = &policy->gpu_limits[queue_index];
    const ConfigNode *spec = kueue_get_queue_spec(policy, queue_index);
    if (!has_local_queue && config->local_queues.count > 0)
        scenario_add_warning(scenario, "no-local-queue", queue->location,
                             "no LocalQueue references ClusterQueue '%s', so a real cluster cannot "
                             "submit jobs to it",
                             queue->name);
    lint_reclaim_policy(policy, queue_index, scenario);
    if (queue->is_strict_fifo && limits->max_job_gpus > limits->max_flavor_quota)
        scenario_add_warning(scenario, "strict-fifo-blocks",
                             config_get(spec, "queueingStrategy")->location,
                             "ClusterQueue '%s' is StrictFIFO, so a job waiting to borrow blocks "
                             "jobs that fit within its nominal quota",
                             queue->name);
    if (limits->max_lent_gpus > 0 && limits->max_borrowed_gpus > 0 &&
        queue->reclaim_within_cohort != KUEUE_PREEMPT_NEVER &&
        queue->within_cluster_queue != KUEUE_PREEMPT_NEVER)
        scenario_add_warning(
            scenario, "preemption-ring", config_get(spec, "preemption")->location,
            "a preemption loop is possible: a small job in ClusterQueue '%s' reclaims from a "
            "borrower, a large job preempts the small job in order to borrow, and the first "
            "borrower is readmitted; verify tests for such loops",
            queue->name);
    if (queue->uses_admission_fair_sharing && !config->admission_fair_sharing.is_enabled)
        scenario_add_warning(
            scenario, "admission-fair-sharing-off", config_get(spec, "admissionScope")->location,
            "the admissionScope of '%s' has no effect without a Configuration that has "
            "admissionFairSharing",
            queue->name);
    if (queue->borrow_within_cohort != KUEUE_PREEMPT_NEVER &&
        config->fair_sharing.strategy_count > 0)
        scenario_add_warning(
            scenario, "borrow-within-cohort-unused",
            config_get_location(spec, "preemption", "borrowWithinCohort", nullptr),
            "under fair sharing, the borrowWithinCohort of '%s' does not affect victim selection",
            queue->name);
}

static void lint_active_cluster_queues(const KueuePolicy *policy, Scenario *scenario)
{
    const KueueConfig *config = &policy->config;
    g_autofree bool *has_local_queue = NEW(bool, config->cluster_queues.count);
    FOR_EACH (local_queue, config->local_queues)
        if (local_queue->cluster_queue != NONE)
            has_local_queue[local_queue->cluster_queue] = true;
    for (int32_t i = 0; i < config->cluster_queues.count; i++)
        if (!config->cluster_queues.data[i].inactive_reason)
            lint_cluster_queue(policy, i, has_local_queue[i], scenario);
}

/* Reports only the first non-default weight, if fair sharing is disabled. */
static void lint_fair_sharing_weights(const KueuePolicy *policy, Scenario *scenario)
{
    static const char *const WEIGHTED_KINDS[] = {"ClusterQueue", "Cohort"};
    if (policy->config.fair_sharing.strategy_count > 0)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(WEIGHTED_KINDS); i++)
        FOR_EACH (object, manifest_get_items(policy->objects, WEIGHTED_KINDS[i])) {
            const ConfigNode *weight =
                manifest_get_nested(*object, "spec", "fairSharing", "weight", nullptr);
            if (!weight || manifest_parse_quantity(weight) == 1)
                continue;
            scenario_add_warning(scenario, "weights-without-fair-sharing", weight->location,
                                 "fairSharing weights, such as that of '%s', have no effect, "
                                 "because no Configuration in the manifests enables fairSharing",
                                 (*object)->key);
            return;
        }
}

/* A typo in a Cohort's name is not an error: it creates an implicit Cohort with one member. */
static void lint_implicit_cohorts(const KueuePolicy *policy, Scenario *scenario)
{
    const KueueConfig *config = &policy->config;
    g_autofree int32_t *member_counts = NEW(int32_t, config->cohorts.count);
    g_autofree const char **candidate_names = NEW(const char *, config->cohorts.count + 1);
    FOR_EACH (queue, config->cluster_queues)
        if (queue->cohort != NONE)
            member_counts[queue->cohort]++;
    for (int32_t i = 0; i < config->cohorts.count; i++) {
        candidate_names[i] = config->cohorts.data[i].name;
        if (config->cohorts.data[i].parent != NONE)
            member_counts[config->cohorts.data[i].parent]++;
    }
    int32_t explicit_count = manifest_get_items(policy->objects, "Cohort").count;
    for (int32_t i = explicit_count; i < config->cohorts.count; i++) {
        const KueueCohort *cohort = &config->cohorts.data[i];
        if (member_counts[i] > 1)
            continue;
        candidate_names[i] = ""; /* so that the name does not match itself */
        const char *closest_name = find_closest_match(cohort->name, candidate_names);
        candidate_names[i] = cohort->name;
        if (closest_name && *closest_name)
            scenario_add_warning(scenario, "cohort-misspelt", cohort->location,
                                 "cohort '%s' has only one member; did you mean '%s'?",
                                 cohort->name, closest_name);
    }
}

static void lint_grace_periods(const KueueConfig *config, const ConfigNode *root,
                               Scenario *scenario)
{
    if (!kueue_find_preempting_queue(config))
        return;
    Millis default_write_time = scenario->checkpoint.enabled ? scenario->checkpoint.write : 0;
    int32_t affected_job_count = 0;
    FOR_EACH (job, scenario->trace.jobs) {
        Millis write_time = trace_get_attributes(&scenario->trace, job)->checkpoint_write;
        affected_job_count += job_get_notice(scenario, job, KUEUE_DEFAULT_GRACE_PERIOD) <
                              (write_time != UNSET ? write_time : default_write_time);
    }
    const ConfigNode *write_setting = manifest_get_nested(root, "checkpoint", "write", nullptr);
    if (affected_job_count > 0)
        scenario_add_warning(
            scenario, "notice-too-short", (write_setting ? write_setting : root)->location,
            "%s of the jobs cannot write a checkpoint within their grace period (the job's grace, "
            "the class's notice, or 30 s), and lose work when preempted",
            format_count(affected_job_count).text);
}

void kueue_lint_policy(const KueuePolicy *policy, const ConfigNode *root, Scenario *scenario)
{
    lint_active_cluster_queues(policy, scenario);
    lint_fair_sharing_weights(policy, scenario);
    lint_implicit_cohorts(policy, scenario);
    lint_grace_periods(&policy->config, root, scenario);
}
