#include "sim/simulation/diagnostics.h"

#include "sim/analysis/analysis.h"
#include "sim/analysis/promises/checker.h"
#include "sim/analysis/workload/overload.h"
#include "sim/simulation/dedicated_baseline.h"
#include "sim/simulation/policy.h"

/* Evaluates to the scheduling policy if its family implements the diagnostic `function`, and
 * otherwise to the fifo policy. */
#define SELECT_POLICY(simulation, function)                                                        \
    ((simulation)->policy->active.family->diagnostics.function ? &(simulation)->policy->active     \
                                                               : &(simulation)->policy->fifo)

void simulation_derive_implied_promises(Simulation *simulation)
{
    const PolicyInstance *instance = SELECT_POLICY(simulation, derive_implied_promises);
    if (simulation->scenario.promises.count == 0)
        instance->family->diagnostics.derive_implied_promises(instance->self, simulation->config,
                                                              &simulation->scenario);
}

void simulation_suggest_fixes(const Simulation *simulation, const Promise *promise,
                              const PromiseResult *promise_result, FixSuggestions *suggestions)
{
    const PolicyInstance *instance = &simulation->policy->active;
    if (instance->family->diagnostics.suggest_fixes)
        instance->family->diagnostics.suggest_fixes(instance->self, &simulation->scenario,
                                                    &simulation->record, promise, promise_result,
                                                    suggestions);
}

bool simulation_check_promises(const Simulation *simulation, const Results *results,
                               PromiseResults *promise_results, Error *error)
{
    CheckInput input = {&simulation->scenario, &simulation->record,
                        results ? &results->summary.metrics : nullptr, run_dedicated_baseline,
                        simulation};
    Results computed_results = {};
    bool ok = true;
    FOR_EACH (promise, simulation->scenario.promises)
        if (promise->kind == PROMISE_METRIC && !input.metrics) {
            ok = analyse_run(input.scenario, input.record, "", "", &computed_results, error);
            input.metrics = &computed_results.summary.metrics;
        }
    ok = ok && check_promises(&input, promise_results, error);
    results_clear(&computed_results);
    return ok;
}

void simulation_lint(Simulation *simulation)
{
    const PolicyInstance *instance = SELECT_POLICY(simulation, lint_scenario);
    instance->family->diagnostics.lint_scenario(instance->self, simulation->config,
                                                &simulation->scenario);
    warn_if_overloaded(&simulation->scenario,
                       config_get_location(simulation->config, "trace", nullptr));
}

int32_t simulation_get_team_max_gpus(const Simulation *simulation, int32_t team)
{
    const PolicyInstance *instance = SELECT_POLICY(simulation, get_team_max_gpus);
    return instance->family->diagnostics.get_team_max_gpus(instance->self, &simulation->scenario,
                                                           team);
}

ConfigNode *simulation_describe_team(const Simulation *simulation, int32_t team)
{
    const PolicyInstance *instance = &simulation->policy->active;
    return instance->family->diagnostics.describe_team
               ? instance->family->diagnostics.describe_team(instance->self, team)
               : nullptr;
}

ConfigNode *simulation_describe_policy(const Simulation *simulation)
{
    const PolicyInstance *instance = &simulation->policy->active;
    return instance->family->diagnostics.describe_policy
               ? instance->family->diagnostics.describe_policy(instance->self)
               : nullptr;
}

void simulation_add_job_columns(const Simulation *simulation, int32_t team, int32_t job_class,
                                ConfigNode *job)
{
    const PolicyInstance *instance = &simulation->policy->active;
    const Scenario *scenario = &simulation->scenario;
    int32_t lower_class_count = 0, other_class_count = 0;
    FOR_EACH (other_class, scenario->classes) {
        lower_class_count += other_class->priority < scenario->classes.data[job_class].priority;
        other_class_count += other_class->priority != scenario->classes.data[job_class].priority;
    }
    if (instance->family->diagnostics.add_job_columns)
        instance->family->diagnostics.add_job_columns(
            instance->self, scenario, team,
            other_class_count ? (double)lower_class_count / other_class_count : 0, job);
}
