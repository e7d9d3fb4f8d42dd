#include "policies/slurm/config/reservations.h"

#include "policies/slurm/config/index_set.h"
#include "policies/slurm/config/record_values.h"
#include "policies/slurm/parser/keys.h"
#include "policies/slurm/parser/token_list.h"
#include "sim/trace/reader/dates.h"
#include "sim/util/hostlist.h"
#include "sim/util/units.h"

/* Parses a date, or a duration since time zero. Returns UNSET for a date if the trace has no epoch,
 * and `default_time` if `value` is nullptr. */
static Millis parse_timestamp(LoadLog *log, const Scenario *scenario, const ConfigNode *value,
                              Millis default_time)
{
    if (!value)
        return default_time;
    Millis timestamp;
    if (value->text && duration_parse(value->text, &timestamp))
        return timestamp;
    DateStyle date_style = DATES_UNDETERMINED;
    if (value->text && cell_parse_date(value->text, scenario->timezone, &date_style, &timestamp))
        return scenario->trace.epoch == UNSET
                   ? UNSET
                   : CLAMP(timestamp - scenario->trace.epoch, -MAX_SIM_TIME, MAX_SIM_TIME);
    load_log_set_error(
        log, value->location,
        "%s must be a date such as 2025-03-31T08:00:00 or a duration such as 3d, not '%.80s'",
        value->key, value->text);
    return default_time;
}

/* Resolves Nodes=ALL, which means the nodes of the reservation's partition if it has one. */
static void select_all_nodes(const SlurmSite *site, LoadLog *log, const ConfigNode *record,
                             int32_t node_count, IndexArray *selected_nodes)
{
    const ConfigNode *partition_name = config_get(record, "PartitionName");
    if (!partition_name) {
        for (int32_t node = 0; node < node_count; node++)
            ARRAY_PUSH(*selected_nodes, node);
        return;
    }
    int32_t partition = slurm_find_partition(&site->names, partition_name->text);
    if (partition == NONE)
        load_log_set_error(log, partition_name->location,
                           "reservation '%.60s' specifies unknown partition '%.60s'", record->key,
                           partition_name->text);
    else
        FOR_EACH (node, site->config.partitions.data[partition].nodes)
            ARRAY_PUSH(*selected_nodes, *node);
}

static IndexArray select_nodes(const SlurmSite *site, LoadLog *log, const ConfigNode *record,
                               const StringTable *node_names)
{
    IndexArray selected_nodes = {};
    g_auto(StringTable) hosts = {};
    const ConfigNode *hostlist = config_get(record, "Nodes");
    if (hostlist && token_list_contains("ALL", hostlist->text))
        select_all_nodes(site, log, record, node_names->strings.count, &selected_nodes);
    else if (hostlist)
        LOAD_LOG_CALL(log, hostlist_expand, hostlist->text, hostlist->location, &hosts);
    FOR_EACH (host, hosts.strings) {
        int32_t node = string_table_find(node_names, *host);
        if (node != NONE)
            ARRAY_PUSH(selected_nodes, node);
        else if (load_log_is_first_report(log, "reserved", record->key))
            scenario_add_warning(
                &log->diagnostics, "reservation-unknown-nodes", record->location,
                "reservation '%.60s' includes nodes that are not in the cluster, such as '%s'",
                record->key, *host);
    }
    index_set_normalize(&selected_nodes);
    return selected_nodes;
}

static void report_unmodelled_features(LoadLog *log, const ConfigNode *record)
{
    static const char IGNORED_FLAGS[] = "MAINT IGNORE_JOBS SPEC_NODES ALL_NODES PART_NODES OVERLAP "
                                        "STATIC USER_DELETE NO_HOLD_JOBS_AFTER_END";
    g_auto(GStrv) flags = token_list_split(config_get_text(record, "Flags"));
    for (char **flag = flags; *flag; flag++) {
        g_autofree char *feature = g_strdup_printf("Reservation flag %.60s", *flag);
        if (!token_list_contains(IGNORED_FLAGS, *flag))
            load_log_add_unmodelled_setting(
                log, record->location, feature,
                "the reservation occurs once, on fixed nodes, for the jobs that request it");
    }
    if (!config_get(record, "Nodes"))
        load_log_add_unmodelled_setting(
            log, record->location, "A reservation without Nodes",
            "no nodes are reserved; with sacctmgr, export the NodeName column");
    slurm_report_unmodelled_keys(log, record, &RESERVATION_SCHEMA);
}

/* Returns the number of reserved nodes. */
static int32_t add_reservation(SlurmSite *site, LoadLog *log, const Scenario *scenario,
                               const ConfigNode *record, const StringTable *node_names)
{
    const ConfigNode *start_value = config_get(record, "StartTime"),
                     *end_value = config_get(record, "EndTime");
    Millis duration = slurm_get_rounded_time(log, record, "Duration", UNSET);
    if (!start_value || (!end_value && duration == UNSET)) {
        load_log_set_error(log, record->location,
                           "reservation '%.60s' requires StartTime, and EndTime or Duration",
                           record->key);
        return 0;
    }
    Millis start_time = parse_timestamp(log, scenario, start_value, 0);
    Millis end_time = parse_timestamp(log, scenario, end_value, NEVER);
    Millis create_time = parse_timestamp(log, scenario, config_get(record, "Created"), 0);
    if (start_time == UNSET || end_time == UNSET || create_time == UNSET) {
        load_log_add_unmodelled_setting(log, record->location, "A reservation with calendar dates",
                                        "the trace has no dates");
        return 0;
    }
    if (!end_value)
        end_time = MIN(start_time + duration, NEVER);
    if (end_time < start_time)
        load_log_set_error(log, record->location, "reservation '%.60s' ends before it starts",
                           record->key);
    report_unmodelled_features(log, record);
    /* The name excludes the "/N" suffix of record_map_add_unique. */
    SlurmReservation reservation = {.name = g_strndup(record->key, strcspn(record->key, "/")),
                                    .nodes = select_nodes(site, log, record, node_names),
                                    .create_time = MAX(create_time, 0),
                                    .start_time = MAX(start_time, 0),
                                    .end_time = MAX(end_time, 0)};
    ARRAY_PUSH(site->config.reservations, reservation);
    return reservation.nodes.count;
}

bool slurm_load_reservations(SlurmSite *site, LoadLog *log, const Scenario *scenario,
                             const ConfigNode *records, const StringTable *node_names)
{
    int64_t membership_count = 0;
    for (int32_t i = 0; i < records->items.count && !log->has_failed; i++) {
        const ConfigNode *record = records->items.data[i];
        membership_count += add_reservation(site, log, scenario, record, node_names);
        if (site->config.reservations.count > MAX_SITE_RECORDS ||
            membership_count > MAX_NODE_MEMBERSHIPS)
            load_log_set_error(
                log, record->location,
                "reservations exceed the maximum of %d reservations or %s reserved nodes in total",
                MAX_SITE_RECORDS, format_count(MAX_NODE_MEMBERSHIPS).text);
    }
    return !log->has_failed;
}

bool slurm_load_controller_start(SlurmConfig *config, LoadLog *log, const Scenario *scenario,
                                 const ConfigNode *value)
{
    Millis start_time = parse_timestamp(log, scenario, value, 0);
    if (value && start_time == UNSET)
        load_log_add_unmodelled_setting(log, value->location,
                                        "A controller_start with a calendar date",
                                        "the trace has no dates");
    config->controller_start = start_time == UNSET ? 0 : start_time;
    return !log->has_failed;
}
