#include "sim/config/scenario/failures.h"

#include "sim/config/scenario/failure_log.h"
#include "sim/config/shorthands.h"
#include "sim/util/random.h"
#include "sim/util/units.h"

#include <gsl/gsl_randist.h>

/* The public InfiniteHBD trace lists only the servers that failed. A log with these node and
 * failure counts is identified as that trace, and `fleet_size` is the default of the `fleet` key.
 */
static const struct {
    int32_t node_count, failure_count, fleet_size;
} INFINITEHBD = {231, 582, 400};

typedef struct {
    const char *file;
    int32_t fleet; /* 0: unspecified */
    CellFormat cell_format;
} RawFailureLogConfig;

const Setting RANDOM_FAILURE_SETTINGS[] = {
    /* The maximum is one failure per node per minute. */
    {FIELD_SETTING(FailureModel, per_1000_node_days, SETTING_NUMBER), "6.5", .max = 1440000,
     .help = "failures per 1,000 node-days"},
    {FIELD_SETTING(FailureModel, repair_median, SETTING_DURATION), "20h",
     .help = "median repair time"},
    {FIELD_SETTING(FailureModel, repair_sigma, SETTING_NUMBER), "1.94", .max = 5,
     .help = "standard deviation of the logarithm of the repair time"},
    {},
};

const Setting FAILURE_LOG_SETTINGS[] = {
    {FIELD_SETTING(RawFailureLogConfig, file, SETTING_TEXT),
     .help = "failure log to replay: CSV or InfiniteHBD JSON"},
    {FIELD_SETTING(RawFailureLogConfig, fleet, SETTING_INTEGER), .min = 1, .max = MAX_NODES,
     .help = "number of nodes that the log covers, including those without failures"},
    CELL_FORMAT_SETTINGS(RawFailureLogConfig),
    {},
};

static bool add_failure(ScenarioParser *parser, int32_t node, Millis start_time,
                        const NodeFailure *failure)
{
    /* A failure of zero duration still kills the node's jobs, so it lasts 1 ms. */
    OutageEvent outage = {.kind = OUTAGE_FAIL,
                          .start = start_time,
                          .duration = failure->end_time == NEVER
                                          ? NEVER
                                          : MAX(failure->end_time - failure->start_time, 1),
                          .notice = UNSET};
    if (!ARRAY_TRY_RESERVE(parser->scenario->outages, parser->scenario->outages.count + 1) ||
        !ARRAY_TRY_PUSH(outage.nodes, node))
        return set_out_of_memory_error(parser->error);
    ARRAY_PUSH(parser->scenario->outages, outage);
    return true;
}

/* Ignores the failures of nodes that are not in the cluster. */
static bool replay_by_node_name(ScenarioParser *parser, const FailureLog *log)
{
    FOR_EACH (failure, log->failures) {
        int32_t node =
            name_matcher_find(&parser->node_matcher, log->nodes.strings.data[failure->node]);
        if (node != NONE && !add_failure(parser, node, failure->start_time, failure))
            return false;
    }
    return true;
}

static Millis get_log_duration(const FailureLog *log)
{
    Millis duration = 0;
    FOR_EACH (failure, log->failures)
        duration =
            MAX(duration, failure->end_time == NEVER ? failure->start_time : failure->end_time);
    return duration + 1;
}

/* Maps the logged fleet randomly onto the cluster's nodes, which preserves the failure rate per
 * node. A larger cluster repeats the log, cyclically shifted in time so that the copies do not fail
 * simultaneously. */
static bool replay_with_random_mapping(ScenarioParser *parser, const FailureLog *log,
                                       int32_t fleet_size)
{
    const Scenario *scenario = parser->scenario;
    g_autofree int32_t *node_mapping = TRY_NEW(int32_t, fleet_size);
    if (!node_mapping)
        return set_out_of_memory_error(parser->error);
    for (int32_t i = 0; i < fleet_size; i++)
        node_mapping[i] = i;
    gsl_rng *stream = random_stream_new(scenario->seed, "failure seats", 0);
    gsl_ran_shuffle(stream, node_mapping, fleet_size, sizeof *node_mapping);
    gsl_rng_free(stream);

    Millis duration = get_log_duration(log);
    for (int32_t first_node = 0; first_node < scenario->cluster.nodes.count;
         first_node += fleet_size) {
        double shift_fraction =
            first_node ? hash_to_fraction(scenario->seed, "failure turn", first_node) : 0;
        FOR_EACH (failure, log->failures) {
            int32_t node = first_node + node_mapping[failure->node];
            Millis start_time =
                (failure->start_time + (Millis)(shift_fraction * (double)duration)) % duration;
            if (node < scenario->cluster.nodes.count &&
                start_time >= scenario->cluster.nodes.data[node].join_time &&
                !add_failure(parser, node, start_time, failure))
                return false;
        }
    }
    return true;
}

static bool replay_unmatched_log(ScenarioParser *parser, const FailureLog *log, int32_t fleet_size,
                                 FileLocation location)
{
    int32_t logged_node_count = log->nodes.strings.count;
    if (fleet_size && fleet_size < logged_node_count)
        return set_input_error(parser->error, location,
                               "fleet (%d) is less than the %d nodes in the failure log",
                               fleet_size, logged_node_count);
    if (!fleet_size && logged_node_count == INFINITEHBD.node_count &&
        log->failures.count == INFINITEHBD.failure_count)
        fleet_size = INFINITEHBD.fleet_size;
    const char *fleet_hint = fleet_size ? "" : " (set `fleet` to include nodes without failures)";
    fleet_size = fleet_size ? fleet_size : logged_node_count;
    int64_t copy_count = (parser->scenario->cluster.nodes.count - 1) / fleet_size + 1;
    if (copy_count * log->failures.count > MAX_LOGGED_FAILURES)
        return set_input_error(parser->error, location,
                               "replayed failure count on this cluster exceeds the maximum of %s",
                               format_count(MAX_LOGGED_FAILURES).text);
    scenario_add_assumption(
        parser->scenario, "failures",
        "The failure log's node names do not match the cluster, so each node replays the failures "
        "of one of %s logged nodes, chosen at random%s. No node fails after %s.",
        format_count(fleet_size).text, fleet_hint,
        format_duration(to_seconds(get_log_duration(log) - 1)).text);
    return replay_with_random_mapping(parser, log, fleet_size);
}

static bool replay_file(ScenarioParser *parser, ConfigNode *config)
{
    RawFailureLogConfig raw_config = {.cell_format = UNSPECIFIED_CELL_FORMAT};
    g_auto(FailureLog) log = {};
    if (!settings_bind(config, FAILURE_LOG_SETTINGS, &raw_config, "a failure log", parser->error) ||
        !failure_log_read(parser, config_get(config, "file"), raw_config.cell_format, &log))
        return false;
    if (log.failures.count == 0)
        scenario_add_warning(parser->scenario, "no-failures", config->location,
                             "%s has no failures after the start of the trace", raw_config.file);
    g_auto(StringTable) unknown_nodes = {};
    FOR_EACH (name, log.nodes.strings)
        if (name_matcher_find(&parser->node_matcher, *name) == NONE)
            string_table_intern(&unknown_nodes, *name);
    /* `fleet` declares that the log is from another cluster, even if some names coincide. */
    int32_t unknown_count = unknown_nodes.strings.count;
    if (unknown_count > 0 && (unknown_count == log.nodes.strings.count || raw_config.fleet))
        return replay_unmatched_log(parser, &log, raw_config.fleet, config->location);
    g_autofree char *name_list = format_name_list(&unknown_nodes, 0);
    if (unknown_count > 0)
        scenario_add_warning(parser->scenario, "failures-partly-named", config->location,
                             "ignored the failures of the nodes of %s that are not in the cluster: "
                             "%s; if the log is from another cluster, set `fleet`",
                             raw_config.file, name_list);
    return replay_by_node_name(parser, &log);
}

bool scenario_parse_failures(ScenarioParser *parser, ConfigNode *config)
{
    if (!config || config_text_equals(config, "none"))
        return true;
    config_expand_shorthand(config, "failures", SCENARIO_SHORTHANDS);
    if (config_get(config, "file"))
        return replay_file(parser, config);
    return settings_bind(config, RANDOM_FAILURE_SETTINGS, &parser->scenario->cluster.failures,
                         "failures", parser->error);
}
