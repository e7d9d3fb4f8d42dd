/* Loads the parts of `policy.slurm` that may contain dates: `reservations` and `controller_start`.
 * Dates are relative to the trace's epoch, so both functions run after the scenario is parsed. */
#pragma once

#include "policies/slurm/config/load_log.h"
#include "policies/slurm/config/site.h"

/* `records` maps names to reservations. `node_names` is parallel to the scenario's nodes. */
[[nodiscard]] bool slurm_load_reservations(SlurmSite *site, LoadLog *log, const Scenario *scenario,
                                           const ConfigNode *records,
                                           const StringTable *node_names);
/* `value` is policy.slurm.controller_start, or nullptr. */
[[nodiscard]] bool slurm_load_controller_start(SlurmConfig *config, LoadLog *log,
                                               const Scenario *scenario, const ConfigNode *value);
