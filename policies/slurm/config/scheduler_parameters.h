/* Loads SchedulerParameters and PreemptParameters. As in Slurm, an unknown option is ignored and an
 * out-of-range value is replaced by the default; both produce a warning. */
#pragma once

#include "policies/slurm/config/load_log.h"
#include "policies/slurm/config/site.h"

/* Requires slurm_load_conf_settings to have run, because some options override its results. */
[[nodiscard]] bool slurm_load_scheduler_parameters(SlurmConfig *config, LoadLog *log,
                                                   const ConfigNode *conf);
