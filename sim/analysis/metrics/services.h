/* The availability metrics of services, over the billing interval. */
#pragma once

#include "sim/analysis/metrics/context.h"

/* Computes Summary.services and RunMetrics.unserved_gpu_hours. */
[[nodiscard]] bool analyse_services(const AnalysisContext *context);
