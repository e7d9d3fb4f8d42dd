#include "sim/config/scenario/promises.h"

#include "sim/config/scenario/limit_values.h"
#include "sim/model/results.h"
#include "sim/util/units.h"

#include <math.h>

#define RAW_SETTING(name, field, kind)                                                             \
    .key = (name), .type = (kind), .offset = offsetof(RawPromiseConfig, field)
#define PROMISE_SETTING(name, field, kind) RAW_SETTING(name, promise.field, kind)
#define TEAM_SETTING                                                                               \
    RAW_SETTING("team", team, SETTING_TREE),                                                       \
        .help = "team that the promise covers, including its descendants"
#define CLASS_SETTING                                                                              \
    RAW_SETTING("class", job_class, SETTING_TREE), .help = "job class that the promise covers"
#define GPUS_SETTING                                                                               \
    RAW_SETTING("gpus", gpus, SETTING_TREE),                                                       \
        .help = "a GPU count, a percentage, floor, quota or ceiling; default: the limit that the " \
                "promise is named after"
#define MIN_GPUS_SETTING                                                                           \
    PROMISE_SETTING("min_gpus", min_gpus, SETTING_INTEGER),                                        \
        .help = "minimum GPU count of the jobs that the promise covers"
#define WAIT_SETTING(name, bound)                                                                  \
    PROMISE_SETTING(name, max_waits[bound], SETTING_DURATION),                                     \
        .help = "upper bound on this statistic of per-job wait"
#define SETTING_TABLE(...) ((const Setting[]){__VA_ARGS__, {}})

const Setting *const PROMISE_SETTINGS[PROMISE_KIND_COUNT] = {
    [PROMISE_FLOOR] =
        SETTING_TABLE({TEAM_SETTING}, {CLASS_SETTING}, {GPUS_SETTING},
                      {PROMISE_SETTING("within", within, SETTING_DURATION), "0s",
                       .help = "maximum pending time of a job that fits within the floor"}),
    [PROMISE_SERVED] = SETTING_TABLE(
        {RAW_SETTING("service", service, SETTING_TREE), .help = "service name", .required = true},
        {PROMISE_SETTING("at_least", fraction, SETTING_FRACTION),
         .help = "minimum ratio of ready to requested replica-hours"},
        {PROMISE_SETTING("max_shortfall", max_shortfall, SETTING_DURATION),
         .help = "maximum duration of a shortfall of ready replicas"}),
    [PROMISE_CEILING] = SETTING_TABLE({TEAM_SETTING}, {CLASS_SETTING}, {GPUS_SETTING}),
    [PROMISE_WAIT] =
        SETTING_TABLE({TEAM_SETTING}, {CLASS_SETTING}, {MIN_GPUS_SETTING},
                      {WAIT_SETTING("p50", WAIT_P50)}, {WAIT_SETTING("p95", WAIT_P95)},
                      {WAIT_SETTING("p99", WAIT_P99)}, {WAIT_SETTING("max", WAIT_MAX)}),
    [PROMISE_OVERTAKEN] = SETTING_TABLE(
        {TEAM_SETTING}, {CLASS_SETTING}, {MIN_GPUS_SETTING},
        {PROMISE_SETTING("max", max_overtaken_time, SETTING_DURATION), .required = true,
         .help = "maximum pending time after all earlier-submitted jobs have ended"}),
    [PROMISE_NOTICE] =
        SETTING_TABLE({TEAM_SETTING}, {CLASS_SETTING},
                      {PROMISE_SETTING("at_least", min_notice, SETTING_DURATION), .required = true,
                       .help = "minimum grace period on preemption"}),
    [PROMISE_RESUME] = SETTING_TABLE({TEAM_SETTING}, {CLASS_SETTING},
                                     {PROMISE_SETTING("max_lost", max_lost_work, SETTING_DURATION),
                                      "0s", .help = "maximum work lost per preemption"}),
    [PROMISE_EVICTIONS] = SETTING_TABLE(
        {TEAM_SETTING}, {CLASS_SETTING},
        {PROMISE_SETTING("max_per_job", max_per_job, SETTING_INTEGER),
         .help =
             "maximum preemptions per job; if omitted, only a preemption loop breaks the promise"}),
    [PROMISE_DELIVERED] =
        SETTING_TABLE({TEAM_SETTING},
                      {PROMISE_SETTING("at_least", fraction, SETTING_FRACTION), .required = true,
                       .help = "minimum fraction of the team's entitlement, in each period"},
                      {RAW_SETTING("per", per, SETTING_TREE), "1w",
                       .help = "evaluation period: month, quarter or a duration"}),
    [PROMISE_BUDGET] = SETTING_TABLE({TEAM_SETTING},
                                     {PROMISE_SETTING("tolerance", fraction, SETTING_FRACTION), "0",
                                      .help = "allowed overrun, as a fraction of the budget"}),
    [PROMISE_BEATS_OWNING] = SETTING_TABLE({TEAM_SETTING, .required = true}),
    [PROMISE_METRIC] = SETTING_TABLE(
        {RAW_SETTING("name", name, SETTING_TREE), .required = true,
         .help = "name of a summary metric"},
        {RAW_SETTING("min", min, SETTING_TREE), .help = "minimum value of the metric"},
        {RAW_SETTING("max", max, SETTING_TREE), .help = "maximum value of the metric"}),
};

const char *const GPU_SENTINEL_NAMES[] = {"floor", "quota", "ceiling"};

static bool read_name(ScenarioParser *parser, const ConfigNode *value, const StringTable *names,
                      int32_t *index)
{
    if (!value)
        return true;
    if (!value->text)
        return set_input_error(parser->error, value->location, "%s must be a single name",
                               value->key);
    *index = look_up_name(names, value->text, value->key, value->location, parser->error);
    return *index != NONE;
}

static bool read_service(ScenarioParser *parser, const ConfigNode *value, int32_t *service)
{
    g_auto(StringTable) names = {};
    FOR_EACH (defined_service, parser->scenario->services)
        string_table_intern(&names, defined_service->name);
    return read_name(parser, value, &names, service);
}

static bool read_gpus(ScenarioParser *parser, const ConfigNode *value, int32_t *gpus)
{
    for (int32_t i = 0; i < (int32_t)G_N_ELEMENTS(GPU_SENTINEL_NAMES); i++)
        if (config_text_equals(value, GPU_SENTINEL_NAMES[i])) {
            *gpus = -1 - i;
            return true;
        }
    return parse_gpu_count(parser, value, gpus);
}

static bool read_bound(ScenarioParser *parser, const ConfigNode *value,
                       const MetricDescriptor *metric, double *bound)
{
    if (!value)
        return true;
    const char *text = value->text ? value->text : "";
    bool is_duration = g_str_equal(metric->units, "s");
    bool is_fraction = g_str_equal(metric->units, "1") && !metric->is_count;
    Millis duration;
    if (is_duration && duration_parse(text, &duration))
        *bound = to_seconds(duration);
    else if (!number_parse(text, bound) && !(is_fraction && percentage_parse(text, bound)))
        return set_input_error(parser->error, value->location, "%s must be %s, not '%s'",
                               value->key, is_duration ? "a duration" : "a number", text);
    return true;
}

static bool read_metric(ScenarioParser *parser, RawPromiseConfig *raw_config)
{
    g_auto(StringTable) names = {};
    FOR_EACH (metric, RUN_METRICS)
        string_table_intern(&names, metric->name);
    int32_t index = NONE;
    Promise *promise = &raw_config->promise;
    if (!read_name(parser, raw_config->name, &names, &index))
        return false;
    promise->metric = RUN_METRICS.data[index].name;
    return read_bound(parser, raw_config->min, &RUN_METRICS.data[index], &promise->min) &&
           read_bound(parser, raw_config->max, &RUN_METRICS.data[index], &promise->max);
}

static const char *validate_limit_promise(const Scenario *scenario, const Promise *promise)
{
    if ((promise->team == NONE) == (promise->job_class == NONE))
        return "requires exactly one of 'team' and 'class'";
    if (promise->gpus >= 0)
        return nullptr;
    LimitKind limit_kind = promise_get_limit_kind(promise);
    double max_limit = promise_get_max_limit(scenario, promise);
    bool has_limit = limit_kind == LIMIT_FLOOR ? max_limit > 0 : max_limit < UNLIMITED;
    return has_limit
               ? nullptr
               : "requires a numeric 'gpus', because its team or class does not have that limit";
}

static bool covers_team_with_budget(const Scenario *scenario, const Promise *promise)
{
    for (int32_t team = 0; team < scenario->teams.count; team++)
        if ((promise->team == NONE || promise->team == team) && team_has_budget(scenario, team))
            return true;
    return false;
}

/* Returns nullptr if `promise` can be checked, or else an error message. */
static const char *validate_promise(const Scenario *scenario, const Promise *promise)
{
    switch (promise->kind) {
    case PROMISE_FLOOR:
    case PROMISE_CEILING:
        return validate_limit_promise(scenario, promise);
    case PROMISE_SERVED:
        return isnan(promise->fraction) && promise->max_shortfall == UNSET
                   ? "requires 'at_least' or 'max_shortfall'"
                   : nullptr;
    case PROMISE_WAIT:
        for (WaitBound bound = 0; bound < WAIT_BOUND_COUNT; bound++)
            if (promise->max_waits[bound] != UNSET)
                return nullptr;
        return "requires 'p50', 'p95', 'p99' or 'max'";
    case PROMISE_BUDGET:
        return covers_team_with_budget(scenario, promise) ? nullptr
                                                          : "requires a team that has a budget";
    case PROMISE_METRIC:
        if (isnan(promise->min) && isnan(promise->max))
            return "requires 'min' or 'max'";
        return promise->min > promise->max ? "has 'min' greater than 'max'" : nullptr;
    default:
        return nullptr;
    }
}

static bool read_promise(ScenarioParser *parser, ConfigNode *promise_entry)
{
    Scenario *scenario = parser->scenario;
    PromiseKind promise_kind = 0;
    while (promise_kind < PROMISE_KIND_COUNT &&
           g_ascii_strcasecmp(promise_entry->key, PROMISE_KIND_NAMES[promise_kind]) != 0)
        promise_kind++;
    if (promise_kind == PROMISE_KIND_COUNT)
        return set_unknown_name_error(parser->error, promise_entry->location, "promise",
                                      promise_entry->key, PROMISE_KIND_NAMES);
    RawPromiseConfig raw_config = {.promise = promise_make(promise_kind, promise_entry->location)};
    Promise *promise = &raw_config.promise;
    g_autofree char *description =
        g_strdup_printf("the %s promise", PROMISE_KIND_NAMES[promise_kind]);
    if (!settings_bind(promise_entry, PROMISE_SETTINGS[promise_kind], &raw_config, description,
                       parser->error) ||
        !read_name(parser, raw_config.team, &scenario->trace.teams, &promise->team) ||
        !read_name(parser, raw_config.job_class, &scenario->trace.classes, &promise->job_class) ||
        !read_service(parser, raw_config.service, &promise->service) ||
        !read_gpus(parser, raw_config.gpus, &promise->gpus) ||
        (raw_config.per && !parse_period(raw_config.per, &promise->period, parser->error)) ||
        (promise_kind == PROMISE_METRIC && !read_metric(parser, &raw_config)))
        return false;
    const char *message = validate_promise(scenario, promise);
    if (message)
        return set_input_error(parser->error, promise_entry->location, "%s %s", description,
                               message);
    scenario_add_promise(scenario, *promise);
    return true;
}

static bool read_promise_entries(ScenarioParser *parser, ConfigNode *map)
{
    if (map->kind != CONFIG_MAP)
        return set_input_error(
            parser->error, map->location,
            "promises must be a list of items such as `- wait: {team: prod, p95: 10m}`");
    FOR_EACH (promise_entry, map->items)
        if (!read_promise(parser, *promise_entry))
            return false;
    return true;
}

bool scenario_parse_promises(ScenarioParser *parser, ConfigNode *promises)
{
    if (promises->kind != CONFIG_LIST)
        return read_promise_entries(parser, promises);
    FOR_EACH (item, promises->items)
        if (!read_promise_entries(parser, *item))
            return false;
    return true;
}
