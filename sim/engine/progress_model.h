/* A job's progress as a function of time within one attempt. Periodic checkpoints are computed in
 * closed form rather than simulated as events.
 *
 * Work is measured in the units of Job.duration, from the beginning of the job. */
#pragma once

#include "sim/util/sim_time.h"

typedef struct {
    Millis initial_work;
    Millis checkpoint_interval; /* work between checkpoints; 0 disables checkpoints */
    Millis checkpoint_stall;    /* the time for which each checkpoint stops the job */
    double rate;                /* work per unit of time */
} ProgressModel;

typedef struct {
    Millis work;
    Millis saved_work; /* at the last completed checkpoint */
    Millis stall_time; /* spent on checkpoints */
} WorkProgress;

/* Returns the time spent on checkpoints before reaching `target_work`. There is no checkpoint at
 * `target_work` itself. */
Millis progress_model_get_stall_time(const ProgressModel *model, Millis target_work);
/* Returns the time needed to reach `target_work`, including stalls. */
Millis progress_model_get_duration(const ProgressModel *model, Millis target_work);
/* Returns the progress after working for `elapsed_time`. */
WorkProgress progress_model_evaluate(const ProgressModel *model, Millis elapsed_time);
