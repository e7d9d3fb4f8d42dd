/* Derives the promises that a Slurm configuration implies. */
#pragma once

#include "policies/slurm/config/site.h"

/* Adds the promises that `site` implies to `scenario`. */
void slurm_derive_implied_promises(const SlurmSite *site, const ConfigNode *root,
                                   Scenario *scenario);
