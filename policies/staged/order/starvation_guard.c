#include "policies/staged/order/starvation_guard.h"

#include "sim/config/window.h"

typedef struct {
    int32_t min_gpus;
    Millis max_wait;
    ConfigNode *drain;
} RawStarvationSettings;

const Setting STARVATION_SETTINGS[] = {
    {FIELD_SETTING(RawStarvationSettings, min_gpus, SETTING_INTEGER), .default_value = "1",
     .help = "minimum size of a guarded job, in GPUs", .min = 1},
    {FIELD_SETTING(RawStarvationSettings, max_wait, SETTING_DURATION),
     .help = "pending time after which GPUs are reserved for a guarded job", .min = 1},
    {FIELD_SETTING(RawStarvationSettings, drain, SETTING_TREE),
     .help = "weekly window in which smaller jobs cannot overtake a guarded job"},
    {},
};

bool starvation_settings_parse(ConfigNode *node, StarvationSettings *settings, Error *error)
{
    if (config_get(node, "drain") && !config_get(node, "min_gpus"))
        return set_input_error(
            error, node->location,
            "starvation.drain requires min_gpus, the minimum size of a guarded job");
    RawStarvationSettings raw_settings = {};
    if (!settings_bind(node, STARVATION_SETTINGS, &raw_settings, "starvation", error))
        return false;
    if (!raw_settings.max_wait && !raw_settings.drain)
        return set_input_error(error, node->location, "starvation requires max_wait or drain");
    *settings =
        (StarvationSettings){.min_gpus = raw_settings.min_gpus, .max_wait = raw_settings.max_wait};
    return !raw_settings.drain || (settings->drain = window_read(raw_settings.drain, error));
}

bool starvation_guard_update(StarvationGuard *self, const Scenario *scenario, Millis now,
                             Millis *next_change_time)
{
    const ValueSchedule *drain = self->settings->drain;
    bool was_draining = self->is_draining;
    self->is_draining =
        drain && value_schedule_evaluate(drain, scenario, now, next_change_time) != 0;
    return self->is_draining != was_draining;
}
