#include "sim/config/scenario_reader.h"

#include "sim/config/scenario/accounting.h"
#include "sim/config/scenario/checkpoint.h"
#include "sim/config/scenario/classes.h"
#include "sim/config/scenario/cluster.h"
#include "sim/config/scenario/events.h"
#include "sim/config/scenario/failures.h"
#include "sim/config/scenario/measure.h"
#include "sim/config/scenario/promises.h"
#include "sim/config/scenario/services.h"
#include "sim/config/scenario/teams.h"
#include "sim/config/tables.h"
#include "sim/config/timestamp.h"
#include "sim/trace/workload.h"

typedef struct {
    ConfigNode *cluster, *trace, *teams, *classes, *checkpoint, *policy, *events, *measure, *until;
    ConfigNode *timezone, *seed, *elastic, *promises, *accounting, *modules, *site;
    const char *arbiter;
    bool skip_bad_rows;
} RawScenarioConfig;

static const Setting ELASTIC_SETTINGS[] = {
    {.key = "resize",
     .type = SETTING_DURATION,
     .offset = offsetof(ElasticConfig, resize_duration),
     .default_value = "30s",
     .help = "pause per resize"},
    {FIELD_SETTING(ElasticConfig, cooldown, SETTING_DURATION), "5m",
     .help = "minimum delay between a resize and further growth"},
    {FIELD_SETTING(ElasticConfig, efficiency, SETTING_FRACTION), "0.9", .min = 0.5,
     .help = "scaling efficiency: doubling the GPUs multiplies speed by twice this value"},
    {},
};

const Setting SCENARIO_SETTINGS[] = {
    {FIELD_SETTING(RawScenarioConfig, cluster, SETTING_TREE),
     .help = "nodes, fabric, storage and failures", .keys = CLUSTER_SETTINGS},
    {FIELD_SETTING(RawScenarioConfig, trace, SETTING_TREE),
     .help = "job sources: files, inline jobs, generated workloads or services",
     .keys = SOURCE_SETTINGS, .nesting = NESTED_IN_LIST},
    {FIELD_SETTING(RawScenarioConfig, skip_bad_rows, SETTING_BOOL),
     .help = "whether to skip invalid trace rows instead of reporting an error"},
    {FIELD_SETTING(RawScenarioConfig, teams, SETTING_TREE),
     .help = "team limits and weights, by name", .keys = TEAM_SETTINGS, .nesting = NESTED_BY_NAME},
    {FIELD_SETTING(RawScenarioConfig, classes, SETTING_TREE), .help = "job classes, by name",
     .keys = CLASS_SETTINGS, .nesting = NESTED_BY_NAME},
    {FIELD_SETTING(RawScenarioConfig, checkpoint, SETTING_TREE),
     .help = "default checkpoint settings of jobs", .keys = CHECKPOINT_SETTINGS},
    {FIELD_SETTING(RawScenarioConfig, policy, SETTING_TREE), .help = "scheduling policy"},
    {FIELD_SETTING(RawScenarioConfig, site, SETTING_TREE),
     .help = "Slurm files or Kueue manifests that supply only the nodes, teams and limits"},
    {FIELD_SETTING(RawScenarioConfig, modules, SETTING_TREE),
     .help = "shared objects with policy modules, by name"},
    {FIELD_SETTING(RawScenarioConfig, elastic, SETTING_TREE),
     .help = "resize settings for jobs with min_gpus", .keys = ELASTIC_SETTINGS},
    {FIELD_SETTING(RawScenarioConfig, accounting, SETTING_TREE),
     .help = "shared accounts and priority inflation", .keys = ACCOUNTING_SETTINGS},
    {FIELD_SETTING(RawScenarioConfig, arbiter, SETTING_TEXT),
     .help = "who resolves rule conflicts; a label in results"},
    {FIELD_SETTING(RawScenarioConfig, events, SETTING_TREE),
     .help = "outages, bursts, added nodes and limit changes", .keys = EVENT_SETTINGS,
     .nesting = NESTED_IN_LIST},
    {FIELD_SETTING(RawScenarioConfig, promises, SETTING_TREE),
     .help = "properties that the policy must satisfy"},
    {FIELD_SETTING(RawScenarioConfig, measure, SETTING_TREE),
     .help = "measurement window for metrics", .keys = MEASURE_SETTINGS},
    {FIELD_SETTING(RawScenarioConfig, until, SETTING_TREE), .help = "stop time of the run"},
    {FIELD_SETTING(RawScenarioConfig, timezone, SETTING_TREE), "UTC",
     .help = "time zone for calendars and for dates without an offset"},
    {FIELD_SETTING(RawScenarioConfig, seed, SETTING_TREE), "1", .help = "random seed"},
    {},
};

bool scenario_parse_timezone(const ConfigNode *value, Scenario *scenario, Error *error)
{
    scenario->timezone = timezone_parse(value->text ? value->text : "");
    return scenario->timezone || set_input_error(error, value->location,
                                                 "unknown timezone '%s'; expected a name such as "
                                                 "Europe/Berlin, or an offset such as +02:00",
                                                 value->text ? value->text : "");
}

bool scenario_parse_seed(const ConfigNode *value, Scenario *scenario, Error *error)
{
    guint64 seed;
    if (!value->text || !g_ascii_string_to_unsigned(value->text, 10, 0, INT64_MAX, &seed, nullptr))
        return set_input_error(error, value->location,
                               "seed must be an integer from 0 to 2^63 - 1");
    scenario->seed = seed;
    return true;
}

static bool read_until(ScenarioParser *parser, const ConfigNode *value)
{
    Scenario *scenario = parser->scenario;
    if (!parser_read_timestamp(parser, value, &scenario->until))
        return false;
    if (scenario->until <= 0)
        return set_input_error(parser->error, value->location,
                               "until must be after the start of the trace");
    Trace *trace = &scenario->trace;
    while (trace->jobs.count > 0 &&
           trace->jobs.data[trace->jobs.count - 1].submit_time > scenario->until)
        trace->jobs.count--;
    return true;
}

/* Without a `timezone` key, the trace determines the zone. The tree records the zone's identifier,
 * which the readers of results parse. */
static bool read_trace_and_timezone(ScenarioParser *parser, ConfigNode *root, ConfigNode *trace,
                                    TraceCache *cache)
{
    Scenario *scenario = parser->scenario;
    if (trace && !workload_read(trace, cache, scenario, parser->error))
        return false;
    if (!scenario->timezone)
        scenario->timezone = g_time_zone_new_utc();
    config_set_text(root, "timezone", g_time_zone_get_identifier(scenario->timezone));
    return true;
}

static bool read_jobs_and_events(ScenarioParser *parser, ConfigNode *root,
                                 const RawScenarioConfig *sections, const ScenarioOptions *options)
{
    if (!read_trace_and_timezone(parser, root, sections->trace, options->cache) ||
        (sections->until && !read_until(parser, sections->until)) ||
        (sections->events && !scenario_parse_events(parser, sections->events)) ||
        (sections->trace && !scenario_parse_services(parser, sections->trace)) ||
        !scenario_parse_shared_accounts(parser, sections->accounting))
        return false;
    if (parser->scenario->trace.jobs.count > 0)
        return true;
    if (sections->trace && sections->until)
        return set_input_error(parser->error, sections->until->location,
                               "no job is submitted at or before `until`");
    return options->allows_empty_trace ||
           set_input_error(parser->error, (FileLocation){root->location.file, 0},
                           "the scenario has no jobs; set `trace` or use --trace");
}

/* Parses the sections in dependency order. */
static bool read_sections(ScenarioParser *parser, ConfigNode *root, const ScenarioOptions *options)
{
    RawScenarioConfig sections = {};
    bool has_timezone = config_get(root, "timezone");
    if (!settings_bind(root, SCENARIO_SETTINGS, &sections, "the scenario", parser->error))
        return false;
    parser->scenario->arbiter = g_strdup(sections.arbiter);
    parser->scenario->skips_invalid_rows = sections.skip_bad_rows;
    ConfigNode *cluster = config_ensure_map(root, "cluster");
    return (!has_timezone ||
            scenario_parse_timezone(sections.timezone, parser->scenario, parser->error)) &&
           scenario_parse_seed(sections.seed, parser->scenario, parser->error) &&
           scenario_parse_cluster(parser, cluster) &&
           read_jobs_and_events(parser, root, &sections, options) &&
           (!options->import_jobs ||
            options->import_jobs(options->policy, root, parser->scenario, parser->error)) &&
           scenario_parse_failures(parser, config_get(cluster, "failures")) &&
           scenario_parse_classes(parser, config_ensure_map(root, "classes")) &&
           scenario_parse_inflation(parser, config_get(sections.accounting, "inflation")) &&
           scenario_parse_teams(parser, config_ensure_map(root, "teams")) &&
           scenario_parse_checkpoint(parser, config_ensure_map(root, "checkpoint"),
                                     config_get(cluster, "storage")) &&
           settings_bind(config_ensure_map(root, "elastic"), ELASTIC_SETTINGS,
                         &parser->scenario->elastic, "elastic", parser->error) &&
           scenario_parse_measure(parser, config_ensure_map(root, "measure")) &&
           (!sections.promises || scenario_parse_promises(parser, sections.promises));
}

bool scenario_parse(ConfigNode *root, ScenarioOptions options, Scenario *scenario, Error *error)
{
    *scenario = (Scenario){.until = NEVER};
    trace_init(&scenario->trace);
    scenario->trace.keeps_cpu_jobs = options.keeps_cpu_jobs;
    scenario->allows_overrun = options.allows_overrun;
    ScenarioParser parser = {.root = root, .scenario = scenario, .error = error};
    parser.node_matcher = (NameMatcher){.names = &parser.node_names, .matches_hosts = true};
    parser.user_matcher.names = &scenario->trace.users;
    bool ok = read_sections(&parser, root, &options);
    if (options.allows_overrun)
        FOR_EACH (job, scenario->trace.jobs)
            job->time_limit = MAX(job->time_limit, job->duration);
    string_table_clear(&parser.pool_names);
    string_table_clear(&parser.node_names);
    name_matcher_clear(&parser.node_matcher);
    name_matcher_clear(&parser.user_matcher);
    ARRAY_FREE(parser.pool_node_counts);
    ARRAY_FREE(parser.limit_changes);
    return ok;
}
