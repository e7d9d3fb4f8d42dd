#include "policies/slurm/diagnostics/lint.h"

#include "policies/slurm/config/gpu_limits.h"
#include "policies/slurm/diagnostics/preemptee_classes.h"
#include "policies/slurm/diagnostics/site_queries.h"
#include "policies/slurm/parser/token_list.h"
#include "sim/util/units.h"

#include <inttypes.h>

static FileLocation locate_conf_key(const SlurmSite *site, const char *key)
{
    return config_get_location(site->sources.conf, key, nullptr);
}

/* Returns the value of `key` in the first association or QOS that sets it; or nullptr. */
static const ConfigNode *find_first_value(const SiteSources *sources, const char *key)
{
    FOR_EACH (source_record, sources->associations)
        if (config_get(*source_record, key))
            return config_get(*source_record, key);
    FOR_EACH (source_record, sources->qos)
        if (config_get(*source_record, key))
            return config_get(*source_record, key);
    return nullptr;
}

/* Limits */

static void check_enforcement(const SlurmSite *site, Scenario *scenario)
{
    const SiteSources *sources = &site->sources;
    if (sources->first_limit_record && !site->config.enforces_limits)
        scenario_add_warning(scenario, "limits-not-enforced", sources->first_limit_record->location,
                             "'%s' has limits, but Slurm does not enforce limits unless "
                             "AccountingStorageEnforce includes limits or safe",
                             sources->first_limit_record->key);
    const ConfigNode *qos_list = find_first_value(sources, "QOS");
    if (qos_list && site->config.qos.count > 1 && !site->rules.enforces_qos)
        scenario_add_warning(
            scenario, "qos-not-enforced", qos_list->location,
            "association QOS lists are not enforced, because AccountingStorageEnforce does not "
            "include qos; any job can use any QOS");
    if (sources->first_gpu_tres &&
        !token_list_contains(config_get_text(sources->conf, "AccountingStorageTRES"), "gres/gpu"))
        scenario_add_warning(scenario, "gpus-not-tracked", sources->first_gpu_tres->location,
                             "Slurm rejects gres/gpu here unless AccountingStorageTRES includes "
                             "it; the simulation still counts GPUs");
}

static void check_grp_tres_mins(const SlurmSite *site, Scenario *scenario)
{
    const ConfigNode *limit = find_first_value(&site->sources, "GrpTRESMins");
    if (!limit || !site->config.enforces_limits)
        return;
    if (!site->config.priority.is_multifactor)
        scenario_add_warning(
            scenario, "budget-never-spent", limit->location,
            "priority/basic does not track usage, so GrpTRESMins is never reached");
    else if (!site->config.enforces_safe_limits)
        scenario_add_warning(scenario, "budget-kills-jobs", limit->location,
                             "running jobs are killed when GrpTRESMins is reached, because "
                             "AccountingStorageEnforce does not include safe");
}

static void check_overridden_association_limits(const SlurmSite *site, Scenario *scenario)
{
    const SlurmConfig *config = &site->config;
    for (int32_t i = 0; i < config->associations.count; i++) {
        int64_t limit = slurm_get_association_grp_gpus(config, i);
        if (limit == NO_LIMIT || site->overriding_qos[i] == NONE)
            continue;
        const Qos *qos = &config->qos.data[site->overriding_qos[i]];
        scenario_add_warning(
            scenario, "limit-hidden",
            config_get_location(site->sources.associations.data[i], "GrpTRES", nullptr),
            "the GrpTRES of '%s' (%" PRId64
            " GPUs) does not apply to jobs of QOS '%s', whose GrpTRES (%" PRId64
            " GPUs) overrides it",
            config->associations.data[i].name, limit, qos->name,
            slurm_get_gpu_limit(&qos->limits, SCOPE_GROUP));
    }
}

/* Returns the first partition whose QOS overrides the GPU limit of `qos` with a larger one; or
 * nullptr. */
static const Partition *find_overriding_partition(const SlurmConfig *config, const Qos *qos,
                                                  LimitScope scope)
{
    int64_t limit = slurm_get_gpu_limit(&qos->limits, scope);
    if (limit == NO_LIMIT || qos->over_partition_qos)
        return nullptr;
    FOR_EACH (partition, config->partitions)
        if (partition->qos != NONE &&
            slurm_get_gpu_limit(&config->qos.data[partition->qos].limits, scope) > limit)
            return partition;
    return nullptr;
}

static void check_overridden_qos_limits(const SlurmSite *site, Scenario *scenario)
{
    static const char *const KEYS[SCOPE_COUNT] = {"GrpTRES", "MaxTRESPerJob", "MaxTRESPerUser",
                                                  "MaxTRESPerAccount"};
    for (int32_t i = 0; i < site->config.qos.count; i++)
        for (LimitScope scope = 0; scope < SCOPE_COUNT; scope++) {
            const Qos *qos = &site->config.qos.data[i];
            const Partition *partition = find_overriding_partition(&site->config, qos, scope);
            if (partition)
                scenario_add_warning(
                    scenario, "limit-hidden",
                    config_get_location(site->sources.qos.data[i], KEYS[scope], nullptr),
                    "the %s of QOS '%s' does not apply in partition '%s', whose partition QOS "
                    "allows more GPUs; set the OverPartQOS flag to enforce it",
                    KEYS[scope], qos->name, partition->name);
        }
}

/* Priority */

static bool has_non_default_shares(const SlurmSite *site)
{
    FOR_EACH (association, site->config.associations)
        if (site->sources.defines_accounts && association->shares > 1)
            return true;
    return false;
}

static void check_priority_weights(const SlurmSite *site, Scenario *scenario)
{
    const PrioritySettings *priority = &site->config.priority;
    double total_weight = slurm_sum_priority_weights(priority);
    for (int tres = 0; tres < MAX_TRES; tres++)
        total_weight += priority->weight_tres[tres];
    if (!priority->is_multifactor && total_weight > 0)
        scenario_add_warning(
            scenario, "weights-unused", locate_conf_key(site, "PriorityType"),
            "PriorityWeight settings have no effect without PriorityType=priority/multifactor");
    if ((!priority->is_multifactor || priority->weight_fairshare == 0) &&
        has_non_default_shares(site))
        scenario_add_warning(scenario, "shares-unused",
                             locate_conf_key(site, "PriorityWeightFairshare"),
                             "account shares have no effect without priority/multifactor and a "
                             "nonzero PriorityWeightFairshare");
    bool qos_priorities_differ = false;
    FOR_EACH (qos, site->config.qos)
        qos_priorities_differ |= qos->priority != site->config.qos.data[0].priority;
    if ((!priority->is_multifactor || priority->weight_qos == 0) && qos_priorities_differ)
        scenario_add_warning(scenario, "qos-priority-unused",
                             locate_conf_key(site, "PriorityWeightQOS"),
                             "QOS Priority does not affect queue order without "
                             "priority/multifactor and a nonzero PriorityWeightQOS");
    if (priority->is_multifactor && total_weight > 0 && priority->weight_age == 0)
        scenario_add_warning(
            scenario, "no-ageing", locate_conf_key(site, "PriorityType"),
            "PriorityWeightAge is 0, so pending jobs accrue no age priority and can starve");
}

static void check_billing_weights(const SlurmSite *site, Scenario *scenario)
{
    const SlurmConfig *config = &site->config;
    if (!config->priority.is_multifactor || config->priority.weight_fairshare == 0)
        return;
    for (int32_t i = 0; i < config->partitions.count; i++) {
        const Partition *partition = &config->partitions.data[i];
        if (slurm_is_conf_gpu_partition(site, i) && partition->is_up &&
            !slurm_partition_bills_gpus(partition))
            scenario_add_warning(scenario, "gpus-not-billed",
                                 site->sources.partitions.data[i]->location,
                                 "fair-share ignores GPU usage in partition '%s', because it has "
                                 "no TRESBillingWeights for GRES/gpu",
                                 partition->name);
    }
}

/* Backfill and nodes */

static void check_backfill(const SlurmSite *site, Scenario *scenario)
{
    const BackfillSettings *backfill = &site->config.backfill;
    if (!backfill->is_enabled)
        return;
    Millis max_time = slurm_find_max_gpu_partition_time(site);
    if (backfill->window < MIN(max_time, MAX_BF_WINDOW))
        scenario_add_warning(
            scenario, "short-backfill-window",
            config_get_location(site->sources.conf, "SchedulerParameters", "bf_window", nullptr),
            "bf_window (%s) is below the longest MaxTime (%s), so a large job may get no backfill "
            "reservation and starve",
            format_duration(to_seconds(backfill->window)).text,
            format_duration(to_seconds(max_time)).text);
    for (int32_t i = 0; i < site->config.partitions.count; i++) {
        const Partition *partition = &site->config.partitions.data[i];
        if (slurm_is_conf_gpu_partition(site, i) && partition->is_up &&
            partition->max_time == NEVER && partition->default_time == UNSET)
            scenario_add_warning(scenario, "no-time-limit",
                                 site->sources.partitions.data[i]->location,
                                 "partition '%s' has neither MaxTime nor DefaultTime, so backfill "
                                 "cannot predict the end of jobs without a time limit",
                                 partition->name);
    }
}

static void check_gres(const SlurmSite *site, Scenario *scenario)
{
    if (scenario->cluster.gpus == 0)
        scenario_add_warning(scenario, "no-gpus", site->sources.conf->location,
                             "no node has a gpu Gres, so the cluster has no GPUs");
    else if (site->sources.provides_nodes &&
             !token_list_contains(config_get_text(site->sources.conf, "GresTypes"), "gpu"))
        scenario_add_warning(scenario, "gpus-not-declared", locate_conf_key(site, "GresTypes"),
                             "Slurm ignores the nodes' GPUs unless GresTypes includes gpu; the "
                             "simulation still counts them");
}

/* Preemption */

static void check_grace_time(const SlurmSite *site, Scenario *scenario,
                             const PreempteeClass *preemptee)
{
    const CheckpointConfig *checkpoint = &scenario->checkpoint;
    FileLocation location = preemptee->record
                                ? config_get_location(preemptee->record, "GraceTime", nullptr)
                                : locate_conf_key(site, "PreemptMode");
    if (preemptee->mode == PREEMPT_MODE_REQUEUE && checkpoint->enabled &&
        preemptee->grace_time > 0 && preemptee->grace_time < checkpoint->write)
        scenario_add_warning(
            scenario, "short-grace", location,
            "the GraceTime of '%s' (%s) is shorter than the checkpoint write time (%s)",
            preemptee->name, format_duration(to_seconds(preemptee->grace_time)).text,
            format_duration(to_seconds(checkpoint->write)).text);
}

static void check_preemption(const SlurmSite *site, Scenario *scenario)
{
    PreemptType preempt_type = site->config.preemption.type;
    const ConfigNode *preempt_list = find_first_value(&site->sources, "Preempt");
    if (preempt_list && preempt_type != PREEMPT_TYPE_QOS)
        scenario_add_warning(scenario, "preemption-impossible", preempt_list->location,
                             "QOS Preempt lists have no effect without PreemptType=preempt/qos");
    PreempteeClasses preemptee_classes = slurm_list_preemptee_classes(site);
    if (preemptee_classes.count == 0 && preempt_type != PREEMPT_TYPE_NONE)
        scenario_add_warning(
            scenario, "preemption-impossible", locate_conf_key(site, "PreemptType"),
            "no job can be preempted: %s",
            preempt_type == PREEMPT_TYPE_QOS && !site->sources.defines_qos
                ? "no QOS table is specified; save the output of `sacctmgr -P show qos` beside "
                  "slurm.conf"
            : preempt_type == PREEMPT_TYPE_QOS
                ? "no Preempt list includes a QOS with PreemptMode REQUEUE or CANCEL"
                : "no partition with PreemptMode REQUEUE or CANCEL shares nodes with a partition "
                  "of higher PriorityTier");
    bool has_requeue_mode = false;
    FOR_EACH (preemptee, preemptee_classes) {
        check_grace_time(site, scenario, preemptee);
        has_requeue_mode |= preemptee->mode == PREEMPT_MODE_REQUEUE;
    }
    if (has_requeue_mode && !site->config.job_requeue)
        scenario_add_warning(scenario, "requeue-cancels", locate_conf_key(site, "JobRequeue"),
                             "with JobRequeue=0, a preempted job is cancelled unless it was "
                             "submitted with --requeue");
    ARRAY_FREE(preemptee_classes);
}

void slurm_lint_site(const SlurmSite *site, Scenario *scenario)
{
    check_enforcement(site, scenario);
    check_grp_tres_mins(site, scenario);
    if (site->config.enforces_limits) {
        check_overridden_association_limits(site, scenario);
        check_overridden_qos_limits(site, scenario);
    }
    check_priority_weights(site, scenario);
    check_billing_weights(site, scenario);
    check_backfill(site, scenario);
    check_gres(site, scenario);
    check_preemption(site, scenario);
}
