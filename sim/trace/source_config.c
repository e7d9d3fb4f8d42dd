#include "sim/trace/source_config.h"

#include "sim/config/shorthands.h"
#include "sim/config/tables.h"

#include "sim/trace/synthetic/workload_spec.h"
#include "sim/trace/transform/rules.h"
#include "sim/trace/transform/time_limits.h"

static const char *const RESAMPLE_UNITS[] = {"weeks", nullptr};

static const Setting REPEAT_SETTINGS[] = {
    {"every", SETTING_DURATION, offsetof(RepeatConfig, period), .help = "time between repetitions",
     .required = true},
    {"times", SETTING_INTEGER, offsetof(RepeatConfig, repetition_count),
     .help = "total number of repetitions, including the original", .min = 1, .required = true},
    {},
};

#define FIELD(name) .offset = offsetof(SourceConfig, name)
const Setting SOURCE_SETTINGS[] = {
    {"file", SETTING_TEXT, FIELD(file), .help = "trace file, optionally compressed"},
    {"format", SETTING_TEXT, FIELD(format),
     .help = "file format; default: detected from the content"},
    {"columns", SETTING_TREE, FIELD(columns),
     .help = "map from native columns to the file's headers"},
    {"fields", SETTING_TEXT, FIELD(fields),
     .help = "sacct -o field list, for an export without a header"},
    {"gpu_tres", SETTING_TEXT, FIELD(gpu_tres),
     .help = "comma-separated TRES ids that count GPUs in a slurmdbd job table"},
    CELL_FORMAT_SETTINGS(SourceConfig),
    {"duration_unit", SETTING_CHOICE, FIELD(cell_format.duration_unit),
     .help = "unit of durations that are plain numbers; default: seconds",
     .choices = DURATION_UNIT_NAMES},
    {"jobs", SETTING_TREE, FIELD(jobs), .help = "inline jobs, each a map of native columns"},
    {"generate", SETTING_TREE, FIELD(generate), .help = "workload specification for generated jobs",
     .keys = WORKLOAD_SPEC_SETTINGS},
    {"service", SETTING_TREE, FIELD(service),
     .help = "service whose replicas follow a demand curve", .keys = SERVICE_SETTINGS},
    {"repeat", SETTING_TREE, FIELD(repeat), .help = "submits the jobs repeatedly",
     .keys = REPEAT_SETTINGS},
    {"from", SETTING_TEXT, FIELD(from), .help = "drops jobs submitted before this time"},
    {"to", SETTING_TEXT, FIELD(to), .help = "drops jobs submitted at or after this time"},
    {"warmup", SETTING_TEXT, FIELD(warmup),
     .help = "duration that is replayed but not measured, or recorded for a warm start"},
    {"keep", SETTING_TREE, FIELD(keep),
     .help = "retains only the jobs that match any of these conditions", .keys = CONDITION_SETTINGS,
     .nesting = NESTED_IN_LIST},
    {"drop", SETTING_TREE, FIELD(drop), .help = "drops the jobs that match any of these conditions",
     .keys = CONDITION_SETTINGS, .nesting = NESTED_IN_LIST},
    {"time_limits", SETTING_TREE, FIELD(time_limits),
     .help = "replaces time limits: none, exact, realistic or {accuracy, max}",
     .keys = TIME_LIMIT_SETTINGS},
    {"rules", SETTING_TREE, FIELD(rules),
     .help = "rules that set fields of matching jobs, such as team or class", .keys = RULE_SETTINGS,
     .nesting = NESTED_IN_LIST},
    {"resample", SETTING_CHOICE, FIELD(resample),
     .help = "resamples each user's weeks with replacement", .choices = RESAMPLE_UNITS},
    {"scale", SETTING_NUMBER, FIELD(scale), .help = "multiplier for total GPU-hours", .min = 1e-6},
    {"load", SETTING_NUMBER, FIELD(load),
     .help = "scales GPU-hours to this fraction of cluster capacity", .min = 1e-6},
    {},
};

static bool validate_keys(SourceConfig *config, Error *error)
{
    FileLocation location = config->node->location;
    if (config->service)
        return set_input_error(
            error, location,
            "a service cannot be read as a trace: its replicas are created only in a run");
    if (!!config->file + !!config->jobs + !!config->generate != 1)
        return set_input_error(error, location,
                               "a trace requires exactly one of file, jobs, generate or service");
    if (config->fields && config->format && g_ascii_strcasecmp(config->format, "sacct") != 0)
        return set_input_error(error, location, "`fields` applies only to the sacct format");
    if (config->gpu_tres &&
        (config->fields || (config->format && g_ascii_strcasecmp(config->format, "slurmdbd") != 0)))
        return set_input_error(error, location, "`gpu_tres` applies only to the slurmdbd format");
    if (config->fields || config->gpu_tres)
        config->format = config->fields ? "sacct" : "slurmdbd";
    if (!config->file && (config->format || config->columns))
        return set_input_error(error, location,
                               "format, columns, fields and gpu_tres apply only to a file");
    return !config->scale || !config->load ||
           set_input_error(error, location, "scale cannot be combined with load");
}

bool source_config_parse(ConfigNode *node, SourceConfig *config, Error *error)
{
    *config =
        (SourceConfig){.node = node, .cell_format = UNSPECIFIED_CELL_FORMAT, .resample = NONE};
    config_expand_shorthand(node, "trace", SCENARIO_SHORTHANDS);
    return settings_bind(node, SOURCE_SETTINGS, config, "a trace", error) &&
           validate_keys(config, error);
}

bool source_config_parse_repeat(const SourceConfig *config, RepeatConfig *repeat, Error *error)
{
    return settings_bind(config->repeat, REPEAT_SETTINGS, repeat, "repeat", error);
}
