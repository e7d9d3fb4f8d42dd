#include "policies/slurm/config/qos.h"

#include "policies/slurm/config/index_set.h"
#include "policies/slurm/config/preempt_mode.h"
#include "policies/slurm/config/record_values.h"
#include "policies/slurm/config/tres.h"
#include "policies/slurm/parser/keys.h"
#include "policies/slurm/parser/token_list.h"
#include "sim/util/units.h"

static void load_flags(Qos *qos, LoadLog *log, const ConfigNode *value)
{
    /* The modelled flags come first, in the order of `flag_fields`. */
    static const char KNOWN_FLAGS[] =
        "DenyOnLimit NoReserve NoDecay OverPartQOS PartitionTimeLimit PartitionMaxNodes "
        "PartitionMinNodes EnforceUsageThreshold Relative RequiresReservation UsageFactorSafe "
        "PartQOS";
    bool *flag_fields[] = {&qos->deny_on_limit,
                           &qos->no_reserve,
                           &qos->no_decay,
                           &qos->over_partition_qos,
                           &qos->overrides_partition_time_limit,
                           &qos->overrides_partition_max_nodes,
                           &qos->overrides_partition_min_nodes};
    g_auto(GStrv) tokens = token_list_split(value->text);
    for (char **token = tokens; *token; token++) {
        bool is_set = **token != '-';
        const char *flag = *token + (**token == '+' || !is_set);
        int flag_index = token_list_find(KNOWN_FLAGS, flag);
        g_autofree char *feature = g_strconcat("QOS flag ", flag, nullptr);
        if (flag_index == NONE && !g_str_equal(*token, "-1"))
            load_log_reject_token(log, value->location, "QOS flag", flag, KNOWN_FLAGS);
        else if (flag_index != NONE && flag_index < (int)G_N_ELEMENTS(flag_fields))
            *flag_fields[flag_index] = is_set;
        else if (is_set && !token_list_contains("PartQOS", flag))
            load_log_add_unmodelled_setting(log, value->location, feature,
                                            "limits apply as if it were not set");
    }
}

/* sacctmgr accepts GraceTime in seconds, but prints it as HH:MM:SS. */
static Millis get_grace_time(LoadLog *log, const ConfigNode *record)
{
    const char *text = config_get_text(record, "GraceTime");
    Millis grace_time = text && strchr(text, ':')
                            ? slurm_get_time(log, record, "GraceTime", 0)
                            : slurm_get_clearable_count(log, record, "GraceTime", 0) * SECOND;
    return MIN(grace_time, MAX_SIM_TIME);
}

static void load_preemption(Qos *qos, LoadLog *log, const ConfigNode *conf,
                            const ConfigNode *record)
{
    /* Slurm represents a QOS's OFF and `cluster` by the same value. Any other value, even WITHIN
     * alone, overrides the cluster's mode. */
    const char *mode = config_get_text(record, "PreemptMode");
    bool overrides_cluster = mode && *mode && !token_list_contains("OFF cluster", mode);
    qos->preempt_mode =
        slurm_get_preempt_mode(log, overrides_cluster ? record : conf, PREEMPT_MODE_OFF);
    qos->preempt_within = slurm_preempt_mode_contains(conf, "WITHIN") ||
                          slurm_preempt_mode_contains(record, "WITHIN");
    qos->grace_time = get_grace_time(log, record);
    Millis exempt_time = slurm_get_time(log, record, "PreemptExemptTime", NEVER);
    qos->preempt_exempt_time = exempt_time == NEVER ? UNSET : exempt_time;
}

int32_t slurm_add_qos(SlurmSite *site, LoadLog *log, const char *name, const ConfigNode *record)
{
    if (site->config.qos.count == MAX_SITE_RECORDS) {
        load_log_set_error(log, record ? record->location : (FileLocation){},
                           "QOS count exceeds the maximum of %d", MAX_SITE_RECORDS);
        return 0;
    }
    Qos qos = {.name = g_ascii_strdown(name, -1),
               .usage_factor = 1,
               .priority = slurm_get_clearable_count(log, record, "Priority", 0)};
    const ConfigNode *usage_factor = config_get(record, "UsageFactor");
    if (usage_factor && (!number_parse(usage_factor->text, &qos.usage_factor) ||
                         qos.usage_factor < 0 || qos.usage_factor > UINT32_MAX))
        load_log_reject_value(log, usage_factor, "a non-negative number");
    load_preemption(&qos, log, site->sources.conf, record);
    if (config_get(record, "Flags"))
        load_flags(&qos, log, config_get(record, "Flags"));
    slurm_load_limits(site, log, record, &qos.limits);
    slurm_report_unmodelled_keys(log, record, &QOS_SCHEMA);
    ARRAY_PUSH(site->config.qos, qos);
    ARRAY_PUSH(site->sources.qos, record);
    return string_table_intern(&site->names.qos, qos.name);
}

int32_t slurm_find_or_add_qos(SlurmSite *site, LoadLog *log, const char *name,
                              FileLocation location)
{
    int32_t qos = slurm_find_qos(&site->names, name);
    if (qos != NONE)
        return qos;
    if (site->sources.defines_qos)
        scenario_add_warning(&log->diagnostics, "unknown-qos", location,
                             "QOS '%.60s' is not in the QOS table, so it has no priority or limits",
                             name);
    return slurm_add_qos(site, log, name, nullptr);
}

void slurm_update_qos_list(SlurmSite *site, LoadLog *log, const ConfigNode *value,
                           IndexArray *qos_list)
{
    g_auto(GStrv) tokens = token_list_split(value->text);
    if (tokens[0] && !strchr("+-", *tokens[0]))
        qos_list->count = 0;
    for (char **token = tokens; *token && !log->has_failed; token++) {
        const char *name = *token + (**token == '+' || **token == '-');
        int32_t qos = slurm_find_or_add_qos(site, log, name, value->location);
        index_set_remove(qos_list, qos);
        if (**token != '-')
            ARRAY_PUSH(*qos_list, qos);
    }
}

typedef enum : uint8_t { QOS_UNVISITED, QOS_ON_STACK, QOS_VISITED } QosVisitState;

/* A depth-first search of the Preempt lists, starting at `qos`. */
static void reject_preemption_loops(const SlurmSite *site, LoadLog *log, int32_t qos,
                                    QosVisitState *visit_states)
{
    const Qos *qos_table = site->config.qos.data;
    visit_states[qos] = QOS_ON_STACK;
    FOR_EACH (preemptee, qos_table[qos].preemptee_qos)
        if (visit_states[*preemptee] == QOS_UNVISITED)
            reject_preemption_loops(site, log, *preemptee, visit_states);
        else if (visit_states[*preemptee] == QOS_ON_STACK)
            load_log_set_error(
                log, config_get(site->sources.qos.data[qos], "Preempt")->location,
                "QOS preemption loop: '%s' can preempt '%s', whose Preempt list leads back to '%s'",
                qos_table[qos].name, qos_table[*preemptee].name, qos_table[qos].name);
    visit_states[qos] = QOS_VISITED;
}

bool slurm_load_qos_table(SlurmSite *site, LoadLog *log, const ConfigNode *records)
{
    FOR_EACH (record, records->items)
        slurm_add_qos(site, log, (*record)->key, *record);
    site->sources.defines_qos = records->items.count > 0;
    if (!site->sources.defines_qos)
        slurm_add_qos(site, log, "normal", nullptr);
    for (int32_t qos = 0; qos < records->items.count && !log->has_failed; qos++) {
        const ConfigNode *preempt_list = config_get(records->items.data[qos], "Preempt");
        IndexArray preemptees = {};
        if (preempt_list)
            slurm_update_qos_list(site, log, preempt_list, &preemptees);
        /* Only PreemptMode=WITHIN enables preemption within one QOS. */
        index_set_remove(&preemptees, qos);
        site->config.qos.data[qos].preemptee_qos = preemptees;
    }
    g_autofree QosVisitState *visit_states = NEW(QosVisitState, site->config.qos.count);
    for (int32_t qos = 0; qos < site->config.qos.count; qos++)
        if (visit_states[qos] == QOS_UNVISITED)
            reject_preemption_loops(site, log, qos, visit_states);
    return !log->has_failed;
}
