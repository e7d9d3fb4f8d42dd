/* Compares the summary of a run with that of a baseline run. */
#pragma once

#include "sim/model/results.h"

typedef enum : int8_t { CHANGE_WORSE = -1, CHANGE_NONE, CHANGE_BETTER } ChangeDirection;

/* Each delta is the run's value minus the baseline's. */
typedef struct {
    ChangeDirection direction;
    double mean_wait_delta;      /* seconds; NaN unless the team has a mean wait in both runs */
    double incomplete_job_delta; /* 0 unless this delta determined `direction` */
} TeamChange;

/* Returns one element per team of `baseline`, compared with the team of the same name in `run`.
 * Free the result with g_free. */
TeamChange *compute_team_changes(const Summary *baseline, const Summary *run);

/* Returns a warning if the runs have different workloads or measurement windows, and otherwise
 * nullptr. Free the result with g_free. */
char *describe_comparison_mismatch(const Summary *baseline, const Summary *run);
