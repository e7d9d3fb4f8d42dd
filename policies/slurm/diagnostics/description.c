#include "policies/slurm/diagnostics/description.h"

#include "policies/diagnostics/description.h"
#include "policies/slurm/config/access_rules.h"
#include "policies/slurm/config/gpu_limits.h"
#include "policies/slurm/parser/values.h"
#include "sim/config/tree/config_builder.h"

static const char *const PREEMPT_MODE_NAMES[] = {[PREEMPT_MODE_OFF] = "OFF",
                                                 [PREEMPT_MODE_REQUEUE] = "REQUEUE",
                                                 [PREEMPT_MODE_CANCEL] = "CANCEL"};

static void set_time(ConfigNode *row, const char *column, Millis duration)
{
    g_autofree char *text = duration == NEVER ? g_strdup("UNLIMITED") : slurm_format_time(duration);
    config_set_text(row, column, text);
}

/* Does nothing if `limit` is NO_LIMIT. */
static void set_limit_if_absent(ConfigNode *row, const char *column, int64_t limit)
{
    if (limit != NO_LIMIT && !config_get(row, column))
        config_set_int(row, column, limit);
}

static void set_qos_list(ConfigNode *row, const char *column, const SlurmConfig *config,
                         const IndexArray *qos_list)
{
    g_autoptr(GString) qos_names = g_string_new(nullptr);
    FOR_EACH (qos, *qos_list)
        g_string_append_printf(qos_names, "%s%s", qos_names->len ? "," : "",
                               config->qos.data[*qos].name);
    description_set_text(row, column, qos_names->str);
}

static void add_partition_row(ConfigNode *tables, const SlurmSite *site, int32_t index)
{
    const SlurmConfig *config = &site->config;
    const Partition *partition = &config->partitions.data[index];
    const PartitionRules *rules = &site->rules.partitions.data[index];
    ConfigNode *row = description_add_row(tables, "Partition", partition->name);
    config_set_int(row, "nodes", partition->nodes.count);
    config_set_int(row, "gpus", rules->gpus);
    config_set_text(row, "State",
                    partition->is_up ? (rules->accepts_jobs ? "UP" : "DRAIN")
                                     : (rules->accepts_jobs ? "DOWN" : "INACTIVE"));
    set_time(row, "MaxTime", partition->max_time);
    config_set_int(row, "PriorityTier", partition->priority_tier);
    if (config->preemption.type == PREEMPT_TYPE_PARTITION_PRIO)
        config_set_text(row, "PreemptMode", PREEMPT_MODE_NAMES[partition->preempt_mode]);
    if (partition->qos != NONE)
        description_set_text(row, "QOS", config->qos.data[partition->qos].name);
    if (index == site->rules.default_partition)
        config_set_text(row, "Default", "YES");
}

static void add_qos_row(ConfigNode *tables, const SlurmConfig *config, const Qos *qos)
{
    static const char *const COLUMNS[SCOPE_COUNT] = {"GrpTRES", "MaxTRES", "MaxTRESPU",
                                                     "MaxTRESPA"};
    ConfigNode *row = description_add_row(tables, "QOS", qos->name);
    config_set_int(row, "Priority", qos->priority);
    for (LimitScope scope = 0; scope < SCOPE_COUNT; scope++)
        set_limit_if_absent(row, COLUMNS[scope], slurm_get_gpu_limit(&qos->limits, scope));
    if (qos->limits.wall_minutes[SCOPE_JOB] != NO_LIMIT)
        set_time(row, "MaxWall", qos->limits.wall_minutes[SCOPE_JOB] * MINUTE);
    set_qos_list(row, "Preempt", config, &qos->preemptee_qos);
    if (config->preemption.type == PREEMPT_TYPE_QOS)
        config_set_text(row, "PreemptMode", PREEMPT_MODE_NAMES[qos->preempt_mode]);
}

static void add_priority_row(ConfigNode *tables, const PrioritySettings *priority)
{
    const struct {
        const char *name;
        double weight;
    } factors[] = {{"Age", priority->weight_age},
                   {"Fairshare", priority->weight_fairshare},
                   {"JobSize", priority->weight_job_size},
                   {"Partition", priority->weight_partition},
                   {"QOS", priority->weight_qos},
                   {"Assoc", priority->weight_assoc},
                   {"gres/gpu", priority->weight_tres[TRES_GPU]}};
    ConfigNode *row = description_add_row(tables, "PriorityType", "multifactor");
    set_time(row, "DecayHalfLife", priority->decay_half_life);
    set_time(row, "MaxAge", priority->max_age);
    for (size_t i = 0; i < G_N_ELEMENTS(factors); i++) {
        char text[G_ASCII_DTOSTR_BUF_SIZE];
        config_set_text(row, factors[i].name,
                        g_ascii_formatd(text, sizeof text, "%.10g", factors[i].weight));
    }
}

ConfigNode *slurm_describe_site(const SlurmSite *site)
{
    const SlurmConfig *config = &site->config;
    ConfigNode *tables = config_new(CONFIG_MAP, site->sources.conf->location);
    for (int32_t i = 0; i < config->partitions.count; i++)
        if (site->sources.partitions.data[i])
            add_partition_row(tables, site, i);
    for (int32_t i = 0; i < config->qos.count; i++)
        if (site->sources.qos.data[i])
            add_qos_row(tables, config, &config->qos.data[i]);
    if (config->priority.is_multifactor)
        add_priority_row(tables, &config->priority);
    if (config->preemption.type != PREEMPT_TYPE_NONE) {
        const char *type = config->preemption.type == PREEMPT_TYPE_QOS ? "qos" : "partition_prio";
        description_set_text(description_add_row(tables, "PreemptType", type), "PreemptMode",
                             config_get_text(site->sources.conf, "PreemptMode"));
    }
    return tables;
}

ConfigNode *slurm_describe_team(const SlurmSite *site, int32_t team)
{
    int32_t index = site->account_by_team.data[team];
    if (index == NONE || !site->sources.defines_accounts)
        return nullptr;
    const Association *associations = site->config.associations.data;
    const Association *account = &associations[index];
    ConfigNode *row = config_new(CONFIG_MAP, (FileLocation){});
    if (account->shares == FS_USE_PARENT)
        config_set_text(row, "Fairshare", "parent");
    else
        config_set_int(row, "Fairshare", account->shares);
    set_limit_if_absent(row, "GrpTRES", slurm_get_gpu_limit(&account->limits, SCOPE_GROUP));
    set_limit_if_absent(row, "GrpTRESMins", account->limits.tres_minutes[SCOPE_GROUP][TRES_GPU]);
    set_limit_if_absent(row, "GrpJobs", account->limits.max_jobs[SCOPE_GROUP]);
    /* Max* limits are inherited from the nearest ancestor that sets them. */
    for (int32_t ancestor = index; ancestor != NONE; ancestor = associations[ancestor].parent) {
        const SlurmLimits *limits = &associations[ancestor].limits;
        set_limit_if_absent(row, "MaxTRES", slurm_get_gpu_limit(limits, SCOPE_JOB));
        set_limit_if_absent(row, "MaxJobs", limits->max_jobs[SCOPE_USER]);
    }
    const IndexArray *qos_list = slurm_get_qos_list(&site->rules, index);
    if (qos_list)
        set_qos_list(row, "QOS", &site->config, qos_list);
    return row;
}
