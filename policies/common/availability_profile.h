/* The free resources of one node from now on, as a step function of time. All intervals include
 * their start time and exclude their end time. */
#pragma once

#include "sim/model/placement_request.h"

/* Applies from `time` until the next step. The last step has no end. */
typedef struct {
    Millis time;
    Resources free_resources;
    bool begins_reservation;
} AvailabilityStep;

typedef ARRAY(AvailabilityStep) AvailabilityProfile;

/* Resets `profile`, which is zero-initialised or was initialised before, to a single step. */
void availability_init(AvailabilityProfile *profile, Millis now, Resources free);
/* Frees `resources` from `time` on. Calls must be in order of `time`, and must precede any call of
 * availability_reserve. */
void availability_release(AvailabilityProfile *profile, Millis time, Resources resources);
/* Subtracts `resources` during the interval; `is_reservation` is false for a job that starts now.
 * Returns whether the minimum free resources over [now, t) decrease for any time t. */
bool availability_reserve(AvailabilityProfile *profile, Millis start_time, Millis end_time,
                          Resources resources, bool is_reservation);

/* Returns the first time, not before `min_start_time`, from which `required_resources` is free for
 * `duration`; or NEVER. */
Millis availability_find_first_fit(const AvailabilityProfile *profile, Resources required_resources,
                                   Millis min_start_time, Millis duration);
/* Returns the minimum of each resource that is free during the interval. */
Resources availability_get_min(const AvailabilityProfile *profile, Millis start_time,
                               Millis end_time);
/* Returns the time of the first step after `time`, or NEVER. */
Millis availability_find_next_change(const AvailabilityProfile *profile, Millis time);

/* Bounds on the intervals in which the required resources are free. */
typedef struct {
    Millis available_from_time; /* start of the final, unbounded free interval; or NEVER */
    Millis max_gap;             /* duration of the longest free interval before `available_from` */
} AvailabilityBounds;

AvailabilityBounds availability_get_bounds(const AvailabilityProfile *profile,
                                           Resources required_resources);
