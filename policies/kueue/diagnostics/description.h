/* Describes the Kueue objects for `check`. */
#pragma once

#include "policies/kueue/manifests/policy.h"

/* Implements PolicyDiagnostics.describe: one table each for the Cohorts, ResourceFlavors,
 * Topologies, LocalQueues and WorkloadPriorityClasses. */
ConfigNode *kueue_describe_objects(const KueuePolicy *policy);
/* Implements PolicyDiagnostics.describe_team: the borrowable and lendable GPUs, reclaim policy and
 * Cohort of the team's ClusterQueue. */
ConfigNode *kueue_describe_team(const KueuePolicy *policy, int32_t team);
