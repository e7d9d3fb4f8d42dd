#include "policies/slurm/controller/preempt/preempt_rules.h"

struct PreemptRules {
    const SlurmConfig *config;
    bool *qos_matrix; /* by preemptor QOS, then by preemptee QOS; only under preempt/qos */
};

static bool is_preempt_qos(const SlurmConfig *config)
{
    return config->preemption.type == PREEMPT_TYPE_QOS;
}

static const Partition *get_partition(const SlurmConfig *config, const JobDetails *details)
{
    return &config->partitions.data[details->partition];
}

PreemptRules *preempt_rules_new(const SlurmConfig *config)
{
    PreemptRules *self = g_new0(PreemptRules, 1);
    self->config = config;
    if (!is_preempt_qos(config))
        return self;
    self->qos_matrix = g_new0(bool, (size_t)config->qos.count * config->qos.count);
    for (int32_t qos = 0; qos < config->qos.count; qos++)
        FOR_EACH (preemptee_qos, config->qos.data[qos].preemptee_qos)
            self->qos_matrix[qos * config->qos.count + *preemptee_qos] = *preemptee_qos != qos;
    return self;
}

void preempt_rules_free(PreemptRules *self)
{
    g_free(self->qos_matrix);
    g_free(self);
}

bool preempt_rules_check_details(const PreemptRules *self, const JobDetails *preemptor,
                                 const JobDetails *preemptee)
{
    const SlurmConfig *config = self->config;
    if (is_preempt_qos(config))
        return self->qos_matrix[preemptor->qos * config->qos.count + preemptee->qos];
    return get_partition(config, preemptor)->priority_tier >
           get_partition(config, preemptee)->priority_tier;
}

bool preempt_rules_check_job(const PreemptRules *self, const JobDetails *preemptor,
                             int64_t priority, const RunningJobRec *preemptee)
{
    if (!preemptee->is_preemptable)
        return false;
    if (is_preempt_qos(self->config) && preemptor->qos == preemptee->details->qos)
        return self->config->qos.data[preemptor->qos].preempt_within &&
               priority > preemptee->priority;
    return preempt_rules_check_details(self, preemptor, preemptee->details);
}

bool preempt_is_preemptor(const SlurmConfig *config, const JobDetails *details)
{
    const Qos *qos = &config->qos.data[details->qos];
    if (config->preemption.type != PREEMPT_TYPE_PARTITION_PRIO)
        return is_preempt_qos(config) && (qos->preemptee_qos.count || qos->preempt_within);
    FOR_EACH (partition, config->partitions)
        if (partition->priority_tier < get_partition(config, details)->priority_tier &&
            partition->preempt_mode != PREEMPT_MODE_OFF)
            return true;
    return false;
}

int32_t preempt_get_preemptor_class(const SlurmConfig *config, const JobDetails *details)
{
    return is_preempt_qos(config) ? details->qos : details->partition;
}

PreemptMode preempt_get_mode(const SlurmConfig *config, const JobDetails *details)
{
    if (config->preemption.type == PREEMPT_TYPE_NONE)
        return PREEMPT_MODE_OFF;
    return is_preempt_qos(config) ? config->qos.data[details->qos].preempt_mode
                                  : get_partition(config, details)->preempt_mode;
}

Millis preempt_get_grace_time(const SlurmConfig *config, const JobDetails *details)
{
    return is_preempt_qos(config) ? config->qos.data[details->qos].grace_time
                                  : get_partition(config, details)->grace_time;
}

Millis preempt_get_preemptable_time(const SlurmConfig *config, const JobDetails *details,
                                    Millis start_time)
{
    if (preempt_get_mode(config, details) == PREEMPT_MODE_OFF)
        return NEVER;
    for (int i = 0; i < 2 && details->qos_order[i] != NONE; i++) {
        Millis exempt_time = config->qos.data[details->qos_order[i]].preempt_exempt_time;
        if (exempt_time != UNSET)
            return start_time + exempt_time;
    }
    return start_time + config->preemption.preempt_exempt_time;
}
