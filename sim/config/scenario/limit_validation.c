#include "sim/config/scenario/limit_validation.h"

#include "sim/util/units.h"

/* Upper bounds on the number of timestamps checked, and on its product with the number of teams,
 * classes, `set` events and added nodes. */
constexpr int MAX_CHECKED_TIMES = 2000;
constexpr int MAX_EVALUATIONS = 5000000;

/* Sums over the descendants of one team, or over all teams. */
typedef struct {
    double quota_gpus, floor_gpus;
    double owned_gpus;
} SubtreeTotals;

typedef struct {
    Scenario *scenario;
    const ScenarioParser *parser;
    const TeamBuildState *team_states;
    Millis time;                      /* the timestamp being checked */
    Millis next_change_time;          /* the earliest later time at which a limit may change */
    SubtreeTotals *descendant_totals; /* indexed by team + 1; index 0 covers all teams */
    StringTable reported_warnings;
} LimitValidator;

/* A team, a class or a whole section. */
typedef struct {
    const char *noun, *name;
    const ConfigNode *config; /* nullptr if the name appears only in the trace */
} LimitOwner;

static FileLocation get_limit_location(const LimitValidator *validator, LimitOwner owner,
                                       const char *key)
{
    const ConfigNode *value = config_get(owner.config, key);
    return value          ? value->location
           : owner.config ? owner.config->location
                          : validator->parser->root->location;
}

/* Adds at most one warning for each `code` and `owner`, located at the owner's `key`. */
G_GNUC_PRINTF(5, 6)
static void warn_once(LimitValidator *validator, const char *code, LimitOwner owner,
                      const char *key, const char *format, ...)
{
    g_autofree char *warning_id = g_strjoin(" ", code, owner.noun, owner.name, nullptr);
    if (string_table_find(&validator->reported_warnings, warning_id) != NONE)
        return;
    string_table_intern(&validator->reported_warnings, warning_id);
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    // NOLINTNEXTLINE(clang-analyzer-security.VAList): the analyzer misses C23's va_start
    va_end(arguments);
    g_autofree char *time_suffix =
        g_strdup_printf(" (first at %s)", format_duration(to_seconds(validator->time)).text);
    scenario_add_warning(validator->scenario, code, get_limit_location(validator, owner, key),
                         "%s%s", message, validator->time > 0 ? time_suffix : "");
}

/* A floor above the ceiling is an error if both are constant, and otherwise a warning. */
static bool check_floor(LimitValidator *validator, LimitOwner owner,
                        ValueSchedule *const *schedules, double floor, double ceiling)
{
    if (floor <= ceiling)
        return true;
    g_autofree char *message =
        g_strdup_printf("%s '%s' has a floor of %.0f GPUs, above its ceiling of %.0f", owner.noun,
                        owner.name, floor, ceiling);
    if (!schedules[LIMIT_FLOOR] && !schedules[LIMIT_CEILING])
        return set_input_error(validator->parser->error,
                               get_limit_location(validator, owner, "floor"), "%s", message);
    warn_once(validator, "floor-above-ceiling", owner, "floor", "%s", message);
    return true;
}

static void check_quota(LimitValidator *validator, LimitOwner owner, const double *limits)
{
    double quota = limits[LIMIT_QUOTA];
    if (quota > limits[LIMIT_CEILING])
        warn_once(validator, "quota-above-ceiling", owner, "quota",
                  "team '%s' has a quota of %.0f GPUs, above its ceiling of %.0f", owner.name,
                  quota, limits[LIMIT_CEILING]);
    if (limits[LIMIT_FLOOR] > quota)
        warn_once(validator, "floor-above-quota", owner, "floor",
                  "team '%s' has a floor of %.0f GPUs, above its quota of %.0f; if quotas are "
                  "enforced, only the quota is guaranteed",
                  owner.name, limits[LIMIT_FLOOR], quota);
    if (limits[LIMIT_LEND] != UNLIMITED && limits[LIMIT_LEND] > quota)
        warn_once(validator, "lend-above-quota", owner, "lend",
                  "team '%s' may lend %.0f GPUs, but its quota is only %.0f", owner.name,
                  limits[LIMIT_LEND], quota);
}

/* The team's children must already have been checked, so that their totals are complete. */
static bool check_team(LimitValidator *validator, int32_t team_index)
{
    const Team *team = &validator->scenario->teams.data[team_index];
    const TeamBuildState *team_state = &validator->team_states[team_index];
    LimitOwner owner = {"team", team->name, team_state->config};
    double limits[LIMIT_WEIGHT]; /* the kinds before LIMIT_WEIGHT are those measured in GPUs */
    for (LimitKind kind = 0; kind < LIMIT_WEIGHT; kind++)
        limits[kind] = team_get_limit(validator->scenario, team_index, kind, validator->time,
                                      &validator->next_change_time);

    SubtreeTotals descendant_totals = validator->descendant_totals[team_index + 1];
    bool specifies_quota = config_get(team_state->config, "quota");
    if (specifies_quota)
        check_quota(validator, owner, limits);
    if (specifies_quota &&
        descendant_totals.quota_gpus + descendant_totals.owned_gpus > limits[LIMIT_QUOTA])
        warn_once(validator, "quotas-beyond-parent", owner, "quota",
                  "the child quotas of team '%s' total %.0f GPUs, above its quota of %.0f",
                  team->name, descendant_totals.quota_gpus + descendant_totals.owned_gpus,
                  limits[LIMIT_QUOTA]);
    if (descendant_totals.floor_gpus > limits[LIMIT_CEILING])
        warn_once(validator, "floors-beyond-parent", owner, "ceiling",
                  "the child floors of team '%s' total %.0f GPUs, above its ceiling of %.0f",
                  team->name, descendant_totals.floor_gpus, limits[LIMIT_CEILING]);

    SubtreeTotals *parent_totals = &validator->descendant_totals[team->parent + 1];
    parent_totals->owned_gpus +=
        team_state->owned_node_count > 0 ? team_state->initial_gpus : descendant_totals.owned_gpus;
    if (team_state->owned_node_count == 0) {
        parent_totals->quota_gpus += specifies_quota
                                         ? limits[LIMIT_QUOTA] - descendant_totals.owned_gpus
                                         : descendant_totals.quota_gpus;
        parent_totals->floor_gpus += MAX(limits[LIMIT_FLOOR], descendant_totals.floor_gpus);
    }
    return check_floor(validator, owner, team->limit_schedules, limits[LIMIT_FLOOR],
                       limits[LIMIT_CEILING]);
}

static void check_limit_total(LimitValidator *validator, const char *code, const char *noun,
                              const char *limit_name, double total_gpus, double available_gpus)
{
    LimitOwner section = {noun, "", config_get(validator->parser->root, noun)};
    if (total_gpus > available_gpus)
        warn_once(validator, code, section, "", "the %s total %s GPUs, but the %s share only %s",
                  limit_name, format_count((int64_t)total_gpus).text, noun,
                  format_count((int64_t)available_gpus).text);
}

static double count_joined_gpus(const LimitValidator *validator)
{
    const Cluster *cluster = &validator->scenario->cluster;
    double gpus = validator->parser->initial_gpus;
    for (int32_t node = validator->parser->initial_node_count; node < cluster->nodes.count; node++)
        if (cluster->nodes.data[node].join_time <= validator->time)
            gpus += cluster_get_node_size(cluster, node).gpus;
    return gpus;
}

static bool check_teams(LimitValidator *validator, double gpus)
{
    const Scenario *scenario = validator->scenario;
    memset(validator->descendant_totals, 0,
           (scenario->teams.count + 1) * sizeof *validator->descendant_totals);
    for (int32_t depth = MAX_TEAM_DEPTH - 1; depth >= 0; depth--)
        for (int32_t i = 0; i < scenario->teams.count; i++)
            if (scenario->teams.data[i].depth == depth && !check_team(validator, i))
                return false;
    SubtreeTotals totals = validator->descendant_totals[0];
    gpus -= totals.owned_gpus;
    check_limit_total(validator, "floors-beyond-cluster", "teams", "floors", totals.floor_gpus,
                      gpus);
    check_limit_total(validator, "quotas-beyond-cluster", "teams", "quotas", totals.quota_gpus,
                      gpus);
    return true;
}

static bool check_classes(LimitValidator *validator, double gpus)
{
    const Scenario *scenario = validator->scenario;
    const ConfigNode *classes = config_get(validator->parser->root, "classes");
    double floor_gpus = 0;
    for (int32_t i = 0; i < scenario->classes.count; i++) {
        const JobClass *job_class = &scenario->classes.data[i];
        LimitOwner owner = {"class", job_class->name,
                            i < classes->items.count ? classes->items.data[i] : nullptr};
        double floor = class_get_limit(scenario, i, LIMIT_FLOOR, validator->time,
                                       &validator->next_change_time);
        floor_gpus += floor;
        if (!check_floor(validator, owner, job_class->limit_schedules, floor,
                         class_get_limit(scenario, i, LIMIT_CEILING, validator->time,
                                         &validator->next_change_time)))
            return false;
    }
    check_limit_total(validator, "floors-beyond-cluster", "classes", "floors", floor_gpus, gpus);
    return true;
}

bool validate_limits(ScenarioParser *parser, const TeamBuildState *team_states)
{
    Scenario *scenario = parser->scenario;
    g_autofree SubtreeTotals *descendant_totals = TRY_NEW(SubtreeTotals, scenario->teams.count + 1);
    if (!descendant_totals)
        return set_out_of_memory_error(parser->error);
    LimitValidator validator = {.scenario = scenario,
                                .parser = parser,
                                .team_states = team_states,
                                .descendant_totals = descendant_totals};
    int64_t evaluations_per_time = (int64_t)scenario->teams.count + scenario->classes.count +
                                   parser->limit_changes.count + scenario->cluster.nodes.count -
                                   parser->initial_node_count;
    /* Windows repeat weekly, so one additional week covers every window. */
    Millis end_time = MIN(parser->limit_changes_end_time + WEEK, scenario->until);
    bool ok = true;
    for (int64_t remaining_checks =
             CLAMP(MAX_EVALUATIONS / evaluations_per_time, 1, MAX_CHECKED_TIMES);
         ok && remaining_checks > 0 && validator.time < end_time;
         remaining_checks--, validator.time = validator.next_change_time) {
        validator.next_change_time = NEVER;
        double gpus = count_joined_gpus(&validator);
        ok = check_teams(&validator, gpus) && check_classes(&validator, gpus);
    }
    string_table_clear(&validator.reported_warnings);
    return ok;
}
