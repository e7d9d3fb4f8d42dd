#include "sim/config/scenario/checkpoint.h"

#include "sim/util/units.h"

#include <math.h>

/* The middle storage tier of the DGX SuperPOD reference architecture. */
constexpr int DEFAULT_NODE_WRITE_GB_S = 4;
constexpr int DEFAULT_NODE_READ_GB_S = 8;

typedef struct {
    ConfigNode *interval, *stall;
    Millis write, restore;
    double gb_per_gpu, heeds_notice;
} RawCheckpointConfig;

const Setting CHECKPOINT_SETTINGS[] = {
    {FIELD_SETTING(RawCheckpointConfig, interval, SETTING_TREE), "1h",
     .help = "work between periodic checkpoints: a duration, 0 to disable them, or optimal"},
    {FIELD_SETTING(RawCheckpointConfig, write, SETTING_DURATION), "60s",
     .help = "time to write a checkpoint"},
    {FIELD_SETTING(RawCheckpointConfig, restore, SETTING_DURATION), "5m",
     .help = "time to resume from a checkpoint"},
    {FIELD_SETTING(RawCheckpointConfig, gb_per_gpu, SETTING_NUMBER), .max = 1e6,
     .help = "checkpoint size in GB per GPU; storage bandwidth then determines the write time"},
    {FIELD_SETTING(RawCheckpointConfig, stall, SETTING_TREE), "false",
     .help = "whether a periodic write pauses the job, or for what fraction of the write"},
    {FIELD_SETTING(RawCheckpointConfig, heeds_notice, SETTING_FRACTION), "1",
     .help = "fraction of jobs that checkpoint on the preemption signal"},
    {},
};

#define BANDWIDTH_SETTING(field, text)                                                             \
    {FIELD_SETTING(Storage, field, SETTING_NUMBER), .min = 0.001, .help = (text)}

const Setting STORAGE_SETTINGS[] = {
    BANDWIDTH_SETTING(write_gb_s, "total write bandwidth in GB/s, shared by all jobs"),
    BANDWIDTH_SETTING(read_gb_s, "total read bandwidth in GB/s, shared by all jobs"),
    BANDWIDTH_SETTING(node_write_gb_s, "maximum write bandwidth per node, in GB/s"),
    BANDWIDTH_SETTING(node_read_gb_s, "maximum read bandwidth per node, in GB/s"),
    {},
};

static bool read_interval(ScenarioParser *parser, ConfigNode *value, Millis *interval)
{
    if (!config_text_equals(value, "optimal"))
        return (value->text && duration_parse(value->text, interval)) ||
               set_input_error(parser->error, value->location,
                               "interval must be a duration such as 30m, 0 (disabled) or optimal");
    bool has_failure_rate = parser->scenario->cluster.failures.per_1000_node_days > 0;
    *interval = has_failure_rate ? OPTIMAL_INTERVAL : 0;
    if (!has_failure_rate)
        scenario_add_warning(parser->scenario, "optimal-without-failures", value->location,
                             "`interval: optimal` requires cluster.failures.per_1000_node_days; "
                             "without a failure rate, periodic checkpoints are disabled");
    return true;
}

static bool read_stall(ConfigNode *value, double *stall_fraction, Error *error)
{
    bool is_stall_enabled;
    if (setting_bind(value, &(Setting){.key = "stall", .type = SETTING_BOOL}, &is_stall_enabled,
                     &(Error){})) {
        *stall_fraction = is_stall_enabled;
        return true;
    }
    return setting_bind(value, &(Setting){.key = "stall", .type = SETTING_FRACTION}, stall_fraction,
                        &(Error){}) ||
           set_input_error(error, value->location,
                           "stall must be true, false or a fraction from 0 to 1");
}

/* Whether any job uses each scenario-wide setting. */
typedef struct {
    bool uses_interval, uses_write, uses_restore;
    bool uses_storage; /* some job's checkpoints are specified by size */
} DefaultUsage;

static DefaultUsage find_used_defaults(const Scenario *scenario)
{
    DefaultUsage default_usage = {};
    FOR_EACH (job, scenario->trace.jobs) {
        const JobAttributes *attributes = trace_get_attributes(&scenario->trace, job);
        double gb_per_gpu = attributes->checkpoint_gb_per_gpu;
        bool has_size = (gb_per_gpu < 0 ? scenario->checkpoint.gb_per_gpu : gb_per_gpu) > 0;
        default_usage.uses_storage |= has_size;
        default_usage.uses_interval |= attributes->checkpoint_interval == UNSET;
        default_usage.uses_write |= attributes->checkpoint_write == UNSET && !has_size;
        default_usage.uses_restore |= attributes->checkpoint_restore == UNSET;
    }
    return default_usage;
}

static void record_default_durations(Scenario *scenario, const ConfigNode *specified_config,
                                     DefaultUsage default_usage)
{
    const CheckpointConfig *checkpoint = &scenario->checkpoint;
    const struct {
        const char *key;
        bool is_used;
        Millis duration;
    } defaults[] = {{"interval", default_usage.uses_interval, checkpoint->interval},
                    {"write", default_usage.uses_write, checkpoint->write},
                    {"restore", default_usage.uses_restore, checkpoint->restore}};
    g_autoptr(GString) text = g_string_new(nullptr);
    for (size_t i = 0; i < G_N_ELEMENTS(defaults); i++)
        if (defaults[i].is_used && !config_get(specified_config, defaults[i].key))
            g_string_append_printf(text, "%s%s %s", text->len ? ", " : "", defaults[i].key,
                                   format_duration(to_seconds(defaults[i].duration)).text);
    if (text->len)
        scenario_add_assumption(scenario, "checkpoints", "Jobs checkpoint with the default %s.",
                                text->str);
}

static void apply_default_bandwidth(Scenario *scenario, double total_gb_s, double *node_gb_s,
                                    double default_node_gb_s, const char *verb)
{
    if (isfinite(total_gb_s) || isfinite(*node_gb_s))
        return;
    *node_gb_s = default_node_gb_s;
    scenario_add_assumption(
        scenario, "storage",
        "Each node %s checkpoints at %g GB/s, with no contention between nodes.", verb,
        default_node_gb_s);
}

static bool read_storage(ScenarioParser *parser, ConfigNode *config, bool is_used)
{
    Scenario *scenario = parser->scenario;
    Storage *storage = &scenario->cluster.storage;
    *storage = (Storage){INFINITY, INFINITY, INFINITY, INFINITY};
    if (config && !settings_bind(config, STORAGE_SETTINGS, storage, "storage", parser->error))
        return false;
    if (is_used) {
        apply_default_bandwidth(scenario, storage->write_gb_s, &storage->node_write_gb_s,
                                DEFAULT_NODE_WRITE_GB_S, "writes");
        apply_default_bandwidth(scenario, storage->read_gb_s, &storage->node_read_gb_s,
                                DEFAULT_NODE_READ_GB_S, "reads");
    } else if (config) {
        scenario_add_warning(
            scenario, "storage-unused", config->location,
            "storage has no effect, because no checkpoint has a size (gb_per_gpu)");
    }
    return true;
}

bool scenario_parse_checkpoint(ScenarioParser *parser, ConfigNode *config, ConfigNode *storage)
{
    Scenario *scenario = parser->scenario;
    if (config_text_equals(config, "none"))
        return read_storage(parser, storage, find_used_defaults(scenario).uses_storage);
    if (config->kind != CONFIG_MAP)
        return set_input_error(parser->error, config->location,
                               "checkpoint must be none, or a map such as {interval: 30m}");

    g_autoptr(ConfigNode) specified_config = config_copy(config);
    RawCheckpointConfig raw_config = {};
    if (!settings_bind(config, CHECKPOINT_SETTINGS, &raw_config, "checkpoint", parser->error))
        return false;
    scenario->checkpoint = (CheckpointConfig){.enabled = true,
                                              .write = raw_config.write,
                                              .restore = raw_config.restore,
                                              .gb_per_gpu = raw_config.gb_per_gpu,
                                              .heeds_notice = raw_config.heeds_notice};
    if (!read_interval(parser, raw_config.interval, &scenario->checkpoint.interval) ||
        !read_stall(raw_config.stall, &scenario->checkpoint.stall, parser->error))
        return false;
    DefaultUsage default_usage = find_used_defaults(scenario);
    record_default_durations(scenario, specified_config, default_usage);
    return read_storage(parser, storage, default_usage.uses_storage);
}
