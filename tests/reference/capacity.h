/* The reference scheduler's free resources and fit tests. The caller clears each returned Capacity,
 * or passes it to reference_job_fits. */
#pragma once

#include "tests/reference/state.h"

/* Returns the minimum that is free in `zone` from `start_time` until `end_time`. */
Capacity reference_get_min_capacity(const ReferenceScheduler *scheduler, int32_t zone,
                                    Millis start_time, Millis end_time);
Capacity reference_get_current_capacity(const ReferenceScheduler *scheduler, int32_t zone);
/* Returns the resources of the nodes that are in service. */
Capacity reference_get_in_service_capacity(const ReferenceScheduler *scheduler, int32_t zone);
/* Returns what is free now without the excluded allocations. If `respects_reservations` is true,
 * the result is at most what the reservations leave. */
Capacity reference_get_dry_run_capacity(const ReferenceScheduler *scheduler, int32_t zone,
                                        bool respects_reservations);

/* Clears `free_capacity`. If `job` fits, sets `nodes` and `cost` from the placement stage. Both may
 * be nullptr, and `cost` requires `nodes`. */
bool reference_job_fits(const ReferenceScheduler *scheduler, JobId job, int32_t zone,
                        Capacity free_capacity, Allocation *nodes, int64_t *cost);
/* Returns the first time from which `job` fits for `duration`, or NEVER. Also sets `nodes`. */
Millis reference_find_start_time(const ReferenceScheduler *scheduler, JobId job, int32_t zone,
                                 Millis duration, Allocation *nodes);
