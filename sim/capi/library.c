/* Implements clustersim.h, the public interface of libclustersim. */
#pragma GCC visibility push(default)
#include <clustersim.h>
#pragma GCC visibility pop

#include "sim/analysis/analysis.h"
#include "sim/config/name_list.h"
#include "sim/config/tree/config_files.h"
#include "sim/output/hdf5/result_file.h"
#include "sim/output/json/json.h"
#include "sim/output/json/results.h"
#include "sim/simulation/diagnostics.h"
#include "sim/simulation/scenario_file.h"
#include "sim/simulation/site.h"
#include "sim/util/version.h"

#include <locale.h>
#include <math.h>

/* The source name in error messages about a value that was not read from a file. */
constexpr char SET_SOURCE_NAME[] = "clustersim_set";

struct Clustersim {
    ConfigNode *config; /* as loaded and modified; each run parses a copy */
    char *run_name;
    bool allows_modules;
    Error error;

    /* The last run */
    bool has_result;
    Simulation simulation;
    Results results;
    char *json; /* built on demand; allocated by Jansson */
};

const char *clustersim_version()
{
    return CLUSTERSIM_VERSION;
}

Clustersim *clustersim_new()
{
    Clustersim *sim = g_new0(Clustersim, 1);
    sim->config = config_new(CONFIG_MAP, (FileLocation){SET_SOURCE_NAME, 0});
    sim->run_name = scenario_file_get_run_name(nullptr);
    return sim;
}

static void clear_result(Clustersim *sim)
{
    sim->has_result = false;
    results_clear(&sim->results);
    simulation_clear(&sim->simulation);
    g_clear_pointer(&sim->json, free);
}

void clustersim_free(Clustersim *sim)
{
    if (!sim)
        return;
    clear_result(sim);
    config_free(sim->config);
    g_free(sim->run_name);
    g_free(sim);
}

const char *clustersim_error(const Clustersim *sim)
{
    return sim->error.message;
}

/* Returns the status for a call that has just ended. Success clears the previous error. */
static int finish_call(Clustersim *sim, bool ok)
{
    if (ok)
        sim->error = (Error){};
    return (int)sim->error.kind;
}

static bool require_argument(Clustersim *sim, const void *argument, const char *parameter_name)
{
    return argument ||
           set_input_error(&sim->error, (FileLocation){}, "argument '%s' is NULL", parameter_name);
}

static bool require_result(Clustersim *sim)
{
    return sim->has_result ||
           set_input_error(&sim->error, (FileLocation){},
                           "no result is available until clustersim_run succeeds");
}

int clustersim_load(Clustersim *sim, const char *path)
{
    ConfigNode *config =
        require_argument(sim, path, "path") ? scenario_file_read(path, &sim->error) : nullptr;
    if (config) {
        config_free(sim->config);
        g_free(sim->run_name);
        sim->config = config;
        sim->run_name = scenario_file_get_run_name(path);
    }
    return finish_call(sim, config);
}

int clustersim_set(Clustersim *sim, const char *key, const char *value)
{
    if (!require_argument(sim, key, "key") || !require_argument(sim, value, "value"))
        return finish_call(sim, false);
    g_autofree char *assignment = g_strconcat(key, "=", value, nullptr);
    g_auto(GStrv) keys = nullptr;
    ConfigNode *value_node = nullptr;
    return finish_call(sim, config_parse_assignment(assignment, SET_SOURCE_NAME, &keys, &value_node,
                                                    &sim->error) &&
                                site_set_at_path(sim->config, keys, value_node, &sim->error));
}

void clustersim_allow_modules(Clustersim *sim)
{
    sim->allows_modules = true;
}

static bool load_and_run(Clustersim *sim)
{
    Simulation *simulation = &sim->simulation;
    ConfigNode *config = config_copy(sim->config);
    config_set_trusted(config, sim->allows_modules);
    return simulation_load(simulation, config, &sim->error) &&
           simulation_run(simulation, &sim->error) &&
           analyse_run(&simulation->scenario, &simulation->record, sim->run_name,
                       simulation->policy_name, &sim->results, &sim->error) &&
           simulation_check_promises(simulation, &sim->results, &sim->results.promise_results,
                                     &sim->error);
}

int clustersim_run(Clustersim *sim)
{
    clear_result(sim);
    /* Numbers in generated text must not depend on the caller's locale. */
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", nullptr), caller_locale = uselocale(c_locale);
    sim->has_result = load_and_run(sim);
    uselocale(caller_locale);
    freelocale(c_locale);
    return finish_call(sim, sim->has_result);
}

/* Sets `*value` to the metric `name` of `metrics`, a struct that `table` describes. */
static bool look_up_metric(const MetricTable *table, const void *metrics, const char *name,
                           double *value, Error *error)
{
    g_auto(StringTable) names = {};
    FOR_EACH (metric, *table)
        string_table_intern(&names, metric->name);
    int32_t index = look_up_name(&names, name, "metric", (FileLocation){}, error);
    if (index != NONE)
        *value = metric_get(&table->data[index], metrics);
    return index != NONE;
}

int clustersim_figure(Clustersim *sim, const char *team, const char *name, double *value)
{
    if (!require_argument(sim, value, "value"))
        return finish_call(sim, false);
    *value = NAN;
    if (!require_argument(sim, name, "name") || !require_result(sim))
        return finish_call(sim, false);
    const Summary *summary = &sim->results.summary;
    Error *error = &sim->error;
    if (!team)
        return finish_call(sim,
                           look_up_metric(&RUN_METRICS, &summary->metrics, name, value, error));
    int32_t team_index =
        look_up_name(&sim->simulation.scenario.trace.teams, team, "team", (FileLocation){}, error);
    return finish_call(sim, team_index != NONE &&
                                look_up_metric(&TEAM_METRICS, &summary->teams.data[team_index],
                                               name, value, error));
}

static bool build_json(Clustersim *sim)
{
    const Scenario *scenario = &sim->simulation.scenario;
    json_t *json = results_to_json(scenario, &sim->results);
    json_object_set_new(json, "warnings", warnings_to_json(scenario));
    sim->json = json_dumps(json, JSON_INDENT(2));
    json_decref(json);
    return sim->json || set_out_of_memory_error(&sim->error);
}

int clustersim_json(Clustersim *sim, const char **json)
{
    bool ok = require_argument(sim, json, "json") && require_result(sim) &&
              (sim->json || build_json(sim));
    if (json)
        *json = sim->json;
    return finish_call(sim, ok);
}

int clustersim_write(Clustersim *sim, const char *path)
{
    if (!require_argument(sim, path, "path") || !require_result(sim))
        return finish_call(sim, false);
    const Simulation *simulation = &sim->simulation;
    g_autofree char *yaml = config_to_yaml(simulation->config);
    AccessLimit access_limit = config_get_access_limit(simulation->config);
    return finish_call(sim,
                       result_file_write(path, &simulation->scenario, yaml, &simulation->record,
                                         &sim->results, access_limit, &sim->error));
}
