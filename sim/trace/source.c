#include "sim/trace/source.h"

#include "sim/trace/assumptions.h"
#include "sim/trace/transform/resample.h"
#include "sim/trace/transform/rules.h"
#include "sim/trace/transform/time_limits.h"
#include "sim/trace/transform/transform.h"

#include <math.h>

/* The input of each transformation step. */
typedef struct {
    SourceConfig config;
    Scenario *scenario;
    uint64_t seed;
    JobId first_job; /* the steps apply to the jobs from this index onwards */
} TraceSource;

static void warn_if_arrays_copied(const TraceSource *source, const char *key)
{
    const Trace *trace = &source->scenario->trace;
    for (JobId job = source->first_job; job < trace->jobs.count; job++)
        if (trace_get_attributes(trace, &trace->jobs.data[job])->options.array_id) {
            scenario_add_warning(source->scenario, "copied-arrays",
                                 source_config_get_location(&source->config, key),
                                 "%s does not create new job arrays: copied tasks join the "
                                 "original array, so they share its limit and delay its dependents",
                                 key);
            return;
        }
}

static bool repeat_jobs(const TraceSource *source, Error *error)
{
    RepeatConfig repeat_config;
    warn_if_arrays_copied(source, "repeat");
    return source_config_parse_repeat(&source->config, &repeat_config, error) &&
           jobs_repeat(&source->scenario->trace, source->first_job, repeat_config.period,
                       repeat_config.repetition_count, source->config.repeat->location, error);
}

static bool filter_and_modify_jobs(const TraceSource *source, Error *error)
{
    Scenario *scenario = source->scenario;
    JobId first_job = source->first_job;
    return (!source->config.keep ||
            jobs_filter(scenario, first_job, source->config.keep, true, error)) &&
           (!source->config.drop ||
            jobs_filter(scenario, first_job, source->config.drop, false, error)) &&
           (!source->config.time_limits ||
            jobs_set_time_limits(scenario, first_job, source->config.time_limits, source->seed,
                                 error)) &&
           (!source->config.rules ||
            jobs_apply_rules(scenario, first_job, source->config.rules, error));
}

static bool resample_jobs(const TraceSource *source, Error *error)
{
    add_unique_assumption(
        source->scenario, "resampling",
        "Each user's weeks were resampled, assuming that users and weeks are independent.");
    warn_if_arrays_copied(source, "resample");
    return jobs_resample_weeks(&source->scenario->trace, source->first_job, source->seed,
                               source_config_get_location(&source->config, "resample"), error);
}

static bool scale_jobs(const TraceSource *source, Error *error)
{
    constexpr double RELATIVE_TOLERANCE = 0.05;
    Scenario *scenario = source->scenario;
    const char *key = source->config.load ? "load" : "scale";
    FileLocation location = source_config_get_location(&source->config, key);
    if (scenario->trace.jobs.count == source->first_job)
        return true;
    double scale_factor = source->config.scale;
    TraceExtent extent = jobs_get_extent(&scenario->trace, source->first_job);
    if (source->config.load) {
        double capacity_gpu_millis = (double)scenario->cluster.gpus *
                                     (double)(extent.last_submit_time - extent.first_submit_time);
        if (capacity_gpu_millis == 0)
            return set_input_error(error, location,
                                   "load requires a cluster with GPUs and jobs with different "
                                   "submit times; use scale instead");
        scale_factor = source->config.load * capacity_gpu_millis / extent.gpu_millis;
    }
    if (scale_factor > 1)
        warn_if_arrays_copied(source, key);
    if (!jobs_scale(&scenario->trace, source->first_job, scale_factor, source->seed, location,
                    error))
        return false;
    double actual_factor =
        jobs_get_extent(&scenario->trace, source->first_job).gpu_millis / extent.gpu_millis;
    if (scale_factor != 1)
        scenario_add_assumption(scenario, "demand",
                                "Jobs were %s to scale the trace's GPU-hours by %.3g.",
                                scale_factor < 1 ? "dropped" : "copied", actual_factor);
    if (fabs(actual_factor - scale_factor) > RELATIVE_TOLERANCE * scale_factor)
        scenario_add_warning(
            scenario, "coarse-scale", location,
            "%s requires a scale factor of %.3g, but dropping or copying whole jobs yields %.3g",
            key, scale_factor, actual_factor);
    return true;
}

bool source_read(ConfigNode *node, uint64_t seed, TraceCache *cache, Scenario *scenario,
                 TraceReadStats *stats, SourceTimes *times, Error *error)
{
    TraceSource source = {
        .scenario = scenario, .seed = seed, .first_job = scenario->trace.jobs.count};
    const SourceConfig *config = &source.config;
    *times = (SourceTimes){.epoch = UNSET, .warmup_end = UNSET};
    return source_config_parse(node, &source.config, error) &&
           source_load_jobs(config, seed, cache, scenario, stats, &times->epoch, error) &&
           (!config->repeat || repeat_jobs(&source, error)) &&
           filter_and_modify_jobs(&source, error) &&
           (!(config->from || config->to || config->warmup) ||
            jobs_apply_time_range(scenario, &source.first_job, config, times, error)) &&
           (config->resample == NONE || resample_jobs(&source, error)) &&
           (!(config->scale || config->load) || scale_jobs(&source, error));
}
