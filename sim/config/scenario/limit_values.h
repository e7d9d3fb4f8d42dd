/* Parsers for the values of limits in teams, classes and `set` events. */
#pragma once

#include "sim/config/scenario/parser.h"

/* The maximum values of `share` and of a budget's `gpu_hours`. */
constexpr double MAX_SHARE = 1e12;
constexpr double MAX_BUDGET = 1e9;

extern const Setting BUDGET_SETTINGS[];

/* Parses a count, or a percentage of the initial GPUs. Does nothing if `value` is nullptr. */
bool parse_gpu_count(ScenarioParser *parser, const ConfigNode *value, int32_t *gpus);

/* Parses a GPU count, or a map from weekly windows to GPU counts. For LIMIT_CEILING and LIMIT_LEND,
 * `none` means UNLIMITED. */
bool parse_weekly_limit(ScenarioParser *parser, const ConfigNode *value, LimitKind kind,
                        WeeklySchedule *weekly_schedule);
/* Like parse_weekly_limit(), but sets `*gpus` to the value at time 0, and sets `schedules[kind]`
 * only if the value varies. Does nothing if `value` is nullptr. */
bool parse_limit(ScenarioParser *parser, const ConfigNode *value, LimitKind kind, int32_t *gpus,
                 ValueSchedule *schedules[LIMIT_KIND_COUNT]);

/* Parses the value of a `per` key: month, quarter, or a duration of at least one hour. */
bool parse_period(const ConfigNode *value, Period *period, Error *error);
/* Sets the `budget`, `budget_period` and `budget_is_hard` of `team`. */
bool parse_budget(ConfigNode *config, Team *team, Error *error);
