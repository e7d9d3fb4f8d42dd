/* A progress bar with an estimate of the remaining time, shown if standard error is a terminal. */
#pragma once

#include "sim/simulation/simulation.h"

/* A zero-initialised bar is shown without delay. Times are from g_get_monotonic_time. */
typedef struct {
    int64_t stage_start_time, last_update_time;
    int64_t first_draw_time;
    const char *stage; /* label for the observed simulation */
    bool is_visible;
} ProgressBar;

/* Returns a bar that stays hidden for one second, so that short commands do not flicker. */
ProgressBar progress_make_delayed();
/* A callback whose `listener` is a ProgressBar. A `completed_count` of 0 starts a new stage. */
void progress_report(void *listener, const char *stage, int64_t completed_count,
                     int64_t total_count);
/* Makes subsequent runs of `scenario` report their number of ended jobs to `progress`. */
void progress_observe_scenario(ProgressBar *progress, const char *stage, Scenario *scenario);
/* Calls simulation_run with `progress` as its observer, and then erases the bar. */
[[nodiscard]] bool progress_run_simulation(ProgressBar *progress, const char *stage,
                                           Simulation *simulation, Error *error);
/* Shows only the label, for a stage whose progress cannot be measured. */
void progress_set_stage(ProgressBar *progress, const char *stage);
/* Erases the bar. Must precede any other terminal output. */
void progress_clear(ProgressBar *progress);
