#include "policies/kueue/manifests/scenario_adapter.h"

#include "policies/kueue/manifests/gpu_type.h"
#include "sim/config/name_list.h"
#include "sim/model/placement_request.h"

/* Reports each team or class in `section` that specifies `key`. */
static void report_ignored_setting(const ConfigNode *section, const char *key,
                                   const char *kueue_behaviour, Scenario *scenario)
{
    FOR_EACH (entry, section->items)
        if (config_get(*entry, key))
            scenario_add_unmodelled_setting(scenario, config_get(*entry, key)->location,
                                            "%s.%s.%s is ignored: under Kueue, %s.", section->key,
                                            (*entry)->key, key, kueue_behaviour);
}

/* Kueue can preempt any workload, so all preemption protection is removed from the classes. */
static void adapt_classes(const ConfigNode *classes, Scenario *scenario)
{
    report_ignored_setting(classes, "evicted_by", "preemption depends on priority, not class",
                           scenario);
    report_ignored_setting(classes, "protected", "a job may be preempted as soon as it starts",
                           scenario);
    g_autofree bool *has_jobs = NEW(bool, scenario->classes.count);
    FOR_EACH (job, scenario->trace.jobs)
        has_jobs[job->job_class] = true;
    g_auto(StringTable) non_preemptible_classes = {};
    for (int32_t i = 0; i < scenario->classes.count; i++) {
        JobClass *job_class = &scenario->classes.data[i];
        if (!job_class->preemptible && has_jobs[i])
            string_table_intern(&non_preemptible_classes, job_class->name);
        job_class->preemptible = true;
        job_class->protected_runtime = UNSET;
        g_clear_pointer(&job_class->preemptible_by, g_free);
    }
    g_autofree char *class_list = format_name_list(&non_preemptible_classes, 0);
    if (*class_list)
        scenario_add_assumption(scenario, "preemptible classes",
                                "Kueue has no non-preemptible jobs, so only priority and quota "
                                "protect these classes: %s.",
                                class_list);
}

/* Returns whether `requested_type`, a variant of `base_type`, identifies one flavor: no pool has
 * `requested_type`, and exactly one flavor has `base_type`. */
static bool is_variant_unambiguous(const KueueConfig *config, const Cluster *cluster,
                                   const char *requested_type, const char *base_type)
{
    FOR_EACH (pool, cluster->pools)
        if (g_str_equal(pool->gpu_type, requested_type))
            return false;
    int32_t flavor_count = 0;
    FOR_EACH (flavor, config->flavors)
        flavor_count += g_strcmp0(flavor->gpu_type, base_type) == 0;
    return flavor_count == 1;
}

/* A flavor's GPU type omits the variant, so the jobs' types are reduced in the same way: for
 * example, "a100_80gb" to "a100". */
static void normalize_gpu_types(const KueueConfig *config, Scenario *scenario)
{
    StringTable *labels = &scenario->trace.labels;
    g_auto(StringTable) variants = {};
    FOR_EACH (attributes, scenario->trace.attributes) {
        if (attributes->gpu_type == NONE)
            continue;
        const char *requested_type = labels->strings.data[attributes->gpu_type];
        g_autofree char *base_type = extract_gpu_type(requested_type);
        if (!base_type || g_str_equal(base_type, requested_type) ||
            !is_variant_unambiguous(config, &scenario->cluster, requested_type, base_type))
            continue;
        string_table_intern(&variants, requested_type);
        attributes->gpu_type = string_table_intern(labels, base_type);
    }
    g_autofree char *variant_list = format_name_list(&variants, 0);
    if (*variant_list)
        scenario_add_assumption(scenario, "flavors",
                                "Each of these GPU types is matched to the only flavor with the "
                                "same GPU model: %s.",
                                variant_list);
}

/* Disables elastic scaling, and records the assumptions with which jobs are modelled as pods. */
static void adapt_jobs(const KueueConfig *config, Scenario *scenario)
{
    bool has_elastic_jobs = false, uses_default_grace_period = false;
    FOR_EACH (attributes, scenario->trace.attributes) {
        has_elastic_jobs |= attributes->min_gpus > 0;
        attributes->min_gpus = 0;
    }
    FOR_EACH (job, scenario->trace.jobs)
        uses_default_grace_period |= job_get_notice(scenario, job, UNSET) == UNSET;
    if (has_elastic_jobs)
        scenario_add_assumption(scenario, "elastic jobs",
                                "Under Kueue, elastic jobs run at full size.");
    if (uses_default_grace_period && kueue_find_preempting_queue(config))
        scenario_add_assumption(scenario, "grace",
                                "A preempted job with no `grace` or class `notice` has the "
                                "Kubernetes default grace period of 30 s.");
    if (!config->is_quota_only)
        scenario_add_assumption(
            scenario, "pods",
            "An admitted job holds its quota until all its pods fit. The pods then start together, "
            "on the fullest nodes or according to the topology assignment.");
}

/* Returns whether the fair sharing weights replace the teams' weights. Kueue's weights divide only
 * borrowed quota, so the nominal quotas determine entitlement unless fair sharing is enabled with
 * unequal weights, or there is no nominal quota. A scenario that specifies shares, budgets or
 * parents retains its weights. */
static bool should_use_fair_weights(const KueuePolicy *policy, const ConfigNode *teams)
{
    FOR_EACH (team, teams->items)
        if (config_get(*team, "share") || config_get(*team, "budget") ||
            config_get(*team, "parent"))
            return false;
    const KueueConfig *config = &policy->config;
    bool has_unequal_weights = false, has_quota = false;
    for (int32_t i = 0; i < config->cluster_queues.count; i++) {
        has_unequal_weights |= config->cluster_queues.data[i].fair_weight !=
                               config->cluster_queues.data[0].fair_weight;
        has_quota |= policy->gpu_limits[i].nominal_quota > 0;
    }
    return !has_quota || (has_unequal_weights && config->fair_sharing.strategy_count > 0);
}

static QueueDiscipline make_queue_discipline(const KueuePolicy *policy, int32_t queue_index)
{
    const KueueClusterQueue *queue = &policy->config.cluster_queues.data[queue_index];
    const QueueGpuLimits *limits = &policy->gpu_limits[queue_index];
    return (QueueDiscipline){
        .is_strict = queue->is_strict_fifo,
        .preempts_serially = true,
        /* A ClusterQueue without a Cohort is assigned a unique negative id. */
        .cohort_id = queue->cohort == NONE ? -1 - queue_index
                                           : kueue_get_root_cohort(&policy->config, queue),
        .split_quota =
            limits->max_flavor_quota ? limits->nominal_quota - limits->max_flavor_quota : 0};
}

static void adapt_teams(const KueuePolicy *policy, const ConfigNode *root, Scenario *scenario)
{
    bool uses_fair_weights = should_use_fair_weights(policy, config_get(root, "teams"));
    for (int32_t i = 0; i < scenario->teams.count; i++) {
        int32_t queue_index = policy->routes.cluster_queue_by_team.data[i];
        if (queue_index == NONE)
            continue;
        Team *team = &scenario->teams.data[i];
        if (uses_fair_weights)
            team->weight = policy->config.cluster_queues.data[queue_index].fair_weight;
        team->lend = policy->gpu_limits[queue_index].max_lent_gpus;
        team->discipline = make_queue_discipline(policy, queue_index);
        if (team->limit_schedules[LIMIT_QUOTA] || team->limit_schedules[LIMIT_LEND])
            scenario_add_unmodelled_setting(scenario, config_get_location(root, "events", nullptr),
                                            "Changes to the quota of team '%s' during the run do "
                                            "not apply to its ClusterQueue.",
                                            team->name);
    }
}

void kueue_adapt_scenario(const KueuePolicy *policy, const ConfigNode *root, Scenario *scenario)
{
    scenario->policy_defines_teams = true;
    /* Kueue does not use time limits for scheduling. */
    scenario_remove_assumptions(scenario, "time limits");
    const ConfigNode *teams = config_get(root, "teams");
    report_ignored_setting(teams, "lend", "lendingLimit applies instead", scenario);
    report_ignored_setting(teams, "user_ceiling", "there are no per-user limits", scenario);
    report_ignored_setting(teams, "users", "there are no per-user limits", scenario);
    adapt_classes(config_get(root, "classes"), scenario);
    normalize_gpu_types(&policy->config, scenario);
    adapt_jobs(&policy->config, scenario);
    adapt_teams(policy, root, scenario);
}
