#include "sim/config/scenario/teams.h"

#include "sim/config/scenario/default_quotas.h"
#include "sim/config/scenario/limit_changes.h"
#include "sim/config/scenario/limit_validation.h"
#include "sim/config/scenario/limit_values.h"
#include "sim/config/scenario/name_merge.h"
#include "sim/config/scenario/team_tree.h"
#include "sim/config/scenario/zones.h"

typedef struct {
    ConfigNode *quota, *floor, *ceiling, *lend, *budget, *pools, *user_ceiling, *users;
    const char *parent;
    double share;
    int32_t nodes;
} RawTeamConfig;

static const Setting USER_SETTINGS[] = {
    {FIELD_SETTING(RawTeamConfig, ceiling, SETTING_TREE),
     .help = "maximum GPUs for the user; overrides the team's user_ceiling"},
    {FIELD_SETTING(RawTeamConfig, share, SETTING_NUMBER), "1", .max = MAX_SHARE,
     .help = "fair-share weight within the team"},
    {},
};

const Setting TEAM_SETTINGS[] = {
    {FIELD_SETTING(RawTeamConfig, quota, SETTING_TREE), .help = "nominal GPUs of the team"},
    {FIELD_SETTING(RawTeamConfig, floor, SETTING_TREE),
     .help = "guaranteed minimum GPUs for the team"},
    {FIELD_SETTING(RawTeamConfig, ceiling, SETTING_TREE),
     .help = "maximum GPUs for the team; no job starts that would exceed it"},
    {FIELD_SETTING(RawTeamConfig, lend, SETTING_TREE),
     .help = "maximum quota that other teams may borrow"},
    {FIELD_SETTING(RawTeamConfig, share, SETTING_NUMBER), .max = MAX_SHARE,
     .help = "weight for fair-share and entitlement"},
    {FIELD_SETTING(RawTeamConfig, budget, SETTING_TREE), .help = "GPU-hour budget per period",
     .keys = BUDGET_SETTINGS},
    {FIELD_SETTING(RawTeamConfig, parent, SETTING_TEXT),
     .help = "parent team, whose limits include this team's usage"},
    {FIELD_SETTING(RawTeamConfig, pools, SETTING_TREE), .help = "pools that the team may use"},
    {FIELD_SETTING(RawTeamConfig, nodes, SETTING_INTEGER), .min = 1, .max = MAX_NODES,
     .help = "number of dedicated nodes; the team uses no other nodes"},
    {FIELD_SETTING(RawTeamConfig, user_ceiling, SETTING_TREE), .help = "maximum GPUs per user"},
    {FIELD_SETTING(RawTeamConfig, users, SETTING_TREE),
     .help = "ceiling and share of individual users, by name", .keys = USER_SETTINGS,
     .nesting = NESTED_BY_NAME},
    {},
};

static bool read_pools(ScenarioParser *parser, ConfigNode *value, IndexArray *pools)
{
    bool is_list = value->kind == CONFIG_LIST && value->items.count > 0;
    for (int32_t i = 0; i < (is_list ? value->items.count : 1); i++) {
        const ConfigNode *pool_name = is_list ? value->items.data[i] : value;
        if (!pool_name->text)
            return set_input_error(parser->error, pool_name->location,
                                   "pools must be a pool name or a list of names");
        int32_t pool = look_up_name(&parser->pool_names, pool_name->text, "pool",
                                    pool_name->location, parser->error);
        if (pool == NONE)
            return false;
        ARRAY_PUSH(*pools, pool);
    }
    return true;
}

static bool read_user(ScenarioParser *parser, ConfigNode *config, Team *team)
{
    RawTeamConfig raw_config = {};
    UserLimits limits = {.user = name_matcher_find(&parser->user_matcher, config->key),
                         .ceiling = team->user_ceiling};
    if (!settings_bind(config, USER_SETTINGS, &raw_config, "a user", parser->error) ||
        !parse_gpu_count(parser, raw_config.ceiling, &limits.ceiling))
        return false;
    limits.weight = raw_config.share;
    if (limits.user != NONE)
        return ARRAY_TRY_PUSH(team->users, limits) || set_out_of_memory_error(parser->error);
    scenario_add_warning(parser->scenario, "user-without-jobs", config->location,
                         "user '%s' has no jobs", config->key);
    return true;
}

static bool read_users(ScenarioParser *parser, const ConfigNode *users, Team *team)
{
    if (users->kind != CONFIG_MAP)
        return set_input_error(parser->error, users->location,
                               "users must be a map, such as {ada: {ceiling: 8}}");
    FOR_EACH (user, users->items)
        if (!read_user(parser, *user, team))
            return false;
    return true;
}

static bool read_team(ScenarioParser *parser, ConfigNode *config, Team *team,
                      TeamBuildState *team_state)
{
    RawTeamConfig raw_config = {.share = team->weight};
    if (!settings_bind(config, TEAM_SETTINGS, &raw_config, "a team", parser->error))
        return false;
    team->weight = raw_config.share;
    *team_state = (TeamBuildState){.config = config,
                                   .location = config->location,
                                   .owned_node_count = raw_config.nodes,
                                   .has_explicit_quota = raw_config.quota || raw_config.nodes};
    return parse_limit(parser, raw_config.quota, LIMIT_QUOTA, &team->quota,
                       team->limit_schedules) &&
           parse_limit(parser, raw_config.floor, LIMIT_FLOOR, &team->floor,
                       team->limit_schedules) &&
           parse_limit(parser, raw_config.ceiling, LIMIT_CEILING, &team->ceiling,
                       team->limit_schedules) &&
           parse_limit(parser, raw_config.lend, LIMIT_LEND, &team->lend, team->limit_schedules) &&
           parse_gpu_count(parser, raw_config.user_ceiling, &team->user_ceiling) &&
           (!raw_config.budget || parse_budget(raw_config.budget, team, parser->error)) &&
           (!raw_config.users || read_users(parser, raw_config.users, team)) &&
           (!raw_config.pools || read_pools(parser, raw_config.pools, &team_state->pools));
}

/* `set` events and derived limits may have changed the values at time 0. */
static void update_initial_limits(Scenario *scenario)
{
    for (int32_t i = 0; i < scenario->teams.count; i++) {
        Team *team = &scenario->teams.data[i];
        team->quota = (int32_t)MIN(team_get_limit(scenario, i, LIMIT_QUOTA, 0, nullptr), UNLIMITED);
        team->floor = (int32_t)team_get_limit(scenario, i, LIMIT_FLOOR, 0, nullptr);
        team->ceiling = (int32_t)team_get_limit(scenario, i, LIMIT_CEILING, 0, nullptr);
        team->lend = (int32_t)team_get_limit(scenario, i, LIMIT_LEND, 0, nullptr);
        team->weight = team_get_limit(scenario, i, LIMIT_WEIGHT, 0, nullptr);
        if (team->budget >= 0)
            team->budget = team_get_limit(scenario, i, LIMIT_BUDGET, 0, nullptr);
    }
    for (int32_t i = 0; i < scenario->classes.count; i++) {
        JobClass *job_class = &scenario->classes.data[i];
        job_class->floor = (int32_t)class_get_limit(scenario, i, LIMIT_FLOOR, 0, nullptr);
        job_class->ceiling = (int32_t)class_get_limit(scenario, i, LIMIT_CEILING, 0, nullptr);
    }
}

static bool build_teams(ScenarioParser *parser, const ConfigNode *config,
                        TeamBuildState *team_states)
{
    Scenario *scenario = parser->scenario;
    FOR_EACH (name, scenario->trace.teams.strings) {
        Team team = DEFAULT_TEAM;
        team.name = g_strdup(*name);
        ARRAY_PUSH(scenario->teams, team);
    }
    for (int32_t i = 0; i < config->items.count; i++)
        if (!read_team(parser, config->items.data[i], &scenario->teams.data[i], &team_states[i]))
            return false;
    if (!team_tree_build(parser, team_states) || !zones_build(parser, team_states) ||
        !assign_default_quotas(parser, team_states, config->location))
        return false;
    FOR_EACH (change, parser->limit_changes)
        if (!apply_limit_change(parser, change))
            return false;
    if (!team_tree_derive_limits(parser, team_states))
        return false;
    update_initial_limits(scenario);
    return validate_limits(parser, team_states);
}

/* Adds the teams that appear only as a `true_team`, and sets Service.team. This must follow
 * merge_job_names(), which changes the team indices. */
static void resolve_team_references(Scenario *scenario)
{
    Trace *trace = &scenario->trace;
    g_auto(NameMatcher) team_matcher = {.names = &trace->teams};
    FOR_EACH (attributes, trace->attributes)
        if (attributes->true_team != NONE) {
            const char *name = trace->labels.strings.data[attributes->true_team];
            int32_t team = name_matcher_find(&team_matcher, name);
            if (team == NONE)
                string_table_intern(&trace->teams, name);
            else
                attributes->true_team =
                    string_table_intern(&trace->labels, trace->teams.strings.data[team]);
        }
    if (scenario->services.count > 0)
        FOR_EACH (job, trace->jobs)
            if (trace_is_replica(trace, job))
                scenario->services.data[trace_get_attributes(trace, job)->service].team = job->team;
}

bool scenario_parse_teams(ScenarioParser *parser, ConfigNode *config)
{
    Scenario *scenario = parser->scenario;
    if (config->kind != CONFIG_MAP)
        return set_input_error(parser->error, config->location,
                               "teams must be a map, such as {prod: {quota: 64}}");
    if (!merge_job_names(scenario, config, &scenario->trace.teams, offsetof(Job, team), "team",
                         parser->error))
        return false;
    resolve_team_references(scenario);
    int32_t team_count = scenario->trace.teams.strings.count;
    g_autofree TeamBuildState *team_states = TRY_NEW(TeamBuildState, team_count);
    if (!team_states || !ARRAY_TRY_RESERVE(scenario->teams, team_count))
        return set_out_of_memory_error(parser->error);
    bool ok = build_teams(parser, config, team_states);
    for (int32_t i = 0; i < team_count; i++)
        ARRAY_FREE(team_states[i].pools);
    return ok;
}
