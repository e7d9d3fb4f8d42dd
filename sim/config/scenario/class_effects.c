#include "sim/config/scenario/class_effects.h"

#include "sim/util/units.h"

#include <math.h>

/* Counts over the jobs of one class. */
typedef struct {
    int32_t idle_count, timeout_count;
} AffectedJobCounts;

/* Sets the job's idle time, and shortens the job if the idle time exceeds `idle_timeout`. Returns
 * false when out of memory. */
static bool apply_idle_time(Trace *trace, Job *job, const ClassEffects *effects,
                            AffectedJobCounts *affected_counts)
{
    JobAttributes attributes = *trace_get_attributes(trace, job);
    Millis specified_idle_time = attributes.idle_duration;
    Millis idle_time = specified_idle_time != UNSET
                           ? specified_idle_time
                           : MIN(job->duration, effects->idle_time) +
                                 llround(effects->idle_fraction * (double)job->duration);
    if (idle_time == 0)
        return true;
    affected_counts->idle_count++;
    attributes.idle_duration =
        effects->idle_timeout ? MIN(idle_time, effects->idle_timeout) : idle_time;
    job->duration -= idle_time - attributes.idle_duration;
    job->attributes = trace_intern_attributes(trace, &attributes);
    return job->attributes != NONE;
}

/* The existing assumptions count the jobs that had no time limit before class limits applied. */
static void update_time_limit_assumption(Scenario *scenario)
{
    scenario_remove_assumptions(scenario, "time limits");
    scenario_remove_assumptions(scenario, "bursts");
    int32_t unlimited_count = 0;
    FOR_EACH (job, scenario->trace.jobs)
        unlimited_count += job->time_limit == NEVER && !trace_is_replica(&scenario->trace, job);
    if (unlimited_count > 0)
        scenario_add_assumption(scenario, "time limits",
                                "For %s of the jobs neither the job nor its class specifies a time "
                                "limit, so backfill uses true durations.",
                                format_count(unlimited_count).text);
}

static void warn_about_effects(Scenario *scenario, const ClassEffects *effects,
                               AffectedJobCounts affected_counts)
{
    const ConfigNode *config = effects->config;
    if (affected_counts.timeout_count > 0 && !scenario->allows_overrun)
        scenario_add_warning(
            scenario, "over-time-limit", config_get(config, "time_limit")->location,
            "jobs of class '%s' that exceed the class time limit and will time out: %s",
            config->key, format_count(affected_counts.timeout_count).text);
    if (effects->idle_timeout && affected_counts.idle_count == 0)
        scenario_add_warning(
            scenario, "timeout-without-idle", config_get(config, "idle_timeout")->location,
            "idle_timeout has no effect, because neither class '%s' nor its jobs specify `idle`",
            config->key);
}

bool class_effects_apply(ScenarioParser *parser, const ClassEffects *effects, int32_t class_count)
{
    Scenario *scenario = parser->scenario;
    bool has_time_limits = false, has_idle_settings = false;
    for (const ClassEffects *class_effects = effects; class_effects < effects + class_count;
         class_effects++) {
        has_time_limits |= class_effects->time_limit > 0;
        has_idle_settings |= class_effects->idle_time > 0 || class_effects->idle_fraction > 0 ||
                             class_effects->idle_timeout > 0;
    }
    if (!has_time_limits && !has_idle_settings)
        return true;
    g_autofree AffectedJobCounts *affected_counts = TRY_NEW(AffectedJobCounts, class_count);
    if (!affected_counts)
        return set_out_of_memory_error(parser->error);
    FOR_EACH (job, scenario->trace.jobs) {
        if (job->job_class >= class_count || trace_is_replica(&scenario->trace, job))
            continue;
        const ClassEffects *class_effects = &effects[job->job_class];
        if (has_idle_settings && !apply_idle_time(&scenario->trace, job, class_effects,
                                                  &affected_counts[job->job_class]))
            return set_out_of_memory_error(parser->error);
        if (class_effects->time_limit && class_effects->time_limit < job->time_limit) {
            job->time_limit = class_effects->time_limit;
            affected_counts[job->job_class].timeout_count += job->duration > job->time_limit;
        }
    }
    for (int32_t i = 0; i < class_count; i++)
        warn_about_effects(scenario, &effects[i], affected_counts[i]);
    if (has_time_limits)
        update_time_limit_assumption(scenario);
    return true;
}
