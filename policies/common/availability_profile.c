#include "policies/common/availability_profile.h"

void availability_init(AvailabilityProfile *profile, Millis now, Resources free)
{
    profile->count = 0;
    ARRAY_PUSH(*profile, ((AvailabilityStep){now, free, false}));
}

void availability_release(AvailabilityProfile *profile, Millis time, Resources resources)
{
    AvailabilityStep last_step = profile->data[profile->count - 1];
    profile->count -= last_step.time == time;
    ARRAY_PUSH(*profile, ((AvailabilityStep){
                             time, resources_add(last_step.free_resources, resources, 1), false}));
}

/* Returns the index of the step that contains `time`. */
static int32_t find_step_index(const AvailabilityProfile *profile, Millis time)
{
    int32_t first_index = 0;
    for (int32_t remaining_count = profile->count; remaining_count > 1;
         remaining_count -= remaining_count / 2)
        first_index +=
            profile->data[first_index + remaining_count / 2].time <= time ? remaining_count / 2 : 0;
    return first_index;
}

/* Returns the index of the step that begins at `time`, inserting one if there is none. */
static int32_t split_step(AvailabilityProfile *profile, Millis time)
{
    int32_t index = find_step_index(profile, time);
    if (profile->data[index].time == time)
        return index;
    AvailabilityStep step = {time, profile->data[index++].free_resources, false};
    ARRAY_INSERT(*profile, index, step);
    return index;
}

bool availability_reserve(AvailabilityProfile *profile, Millis start_time, Millis end_time,
                          Resources resources, bool is_reservation)
{
    int32_t first_index = split_step(profile, start_time);
    int32_t end_index = end_time >= NEVER ? profile->count : split_step(profile, end_time);
    AvailabilityStep *steps = profile->data;
    steps[first_index].begins_reservation |= is_reservation;
    Resources min_free_during = steps[first_index].free_resources;
    for (int32_t i = first_index; i < end_index; i++) {
        steps[i].free_resources = resources_add(steps[i].free_resources, resources, -1);
        min_free_during = resources_get_min(min_free_during, steps[i].free_resources);
    }
    /* This loop usually exits early: for most reservations, `min_free_during` exceeds the current
     * free resources, or an earlier step has no free GPU. */
    Resources min_free_before = steps[0].free_resources;
    for (int32_t i = 1; i < first_index && min_free_before.gpus > 0 &&
                        !resources_cover(min_free_during, min_free_before);
         i++)
        min_free_before = resources_get_min(min_free_before, steps[i].free_resources);
    return first_index == 0 ||
           (min_free_before.gpus > 0 && !resources_cover(min_free_during, min_free_before));
}

Millis availability_find_first_fit(const AvailabilityProfile *profile, Resources required_resources,
                                   Millis min_start_time, Millis duration)
{
    const AvailabilityStep *step = profile->data + find_step_index(profile, min_start_time);
    const AvailabilityStep *steps_end = profile->data + profile->count;
    for (;;) {
        while (step < steps_end && !resources_cover(step->free_resources, required_resources))
            step++;
        if (step == steps_end)
            return NEVER;
        Millis start_time = MAX(min_start_time, step->time);
        step++;
        while (step < steps_end && step->time < start_time + duration &&
               resources_cover(step->free_resources, required_resources))
            step++;
        if (step == steps_end || step->time >= start_time + duration)
            return start_time;
    }
}

Resources availability_get_min(const AvailabilityProfile *profile, Millis start_time,
                               Millis end_time)
{
    int32_t index = find_step_index(profile, start_time);
    Resources min_free = profile->data[index].free_resources;
    for (index++; index < profile->count && profile->data[index].time < end_time; index++)
        min_free = resources_get_min(min_free, profile->data[index].free_resources);
    return min_free;
}

Millis availability_find_next_change(const AvailabilityProfile *profile, Millis time)
{
    int32_t next_index = find_step_index(profile, time) + 1;
    return next_index < profile->count ? profile->data[next_index].time : NEVER;
}

AvailabilityBounds availability_get_bounds(const AvailabilityProfile *profile,
                                           Resources required_resources)
{
    AvailabilityBounds bounds = {NEVER, 0};
    FOR_EACH (step, *profile) {
        bool fits = resources_cover(step->free_resources, required_resources);
        bounds.max_gap = MAX(bounds.max_gap, fits ? 0 : step->time - bounds.available_from_time);
        bounds.available_from_time = fits ? MIN(bounds.available_from_time, step->time) : NEVER;
    }
    return bounds;
}
