/* Computes an upper bound on the GPUs that an account and its descendants can use at once. */
#pragma once

#include "policies/slurm/config/site.h"

/* Implements PolicyDiagnostics.get_team_max_gpus. */
int32_t slurm_get_team_max_gpus(const SlurmSite *site, const Scenario *scenario, int32_t team);
