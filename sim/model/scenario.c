#include "sim/model/scenario.h"

#include <libdeflate.h>

#include <stdarg.h>

const Team DEFAULT_TEAM = {
    .ceiling = UNLIMITED,
    .weight = 1,
    .parent = NONE,
    .lend = UNLIMITED,
    .budget = -1,
    .user_ceiling = UNLIMITED,
};

const JobClass DEFAULT_JOB_CLASS = {
    .preemptible = true,
    .locality_wait = NEVER,
    .ceiling = UNLIMITED,
    .notice = UNSET,
    .protected_runtime = UNSET,
};

UserLimits team_get_user_limits(const Team *team, int32_t user)
{
    FOR_EACH (limits, team->users)
        if (limits->user == user)
            return *limits;
    return (UserLimits){user, team->user_ceiling, 1};
}

void scenario_add_assumption(Scenario *scenario, const char *topic, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Assumption assumption = {topic, g_strdup_vprintf(format, arguments)};
    va_end(arguments);
    ARRAY_PUSH(scenario->assumptions, assumption);
}

void scenario_remove_assumptions(Scenario *scenario, const char *topic)
{
    for (int32_t i = scenario->assumptions.count - 1; i >= 0; i--)
        if (g_str_equal(scenario->assumptions.data[i].topic, topic)) {
            g_free(scenario->assumptions.data[i].text);
            ARRAY_REMOVE(scenario->assumptions, i);
        }
}

void scenario_add_warning(Scenario *scenario, const char *code, FileLocation location,
                          const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Warning warning = {g_strdup(code), g_strdup_vprintf(format, arguments), location};
    va_end(arguments);
    ARRAY_PUSH(scenario->warnings, warning);
}

static void clear_cluster(Cluster *cluster)
{
    FOR_EACH (pool, cluster->pools) {
        g_free(pool->name);
        g_free(pool->gpu_type);
    }
    FOR_EACH (node, cluster->nodes)
        g_free(node->name);
    FOR_EACH (zone, cluster->zones)
        ARRAY_FREE(zone->nodes);
    ARRAY_FREE(cluster->pools);
    ARRAY_FREE(cluster->nodes);
    ARRAY_FREE(cluster->zones);
}

static void clear_diagnostics(Scenario *scenario)
{
    FOR_EACH (assumption, scenario->assumptions)
        g_free(assumption->text);
    FOR_EACH (warning, scenario->warnings) {
        g_free(warning->code);
        g_free(warning->message);
    }
    FOR_EACH (input, scenario->inputs)
        g_free(input->path);
    ARRAY_FREE(scenario->assumptions);
    ARRAY_FREE(scenario->warnings);
    ARRAY_FREE(scenario->inputs);
}

InputFile input_file_make(const char *path, const char *text)
{
    return (InputFile){g_strdup(path), libdeflate_crc32(0, text, strlen(text))};
}

void scenario_add_unmodelled_setting(Scenario *scenario, FileLocation location, const char *format,
                                     ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    scenario_add_assumption(scenario, NOT_MODELLED, "%s", text);
    scenario_add_warning(scenario, "ignored-setting", location, "%s", text);
}

void scenario_move_inputs(Scenario *scenario, Scenario *source)
{
    FOR_EACH (input, source->inputs)
        ARRAY_PUSH(scenario->inputs, *input);
    ARRAY_FREE(source->inputs);
}

void scenario_move_diagnostics(Scenario *scenario, Scenario *source)
{
    scenario_move_inputs(scenario, source);
    FOR_EACH (assumption, source->assumptions)
        ARRAY_PUSH(scenario->assumptions, *assumption);
    FOR_EACH (warning, source->warnings)
        ARRAY_PUSH(scenario->warnings, *warning);
    ARRAY_FREE(source->assumptions);
    ARRAY_FREE(source->warnings);
}

static void free_limit_schedules(ValueSchedule *schedules[LIMIT_KIND_COUNT])
{
    for (int kind = 0; kind < LIMIT_KIND_COUNT; kind++)
        value_schedule_free(schedules[kind]);
}

void scenario_clear(Scenario *scenario)
{
    clear_cluster(&scenario->cluster);
    FOR_EACH (team, scenario->teams) {
        g_free(team->name);
        ARRAY_FREE(team->zones);
        ARRAY_FREE(team->users);
        free_limit_schedules(team->limit_schedules);
    }
    FOR_EACH (job_class, scenario->classes) {
        g_free(job_class->name);
        g_free(job_class->preemptible_by);
        free_limit_schedules(job_class->limit_schedules);
    }
    FOR_EACH (service, scenario->services)
        g_free(service->name);
    FOR_EACH (outage, scenario->outages)
        ARRAY_FREE(outage->nodes);
    ARRAY_FREE(scenario->teams);
    ARRAY_FREE(scenario->classes);
    ARRAY_FREE(scenario->outages);
    promises_clear(&scenario->promises);
    ARRAY_FREE(scenario->services);
    g_free(scenario->arbiter);
    g_free(scenario->inflating_users);
    trace_clear(&scenario->trace);
    g_clear_pointer(&scenario->timezone, g_time_zone_unref);
    clear_diagnostics(scenario);
    *scenario = (Scenario){};
}
