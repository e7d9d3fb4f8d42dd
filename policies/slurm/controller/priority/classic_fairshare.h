/* The classic fair-share algorithm (NO_FAIR_TREE) and its DEPTH_OBLIVIOUS variant. */
#pragma once

#include "policies/slurm/controller/priority/assoc_usage.h"

/* Recalculates the effective usage of accounts, and invalidates every fs_factor. */
void classic_fairshare_update_accounts(AssocUsageTree *tree, const PrioritySettings *settings);
/* Calculates the fs_factor of `association` from the current usage, unless the cached factor is
 * valid. */
void classic_fairshare_calc_factor(AssocUsageTree *tree, const PrioritySettings *settings,
                                   int32_t association);
