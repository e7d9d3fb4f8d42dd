#include "sim/cli/comparison_inputs.h"

#include "sim/cli/scenario_options.h"
#include "sim/output/hdf5/result_file.h"
#include "sim/simulation/policy_help.h"
#include "sim/simulation/simulation.h"
#include "sim/simulation/site.h"

#include <sys/stat.h>

constexpr int DEFAULT_PRESET_COUNT = 4;

/* Returns the stem of `path`, or `path` itself if another of `paths` has the same stem. */
static char *get_unambiguous_name(const CommandOptions *options, const char *path, char **paths)
{
    g_autofree char *stem = get_run_name(options, path);
    for (; path && *paths; paths++) {
        g_autofree char *other_stem = get_run_name(options, *paths);
        if (g_str_equal(stem, other_stem) && !g_str_equal(path, *paths))
            return g_strdup(path);
    }
    return g_steal_pointer(&stem);
}

static bool is_name_used(const ComparisonInputs *inputs, const char *name)
{
    FOR_EACH (input, *inputs)
        if (g_str_equal(input->name, name))
            return true;
    return false;
}

static void add_input(ComparisonInputs *inputs, const char *path, ConfigNode *scenario_config,
                      const char *name)
{
    char *unique_name = g_strdup(name);
    for (int suffix = 2; is_name_used(inputs, unique_name); suffix++) {
        g_free(unique_name);
        unique_name = g_strdup_printf("%s#%d", name, suffix);
    }
    ARRAY_PUSH(*inputs, ((ComparisonInput){path, scenario_config, unique_name}));
}

/* If `policy` is nullptr, the scenario's policy is unchanged. */
static bool add_input_with_policy(const CommandOptions *options, ComparisonInputs *inputs,
                                  const char *path, const ConfigNode *scenario_config,
                                  const char *policy, const char *name, Error *error)
{
    ConfigNode *config = apply_policy_options(options, scenario_config, policy, error);
    if (config)
        add_input(inputs, path, config, name);
    return config != nullptr;
}

/* Adds the scenario under its own policy, if it has one, and under the default presets. A policy
 * that is defined inline is named after the scenario. */
static bool add_inputs_with_default_policies(const CommandOptions *options,
                                             ComparisonInputs *inputs, const char *path,
                                             const ConfigNode *scenario_config, Error *error)
{
    const ConfigNode *scenario_policy = config_get(scenario_config, "policy");
    const char *policy_text =
        scenario_policy && scenario_policy->kind == CONFIG_SCALAR ? scenario_policy->text : nullptr;
    g_autofree char *policy_name = get_run_name(options, policy_text ? policy_text : path);
    if (scenario_policy &&
        !add_input_with_policy(options, inputs, path, scenario_config, nullptr, policy_name, error))
        return false;
    for (int i = 0; i < DEFAULT_PRESET_COUNT; i++) {
        const char *preset = simulation_list_presets()[i];
        if (g_strcmp0(preset, policy_text) != 0 &&
            !add_input_with_policy(options, inputs, path, scenario_config, preset, preset, error))
            return false;
    }
    return true;
}

static bool add_inputs_with_each_policy(const CommandOptions *options, ComparisonInputs *inputs,
                                        const char *path, const ConfigNode *scenario_config,
                                        int scenario_count, Error *error)
{
    g_autofree char *name = get_unambiguous_name(options, path, options->operands);
    bool is_only_operand = g_strv_length(options->operands) == (path ? 1 : 0);
    if (!options->policies[0])
        return is_only_operand
                   ? add_inputs_with_default_policies(options, inputs, path, scenario_config, error)
                   : add_input_with_policy(options, inputs, path, scenario_config, nullptr, name,
                                           error);

    for (char **policy = options->policies; *policy; policy++) {
        g_autofree char *policy_name = get_unambiguous_name(options, *policy, options->policies);
        g_autofree char *qualified_name = g_strconcat(name, ":", policy_name, nullptr);
        if (!add_input_with_policy(options, inputs, path, scenario_config, *policy,
                                   scenario_count > 1 ? qualified_name : policy_name, error))
            return false;
    }
    return true;
}

static bool add_scenario_inputs(const CommandOptions *options, ComparisonInputs *inputs,
                                const char *path, int scenario_count, Error *error)
{
    g_autoptr(ConfigNode) scenario_config = build_scenario_config(options, path, error);
    /* If one policy defines the cluster or the teams, the definition applies to the other policies
     * too. */
    for (char **policy = options->policies; scenario_config && *policy; policy++) {
        g_autoptr(ConfigNode) policy_node =
            config_new_scalar(*policy, (FileLocation){"--policy", 0});
        site_set_default(scenario_config, policy_node);
    }
    return scenario_config && add_inputs_with_each_policy(options, inputs, path, scenario_config,
                                                          scenario_count, error);
}

/* Each run reopens the trace. A pipe would be empty, or would block, on the second read. */
static bool reject_pipe_traces(const CommandOptions *options, const ComparisonInputs *inputs,
                               Error *error)
{
    int simulation_count = 0;
    FOR_EACH (input, *inputs)
        simulation_count += input->scenario_config != nullptr;
    struct stat file_status;
    for (char **path = options->trace_paths; simulation_count > 1 && *path; path++)
        if (stat(*path, &file_status) == 0 && S_ISFIFO(file_status.st_mode))
            return set_input_error(
                error, (FileLocation){*path, 0},
                "is a pipe, but each run rereads the trace; save it to a regular file");
    return true;
}

bool comparison_inputs_build(const CommandOptions *options, ComparisonInputs *inputs, Error *error)
{
    int scenario_count = 0;
    for (char **path = options->operands; *path; path++)
        scenario_count += !is_result_file(*path);

    for (char **path = options->operands; *path; path++) {
        if (is_result_file(*path)) {
            g_autofree char *name = get_unambiguous_name(options, *path, options->operands);
            add_input(inputs, *path, nullptr, name);
        } else if (!add_scenario_inputs(options, inputs, *path, scenario_count, error)) {
            return false;
        }
    }

    /* Options do not apply to result files. With no scenario operand, options define the scenario.
     */
    bool requests_simulation = !options->operands[0] || options->trace_paths[0] ||
                               options->policies[0] || options->assignments[0] ||
                               options->node_count_text || options->seed_text;
    if (scenario_count == 0 && requests_simulation &&
        !add_scenario_inputs(options, inputs, nullptr, 1, error))
        return false;
    return reject_pipe_traces(options, inputs, error);
}

void comparison_inputs_clear(ComparisonInputs *inputs)
{
    FOR_EACH (input, *inputs) {
        config_free(input->scenario_config);
        g_free(input->name);
    }
    ARRAY_FREE(*inputs);
}
