/* Determines when a pending job was eligible to start. A job is ineligible while its class's time
 * window is closed, while a budget of its team or of an ancestor is exhausted, or while too few
 * nodes are in service to hold it. */
#pragma once

#include "sim/analysis/promises/record_index.h"

/* The budgets that make a job ineligible when they are exhausted. */
typedef enum { ENFORCE_HARD_BUDGETS, ENFORCE_ALL_BUDGETS } BudgetEnforcement;

/* Limits repeat weekly, so a wait with no end is evaluated for this duration after the end of the
 * run, and its state is then assumed to be permanent. */
constexpr Millis POST_RUN_LOOKAHEAD = WEEK;

/* Sets `*eligible_interval` to the first maximal subinterval of `*remaining_interval` in which
 * `job` is eligible, and advances `remaining_interval->start` past it. Returns false if there is
 * none. */
[[nodiscard]] bool take_eligible_interval(RecordIndex *record_index, JobId job,
                                          BudgetEnforcement enforcement,
                                          Interval *remaining_interval,
                                          Interval *eligible_interval);
