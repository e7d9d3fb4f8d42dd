/* The limits of teams and job classes as functions of time. */
#pragma once

#include "sim/model/value_schedule.h"

/* The value of a limit that is not set. UNLIMITED + UNLIMITED does not overflow. */
constexpr int UNLIMITED = INT32_MAX / 2;

typedef enum {
    LIMIT_QUOTA,   /* GPUs nominally assigned; the policy defines borrowing */
    LIMIT_FLOOR,   /* GPUs guaranteed */
    LIMIT_CEILING, /* maximum GPUs in use */
    LIMIT_LEND,    /* maximum GPUs of unused quota that other teams may borrow */
    LIMIT_WEIGHT,  /* fair-share weight */
    LIMIT_BUDGET,  /* GPU-hours per period */
    LIMIT_WINDOW,  /* 0 outside the time window, otherwise positive */
    LIMIT_KIND_COUNT
} LimitKind;

/* The scenario key of each kind. */
extern const char *const LIMIT_NAMES[LIMIT_KIND_COUNT];

/* Return the limit at `time`, or UNLIMITED. Unless `next_change_time` is nullptr, lower
 * `*next_change_time` to the next time at which the limit may change. */
double team_get_limit(const Scenario *scenario, int32_t team, LimitKind kind, Millis time,
                      Millis *next_change_time);
double class_get_limit(const Scenario *scenario, int32_t job_class, LimitKind kind, Millis time,
                       Millis *next_change_time);

/* Return an upper bound on the limit over all time. */
double team_get_max_limit(const Scenario *scenario, int32_t team, LimitKind kind);
double class_get_max_limit(const Scenario *scenario, int32_t job_class, LimitKind kind);

/* Fills `fractions`, by team, with the fraction of the cluster that the team's subtree is entitled
 * to at `time`: the product of the weights from the root to the team, each normalized among its
 * siblings. */
void compute_team_fractions(const Scenario *scenario, Millis time, double *fractions);

/* Returns whether any limit varies with time. `schedules` is a team's or a class's
 * `limit_schedules`. */
static inline bool has_limit_schedule(ValueSchedule *const schedules[LIMIT_KIND_COUNT])
{
    for (LimitKind kind = 0; kind < LIMIT_KIND_COUNT; kind++)
        if (schedules[kind])
            return true;
    return false;
}
