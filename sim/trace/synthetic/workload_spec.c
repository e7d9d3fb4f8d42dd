#include "sim/trace/synthetic/workload_spec.h"

#include "sim/config/tree/config_builder.h"
#include "sim/model/job.h"
#include "sim/trace/one_or_many.h"
#include "sim/util/units.h"

constexpr int MAX_STREAMS = 100000;
constexpr double MAX_WEIGHT = 1e12;

/* The settings of a spec or of one stream, before the nested nodes are parsed. */
typedef struct {
    WorkloadSpec spec;
    JobStream stream;
    ConfigNode *teams, *sizes, *classes, *duration, *busy_periods, *activity, *bursts, *burst_sizes,
        *preset;
} RawWorkloadSpec;

#define FIELD(name) .offset = offsetof(RawWorkloadSpec, name)
static const Setting BUSY_SETTINGS[] = {
    {"for", SETTING_DURATION, offsetof(BusyPeriods, duration),
     .help = "duration of each busy period", .min = 1, .required = true},
    {"every", SETTING_DURATION, offsetof(BusyPeriods, period),
     .help = "time between the starts of consecutive busy periods", .min = 1, .required = true},
    {"from", SETTING_DURATION, offsetof(BusyPeriods, start_time),
     .help = "start time of one busy period; default: a random offset"},
    {"quiet", SETTING_FRACTION, offsetof(BusyPeriods, quiet_rate), "0.1",
     .help = "arrival rate outside busy periods, relative to the busy rate"},
    {},
};

static const Setting BURSTS_SETTINGS[] = {
    {"jobs", SETTING_TREE, FIELD(burst_sizes),
     .help = "jobs per burst: one count, or counts with weights", .required = true},
    {"gap", SETTING_DURATION, FIELD(stream.bursts.mean_gap), "10s",
     .help = "mean time between the jobs of a burst", .max = 86400},
    {},
};

/* A team accepts the settings from `weight` on, and inherits unspecified settings from the spec. */
#define STREAM_SETTINGS (WORKLOAD_SPEC_SETTINGS + 6)
const Setting WORKLOAD_SPEC_SETTINGS[] = {
    {"preset", SETTING_TREE, FIELD(preset),
     .help = "preset name or workload specification file that supplies omitted keys"},
    {"span", SETTING_DURATION, FIELD(spec.span), .help = "duration of the arrival period",
     .min = 1},
    {"jobs", SETTING_INTEGER, FIELD(spec.job_count),
     .help = "number of jobs; an alternative to span", .min = 1, .max = MAX_JOBS},
    {"load", SETTING_NUMBER, FIELD(spec.load), "0.8",
     .help = "submitted GPU-hours as a fraction of capacity", .min = 1e-6, .max = 1e6},
    {"gpus", SETTING_INTEGER, FIELD(spec.gpus),
     .help = "capacity that load is relative to; default: the cluster's GPUs", .min = 1,
     .max = MAX_GPUS},
    {"teams", SETTING_TREE, FIELD(teams), "4",
     .help = "number of teams, or team names with their settings", .keys = STREAM_SETTINGS,
     .nesting = NESTED_BY_NAME | NESTED_IN_LIST},
    {"weight", SETTING_NUMBER, FIELD(stream.weight), "1", .help = "relative share of GPU-hours",
     .min = 1e-6, .max = MAX_WEIGHT},
    {"sizes", SETTING_TREE, FIELD(sizes), "{1: 50, 2: 14, 4: 12, 8: 15, 16: 5, 32: 3, 64: 1}",
     .help = "GPUs per job: one count, or counts with weights"},
    {"classes", SETTING_TREE, FIELD(classes),
     .help = "job classes: one class, or classes with weights"},
    {"duration", SETTING_TREE, FIELD(duration), "{median: 20m}",
     .help = "job duration: a lognormal distribution, percentiles or a constant",
     .keys = LOGNORMAL_SETTINGS, .alternative_keys = PERCENTILE_SETTINGS},
    {"night", SETTING_FRACTION, FIELD(stream.night_rate), "0.4",
     .help = "arrival rate 12 hours after the peak, relative to the peak rate", .min = 0.01},
    {"peak", SETTING_DURATION, FIELD(stream.peak_time), "15h",
     .help = "time of day of the peak arrival rate", .max = 86400},
    {"weekend", SETTING_FRACTION, FIELD(stream.weekend_rate), "0.6",
     .help = "weekend arrival rate, relative to weekdays", .min = 0.01},
    {"busy", SETTING_TREE, FIELD(busy_periods),
     .help = "recurring periods with the full arrival rate", .keys = BUSY_SETTINGS},
    {"activity", SETTING_TREE, FIELD(activity),
     .help = "arrival weights for equal parts of the span; an alternative to busy"},
    {"bursts", SETTING_TREE, FIELD(bursts), .help = "groups of similar jobs that arrive together",
     .keys = BURSTS_SETTINGS},
    {"users", SETTING_INTEGER, FIELD(stream.user_count), .help = "number of users per team",
     .min = 1, .max = MAX_USERS_PER_TEAM},
    {"overestimate", SETTING_NUMBER, FIELD(stream.overestimate),
     .help = "maximum ratio of time limit to duration; default: no time limits", .min = 1,
     .max = MAX_OVERESTIMATE},
    {},
};

const WeightedValue *distribution_draw(const DiscreteDistribution *distribution, gsl_rng *rng)
{
    double remaining_probability = gsl_rng_uniform(rng);
    const WeightedValue *item = distribution->data;
    for (; item < distribution->data + distribution->count - 1 &&
           remaining_probability >= item->probability;
         item++)
        remaining_probability -= item->probability;
    return item;
}

static bool parse_weights(ConfigNode *node, DiscreteDistribution *distribution, Error *error)
{
    double total_weight = 0;
    FOR_EACH (entry, node->items) {
        WeightedValue item = {.name = (*entry)->key};
        Setting setting = {"a weight", SETTING_NUMBER, .max = MAX_WEIGHT};
        if (!setting_bind(*entry, &setting, &item.probability, error))
            return false;
        total_weight += item.probability;
        ARRAY_PUSH(*distribution, item);
    }
    if (total_weight == 0)
        return set_input_error(error, node->location, "%s requires at least one positive weight",
                               node->key);
    FOR_EACH (item, *distribution)
        item->probability /= total_weight;
    return true;
}

/* Parses a map from values to weights, or a single value. */
static bool parse_distribution(ConfigNode *node, DiscreteDistribution *distribution, Error *error)
{
    if (node->kind == CONFIG_SCALAR) {
        ARRAY_PUSH(*distribution, ((WeightedValue){.name = node->text, .probability = 1}));
        return true;
    }
    if (node->kind != CONFIG_MAP || node->items.count > MAX_DISTRIBUTION_SIZE)
        return set_input_error(
            error, node->location,
            "%s must be a single value, or a map from at most %d values to weights", node->key,
            MAX_DISTRIBUTION_SIZE);
    return parse_weights(node, distribution, error);
}

static bool parse_sizes(ConfigNode *node, DiscreteDistribution *sizes, Error *error)
{
    if (!parse_distribution(node, sizes, error))
        return false;
    FOR_EACH (size, *sizes) {
        g_autoptr(ConfigNode) size_node = config_new_scalar(size->name, node->location);
        Setting setting = {"a size", SETTING_INTEGER, .min = 1, .max = MAX_GPUS};
        if (!setting_bind(size_node, &setting, &size->value, error))
            return false;
    }
    return true;
}

static bool parse_busy_periods(ConfigNode *node, BusyPeriods *busy_periods, Error *error)
{
    *busy_periods = (BusyPeriods){.duration = WEEK, .period = WEEK, .start_time = UNSET};
    return !node ||
           (settings_bind(node, BUSY_SETTINGS, busy_periods, "busy", error) &&
            (busy_periods->duration <= busy_periods->period ||
             set_input_error(error, node->location, "busy.for (%s) exceeds busy.every (%s)",
                             serialize_duration(busy_periods->duration).text,
                             serialize_duration(busy_periods->period).text)));
}

static bool parse_activity(const RawWorkloadSpec *raw_spec, DiscreteDistribution *activity,
                           Error *error)
{
    ConfigNode *node = raw_spec->activity;
    if (raw_spec->busy_periods)
        return set_input_error(error, node->location, "busy cannot be combined with activity");
    if (node->kind != CONFIG_LIST || node->items.count > MAX_DISTRIBUTION_SIZE)
        return set_input_error(error, node->location, "activity must be a list of up to %d weights",
                               MAX_DISTRIBUTION_SIZE);
    return parse_weights(node, activity, error);
}

static bool parse_bursts(RawWorkloadSpec raw_spec, BurstModel *bursts, Error *error)
{
    if (!settings_bind(raw_spec.bursts, BURSTS_SETTINGS, &raw_spec, "bursts", error))
        return false;
    bursts->mean_gap = raw_spec.stream.bursts.mean_gap;
    return parse_sizes(raw_spec.burst_sizes, &bursts->sizes, error);
}

static bool add_stream(WorkloadSpec *spec, const char *team, const RawWorkloadSpec *raw_spec,
                       FileLocation location, Error *error)
{
    if (spec->streams.count == MAX_STREAMS)
        return set_input_error(error, location,
                               "team count exceeds the maximum of %d per workload specification",
                               MAX_STREAMS);
    if (raw_spec->stream.peak_time > 0 && raw_spec->stream.peak_time <= 24 * SECOND)
        return set_input_error(error, location,
                               "peak is in seconds unless it has a unit; did you mean %gh?",
                               to_seconds(raw_spec->stream.peak_time));
    ARRAY_PUSH(spec->streams, raw_spec->stream);
    JobStream *stream = &spec->streams.data[spec->streams.count - 1];
    stream->team = g_strdup(team);
    stream->location = location;
    /* The streams of a team are consecutive. */
    if (spec->streams.count > 1 && g_str_equal(team, stream[-1].team))
        stream->index_in_team = stream[-1].index_in_team + 1;
    return parse_sizes(raw_spec->sizes, &stream->sizes, error) &&
           (!raw_spec->classes || parse_distribution(raw_spec->classes, &stream->classes, error)) &&
           duration_model_parse(raw_spec->duration, &stream->durations, error) &&
           parse_busy_periods(raw_spec->busy_periods, &stream->busy_periods, error) &&
           (!raw_spec->activity || parse_activity(raw_spec, &stream->activity, error)) &&
           (!raw_spec->bursts || parse_bursts(*raw_spec, &stream->bursts, error));
}

static bool add_numbered_teams(WorkloadSpec *spec, const RawWorkloadSpec *raw_spec, Error *error)
{
    int32_t team_count;
    Setting setting = {"teams", SETTING_INTEGER, .min = 1, .max = MAX_STREAMS};
    if (!setting_bind(raw_spec->teams, &setting, &team_count, error))
        return false;
    int digit_count = MAX(2, g_snprintf(nullptr, 0, "%d", team_count));
    for (int32_t ordinal = 1; ordinal <= team_count; ordinal++) {
        g_autofree char *name = g_strdup_printf("team%0*d", digit_count, ordinal);
        if (!add_stream(spec, name, raw_spec, raw_spec->teams->location, error))
            return false;
    }
    return true;
}

static bool add_team_stream(WorkloadSpec *spec, const char *team, ConfigNode *node,
                            RawWorkloadSpec raw_spec, Error *error)
{
    /* An omitted setting is inherited from the spec, so defaults must not be applied. */
    Setting settings[G_N_ELEMENTS(WORKLOAD_SPEC_SETTINGS)] = {};
    for (int i = 0; STREAM_SETTINGS[i].key; i++) {
        settings[i] = STREAM_SETTINGS[i];
        settings[i].default_value = nullptr;
    }
    return settings_bind(node, settings, &raw_spec, "a generated team", error) &&
           add_stream(spec, team, &raw_spec, node->location, error);
}

static bool add_named_teams(WorkloadSpec *spec, const RawWorkloadSpec *raw_spec, Error *error)
{
    FOR_EACH (entry, raw_spec->teams->items) {
        ConfigNode *team = *entry;
        for (int32_t i = 0; i < one_or_many_get_count(team); i++)
            if (!add_team_stream(spec, team->key, one_or_many_get_item(team, i), *raw_spec, error))
                return false;
    }
    return spec->streams.count > 0 ||
           set_input_error(error, raw_spec->teams->location, "teams is empty");
}

bool workload_spec_read(ConfigNode *node, WorkloadSpec *spec, Error *error)
{
    RawWorkloadSpec raw_spec = {};
    *spec = raw_spec.spec;
    if (node->kind == CONFIG_MAP && !config_get(node, "jobs") && !config_get(node, "span"))
        config_set_text(node, "span", "30d");
    if (!settings_bind(node, WORKLOAD_SPEC_SETTINGS, &raw_spec, "a workload specification", error))
        return false;
    *spec = raw_spec.spec;
    if (spec->span && spec->job_count)
        return set_input_error(
            error, node->location,
            "span cannot be combined with jobs: load determines one from the other");
    if (raw_spec.teams->kind == CONFIG_MAP ? !add_named_teams(spec, &raw_spec, error)
                                           : !add_numbered_teams(spec, &raw_spec, error))
        return false;

    double total_weight = 0;
    FOR_EACH (stream, spec->streams)
        total_weight += stream->weight;
    FOR_EACH (stream, spec->streams)
        stream->weight /= total_weight;
    return true;
}

static bool is_specified_by_all_teams(const ConfigNode *teams, const char *key)
{
    FOR_EACH (entry, teams->items) {
        ConfigNode *team = *entry;
        for (int32_t i = 0; i < one_or_many_get_count(team); i++)
            if (!config_get(one_or_many_get_item(team, i), key))
                return false;
    }
    return teams->kind == CONFIG_MAP;
}

const ConfigNode *workload_spec_find_shadowed_key(const ConfigNode *node)
{
    const ConfigNode *teams = config_get(node, "teams");
    for (const Setting *setting = STREAM_SETTINGS; setting->key; setting++) {
        const ConfigNode *value = config_get(node, setting->key);
        if (!value || g_strcmp0(value->location.file, teams->location.file) == 0)
            continue;
        /* settings_bind writes a default into the tree with the location of its map. */
        bool may_be_default = setting->default_value &&
                              value->location.line == node->location.line &&
                              g_strcmp0(value->location.file, node->location.file) == 0;
        if (!may_be_default && is_specified_by_all_teams(teams, setting->key))
            return value;
    }
    return nullptr;
}

void workload_spec_clear(WorkloadSpec *spec)
{
    FOR_EACH (stream, spec->streams) {
        g_free(stream->team);
        ARRAY_FREE(stream->sizes);
        ARRAY_FREE(stream->classes);
        ARRAY_FREE(stream->activity);
        ARRAY_FREE(stream->bursts.sizes);
        ARRAY_FREE(stream->durations.quantiles);
    }
    ARRAY_FREE(spec->streams);
}
