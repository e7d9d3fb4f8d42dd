/* A naive implementation of the staged policies, for differential tests. It has no classes, bounds
 * or caches: each step recomputes everything from the lists of pending jobs and allocations, and
 * sorts all pending jobs. It shares only the order and placement stages with the optimized
 * scheduler; both stages have their own tests. */
#pragma once

#include "sim/engine/scheduler.h"

/* Its settings are a StagedPolicy. */
extern const SchedulerOps REFERENCE_SCHEDULER;
