/* Time series of GPU counts over the entire run, downsampled for plotting. */
#pragma once

#include "sim/analysis/metrics/context.h"

/* Computes Results.series. */
[[nodiscard]] bool analyse_series(const AnalysisContext *context);
