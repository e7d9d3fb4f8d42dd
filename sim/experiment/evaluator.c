#include "sim/experiment/evaluator.h"

#include "sim/analysis/analysis.h"
#include "sim/simulation/diagnostics.h"
#include "sim/simulation/site.h"

void overrides_add(ScenarioOverrides *overrides, char **path, ConfigNode *value)
{
    ARRAY_PUSH(*overrides, ((ScenarioOverride){g_strdupv(path), value}));
}

bool overrides_add_assignment(ScenarioOverrides *overrides, const char *assignment, Error *error)
{
    ScenarioOverride override;
    if (!config_parse_assignment(assignment, "--set", &override.path, &override.value, error))
        return false;
    ARRAY_PUSH(*overrides, override);
    return true;
}

bool overrides_apply(const ScenarioOverrides *overrides, ConfigNode *config, Error *error)
{
    FOR_EACH (override, *overrides)
        if (!site_set_at_path(config, override->path, config_copy(override->value), error))
            return false;
    return true;
}

void overrides_clear(ScenarioOverrides *overrides)
{
    FOR_EACH (override, *overrides) {
        g_strfreev(override->path);
        config_free(override->value);
    }
    ARRAY_FREE(*overrides);
}

bool evaluation_load(Evaluation *evaluation, ConfigNode *config, TraceCache *trace_cache,
                     Error *error)
{
    return simulation_load_cached(&evaluation->simulation, config, trace_cache, error);
}

bool evaluation_run(Evaluation *evaluation, const char *run_name, Error *error)
{
    Simulation *simulation = &evaluation->simulation;
    Results *results = run_name ? &evaluation->results : nullptr;
    return simulation_run(simulation, error) &&
           (!results || analyse_run(&simulation->scenario, &simulation->record, run_name,
                                    simulation->policy_name, results, error)) &&
           simulation_check_promises(simulation, results, &evaluation->promise_results, error);
}

bool evaluate_scenario(Evaluation *evaluation, ConfigNode *config, Error *error)
{
    return evaluation_load(evaluation, config, nullptr, error) &&
           evaluation_run(evaluation, nullptr, error);
}

void evaluation_clear(Evaluation *evaluation)
{
    ARRAY_FREE(evaluation->promise_results);
    results_clear(&evaluation->results);
    simulation_clear(&evaluation->simulation);
}
