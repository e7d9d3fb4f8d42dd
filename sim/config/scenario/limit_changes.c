#include "sim/config/scenario/limit_changes.h"

#include "sim/config/scenario/limit_values.h"
#include "sim/config/window.h"

/* The limit that a dotted key refers to. */
typedef struct {
    bool is_team; /* false: a class */
    int32_t owner_index;
    LimitKind kind;
} LimitRef;

static bool parse_limit_kind(char **keys, LimitRef *limit)
{
    static const bool IS_CLASS_LIMIT[LIMIT_KIND_COUNT] = {
        [LIMIT_FLOOR] = true, [LIMIT_CEILING] = true, [LIMIT_WINDOW] = true};
    guint key_count = g_strv_length(keys);
    limit->is_team = g_str_equal(keys[0], "teams");
    if (key_count < 3 || !(limit->is_team || g_str_equal(keys[0], "classes")))
        return false;
    for (limit->kind = 0; limit->kind < LIMIT_KIND_COUNT; limit->kind++)
        if (g_str_equal(keys[2], LIMIT_NAMES[limit->kind]))
            return (limit->is_team ? limit->kind != LIMIT_WINDOW : IS_CLASS_LIMIT[limit->kind]) &&
                   (key_count == 3 || (key_count == 4 && limit->kind == LIMIT_BUDGET &&
                                       g_str_equal(keys[3], "gpu_hours")));
    return false;
}

static bool parse_limit_ref(ScenarioParser *parser, const ConfigNode *change, LimitRef *limit)
{
    g_autofree char *assignment = g_strconcat(change->key, "=0", nullptr);
    g_auto(GStrv) keys = nullptr;
    g_autoptr(ConfigNode) unused_value = nullptr;
    Error ignored_error;
    if (!config_parse_assignment(assignment, "set", &keys, &unused_value, &ignored_error) ||
        !parse_limit_kind(keys, limit))
        return set_input_error(
            parser->error, change->location,
            "'%s' cannot change during a run; set accepts teams.NAME.quota, floor, ceiling, lend, "
            "share or budget.gpu_hours, and classes.NAME.floor, ceiling or window",
            change->key);
    const Trace *trace = &parser->scenario->trace;
    limit->owner_index =
        look_up_name(limit->is_team ? &trace->teams : &trace->classes, keys[1],
                     limit->is_team ? "team" : "class", change->location, parser->error);
    return limit->owner_index != NONE;
}

static bool read_number(ScenarioParser *parser, ConfigNode *value, double max_value, double *number)
{
    Setting setting = {.key = value->key, .type = SETTING_NUMBER, .max = max_value};
    return setting_bind(value, &setting, number, parser->error);
}

static bool read_new_budget(ScenarioParser *parser, ConfigNode *value, const Team *team,
                            double *gpu_hours)
{
    if (team->budget < 0)
        return set_input_error(parser->error, value->location,
                               "team '%s' has no budget to change; specify one under `teams`",
                               team->name);
    if (value->kind != CONFIG_MAP)
        return read_number(parser, value, MAX_BUDGET, gpu_hours);
    Team changed_team = *team;
    g_autoptr(ConfigNode) value_copy = config_copy(value);
    if (!parse_budget(value_copy, &changed_team, parser->error))
        return false;
    *gpu_hours = changed_team.budget;
    return (period_get_mean_hours(changed_team.budget_period) ==
                period_get_mean_hours(team->budget_period) &&
            (!config_get(value, "hard") || changed_team.budget_is_hard == team->budget_is_hard)) ||
           set_input_error(parser->error, value->location,
                           "only a budget's gpu_hours can change during a run, not per or hard");
}

static bool read_values(ScenarioParser *parser, ConfigNode *value, LimitRef limit,
                        WeeklySchedule *values)
{
    if (limit.kind == LIMIT_WINDOW)
        return window_read_weekly(value, values, parser->error);
    if (limit.kind != LIMIT_WEIGHT && limit.kind != LIMIT_BUDGET)
        return parse_weekly_limit(parser, value, limit.kind, values);
    double number = 0;
    if (limit.kind == LIMIT_WEIGHT
            ? !read_number(parser, value, MAX_SHARE, &number)
            : !read_new_budget(parser, value, &parser->scenario->teams.data[limit.owner_index],
                               &number))
        return false;
    *values = weekly_schedule_from_constant(number);
    return true;
}

static ValueSchedule *ensure_limit_schedule(Scenario *scenario, LimitRef limit)
{
    ValueSchedule **schedule =
        limit.is_team ? &scenario->teams.data[limit.owner_index].limit_schedules[limit.kind]
                      : &scenario->classes.data[limit.owner_index].limit_schedules[limit.kind];
    if (*schedule)
        return *schedule;
    double base_value = limit.kind == LIMIT_WINDOW
                            ? 1
                            : (limit.is_team ? team_get_max_limit : class_get_max_limit)(
                                  scenario, limit.owner_index, limit.kind);
    return *schedule = value_schedule_new(weekly_schedule_from_constant(base_value));
}

bool apply_limit_change(ScenarioParser *parser, const ScenarioEvent *event)
{
    const ConfigNode *changes = event->action;
    if (changes->kind != CONFIG_MAP || changes->items.count == 0)
        return set_input_error(parser->error, changes->location,
                               "set must be a map, such as {teams.prod.quota: 32}");
    if (event->repeat_period && event->duration != NEVER && event->duration >= event->repeat_period)
        return set_input_error(parser->error, event->config->location,
                               "'every' requires a shorter 'for'; otherwise the change never ends");
    if (event->start_time >= parser->scenario->until)
        scenario_add_warning(parser->scenario, "set-beyond-until", event->config->location,
                             "this set event has no effect, because it is at or after `until`");
    FOR_EACH (change, changes->items) {
        LimitRef limit = {};
        ScheduleOverride override = {event->start_time, event->duration, event->repeat_period, {}};
        if (!parse_limit_ref(parser, *change, &limit) ||
            !read_values(parser, *change, limit, &override.values))
            return false;
        ValueSchedule *schedule = ensure_limit_schedule(parser->scenario, limit);
        ARRAY_PUSH(schedule->overrides, override);
    }
    Millis first_cycle_end =
        event->start_time + event->repeat_period + (event->duration == NEVER ? 0 : event->duration);
    parser->limit_changes_end_time = MAX(parser->limit_changes_end_time, first_cycle_end);
    return true;
}
