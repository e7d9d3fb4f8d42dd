/* The fairness metrics: delivered GPU time as a fraction of owed GPU time, over the measurement
 * window. */
#pragma once

#include "sim/analysis/metrics/context.h"
#include "sim/analysis/usage/entitlement.h"

/* Sets the fairness metrics of the run and of each team in `summary`. `team_gpu_times` is by team,
 * and excludes descendants. */
void compute_fairness(const Scenario *scenario, const TeamGpuTime *team_gpu_times,
                      Summary *summary);

/* Computes the `true_*` metrics, which attribute each job to its JobAttributes.true_team instead of
 * the billed team. They are NaN if no job has one. Requires analyse_groups(). */
[[nodiscard]] bool analyse_true_fairness(const AnalysisContext *context);
