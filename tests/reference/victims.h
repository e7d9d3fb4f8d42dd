/* The reference scheduler's selection of victims. */
#pragma once

#include "tests/reference/state.h"

/* Returns the zone in which preempting `victims` frees `nodes` for `job`, or NONE. */
int32_t reference_find_victims(ReferenceScheduler *scheduler, JobId job,
                               ReferenceAllocations *victims, Allocation *nodes);

/* Whether `job` would fit without the jobs that its tier lets it preempt, of which some are still
 * within their protected run time. */
bool reference_is_waiting_for_expiry(ReferenceScheduler *scheduler, JobId job);
/* Excludes every allocation that `job`, which is within its floor, can preempt or wait for. */
void reference_exclude_floor_victims(ReferenceScheduler *scheduler, JobId job);
void reference_include_all_allocations(ReferenceScheduler *scheduler);
