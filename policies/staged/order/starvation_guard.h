/* The starvation guards, which raise the Urgency of large jobs after a maximum wait time or during
 * a weekly drain window. StagedBackfill decides which jobs may overtake an urgent job. */
#pragma once

#include "policies/staged/staged_policy.h"
#include "policies/staged/state/staged_class.h"

/* The keys of `policy.starvation`. */
extern const Setting STARVATION_SETTINGS[];

/* The caller frees `settings->drain`. */
[[nodiscard]] bool starvation_settings_parse(ConfigNode *node, StarvationSettings *settings,
                                             Error *error);

typedef struct {
    const StarvationSettings *settings;
    bool is_draining;
} StarvationGuard;

/* Advances the drain window to `now`, and returns whether it has opened or closed. Lowers
 * `*next_change_time` to the time at which the window may next open or close. */
bool starvation_guard_update(StarvationGuard *self, const Scenario *scenario, Millis now,
                             Millis *next_change_time);

/* Returns the wait time from which a job with a minimum size of `gpus` is overdue, or NEVER. */
static inline Millis starvation_guard_get_max_wait(const StarvationGuard *self, int32_t gpus)
{
    const StarvationSettings *settings = self->settings;
    return settings->max_wait && gpus >= settings->min_gpus ? settings->max_wait : NEVER;
}

static inline Urgency starvation_guard_get_urgency(const StarvationGuard *self,
                                                   const StagedClass *pending_class)
{
    if (pending_class->variant.is_overdue)
        return URGENCY_OVERDUE;
    return self->is_draining && pending_class->signature.gpus >= self->settings->min_gpus
               ? URGENCY_DRAINING
               : URGENCY_NORMAL;
}
