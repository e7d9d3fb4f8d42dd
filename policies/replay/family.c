#include "policies/replay/family.h"

#include "policies/diagnostics/warm_start_warnings.h"
#include "policies/replay/scheduler.h"
#include "sim/engine/engine.h"
#include "sim/util/units.h"

#define PRESET_NAME "recorded"

static char *format_help()
{
    return g_strdup("The policy `" PRESET_NAME
                    "` starts each job at the start time recorded in the trace.\n");
}

static bool matches_policy(const ConfigNode *policy)
{
    const ConfigNode *name_node = config_get(policy, "preset");
    return name_node && name_node->kind == CONFIG_SCALAR &&
           g_ascii_strcasecmp(name_node->text, PRESET_NAME) == 0;
}

static bool read_policy(void *, ConfigNode *root, ScenarioOptions *options, char **display_name,
                        Error *error)
{
    const ConfigNode *policy = config_get(root, "policy");
    *display_name = g_strdup(PRESET_NAME);
    options->allows_overrun = true;
    return policy->items.count == 1 ||
           set_input_error(error, policy->location,
                           "the recorded policy has no stages or settings");
}

static bool prepare_policy(void *, const ConfigNode *root, Scenario *scenario, Error *error)
{
    const ConfigNode *policy = config_get(root, "policy");
    int64_t unrecorded_job_count = 0;
    FOR_EACH (job, scenario->trace.jobs)
        unrecorded_job_count += job->recorded_start == UNSET;
    if (unrecorded_job_count == scenario->trace.jobs.count)
        return set_input_error(
            error, policy->location,
            "the recorded policy requires a trace with a `start` or `wait` column");
    if (unrecorded_job_count)
        scenario_add_assumption(
            scenario, "recorded starts",
            "Jobs with no recorded start (count: %s) start as soon as possible.",
            format_count(unrecorded_job_count).text);
    return true;
}

static bool run_policy(const void *, const Scenario *scenario, JobId traced_job, Record *record,
                       Error *error)
{
    return engine_run(scenario, &REPLAY_SCHEDULER, &traced_job, record, error);
}

static bool report_run(const void *, const Record *record, Scenario *scenario, Error *error)
{
    return warm_start_report_late_starts(scenario, record, NEVER, error);
}

const PolicyFamily REPLAY_FAMILY = {
    .parser = {.names = (const char *const[]){PRESET_NAME, nullptr},
               .format_help = format_help,
               .matches = matches_policy,
               .read = read_policy,
               .prepare = prepare_policy},
    .run = run_policy,
    .diagnostics = {.report_run = report_run},
};
