/* Implements the engine's SchedulerOps for a module that is a complete scheduler. */
#pragma once

#include "policies/plugin/loaded_module.h"
#include "sim/model/record.h"

typedef struct {
    const LoadedModule *module; /* its stage is CSIM_SCHEDULER */
    SettingValue *setting_values;
} PluginPolicy;

/* Implements PolicyFamily.run. */
[[nodiscard]] bool scheduler_adapter_run(const PluginPolicy *policy, const Scenario *scenario,
                                         JobId traced_job, Record *record, Error *error);
