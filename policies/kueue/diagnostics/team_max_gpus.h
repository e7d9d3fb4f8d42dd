/* Computes an upper bound on the GPUs that a team and its descendants can use concurrently. */
#pragma once

#include "policies/kueue/manifests/policy.h"

/* Implements PolicyDiagnostics.get_team_max_gpus. */
int32_t kueue_get_team_max_gpus(const KueuePolicy *policy, const Scenario *scenario, int32_t team);
