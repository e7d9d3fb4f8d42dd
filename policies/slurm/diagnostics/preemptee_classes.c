#include "policies/slurm/diagnostics/preemptee_classes.h"

#include "policies/slurm/config/index_set.h"

/* The interval at which slurmctld checks for expired grace times: its PERIODIC_TIMEOUT. */
constexpr Millis GRACE_CHECK_INTERVAL = 30 * SECOND;

static void add_preemptable_qos(const SlurmSite *site, PreempteeClasses *preemptee_classes)
{
    const SlurmConfig *config = &site->config;
    g_autofree bool *is_preemptee = NEW(bool, config->qos.count);
    FOR_EACH (qos, config->qos)
        FOR_EACH (preemptee, qos->preemptee_qos)
            is_preemptee[*preemptee] = true;
    for (int32_t i = 0; i < config->qos.count; i++) {
        const Qos *qos = &config->qos.data[i];
        Millis exempt_time = qos->preempt_exempt_time != UNSET
                                 ? qos->preempt_exempt_time
                                 : config->preemption.preempt_exempt_time;
        if ((is_preemptee[i] || qos->preempt_within) && qos->preempt_mode != PREEMPT_MODE_OFF)
            ARRAY_PUSH(*preemptee_classes,
                       ((PreempteeClass){qos->name, site->sources.qos.data[i], qos->preempt_mode,
                                         qos->grace_time, exempt_time}));
    }
}

static bool overlaps_higher_tier(const SlurmConfig *config, const Partition *partition)
{
    FOR_EACH (other_partition, config->partitions)
        if (other_partition->priority_tier > partition->priority_tier &&
            index_sets_overlap(&other_partition->nodes, &partition->nodes))
            return true;
    return false;
}

static void add_preemptable_partitions(const SlurmSite *site, PreempteeClasses *preemptee_classes)
{
    const SlurmConfig *config = &site->config;
    for (int32_t i = 0; i < config->partitions.count; i++) {
        const Partition *partition = &config->partitions.data[i];
        if (partition->preempt_mode != PREEMPT_MODE_OFF && overlaps_higher_tier(config, partition))
            ARRAY_PUSH(*preemptee_classes,
                       ((PreempteeClass){partition->name, site->sources.partitions.data[i],
                                         partition->preempt_mode, partition->grace_time,
                                         config->preemption.preempt_exempt_time}));
    }
}

PreempteeClasses slurm_list_preemptee_classes(const SlurmSite *site)
{
    PreempteeClasses preemptee_classes = {};
    if (site->config.preemption.type == PREEMPT_TYPE_QOS)
        add_preemptable_qos(site, &preemptee_classes);
    if (site->config.preemption.type == PREEMPT_TYPE_PARTITION_PRIO)
        add_preemptable_partitions(site, &preemptee_classes);
    return preemptee_classes;
}

PolicyCapabilities slurm_get_capabilities(const SlurmSite *site)
{
    const SlurmConfig *config = &site->config;
    PreempteeClasses preemptee_classes = slurm_list_preemptee_classes(site);
    PolicyCapabilities capabilities = {.preempts_jobs = preemptee_classes.count > 0,
                                       .lends_floors = true,
                                       .notice = preemptee_classes.count ? NEVER : 0,
                                       .quota_key = "slurm",
                                       .preemption_key = "slurm",
                                       .order_key = "slurm"};
    FOR_EACH (preemptee, preemptee_classes) {
        capabilities.cancels_preempted_jobs |=
            preemptee->mode == PREEMPT_MODE_CANCEL || !config->job_requeue;
        capabilities.notice = MIN(capabilities.notice, preemptee->grace_time);
        capabilities.max_protected_runtime =
            MAX(capabilities.max_protected_runtime, preemptee->exempt_time + preemptee->grace_time +
                                                        GRACE_CHECK_INTERVAL +
                                                        config->preemption.kill_timeout);
    }
    capabilities.has_notice_period = capabilities.notice > 0;
    ARRAY_FREE(preemptee_classes);
    return capabilities;
}
