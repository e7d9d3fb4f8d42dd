/* Warns about the errors in a Slurm configuration that can be detected without a run. */
#pragma once

#include "policies/slurm/config/site.h"

/* Implements PolicyDiagnostics.lint. */
void slurm_lint_site(const SlurmSite *site, Scenario *scenario);
