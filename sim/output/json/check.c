#include "sim/output/json/check.h"

#include "sim/output/json/json.h"
#include "sim/simulation/diagnostics.h"

/* Converts the nested maps of a policy's description. A scalar that parses as an integer
 * becomes a JSON number. */
static json_t *description_to_json(const ConfigNode *node)
{
    if (node->kind == CONFIG_MAP) {
        json_t *object = json_object();
        FOR_EACH (item, node->items)
            set_json_member(object, (*item)->key, description_to_json(*item));
        return object;
    }
    gint64 value;
    if (node->text &&
        g_ascii_string_to_signed(node->text, 10, INT64_MIN, INT64_MAX, &value, nullptr))
        return json_integer(value);
    return text_to_json(node->text);
}

static json_t *limit_to_json(int32_t gpus)
{
    return gpus < UNLIMITED ? json_integer(gpus) : json_null();
}

static json_t *team_to_json(const Simulation *simulation, int32_t team_index,
                            const EffectiveLimits *limits)
{
    const Team *team = &simulation->scenario.teams.data[team_index];
    json_t *object = BUILD_JSON_OBJECT({
        {"floor", json_integer(limits->floor)},
        {"quota", json_integer(limits->quota)},
        {"ceiling", limit_to_json(limits->ceiling)},
        {"at_most", json_integer(limits->max_gpus)},
        {"varies", json_boolean(limits->is_time_dependent)},
        {"lend", limit_to_json(team->lend)},
        {"share", number_to_json(limits->share)},
        {"budget_gpu_hours", team->budget < 0 ? json_null() : number_to_json(team->budget)},
        {"parent", team_name_to_json(&simulation->scenario, team->parent)},
    });
    g_autoptr(ConfigNode) description = simulation_describe_team(simulation, team_index);
    if (description)
        json_object_update_new(object, description_to_json(description));
    return object;
}

json_t *check_to_json(const Simulation *simulation, const EffectiveLimits *team_limits)
{
    const Scenario *scenario = &simulation->scenario;
    json_t *teams = json_object(), *ignored_messages = json_array();
    for (int32_t team = 0; team < scenario->teams.count; team++)
        set_json_member(teams, scenario->teams.data[team].name,
                        team_to_json(simulation, team, &team_limits[team]));
    FOR_EACH (warning, scenario->warnings)
        if (g_str_has_prefix(warning->code, "ignored-"))
            json_array_append_new(ignored_messages, text_to_json(warning->message));
    g_autoptr(ConfigNode) description = simulation_describe_policy(simulation);
    return BUILD_JSON_OBJECT({
        {"policy", text_to_json(simulation->policy_name)},
        {"nodes", json_integer(scenario->cluster.nodes.count)},
        {"gpus", json_integer(scenario->cluster.gpus)},
        {"jobs", json_integer(scenario->trace.jobs.count)},
        {"teams", teams},
        {"read", description ? description_to_json(description) : json_object()},
        {"warnings", warnings_to_json(scenario)},
        {"ignored", ignored_messages},
        {"assumptions", assumptions_to_json(&scenario->assumptions)},
    });
}
