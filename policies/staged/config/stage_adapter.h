/* Presents a loaded plugin as a stage module, so that a policy can select it by name. */
#pragma once

#include "policies/plugin/loaded_module.h"
#include "policies/staged/staged_policy.h"

/* An admission, backfill or preemption plugin extends the built-in module that CsimModule.like
 * names. Its settings are those of that base module, followed by its own. */
typedef union StageAdapter {
    StageModule module;
    AdmissionStage admission;
    OrderStage order;
    BackfillStage backfill;
    PreemptionStage preemption;
    PlacementStage placement;
} StageAdapter;

/* For a plugin that is a whole scheduler, only `adapter->module` is set. Clear `adapter` whether or
 * not this succeeds. */
[[nodiscard]] bool stage_adapter_init(StageAdapter *adapter, const LoadedModule *plugin,
                                      Error *error);
void stage_adapter_clear(StageAdapter *adapter);

/* Returns the value of CsimModule.stage that corresponds to `stage`. */
int32_t get_plugin_stage_id(Stage stage);
