/* Sets each job's team to the account that Slurm would charge. Also adds the associations, QOS and
 * partitions that only the trace or the scenario's teams refer to. */
#pragma once

#include "policies/slurm/config/associations.h"

/* `teams` is the scenario's `teams` map. */
[[nodiscard]] bool slurm_resolve_job_accounts(SlurmSite *site, LoadLog *log,
                                              const SlurmUserTable *users, const ConfigNode *teams,
                                              Trace *trace);
