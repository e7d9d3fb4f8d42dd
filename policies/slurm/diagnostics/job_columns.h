/* Sets a user, partition, QOS and time limit that the site accepts on each job that `verify`
 * generates. */
#pragma once

#include "policies/slurm/config/site.h"

/* Implements PolicyDiagnostics.add_job_columns. */
void slurm_add_job_columns(const SlurmSite *site, const Scenario *scenario, int32_t team,
                           double rank, ConfigNode *job);
