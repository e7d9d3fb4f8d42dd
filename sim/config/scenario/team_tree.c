#include "sim/config/scenario/team_tree.h"

static bool resolve_parents(ScenarioParser *parser, const TeamBuildState *team_states)
{
    Scenario *scenario = parser->scenario;
    for (int32_t i = 0; i < scenario->teams.count; i++) {
        const ConfigNode *parent_name = config_get(team_states[i].config, "parent");
        if (!parent_name)
            continue;
        int32_t parent = look_up_name(&scenario->trace.teams, parent_name->text, "parent team",
                                      parent_name->location, parser->error);
        if (parent == NONE)
            return false;
        if (team_states[parent].owned_node_count > 0)
            return set_input_error(parser->error, parent_name->location,
                                   "team '%s' has dedicated nodes, so it cannot be a parent; use "
                                   "`pools` instead of `nodes`",
                                   parent_name->text);
        scenario->teams.data[i].parent = parent;
        scenario->teams.data[parent].has_children = true;
    }
    return true;
}

static bool compute_depth(ScenarioParser *parser, int32_t team_index, FileLocation location)
{
    Team *team = &parser->scenario->teams.data[team_index];
    FOR_EACH_TEAM_TO_ROOT (ancestor, parser->scenario, team->parent) {
        if (ancestor == team_index)
            return set_input_error(parser->error, location,
                                   "parent cycle: team '%s' is its own ancestor", team->name);
        if (++team->depth == MAX_TEAM_DEPTH)
            return set_input_error(
                parser->error, location,
                "the ancestors of team '%s' form a cycle or exceed the maximum depth of %d",
                team->name, MAX_TEAM_DEPTH);
    }
    return true;
}

bool team_tree_build(ScenarioParser *parser, TeamBuildState *team_states)
{
    const Scenario *scenario = parser->scenario;
    const Team *teams = scenario->teams.data;
    if (!resolve_parents(parser, team_states))
        return false;
    for (int32_t i = 0; i < scenario->teams.count; i++)
        if (teams[i].parent != NONE &&
            !compute_depth(parser, i, config_get(team_states[i].config, "parent")->location))
            return false;
    for (int32_t i = 0; i < scenario->teams.count; i++)
        FOR_EACH_TEAM_TO_ROOT (ancestor, scenario, teams[i].parent) {
            team_states[ancestor].descendant_has_budget |= teams[i].budget >= 0;
            if (team_states[i].pools.count == 0)
                FOR_EACH (pool, team_states[ancestor].pools)
                    ARRAY_PUSH(team_states[i].pools, *pool);
        }
    return true;
}

/* Adds `factor` times a limit of `source_team` to the base value of the quota or weight of
 * `target_team`. The result is time-varying if the source limit is. */
static void add_limit_term(Scenario *scenario, Team *target_team, LimitKind target_kind,
                           int32_t source_team, LimitKind source_kind, double factor)
{
    const ValueSchedule *source_schedule =
        scenario->teams.data[source_team].limit_schedules[source_kind];
    ValueSchedule **schedule = &target_team->limit_schedules[target_kind];
    if (source_schedule && !*schedule)
        *schedule = value_schedule_new(weekly_schedule_from_constant(
            target_kind == LIMIT_QUOTA ? target_team->quota : target_team->weight));
    double constant_term =
        source_schedule ? 0 : factor * team_get_max_limit(scenario, source_team, source_kind);
    if (source_schedule)
        ARRAY_PUSH((*schedule)->terms, ((ScheduleTerm){source_schedule, factor}));
    else if (*schedule)
        (*schedule)->base.data[0].value += constant_term;
    else if (target_kind == LIMIT_QUOTA)
        target_team->quota = (int32_t)MIN(target_team->quota + constant_term, UNLIMITED);
    else
        target_team->weight += constant_term;
}

static void sum_quotas(Scenario *scenario, const TeamBuildState *team_states)
{
    Team *teams = scenario->teams.data;
    for (int32_t depth = MAX_TEAM_DEPTH - 1; depth > 0; depth--)
        for (int32_t i = 0; i < scenario->teams.count; i++)
            if (teams[i].depth == depth && !team_states[teams[i].parent].has_explicit_quota)
                add_limit_term(scenario, &teams[teams[i].parent], LIMIT_QUOTA, i, LIMIT_QUOTA, 1);
}

/* The source of siblings' weights. The highest value that applies to any sibling is used. */
typedef enum : uint8_t { BASIS_QUOTA, BASIS_BUDGET, BASIS_SHARE } WeightBasis;

static bool derives_budget_from_descendants(const Team *team, const TeamBuildState *team_state)
{
    return team->budget < 0 && team_state->descendant_has_budget;
}

static bool specifies_share(const Team *team, const TeamBuildState *team_state)
{
    return config_get(team_state->config, "share") || team->limit_schedules[LIMIT_WEIGHT];
}

/* Adds the team's budget, or else its quota, to its own weight and to those of the ancestors that
 * derive their budgets from it. A budget is converted to the GPU count that would exhaust it, so
 * that it is comparable with quotas and across periods. */
static void add_budget_to_weights(Scenario *scenario, const TeamBuildState *team_states,
                                  const WeightBasis *weight_bases, int32_t team_index)
{
    Team *teams = scenario->teams.data;
    bool has_budget = teams[team_index].budget >= 0;
    double factor = has_budget ? 1 / period_get_mean_hours(teams[team_index].budget_period) : 1;
    int32_t ancestor = team_index;
    do {
        if (weight_bases[teams[ancestor].parent + 1] == BASIS_BUDGET)
            add_limit_term(scenario, &teams[ancestor], LIMIT_WEIGHT, team_index,
                           has_budget ? LIMIT_BUDGET : LIMIT_QUOTA, factor);
        ancestor = teams[ancestor].parent;
    } while (ancestor != NONE &&
             derives_budget_from_descendants(&teams[ancestor], &team_states[ancestor]));
}

static bool derive_weights(Scenario *scenario, const TeamBuildState *team_states)
{
    Team *teams = scenario->teams.data;
    /* Indexed by parent + 1, so that the top-level teams are at index 0. */
    g_autofree WeightBasis *weight_bases = TRY_NEW(WeightBasis, scenario->teams.count + 1);
    if (!weight_bases)
        return false;
    for (int32_t i = 0; i < scenario->teams.count; i++) {
        WeightBasis basis = specifies_share(&teams[i], &team_states[i]) ? BASIS_SHARE
                            : teams[i].budget >= 0 || team_states[i].descendant_has_budget
                                ? BASIS_BUDGET
                                : BASIS_QUOTA;
        weight_bases[teams[i].parent + 1] = MAX(weight_bases[teams[i].parent + 1], basis);
    }
    for (int32_t i = 0; i < scenario->teams.count; i++)
        if (weight_bases[teams[i].parent + 1] != BASIS_SHARE)
            teams[i].weight = 0;
    g_auto(StringTable) teams_without_budget = {};
    for (int32_t i = 0; i < scenario->teams.count; i++) {
        WeightBasis basis = weight_bases[teams[i].parent + 1];
        if (basis == BASIS_QUOTA)
            add_limit_term(scenario, &teams[i], LIMIT_WEIGHT, i, LIMIT_QUOTA, 1);
        if (!derives_budget_from_descendants(&teams[i], &team_states[i]))
            add_budget_to_weights(scenario, team_states, weight_bases, i);
        if (basis == BASIS_BUDGET && teams[i].budget < 0 && !team_states[i].descendant_has_budget)
            string_table_intern(&teams_without_budget, teams[i].name);
    }
    g_autofree char *name_list = format_name_list(&teams_without_budget, 0);
    if (teams_without_budget.strings.count > 0)
        scenario_add_assumption(
            scenario, "weights",
            "Weights are derived from budgets; teams without a budget use their quota: %s.",
            name_list);
    return true;
}

bool team_tree_derive_limits(ScenarioParser *parser, const TeamBuildState *team_states)
{
    sum_quotas(parser->scenario, team_states);
    return derive_weights(parser->scenario, team_states) || set_out_of_memory_error(parser->error);
}
