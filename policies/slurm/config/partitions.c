#include "policies/slurm/config/partitions.h"

#include "policies/slurm/config/preempt_mode.h"
#include "policies/slurm/config/qos.h"
#include "policies/slurm/config/record_values.h"
#include "policies/slurm/config/tres.h"
#include "policies/slurm/parser/keys.h"
#include "policies/slurm/parser/record.h"
#include "policies/slurm/parser/token_list.h"
#include "sim/util/units.h"

/* Reads a key such as DefCpuPerGPU, which scontrol may print as an item of JobDefaults instead. For
 * UNLIMITED, returns 0, which means unset. */
static int64_t get_job_default(LoadLog *log, const ConfigNode *record, const char *key,
                               int64_t inherited_value)
{
    const char *text = config_get_text(record, key);
    if (text && token_list_contains("UNLIMITED INFINITE", text))
        return 0;
    g_autofree char *item_key = g_ascii_strdown(key, -1);
    int64_t item_value = slurm_get_count(log, config_get(record, "JobDefaults"), item_key,
                                         inherited_value, INT32_MAX);
    return slurm_get_count(log, record, key, item_value, INT32_MAX);
}

/* DefMemPerNode and DefMemPerCPU are mutually exclusive, so either key in `record` replaces both
 * inherited values. */
static void override_default_memory(DefaultMemory *default_memory, LoadLog *log,
                                    const ConfigNode *record)
{
    if (config_get(record, "DefMemPerNode") || config_get(record, "DefMemPerCPU")) {
        default_memory->per_node = get_job_default(log, record, "DefMemPerNode", 0);
        default_memory->per_cpu =
            default_memory->per_node ? 0 : get_job_default(log, record, "DefMemPerCPU", 0);
    }
    default_memory->per_gpu = get_job_default(log, record, "DefMemPerGPU", default_memory->per_gpu);
}

/* Returns whether Exclusive or OverSubscribe allocates entire nodes to jobs. */
static bool get_exclusive_flag(LoadLog *log, const ConfigNode *record)
{
    static const char CHOICES[] = "NO NONE NODE USER TOPO";
    int choice_index = slurm_get_choice(log, record, "Exclusive", 0, CHOICES);
    int node_choice_index = token_list_find(CHOICES, "NODE");
    if (choice_index > node_choice_index)
        load_log_add_unmodelled_setting(log, config_get_location(record, "Exclusive", nullptr),
                                        "Exclusive=USER or TOPO",
                                        "jobs share nodes without restriction");
    const ConfigNode *value = config_get(record, "OverSubscribe");
    if (!value)
        return choice_index == node_choice_index;
    g_autofree char *mode = g_strndup(value->text, strcspn(value->text, ":"));
    if (!token_list_contains("NO EXCLUSIVE YES FORCE", mode))
        load_log_reject_value(log, value, "NO, EXCLUSIVE, YES[:count] or FORCE[:count]");
    else if (token_list_contains("YES FORCE", mode) && !token_list_contains("FORCE:1", value->text))
        load_log_add_unmodelled_setting(log, value->location, "OverSubscribe=YES or FORCE",
                                        "jobs never share a CPU");
    return choice_index == node_choice_index || token_list_contains("EXCLUSIVE", mode);
}

static int32_t resolve_partition_qos(SlurmSite *site, LoadLog *log, const ConfigNode *value)
{
    if (!value || token_list_contains("N/A", value->text))
        return NONE;
    if (site->sources.defines_qos && slurm_find_qos(&site->names, value->text) == NONE)
        load_log_set_error(log, value->location, "partition QOS '%.60s' is not in the QOS table",
                           value->text);
    return slurm_find_or_add_qos(site, log, value->text, value->location);
}

/* Returns nullptr if `key` is absent or ALL. */
static const char *get_allow_list(const ConfigNode *record, const char *key)
{
    const char *allow_list = config_get_text(record, key);
    return token_list_contains(allow_list, "ALL") ? nullptr : allow_list;
}

static void load_access_lists(PartitionRules *rules, SlurmSite *site, LoadLog *log,
                              const ConfigNode *record)
{
    rules->allow_accounts = get_allow_list(record, "AllowAccounts");
    rules->allow_qos = get_allow_list(record, "AllowQos");
    rules->deny_accounts =
        rules->allow_accounts ? nullptr : config_get_text(record, "DenyAccounts");
    rules->deny_qos = rules->allow_qos ? nullptr : config_get_text(record, "DenyQos");
    if (site->sources.defines_qos)
        return;
    /* Without a QOS table, AllowQos is the only definition of the QOS that it lists. */
    g_auto(GStrv) names = token_list_split(rules->allow_qos);
    for (char **name = names; *name; name++)
        slurm_find_or_add_qos(site, log, *name, (FileLocation){});
}

static void load_job_limits_and_defaults(Partition *partition, LoadLog *log, const ConfigNode *conf,
                                         const ConfigNode *record)
{
    partition->max_time = slurm_get_rounded_time(log, record, "MaxTime", NEVER);
    partition->default_time = slurm_get_rounded_time(log, record, "DefaultTime", UNSET);
    /* If DefaultTime exceeds MaxTime, slurmctld logs an error and ignores DefaultTime. */
    if (partition->default_time > partition->max_time)
        partition->default_time = UNSET;
    partition->min_nodes = (int32_t)slurm_get_count(log, record, "MinNodes", 0, UNLIMITED);
    partition->max_nodes = (int32_t)slurm_get_count(log, record, "MaxNodes", UNLIMITED, UNLIMITED);
    partition->is_exclusive = get_exclusive_flag(log, record);
    partition->def_cpu_per_gpu = (int32_t)get_job_default(
        log, record, "DefCpuPerGPU", get_job_default(log, conf, "DefCpuPerGPU", 0));
    override_default_memory(&partition->def_mem, log, conf);
    override_default_memory(&partition->def_mem, log, record);
}

int32_t slurm_add_partition(SlurmSite *site, LoadLog *log, const char *name,
                            const ConfigNode *record)
{
    enum { STATE_UP, STATE_DOWN, STATE_DRAIN };
    if (site->config.partitions.count == MAX_SITE_RECORDS) {
        load_log_set_error(log, record ? record->location : (FileLocation){},
                           "partition count exceeds the maximum of %d", MAX_SITE_RECORDS);
        return 0;
    }
    const ConfigNode *conf = site->sources.conf;
    const ConfigNode *billing_weights = config_get(record, "TRESBillingWeights");
    int partition_state =
        slurm_get_choice(log, record, "State", STATE_UP, "UP DOWN DRAIN INACTIVE");
    Partition partition = {.name = g_strdup(name),
                           .is_up = partition_state == STATE_UP || partition_state == STATE_DRAIN,
                           .has_billing_weights = billing_weights != nullptr};
    partition.priority_tier = (int32_t)slurm_get_count(log, record, "PriorityTier", 1, UINT16_MAX);
    partition.priority_job_factor =
        (int32_t)slurm_get_count(log, record, "PriorityJobFactor", 1, UINT16_MAX);
    partition.qos = resolve_partition_qos(site, log, config_get(record, "QOS"));
    partition.preempt_mode =
        slurm_get_preempt_mode(log, record, slurm_get_preempt_mode(log, conf, PREEMPT_MODE_OFF));
    partition.grace_time = slurm_get_count(log, record, "GraceTime", 0, INT32_MAX) * SECOND;
    partition.uses_lln =
        slurm_get_flag(log, record, "LLN", false) ||
        token_list_contains(config_get_text(conf, "SelectTypeParameters"), "CR_LLN");
    load_job_limits_and_defaults(&partition, log, conf, record);
    slurm_load_tres_weights(site, log, billing_weights, partition.billing_weights);
    slurm_report_unmodelled_keys(log, record, &PARTITION_SCHEMA);

    PartitionRules rules = {.accepts_jobs =
                                partition_state == STATE_UP || partition_state == STATE_DOWN};
    load_access_lists(&rules, site, log, record);
    ARRAY_PUSH(site->config.partitions, partition);
    ARRAY_PUSH(site->rules.partitions, rules);
    ARRAY_PUSH(site->sources.partitions, record);
    return string_table_intern(&site->names.partitions, name);
}

bool slurm_load_partitions(SlurmSite *site, LoadLog *log, ConfNodeTable *conf_nodes)
{
    const ConfigNode *conf = site->sources.conf;
    const ConfigNode *records = slurm_record_get_map(conf, "PartitionName");
    site->sources.defines_partitions = records->items.count > 0;
    site->rules.default_partition =
        site->sources.defines_partitions ? NONE : slurm_add_partition(site, log, "all", nullptr);
    int64_t membership_count = 0;
    for (int32_t i = 0; i < records->items.count && !log->has_failed; i++) {
        const ConfigNode *record = records->items.data[i];
        if (token_list_contains("DEFAULT", record->key))
            load_log_set_error(log, record->location,
                               "PartitionName=DEFAULT is expanded before overrides apply; override "
                               "each partition instead");
        int32_t partition = slurm_add_partition(site, log, record->key, record);
        IndexArray nodes =
            conf_node_table_select(conf_nodes, log, conf, config_get(record, "Nodes"));
        ARRAY_PUSH(conf_nodes->partition_nodes, nodes);
        if (slurm_get_flag(log, record, "Default", false))
            site->rules.default_partition = partition;
        membership_count += nodes.count;
        if (membership_count > MAX_NODE_MEMBERSHIPS)
            load_log_set_error(log, record->location,
                               "total node count over all partitions exceeds the maximum of %s",
                               format_count(MAX_NODE_MEMBERSHIPS).text);
    }
    return !log->has_failed;
}
