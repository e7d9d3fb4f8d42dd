/* Describes a site for `check`. A TRES limit is shown as its gres/gpu count. */
#pragma once

#include "policies/slurm/config/site.h"

/* Implements PolicyDiagnostics.describe: the partitions, QOS, priority weights and preemption. */
ConfigNode *slurm_describe_site(const SlurmSite *site);
/* Implements PolicyDiagnostics.describe_team: the shares, limits and QOS of the team's account. */
ConfigNode *slurm_describe_team(const SlurmSite *site, int32_t team);
