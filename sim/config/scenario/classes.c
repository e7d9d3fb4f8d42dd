#include "sim/config/scenario/classes.h"

#include "sim/config/scenario/class_effects.h"
#include "sim/config/scenario/limit_values.h"
#include "sim/config/scenario/name_merge.h"
#include "sim/config/window.h"
#include "sim/trace/workload.h"
#include "sim/util/units.h"

static const char BUILT_IN_CLASSES[] = "{serving: {priority: 100, preemptible: false},"
                                       " training: {priority: 50},"
                                       " interactive: {priority: 10},"
                                       " batch: {priority: 0}}";

typedef struct {
    JobClass job_class; /* must be first: CLASS_SETTINGS uses offsets within JobClass */
    ClassEffects effects;
    ConfigNode *floor, *ceiling, *window, *evicted_by, *idle;
} RawClassConfig;

const Setting CLASS_SETTINGS[] = {
    {FIELD_SETTING(JobClass, priority, SETTING_INTEGER), "0", .min = -INT32_MAX,
     .help = "priority of jobs that specify none; higher is scheduled first"},
    {FIELD_SETTING(JobClass, preemptible, SETTING_BOOL), "true",
     .help = "whether the policy may preempt jobs of this class"},
    {FIELD_SETTING(JobClass, communication, SETTING_FRACTION),
     .help = "network fraction of step time; overrides cluster.fabric.communication"},
    {FIELD_SETTING(JobClass, locality, SETTING_CHOICE), "any", .choices = LOCALITY_NAMES,
     .help = "fabric domain that must contain a job"},
    {FIELD_SETTING(JobClass, locality_wait, SETTING_DURATION),
     .help = "pending time after which locality is no longer enforced; default: unlimited"},
    {FIELD_SETTING(RawClassConfig, floor, SETTING_TREE),
     .help = "guaranteed minimum GPUs for the class"},
    {FIELD_SETTING(RawClassConfig, ceiling, SETTING_TREE),
     .help = "maximum GPUs for the class; no job starts that would exceed it"},
    {FIELD_SETTING(RawClassConfig, window, SETTING_TREE),
     .help = "time window or windows in which jobs may start"},
    {FIELD_SETTING(RawClassConfig, evicted_by, SETTING_TREE),
     .help = "classes that may preempt this class; default: any"},
    {FIELD_SETTING(JobClass, notice, SETTING_DURATION),
     .help = "grace period on preemption; overrides the policy's notice"},
    {"protected", SETTING_DURATION, offsetof(JobClass, protected_runtime),
     .help = "minimum run time before a job may be preempted"},
    {"time_limit", SETTING_DURATION, offsetof(RawClassConfig, effects.time_limit), .min = 0.001,
     .help = "maximum run time of a job"},
    {FIELD_SETTING(RawClassConfig, idle, SETTING_TREE),
     .help = "final part of each job that holds GPUs without working: a duration or a percentage"},
    {"idle_timeout", SETTING_DURATION, offsetof(RawClassConfig, effects.idle_timeout), .min = 1,
     .help = "idle time after which a job is terminated"},
    {},
};

/* Rewrites `classes` so that the built-in classes come first. Specified keys override the built-in
 * settings. */
static bool merge_built_in_classes(ConfigNode *classes, Error *error)
{
    g_autoptr(ConfigNode) merged_classes =
        config_parse_text(BUILT_IN_CLASSES, classes->location.file, error);
    if (!merged_classes)
        return false;
    int32_t built_in_count = merged_classes->items.count;
    FOR_EACH (item, classes->items) {
        ConfigNode *specified_class = *item;
        int32_t index = 0;
        while (index < built_in_count &&
               strcmp(merged_classes->items.data[index]->key, specified_class->key) != 0)
            index++;
        if (index == built_in_count) {
            ARRAY_PUSH(merged_classes->items, specified_class);
            continue;
        }
        if (specified_class->kind == CONFIG_NULL)
            specified_class->kind = CONFIG_MAP;
        /* `evicted_by` implies `preemptible`, overriding the built-in value. */
        if (config_get(specified_class, "evicted_by") &&
            !config_get(specified_class, "preemptible"))
            config_set_text(specified_class, "preemptible", "true");
        FOR_EACH (setting, merged_classes->items.data[index]->items)
            if (specified_class->kind == CONFIG_MAP &&
                !config_get(specified_class, (*setting)->key))
                config_set(specified_class, (*setting)->key, config_copy(*setting));
        config_set(merged_classes, specified_class->key, specified_class);
    }
    ARRAY_FREE(classes->items);
    classes->items = merged_classes->items;
    memset(&merged_classes->items, 0, sizeof merged_classes->items);
    return true;
}

static bool add_class(ScenarioParser *parser, JobClass job_class, const char *name)
{
    if (!ARRAY_TRY_RESERVE(parser->scenario->classes, parser->scenario->classes.count + 1))
        return set_out_of_memory_error(parser->error);
    job_class.name = g_strdup(name);
    ARRAY_PUSH(parser->scenario->classes, job_class);
    return true;
}

static bool read_idle_time(const ConfigNode *value, ClassEffects *effects, Error *error)
{
    const char *text = value->text ? value->text : "";
    double number;
    if (percentage_parse(text, &number) && number >= 0 && number <= 1) {
        effects->idle_fraction = number;
        return true;
    }
    /* A bare 0.6 could mean a fraction or seconds. */
    bool is_ambiguous = number_parse(text, &number) && number > 0 && number <= 1;
    return (!is_ambiguous && duration_parse(text, &effects->idle_time)) ||
           set_input_error(
               error, value->location,
               "idle must be a duration such as 2h, or a percentage of each job such as 60%%");
}

static bool read_preemptor_classes(ScenarioParser *parser, const ConfigNode *value,
                                   JobClass *job_class)
{
    if (value->kind == CONFIG_LIST && value->items.count == 0) {
        job_class->preemptible = false;
        return true;
    }
    if (!job_class->preemptible)
        return set_input_error(parser->error, value->location,
                               "class '%s' is non-preemptible, so it cannot specify evicted_by",
                               job_class->name);
    job_class->preemptible_by =
        config_select_names(value, &parser->scenario->trace.classes, "class", parser->error);
    return job_class->preemptible_by;
}

static void warn_about_unused_settings(Scenario *scenario, const ConfigNode *config,
                                       const JobClass *job_class, Millis time_limit)
{
    const ConfigNode *communication_value = config_get(config, "communication"),
                     *protected_value = config_get(config, "protected");
    if (communication_value && !scenario->cluster.fabric.slows_jobs)
        scenario_add_warning(
            scenario, "communication-without-fabric", communication_value->location,
            "communication of class '%s' has no effect without cluster.fabric", config->key);
    if (protected_value && !job_class->preemptible)
        scenario_add_warning(scenario, "protected-unused", protected_value->location,
                             "class '%s' is non-preemptible, so `protected` has no effect",
                             config->key);
    else if (protected_value && time_limit && job_class->protected_runtime >= time_limit)
        scenario_add_warning(
            scenario, "protected-beyond-limit", protected_value->location,
            "`protected` of class '%s' is at least its time_limit, so its jobs are never preempted",
            config->key);
}

static bool read_class(ScenarioParser *parser, ConfigNode *config, ClassEffects *effects)
{
    Scenario *scenario = parser->scenario;
    RawClassConfig raw_config = {.job_class = DEFAULT_JOB_CLASS, .effects.config = config};
    raw_config.job_class.communication = parser->default_communication;
    if (!settings_bind(config, CLASS_SETTINGS, &raw_config, "a class", parser->error) ||
        !add_class(parser, raw_config.job_class, config->key))
        return false;
    *effects = raw_config.effects;
    JobClass *job_class = &scenario->classes.data[scenario->classes.count - 1];
    if (!parse_limit(parser, raw_config.floor, LIMIT_FLOOR, &job_class->floor,
                     job_class->limit_schedules) ||
        !parse_limit(parser, raw_config.ceiling, LIMIT_CEILING, &job_class->ceiling,
                     job_class->limit_schedules) ||
        (raw_config.evicted_by &&
         !read_preemptor_classes(parser, raw_config.evicted_by, job_class)) ||
        (raw_config.idle && !read_idle_time(raw_config.idle, effects, parser->error)))
        return false;
    warn_about_unused_settings(scenario, config, job_class, effects->time_limit);
    job_class->limit_schedules[LIMIT_WINDOW] =
        raw_config.window ? window_read(raw_config.window, parser->error) : nullptr;
    return !raw_config.window || job_class->limit_schedules[LIMIT_WINDOW];
}

static bool add_trace_only_classes(ScenarioParser *parser)
{
    Scenario *scenario = parser->scenario;
    const StringTable *names = &scenario->trace.classes;
    int32_t first_index = scenario->classes.count;
    if (first_index == names->strings.count)
        return true;
    JobClass batch_class = scenario->classes.data[string_table_find(names, DEFAULT_CLASS_NAME)];
    batch_class.floor = DEFAULT_JOB_CLASS.floor;
    batch_class.ceiling = DEFAULT_JOB_CLASS.ceiling;
    batch_class.preemptible_by = nullptr;
    memset(batch_class.limit_schedules, 0, sizeof batch_class.limit_schedules);
    for (int32_t i = first_index; i < names->strings.count; i++)
        if (!add_class(parser, batch_class, names->strings.data[i]))
            return false;
    g_autofree char *name_list = format_name_list(names, first_index);
    scenario_add_assumption(scenario, "classes", "Undefined classes use the settings of batch: %s.",
                            name_list);
    return true;
}

bool scenario_parse_classes(ScenarioParser *parser, ConfigNode *config)
{
    Scenario *scenario = parser->scenario;
    if (config->kind != CONFIG_MAP)
        return set_input_error(parser->error, config->location,
                               "classes must be a map, such as {training: {priority: 50}}");
    if (!merge_built_in_classes(config, parser->error) ||
        !merge_job_names(scenario, config, &scenario->trace.classes, offsetof(Job, job_class),
                         "class", parser->error))
        return false;
    g_autofree ClassEffects *effects = TRY_NEW(ClassEffects, config->items.count);
    if (!effects)
        return set_out_of_memory_error(parser->error);
    for (int32_t i = 0; i < config->items.count; i++)
        if (!read_class(parser, config->items.data[i], &effects[i]))
            return false;
    if (!add_trace_only_classes(parser) ||
        !class_effects_apply(parser, effects, config->items.count))
        return false;
    FOR_EACH (job, scenario->trace.jobs)
        if (job->priority == NO_PRIORITY)
            job->priority = scenario->classes.data[job->job_class].priority;
    return true;
}
