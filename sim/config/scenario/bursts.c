#include "sim/config/scenario/bursts.h"

#include "sim/trace/workload.h"
#include "sim/util/units.h"

#include <inttypes.h>

typedef struct {
    const char *team, *class;
    int32_t jobs, gpus;
    Millis duration;
} RawBurstConfig;

const Setting BURST_SETTINGS[] = {
    {FIELD_SETTING(RawBurstConfig, team, SETTING_TEXT), DEFAULT_TEAM_NAME,
     .help = "team of the jobs"},
    {FIELD_SETTING(RawBurstConfig, class, SETTING_TEXT), DEFAULT_CLASS_NAME,
     .help = "class of the jobs"},
    {FIELD_SETTING(RawBurstConfig, jobs, SETTING_INTEGER), "1", .min = 1, .max = MAX_JOBS,
     .help = "number of jobs"},
    {FIELD_SETTING(RawBurstConfig, gpus, SETTING_INTEGER), .required = true, .min = 1,
     .max = MAX_GPUS, .help = "GPUs per job"},
    {FIELD_SETTING(RawBurstConfig, duration, SETTING_DURATION), .required = true, .min = 0.001,
     .help = "duration of each job"},
    {},
};

static bool append_jobs(Trace *trace, const RawBurstConfig *burst, const ScenarioEvent *event,
                        int burst_ordinal, int64_t job_count)
{
    if (!ARRAY_TRY_RESERVE(trace->jobs, trace->jobs.count + job_count))
        return false;
    Job job = {
        .duration = burst->duration,
        .time_limit = NEVER,
        .recorded_start = UNSET,
        .gpus = burst->gpus,
        .priority = NO_PRIORITY,
        .team = string_table_intern(&trace->teams, burst->team),
        .user = string_table_intern(&trace->users, DEFAULT_USER_NAME),
        .job_class = string_table_intern(&trace->classes, burst->class),
    };
    for (int64_t i = 0; i < job_count; i++) {
        char id[48];
        g_snprintf(id, sizeof id, "burst%d-%" PRId64, burst_ordinal, i + 1);
        job.submit_time = job.eligible_time =
            event->start_time + i / burst->jobs * event->repeat_period;
        if (!trace_make_id(trace, id, &job.id))
            return false;
        ARRAY_PUSH(trace->jobs, job);
    }
    return true;
}

bool burst_expand(ScenarioParser *parser, const ScenarioEvent *event, int burst_ordinal,
                  Millis horizon)
{
    Trace *trace = &parser->scenario->trace;
    RawBurstConfig burst = {};
    if (!settings_bind(event->action, BURST_SETTINGS, &burst, "a burst", parser->error))
        return false;
    if (event->repeat_period && horizon == UNSET)
        return set_input_error(parser->error, event->config->location,
                               "a repeating burst requires `until` if there is no trace");
    if (event->start_time > parser->scenario->until)
        return true;
    int64_t repeat_count =
        event->repeat_period ? MAX(horizon - event->start_time, 0) / event->repeat_period : 0;
    int64_t job_count = (repeat_count + 1) * burst.jobs;
    if (trace->jobs.count + job_count > MAX_JOBS)
        return set_input_error(
            parser->error, event->config->location,
            "this burst adds %s jobs, so the job count exceeds the maximum of %s per scenario",
            format_count(job_count).text, format_count(MAX_JOBS).text);
    return append_jobs(trace, &burst, event, burst_ordinal, job_count) ||
           set_out_of_memory_error(parser->error);
}

static int compare_submit_times(const void *a, const void *b, void *)
{
    Millis submit_a = ((const Job *)a)->submit_time, submit_b = ((const Job *)b)->submit_time;
    return (submit_a > submit_b) - (submit_a < submit_b);
}

void bursts_merge(Scenario *scenario)
{
    /* Unlike qsort(), GLib's sort is stable. */
    Trace *trace = &scenario->trace;
    g_qsort_with_data(trace->jobs.data, trace->jobs.count, sizeof(Job), compare_submit_times,
                      nullptr);
    scenario_add_assumption(
        scenario, "bursts",
        "Burst jobs have no time limit, so backfill uses their true durations.");
}
